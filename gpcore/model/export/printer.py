"""Lays out a simplified sum or condition in a notation, with its numbers rounded."""

import math
from typing import NamedTuple

from gpcore.engine.primitives import LARGEST_ANGLE, LARGEST_EXPONENT
from gpcore.model.encoding import Encoding
from gpcore.model.export.expression import Atom, Linear, atoms_of, cancelling, finite
from gpcore.model.export.notation import FIRST_DAY, LAST_DAY, Notation
from gpcore.model.export.rounding import Tolerances, is_short, shortest, spread_of

_FAR_FROM_ZERO = 1e6  # in spreads
_OPPOSITE = {">": "<=", "<": ">="}


class Piece(NamedTuple):
    """A term of a sum, or its constant if there is no atom."""

    weight: float
    atom: Atom | None = None
    text: str = ""
    alone: str = ""  # the text without its brackets, for when there is nothing beside it


def may_overflow(atom: Atom) -> bool:
    """Whether it is a call of exp, sin or cos whose guard a training row may well reach."""
    size = max(map(abs, atom.operands[0].range))
    if atom.operation in ("sin", "cos"):
        return LARGEST_ANGLE <= size < math.inf  # without a bound, as of a/b, so large is rare
    return atom.operation == "exp" and size > LARGEST_EXPONENT / 3  # a product may hold a few


class Printer:
    """Spells `root` and what is inside it. Without `rounds`, numbers are shown as they are."""

    def __init__(self, root: Linear, encoding: Encoding, notation: Notation, rounds: bool) -> None:
        self.root, self.encoding, self.notation, self.rounds = root, encoding, notation, rounds
        self.atoms = atoms_of([root])
        self._tolerances = Tolerances(root if rounds else Linear(0.0, {}), encoding)
        self.texts: dict[Atom, str] = {}  # a condition's is without the brackets of its indicator
        for atom in self.atoms:
            self.texts[atom] = self._condition(atom) if atom.is_condition else self._atom(atom)

    def pieces(self, total: Linear) -> list[Piece]:
        """Each term, then the constant, with the numbers that are shown."""
        constant, pieces, is_centred = total.constant, [], False
        for atom, weight in total.terms.items():
            centre = self._centre(total, atom) if constant else 0
            tolerance = 0.0 if is_short(weight) else self._tolerances.of(total, atom, centre)
            shown = shortest(weight, tolerance)
            if centre:
                constant, is_centred = cancelling(constant, finite(weight * centre)), True
                pieces.append(self._distance(atom, shown, centre))
            else:
                is_bracket = atom.powers == (1,)
                alone = self.spell(atom.operands[0]) if is_bracket and shown == 1 else ""
                pieces.append(Piece(shown, atom, self._term(atom), alone))
        tolerance = self._tolerances.of(total) if is_centred or not is_short(constant) else 0.0
        is_spent = is_centred and abs(constant) < tolerance < math.inf
        return [*pieces, Piece(0.0 if is_spent else shortest(constant, tolerance))]

    def spell(self, total: Linear) -> str:
        if total.bare and total.bare.powers != (1,):
            return self._term(total.bare)
        pieces = [piece for piece in self.pieces(total) if piece.weight]
        is_pair = len(pieces) == 2 and pieces[0].weight < 0 < pieces[1].weight
        if is_pair and not (pieces[1].atom and total is self.root):  # whose terms keep their order
            pieces.reverse()  # 3 - x, not -x + 3
        return self._join(pieces)

    def signed(self, pieces: list[Piece]) -> list[tuple[bool, str]]:
        """For each piece that is not zero, whether it is subtracted, and its text."""
        pieces = [piece for piece in pieces if piece.weight] or [Piece(0.0)]
        if len(pieces) == 1 and pieces[0].alone:
            return [(False, pieces[0].alone)]
        parts: list[tuple[bool, str]] = []
        for weight, atom, text, _ in pieces:
            size = "1" if abs(weight) == 1 else self.notation.number(abs(weight))
            has_sign = text.startswith("-") if parts else weight < 0
            if atom and atom.operation == "div" and (size != "1" or has_sign):
                text = self.notation.weighted_quotient(text)
            if atom and size != "1":
                is_reciprocal = text.startswith("1/")
                text = size + (text[1:] if is_reciprocal else self.notation.times + text)
            parts.append((weight < 0, text or size))
        return parts

    def _join(self, pieces: list[Piece]) -> str:
        parts = self.signed(pieces)
        text = "".join([(" - " if minus else " + ") + text for minus, text in parts])
        return ("-" if parts[0][0] else "") + text[3:]

    def _term(self, atom: Atom) -> str:
        return self.notation.indicator(self.texts[atom]) if atom.is_condition else self.texts[atom]

    def _is_date(self, atom: Atom | None) -> bool:
        if not (atom and atom.feature and atom.operation == "value" and self.notation.shows_dates):
            return False
        return self.encoding.columns[atom.feature.column].kind == "date"

    def _centre(self, total: Linear, atom: Atom) -> int:
        """The value to measure a date or a far-off column from, or 0 to leave it as it is."""
        if not atom.feature or atom.operation != "value":
            return 0
        weight, middle = total.terms[atom], atom.feature.fill
        if self._is_date(atom):
            day = -total.constant / weight if total.lone else middle
            is_plain = total.lone and total is not self.root and day.is_integer()
            return round(day) if FIRST_DAY <= day <= LAST_DAY and (self.rounds or is_plain) else 0
        spread = spread_of(atom.feature, self.encoding.columns[atom.feature.column])
        if not (self.rounds and spread and abs(middle) > _FAR_FROM_ZERO * spread):
            return 0
        usual = [w * a.feature.fill for a, w in total.terms.items() if a.feature]
        helps = abs(weight) != 1 and abs(sum(usual, total.constant)) < abs(total.constant)
        return round(round(middle, -math.ceil(math.log10(spread)))) if helps else 0

    def _distance(self, atom: Atom, weight: float, centre: int) -> Piece:
        name, is_date = self.texts[atom], self._is_date(atom)
        origin = self.notation.date(centre) if is_date else self.notation.number(abs(centre))
        text = f"{name} {'-' if is_date or centre > 0 else '+'} {origin}"
        alone = text if weight == 1 else f"{origin} - {name}" if weight == -1 and is_date else ""
        return Piece(weight, atom, self.notation.group(text), alone)

    def _atom(self, atom: Atom) -> str:
        notation, operands = self.notation, atom.operands
        if atom.feature:
            name = self.encoding.columns[atom.feature.column].name
            return notation.code(name) if atom.operation == "code" else notation.column(name)
        if atom.operation == "product":
            return self._product(atom)
        texts = [self.spell(operand) for operand in operands]
        if atom.operation == "div":
            top_is_sum = len(operands[0].terms) + bool(operands[0].constant) > 1
            return notation.quotient(texts[0], texts[1], top_is_sum, self._is_closed(operands[1]))
        if atom.operation in ("log", "pow"):
            texts[0] = notation.floored(texts[0])
        if atom.operation == "sqrt" and not self.hides_sign(atom) and not operands[0].non_negative:
            texts[0] = notation.call("abs", texts[0])
        if atom.operation in ("min", "max") and self._is_date(operands[0].bare):
            day = operands[1].constant
            if not operands[1].terms and day.is_integer() and FIRST_DAY <= day <= LAST_DAY:
                texts[1] = notation.date(int(day))
        if self._is_raised(atom):
            is_closed = self._is_closed(operands[0]) and not self._is_raised(operands[0].bare)
            return notation.power(texts[0] if is_closed else notation.group(texts[0]), texts[1])
        if may_overflow(atom):
            return notation.guarded(atom.operation, texts[0])
        return notation.call(atom.operation, *texts)

    def hides_sign(self, root: Atom) -> bool:
        """Whether a square root is shown without the `abs` that no training row needs."""
        inside = root.operands[0]
        return self.notation.has_notes and not inside.non_negative and inside.range[0] >= 0

    def _is_raised(self, atom: Atom | None) -> bool:
        """Whether it is a `pow` that is shown as x^2.5. As x^3, it would mislead for x < 0."""
        if not (atom and atom.operation == "pow" and self.notation.has_notes):
            return False
        exponent = atom.operands[1]
        return not exponent.terms and not self.pieces(exponent)[-1].weight.is_integer()

    def _is_closed(self, total: Linear) -> bool:
        """Whether it needs no brackets as a factor or a divisor."""
        if not total.terms:
            return total.constant >= 0
        atom = total.bare
        is_one_factor = atom and len(atom.powers) == 1 and atom.powers[0] > 0
        return bool(atom and (is_one_factor or atom.operation not in ("product", "div")))

    def _product(self, atom: Atom) -> str:
        notation = self.notation
        above: list[str] = []
        below: list[str] = []
        for base, power in zip(atom.operands, atom.powers, strict=True):
            text, inner = self.spell(base), base.bare
            is_power = abs(power) > 1 and inner and (inner.powers or self._is_raised(inner))
            text = text if self._is_closed(base) and not is_power else notation.group(text)
            text = notation.power(text, str(abs(power))) if abs(power) > 1 else text
            (above if power > 0 else below).append(text)
        top, bottom = notation.times.join(above) or "1", notation.times.join(below)
        return notation.quotient(top, bottom, False, len(below) == 1) if below else top

    def _condition(self, atom: Atom) -> str:
        notation = self.notation
        if atom.feature:
            name = self.encoding.columns[atom.feature.column].name
            return notation.matches(name, atom.feature.category)[not atom.negated]
        if atom.operation == "positive":
            left, relation, right = self._comparison(atom.operands[0])
            return notation.compare(left, _OPPOSITE[relation] if atom.negated else relation, right)
        parts = [operand.first[0] for operand in atom.operands]
        texts = {
            part: notation.group(self.texts[part]) if part.operation in ("and", "or") else None
            for part in parts
        }
        if atom.operation == "and":
            self._merge_bands(texts)
        word = notation.words(f" {atom.operation} ")
        return word.join([text or self.texts[part] for part, text in texts.items()])

    def _merge_bands(self, texts: dict[Atom, str | None]) -> None:
        """Write `x > 1 and x < 3` as `1 < x < 3`."""
        ends: dict[tuple[Atom, bool], Atom] = {}
        for part in texts:
            if part.operation == "positive" and not part.negated and part.operands[0].lone:
                quantity, weight = part.operands[0].first
                ends.setdefault((quantity, weight > 0), part)
        for (quantity, is_lower), lower in ends.items():
            if is_lower and (upper := ends.get((quantity, False))):
                bound = self._comparison(lower.operands[0])[2]
                texts[lower] = self.notation.compare(bound, "<", self.texts[upper])
                del texts[upper]

    def _comparison(self, gap: Linear) -> tuple[str, str, str]:
        """The two sides of `gap > 0`, and the relation between them."""
        weights = list(gap.terms.values())
        lead = weights[0] if gap.constant else next((w for w in weights if abs(w) == 1), weights[0])
        sign, relation = (1.0, ">") if lead > 0 else (-1.0, "<")
        bound = -sign * gap.constant
        if gap.lone and self._is_date(gap.lone) and FIRST_DAY <= bound <= LAST_DAY:
            bound = shortest(bound)
            day = math.floor(bound) if sign > 0 else math.ceil(bound)
            return self.texts[gap.lone], relation, self.notation.date(day)
        *terms, constant = [
            piece._replace(weight=sign * piece.weight, alone=piece.alone if sign > 0 else "")
            for piece in self.pieces(gap)
        ]
        right = [constant]
        if not constant.weight:
            right = [piece for piece in terms if piece.weight < 0]
            terms = [piece for piece in terms if piece.weight > 0]
        moved = [piece._replace(weight=-piece.weight, alone="") for piece in right]
        return self._join(terms), relation, self._join(moved)
