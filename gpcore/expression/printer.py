"""A tree as text, just as it is written: `parser.parse` gives the same tree back."""

from collections.abc import Sequence
from typing import NamedTuple

from gpcore.expression.algebra import HIGHEST_POWER
from gpcore.expression.normal_form import is_band
from gpcore.expression.notation import (
    DAY,
    FIRST_DAY,
    LAST_DAY,
    Notation,
    Reference,
    clock,
    iso_date,
)
from gpcore.expression.tree import Call, Constant, Node, Variable, joined, unknown_subtrees

# How tightly a spelling holds together. The first four are conditions.
_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGNED, _POWER, _CLOSED = range(9)


class _Spelling(NamedTuple):
    text: str
    binding: int = _CLOSED
    power: tuple[Node, int] | None = None  # its base and exponent, if it is a whole power


class Printer:
    """Spells trees whose feature `i` is `references[i]`."""

    def __init__(self, references: Sequence[Reference], notation: Notation | None = None) -> None:
        self._references, self.notation = references, notation or Notation()
        self._known: dict[Node, _Spelling] = {}

    def value(self, tree: Node) -> str:
        """The tree as a number, for which a condition needs the brackets of an indicator."""
        return self._operand(self._spelled(tree), _SUM)

    def term(self, tree: Node) -> str:
        """The same, to be added or subtracted."""
        return self._operand(self._spelled(tree), _PRODUCT)

    def factor(self, tree: Node) -> str:
        """The same, to follow a weight. Since a/0 is 1, 2*(a/b) is not written as 2*a/b."""
        first = tree
        while first.symbol == "mul":
            first = first.children[0]
        binding = _SIGNED if first.symbol == "div" else _PRODUCT
        return self._right_operand(self._spelled(tree), binding)

    def condition(self, tree: Node) -> str:
        if isinstance(tree, Constant):
            return self.notation.always if tree.symbol else self.notation.never
        return self._known[self._spelled(tree)].text

    def _spelled(self, tree: Node) -> Node:
        for node in unknown_subtrees(tree, self._known):
            self._known[node] = self._spell(node)
        return tree

    def _operand(self, node: Node, binding: int) -> str:
        """The text of a subtree that is already spelled, in brackets if it binds less tightly."""
        text, own, _ = self._known[node]
        if own <= _COMPARISON < binding:
            return self.notation.indicator(text)
        return self.notation.group(text) if own < binding else text

    def _right_operand(self, node: Node, binding: int) -> str:
        text = self._operand(node, binding)
        return self.notation.group(text) if text.startswith("-") else text

    def _spell(self, node: Node) -> _Spelling:
        notation = self.notation
        match node:  # the commonest come first
            case Variable(index):
                return self._variable(self._references[index])
            case Constant(value):
                text = notation.number(value)
                return _Spelling(
                    text, _PRODUCT if " " in text else _SIGNED if value < 0 else _CLOSED
                )
            case Call("add" | "sub" as name, (first, second)):
                left, right = self._operand(first, _SUM), self._right_operand(second, _PRODUCT)
                if name == "sub":
                    left, right = (
                        self._moment(first, second) or left,
                        self._moment(second, first) or right,
                    )
                return _Spelling(f"{left} {'+' if name == 'add' else '-'} {right}", _SUM)
            case Call("square" | "mul") if power := self._whole_power(node):
                text = notation.power(self._operand(power[0], _CLOSED), str(power[1]))
                return _Spelling(text, _POWER, power)
            case Call("mul", (first, second)):
                left, right = self._operand(first, _PRODUCT), self._right_operand(second, _SIGNED)
                return _Spelling(left + notation.times + right, _PRODUCT)
            case Call("div", (top, bottom)) if notation.stacks_quotients:
                return _Spelling(notation.quotient(*self._beside(top, bottom)), _SIGNED)
            case Call("div", (top, bottom)):
                left, right = self._operand(top, _PRODUCT), self._right_operand(bottom, _SIGNED)
                return _Spelling(notation.quotient(left, right), _PRODUCT)
            case Call("less", (Constant(0.0), Constant(1.0))):
                return _Spelling(notation.always, _COMPARISON)
            case Call("less", (smaller, larger)):
                return self._comparison(smaller, larger, "<", ">")
            case Call("not", (condition,)):
                return self._negation(condition)
            case Call("and", (lower, upper)) if is_band(lower, upper):
                low, quantity = self._beside(*lower.children)
                high = self._beside(*upper.children)[1]
                return _Spelling(notation.between(low, quantity, high), _COMPARISON)
            case Call("and") if sides := self._equated(node):
                return _Spelling(notation.compare(sides[0], "=", sides[1]), _COMPARISON)
            case Call("and" | "or" as word, (first, second)):
                binding = _AND if word == "and" else _OR
                left = self._operand(first, binding if first.symbol == word else _NOT)
                return _Spelling(notation.join(word, left, self._operand(second, _NOT)), binding)
            case Call("neg", (operand,)) if not isinstance(operand, Constant):
                return _Spelling("-" + self._right_operand(operand, _SIGNED), _SIGNED)
            case Call("pow", (base, Constant(exponent))) if exponent % 1:
                text = notation.power(self._operand(base, _CLOSED), notation.number(exponent))
                return _Spelling(text, _POWER)
            case Call("min" | "max" as name, (first, second)):
                return _Spelling(notation.call(name, *self._beside(first, second)))
        return _Spelling(
            notation.call(node.symbol, *[self._operand(c, _SUM) for c in node.children])
        )

    def _variable(self, reference: Reference, holds: bool = True) -> _Spelling:
        notation, name = self.notation, reference.column
        if reference.is_condition:
            return _Spelling(notation.matches(name, reference.category)[holds], _COMPARISON)
        if reference.kind in ("code", "hour"):
            return _Spelling(notation.derived(reference.kind, name))
        return _Spelling(notation.column(name))

    def _whole_power(self, node: Node) -> tuple[Node, int] | None:
        """The base and exponent from which `tree.whole_power` would make this square or product."""
        first = node.children[0]
        base, exponent = self._known[first].power or (first, 1)
        if node.symbol == "square":
            return (base, 2 * exponent) if 2 * exponent <= HIGHEST_POWER else (first, 2)
        is_next = first.symbol == "square" and exponent < HIGHEST_POWER and node.children[1] == base
        return (base, exponent + 1) if is_next else None

    def _comparison(self, smaller: Node, larger: Node, under: str, over: str) -> _Spelling:
        """A bound stands on the right. Of two quantities, the shorter comes first."""
        low, high = self._beside(smaller, larger)
        ranks = [(isinstance(side, Constant), side.size) for side in (smaller, larger)]
        sides = (low, under, high) if ranks[0] < ranks[1] else (high, over, low)
        return _Spelling(self.notation.compare(*sides), _COMPARISON)

    def _negation(self, condition: Node) -> _Spelling:
        match condition:
            case Variable(index):
                return self._variable(self._references[index], holds=False)
            case Call("less", (total, Constant(count))) if parts := self._counted(total, count):
                return _Spelling(self.notation.at_least(str(int(count)), parts), _COMPARISON)
            case Call("less", (smaller, larger)):
                return self._comparison(smaller, larger, ">=", "<=")
            case Call("and") if sides := self._equated(condition):
                return _Spelling(self.notation.compare(sides[0], "!=", sides[1]), _COMPARISON)
        return _Spelling(self.notation.negation(self._operand(condition, _NOT)), _NOT)

    def _equated(self, both: Node) -> tuple[str, str] | None:
        """The sides of `a = b`, which is held as `a >= b and a <= b`."""
        match both.children:
            case Call("not", (Call("less", sides),)), Call("not", (Call("less", others),)):
                return self._beside(*sides) if sides == others[::-1] else None
        return None

    def _counted(self, total: Node, count: float) -> list[str]:
        """The conditions that `total` adds up, if there are more than the whole number `count`."""
        parts = total.joined_by("add")
        is_count = count in range(2, len(parts)) and total == joined("add", parts)
        spellings = [self._known[part] for part in parts]
        are_conditions = all(own.binding <= _COMPARISON for own in spellings)
        return [own.text for own in spellings] if is_count and are_conditions else []

    def bound(self, value: float, quantity: Node) -> str:
        """A number as it is spelled beside this quantity."""
        return self._moment(Constant(value), quantity) or self.notation.number(value)

    def _beside(self, first: Node, second: Node) -> tuple[str, str]:
        """Two operands that are compared, so that a number beside a date is a date too."""
        return (
            self._moment(first, second) or self._operand(first, _SUM),
            self._moment(second, first) or self._operand(second, _SUM),
        )

    def _moment(self, node: Node, other: Node) -> str | None:
        if other.symbol in ("min", "max"):  # of a date, it is a date
            other = other.children[0]
        if not (isinstance(node, Constant) and isinstance(other, Variable)):
            return None
        return self.moment(node.symbol, self._references[other.symbol])

    def moment(self, value: float, beside: Reference) -> str | None:
        """The number as a date or a time, if it stands beside one and is whole in seconds."""
        if not self.notation.shows_dates:
            return None
        if beside.kind == "date" and FIRST_DAY <= value <= LAST_DAY:
            is_whole = round(value * DAY) / DAY == value
            return self.notation.moment("date", iso_date(value)) if is_whole else None
        is_time = beside.kind == "time" and abs(value) < 1e10 and not value % 1
        return self.notation.moment("time", clock(int(value))) if is_time else None
