"""The best bound on each of several sorted quantities, in one pass along each."""

import numpy as np

from gpcore.engine.jit import entry
from gpcore.search.forms import tuning

GRAIN = 2.0**-16


def exact(values: np.ndarray) -> np.ndarray:
    """Rounded to multiples of `GRAIN`, whose sums are the same in any order and on any CPU."""
    return np.rint(values * (1 / GRAIN)) * GRAIN


def best_cuts(
    orders: np.ndarray, ends: np.ndarray, gains: np.ndarray, curvatures: np.ndarray
) -> list[list[float]]:
    """For each quantity, the side with the most gain squared over curvature.

    That is the Newton step of a split. Without curvatures it is simply the side that gains most.
    A row of `orders` lists the rows by rising value, and `ends` says where the next one is higher.
    A side is four numbers: 1 if it lies above the cut, the place in the order of the last row below
    the cut, and its sums of gains and of curvatures. The place is -1 if no side gains.
    Those two arrays must be `exact`, since equal values may be in any order.
    """
    found = np.zeros((len(orders), 4))
    found[:, 1] = -1
    _find_cuts(orders, ends, gains, curvatures, (gains.sum(), curvatures.sum()), found)
    return found.tolist()


@entry
def _find_cuts(
    orders: np.ndarray,
    ends: np.ndarray,
    gains: np.ndarray,
    curvatures: np.ndarray,
    totals: tuple[float, float],
    found: np.ndarray,
) -> None:
    """Fill the rows of `found` in which some side gains."""
    total_gain, total_curvature = totals
    share, floor = 1 / (total_curvature + GRAIN), min(total_gain, 0.0)
    for index in range(len(orders)):
        order, is_end, side = orders[index], ends[index], found[index]
        gain = curvature = best = 0.0
        best_spread = 1.0
        for place in range(len(order)):
            gain += gains[order[place]]
            curvature += curvatures[order[place]]
            if is_end[place]:
                most = max(gain, total_gain - gain) - floor
                spread = curvature * (total_curvature - curvature) * share + tuning.CUT_RIDGE
                if most * most * best_spread > best * spread:
                    best, best_spread = most * most, spread
                    side[1], side[2], side[3] = place, gain, curvature
        if best and total_gain - side[2] > side[2]:
            side[0], side[2], side[3] = 1.0, total_gain - side[2], total_curvature - side[3]
