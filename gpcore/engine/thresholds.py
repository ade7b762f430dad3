"""The exact best threshold on a tree's outputs, and the golden-section search of Ni and Rockett.

Weights are signed integers, as in `bins`. A cut may put class 1 on either side.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.bins import BINS, place_bins
from gpcore.engine.jit import entry, kernel

GOLDEN_INTERVALS = 5
GOLDEN_STEPS = 20  # narrows an interval 15,000-fold
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Cut(NamedTuple):
    """Class 1 is where `sign * (output - threshold)` is above zero."""

    errors: int
    threshold: float
    sign: int


class Sorter(NamedTuple):
    """Scratch space for `exact_cut`."""

    outputs: np.ndarray
    rows: np.ndarray
    sums: np.ndarray


def new_sorter(n_rows: int) -> Sorter:
    return Sorter(np.empty(n_rows), np.empty(n_rows, np.int64), np.empty((BINS, 2), np.int64))


def best_cut(outputs: np.ndarray, weights: np.ndarray) -> Cut:
    """`exact_cut` for Python's callers."""
    return _exact_cut(np.array(outputs, np.float64), weights, new_sorter(len(outputs)))


@entry
def _exact_cut(outputs: np.ndarray, weights: np.ndarray, sorter: Sorter) -> Cut:
    return exact_cut(outputs, weights, sorter)


@kernel
def exact_cut(outputs: np.ndarray, weights: np.ndarray, sorter: Sorter) -> Cut:
    """The lowest of the best cuts of finite float64 outputs, midway between two of them."""
    rows, errors, total = _contested_rows(outputs, weights, sorter)
    order = sorter.rows[:rows]
    _heapsort(order, outputs)
    least, sign = min(errors, total - errors), 1 if errors <= total - errors else -1
    above = outputs[order[0]]  # the lowest output above the best cut
    for position in range(rows):
        errors += weights[order[position]]
        following = outputs[order[position + 1]] if position + 1 < rows else np.inf
        if following > outputs[order[position]] and min(errors, total - errors) < least:
            least, sign = min(errors, total - errors), 1 if errors <= total - errors else -1
            above = following if position + 1 < rows else np.nextafter(outputs[order[-1]], np.inf)
    return Cut(least, _midway(outputs, above, sign), sign)


@kernel
def _contested_rows(
    outputs: np.ndarray, weights: np.ndarray, sorter: Sorter
) -> tuple[int, int, int]:
    """Gather the rows of the run of bins that could hold the best cut; only they need sorting.

    Returns their number, the errors if class 1 starts at the lowest, and the weight of all rows.
    """
    sums, bins = sorter.sums, sorter.rows
    centre, spread = place_bins(outputs, sorter.outputs)
    for index in range(BINS):
        sums[index, 0] = sums[index, 1] = 0
    for row in range(len(outputs)):
        distance = outputs[row] - centre  # written so that rounding cannot reorder two rows
        reach = (1 - spread / (abs(distance) + spread)) * (BINS / 2 - 1)
        bins[row] = int(BINS / 2 + np.copysign(reach, distance))
    negatives = total = 0
    for row in range(len(outputs)):
        sums[bins[row], int(weights[row] > 0)] += abs(weights[row])
        negatives += max(0, -weights[row])
        total += abs(weights[row])

    errors, at_an_edge = negatives, total
    for index in range(BINS):
        at_an_edge = min(at_an_edge, errors, total - errors)
        errors += sums[index, 1] - sums[index, 0]
    first, last, errors, errors_at_first = BINS, 0, negatives, 0
    for index in range(BINS):
        at_best = min(errors - sums[index, 0], total - errors - sums[index, 1])
        if at_best <= at_an_edge:
            if first == BINS:
                first, errors_at_first = index, errors
            last = index
        errors += sums[index, 1] - sums[index, 0]

    count = 0
    for row in range(len(outputs)):
        if first <= bins[row] <= last:
            sorter.rows[count] = row
            count += 1
    return count, errors_at_first, total


@kernel
def _heapsort(order: np.ndarray, keys: np.ndarray) -> None:
    unheaped, end = len(order) // 2, len(order)
    while end > 1:
        if unheaped:
            unheaped -= 1
            moving = order[unheaped]
        else:
            end -= 1
            moving, order[end] = order[end], order[0]
        hole = unheaped
        while 2 * hole + 1 < end:
            child = 2 * hole + 1
            child += child + 1 < end and keys[order[child + 1]] > keys[order[child]]
            if keys[order[child]] <= keys[moving]:
                break
            order[hole] = order[child]
            hole = child
        order[hole] = moving


@kernel
def _midway(outputs: np.ndarray, boundary: float, sign: int) -> float:
    """A threshold between the outputs below `boundary` and the rest."""
    below, above = -np.inf, np.inf
    for output in outputs:
        below = max(below, output if output < boundary else -np.inf)
        above = min(above, output if output >= boundary else np.inf)
    if below == -np.inf:
        return above - max(1.0, abs(above))
    if above == np.inf:
        return below + max(1.0, abs(below))
    middle = (below + above) / 2
    if below < middle < above:
        return middle
    return below if sign > 0 else above  # neighbouring floats: the threshold itself is class 0


@kernel
def _errors_at(outputs: np.ndarray, weights: np.ndarray, threshold: float) -> int:
    errors = total = 0
    for row in range(len(outputs)):
        errors += abs(weights[row]) * ((outputs[row] > threshold) != (weights[row] > 0))
        total += abs(weights[row])
    return min(errors, total - errors)


@kernel
def golden_errors(outputs: np.ndarray, weights: np.ndarray) -> int:
    """The fewest errors that a golden-section search finds in each fifth of the outputs' range."""
    lowest = highest = outputs[0]
    for output in outputs:
        lowest, highest = min(lowest, output), max(highest, output)
    width = (highest - lowest) / GOLDEN_INTERVALS
    least = _errors_at(outputs, weights, highest)
    for interval in range(GOLDEN_INTERVALS):
        # `inner` is the best point so far, and lies nearer to `near` than to `far`.
        near = lowest + interval * width
        far = near + width
        inner = far + _GOLDEN_RATIO * (near - far)
        errors = _errors_at(outputs, weights, inner)
        for _ in range(GOLDEN_STEPS):
            probe = near + _GOLDEN_RATIO * (far - near)
            probed = _errors_at(outputs, weights, probe)
            if probed < errors:
                near, inner, errors = inner, probe, probed
            else:
                near, far = probe, near
        least = min(least, errors)
    return least
