"""Turns a tree over scaled features into a short sum over the user's own columns.

One pass from the leaves up folds constants and collects like terms and factors. Nothing is
multiplied out, so the result is never larger than the tree by more than a constant factor. A
primitive with no rule here reads as `name(operands)`.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

from gpcore.engine.primitives import LARGEST_EXPONENT, SMALLEST_DIVISOR
from gpcore.model.encoding import Encoding
from gpcore.model.export.constants import constant_value
from gpcore.model.export.expression import ANY, Atom, Linear, Range, finite, product_range
from gpcore.model.export.rounding import is_short
from gpcore.model.formula import Rule, Sum
from gpcore.model.tree import Tree, fold

_MOST_FACTORS = 16  # longer products are not searched for repeats, which keeps the work linear
_HIGHEST_POWER = 64

Factors = list[tuple[Linear, int]]


class Simplifier:
    """With `folds`, weights move out of brackets, calls and quotients. Without, every number
    stays where the tree has it.

    With `assumes` as well, it may rely on a sign that holds throughout the training range, and
    lists in `assumed` each that it did.
    """

    def __init__(self, encoding: Encoding, *, folds: bool, assumes: bool = False) -> None:
        self.encoding, self.folds, self.assumes = encoding, folds, assumes
        self.assumed: dict[Hashable, tuple[Linear, str]] = {}  # a sum, and its relation to zero
        self._atoms: dict[Hashable, Atom] = {}

    def margin(self, rule: Rule | Sum) -> Linear:
        if isinstance(rule, Rule):
            return self._value(rule.tree).shifted(-rule.threshold).scaled(rule.sign)
        total = Linear(rule.intercept, {})
        for weight, tree in rule.terms:
            total = total.plus(self._multiply(Linear(weight, {}), self._value(tree)))
        return total

    def atom(self, operation: str, *operands: Linear, key: Hashable = None, **details: Any) -> Atom:
        """Atoms that are equal on paper are one object."""
        key = operation, key or tuple([o.key for o in operands]), details.get("negated", False)
        atom = self._atoms.get(key)
        if atom is None:
            atom = self._atoms[key] = Atom(len(self._atoms), operation, operands, **details)
            if atom.is_condition:
                atom.non_negative, atom.range = True, (0.0, 1.0)
        return atom

    def negation(self, atom: Atom) -> Atom:
        details = {"feature": atom.feature, "negated": not atom.negated}
        return self.atom(atom.operation, *atom.operands, key=atom.feature, **details)

    def assume(self, total: Linear, relation: str) -> bool:
        """Whether `total` may be taken to be "!=", ">" or ">=" zero. If so, that is recorded."""
        if total.non_negative and (relation == ">=" or total.constant > 0):
            return True
        low = total.range[0]
        if not (self.assumes and {"!=": total.avoids_zero, ">": low > 0, ">=": low >= 0}[relation]):
            return False
        parts, atom = [total], total.bare
        if atom and atom.operation == "product" and all(o.range[0] > 0 for o in atom.operands):
            parts, relation = list(atom.operands), "!=" if relation == "!=" else ">"
        self.assumed |= {(part.key, relation): (part, relation) for part in parts}
        return True

    def _value(self, tree: Tree) -> Linear:
        return fold(tree, self._feature, lambda constant: Linear(constant, {}), self._apply)

    def _feature(self, index: int) -> Linear:
        feature = self.encoding.features[index]
        column = self.encoding.columns[feature.column]
        operation = feature.kind if feature.kind in ("value", "code") else "match"
        atom = self.atom(operation, key=feature, feature=feature)
        if operation == "code":
            atom.non_negative, atom.range = True, (0.0, len(column.categories))
        elif operation == "value" and column.low is not None and column.high is not None:
            atom.range = min(column.low, feature.fill), max(column.high, feature.fill)
        return Linear.of(atom, 1 / feature.scale, -feature.offset / feature.scale)

    def _apply(self, name: str, *operands: Linear) -> Linear:
        if name in _LINEAR:
            return _LINEAR[name](*operands)
        varying = [operand for operand in operands if operand.terms]
        if not varying:
            return Linear(constant_value(name, *[operand.constant for operand in operands]), {})
        atom = varying[0].first[0]
        if atom.is_condition and all(operand.lone is atom for operand in varying):
            # Any function of one 0-or-1 value is a straight line through its two results.
            no = constant_value(name, *[o.constant for o in operands])
            yes = constant_value(name, *[o.constant + o.terms.get(atom, 0.0) for o in operands])
            if math.isclose(no + (yes - no), yes, rel_tol=1e-12):
                return Linear.of(atom, yes - no, no)
        rule = _RULES.get(name)
        return rule(self, *operands) if rule else Linear.of(self.atom(name, *operands))

    def _unit(self, total: Linear) -> tuple[float, Linear]:
        """A weight, and what it multiplies to give `total`."""
        if total.bare:
            return 1.0, total
        atom, weight = total.first
        if total.lone and atom.is_condition and total.constant == -weight:
            return -weight, Linear.of(self.negation(atom))
        if self.folds:
            is_negative = max(total.constant, *total.terms.values()) <= 0  # 1 - x stays as it is
            weight = _divisor(total, abs(weight)) * (-1 if is_negative else 1)
        elif not total.lone or total.constant:
            weight = 1.0
        return weight, total.scaled(over=weight)

    def _size(self, total: Linear) -> tuple[float, Linear]:
        """The same, for what is inside a call: the weight is positive."""
        weight = _divisor(total, abs(total.first[1])) if self.folds else 1.0
        return weight, total.scaled(over=weight)

    def _factors(self, total: Linear) -> tuple[float, Factors]:
        """A weight and factors whose product is `total`, with a quotient opened where it may be."""
        weight, factors = self._plain_factors(total)
        atom = factors[0][0].bare if len(factors) == 1 and factors[0][1] == 1 else None
        if atom and atom.operation == "div" and self.assumes and self._divides(atom.operands[1]):
            (above, top), (below, bottom) = map(self._plain_factors, atom.operands)
            return finite(weight * above / below), top + [(base, -n) for base, n in bottom]
        return weight, factors

    def _plain_factors(self, total: Linear) -> tuple[float, Factors]:
        if not total.terms:
            return total.constant, []
        weight, unit = self._unit(total)
        atom = unit.bare
        is_product = atom and atom.operation == "product" and len(atom.powers) < _MOST_FACTORS
        if atom and is_product and max(map(abs, atom.powers)) < _HIGHEST_POWER:
            return weight, list(zip(atom.operands, atom.powers, strict=True))
        return weight, [(unit, 1)]

    def _divides(self, divisor: Linear) -> bool:
        """Whether a quotient by it may be treated as on paper: 2*(a/0) is 2, and 2*a/0 is 1."""
        return self.assume(divisor, "!=")

    def product(self, factors: Iterable[tuple[Linear, int]], weight: float = 1.0) -> Linear:
        """With like factors gathered and cancelled."""
        gathered: dict[Hashable, tuple[Linear, int]] = {}
        for base, power in factors:
            if (key := base.key) in gathered:
                power += gathered[key][1]
            gathered[key] = base, 1 if base.bare and base.bare.is_condition else power
        kept = [factor for factor in gathered.values() if factor[1]]
        if not kept:
            return Linear(finite(weight), {})
        if len(kept) == 1 and kept[0][1] == 1 and (self.folds or kept[0][0].bare):
            return kept[0][0].scaled(weight)
        atom = self.atom(
            "product",
            *[base for base, _ in kept],
            key=frozenset([(key, power) for key, (_, power) in gathered.items() if power]),
            powers=tuple([power for _, power in kept]),
            non_negative=all(base.non_negative or power % 2 == 0 for base, power in kept),
            range=product_range([(base.range, power) for base, power in kept]),
        )
        return Linear.of(atom, weight)

    def _multiply(self, a: Linear, b: Linear) -> Linear:
        if self.folds and not (a.terms and b.terms):
            return a.scaled(b.constant) if a.terms else b.scaled(a.constant)
        (left, first), (right, second) = self._factors(a), self._factors(b)
        return self.product(first + second, left * right)

    def _divide(self, a: Linear, b: Linear) -> Linear:
        if a.key == b.key or (not b.terms and abs(b.constant) < SMALLEST_DIVISOR):
            return Linear(1.0, {})
        if self.folds and not b.terms:
            return a.scaled(over=b.constant)
        if self.folds:
            weight, unit = self._unit(b)
            a, b = a.scaled(over=weight), unit
            if b.bare and b.bare.is_condition:  # `a` where it holds, and otherwise 1
                return self._multiply(a.shifted(-1.0), b).shifted(1.0)
            if self._is_worth_opening(a, b) and self._divides(b):
                (above, top), (below, bottom) = self._factors(a), self._factors(b)
                return self.product(top + [(base, -n) for base, n in bottom], above / below)
        # The range is left open where it would not hold the 1 that a division by zero gives.
        ends = product_range([(a.range, 1), (b.range, -1)]) if b.avoids_zero else ANY
        is_sure = a.non_negative and b.non_negative
        return Linear.of(self.atom("div", a, b, non_negative=is_sure, range=ends))

    def _is_worth_opening(self, a: Linear, b: Linear) -> bool:
        """Whether a/b has a weight to move out, a factor to cancel or a quotient inside."""
        (weight, top), (_, bottom) = self._plain_factors(a), self._plain_factors(b)
        bases = [base for base, _ in top + bottom]
        return (
            weight != 1
            or len({base.key for base in bases}) < len(bases)
            or any(power < 0 for _, power in top + bottom)
            or any(base.bare and base.bare.operation == "div" for base in bases)
        )

    def _extreme(self, a: Linear, b: Linear, *, name: str) -> Linear:
        """The `min` or `max` of two sums."""
        if not a.terms:
            a, b = b, a
        for larger, smaller in ((a, b), (b, a)):
            if larger.plus(smaller, -1.0).non_negative:
                return larger if name == "max" else smaller
        weight, shift = self._size(a)[0], 0.0
        if self.folds and a.lone and not b.terms and b.constant:  # a cap; with zero, a hinge
            weight, shift = a.first[1], a.constant
            if weight < 0:
                name = "min" if name == "max" else "max"
        a, b = a.shifted(-shift).scaled(over=weight), b.shifted(-shift).scaled(over=weight)
        pick = max if name == "max" else min
        key, ends = frozenset([a.key, b.key]), tuple(map(pick, a.range, b.range))
        is_sure = pick(a.non_negative, b.non_negative)
        atom = self.atom(name, a, b, key=key, non_negative=is_sure, range=ends)
        return Linear.of(atom, weight, shift)

    def absolute(self, a: Linear) -> Linear:
        weight, unit = self._unit(a)
        if unit.non_negative:
            return unit.scaled(abs(weight))
        atom = self.atom("abs", unit, non_negative=True, range=_absolute_range(unit))
        return Linear.of(atom, abs(weight))

    def _root(self, a: Linear) -> Linear:
        """The atom is the root of its operand's size, as the primitive is."""
        if a.lone and not a.constant and a.lone.operation == "abs":
            a = a.lone.operands[0].scaled(a.first[1])
        weight, unit = self._size(a)
        ends = tuple(map(math.sqrt, _absolute_range(unit)))
        return Linear.of(self.atom("sqrt", unit, non_negative=True, range=ends), math.sqrt(weight))

    def _rising(self, name: str, a: Linear, **details: Any) -> Atom:
        ends = tuple([constant_value(name, end) for end in a.range])
        return self.atom(name, a, range=ends, **details)

    def _exponential(self, a: Linear) -> Linear:
        return Linear.of(self._rising("exp", a, non_negative=True))

    def _logarithm(self, a: Linear) -> Linear:
        weight, unit = self._size(a)
        if weight == 1 or not self.assume(unit, ">"):
            weight, unit = 1.0, a
        return Linear.of(self._rising("log", unit), 1.0, math.log(weight))

    def _power(self, a: Linear, b: Linear) -> Linear:
        weight, ends = 1.0, (0.0, math.exp(LARGEST_EXPONENT))
        if not b.terms:
            size, unit = self._size(a)
            if size != 1 and abs(b.constant * math.log(size)) < 100 and self.assume(unit, ">"):
                weight, a = size**b.constant, unit
            low, high = sorted([constant_value("pow", end, b.constant) for end in a.range])
            ends = (low, high) if b.constant else (1.0, 1.0)
        return Linear.of(self.atom("pow", a, b, non_negative=True, range=ends), weight)

    def positive(self, gap: Linear) -> Atom | bool:
        """The condition `gap > 0`, scaled so that one term needs no weight."""
        if not gap.terms:
            return gap.constant > 0
        atom, weight = gap.first
        if gap.lone and atom.is_condition:
            at_zero, at_one = gap.constant > 0, gap.constant + weight > 0
            return at_one if at_zero == at_one else atom if at_one else self.negation(atom)
        if not (self.folds or gap.lone):
            return self.atom("positive", gap)
        least = min(map(abs, gap.terms.values()))
        ratios = [abs(other) / least for other in gap.terms.values()]
        is_whole = all(ratio <= 100 and abs(ratio - round(ratio)) < 1e-12 for ratio in ratios)
        return self.atom(
            "positive", gap.scaled(over=_divisor(gap, least if is_whole else abs(weight)))
        )

    def _less(self, a: Linear, b: Linear) -> Linear:
        holds = self.positive(a.plus(b, -1.0).scaled(-1.0))
        return Linear(float(holds), {}) if isinstance(holds, bool) else Linear.of(holds)


def _divisor(total: Linear, size: float) -> float:
    """`size`, or 1 for a sum like 3*a - b + c: in thirds, it would not be zero where it was."""
    weights = total.terms.values()
    if len(weights) > 1 and all(map(is_short, weights)):
        return size if all(is_short(weight / size) for weight in weights) else 1.0
    return size


def _absolute_range(total: Linear) -> Range:
    low, high = total.range
    return max(low, -high, 0.0), max(-low, high)


_LINEAR: dict[str, Callable[..., Linear]] = {
    "add": Linear.plus,
    "sub": lambda a, b: a.plus(b, -1.0),
    "neg": lambda a: a.scaled(-1.0),
}
_RULES: dict[str, Callable[..., Linear]] = {
    "mul": Simplifier._multiply,
    "square": lambda simplifier, a: simplifier._multiply(a, a),
    "div": Simplifier._divide,
    "min": partial(Simplifier._extreme, name="min"),
    "max": partial(Simplifier._extreme, name="max"),
    "abs": Simplifier.absolute,
    "sqrt": Simplifier._root,
    "exp": Simplifier._exponential,
    "log": Simplifier._logarithm,
    "pow": Simplifier._power,
    "less": Simplifier._less,
}
