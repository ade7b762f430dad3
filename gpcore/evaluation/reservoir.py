"""Labelled predictions that arrive in blocks, kept in bounded memory."""

import numpy as np

from gpcore.evaluation.scores import HeldOut

MOST_ROWS = 400_000  # rows in all, which the cells of the confusion matrix share equally
FEWEST_ROWS = 20  # in a cell


class Reservoir:
    """All the rows or, if they are too many, a sample of each cell of the confusion matrix.

    A cell keeps its weight, so accuracy, precision and recall stay exact.
    """

    def __init__(self, n_classes: int) -> None:
        self._n_classes, self._random = n_classes, np.random.default_rng(0)
        self._most = max(MOST_ROWS // n_classes**2, FEWEST_ROWS)
        self._totals, self._limits = np.zeros(n_classes**2), np.full(n_classes**2, np.inf)
        self._blocks: list[np.ndarray] = []  # of a cell, a key, a weight and the probabilities
        self._added = 0  # since the last thinning

    def add(
        self, labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray, chances: np.ndarray
    ) -> None:
        cells, keys = labels * self._n_classes + predicted, self._random.random(len(labels))
        self._totals += np.bincount(cells, weights, len(self._totals))
        self._blocks.append(
            np.column_stack([cells, keys, weights, chances])[keys < self._limits[cells]]
        )
        self._added += len(self._blocks[-1])
        if self._added > MOST_ROWS // self._n_classes:
            self._thin()

    def _thin(self) -> None:
        """Keep the rows of each cell that have the least keys."""
        rows = np.concatenate(self._blocks)
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
        ranks = np.arange(len(rows)) - rows[:, 0].searchsorted(rows[:, 0])
        first_lost = rows[ranks == self._most]
        self._limits[first_lost[:, 0].astype(np.intp)] = first_lost[:, 1]
        self._blocks, self._added = [rows[ranks < self._most]], 0

    def held_out(self, threshold: float | None) -> HeldOut:
        self._thin()
        (rows,) = self._blocks
        cells, weights = rows[:, 0].astype(np.intp), rows[:, 2]
        weights = weights * (self._totals[cells] / np.bincount(cells, weights)[cells])
        return HeldOut(cells // self._n_classes, weights, 0 * cells, rows[:, 3:], None, threshold)
