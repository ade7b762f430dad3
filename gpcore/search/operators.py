"""Call a user's operators, and check what they return before any kernel sees it."""

import inspect
import pkgutil
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

Function = Callable[..., Any]
Offers = Mapping[str, Callable[[], Any]]  # what may be asked for by name; each is made on demand

_CONTEXT = ("trees", "outputs", "X", "y", "generation")
# For each role, the arguments that it always gets, and those that it may ask for by name.
ROLES = {
    "selection": (("errors", "count", "random"), _CONTEXT),
    "fitness": (("outputs", "y"), _CONTEXT),
    "variation": (("parents", "toolbox", "random"), _CONTEXT),
    "vicinity": (("X", "y", "count", "random"), ("sigma2",)),
    "complexity": (("tree", "X"), _CONTEXT),
    "learner_pruning": (("outcomes", "random"), _CONTEXT),
    "point_pruning": (("outcomes", "X", "y", "random"), _CONTEXT),
    "voting": (("outcomes", "y"), _CONTEXT),
    "search": (("X", "y", "toolbox", "random"), ("weights",)),
}


class Operator:
    """A user's function in one of the `ROLES`. Its faults become a ValueError that names it.

    `asks` are the names that it wants beyond its role's arguments.
    """

    def __init__(self, role: str, function: Function) -> None:
        self._function = function
        inner = getattr(function, "func", function)  # of a partial
        self.name: str = getattr(inner, "__name__", type(inner).__name__)
        self._who = f"The {role} operator {self.name}"
        given, offered = ROLES[role]
        further = _further_parameters(function, len(given))
        self.asks = tuple(own.name for own in further if own.name in offered and _is_open(own))
        for own in further:
            if own.default is own.empty and own.name not in offered:
                raise ValueError(
                    f"{self._who} needs {own.name!r}. It is given {', '.join(given)}, and may ask "
                    f"by name for {', '.join(name for name in offered if name not in given)}."
                )

    def __call__(self, offers: Offers, *arguments: Any) -> Any:
        named = {name: _protected(offers[name]()) for name in self.asks}
        try:
            return self._function(*map(_protected, arguments), **named)
        except Exception as error:
            raise self._raised(error) from error

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """For a block that runs the user's code in another way, as by resuming a generator."""
        try:
            yield
        except Exception as error:
            raise self._raised(error) from error

    def _raised(self, error: Exception) -> ValueError:
        advice = " Its input must not be changed, so copy it." * ("read-only" in str(error))
        cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
        return ValueError(f"{self._who} raised {cause}.{advice}")

    def fault(self, returned: str) -> ValueError:
        return ValueError(f"{self._who} returned {returned}.")

    def array(self, result: Any, kinds: str, shape: tuple[int, ...], wanted: str) -> np.ndarray:
        """`result` as an array of this shape, whose dtype is of one of numpy's `kinds`."""
        try:
            array = np.asarray(result)
        except (ValueError, TypeError):  # ragged
            array = np.empty((), object)
        if array.shape != shape or array.dtype.kind not in kinds:
            found = f"{array.dtype} of shape {array.shape}" if array.ndim else reprlib.repr(result)
            raise self.fault(
                f"{found}, but must return {wanted}" + f", of shape {shape}" * bool(shape)
            )
        return array

    def index(self, result: Any, count: int, item: str) -> int:
        """`result` as the position of one of `count` items."""
        index = int(self.array(result, "iu", (), f"the index of one {item}, as an integer"))
        if not 0 <= index < count:
            raise self.fault(f"the index {index}, but the {item}s are 0 to {count - 1}")
        return index


def _further_parameters(function: Function, n_given: int) -> list[inspect.Parameter]:
    """Those that positional arguments leave unfilled, and a partial has not bound."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # some compiled functions have no signature
        return []
    bound = getattr(function, "keywords", ())
    return [
        own
        for place, own in enumerate(parameters)
        if own.name not in bound
        and (
            own.kind is own.KEYWORD_ONLY
            or (own.kind is own.POSITIONAL_OR_KEYWORD and place >= n_given)
        )
    ]


def _is_open(parameter: inspect.Parameter) -> bool:
    """False for the likes of `X=X`, by which a function holds on to a value of its own."""
    has_value = parameter.default is not parameter.empty and parameter.default is not None
    return parameter.kind is parameter.KEYWORD_ONLY or not has_value


def _protected(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.view()
        value.setflags(write=False)
    return value


def imported(role: str, choice: str | Function, built_in: Sequence[str] = ()) -> Function:
    """The function itself, or the one at an import path. `built_in` are the other choices."""
    if callable(choice):
        return choice
    names = "".join(f"{name!r}, " for name in built_in)
    usage = f"It takes {names}a function, or an import path such as 'mine.{role}'."
    if "." not in choice and ":" not in choice:
        raise ValueError(f"Unknown {role} {choice!r}. {usage}")
    try:
        found = pkgutil.resolve_name(choice)
    except Exception as error:  # importing runs the user's module
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"Cannot import the {role} {choice!r} ({cause}). {usage}") from error
    if not callable(found):
        raise ValueError(f"The {role} {choice!r} is a {type(found).__name__}. {usage}")
    return found


def resolve(role: str, choice: str | Function, built_in: Sequence[str] = ()) -> str | Operator:
    """A parameter's value as a search takes it: one of the names `built_in`, or an operator."""
    if isinstance(choice, str) and choice in built_in:
        return choice
    return Operator(role, imported(role, choice, built_in))
