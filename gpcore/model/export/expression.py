"""The form in which a formula is read: a constant plus weighted atoms.

An atom is anything but a sum: a column, a product, a call, a condition. Its operands are sums
again. Atoms are numbered as they are made, so no pass over them recurses, however deep the tree.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from gpcore.model.encoding import Feature

HUGE = 1e300  # folded weights stop here, so that they stay finite
CONDITIONS = ("match", "positive", "and", "or")
_ROUNDING = 1e-15

Range = tuple[float, float]
ANY = -math.inf, math.inf


@dataclass(eq=False, slots=True)
class Atom:
    """`operation` is a primitive's name, or one of these.

    value, code: the raw number of `feature`.
    product: the operands, each to its whole power. With one operand, it is just a bracket.
    match: 1 where the cell of `feature` is its category, or is missing.
    positive: 1 where the operand is above zero.
    and, or: of operands that are conditions.
    """

    number: int
    operation: str
    operands: tuple["Linear", ...] = ()
    powers: tuple[int, ...] = ()
    feature: Feature | None = None
    negated: bool = False  # of a condition
    non_negative: bool = False  # for every input
    range: Range = ANY  # holds every training row's value

    @property
    def is_condition(self) -> bool:
        return self.operation in CONDITIONS


def finite(value: float) -> float:
    return value if -HUGE < value < HUGE else math.copysign(HUGE, value)


def cancelling(a: float, b: float) -> float:
    """The sum, or zero where only rounding error is left."""
    total = a + b
    return 0.0 if abs(total) <= _ROUNDING * abs(a) else finite(total)


@dataclass(eq=False, slots=True)
class Linear:
    constant: float
    terms: dict[Atom, float]  # weights, in order of first appearance

    @staticmethod
    def of(atom: Atom, weight: float = 1.0, constant: float = 0.0) -> "Linear":
        return Linear(finite(constant), {atom: finite(weight)} if weight else {})

    def plus(self, other: "Linear", sign: float = 1.0) -> "Linear":
        terms = self.terms.copy()
        for atom, weight in other.terms.items():
            terms[atom] = cancelling(terms.get(atom, 0.0), sign * weight)
            if not terms[atom]:
                del terms[atom]
        return Linear(cancelling(self.constant, sign * other.constant), terms)

    def shifted(self, amount: float) -> "Linear":
        return Linear(cancelling(self.constant, amount), self.terms)

    def scaled(self, times: float = 1.0, over: float = 1.0) -> "Linear":
        terms = {
            atom: scaled
            for atom, weight in self.terms.items()
            if (scaled := finite(weight * times / over))
        }
        return Linear(finite(self.constant * times / over), terms)

    @property
    def first(self) -> tuple[Atom, float]:
        return next(iter(self.terms.items()))

    @property
    def lone(self) -> Atom | None:
        """The atom, if there is only one."""
        return next(iter(self.terms)) if len(self.terms) == 1 else None

    @property
    def bare(self) -> Atom | None:
        """The atom, if there is nothing else: no weight and no constant."""
        atom = None if self.constant else self.lone
        return atom if atom and self.terms[atom] == 1 else None

    @property
    def key(self) -> tuple:
        """Equal for sums that are equal on paper."""
        return self.constant, frozenset(self.terms.items())

    @property
    def non_negative(self) -> bool:
        return self.constant >= 0 and all(w > 0 and a.non_negative for a, w in self.terms.items())

    @property
    def range(self) -> Range:
        ends = [sorted([w * atom.range[0], w * atom.range[1]]) for atom, w in self.terms.items()]
        low, high = (sum([pair[side] for pair in ends], self.constant) for side in (0, 1))
        return (low, high) if low <= high else ANY

    @property
    def avoids_zero(self) -> bool:
        """Whether it has one sign in every training row."""
        low, high = self.range
        return low > 0 or high < 0


def atoms_of(totals: Iterable[Linear]) -> list[Atom]:
    """Every atom that the sums depend on, operands first."""
    found: set[Atom] = set()
    waiting = list(totals)
    while waiting:
        for atom in waiting.pop().terms:
            if atom not in found:
                found.add(atom)
                waiting += atom.operands
    return sorted(found, key=lambda atom: atom.number)


def product_range(factors: Iterable[tuple[Range, int]]) -> Range:
    """Bounds on a product of whole powers, from bounds on their bases."""
    low = high = 1.0
    for (a, b), power in factors:
        if power < 0:
            a, b = (1 / b, 1 / a) if a > 0 or b < 0 else ANY
        if power % 2 == 0 and a < 0 < b:
            a, b = 0.0, max(-a, b)
        ends = [math.prod([end] * abs(power)) for end in (a, b)]
        corners = [x * y if x and y else 0.0 for x in (low, high) for y in ends]
        low, high = min(corners), max(corners)
    return low, high
