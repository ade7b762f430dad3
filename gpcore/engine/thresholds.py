"""The exact best threshold on a tree's outputs, and the golden-section search of Ni and Rockett.

Weights are signed integers, as in `bins`. A cut may put class 1 on either side.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.bins import PILOT_ROWS, place_bins
from gpcore.engine.jit import entry, kernel, subroutine
from gpcore.engine.references import by_reference

ROWS_PER_BIN = 16
GOLDEN_INTERVALS = 5
GOLDEN_STEPS = 20  # narrows an interval 15,000-fold
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Cut(NamedTuple):
    """Class 1 is where `sign * (output - threshold)` is above zero."""

    errors: int
    threshold: float
    sign: int


@by_reference
class Sorter(NamedTuple):
    """Scratch space for `exact_cut`."""

    pilot: np.ndarray
    slots: np.ndarray  # for each row: twice its bin, plus its class
    rows: np.ndarray
    sums: np.ndarray  # of the weights in each slot
    openings: np.ndarray  # for each bin, the errors if class 1 starts there; -1 if it is ruled out


def new_sorter(n_rows: int) -> Sorter:
    slots, rows = np.empty((2, n_rows), np.uint32)
    n_bins = 2 * (n_rows // ROWS_PER_BIN // 2 + 4)
    sums, openings = np.empty(2 * n_bins, np.int64), np.empty(n_bins, np.int64)
    return Sorter(np.empty(PILOT_ROWS), slots, rows, sums, openings)


def best_cut(outputs: np.ndarray, weights: np.ndarray) -> Cut:
    """`exact_cut` for Python's callers."""
    plain = np.require(outputs, np.float64, ["C", "W"])
    return _exact_cut(plain, weights, new_sorter(len(outputs)))


@entry
def _exact_cut(outputs: np.ndarray, weights: np.ndarray, sorter: Sorter) -> Cut:
    return exact_cut(outputs, weights, sorter)


@kernel
def exact_cut(outputs: np.ndarray, weights: np.ndarray, sorter: Sorter) -> Cut:
    """The lowest of the best cuts of finite float64 outputs, midway between two of them."""
    _sum_into_bins(outputs, weights, sorter)
    total = _rule_out_bins(sorter)
    count = 0
    for row in range(len(outputs)):  # without a branch, which would be mispredicted
        sorter.rows[np.uint64(count)] = row
        count += sorter.openings[sorter.slots[row] >> 1] >= 0
    order = sorter.rows[:count]
    _heapsort(order, outputs)

    least, below, above, sign = total + 1, -np.inf, np.inf, 1
    errors, last_bin, last_output = 0, -1, -np.inf
    for row in order:
        if sorter.slots[row] >> 1 != last_bin:
            last_bin = sorter.slots[row] >> 1
            errors = sorter.openings[last_bin]
        if outputs[row] > last_output and min(errors, total - errors) < least:
            least, below, above = min(errors, total - errors), last_output, outputs[row]
            sign = 1 if least == errors else -1
        errors, last_output = errors + weights[row], outputs[row]
    return Cut(least, _midway(below, above, sign), sign)


@subroutine
def _sum_into_bins(outputs: np.ndarray, weights: np.ndarray, sorter: Sorter) -> None:
    sums, slots, half = sorter.sums, sorter.slots, len(sorter.openings) // 2
    centre, spread = place_bins(outputs, sorter.pilot)
    for slot in range(len(sums)):
        sums[slot] = 0
    for row in range(len(outputs)):
        distance = outputs[row] - centre  # written so that rounding cannot reorder two rows
        reach = (1 - spread / (abs(distance) + spread)) * (half - 1)
        slots[row] = 2 * np.int32(half + np.copysign(reach, distance)) + (weights[row] > 0)
    for row in range(len(outputs)):
        sums[slots[row]] += weights[row]


@subroutine
def _rule_out_bins(sorter: Sorter) -> int:
    """Only the bins that might hold the best cut, or the output below it, need sorting.

    Returns the weight of all rows.
    """
    sums, openings = sorter.sums, sorter.openings
    errors = total = 0
    for index in range(len(openings)):
        errors -= sums[2 * index]
        total += sums[2 * index + 1] - sums[2 * index]
    at_an_edge = total
    for index in range(len(openings)):
        openings[index] = errors
        at_an_edge = min(at_an_edge, errors, total - errors)
        errors += sums[2 * index] + sums[2 * index + 1]
    is_wanted = False  # by the next higher bin that has any rows
    for index in range(len(openings) - 1, -1, -1):
        errors, class_0, class_1 = openings[index], sums[2 * index], sums[2 * index + 1]
        may_hold = min(errors + class_0, total - errors - class_1) <= at_an_edge
        openings[index] = errors if may_hold | is_wanted else -1
        is_wanted = may_hold | (is_wanted & (class_0 == class_1))
    return total


@subroutine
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
def _midway(below: float, above: float, sign: int) -> float:
    """A threshold between neighbouring outputs. `below` is -inf under the lowest."""
    if below == -np.inf:
        return above - max(1.0, abs(above))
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
