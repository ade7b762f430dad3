"""Two ceilings on an evaluator's rate: only its divisions, and only its reads of the table."""

from collections.abc import Callable

import numba
import numpy as np

from benchmarks.speed.evaluators import Work
from gpcore.engine.evaluation import to_columns
from gpcore.engine.machine import aligned_zeros

_LENGTH = 2048  # two arrays of this length stay in the first-level cache


@numba.njit(error_model="numpy")
def _divide(values: np.ndarray, divisors: np.ndarray, rounds: int) -> None:
    for _ in range(rounds):
        for index in range(len(values)):
            values[index] /= divisors[index]


@numba.njit
def _read(columns: np.ndarray, wanted: np.ndarray) -> int:
    """Four columns at a time, since one stream alone cannot keep the memory busy."""
    total = 0
    for at in range(0, len(wanted) - 3, 4):
        a, b = columns[wanted[at]], columns[wanted[at + 1]]
        c, d = columns[wanted[at + 2]], columns[wanted[at + 3]]
        for row in range(len(a)):
            total ^= a[row] ^ b[row] ^ c[row] ^ d[row]
    return total


def arithmetic(work: Work) -> Callable[[], object]:
    """The divider is the slowest unit, and the other operations could run beside it."""
    values, divisors = aligned_zeros((2, _LENGTH), np.float32)
    values[:] = divisors[:] = 1
    divisions = sum(tree.operations.count("div") for tree in work.trees) * len(work.rows)
    return lambda: _divide(values, divisors, round(divisions / _LENGTH))


def memory(work: Work) -> Callable[[], object]:
    """Each tree reads each of its columns once."""
    columns = to_columns(work.rows, np.float32).view(np.int64)
    used = [tree.features for tree in work.trees]
    wanted = np.array([column for own in used for column in own])
    return lambda: _read(columns, wanted)


LIMITS = {"Arithmetic limit": arithmetic, "Memory limit": memory}
