"""The steps that a search records on request: its counts, and the model that it would return.

A search only keeps snapshots. They become models when the history is first read, so recording
changes neither a fit's result nor, by much, its time.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from gpcore.model.formula import Scorer

MOST_STEPS = 50

Snapshot = TypeVar("Snapshot")


class Step(NamedTuple):
    """A row of `history_`, which adds `n_nodes`, and a stage of `staged_predict`."""

    columns: dict[str, float]  # `step`, `evaluations`, `seconds` and the search's own
    scorers: tuple[Scorer, ...]  # as the search would return them if it stopped here


Steps = Callable[[], Sequence[Step]]  # called at most once; the last step is the returned model


class Recorder(Generic[Snapshot]):
    """Keeps up to `MOST_STEPS` evenly spaced snapshots of a search, and always the latest.

    A time limit may stop a search long before its `planned` number of steps. So a second series
    starts with every step and doubles its spacing when it is full, and serves if the first is
    short. `clock` must count all the threads of this search, and no others.
    """

    def __init__(self, planned: int, clock: Callable[[], float] = time.thread_time) -> None:
        self._clock, self._start = clock, clock()
        self._interval, self._spacing, self._count = math.ceil(planned / MOST_STEPS), 1, 0
        self._planned: list[tuple[Snapshot, dict[str, float]]] = []
        self._doubling: list[tuple[Snapshot, dict[str, float]]] = []

    def record(self, snapshot: Snapshot, step: int, evaluations: int, **columns: float) -> None:
        """Call this after every step, with a snapshot that the search will not change."""
        seconds = self._clock() - self._start
        counts = {"step": step, "evaluations": evaluations, "seconds": seconds}
        self._latest = snapshot, counts | columns
        self._count += 1
        if self._count % self._interval == 0:
            self._planned.append(self._latest)
        if len(self._planned) >= MOST_STEPS // 2:
            self._doubling.clear()
        elif self._count % self._spacing == 0:
            self._doubling.append(self._latest)
            if len(self._doubling) == MOST_STEPS:
                self._doubling, self._spacing = self._doubling[1::2], 2 * self._spacing

    def kept(self) -> list[tuple[Snapshot, dict[str, float]]]:
        """Each snapshot with its columns."""
        series = self._doubling or self._planned
        return series if series[-1] is self._latest else [*series, self._latest]
