"""Random points near the training rows, at which a sum learns the teacher's probabilities."""

import math

import numpy as np

from gpcore.engine.evaluation import new_columns
from gpcore.engine.logistic import inner_products
from gpcore.search.forms.sample import Sample
from gpcore.search.sums import tuning


def scarcity(n_rows: int) -> float:
    """1 for a small table, and towards 0 for a large one, which needs less smoothing."""
    return min(1.0, math.sqrt(tuning.NOISIEST_ROWS / n_rows))


def vicinal_sample(training: Sample, noise: float, random: np.random.Generator) -> Sample:
    """Points near the training rows, with their labels, and with about the same total weight.

    A point's cells are swapped and shifted one by one, but the features of one column together.
    That would leave the thin space that collinear columns span, so as far as the table has those,
    or has many rows, a point instead takes a step along the difference of two rows.
    """
    n_rows, groups = int(np.flatnonzero(training.weights)[-1]) + 1, training.groups
    count = min(max(tuning.POINTS_PER_ROW * n_rows, tuning.FEWEST_POINTS), tuning.AMPLE_POINTS)
    count = min(max(count, n_rows // 2), tuning.MOST_POINTS)
    columns = new_columns(len(training.columns), count, np.float64)
    centres, weights = _draw_centres(training, n_rows, columns.shape[1], random)
    rows = training.columns[:, :n_rows]
    inner_values = (rows.min(axis=1, keepdims=True) < rows) & (
        rows < rows.max(axis=1, keepdims=True)
    )
    is_number = inner_values.any(axis=1)  # rather than a flag
    noise *= scarcity(n_rows)
    collinear = _collinear_share(training, is_number) * (n_rows > tuning.FEWEST_FOR_STEPS)
    steps = random.random(len(centres)) < max(
        tuning.COLLINEAR_STEPS * collinear,
        tuning.LARGE_TABLE_STEPS * (1 - tuning.MANY_ROWS / n_rows),
    )
    ahead, behind = random.integers(n_rows, size=(2, len(centres)))
    strides = random.random(len(centres)) * noise * tuning.LONGEST_STEP * steps
    for index, column in enumerate(rows):
        if index == 0 or groups[index] != groups[index - 1]:
            swapped = random.random(len(centres)) < noise * tuning.SWAP_CHANCE * ~steps
            donors = np.where(swapped, random.integers(n_rows, size=len(centres)), centres)
        columns[index] = column[donors]
        if is_number[index]:
            ordered = np.sort(column)
            moved = columns[index]
            moved[~steps] = _shift(moved[~steps], ordered, noise * tuning.RANK_SHIFT, random)
            moved += (column[ahead] - column[behind]) * strides
            columns[index] = moved.clip(ordered[0], ordered[-1])
            if np.count_nonzero(np.diff(ordered)) < tuning.FEW_VALUES:
                columns[index] = _snapped(columns[index], np.unique(ordered), random)
    targets = np.ascontiguousarray(training.targets[:, centres])
    return training._replace(columns=columns, targets=targets, weights=weights)


def _collinear_share(training: Sample, is_number: np.ndarray) -> float:
    """The share of the columns that are numbers and closely correlated with another."""
    numbers = training.columns[is_number, : tuning.CORRELATED_ROWS]
    numbers = numbers - numbers.mean(axis=1, keepdims=True)
    numbers /= np.sqrt((numbers * numbers).sum(axis=1, keepdims=True)) + 1e-300
    is_close = np.abs(inner_products(numbers, numbers)) > tuning.COLLINEAR
    return np.count_nonzero(is_close.sum(axis=1) > 1) / len(np.unique(training.groups))


def _draw_centres(
    training: Sample, n_rows: int, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spread rows, and their weights. A rare class's rows get more points, each lighter."""
    labels = training.targets[:, :n_rows].argmax(axis=0)
    rarity = 1 / np.sqrt(np.bincount(labels))[labels]
    order = np.argsort(labels, kind="stable")
    wheel = np.cumsum(rarity[order])
    spacing = wheel[-1] / count
    centres = random.permutation(order[np.searchsorted(wheel, (np.arange(count) + 0.5) * spacing)])
    return centres, training.weights[centres] / rarity[centres] * spacing


def _snapped(values: np.ndarray, levels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each value goes to the level above or below it, with more chance for the nearer."""
    above = np.searchsorted(levels, values).clip(1)
    low, high = levels[above - 1], levels[above]
    return np.where(values - low > random.random(len(values)) * (high - low), high, low)


def _shift(
    values: np.ndarray, ordered: np.ndarray, width: float, random: np.random.Generator
) -> np.ndarray:
    """Move each value along its sorted column, which suits any units, skew or repeated value."""
    first, last = np.searchsorted(ordered, values), np.searchsorted(ordered, values, "right") - 1
    tie, up, down = random.random((3, len(values)))
    top = len(ordered) - 1
    ranks = first + tie * (last - first) + (up - down) * width * top
    ranks = top - np.abs(top - np.abs(ranks))  # reflected at both ends
    below = np.minimum(ranks.astype(np.intp), top - 1)
    return ordered[below] + (ranks - below) * (ordered[below + 1] - ordered[below])
