"""A threshold search in linear time: sum the rows' weights into bins, and cut at the best edge.

Weights are signed integers, above zero for class 1, so that sums are exact in any order. Bins
are narrow near the outputs' median and widen without end, since outputs have long tails.
"""

from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.evaluation import BLOCK_ROWS
from gpcore.engine.jit import kernel, subroutine
from gpcore.engine.lane_maths import LaneMaths
from gpcore.engine.lanes import Lanes
from gpcore.engine.machine import block_map
from gpcore.engine.scans import (
    COUNT_BITS,
    LANES,
    RUN,
    SORTED_VALUES,
    counted_extremes,
    running_extremes,
    spread_by_rank,
)

BINS = LANES * RUN  # an output that is not finite gets this number, which is no bin's
PILOT_ROWS = SORTED_VALUES
_MIDDLE, _REACH = BINS / 2 + 0.5, BINS / 2 - 1  # where the centre falls, and infinity from there

Scale = tuple[Any, Any]  # the bins' centre and spread, in the precision of the outputs


class Edge(NamedTuple):
    """Class 1 is where `output - centre >= distance` if `sign` is 1, and elsewhere if it is -1."""

    centre: np.float32
    distance: np.float32
    sign: int


def signed_weights(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """int32 weights in proportion to `weights`; exactly so for multiples of the least one."""
    whole = weights / max(weights.min(), weights.max() / 2**30)
    if (whole % 1).any():
        whole = np.maximum(1, np.rint(weights / weights.max() * 2**30))
    return (whole * (2 * labels.astype(np.int64) - 1)).astype(np.int32)


@subroutine
def place_bins(outputs: np.ndarray, ordered: np.ndarray) -> Scale:
    """A centre and a spread: the median and quartile range of the first `PILOT_ROWS` outputs.

    `ordered` is scratch space for that many.
    """
    count = min(len(outputs), PILOT_ROWS)
    for i in range(PILOT_ROWS):
        ordered[i] = outputs[i] if i < count else np.inf
    spread_by_rank(ordered)
    for i in range(1, count):  # equal outputs share a rank and leave gaps
        ordered[i] = max(ordered[i], ordered[i - 1])
    spread = ordered[3 * count // 4] - ordered[count // 4]
    if spread == 0:
        spread = ordered[count - 1] - ordered[0]
    if spread == 0:
        spread = ordered.dtype.type(1)
    return ordered[count // 2], spread


def _bin(outputs: Lanes, centre: Lanes, spread: Lanes) -> Lanes:
    maths = LaneMaths()
    distance = outputs - centre
    position = distance / (maths.abs(distance) + spread) * _REACH + _MIDDLE
    return maths.minimum(position, BINS).truncated()  # `minimum` turns NaN into BINS


_bin_block = block_map(_bin)


@kernel
def assign_bins(outputs: np.ndarray, scale: Scale, bins: np.ndarray) -> None:
    """The bin of each float32 output. Both arrays must reach to the end of the last block."""
    for row in range(0, len(outputs), BLOCK_ROWS):
        _bin_block(outputs, bins, row, scale)


@kernel
def slot_of(index: int) -> int:
    """Where a bin's sum is kept, in the order that `scans` reads."""
    return (index * LANES + index // RUN) % BINS


@subroutine
def tally(bins: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> bool:
    """Turn each bin into its slot, and add the weight there. False if an output was not finite."""
    highest = np.uint32(0)
    for row in range(len(bins)):
        highest = max(highest, bins[row])
        bins[row] = slot_of(bins[row])
    for row in range(len(bins)):
        sums[bins[row]] += weights[row]
    return bool(highest < BINS)


@kernel
def least_errors(sums: np.ndarray, total: int) -> int:
    """The weight of the wrong rows at the best edge, where all rows weigh `total`."""
    running, lowest, highest = running_extremes(sums)
    negatives = (total - running) // 2
    return min(negatives + lowest, total - negatives - highest)


@subroutine
def best_edge(sums: np.ndarray, scale: Scale) -> Edge:
    """An edge that has the least errors, midway across any empty bins."""
    running, lowest, highest = counted_extremes(sums)
    is_upward = (lowest >> COUNT_BITS) + (highest >> COUNT_BITS) <= running >> COUNT_BITS
    first = last = (lowest if is_upward else highest) % (1 << COUNT_BITS)
    while first > 0 and sums[slot_of(first - 1)] == 0:
        first -= 1
    while last < BINS and sums[slot_of(last)] == 0:
        last += 1
    position = min(max(((first + last) // 2 - _MIDDLE) / _REACH, -1.0), 1.0)
    distance = np.float32(scale[1] * position / (1 - abs(position)))  # `_bin`, inverted
    return Edge(scale[0], distance, 1 if is_upward else -1)


@kernel
def is_above(edge: Edge, output: np.float32) -> bool:
    return bool(output - edge.centre >= edge.distance)


@subroutine
def weight_above(edge: Edge, outputs: np.ndarray, weights: np.ndarray) -> tuple[int, bool]:
    """The weights' sum above the edge, and whether all is finite. For at most 32,768 outputs."""
    # A vector holds twice as many int32 sums as int64 ones, so each weight's halves are summed
    # apart. numpy's functions keep to int32, where Python's operators would widen.
    high = low = n_finite = np.int32(0)
    for row in range(len(outputs)):
        weight = np.multiply(weights[row], np.int32(is_above(edge, outputs[row])))
        high = np.add(high, np.right_shift(weight, np.int32(16)))
        low = np.add(low, np.bitwise_and(weight, np.int32(0xFFFF)))
        n_finite = np.add(n_finite, np.int32(abs(outputs[row]) < np.float32(np.inf)))
    return int(np.int64(high) * 2**16 + low), bool(n_finite == len(outputs))
