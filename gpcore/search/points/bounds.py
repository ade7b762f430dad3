"""The round bounds that an item may put on a quantity."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from gpcore.expression.notation import DAY
from gpcore.search.points import tuning

_SLACK = 2.0**-22  # relative: a value this near to a bound may change sides in float32
_NOISE = 1e-13  # and values this near differ only by the rounding of their arithmetic
_LEAST_POWER = -100


class Bounds(NamedTuple):
    """Rising bounds, each in its own gap between two values of the training rows."""

    values: np.ndarray
    middles: np.ndarray  # of their gaps, which is where points between the rows are divided
    fineness: np.ndarray  # 0 for the roundest, and 1 more for each finer grid


def round_bounds(values: np.ndarray, is_date: bool = False) -> Bounds:
    """The roundest number from each value up to the next, so that `> bound` divides the two.

    A bound is never a value that float32 cannot hold, whose rows would change sides with the
    format of their file.
    """
    levels, counts = np.unique(values, return_counts=True)
    lows, highs = levels[:-1], levels[1:]
    bounds, fineness = np.full(len(lows), np.nan), np.zeros(len(lows), np.int64)
    with np.errstate(over="ignore"):
        is_exact = is_date | (lows.astype(np.float32) == lows)
    gaps, sizes = highs - lows, np.maximum(np.abs(lows), np.abs(highs))
    slack = np.minimum(_SLACK * sizes, gaps / 4)
    starts = lows + slack * ~is_exact
    ends = np.where(gaps > _NOISE * sizes, highs - slack, lows)
    for place, (top, bottom) in enumerate(_grids(levels, is_date)):
        near = np.ceil(starts * bottom / top) * top / bottom
        is_new = np.isnan(bounds) & (near >= starts) & (near < ends)
        bounds[is_new], fineness[is_new] = near[is_new] + 0.0, place
    stretches = np.cumsum(counts)[:-1] * tuning.MOST_BOUNDS // len(values)
    found = np.flatnonzero(~np.isnan(bounds))
    found = found[np.lexsort((fineness[found], stretches[found]))]
    kept = found[np.unique(stretches[found], return_index=True)[1]]
    least = fineness[kept].min(initial=tuning.FINEST)
    return Bounds(bounds[kept], (lows[kept] + highs[kept]) / 2, fineness[kept] - least)


def _grids(levels: np.ndarray, is_date: bool) -> Iterator[tuple[float, float]]:
    """Ever finer steps, such as 10, 5, 1 and 1/2, each as a quotient so that it is exact."""
    if is_date:
        yield from ((1.0, own) for own in (1.0, 24.0, 1440.0, DAY))
        return
    usual = np.quantile(np.abs(levels), 0.95, method="higher")
    first = max(Decimal(float(usual)).adjusted() + 1, _LEAST_POWER)
    for power in range(first, first - tuning.FINEST // 2, -1):
        top, bottom = float(f"1e{max(power, 0)}"), float(f"1e{max(-power, 0)}")
        yield from ((top, bottom), (top, 2 * bottom))
