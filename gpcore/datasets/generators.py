"""Generated problems. Each is a function that draws rows of one class.

The values are the same on every machine: `RandomState` is the stream that numpy has frozen, and
rounding removes the last bits, in which maths libraries differ.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import RandomState
from numpy.typing import NDArray

from gpcore.datasets.laws import LAWS, RULES

Rows = NDArray[np.float64]

# The first seed from 0 whose problem has a Bayes error within 0.005 of the book's 0.21.
HASTIE_SEED = 8
_DECIMALS = 6


@dataclass(frozen=True)
class Mixture:
    """Each class is an even mixture of round Gaussians, at `centres[label]`."""

    centres: NDArray[np.float64]
    variance: float

    def __call__(self, label: int, count: int, random: RandomState) -> Rows:
        centres = self.centres[label]
        chosen = centres[random.randint(len(centres), size=count)]
        return chosen + np.sqrt(self.variance) * random.standard_normal(chosen.shape)


def hastie_mixture(seed: int) -> Mixture:
    """The Elements of Statistical Learning, section 2.3.3: ten random centres a class."""
    offsets = RandomState(seed).standard_normal((2, 10, 2)).round(_DECIMALS)
    return Mixture(np.array([[[1.0, 0.0]], [[0.0, 1.0]]]) + offsets, variance=0.2)


def unbalanced(label: int, count: int, random: RandomState) -> Rows:
    """Class 1 is the tenth of a Gaussian cloud where x0 x1 + x2² - x3 + noise is largest.

    The other six attributes say nothing, and all ten come in unlike units, as raw data does.
    """
    units = np.array([1.0, 2.0, 1.0, 3.0, 10.0, 0.1, 5.0, 1.0, 100.0, 0.5])
    origins = np.array([0.0, 0.0, 0.0, 5.0, 40.0, 1.0, -10.0, 0.0, 500.0, 2.0])
    rows = np.empty((0, len(units)))
    while len(rows) < count:
        z = random.standard_normal((10_000, len(units) + 1)).round(_DECIMALS)
        score = z[:, 0] * z[:, 1] + z[:, 2] * z[:, 2] - z[:, 3] + 0.5 * z[:, -1]
        rows = np.vstack([rows, z[(score > 3.5) == label, :-1]])
    return origins + units * rows[:count]


def threenorm(label: int, count: int, random: RandomState) -> Rows:
    """Breiman's: class 0 is twonorm's two clouds, and class 1 lies beside them both."""
    centres = [[_SHIFT, -_SHIFT], [_SHIFT * np.resize([1, -1], len(_SHIFT))] * 2]
    return Mixture(np.array(centres), variance=1.0)(label, count, random)


def ringnorm(label: int, count: int, random: RandomState) -> Rows:
    """Breiman's: class 0 is a wide cloud around the narrow one of class 1."""
    noise = random.standard_normal((count, len(_SHIFT)))
    return _SHIFT / 2 + noise if label else 2 * noise


def waveform(label: int, count: int, random: RandomState) -> Rows:
    """Breiman's: each of three classes blends two of three triangular waves, plus noise."""
    first, second = WAVES[label]
    blend = random.random_sample((count, 1))
    return blend * first + (1 - blend) * second + random.standard_normal((count, len(first)))


_SHIFT = np.full(20, 2 / np.sqrt(20))
_PEAKS = np.array([[11, 15], [11, 7], [15, 7]])
WAVES = np.maximum(6 - np.abs(np.arange(1, 22) - _PEAKS[..., None]), 0)
RIPLEY = Mixture(np.array([[[-0.7, 0.3], [0.3, 0.3]], [[-0.3, 0.7], [0.4, 0.7]]]), variance=0.03)
HASTIE = hastie_mixture(HASTIE_SEED)
GAUSSIAN10 = Mixture(np.array([[np.zeros(10)], [np.full(10, 1 / np.sqrt(10))]]), variance=1.0)

PROBLEMS: dict[str, Callable[[int, int, RandomState], Rows]] = {
    "ripley": RIPLEY,
    "hastie": HASTIE,
    "gaussian10": GAUSSIAN10,
    "unbalanced": unbalanced,
    "twonorm": Mixture(np.array([[_SHIFT], [-_SHIFT]]), variance=1.0),
    "threenorm": threenorm,
    "ringnorm": ringnorm,
    "waveform": waveform,
}


def draw(
    problem: str, counts: Sequence[int], seed: Sequence[int], wide: bool = False, wrong: float = 0
) -> tuple[pd.DataFrame, pd.Series]:
    """`counts[0]` rows of class "0", `counts[1]` of class "1" and so on, shuffled.

    `wide` and `wrong` apply to a known rule: its ranges are widened, or some labels changed.
    """
    random = RandomState(seed)
    known, classes = (LAWS | RULES).get(problem), [str(label) for label in range(len(counts))]
    if not known and problem not in PROBLEMS:
        choices = ", ".join([*PROBLEMS, *LAWS, *RULES])
        raise ValueError(f"There is no problem {problem!r}. Choose from {choices}.")
    needed = known.n_classes if known else len(WAVES) if problem == "waveform" else 2
    if len(counts) != needed:
        raise ValueError(f"The problem {problem!r} has {needed} classes: give rows for each.")
    if known:
        attributes, codes = known.draw(list(counts), random, wide, wrong)
        return attributes, pd.Series(pd.Categorical.from_codes(codes, classes), name="class")
    rows = np.vstack([PROBLEMS[problem](label, n, random) for label, n in enumerate(counts)])
    order = random.permutation(len(rows))
    labels = pd.Categorical.from_codes(np.repeat(range(needed), counts)[order], classes)
    attributes = pd.DataFrame(rows[order].round(_DECIMALS)).add_prefix("x")
    return attributes, pd.Series(labels, name="class")
