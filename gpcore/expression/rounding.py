"""Short numbers. Whoever rounds a constant says how much it may move, and this picks the digits."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

SHORT = 6  # significant digits; a number of so few is shown as it is
NOISE = 1e-14  # the relative error that folding constants can leave


def rounded(number: float, digits: int = 3) -> float:
    """To so many significant digits."""
    return float(f"{number:.{digits}g}")


@lru_cache(4096)
def count_digits(number: float) -> int:
    """How many significant digits it has."""
    return len(f"{abs(number):.14e}".partition("e")[0].replace(".", "").rstrip("0"))


def roundings(number: float) -> Iterator[tuple[int, float]]:
    """Each distinct rounding with its count of digits, from one digit to the number itself."""
    last = None
    for digits in range(1, 18):
        if (candidate := rounded(number, digits)) != last:
            yield digits, candidate
        if (last := candidate) == number:
            return


def shortest(number: float, is_close_enough: Callable[[float], object]) -> float:
    """The rounding of fewest digits that is close enough; the number itself if none is."""
    return next((own for _, own in roundings(number) if is_close_enough(own)), number)


def is_short(number: float) -> bool:
    """Whether it has at most `SHORT` digits, but for the noise of folding."""
    return abs(rounded(number, SHORT) - number) <= NOISE * abs(number)


def denoised(number: float) -> float:
    """0.3 for 0.30000000000000004, and any longer number as it is."""
    if number in (1.0, -1.0):  # most coefficients
        return number
    short = rounded(number, SHORT)
    return short if abs(short - number) <= NOISE * abs(number) else number


def rows_on_cut(values: np.ndarray, cut: float) -> int:
    """How many values would change sides of `cut` with the format that stores them.

    0.8 in float32 is above 0.8 in float64, while 3 and 2.5 are the same in both.
    """
    with np.errstate(over="ignore"):
        if float(np.float32(cut)) == cut:
            return 0
    return int(np.count_nonzero(np.abs(values - cut) <= 2.0**-23 * abs(cut)))
