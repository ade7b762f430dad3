"""What was usual for a column in training, by which later rows are judged and effects are drawn."""

import math
from dataclasses import dataclass

import numpy as np

FEW_VALUES = 30  # with fewer, a column has not yet shown how long its tail is
QUANTILES = 41  # from the least value to the greatest, in steps of 2.5%
MOST_MAGNITUDES = 2000  # of more, evenly spaced ones give the mean
CAP = 3  # times the 95th percentile, so that a few wild values cannot move the mean
TAMED_SPREAD = 0.9  # between the quartiles of the logarithms; suits short and long tails alike
LEAST_POWER = 0.1


@dataclass(frozen=True)
class Magnitudes:
    """The absolute values of the `count` cells that are neither zero nor the `atom`, which is any
    value that most cells hold. Once `tamed`, they have this mean and coefficient of variation."""

    count: int
    atom: float
    cap: float
    power: float
    mean: float
    variation: float


@dataclass(frozen=True)
class Profile:
    """Counts of the training cells, and how far beyond their range a value may plausibly lie.

    `rare` counts the cells whose category was seen once, or was not kept or barely. Their share is
    Good and Turing's estimate of how many new cells will be of no known category. `counts` has the
    cells of each of the column's categories, and `quantiles` are evenly spaced over its numbers.
    """

    rows: int
    missing: int
    rare: int = 0
    reach: float = 0.0
    counts: tuple[int, ...] = ()
    quantiles: tuple[float, ...] = ()
    magnitudes: Magnitudes | None = None


def profile_numbers(ordered: np.ndarray, rows: int, median: float) -> Profile:
    """`ordered` holds the cells that are present, sorted.

    The reach grows with the square of how far the farthest value is beyond most others.
    """
    missing, quantiles = rows - len(ordered), _quantiles(ordered)
    distances = np.abs(ordered - median)
    distances = distances[distances > 0]
    magnitudes = _magnitudes(ordered, median if 0 < 2 * len(distances) < len(ordered) else 0.0)
    if not len(distances):
        return Profile(rows, missing, quantiles=quantiles, magnitudes=magnitudes)
    most = len(distances) * 3 // 4
    farthest, usual = float(distances.max()), float(np.partition(distances, most)[most])
    tail, doubt = min(farthest / usual, 1e6), FEW_VALUES / len(distances)
    reach = 2 * farthest * tail * tail * (1 + doubt * doubt * doubt)
    return Profile(rows, missing, 0, float(f"{reach:.3g}"), (), quantiles, magnitudes)


def is_ordinary(values: np.ndarray, atom: float) -> np.ndarray:
    """Which are neither zero nor the atom, even as a float32 would hold it."""
    return (values != 0) & (np.abs(values - atom) > 1e-7 * abs(atom))


def tamed(sizes: np.ndarray, cap: float, power: float) -> np.ndarray:
    """From 0 to 1, with a short tail. Below the cap, a factor on the sizes is a factor on these."""
    return (np.minimum(sizes, cap) / cap) ** power


def _magnitudes(ordered: np.ndarray, atom: float) -> Magnitudes | None:
    values = ordered[is_ordinary(ordered, atom)]
    if not len(values):
        return None
    step = math.ceil(len(values) / MOST_MAGNITUDES)
    sizes = np.sort(np.abs(values[step // 2 :: step]))
    low, high, top = (float(sizes[(len(sizes) - 1) * share // 100]) for share in (25, 75, 95))
    spread = max(math.log(high) - math.log(low), TAMED_SPREAD)
    cap, power = float(f"{CAP * top:.3g}"), round(max(TAMED_SPREAD / spread, LEAST_POWER), 2)
    own = tamed(sizes, cap, power)
    mean = float(own.sum()) / len(own)
    variation = math.sqrt(float(((own - mean) ** 2).sum()) / len(own)) / mean
    return Magnitudes(len(values), atom, cap, power, round(mean, 4), round(variation, 3))


def _quantiles(ordered: np.ndarray) -> tuple[float, ...]:
    """To six digits, unless that would merge some."""
    if not len(ordered):
        return ()
    places = np.arange(QUANTILES) * (len(ordered) - 1) / (QUANTILES - 1)
    exact = (ordered[places.round().astype(np.intp)] + 0.0).tolist()
    short = [*map(float, ("%.6g " * QUANTILES % tuple(exact)).split())]
    return tuple(short if len(set(short)) == len(set(exact)) else exact)


def profile_categories(positions: np.ndarray, kept: int) -> Profile:
    """`positions` is NaN where a cell is missing, and `kept` where its category was not kept."""
    present = positions[~np.isnan(positions)].astype(np.intp)
    sizes = np.bincount(present, minlength=kept + 1)
    own, dropped = sizes[:kept], sizes[kept]
    barely_kept = own.min() + 1 if dropped and kept else 1
    rare = int(own[own <= barely_kept].sum() + dropped)
    return Profile(len(positions), len(positions) - len(present), rare, counts=tuple(own.tolist()))
