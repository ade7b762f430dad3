"""The intervals around held-out scores."""

import math

import numpy as np
from scipy import stats

from gpcore.model.likelihood import CONFIDENCE

MOST_PAIR_GAIN = 4  # an AUC counts as at most this many times the rows that a difference would


def estimate(
    right: np.ndarray, weights: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None
) -> tuple[float, float, float]:
    """The weighted share of rows that are right, and its interval."""
    value, totals = float(np.average(right, weights=weights)), np.bincount(folds, weights)
    rows = (
        independent_rows(weights)
        if groups is None
        else _grouped_rows(right - value, weights, groups)
    )
    return spanning(
        value, rows, np.bincount(folds, weights * right)[totals > 0] / totals[totals > 0]
    )


def spanning(value: float, rows: float, by_fold: np.ndarray) -> tuple[float, float, float]:
    """A share of so many independent rows, and an interval that spans two others.

    Wilson's covers the luck of the rows, but takes the folds as independent. Nadeau and Bengio's
    covers their overlap and the luck of the search, but vanishes when a few folds agree by chance.
    """
    tail = (1 + CONFIDENCE) / 2
    shrinkage = stats.norm.ppf(tail) ** 2 / rows
    centre = (value + shrinkage / 2) / (1 + shrinkage)
    spread = max(value * (1 - value), 0)
    wilson = math.sqrt(shrinkage * spread + shrinkage**2 / 4) / (1 + shrinkage)

    k, corrected = len(by_fold), 0.0
    if k > 1:
        corrected = stats.t.ppf(tail, k - 1) * by_fold.std(ddof=1) * math.sqrt(1 / k + 1 / (k - 1))
    low, high = min(centre - wilson, value - corrected), max(centre + wilson, value + corrected)
    return value, max(float(low), 0.0), min(float(high), 1.0)


def auc_rows(auc: float, pulls: np.ndarray, sides: list[float], groups: np.ndarray | None) -> float:
    """The rows of which a share would have this AUC's variance, by DeLong's method.

    `pulls` is each row's part in its error. They vanish as the AUC nears 1, so there is a cap, from
    the rows on the two `sides`.
    """
    variance = float((pulls**2).sum())
    if groups is not None:
        variance = max(variance, float((np.bincount(groups, pulls) ** 2).sum()))
    most = MOST_PAIR_GAIN / sum(1 / rows for rows in sides)
    return min(auc * (1 - auc) / variance, most) if 1e-12 < auc < 1 - 1e-12 and variance else most


def independent_rows(weights: np.ndarray, groups: np.ndarray | None = None) -> float:
    """How many rows of equal weight would say as much, if a group were one row (Kish)."""
    weights = weights if groups is None else np.bincount(groups, weights)
    return float(weights.sum() ** 2 / (weights**2).sum())


def _grouped_rows(deviations: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> float:
    """How many independent rows would say as much, after Korn and Graubard.

    It is one for each group where a group's rows are all right or wrong together, and nears one
    for each row where the groups differ by no more than chance.
    """
    fewest = independent_rows(weights, groups)
    between = (np.bincount(groups, weights * deviations) ** 2).sum() / weights.sum() ** 2
    if fewest < 2 or not between:
        return fewest
    tail = (1 + CONFIDENCE) / 2
    trust = (1 - 1 / fewest) * (stats.norm.ppf(tail) / stats.t.ppf(tail, fewest - 1)) ** 2
    rows = trust * np.average(deviations**2, weights=weights) / between
    return float(np.clip(rows, fewest, independent_rows(weights)))
