"""How a generational search's classifier develops, measured on a fixed probe of training rows.

The search only keeps snapshots. They are scored when the history is read, so that recording it
changes neither a fit's result nor, by much, its time.
"""

from functools import partial
from typing import Any

import numpy as np

from gpcore.search.generational import Bench, Learners
from gpcore.search.task import Task

SNAPSHOTS = 50
PROBE_ROWS_PER_CLASS = 250


class History:
    """Calling it gives the columns of `history_`."""

    def __init__(self, task: Task, generations: int) -> None:
        rng = np.random.default_rng(0)
        classes = [np.flatnonzero(task.labels == label) for label in (0, 1)]
        rows = np.concatenate([rng.choice(rows, PROBE_ROWS_PER_CLASS) for rows in classes])
        self._features, self._labels = task.features[rows], task.labels[rows]
        self._interval = max(1, generations // SNAPSHOTS)
        self._snapshots: list[tuple[Learners, dict[str, float]]] = []

    def record(self, generation: int, voters: Learners, **counts: float) -> None:
        if generation % self._interval == 0:
            trimmed = voters._replace(codes=voters.codes[:, : voters.sizes.max()].copy())
            self._snapshots.append((trimmed, {"step": generation, **counts}))

    def __reduce__(self) -> tuple[Any, ...]:
        """Score the snapshots now, so that a pickle holds no training rows."""
        return partial, (dict, self())

    def __call__(self) -> dict[str, list[float]]:
        bench = Bench(self._features.shape[1])
        bench.set_rows(self._features)
        columns: dict[str, list[float]] = {}
        was_right = np.zeros(len(self._labels), bool)
        for voters, counts in self._snapshots:
            right = (voters.decide(bench.outputs(voters)).mean(axis=0) > 0.5) == self._labels
            measures = {
                "mean_nodes": float(voters.sizes.mean()),
                "probe_score": float(right.mean()),
                "forgetting": float((was_right & ~right).mean()),
            }
            for name, value in (counts | measures).items():
                columns.setdefault(name, []).append(value)
            was_right = right
        return columns
