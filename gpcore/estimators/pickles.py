"""Brings a pickled estimator of any release up to date, as it loads.

A pickle names its classes by module, so these must stay where they are: the estimators, `Front`,
`Option`, `History` and `Step`, and those of `model.formula`, `encoding`, `profile` and `reading`.
A field that one of them gains needs only a default.
"""

import inspect
from dataclasses import replace
from functools import partial
from typing import Any

from gpcore.estimators.front import Front
from gpcore.estimators.history import History
from gpcore.expression.tree import from_postfix
from gpcore.model.formula import Scorer
from gpcore.search.history import Step

VERSION = 3  # that of the model file
_VERSION_KEY = "_gpcore_version"  # which versions 1 and 2 lack


def stamped(state: dict[str, Any]) -> dict[str, Any]:
    return {**state, _VERSION_KEY: VERSION}


def brought_up_to_date(state: dict[str, Any], estimator: type) -> dict[str, Any]:
    """An estimator's attributes as this release would have pickled them."""
    state = dict(state)
    version = state.pop(_VERSION_KEY, 2)
    if version > VERSION:
        raise ValueError(
            f"This pickle is of version {version}, and this gpcore reads up to {VERSION}. "
            "Upgrade gpcore."
        )
    if version == VERSION:
        return state
    if "model_" in state:
        state["model_"] = replace(state["model_"], scorers=_with_trees(state["model_"].scorers))
    if "_front" in state:
        options = state["_front"].options
        state["_front"] = Front([own._replace(scorers=_with_trees(own.scorers)) for own in options])
    if "_histories" in state:
        state["_histories"] = [History(partial(list, _steps(own))) for own in state["_histories"]]
    return _defaults(estimator) | state


def _defaults(estimator: type) -> dict[str, Any]:
    """Of the parameters, for those that were added since."""
    ours = next(kind for kind in estimator.__mro__ if kind.__module__.startswith("gpcore."))
    return {name: own.default for name, own in inspect.signature(ours).parameters.items()}


def _with_trees(scorers: tuple[Scorer, ...]) -> tuple[Scorer, ...]:
    """A tree was a tuple of its symbols in postfix order."""

    def tree(old: Any) -> Any:
        return from_postfix(old) if isinstance(old, tuple) else old

    return tuple(
        replace(s, rules=tuple(rule.with_trees(tree) for rule in s.rules)) for s in scorers
    )


def _steps(history: Any) -> list[Step]:
    """In version 1, a history gave its table by columns, and held no models."""
    if isinstance(history, History):
        return [Step(columns, _with_trees(scorers)) for columns, scorers in history.steps]
    table = history()
    return [
        Step(dict(zip(table, row, strict=True)), ()) for row in zip(*table.values(), strict=True)
    ]
