"""The ceiling that the core's divider puts on an evaluator's rate."""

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


def divider_limit(work: Work) -> float:
    """Node-rows a second if only the divisions took time."""
    values, divisors = aligned_zeros((2, _LENGTH), np.float32) + 1
    _divide(values, divisors, 1)
    seconds = np.inf
    for _ in range(10):
        start = time.perf_counter()
        _divide(values, divisors, _ROUNDS)
        seconds = min(seconds, (time.perf_counter() - start) / _LENGTH / _ROUNDS)
    divisions = sum(tree.count("div") for tree in work.trees)
    return sum(map(len, work.trees)) / (divisions * seconds)
