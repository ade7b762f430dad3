"""Call a user's operators, and check what they return before any kernel sees it."""

import pkgutil
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from gpcore.engine.trees import Forest
from gpcore.expression.tree import Node
from gpcore.search.toolbox import Toolbox, to_forest

Operator = Callable[..., Any]


def resolve(role: str, operator: str | Operator, built_in: tuple[str, ...] = ()) -> Operator:
    """The function itself, or the one at an import path. `built_in` are the other choices."""
    if callable(operator):
        return operator
    choices = "".join(f"{name!r}, " for name in built_in)
    usage = f"It takes {choices}a function, or an import path such as 'mine.{role}'."
    if "." not in operator and ":" not in operator:
        raise ValueError(f"Unknown {role} {operator!r}. {usage}")
    try:
        found = pkgutil.resolve_name(operator)
    except Exception as error:  # importing runs the user's module
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"Cannot import the {role} {operator!r} ({cause}). {usage}") from error
    if not callable(found):
        raise ValueError(f"The {role} {operator!r} is a {type(found).__name__}. {usage}")
    return found


def _named(role: str, operator: Operator) -> str:
    function = getattr(operator, "func", operator)  # of a partial
    return f"The {role} operator {getattr(function, '__name__', type(function).__name__)}"


def _call(role: str, operator: Operator, *arguments: Any) -> Any:
    try:
        return operator(*arguments)
    except Exception as error:
        advice = " Its input must not be changed, so copy it." * ("read-only" in str(error))
        cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
        raise ValueError(f"{_named(role, operator)} raised {cause}.{advice}") from error


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def _as_array(result: Any, who: str, kinds: str, shape: tuple[int, ...], wanted: str) -> np.ndarray:
    try:
        array = np.asarray(result)
    except (ValueError, TypeError):  # ragged
        array = np.empty((), object)
    if array.shape != shape or array.dtype.kind not in kinds:
        found = f"{array.dtype} of shape {array.shape}" if array.ndim else reprlib.repr(result)
        raise ValueError(f"{who} returned {found}, but must return {wanted}, of shape {shape}.")
    return array


def select(
    operator: Operator, errors: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """The indices of `count` parents."""
    who = _named("selection", operator)
    result = _call("selection", operator, _read_only(errors), count, random)
    parents = _as_array(result, who, "iu", (count,), "the parents' indices as integers")
    if len(outside := parents[(parents < 0) | (parents >= len(errors))]):
        raise ValueError(
            f"{who} returned the index {outside[0]}, but the trees are 0 to {len(errors) - 1}."
        )
    return parents.astype(np.int64)


def measure(operator: Operator, outputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each tree's error on each row, in float64."""
    who = _named("fitness", operator)
    result = _call("fitness", operator, _read_only(outputs), _read_only(labels))
    errors = _as_array(result, who, "biuf", outputs.shape, "a number for each tree and row")
    if not errors.min() > -np.inf:
        tree, row = np.argwhere(~(errors > -np.inf))[0]
        raise ValueError(
            f"{who} returned {errors[tree, row]} for an output of {outputs[tree, row]:g} and a "
            f"label of {labels[row]}. An error must be a number, or inf for the worst."
        )
    return errors.astype(np.float64)


def vary(
    operator: Operator, parents: list[Node], toolbox: Toolbox, random: np.random.Generator
) -> tuple[list[Node], Forest]:
    """A child for each parent, as nodes and as codes."""
    who, count = _named("variation", operator), len(parents)
    children = _call("variation", operator, parents, toolbox, random)
    if not isinstance(children, list | tuple) or len(children) != count:
        sized = isinstance(children, list | tuple)
        found = f"{len(children)} items" if sized else reprlib.repr(children)
        raise ValueError(f"{who} returned {found}, but must return a list of {count} trees.")
    try:
        return list(children), to_forest(toolbox, list(children))
    except ValueError as error:
        raise ValueError(f"{who} returned {error}.") from None
