"""How far each number of a formula may be rounded without changing more than a few labels.

A model keeps no rows, so the formula is tried on probe rows, made from each column's median, range
and spread. A row's *slack* is how far a value can move before that row's label changes. It starts
as the size of the margin, and passes down to each operand through the derivative. A number may
move by a small part of what the rows with little slack allow.
"""

import math
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np

from gpcore.engine.primitives import PRIMITIVES
from gpcore.model.encoding import Column, Encoding, Feature
from gpcore.model.export.expression import Atom, Linear, atoms_of
from gpcore.model.tree import ArrayMaths

PROBES = 256
_SHORT = 6  # a number of so few digits is shown as it is
_NOISE = 1e-14  # the relative error that folding constants can leave
_COARSEST = 5e-4  # relative, which is about four digits
_CANCELLING = 20  # three columns can cancel in ways that no probe shows, so they get this margin
_MOST_STEPS = 10_000  # a column with a finer grid than this counts as continuous


def is_short(value: float) -> bool:
    return value in (0.0, 1.0, -1.0) or abs(float(f"{value:.{_SHORT}g}") - value) <= _NOISE * abs(
        value
    )


def shortest(value: float, tolerance: float = 0.0) -> float:
    """The number of fewest digits within `tolerance` of `value`."""
    if is_short(value):
        return value if value in (0.0, 1.0, -1.0) else float(f"{value:.{_SHORT}g}")
    tolerance = max(min(tolerance, _COARSEST * abs(value)), _NOISE * abs(value))
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    return next(number for number in candidates if abs(number - value) <= tolerance)


def spread_of(feature: Feature, column: Column) -> float | None:
    """A version 1 model knows a column's spread only if it scaled the column."""
    return column.spread if column.spread is not None or feature.scale == 1 else feature.scale


class Tolerances:
    """For the numbers of `root` and of every sum inside it. Zero if a spread is unknown."""

    def __init__(self, root: Linear, encoding: Encoding) -> None:
        self._values: dict[Atom, np.ndarray] = {}
        self._slack: dict[Linear | Atom, np.ndarray] = {}
        atoms = atoms_of([root])
        features = [a.feature for a in atoms if a.feature and a.operation == "value"]
        if any(spread_of(f, encoding.columns[f.column]) is None for f in features):
            return
        self._numbered: dict[Atom, list[np.ndarray]] = {}  # with a number inside: their operands
        with np.errstate(all="ignore"):
            for atom in atoms:
                operands = [self._sum(operand) for operand in atom.operands]
                self._values[atom] = _value(atom, operands, encoding)
                if any(map(self._has_number, atom.operands)):
                    self._numbered[atom] = operands
            self._share(root, _own_slack(self._sum(root)))
            for atom, operands in reversed(self._numbered.items()):
                slacks = _slacks(atom, self._values[atom], operands, self._slack[atom])
                for operand, slack in zip(atom.operands, slacks, strict=False):
                    self._share(operand, slack)

    def of(self, total: Linear, atom: Atom | None = None, centre: float = 0.0) -> float:
        """For the constant of `total`, or for the weight of `atom - centre` in it."""
        if total not in self._slack:
            return 0.0
        with np.errstate(all="ignore"):
            reach = self._slack[total] / (np.abs(self._values[atom] - centre) if atom else 1.0)
        least = np.sort(reach)  # which puts NaN last
        limits = [0.005 * least[PROBES // 10], 0.03 * least[PROBES // 50]]
        # Nor may it pass a value that many rows share: a tie, or the median, which fills gaps.
        limits += [0.3 * least[1], 0.02 * reach[0]]
        return float(min(math.inf, *limits))  # no NaN is less than the first

    def _has_number(self, total: Linear) -> bool:
        terms = total.terms.items()
        return bool(total.constant) or any(abs(w) != 1 or a in self._numbered for a, w in terms)

    def _sum(self, total: Linear) -> np.ndarray:
        if total.bare:
            return self._values[total.bare]
        weighted = [weight * self._values[atom] for atom, weight in total.terms.items()]
        return sum(weighted, np.full(PROBES, total.constant))

    def _share(self, total: Linear, slack: np.ndarray) -> None:
        if sum(not atom.is_condition for atom in total.terms) > 2:
            slack = slack / _CANCELLING
        self._slack[total] = np.fmin(self._slack.get(total, slack), slack)
        for atom, weight in total.terms.items():
            if atom in self._numbered:
                own = slack / abs(weight)
                self._slack[atom] = np.fmin(self._slack.get(atom, own), own)


def _own_slack(margin: np.ndarray) -> np.ndarray:
    """At most the margin's spread, since one far from zero may still compete with other classes."""
    deviations = margin - margin.sum() / PROBES
    spread = math.sqrt((deviations * deviations).sum() / PROBES)
    return np.fmin(np.abs(margin), spread or math.inf)


def _slacks(
    atom: Atom, value: np.ndarray, operands: list[np.ndarray], slack: np.ndarray
) -> Iterator[np.ndarray]:
    """The slack of each operand: the atom's own, over the size of its derivative."""
    if atom.operation == "positive":
        yield _own_slack(operands[0])
    elif atom.operation in ("product", "div"):
        powers = atom.powers or (1, -1)
        factors = [operand**power for operand, power in zip(operands, powers, strict=True)]
        for place, (operand, power) in enumerate(zip(operands, powers, strict=True)):
            others = math.prod(factors[:place] + factors[place + 1 :])
            yield slack / np.abs(power * operand ** (power - 1) * others)
    elif atom.operation == "pow":
        base, exponent = operands
        yield slack * np.abs(base / (exponent * value))
        yield slack / np.abs(value * np.log(np.abs(base)))
    elif atom.operation == "log":
        yield np.abs(operands[0]) * np.fmin(slack, 1.0)
    elif atom.operation == "exp":
        yield np.fmin(slack / value, 1.0)
    elif atom.operation == "sqrt":
        yield 2 * slack * value
    else:
        yield from [slack] * len(operands)


class _ProbeMaths(ArrayMaths):
    """numpy's own functions: a probe needs no exact last bit, and these need no compiler."""

    exp: Any = staticmethod(np.exp)
    log: Any = staticmethod(np.log)
    sin: Any = staticmethod(np.sin)
    cos: Any = staticmethod(np.cos)


def _value(atom: Atom, operands: list[np.ndarray], encoding: Encoding) -> np.ndarray:
    if atom.operation in PRIMITIVES:
        return PRIMITIVES[atom.operation].define(_ProbeMaths(), *operands)
    if atom.operation == "product":
        factors = zip(operands, atom.powers, strict=True)
        return reduce(np.multiply, [a if power == 1 else a**power for a, power in factors])
    if atom.feature:
        value = _probes(atom.feature, encoding.columns[atom.feature.column])
    else:
        held = np.array(operands) > 0
        value = (held.any(axis=0) if atom.operation == "or" else held.all(axis=0)).astype(float)
    return 1 - value if atom.negated else value


def _probes(feature: Feature, column: Column) -> np.ndarray:
    """A feature's raw number in each probe row. The first row holds every column's median."""
    if feature.kind != "value":
        levels = len(column.categories) if feature.kind == "code" else 2
        return np.floor(np.abs(_deviates(feature.column)) * 1e6) % max(levels, 1)
    middle, spread = feature.fill, spread_of(feature, column) or 0.0
    if column.low is None or column.high is None:
        return middle + spread * _deviates(feature.column)
    return _probes_within(feature.column, middle, spread, column.low, column.high)


@lru_cache(maxsize=256)  # the formulas of a front share their columns
def _probes_within(
    column: int, middle: float, spread: float, low: float, high: float
) -> np.ndarray:
    """Each side is narrowed to its own part of the range, which follows a skewed column."""
    deviates = _deviates(column)
    below, above = (min(spread, abs(end - middle) / 2) for end in (low, high))
    values = middle + deviates * np.where(deviates < 0, below, above)
    exponents = [Decimal(repr(end)).normalize().as_tuple()[2] for end in (low, high)]
    places = -min(0, *map(int, exponents))
    if places < 15 and (high - low) * 10**places < _MOST_STEPS:
        values[1:] = values[1:].round(places)
    return values.clip(low, high)


@cache
def _deviates(column: int) -> np.ndarray:
    """Normal deviates. In half of the rows all columns move together or against each other, so
    that terms which nearly cancel in the data nearly cancel here."""
    own, half = np.random.RandomState(column + 1), PROBES // 2
    together = np.random.RandomState(0).normal(size=half) * own.choice([-1, 1], half)
    return np.concatenate([[0.0], own.normal(size=half - 1), together])
