"""From an import path and parameters to an estimator.

A rival's environment imports this too, with any version of scikit-learn or none.
"""

from __future__ import annotations

import random
import sys
from importlib import import_module
from typing import Any

import numpy as np


def find_class(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def our_base(cls: Any) -> type | None:
    """The class of gpcore's that an estimator's is or extends, if any."""
    bases = getattr(cls, "__mro__", ())
    return next((base for base in bases if base.__module__.startswith("gpcore.estimators.")), None)


def default_input(path: str) -> str:
    return "raw" if our_base(find_class(path)) else "standardised"


def build(path: str, params: dict[str, Any]) -> Any:
    """A value `{estimator: path, params: {...}}` is an estimator, and `a__b` reaches inside one."""
    values = {key: _value(value) for key, value in params.items()}
    inner = {key: values.pop(key) for key in list(values) if "__" in key}
    estimator = find_class(path)(**values)
    return estimator.set_params(**inner) if inner else estimator


def build_for_run(path: str, params: dict[str, Any], seed: int, n_classes: int) -> Any:
    """The estimator with `seed` for each unset `random_state`, able to learn `n_classes`.

    It seeds the global streams too, since some classes, such as FIGS, draw from those regardless.
    """
    estimator = build(path, params)
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{name: seed})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = seed  # a cross-validation splitter, which has no `set_params`
    if n_classes > 2 and _takes_only_two_classes(estimator):
        from sklearn.multiclass import OneVsRestClassifier

        estimator = OneVsRestClassifier(estimator)
    random.seed(seed)  # last, since an import may draw
    np.random.seed(seed)
    return estimator


def _takes_only_two_classes(estimator: Any) -> bool:
    if hasattr(sys.modules.get("sklearn.utils"), "get_tags"):
        tags = estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
        return bool(tags and tags.classifier_tags and not tags.classifier_tags.multi_class)
    return hasattr(estimator, "_get_tags") and estimator._get_tags()["binary_only"]  # before 1.6


def _value(value: Any) -> Any:
    """A parameter's value, with the estimators inside it built."""
    if isinstance(value, list):
        return [_value(item) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("estimator"), str):
        return build(value["estimator"], value.get("params", {}))
    # JSON turns the class numbers that key `class_weight` into text.
    return {int(key) if str(key).isdecimal() else key: _value(item) for key, item in value.items()}
