"""The form in which a formula is read: a constant plus weighted atoms, and its layout.

An atom is anything but a sum: a column, a product, a call. It is spelled when it is made, so
nothing recurses, however deep the tree.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gpcore.model.export.notation import FIRST_DAY, LAST_DAY, Notation

HUGE = 1e300  # folded weights stop here, so that they stay finite
_FAR_FROM_ZERO = 1e6  # in spreads
_DAYS_TO_ROUND = 100  # where dates spread wider, part of a day is not worth showing
_ROUNDING = 1e-15


class Atom(NamedTuple):
    identity: int  # shared by exactly equal atoms, whatever their rounded text
    text: str
    shape: Literal["number", "date", "closed", "product", "quotient"] = "closed"
    usual: float = 0.0  # with `spread`, a rough range that decides how many digits to show
    spread: float = 1.0
    non_negative: bool = False
    factors: tuple[tuple["Atom", int], ...] = ()  # of a product, with their powers
    conditions: tuple[str, str] | None = None  # of a 0-or-1 atom: when it is 0, and when 1

    @property
    def is_closed(self) -> bool:
        return self.shape not in ("product", "quotient")

    @property
    def reads_as_distance(self) -> bool:
        """Whether a column means more as a distance from some value than from zero."""
        is_far = abs(self.usual) > _FAR_FROM_ZERO * self.spread
        return self.shape == "date" or (self.shape == "number" and is_far)


def finite(value: float) -> float:
    return value if -HUGE < value < HUGE else math.copysign(HUGE, value)


def _cancelling(a: float, b: float) -> float:
    total = a + b
    return 0.0 if abs(total) <= _ROUNDING * abs(a) else finite(total)


@dataclass(slots=True)
class Sum:
    constant: float
    terms: dict[int, tuple[float, Atom]]  # by identity, in order of first appearance

    @staticmethod
    def of(atom: Atom, weight: float = 1.0, constant: float = 0.0) -> "Sum":
        return Sum(finite(constant), {atom.identity: (finite(weight), atom)} if weight else {})

    def plus(self, other: "Sum", sign: float = 1.0) -> "Sum":
        terms = self.terms.copy()
        for identity, (weight, atom) in other.terms.items():
            weight *= sign
            if identity in terms:
                weight = _cancelling(terms[identity][0], weight)
            if weight:
                terms[identity] = weight, atom
            else:
                del terms[identity]
        return Sum(_cancelling(self.constant, sign * other.constant), terms)

    def shifted(self, amount: float) -> "Sum":
        return Sum(_cancelling(self.constant, amount), self.terms)

    def scaled(self, times: float = 1.0, over: float = 1.0) -> "Sum":
        terms = {
            identity: (scaled, atom)
            for identity, (weight, atom) in self.terms.items()
            if (scaled := finite(weight * times / over))
        }
        return Sum(finite(self.constant * times / over), terms)

    @property
    def first(self) -> tuple[float, Atom]:
        return next(iter(self.terms.values()))

    @property
    def lone(self) -> Atom | None:
        """The atom, if there is only one."""
        return self.first[1] if len(self.terms) == 1 else None

    @property
    def key(self) -> tuple:
        return self.constant, frozenset([(i, term[0]) for i, term in self.terms.items()])

    @property
    def usual(self) -> float:
        return self.constant + sum([weight * atom.usual for weight, atom in self.terms.values()])

    @property
    def spread(self) -> float:
        return max([abs(weight) * atom.spread for weight, atom in self.terms.values()], default=0.0)

    @property
    def non_negative(self) -> bool:
        return self.constant >= 0 and all(w > 0 and a.non_negative for w, a in self.terms.values())


Piece = tuple[bool, str]  # whether it is subtracted, and its text


def pieces(total: Sum, notation: Notation) -> list[Piece]:
    """Each term, then the constant unless it is zero."""
    terms, constant = _terms(total, notation)
    if constant or not terms:
        size = abs(constant)
        terms.append((constant < 0, notation.number(size, size, total.spread or math.inf)))
    return terms


def spell(total: Sum, notation: Notation) -> str:
    return _join(pieces(total, notation))


def inequalities(total: Sum, notation: Notation) -> tuple[str, str]:
    """The conditions for `total <= 0` and for `total > 0`, solved for the first term."""
    if not total.terms:
        truths = notation.never, notation.always
        return truths if total.constant > 0 else truths[::-1]
    weight, atom = total.first
    if total.lone and atom.conditions:
        at_zero, at_one = total.constant > 0, total.constant + weight > 0
        if at_zero == at_one:
            return inequalities(Sum(total.constant, {}), notation)
        return atom.conditions if at_one else atom.conditions[::-1]
    total = total.scaled(over=weight)
    bound = 0.0 - total.constant
    if total.lone and atom.shape == "date" and FIRST_DAY <= bound <= LAST_DAY:
        left = atom.text
        right = notation.date(math.floor(bound) if weight > 0 else math.ceil(bound))
    elif total.lone:
        left, right = atom.text, notation.number(bound, abs(bound), total.spread)
    else:
        terms, constant = _terms(total, notation)
        if constant or not any(minus for minus, _ in terms):
            left, right = _join(terms), notation.number(0.0 - constant, abs(constant), total.spread)
        else:
            left = _join([piece for piece in terms if not piece[0]])
            right = _join([(False, text) for minus, text in terms if minus])
    no, yes = ("<=", ">") if weight > 0 else (">=", "<")
    return notation.compare(left, no, right), notation.compare(left, yes, right)


def _terms(total: Sum, notation: Notation) -> tuple[list[Piece], float]:
    """The terms, and the constant that is left once far-off columns are centred."""
    constant, spread = total.constant, total.spread
    terms: list[Piece] = []
    for weight, atom in total.terms.values():
        text, usual = atom.text, atom.usual
        if constant and (centre := _centre(total, weight, atom)):
            constant, usual = _cancelling(constant, finite(weight * centre)), 0.0
            if atom.shape == "date":
                origin = True, notation.date(centre)
                if total.lone and atom.spread > _DAYS_TO_ROUND:
                    constant = 0.0
            else:
                origin = centre > 0, notation.number(abs(centre), 1.0, 0.0)
            if total.lone and abs(weight) == 1:
                return [(weight < 0, text), (origin[0] == (weight > 0), origin[1])], constant
            text = notation.group(_join([(False, text), origin]))
        size = notation.number(abs(weight), abs(weight * usual), spread)
        has_sign = text.startswith("-") if terms else weight < 0
        if atom.shape == "quotient" and (size != "1" or has_sign):
            text = notation.weighted_quotient(text)
        terms.append((weight < 0, text if size == "1" else size + notation.times + text))
    return terms, constant


def _centre(total: Sum, weight: float, atom: Atom) -> int:
    """The value to measure a column from, or 0 to leave it as it is."""
    if atom.shape == "date":
        day = -total.constant / weight if total.lone else atom.usual
        return round(day) if FIRST_DAY <= day <= LAST_DAY else 0
    if not atom.reads_as_distance or abs(weight) == 1:
        return 0
    helps = abs(total.usual) < abs(total.constant)
    return round(round(atom.usual, -math.ceil(math.log10(atom.spread)))) if helps else 0


def _join(parts: list[Piece]) -> str:
    if len(parts) == 2 and parts[0][0] and not parts[1][0]:
        parts = parts[::-1]  # 3 - x, not -x + 3
    text = "".join([(" - " if minus else " + ") + text for minus, text in parts])
    return ("-" if parts[0][0] else "") + text[3:]
