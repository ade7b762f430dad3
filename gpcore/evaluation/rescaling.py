"""Whether a column's values have all been multiplied by some factor, as by a change of unit.

Shares of ranges see that late where most cells are zero or the tail is long. The mean of the
`Magnitudes` uses every cell that can show it, in one comparison.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

from gpcore.model.profile import Magnitudes, is_ordinary, tamed

FALSE_RESCALINGS = 0.01  # the most that chance may add, over all the columns of one check
LEAST_FACTOR = 1.5
LEAST_SPREAD = 0.5  # of the logarithms; a few equal values do not show that no others occur
FEWEST_VALUES = 5  # on each side
MOST_CAPPED = 0.1  # with a larger share of the values at the cap, the factor is only a bound


class Rescaling(NamedTuple):
    factor: float
    is_bound: bool  # the true factor is larger
    p_value: float
    luck: float  # the chance of a factor that matters, if nothing has changed

    def has_moved(self, level: float) -> bool:
        return max(self.factor, 1 / self.factor) >= LEAST_FACTOR and self.p_value <= level


class MagnitudeSums:
    """The new values of a column, tamed as those of training were, and summed a block at a time."""

    def __init__(self, usual: Magnitudes) -> None:
        self.usual, self.has_left_out = usual, False
        self.count = self._total = self._squares = self._capped = 0.0

    def add(self, values: np.ndarray, counts: np.ndarray) -> None:
        """None of the `values` is missing."""
        kept = is_ordinary(values, self.usual.atom)
        own, counts = tamed(np.abs(values[kept]), self.usual.cap, self.usual.power), counts[kept]
        self.has_left_out |= not kept.all()
        self.count += counts.sum()
        self._total += (own * counts).sum()
        self._squares += (own * own * counts).sum()
        self._capped += counts[own == 1].sum()

    def rescaling(self) -> Rescaling | None:
        """By the quasi-likelihood ratio of two gamma means, which suits skewed values."""
        usual, now, before = self.usual, self.count, self.usual.count
        if min(now, before) < FEWEST_VALUES:
            return None
        mean, freedom = max(self._total / now, 1e-30 * usual.mean), now + before - 2
        squares = before * usual.variation**2 + self._squares / mean**2 - now
        dispersion = max(squares / freedom, (LEAST_SPREAD * usual.power) ** 2)
        pooled = (now * mean + before * usual.mean) / (now + before)
        gain = now * math.log(pooled / mean) + before * math.log(pooled / usual.mean)
        error = math.sqrt(dispersion * (1 / now + 1 / before)) / usual.power
        scores = np.array(
            [math.sqrt(2 * max(gain, 0) / dispersion), math.log(LEAST_FACTOR) / error]
        )
        factor = math.exp(np.clip(math.log(mean / usual.mean) / usual.power, -300, 300))
        is_bound = factor > 1 and self._capped > MOST_CAPPED * now
        return Rescaling(factor, bool(is_bound), *(2 * special.stdtr(freedom, -scores)).tolist())


def shared_level(rescalings: Iterable[Rescaling | None]) -> float:
    """The level of each test. A column with many values can hardly reach a factor that matters by
    chance, so it leaves its share of the false alarms to the others."""
    left, lucks = FALSE_RESCALINGS, sorted((own.luck for own in rescalings if own), reverse=True)
    while len(lucks) > 1 and lucks[-1] < left / len(lucks):
        left -= lucks.pop()
    return left / max(len(lucks), 1)
