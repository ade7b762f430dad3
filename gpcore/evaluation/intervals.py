"""The interval around a held-out accuracy."""

import math

import numpy as np
from scipy import stats

CONFIDENCE = 0.95


def estimate(
    right: np.ndarray, weights: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
) -> tuple[float, float, float]:
    """The weighted share of rows that are right, and an interval that spans two others.

    Wilson's covers the luck of the rows, but takes the folds as independent. Nadeau and Bengio's
    covers their overlap and the luck of the search, but vanishes when a few folds agree by chance.
    """
    value = float(np.average(right, weights=weights))
    tail = (1 + CONFIDENCE) / 2
    rows = _kish(weights) if groups is None else _grouped_rows(right - value, weights, groups)
    shrinkage = stats.norm.ppf(tail) ** 2 / rows
    centre = (value + shrinkage / 2) / (1 + shrinkage)
    wilson = math.sqrt(shrinkage * value * (1 - value) + shrinkage**2 / 4) / (1 + shrinkage)

    by_fold = np.bincount(folds, weights * right) / np.bincount(folds, weights)
    k, corrected = len(by_fold), 0.0
    if k > 1:
        corrected = stats.t.ppf(tail, k - 1) * by_fold.std(ddof=1) * math.sqrt(1 / k + 1 / (k - 1))
    low, high = min(centre - wilson, value - corrected), max(centre + wilson, value + corrected)
    return value, max(float(low), 0.0), min(float(high), 1.0)


def _kish(weights: np.ndarray) -> float:
    """How many rows of equal weight would say as much."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _grouped_rows(deviations: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> float:
    """How many independent rows would say as much, after Korn and Graubard.

    It is one for each group where a group's rows are all right or wrong together, and nears one
    for each row where the groups differ by no more than chance.
    """
    fewest = _kish(np.bincount(groups, weights))
    between = (np.bincount(groups, weights * deviations) ** 2).sum() / weights.sum() ** 2
    if fewest < 2 or not between:
        return fewest
    tail = (1 + CONFIDENCE) / 2
    trust = (1 - 1 / fewest) * (stats.norm.ppf(tail) / stats.t.ppf(tail, fewest - 1)) ** 2
    rows = trust * np.average(deviations**2, weights=weights) / between
    return float(np.clip(rows, fewest, _kish(weights)))
