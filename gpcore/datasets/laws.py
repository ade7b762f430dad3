"""Tables labelled by a known rule, for testing whether a classifier finds the rule itself.

The training rows have some wrong labels and three columns of noise. The test rows are clean, and
come from wider ranges, where only the true formula stays right.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import RandomState

WRONG_SHARE = 0.03
WIDENING = 0.5  # of a range, on each side; a range of positive numbers stays positive
_BATCH, _DIGITS = 10_000, 6


@dataclass(frozen=True)
class KnownLaw:
    """`label` gives the class from a column for each of `ranges` and then of `levels`.

    All are drawn evenly and independently.
    """

    label: Callable[..., Any]
    ranges: dict[str, tuple[float, float]]
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    n_classes: int = 2

    def draw(
        self, counts: list[int], random: RandomState, wide: bool, wrong: float
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """So many rows of each class, shuffled, of which a share `wrong` get another label."""
        ranges = [_widened(*ends) if wide else ends for ends in self.ranges.values()]
        lows, highs = np.transpose(ranges + [(0, len(own)) for own in self.levels.values()])
        found = [np.empty((0, len(lows)))] * self.n_classes
        while any(len(rows) < count for rows, count in zip(found, counts, strict=True)):
            rows = random.uniform(lows, highs, (_BATCH, len(lows))).round(_DIGITS)
            labels = np.asarray(self.label(*(cells for _, cells in self._table(rows).items())))
            found = [np.vstack([own, rows[labels == label]]) for label, own in enumerate(found)]
        order = random.permutation(sum(counts))
        rows = np.vstack([own[:count] for own, count in zip(found, counts, strict=True)])[order]
        table = self._table(rows)
        table["noise_1"] = random.uniform(0, 10, len(rows)).round(_DIGITS)
        table["noise_2"] = random.standard_normal(len(rows)).round(_DIGITS)
        table["noise_3"] = random.exponential(50, len(rows)).round(_DIGITS)
        is_wrong = random.random(len(rows)) < wrong
        shifts = is_wrong * random.randint(1, self.n_classes, len(rows))
        return table, (np.repeat(range(self.n_classes), counts)[order] + shifts) % self.n_classes

    def _table(self, rows: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(rows, columns=[*self.ranges, *self.levels])
        for name, levels in self.levels.items():
            codes = table[name].astype(int).clip(upper=len(levels) - 1)
            table[name] = pd.Categorical.from_codes(codes, levels)
        return table


def _widened(low: float, high: float) -> tuple[float, float]:
    margin = WIDENING * (high - low)
    return max(low - margin, low / 2) if low > 0 else low - margin, high + margin


LAWS = {
    "heater": KnownLaw(
        lambda volts, ohms: volts**2 / ohms > 1000, {"volts": (100, 250), "ohms": (10, 60)}
    ),
    "beam": KnownLaw(
        lambda load, span, width, depth: load * span**3 / (width * depth**3) > 0.02,
        {"load": (5, 40), "span": (2, 6), "width": (8, 20), "depth": (15, 35)},
    ),
    "gas": KnownLaw(
        lambda moles, kelvin, litres: moles * kelvin / litres > 50,
        {"moles": (1, 8), "kelvin": (250, 450), "litres": (10, 60)},
    ),
    "clearance": KnownLaw(
        lambda age, kg, creatinine: (140 - age) * kg / creatinine < 4300,
        {"age": (30, 90), "kg": (45, 120), "creatinine": (0.6, 2.5)},
    ),
    "mean_pressure": KnownLaw(
        lambda systolic, diastolic: systolic + 2 * diastolic > 280,
        {"systolic": (90, 170), "diastolic": (50, 100)},
    ),
    "stopping": KnownLaw(
        lambda speed, delay, grip, gap: speed * delay + speed**2 / (20 * grip) > gap,
        {"speed": (8, 35), "delay": (0.5, 2), "grip": (0.3, 0.9), "gap": (20, 120)},
    ),
    "distance": KnownLaw(
        lambda x, y, u, v: (x - u) ** 2 + (y - v) ** 2 < 25,
        {"x": (0, 10), "y": (0, 10), "u": (0, 10), "v": (0, 10)},
    ),
    "half_life": KnownLaw(
        lambda dose, hours, half_life: dose * 0.5 ** (hours / half_life) > 100,
        {"dose": (100, 800), "hours": (2, 24), "half_life": (3, 12)},
    ),
    "throw": KnownLaw(
        lambda speed, angle: speed**2 * np.sin(2 * angle) > 250,
        {"speed": (10, 30), "angle": (0.1, 1.4)},
    ),
    "alarm": KnownLaw(
        lambda celsius, pulse: (celsius > 39) | (pulse > 120),
        {"celsius": (36, 41), "pulse": (60, 150)},
    ),
    "loan": KnownLaw(
        lambda debt, income, score: (debt / income > 0.4) & (score < 700),
        {"debt": (5000, 60_000), "income": (20_000, 120_000), "score": (450, 850)},
    ),
    "tolerance": KnownLaw(
        lambda bore, shaft: abs(bore - shaft) < 0.05, {"bore": (9.9, 10.1), "shaft": (9.9, 10.1)}
    ),
}


def _count(*conditions: Any) -> Any:
    return np.sum(conditions, axis=0)


# Labels that no one smooth law gives: alarms, criteria, counts, grades and lists.
RULES = {
    "greenhouse": KnownLaw(
        lambda inside, outside, humidity, light: (
            (inside - outside > 14) | (humidity > 88) | ((light > 800) & (inside > 30))
        ),
        {"inside": (12, 36), "outside": (8, 28), "humidity": (40, 95), "light": (50, 1000)},
    ),
    "parcel": KnownLaw(
        lambda length, width, kg, value: (length * width < 2400) & (kg < 22) & (value < 800),
        {"length": (10, 90), "width": (10, 60), "kg": (1, 30), "value": (10, 1000)},
    ),
    "cable": KnownLaw(
        lambda amps, area, metal: amps / area > np.where(metal == "copper", 6, 4),
        {"amps": (5, 80), "area": (4, 16)},
        {"metal": ("copper", "aluminium")},
    ),
    "visa": KnownLaw(
        lambda salary, age, years, field: (
            ((field == "nursing") | (field == "teaching")) & (years > 3)
            | (salary > 70_000) & (age < 45)
        ),
        {"salary": (20_000, 100_000), "age": (20, 60), "years": (0, 12)},
        {"field": ("nursing", "teaching", "retail", "finance", "farming")},
    ),
    "wear": KnownLaw(
        lambda hum, heat, play, hours: _count(hum > 75, heat > 60, play > 0.3, hours > 7000) > 1,
        {"hum": (50, 90), "heat": (30, 80), "play": (0.05, 0.45), "hours": (100, 10_000)},
    ),
    "signs": KnownLaw(
        lambda stem, leaf, spots, damp, shade: (
            _count(stem < 20, leaf < 5, spots > 12, damp > 60, shade > 6) > 2
        ),
        {"stem": (5, 40), "leaf": (1, 10), "spots": (0, 24), "damp": (20, 95), "shade": (0, 12)},
    ),
    "crowding": KnownLaw(
        lambda people, length, width: np.digitize(people / (length * width), [0.5, 1, 2]),
        {"people": (20, 400), "length": (8, 30), "width": (5, 15)},
        n_classes=4,
    ),
    "watering": KnownLaw(
        lambda rain, soil, celsius, wind: np.select(
            [rain > 15, (soil < 30) & (celsius > 20), celsius * wind > 150], [0, 1, 2], 3
        ),
        {"rain": (0, 20), "soil": (10, 60), "celsius": (8, 36), "wind": (1, 12)},
        n_classes=4,
    ),
}
