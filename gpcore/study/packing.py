"""Packing the runs that are still to do into batches, one a job.

A job's imports take longer than a typical run, so a batch holds many, from any series.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gpcore.study.plan import Cell, Series

SHORTEST_SECONDS = 8  # a shorter batch would gain less from another core than its imports cost
WORTHWHILE_SECONDS = 40  # imports are then under a tenth
LONGEST_SECONDS = 150  # bounds how long the last job runs alone
CLUSTER_SECONDS = 300


class Work(NamedTuple):
    """Cells of one series, and the estimated seconds of each."""

    series: Series
    cells: list[Cell]
    seconds: float


def total_seconds(works: Sequence[Work]) -> float:
    return sum(len(work.cells) * work.seconds for work in works)


def count_batches(seconds: float, cores: int | None) -> int:
    """How many batches suit this much work on so many local cores, or on a cluster (None)."""
    if cores is None:
        return max(1, round(seconds / CLUSTER_SECONDS))
    if seconds < cores * SHORTEST_SECONDS:
        return max(1, int(seconds / SHORTEST_SECONDS))
    # Estimates are rough, so each core takes several batches if they are long enough.
    rounds = min(max(round(seconds / cores / WORTHWHILE_SECONDS), 1), 4)
    return cores * max(rounds, math.ceil(seconds / cores / LONGEST_SECONDS))


def pack(works: Sequence[Work], cores: int | None) -> list[list[Work]]:
    """Cut the cells, in order, into batches of about equal time."""
    seconds = total_seconds(works)
    length = seconds / count_batches(seconds, cores)
    batches: dict[int, list[Work]] = {}
    elapsed = 0.0
    for work in works:
        for cell in work.cells:
            batch = batches.setdefault(int((elapsed + work.seconds / 2) / length), [])
            if not batch or batch[-1].series is not work.series:
                batch.append(work._replace(cells=[]))
            batch[-1].cells.append(cell)
            elapsed += work.seconds
    return list(batches.values())
