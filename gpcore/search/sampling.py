"""Ways to choose each generation's training rows. Only DSS costs more on a larger table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gpcore.search.task import Task


class Urn:
    """Draws from some rows, with replacement, in proportion to their weights."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> None:
        self._rows, self._rng = rows, rng
        self._running = np.cumsum(weights) if weights.min() < weights.max() else None

    def draw(self, count: int) -> np.ndarray:
        shares = self._rng.random(count)
        if self._running is None:
            return self._rows[(shares * len(self._rows)).astype(np.int64)]
        return self._rows[np.searchsorted(self._running, shares * self._running[-1])]


def random_subsets(task: Task, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    urn = Urn(np.arange(len(task.labels)), task.weights, rng)
    while True:
        yield urn.draw(size)


def balanced_subsets(task: Task, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Half of the rows from each class, shuffled. A class too small for that repeats its rows.

    With weights, the two shares follow the classes' mean weights.
    """
    classes = [np.flatnonzero(task.labels == label) for label in (0, 1)]
    urns = [Urn(rows, task.weights[rows], rng) for rows in classes]
    means = [task.weights[rows].mean() for rows in classes]
    positives = min(max(int(size * means[1] / sum(means) + 0.501), 1), size - 1)
    while True:
        rows = np.concatenate([urns[0].draw(size - positives), urns[1].draw(positives)])
        rng.shuffle(rows)
        yield rows


def cycling_subsets(n_rows: int, size: int, n_learners: int) -> Iterator[np.ndarray]:
    """Learner `i` is to see `rows[i : i + size]`: the window moves on a row per evaluation."""
    rows = np.arange(size + n_learners - 1) % n_rows
    while True:
        yield rows
        rows = (rows + n_learners) % n_rows


class DynamicSubsets:
    """Gathercole and Ross's DSS: a row's chance follows its difficulty + age^3.5.

    The caller sets `difficulty` for the rows that it has used.
    """

    def __init__(self, task: Task, size: int, rng: np.random.Generator) -> None:
        self._weights, self._size, self._rng = task.weights, size, rng
        self._generation = 0
        self._last_used = np.zeros(len(task.labels), np.int64)
        self.difficulty = np.zeros(len(task.labels))

    def __iter__(self) -> "DynamicSubsets":
        return self

    def __next__(self) -> np.ndarray:
        self._generation += 1
        ages = np.arange(self._generation, 0, -1.0)
        powers = ages * ages * ages * np.sqrt(ages)  # numpy's `power` depends on the CPU
        running = powers[self._last_used]
        running += self.difficulty
        running *= self._weights
        np.cumsum(running, out=running)
        rows = np.searchsorted(running, self._rng.random(self._size) * running[-1])
        self._last_used[rows] = self._generation
        return rows


def distinct_rows(task: Task) -> Task:
    """Each distinct row once, with the weight of all its copies. Its features are column-major."""
    groups, _ = pd.factorize(_hashes(task))
    originals = _firsts(groups)[groups]
    differs = task.labels != task.labels[originals]
    for column in task.features.T:
        differs |= column != column[originals]
    # A row that shares only its hash with an earlier one stays apart.
    groups, _ = pd.factorize(np.where(differs, np.arange(len(groups)), originals))
    first = _firsts(groups)
    features = task.features.T.take(first, axis=1).T
    return Task(features, task.labels[first], np.bincount(groups, task.weights))


def _hashes(task: Task) -> np.ndarray:
    hashes = task.labels.astype(np.uint64)
    for column in task.features.T:
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
        hashes += (column + 0.0).view(np.uint64).byteswap()  # adding zero turns -0.0 into 0.0
    return hashes


def _firsts(groups: np.ndarray) -> np.ndarray:
    """Where each group first occurs, given that they are numbered in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))
