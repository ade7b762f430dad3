"""A threshold search in linear time: sum the rows' weights into bins, and cut at the best edge.

Weights are signed integers, above zero for class 1, so that sums are exact in any order. Bins
are narrow near the outputs' median and widen without end, since outputs have long tails.
"""

from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.evaluation import BLOCK_ROWS
from gpcore.engine.jit import kernel
from gpcore.engine.lane_maths import LaneMaths
from gpcore.engine.lanes import Lanes
from gpcore.engine.machine import block_map
from gpcore.engine.scans import running_extremes

BINS = 1024  # one more, at this index, takes the outputs that are not finite
PILOT_ROWS = 32
_GROUP = 32  # of bins, which `best_edge` passes over at once
_MIDDLE, _REACH = BINS / 2 + 0.5, BINS / 2 - 1  # where the centre falls, and infinity from there

Scale = tuple[Any, Any]  # the bins' centre and spread, in the precision of the outputs


class Edge(NamedTuple):
    """Class 1 is the bins from `bin` up if `sign` is 1, or those below it if -1."""

    bin: int
    sign: int


def signed_weights(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """int32 weights in proportion to `weights`; exactly so for multiples of the least one."""
    whole = weights / max(weights.min(), weights.max() / 2**30)
    if (whole % 1).any():
        whole = np.maximum(1, np.rint(weights / weights.max() * 2**30))
    return (whole * (2 * labels.astype(np.int64) - 1)).astype(np.int32)


@kernel
def place_bins(outputs: np.ndarray, ordered: np.ndarray) -> Scale:
    """A centre and a spread: the median and quartile range of the first `PILOT_ROWS` outputs.

    `ordered` is scratch space. Ranks are counted, since a sort would mispredict its branches.
    """
    count = min(len(outputs), PILOT_ROWS)
    for i in range(count):
        ordered[i] = -np.inf
    for i in range(count):
        rank = np.int32(0)
        for j in range(count):
            rank = np.int32(rank + np.int32(outputs[j] < outputs[i]))
        ordered[rank] = outputs[i]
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
def tally(bins: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> bool:
    """Add each weight to its bin's sum. False if an output was not finite."""
    highest = np.uint32(0)
    for row in range(len(bins)):
        highest = max(highest, bins[row])
    for row in range(len(bins)):
        sums[bins[row]] += weights[row]
    return bool(highest < BINS)


@kernel
def least_errors(sums: np.ndarray, total: int) -> int:
    """The weight of the wrong rows at the best edge, where all rows weigh `total`."""
    running, lowest, highest = running_extremes(sums[:BINS])
    negatives = (total - running) // 2
    return min(negatives + lowest, total - negatives - highest)


@kernel
def best_edge(sums: np.ndarray, total: int, errors: int) -> Edge:
    """An edge that has the `errors` that `least_errors` found, midway across any empty bins."""
    balance = 0
    for index in range(BINS):
        balance += sums[index]
    upward = (total - balance) // 2  # the errors if class 1 starts at this bin
    index = 0
    while index < BINS:
        running, lowest, highest = running_extremes(sums[index : index + _GROUP])
        if min(upward + lowest, total - upward - highest) == errors:
            break
        upward, index = upward + running, index + _GROUP
    while upward != errors and total - upward != errors:
        upward += sums[index]
        index += 1
    last = index
    while last < BINS and sums[last] == 0:
        last += 1
    return Edge((index + last) // 2, 1 if upward == errors else -1)


@kernel
def weight_above(
    edge: Edge, scale: Scale, outputs: np.ndarray, weights: np.ndarray
) -> tuple[int, bool]:
    """What `tally` would add from the edge's bin up, and return. For at most 32,768 outputs."""
    centre, spread = scale
    position = min(max((edge.bin - _MIDDLE) / _REACH, -1.0), 1.0)
    least_distance = np.float32(spread * position / (1 - abs(position)))  # `_bin`, inverted
    # A vector holds twice as many int32 sums as int64 ones, so each weight's halves are summed
    # apart. numpy's functions keep to int32, where Python's operators would widen.
    high = low = n_finite = np.int32(0)
    for row in range(len(outputs)):
        weight = np.multiply(weights[row], np.int32(outputs[row] - centre >= least_distance))
        high = np.add(high, np.right_shift(weight, np.int32(16)))
        low = np.add(low, np.bitwise_and(weight, np.int32(0xFFFF)))
        n_finite = np.add(n_finite, np.int32(abs(outputs[row]) < np.float32(np.inf)))
    return int(np.int64(high) * 2**16 + low), bool(n_finite == len(outputs))
