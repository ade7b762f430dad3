"""The best bound on each of several sorted quantities, in one pass along each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry
from gpcore.search.forms import tuning

GRAIN = 2.0**-16


def exact(values: np.ndarray) -> np.ndarray:
    """Rounded to multiples of `GRAIN`, whose sums are the same in any order and on any CPU."""
    return np.rint(values * (1 / GRAIN)) * GRAIN


class Scan(NamedTuple):
    """The rows of one or more quantities by rising value, as `best_cuts` passes along them.

    Where most rows share a value, as the zeros of an indicator do, one spare row stands for them
    all. Its sums are the totals less the other rows', so a pass costs only what those do.
    """

    rows: np.ndarray
    ends: np.ndarray  # for each, whether the next value is higher
    # For each quantity: its count of `rows`, the count up to its last end, the spare row's place,
    # and how many more rows that stands for.
    layout: np.ndarray


def scan_of(order: np.ndarray, ends: np.ndarray) -> Scan:
    """`order` lists all rows by rising value, and `ends` says where the next one is higher."""
    n_rows, bounds = len(order), np.flatnonzero(ends)
    edges = np.concatenate([[0], bounds + 1, [n_rows]])
    middle = int(edges.searchsorted(n_rows // 2, "right"))
    start, stop = edges[middle - 1 : middle + 1].tolist()
    saved = stop - start - 1 if 2 * (stop - start) >= n_rows else 0
    if saved:
        order = np.concatenate([order[:start], np.array([n_rows], order.dtype), order[stop:]])
        ends = np.concatenate([ends[:start], ends[stop - 1 :]])
    last = int(edges[-2])
    return Scan(order, ends, np.array([[len(order), last - saved * (last > start), start, saved]]))


def joined_scans(scans: Sequence[Scan]) -> Scan:
    return scans[0] if len(scans) == 1 else Scan(*map(np.concatenate, zip(*scans, strict=True)))


def stakes_of(gains: np.ndarray, curvatures: np.ndarray | float) -> np.ndarray:
    """For `best_cuts`: a pair for each row, room for the spare row's, and the totals.

    Both arrays must be `exact`, since equal values may be in any order. `curvatures` may be 0.
    """
    stakes = np.empty((len(gains) + 2, 2))
    stakes[:-2, 0], stakes[:-2, 1] = gains, curvatures
    stakes[-1] = gains.sum(), np.sum(curvatures)
    return stakes


def best_cuts(scan: Scan, stakes: np.ndarray) -> np.ndarray:
    """For each quantity, the side with the most gain squared over curvature.

    That is the Newton step of a split. Without curvatures it is simply the side that gains most.
    A side is four numbers: 1 if it lies above the cut, the place in the order of the last row below
    the cut, and its sums of gains and of curvatures. The place is -1 if no side gains.
    """
    found = np.empty((len(scan.layout), 4))
    _find_cuts(*scan, stakes, found)
    return found


@entry
def _find_cuts(
    rows: np.ndarray, ends: np.ndarray, layout: np.ndarray, stakes: np.ndarray, found: np.ndarray
) -> None:
    spare, (total_gain, total_curvature) = stakes[len(stakes) - 2], stakes[len(stakes) - 1]
    share, floor, start = 1 / (total_curvature + GRAIN), min(total_gain, 0.0), 0
    for index in range(len(layout)):
        count, stop, spare_place, saved = layout[index]
        order, is_end = rows[start : start + count], ends[start : start + count]
        start += count
        gain = curvature = spare[0] = spare[1] = 0.0
        for place in range(count if saved else 0):
            gain += stakes[order[place], 0]
            curvature += stakes[order[place], 1]
        spare[0], spare[1] = total_gain - gain, total_curvature - curvature
        gain = curvature = best = 0.0
        side, best_spread = found[index], 1.0
        side[0], side[1], side[2], side[3] = 0.0, -1.0, 0.0, 0.0
        for place in range(stop):
            gain += stakes[order[place], 0]
            curvature += stakes[order[place], 1]
            if is_end[place]:
                most = max(gain, total_gain - gain) - floor
                spread = curvature * (total_curvature - curvature) * share + tuning.CUT_RIDGE
                if most * most * best_spread > best * spread:
                    best, best_spread = most * most, spread
                    side[1], side[2], side[3] = place, gain, curvature
        side[1] += saved * (side[1] >= spare_place)
        if best and total_gain - side[2] > side[2]:
            side[0], side[2], side[3] = 1.0, total_gain - side[2], total_curvature - side[3]
