"""Fill the cache of compiled code ahead of the first fit, by tiny fits that reach every kernel."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import gpcore

_VICINAL = {"sigma2": 0.1, "samples_per_row": 8, "population_size": 10, "max_evaluations": 60}
_GENERATIONAL = {"generations": 3, "population_size": 10}
_DEFINED = {"primitives": ["add", "aq"]}
_OPERATORS = {
    "fitness": lambda outputs, y: (outputs > 0) != y,
    "variation": lambda parents, toolbox, random: [toolbox.grow(random, 2) for _ in parents],
}


def _one_evaluation(X: np.ndarray, y: np.ndarray, toolbox: Any, random: Any) -> Any:
    toolbox.evaluate(trees := toolbox.ramped(random, 1), X)
    return trees[0]


# For each estimator, settings that between them call all the kernels that any settings can.
_SETTINGS: dict[str, list[dict[str, Any]]] = {
    "GPClassifier": [
        {},  # finds a law
        {"terms": ["x2"], "max_nodes": 20},
        {"monotonic_cst": [1, 0, 0], "max_nodes": 20, "form": "sum"},
        {"monotonic_cst": [1, 0, 0], "max_nodes": 20, "primitives": ["add", "mul", "max"]},
    ],
    "VicinalGPClassifier": [
        _VICINAL,
        _VICINAL | _DEFINED | {"sigma2": 0.0},
        _VICINAL | {"jump_out": 2},
        _VICINAL | {"complexity": lambda tree, X: tree.depth},
        _VICINAL | {"threshold_search": "exact"},
        _VICINAL | {"threshold_search": "golden", "early_exit": False},
    ],
    "CoevolutionGPClassifier": [
        _GENERATIONAL | {"max_learners": 2, "max_points": 2},
        _GENERATIONAL | _DEFINED | {"fit_threshold": True, "learner_pruning": "random"},
    ],
    "SubsetGPClassifier": [
        _GENERATIONAL,
        _GENERATIONAL | _DEFINED | {"fit_threshold": True, "vote": True},
        _GENERATIONAL | {"sampling": "full"},
        _GENERATIONAL | {"selection": "lexicase", "sampling": "full"},
        _GENERATIONAL | _OPERATORS,
    ],
    "SearchClassifier": [{"search": _one_evaluation}],
}


def compile_kernels(names: Iterable[str] | None = None) -> None:
    """Compile what the estimators with these class names need, or all, unless it is cached.

    Several processes may call this at once, since each file of the cache is written atomically.
    """
    chosen = list(_SETTINGS if names is None else names)
    if unknown := [name for name in chosen if name not in _SETTINGS]:
        raise ValueError(f"Unknown estimator {unknown[0]!r}. Choose from {', '.join(_SETTINGS)}.")
    X = np.random.default_rng(0).uniform(1, 2, (200, 3))
    y = X[:, 0] > X[:, 1]
    for name in dict.fromkeys(chosen):
        for settings in _SETTINGS[name]:
            estimator = getattr(gpcore, name)(**settings, random_state=0)
            recorded = estimator.set_params(record_history=True).fit(X, y)
            list(recorded.staged_predict(X))
    if "GPClassifier" in chosen:  # grades need three classes
        gpcore.GPClassifier(random_state=0).fit(X, np.digitize(X[:, 0], [1.3, 1.7]))
