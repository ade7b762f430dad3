"""What was usual for a column in training, by which later rows are judged and effects are drawn."""

from dataclasses import dataclass

import numpy as np

FEW_VALUES = 30  # with fewer, a column has not yet shown how long its tail is
QUANTILES = 41  # from the least value to the greatest, in steps of 2.5%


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


def profile_numbers(ordered: np.ndarray, rows: int, median: float) -> Profile:
    """`ordered` holds the cells that are present, sorted.

    The reach grows with the square of how far the farthest value is beyond most others.
    """
    missing, quantiles = rows - len(ordered), _quantiles(ordered)
    distances = np.abs(ordered - median)
    distances = distances[distances > 0]
    if not len(distances):
        return Profile(rows, missing, quantiles=quantiles)
    most = len(distances) * 3 // 4
    farthest, usual = float(distances.max()), float(np.partition(distances, most)[most])
    tail, doubt = min(farthest / usual, 1e6), FEW_VALUES / len(distances)
    reach = 2 * farthest * tail * tail * (1 + doubt * doubt * doubt)
    return Profile(rows, missing, reach=float(f"{reach:.3g}"), quantiles=quantiles)


def _quantiles(ordered: np.ndarray) -> tuple[float, ...]:
    """To six digits, unless that would merge some."""
    if not len(ordered):
        return ()
    places = np.arange(QUANTILES) * (len(ordered) - 1) / (QUANTILES - 1)
    exact = (ordered[places.round().astype(np.intp)] + 0.0).tolist()
    short = [float(f"{value:.6g}") for value in exact]
    return tuple(short if len(set(short)) == len(set(exact)) else exact)


def profile_categories(positions: np.ndarray, kept: int) -> Profile:
    """`positions` is NaN where a cell is missing, and `kept` where its category was not kept."""
    present = positions[~np.isnan(positions)].astype(np.intp)
    sizes = np.bincount(present, minlength=kept + 1)
    own, dropped = sizes[:kept], sizes[kept]
    barely_kept = own.min() + 1 if dropped and kept else 1
    rare = int(own[own <= barely_kept].sum() + dropped)
    return Profile(len(positions), len(positions) - len(present), rare, counts=tuple(own.tolist()))
