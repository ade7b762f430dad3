"""The fit on all rows, and what cross-validation says of it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone

from gpcore.estimators.budget import Budget
from gpcore.estimators.rows import Rows

CONFIDENCE = 0.95
WARM_UP_ROWS_PER_CLASS = 20
WARM_UP_SECONDS = 0.05


class Score(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    baseline: float  # of always predicting the commonest class


class HeldOut(NamedTuple):
    """For each row, what a model that never saw it predicts. Labels are class indices."""

    labels: np.ndarray
    folds: np.ndarray
    probabilities: np.ndarray

    @property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    def scores(self) -> list[Score]:
        sizes, right = np.bincount(self.labels), self.predicted == self.labels
        plain = estimate(right, np.ones(len(right)), self.folds)
        balanced = estimate(right, 1 / sizes[self.labels], self.folds)
        return [
            Score("Accuracy", *plain, sizes.max() / len(right)),
            Score("Balanced accuracy", *balanced, 1 / len(sizes)),
        ]


def estimate(
    right: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> tuple[float, float, float]:
    """The weighted share of rows that are right, and an interval that spans two others.

    Wilson's covers the luck of the rows, but takes the folds as independent. Nadeau and Bengio's
    covers their overlap and the luck of the search, but vanishes when a few folds agree by chance.
    """
    value = float(np.average(right, weights=weights))
    tail = (1 + CONFIDENCE) / 2
    rows = weights.sum() ** 2 / (weights**2).sum()  # as many equal rows would say as much
    pull = stats.norm.ppf(tail) ** 2 / rows
    centre = (value + pull / 2) / (1 + pull)
    wilson = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)

    by_fold = np.bincount(folds, weights * right) / np.bincount(folds, weights)
    k = len(by_fold)
    corrected = stats.t.ppf(tail, k - 1) * by_fold.std(ddof=1) * math.sqrt(1 / k + 1 / (k - 1))
    low, high = min(centre - wilson, value - corrected), max(centre + wilson, value + corrected)
    return value, max(low, 0.0), min(high, 1.0)


def assign_folds(labels: np.ndarray, most: int, seed: int) -> np.ndarray | None:
    """Each row's fold, with classes spread evenly. None unless two classes can be in every fold."""
    n_folds = min(most, np.sort(np.bincount(labels))[-2])
    if n_folds < 2:
        return None
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.intp)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds


def warm_up(template: Any, X: pd.DataFrame, labels: np.ndarray) -> None:
    """Compile now, off the clock and in the main thread, where Ctrl-C can stop it."""
    few = Rows(X, np.minimum(labels, 1), np.ones(len(X))).sample(WARM_UP_ROWS_PER_CLASS, seed=0)
    clone(template).set_params(max_time=WARM_UP_SECONDS, n_jobs=1).fit(few.table, few.labels)


def fit_and_validate(
    template: Any,
    X: pd.DataFrame,
    labels: np.ndarray,
    folds: np.ndarray | None,
    report: Callable[[float], None],
) -> tuple[Any, HeldOut | None]:
    """All the fits share the template's `max_time` and `n_jobs` equally."""
    probabilities = np.zeros((len(labels), labels.max() + 1))
    tests = [] if folds is None else [folds == fold for fold in range(folds.max() + 1)]
    budget = Budget.start(None, template.n_jobs, report)
    rounds = math.ceil((len(tests) + 1) / budget.threads)

    def fit(held: np.ndarray | None, part: Budget) -> Any:
        estimator = clone(template).set_params(
            max_time=template.max_time and template.max_time / rounds,
            n_jobs=part.threads,
            verbose=lambda done: part.proceed(done),  # which also stops a thread on Ctrl-C
        )
        if held is None:
            return estimator.fit(X, labels)
        estimator.fit(X[~held], labels[~held])
        # A class of one row is absent from the fit that is tested on it.
        probabilities[np.ix_(held, estimator.classes_)] = estimator.predict_proba(X[held])

    fitted = budget.map(fit, [*tests, None])[-1]
    fitted.set_params(max_time=template.max_time, n_jobs=None, verbose=0)
    return fitted, None if folds is None else HeldOut(labels, folds, probabilities)
