"""The two ceilings on an evaluator's rate: the core's divider, and the reading of columns."""

import time

import numba
import numpy as np

from benchmarks.evaluators import Work
from gpcore.engine.machine import aligned_zeros

_LENGTH, _ROUNDS = 2048, 20_000  # two arrays of this length stay in the first-level cache


@numba.njit(error_model="numpy")
def _divide(values: np.ndarray, divisors: np.ndarray, rounds: int) -> None:
    for _ in range(rounds):
        for index in range(len(values)):
            values[index] /= divisors[index]


@numba.njit
def _read(table: np.ndarray) -> int:
    seen = 0
    for word in table:
        seen ^= word
    return seen


def ceilings(work: Work) -> tuple[float, float]:
    """Node-rows a second if only divisions took time, and if only moving rows did."""
    values, divisors = aligned_zeros((2, _LENGTH), np.float32) + 1
    table = work.rows.T.ravel().view(np.int64)
    _divide(values, divisors, 1)
    division_seconds = cell_seconds = np.inf
    for _ in range(10):
        start = time.perf_counter()
        _divide(values, divisors, _ROUNDS)
        division_seconds = min(division_seconds, (time.perf_counter() - start) / _LENGTH / _ROUNDS)
        start = time.perf_counter()
        _read(table)
        cell_seconds = min(cell_seconds, (time.perf_counter() - start) / work.rows.size)
    divisions = sum(tree.count("div") for tree in work.trees)
    columns = sum(len({n for n in tree if isinstance(n, int)}) + 1 for tree in work.trees)
    nodes = sum(map(len, work.trees))
    return nodes / (divisions * division_seconds), nodes / (columns * cell_seconds)
