"""The rows that sums are fitted to: the training rows, or random points in their vicinity."""

import math
from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import new_columns
from gpcore.search.task import Task

POINTS_PER_ROW = 4
FEWEST_POINTS, MOST_POINTS = 1900, 8000  # before they are rounded up to whole blocks
SWAP_CHANCE = 0.25  # that a cell is taken from another row
RANK_SHIFT = 0.15  # the furthest that a number moves, as a share of its sorted column
NOISIEST_ROWS = 300  # beyond this many rows, both shrink with the square root of their number


class Sample(NamedTuple):
    """Rows in random order, repeated with a weight of zero to fill the evaluator's last blocks."""

    columns: np.ndarray  # (features, rows)
    targets: np.ndarray  # (classes, rows): each class's probability
    weights: np.ndarray

    @property
    def scored_labels(self) -> range:
        """The classes that have a formula. The first of two scores zero."""
        return range(len(self.targets) == 2, len(self.targets))


def scarcity(n_rows: int) -> float:
    """1 for a small table, and towards 0 for a large one, which needs less smoothing."""
    return min(1.0, math.sqrt(NOISIEST_ROWS / n_rows))


def training_sample(task: Task, random: np.random.Generator) -> Sample:
    features, labels, weights = task
    columns = new_columns(features.shape[1], len(labels), np.float64)
    rows = np.resize(random.permutation(len(labels)), columns.shape[1])
    columns[:] = features.T[:, rows]
    weights = weights[rows]
    weights[len(labels) :] = 0
    targets = labels[rows] == np.arange(labels.max() + 1)[:, None]
    return Sample(columns, targets.astype(np.float64), weights)


def vicinal_sample(
    training: Sample, groups: np.ndarray, noise: float, random: np.random.Generator
) -> Sample:
    """Points near the training rows, with their labels, and with about the same total weight.

    Neighbouring features with one value of `groups` come from one column, and move together.
    """
    n_rows = int(np.flatnonzero(training.weights)[-1]) + 1
    count = min(max(POINTS_PER_ROW * n_rows, FEWEST_POINTS), MOST_POINTS)
    columns = new_columns(len(training.columns), count, np.float64)
    centres, weights = _draw_centres(training, n_rows, columns.shape[1], random)
    noise *= scarcity(n_rows)
    for index, column in enumerate(training.columns[:, :n_rows]):
        if index == 0 or groups[index] != groups[index - 1]:
            swapped = random.random(len(centres)) < noise * SWAP_CHANCE
            donors = np.where(swapped, random.integers(n_rows, size=len(centres)), centres)
        columns[index] = column[donors]
        if ((column.min() < column) & (column < column.max())).any():
            columns[index] = _shift(columns[index], np.sort(column), noise * RANK_SHIFT, random)
    return Sample(columns, np.ascontiguousarray(training.targets[:, centres]), weights)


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
