"""The values that parameters may take, and how parameters are kept in a model file."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from gpcore.engine.primitives import MAX_TREE_NODES
from gpcore.expression.definitions import read_primitives
from gpcore.search.task import MAX_OUTPUTS

MAX_POPULATION_NODES = 250_000_000


def whole(least: int, most: int = 2**31 - 1) -> Any:
    return Interval(Integral, least, most, closed="both")


def real(least: float) -> Any:
    return Interval(Real, least, None, closed="left")


def share() -> Any:
    return Interval(Real, 0, 1, closed="both")


def one_of(*names: str) -> Any:
    return StrOptions(set(names))


COMMON_CONSTRAINTS: dict[str, list[Any]] = {
    "primitives": [list, tuple],
    "max_nodes": [whole(2, MAX_TREE_NODES)],
    "max_time": [Interval(Real, 0, None, closed="right"), None],
    "class_weight": [dict, one_of("balanced"), None],
    "n_jobs": [whole(1), Interval(Integral, None, -1, closed="right"), None],
    "verbose": ["verbose", callable],
    "random_state": ["random_state"],
}


def check_primitives(entries: Any) -> None:
    read_primitives(entries)


def check_memory(params: dict[str, Any]) -> None:
    """Refuse sizes that are each allowed, but together would take many gigabytes."""
    population = int(params.get("population_size", 0))
    for names, limit in (
        (["max_nodes"], MAX_POPULATION_NODES),
        (["subset_size"] if params.get("sampling") != "full" else [], MAX_OUTPUTS),
        (["fresh_rows", "max_points"], MAX_OUTPUTS),
    ):
        if (product := population * sum(int(params.get(name, 0)) for name in names)) > limit:
            raise ValueError(
                f"population_size times {' plus '.join(names)} is {product:,}, and the limit is "
                f"{limit:,}, to fit in memory. Lower one of them."
            )


def to_saved(params: dict[str, Any]) -> dict[str, Any]:
    """As JSON values. A callback or a generator is left out, so it loads as the default."""
    return {
        name: _plain(value)
        for name, value in params.items()
        if not callable(value)
        and not isinstance(value, np.random.RandomState)
        and not (isinstance(value, float) and value == np.inf)
    }


def from_saved(params: dict[str, Any]) -> dict[str, Any]:
    restored = {name: tuple(v) if isinstance(v, list) else v for name, v in params.items()}
    for name in "class_weight", "monotonic_cst", "options":
        pairs = restored.get(name)
        if isinstance(pairs, tuple) and all(isinstance(pair, list) for pair in pairs):
            restored[name] = dict(pairs)
    return restored


def plain_label(label: Any) -> Any:
    """A label as a model file holds it: a number, a boolean or, failing those, text."""
    if isinstance(label, np.number | np.bool_):
        label = label.item()
    return label if type(label) in (int, float, bool) else str(label)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):  # as pairs, since JSON would turn the labels into text
        return _plain(list(value.items()))
    if isinstance(value, list | tuple | set | np.ndarray):
        return [_plain(item) for item in value]
    return None if value is None else plain_label(value)
