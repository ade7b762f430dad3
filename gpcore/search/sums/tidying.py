"""A sum as a reader wants it: terms in normal form, none twice, and a column's terms together."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from gpcore.engine.pool import new_loader
from gpcore.expression.normal_form import NormalForm
from gpcore.expression.ranges import ANY, FLAG
from gpcore.expression.rounding import is_short, rounded, roundings, rows_on_cut, shortest
from gpcore.expression.signomials import ordered, terms_of
from gpcore.expression.tree import (
    CONDITIONS,
    LOGIC,
    Call,
    Constant,
    Node,
    Variable,
    in_primitives,
    spelled_with,
)
from gpcore.model.formula import Sum, Term
from gpcore.search.codes import values_of
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import longest_term
from gpcore.search.sums.legibility import OVERHEAD


class Opened(NamedTuple):
    """A term's tree as a constant and weighted parts."""

    constant: float
    parts: list[Term]


class Tidier:
    """Remembers what it made of each tree, since most terms stay from one sum to the next."""

    def __init__(self, sample: Sample, settings: FormSettings) -> None:
        self._sample, self._settings, columns = sample, settings, sample.columns
        self._loader = new_loader(columns, 4 * longest_term(settings.given, settings.definitions))
        self._flags = set(np.flatnonzero(sample.kinds == "flag").tolist())
        if settings.constraints.is_active:  # which hold for every input, not just in the ranges
            ends = [FLAG if index in self._flags else ANY for index in range(len(columns))]
            self._form = NormalForm(ends, self._flags)
        else:
            ends = list(zip(sample.lows.tolist(), columns.max(axis=1).tolist(), strict=True))
            two_valued = np.flatnonzero((columns == (columns > 0)).all(axis=1) & (sample.lows >= 0))
            self._form = NormalForm(ends, self._flags | set(two_valued.tolist()))
        self._opened, self._moments = cache(self._open), cache(self._mean_and_spread)

    def sum(self, intercept: float, given: list[Term], evolved: list[Term]) -> Sum:
        """An evolved term that is itself a sum is opened, unless that would pass a limit.

        The `given` terms keep their shape.
        """
        weights = {tree: weight for weight, tree in given}
        room = self._settings.max_nodes - _nodes(given + evolved)
        spare_terms = (self._settings.max_terms or math.inf) - len(given + evolved)
        for term in evolved:
            constant, parts = self._opened(term.tree)
            if _nodes(parts) - _nodes([term]) > room or len(parts) - 1 > spare_terms:
                constant, parts = 0.0, [Term(1.0, self._with_short_constants(term.tree))]
            room -= _nodes(parts) - _nodes([term])
            spare_terms -= len(parts) - 1
            intercept += term.weight * constant
            for share, part in parts:
                weight = self._short_weight(term, share, part)
                if weight != term.weight * share:
                    intercept += (term.weight * share - weight) * self._moments(part)[0]
                weights[part] = rounded(weights.get(part, 0.0) + weight, 12)
        kept = {tree for _, tree in given}
        terms = [Term(weight, tree) for tree, weight in weights.items() if weight or tree in kept]
        return Sum(round(intercept, 2) + 0.0, tuple(sorted(terms, key=self._place)))

    def _place(self, term: Term) -> tuple[bool, list[int], int, list[int]]:
        features = list(term.tree.features)
        columns = sorted(set(self._sample.groups[features].tolist()))
        return len(columns) > 1, columns, term.tree.size, features

    def _open(self, tree: Node) -> Opened:
        """The terms of its normal form, if those are no longer and keep to the primitives."""
        tree = self._without_idle_limits(tree)
        total = self._form.expand(tree)
        if sum(self._is_date(Variable(index)) for index in tree.features) > 1:  # a gap stays whole
            parts = [Term(1.0, self._form.write(terms_of(total)))]
        else:
            parts = [Term(total[own], self._form.product(own)) for own in ordered(total)]
        constant, spelled = total.get((), 0.0), []
        for share, part in parts:
            if self._is_date(part):  # measured from a day within the table, and not from 1970
                day = round(self._moments(part)[0])
                constant, part = constant + share * day, part - day
            own = spelled_with(part.fold(Variable, Constant, self._call), self._settings.primitives)
            if own is None or own.size > max(tree.size, 3):
                return Opened(0.0, [Term(1.0, self._with_short_constants(tree))])
            spelled.append(Term(share, self._with_short_constants(own)))
        return Opened(constant, spelled)

    def _without_idle_limits(self, tree: Node) -> Node:
        """Without a `min`, `max` or `abs` that changes no row. Ranges cannot always show that."""
        if tree.size <= 3 or self._settings.constraints.is_active:
            return tree
        shorter = [
            tree.replace(position, child)
            for position, node in enumerate(tree.subtrees())
            if node.symbol in ("min", "max", "abs")
            for child in node.children
            if child.features
        ]
        if shorter:
            exact, *others = values_of([tree, *shorter], self._loader)
            for other, values in zip(shorter, others, strict=True):
                if np.array_equal(values, exact):
                    return self._without_idle_limits(other)
        return tree

    def _is_date(self, tree: Node) -> bool:
        return isinstance(tree, Variable) and self._sample.kinds[tree.symbol] == "date"

    def _call(self, name: str, *operands: Node) -> Node:
        """A limit goes inside a rising function, and that of two conditions is "and" or "or".

        A column of zeros and ones is no condition, as other rows may hold other numbers.
        """
        are_conditions = all(
            own.symbol in (self._flags if isinstance(own, Variable) else CONDITIONS)
            for own in operands
        )
        match name, operands:
            case "min" | "max", _ if are_conditions and "less" in self._settings.primitives:
                name = "and" if name == "min" else "or"
            case "min" | "max", (Call(function, (inside,)), Constant(limit)):
                if (moved := self._inverse(function, inside, limit)) is not None:
                    return Call(function, self._call(name, inside, Constant(rounded(moved, 10))))
        call = Call(name, *operands)
        return in_primitives(call) if name in LOGIC and not are_conditions else call

    def _inverse(self, function: str, operand: Node, value: float) -> float | None:
        """Where the function has that value, if it rises with its operand."""
        if function == "log" and abs(value) < 100:
            return math.exp(value)
        if function in ("sqrt", "square") and value > 0 and self._form.is_sure([operand], ">="):
            return value * value if function == "sqrt" else math.sqrt(value)
        return None

    def _values(self, tree: Node) -> np.ndarray:
        return values_of([tree], self._loader)[0]

    def _mean_and_spread(self, tree: Node) -> tuple[float, float]:
        values = self._values(tree)
        return float(values.mean()), float(values.std())

    def _short_weight(self, term: Term, share: float, part: Node) -> float:
        if abs(share) == 1:
            return term.weight * share
        exact, spread = term.weight * share, self._moments(part)[1]
        allowed = tuning.ROUNDING_SHARE * abs(term.weight) * self._moments(term.tree)[1]
        return shortest(exact, lambda own: abs(own - exact) * spread <= allowed)

    def _with_short_constants(self, tree: Node) -> Node:
        """Each with the fewest digits that hardly move the values. No bound is a row's value."""
        if "less" not in tree.operations and all(map(is_short, tree.constants)):
            return tree
        exact = self._values(tree)
        allowed = tuning.ROUNDING_SHARE * float(exact.std())
        for position, node in enumerate(nodes := tree.subtrees()):
            if not isinstance(node, Constant):
                continue
            compared = [
                self._values(side)
                for call in nodes
                if call.symbol == "less" and any(side is node for side in call.children)
                for side in call.children
                if side is not node
            ]
            is_on_rows = any(rows_on_cut(values, node.symbol) for values in compared)
            if is_short(node.symbol) and not is_on_rows:
                continue
            for value in _candidates(node.symbol):
                if not any(rows_on_cut(values, value) for values in compared):
                    other = tree.replace(position, Constant(value))
                    if (
                        value == node.symbol
                        or np.abs(self._values(other) - exact).mean() <= allowed
                    ):
                        tree = other
                        break
        return tree


def _candidates(value: float) -> Iterator[float]:
    """The two numbers of one digit on either side of it, then those of two, and so on.

    A value that is reached stands as it is, or else moves aside by half of its last digit or less.
    """
    first = math.floor(math.log10(abs(value) or 1.0))
    for digits, nearest in roundings(value):
        yield nearest
        if nearest != value:
            yield rounded(
                nearest + math.copysign(10.0 ** (first + 1 - digits), value - nearest), digits
            )
    for place in range(first - digits, first - digits - 4, -1):
        yield from (rounded(value + sign * 5 * 10.0**place, digits + 5) for sign in (1, -1))


def _nodes(terms: list[Term]) -> int:
    return sum(tree.size + OVERHEAD for _, tree in terms)
