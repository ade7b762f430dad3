"""The quantities that conditions are on: their values and their prices.

Each quantity is sorted once. Its best bound for any rows is then one pass along that order.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.logistic import inner_products
from gpcore.engine.pool import evaluate_trees, new_loader
from gpcore.engine.trees import Forest, encode
from gpcore.expression.rounding import count_digits
from gpcore.expression.tree import Node, Variable
from gpcore.search.forms.cuts import Scan, exact, scan_of
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.rules import tuning
from gpcore.search.rules.clauses import Clause, Inequality, Rule, conditions_of
from gpcore.search.rules.knowledge import RuleKnowledge

_LOG_SHIFT = 1.5 * 2.0**22  # a sum of this size is a multiple of 2**-30
MOST_SORTED, MOST_MASKS = 256, 1024  # that are kept, to bound the memory


def log(value: Any) -> Any:
    """Of a number or an array. It is rounded, since its last bit depends on the maths library."""
    return (np.log if type(value) is np.ndarray else math.log)(value) + _LOG_SHIFT - _LOG_SHIFT


class Quantity(NamedTuple):
    tree: Node
    values: np.ndarray
    order: np.ndarray  # the rows by rising value
    ends: np.ndarray  # for each place in that order, whether the next value is higher
    scan: Scan


class Quantities:
    """The columns of a sample, and the quantities that the search has made of them."""

    def __init__(self, sample: Sample, features: list[int], settings: FormSettings) -> None:
        self.columns, self.primitives = sample.columns, set(settings.primitives)
        self.parsimony = max(settings.parsimony, tuning.LEAST_PARSIMONY)
        self.knowledge = RuleKnowledge(settings.constraints, sample)
        self.evaluations = self.rows_evaluated = 0
        self._kinds, self._groups = sample.kinds, sample.groups
        self._levels = np.bincount(sample.groups)
        self._column_price = log(len(np.unique(sample.groups))) + tuning.COLUMN_PRICE
        self._loader = new_loader(sample.columns, 2 * tuning.MOST_FEATURES)  # for the largest set
        self._sorted = lru_cache(MOST_SORTED)(self._sort)
        self.prices = lru_cache(None)(self._prices)
        self.met = lru_cache(MOST_MASKS)(self._met)
        self.covered = lru_cache(MOST_MASKS)(self._covered)
        self._ranges: dict[Node, tuple[float, float]] = {}

        self.flags = {f for f in features if np.isin(self.columns[f], (0, 1)).all()}
        self.plain = [own for f in features if (own := self[Variable(f)]).ends.any()]
        self.numbers = [own.tree.symbol for own in self.plain if own.tree.symbol not in self.flags]
        self.are_categories = len(self.flags) > 2 * len(self.numbers)
        self.evolved: dict[Node, Quantity] = {}
        categories: dict[int, list[int]] = {}
        for flag in (flag for flag in features if sample.kinds[flag] == "flag"):
            categories.setdefault(sample.groups[flag], []).append(flag)
        self.categories = [own for own in categories.values() if len(own) >= tuning.FEWEST_LEVELS]

    def __getitem__(self, tree: Node) -> Quantity:
        return self._sorted(tree)

    def _sort(self, tree: Node) -> Quantity:
        values = self.values(tree)
        is_set = self.is_set(tree)  # which sorts ten times as fast as truth values
        order = (np.argsort(values > 0, kind="stable") if is_set else np.argsort(values)).astype(
            np.uint32
        )
        ends = np.append(np.diff(values.take(order)) > 0, False)
        return Quantity(tree, values, order, ends, scan_of(order, ends))

    def values(self, tree: Node) -> np.ndarray:
        if isinstance(tree, Variable):
            return self.columns[tree.symbol]
        self.evaluations += 1
        self.rows_evaluated += self.columns.shape[1]
        return evaluate_trees(self._loader, [tree.postfix])[0]

    def keep(self, tree: Node) -> None:
        """Offer this quantity to every condition from now on."""
        if tree.size > 1 and not self.is_set(tree):
            self.evolved[tree] = self[tree]

    def keep_contrasts(self) -> None:
        """Keep what two close columns do not share, which neither may show by itself."""
        if len(self.numbers) < 2:
            return
        centred = self.columns[self.numbers, : 2 * tuning.SKETCH_ROWS]
        centred = centred - centred.mean(axis=1, keepdims=True)
        centred /= np.sqrt((centred * centred).sum(axis=1, keepdims=True)) + 1e-300
        closeness = np.tril(inner_products(centred, centred), -1).round(6)
        closest = np.argsort(-np.abs(closeness), axis=None, kind="stable")[: tuning.MOST_PAIRS]
        for pair in closest[np.abs(closeness.flat[closest]) > tuning.CORRELATED].tolist():
            a, b = (Variable(self.numbers[place]) for place in divmod(pair, len(centred)))
            for tree in (a - b, a / b) if closeness.flat[pair] > 0 else (a + b, a * b):
                if self.is_sound(tree):
                    self.keep(tree)

    def range(self, tree: Node) -> tuple[float, float]:
        if tree not in self._ranges:
            values = self.values(tree)
            self._ranges[tree] = float(values.min()), float(values.max())
        return self._ranges[tree]

    def is_sound(self, tree: Node) -> bool:
        """Whether the primitives and constraints allow it, and it is defined on every row.

        A date may only be taken from another, since the day that they count from means nothing.
        Nor is a column set against itself, as in `x*(10 - x)`, which only disguises two bounds.
        """
        calls = [node for node in tree.subtrees() if node.children]
        for node in calls:
            dates = [self.is_date(child) for child in node.children]
            if any(dates) and not (all(dates) and node.symbol == "sub"):
                return False
            is_square = node.symbol == "mul" and len(set(node.children)) == 1
            if len(node.features) < sum(bool(own.features) for own in node.children) - is_square:
                return False
        is_allowed = self.primitives >= {*tree.operations} and self.knowledge.allows_quantity(tree)
        return is_allowed and all(
            self.range(node.children[-1])[0] >= (0 if node.symbol == "sqrt" else 1e-100)
            for node in calls
            if node.symbol in ("div", "sqrt", "log")
        )

    def is_date(self, tree: Node) -> bool:
        return isinstance(tree, Variable) and self._kinds[tree.symbol] == "date"

    def is_category(self, tree: Node) -> bool:
        """Whether a set is one of categories, or the missing cells, and not a column of 0 and 1."""
        return self._kinds[tree.features[0]] == "flag"

    def is_set(self, tree: Node) -> bool:
        """Whether it is a flag or a set of categories. Flags take no part in arithmetic."""
        return type(first := tree.postfix[0]) is int and first in self.flags

    def _met(self, condition: Inequality) -> np.ndarray:
        tree, above, bound, is_closed = condition
        values = self[tree].values
        met = values > bound if above else values < bound
        return met | (values == bound) if is_closed else met

    def totals(self, clause: Clause) -> np.ndarray:
        """Each row's points."""
        totals = np.zeros(self.columns.shape[1], np.int16)
        for condition, points in zip(clause.conditions, clause.points, strict=True):
            totals += self.met(condition) if points == 1 else self.met(condition) * np.int16(points)
        return totals

    def _covered(self, clause: Clause) -> np.ndarray:
        return self.totals(clause) >= clause.need

    def least_size(self, rule: Rule) -> int:
        """The nodes of its quantities, of their bounds and comparisons, and of the joins."""
        trees = [condition.quantity for condition in conditions_of(rule)]
        return sum(tree.size + (1 if self.is_set(tree) else 3) for tree in trees) - 1

    def _prices(self, tree: Node) -> tuple[float, float, float]:
        """Of the tree, of a condition on it beyond that, and of taking the lower side."""
        places = (
            1 if self.is_set(tree) else min(int(self[tree].ends.sum()), tuning.MOST_BOUNDS) or 1
        )
        bound = self.parsimony * (tuning.CONDITION_PRICE + log(places))
        negation = self.parsimony * tuning.NEGATION_PRICE * (tree.symbol in self.flags)
        return self.tree_price(tree), bound, negation

    def tree_price(self, tree: Node) -> float:
        if self.is_set(tree):
            levels = self._levels[self._groups[tree.features[0]]]
            price = self._column_price + len(tree.features) * log(max(levels - 1, 1))
            return self.parsimony * price
        if isinstance(tree, Variable):
            return self.parsimony * self._column_price
        forest, pool = encode([tree.postfix], len(self.columns))
        return float(self.forest_prices(forest, pool)[0])

    def forest_prices(self, forest: Forest, pool: np.ndarray) -> np.ndarray:
        """Of trees of arithmetic: the sum of a price for each operation, column and constant."""
        constants = [
            tuning.CONSTANT_PRICE + tuning.DIGIT_PRICE * count_digits(c) for c in pool.tolist()
        ]
        columns = [self._column_price] * len(self.columns)
        by_code = exact(self.parsimony * np.array([tuning.OPERATION_PRICE, *columns, *constants]))
        is_node = np.arange(forest.codes.shape[1]) < forest.sizes[:, None]
        return (by_code[np.maximum(forest.codes + 1, 0)] * is_node).sum(axis=1)

    def condition_price(self, tree: Node, above: bool, in_use: set[Node]) -> float:
        """What a condition adds to a rule that already has the quantities `in_use`."""
        price, bound, negation = self.prices(tree)
        price = self.parsimony * tuning.REUSE_PRICE if tree in in_use else price
        return price + bound + negation * (not above)

    def price(self, rule: Rule) -> float:
        """The description length of the clauses themselves."""
        price, in_use = 0.0, set[Node]()
        for tree, above, *_ in conditions_of(rule):
            price += self.condition_price(tree, above, in_use)
            in_use.add(tree)
        return price + self.parsimony * sum(map(joining_price, rule))


def joining_price(clause: Clause) -> float:
    if clause.is_all_of:
        return tuning.CLAUSE_PRICE
    points = tuning.POINT_PRICE * len(clause.points) * (max(clause.points) > 1)
    repeats = len(clause.conditions) - len({(own.quantity, own.above) for own in clause.conditions})
    return tuning.CLAUSE_PRICE + tuning.COUNT_PRICE * (1 + repeats) + points
