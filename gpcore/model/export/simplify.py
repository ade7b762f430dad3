"""Turns a tree over scaled features into a short sum over the user's own columns.

One pass from the leaves up folds constants, collects like terms, and moves scales out of products
and calls into the weights. Nothing is multiplied out, so the result is never larger than the tree
by more than a constant factor. A primitive with no rule here reads as `name(operands)`.
"""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from gpcore.engine.primitives import SMALLEST_DIVISOR
from gpcore.model.encoding import Encoding
from gpcore.model.export.constants import constant_value
from gpcore.model.export.notation import Notation
from gpcore.model.export.sums import Atom, Sum, inequalities, spell
from gpcore.model.formula import Rule
from gpcore.model.tree import fold

_MOST_FACTORS = 16  # longer products are not searched for repeats, which keeps the work linear


class Simplifier:
    def __init__(self, encoding: Encoding, notation: Notation) -> None:
        self.encoding = encoding
        self.notation = notation
        self._identities: dict[Hashable, int] = {}
        self._features: dict[int, Sum] = {}

    def margin(self, rule: Rule) -> Sum:
        value = fold(rule.tree, self._feature, lambda constant: Sum(constant, {}), self._apply)
        return value.shifted(-rule.threshold).scaled(rule.sign)

    def condition(self, rule: Rule) -> str:
        return inequalities(self.margin(rule), self.notation)[True]

    def _atom(self, key: Hashable, text: str, *details: Any, **named: Any) -> Atom:
        identity = self._identities.setdefault(key, len(self._identities))
        return Atom(identity, text, *details, **named)

    def _indicator(self, key: Hashable, conditions: tuple[str, str]) -> Atom:
        text = self.notation.indicator(conditions[True])
        return self._atom(key, text, non_negative=True, conditions=conditions)

    def _feature(self, index: int) -> Sum:
        if index not in self._features:
            feature = self.encoding.features[index]
            weight, constant = 1 / feature.scale, -feature.offset / feature.scale
            self._features[index] = Sum.of(self._raw(index), weight, constant)
        return self._features[index]

    def _raw(self, index: int) -> Atom:
        feature, notation = self.encoding.features[index], self.notation
        column = self.encoding.columns[feature.column]
        if feature.kind == "value":
            name, shape = (
                notation.column(column.name),
                column.kind if notation.shows_dates else "number",
            )
            return self._atom(index, name, shape, feature.fill, feature.scale)
        if feature.kind == "code":
            return self._atom(index, notation.code(column.name), non_negative=True)
        return self._indicator(index, notation.matches(column.name, feature.category))

    def _apply(self, name: str, *operands: Sum) -> Sum:
        if name in _LINEAR:
            return _LINEAR[name](*operands)
        varying = [operand for operand in operands if operand.terms]
        if not varying:
            return Sum(constant_value(name, *[operand.constant for operand in operands]), {})
        atom = varying[0].first[1]
        if atom.conditions and all(v.terms.keys() == {atom.identity} for v in varying):
            # Any function of one 0-or-1 value is a straight line through its two results.
            no = constant_value(name, *[o.constant for o in operands])
            yes = constant_value(
                name, *[o.constant + (o.first[0] if o.terms else 0) for o in operands]
            )
            return Sum.of(atom, yes - no, no)
        rule = _RULES.get(name)
        return rule(self, *operands) if rule else Sum.of(self._call(name, operands))

    def _call(self, name: str, operands: tuple[Sum, ...], **details: Any) -> Atom:
        text = self.notation.call(name, *[spell(operand, self.notation) for operand in operands])
        return self._atom((name, *[operand.key for operand in operands]), text, **details)

    def _factor(self, total: Sum) -> tuple[float, Atom]:
        """A weight and an atom whose product is `total`."""
        weight, atom = total.first
        if total.lone and not total.constant:
            return weight, atom
        if total.lone and atom.conditions and total.constant == -weight:
            return -weight, self._indicator(("not", atom.identity), atom.conditions[::-1])
        unit = total.scaled(over=weight)
        text = self.notation.group(spell(unit, self.notation))
        return weight, self._atom(
            unit.key, text, "closed", unit.usual, unit.spread, unit.non_negative
        )

    def _multiply(self, a: Sum, b: Sum) -> Sum:
        if not a.terms or not b.terms:
            return a.scaled(b.constant) if a.terms else b.scaled(a.constant)
        (left_weight, left), (right_weight, right) = self._factor(a), self._factor(b)
        powers: dict[int, tuple[Atom, int]] = {}
        for side in (left, right):
            is_open = side.shape == "product" and len(side.factors) < _MOST_FACTORS
            for atom, power in side.factors if is_open else ((side, 1),):
                if atom.identity in powers:
                    power = 1 if atom.conditions else power + powers[atom.identity][1]
                powers[atom.identity] = (
                    atom._replace(factors=()) if atom.shape == "product" else atom,
                    power,
                )
        factors = tuple(powers.values())
        product = self._atom(
            frozenset([(atom.identity, power) for atom, power in factors]),
            self.notation.times.join([self._power(atom, power) for atom, power in factors]),
            "product",
            left.usual * right.usual,
            (abs(left.usual) + left.spread) * right.spread + abs(right.usual) * left.spread,
            all(atom.non_negative or power % 2 == 0 for atom, power in factors),
            factors,
        )
        return Sum.of(product, left_weight * right_weight)

    def _power(self, atom: Atom, power: int) -> str:
        text = atom.text if atom.is_closed else self.notation.group(atom.text)
        return text if power == 1 else self.notation.power(text, power)

    def _divide(self, a: Sum, b: Sum) -> Sum:
        if not b.terms:
            return Sum(1.0, {}) if abs(b.constant) < SMALLEST_DIVISOR else a.scaled(over=b.constant)
        if a.key == b.key:
            return Sum(1.0, {})
        divisor, bottom = self._factor(b)
        top = a.scaled(over=divisor)
        if bottom.conditions:  # `top` where the condition holds, and otherwise 1
            return self._multiply(top.shifted(-1.0), Sum.of(bottom)).shifted(1.0)
        # A weight may leave a quotient only if its divisor is never zero, as 2*(a/0) is 2.
        never_zero, weight = b.constant > 0 and b.non_negative, 1.0
        if never_zero and top.terms:
            weight = top.first[0]
            top = top.scaled(over=weight)
        usual_bottom = abs(bottom.usual) + bottom.spread or 1.0
        usual = top.usual / usual_bottom
        is_sum = len(top.terms) + bool(top.constant) > 1
        is_closed = bool(b.lone and not b.constant and bottom.is_closed)
        below = spell(b.scaled(over=divisor), self.notation)
        quotient = self._atom(
            ("div", top.key, bottom.identity),
            self.notation.quotient(spell(top, self.notation), below, is_sum, is_closed),
            "quotient",
            usual,
            (top.spread + abs(usual) * bottom.spread) / usual_bottom,
            top.non_negative and bottom.non_negative,
        )
        return Sum.of(quotient, weight)

    def _extreme(self, a: Sum, b: Sum, *, name: str) -> Sum:
        """The `min` or `max` of two sums."""
        if not a.terms:
            a, b = b, a
        for larger, smaller in ((a, b), (b, a)):
            if larger.plus(smaller, -1.0).non_negative:
                return larger if name == "max" else smaller
        if a.lone and a.lone.reads_as_distance and not b.terms and (b.constant or name == "min"):
            sign = 1.0 if name == "max" else -1.0  # min(a, k) is k - max(k - a, 0)
            hinge = self._extreme(a.plus(b, -1.0).scaled(sign), Sum(0.0, {}), name="max")
            return hinge.scaled(sign).plus(b)
        weight, shift = abs(a.first[0]), 0.0
        if a.lone and not b.terms and b.constant:  # a cap on a column; with zero, it is a hinge
            weight, shift = a.first[0], a.constant
            if weight < 0:
                name = "min" if name == "max" else "max"
        a, b = a.shifted(-shift).scaled(over=weight), b.shifted(-shift).scaled(over=weight)
        pick = max if name == "max" else min
        atom = self._call(
            name,
            (a, b),
            usual=pick(a.usual, b.usual),
            spread=max(a.spread, b.spread),
            non_negative=pick(a.non_negative, b.non_negative),
        )
        return Sum.of(atom, weight, shift)

    def _absolute(self, a: Sum) -> Sum:
        weight = a.first[0]
        unit = a.scaled(over=weight)
        if unit.non_negative:
            return unit.scaled(abs(weight))
        atom = self._call(
            "abs", (unit,), usual=abs(unit.usual), spread=unit.spread, non_negative=True
        )
        return Sum.of(atom, abs(weight))

    def _root(self, a: Sum) -> Sum:
        size = self._absolute(a)
        weight = size.first[0]
        unit = size.scaled(over=weight)
        usual = math.sqrt(abs(unit.usual))
        spread = unit.spread / (usual + math.sqrt(unit.spread) or 1.0)
        atom = self._call("sqrt", (unit,), usual=usual, spread=spread, non_negative=True)
        return Sum.of(atom, math.sqrt(weight))

    def _exponential(self, a: Sum) -> Sum:
        return Sum.of(self._call("exp", (a,), non_negative=True))

    def _less(self, a: Sum, b: Sum) -> Sum:
        gap = a.plus(b, -1.0).scaled(-1.0)
        conditions = inequalities(gap, self.notation)
        if conditions[True] in (self.notation.always, self.notation.never) and (
            not gap.terms or gap.first[1].conditions
        ):
            return Sum(float(gap.constant > 0), {})
        return Sum.of(self._indicator(("less", gap.key), conditions))


_LINEAR: dict[str, Callable[..., Sum]] = {
    "add": Sum.plus,
    "sub": lambda a, b: a.plus(b, -1.0),
    "neg": lambda a: a.scaled(-1.0),
}
_RULES: dict[str, Callable[..., Sum]] = {
    "mul": Simplifier._multiply,
    "div": Simplifier._divide,
    "min": partial(Simplifier._extreme, name="min"),
    "max": partial(Simplifier._extreme, name="max"),
    "abs": Simplifier._absolute,
    "sqrt": Simplifier._root,
    "exp": Simplifier._exponential,
    "less": Simplifier._less,
}
