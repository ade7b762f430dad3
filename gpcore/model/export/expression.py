"""The form in which a formula is read: a constant plus weighted atoms.

An atom is anything but a sum: a column, a product, a call, a condition. Its operands are sums
again. Atoms are numbered as they are made, so no pass over them recurses, however deep the tree.
"""

import math
from collections.abc import Hashable, Iterable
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


class Linear:
    """Never changed once made. `terms` holds the weights, in order of first appearance."""

    __slots__ = "_key", "bare", "constant", "lone", "terms"

    def __init__(self, constant: float, terms: dict[Atom, float]) -> None:
        self.constant, self.terms = constant, terms
        self.lone: Atom | None = None  # the atom, if there is only one
        self.bare: Atom | None = None  # the same, if it has no weight and there is no constant
        self._key: Hashable = None
        if len(terms) == 1:
            (self.lone,) = terms
            if not constant and terms[self.lone] == 1:
                self.bare = self._key = self.lone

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
    def key(self) -> Hashable:
        """Equal for sums that are equal on paper."""
        self._key = self._key or (self.constant, frozenset(self.terms.items()))
        return self._key

    @property
    def non_negative(self) -> bool:
        if self.bare:
            return self.bare.non_negative
        return self.constant >= 0 and all(w > 0 and a.non_negative for a, w in self.terms.items())

    @property
    def range(self) -> Range:
        low = high = self.constant
        for atom, weight in self.terms.items():
            least, most = atom.range if weight > 0 else atom.range[::-1]
            low, high = low + weight * least, high + weight * most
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
        if power == 1 and a > 0 and low > 0:  # most factors
            low, high = low * a, high * b
            continue
        if power < 0:
            a, b = (1 / b, 1 / a) if a > 0 or b < 0 else ANY
        if power % 2 == 0 and a < 0 < b:
            a, b = 0.0, max(-a, b)
        if abs(power) != 1:
            a, b = math.prod([a] * abs(power)), math.prod([b] * abs(power))
        corners = [x * y if x and y else 0.0 for x in (low, high) for y in (a, b)]
        low, high = min(corners), max(corners)
    return low, high
