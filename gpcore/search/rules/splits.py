"""The best condition on each quantity, for rows that each gain or lose by meeting it."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gpcore.expression.tree import Node, Variable, joined
from gpcore.search.forms.cuts import Scan, best_cuts, joined_scans, stakes_of
from gpcore.search.rules import tuning
from gpcore.search.rules.clauses import Inequality
from gpcore.search.rules.quantities import MOST_SORTED, Quantities


class Offers(NamedTuple):
    """A side of each of some quantities. They are arrays, since a search weighs thousands."""

    trees: list[Node]
    sides: np.ndarray  # as `best_cuts` gives them
    prices: np.ndarray  # as `Quantities.prices` gives them

    @property
    def above(self) -> np.ndarray:
        return self.sides[:, 0] > 0

    @property
    def exists(self) -> np.ndarray:
        return self.sides[:, 1] >= 0

    @property
    def gains(self) -> np.ndarray:
        return self.sides[:, 2]

    @property
    def curvatures(self) -> np.ndarray:
        return self.sides[:, 3]

    def then(self, others: "Offers") -> "Offers":
        sides, prices = (np.concatenate(pair) for pair in zip(self[1:], others[1:], strict=True))
        return Offers(self.trees + others.trees, sides, prices)


class SplitFinder:
    def __init__(self, quantities: Quantities) -> None:
        self._quantities = quantities
        self._plain = tuple(own.tree for own in quantities.plain)
        self._places = {tree.symbol: place for place, tree in enumerate(self._plain)}
        self._joined = lru_cache(8)(self._join)  # the columns and those kept are always among them
        self._set = lru_cache(MOST_SORTED)(self._new_set)

    def _join(self, trees: tuple[Node, ...]) -> tuple[Scan, np.ndarray]:
        kept = self._quantities.evolved
        scans = [(kept.get(tree) or self._quantities[tree]).scan for tree in trees]
        return joined_scans(scans), np.array([*map(self._quantities.prices, trees)])

    def _offers(self, trees: tuple[Node, ...], stakes: np.ndarray) -> Offers:
        if not trees:
            return Offers([], np.empty((0, 4)), np.empty((0, 3)))
        scan, prices = self._joined(trees)
        return Offers([*trees], best_cuts(scan, stakes), prices)

    def offers_of(self, trees: Sequence[Node], gains: np.ndarray) -> Offers:
        """The side of each that gains most. `gains` must be `exact`."""
        return self._offers(tuple(trees), stakes_of(gains, 0.0))

    def offers(
        self,
        gains: np.ndarray,
        curvatures: np.ndarray | float = 0.0,
        plain: bool = False,
        least_gain: float = 1.0,
        first: Sequence[Node] = (),
    ) -> Offers:
        """Of those `first`, the columns, sets of categories and, unless `plain`, those kept.

        Both arrays must be `exact`. A level must gain or lose `least_gain` to be in a set.
        """
        stakes = stakes_of(gains, curvatures)
        offers = self._offers(self._plain, stakes)
        if self._quantities.categories:
            offers = offers.then(self._sets(offers, stakes[-1], least_gain))
        if self._quantities.evolved and not plain:
            offers = offers.then(self._offers(tuple(self._quantities.evolved), stakes))
        return self._offers(tuple(first), stakes).then(offers) if first else offers

    def _sets(self, columns: Offers, totals: np.ndarray, least_gain: float) -> Offers:
        """For each category, its levels that gain, and those that lose.

        A set's sums are those of its levels, so its rows are not read unless it is chosen.
        """
        sums = columns.sides[:, 2:]
        by_place = np.where(columns.above[:, None], sums, totals - sums).tolist()
        (total, total_curvature), trees, sides, prices = totals.tolist(), [], [], []
        for levels in self._quantities.categories:
            own = {
                level: by_place[self._places[level]] for level in levels if level in self._places
            }
            for sign in 1, -1:
                chosen = tuple(level for level in own if sign * own[level][0] > least_gain)
                if len(chosen) > 1:
                    gain, curvature = map(sum, zip(*map(own.__getitem__, chosen), strict=True))
                    tree, price, place = self._set(chosen)
                    rest = 0, place, total - gain, total_curvature - curvature
                    sides.append((1, place, gain, curvature) if gain > total - gain else rest)
                    trees.append(tree)
                    prices.append(price)
        return Offers(trees, np.reshape(sides, (-1, 4)), np.reshape(prices, (-1, 3)))

    def _new_set(self, levels: tuple[int, ...]) -> tuple[Node, tuple[float, ...], int]:
        """With its prices, and the place of its last row of zero."""
        columns, tree = self._quantities.columns, joined("add", map(Variable, levels))
        ones = sum(np.count_nonzero(columns[level]) for level in levels)
        return tree, self._quantities.prices(tree), columns.shape[1] - ones - 1

    def prices(self, offers: Offers, in_use: Collection[Node]) -> np.ndarray:
        """What each adds to a rule that already has the quantities `in_use`."""
        trees, bounds, negations = offers.prices.T
        is_reused = [tree in in_use for tree in offers.trees]
        trees = np.where(is_reused, self._quantities.parsimony * tuning.REUSE_PRICE, trees)
        return trees + bounds + negations * ~offers.above

    def condition(self, offers: Offers, index: int, matters: np.ndarray) -> Inequality:
        """With its bound midway between the nearest of the rows that matter."""
        tree, values, order = self._quantities[offers.trees[index]][:3]
        is_above, place = map(int, offers.sides[index, :2].tolist())
        below, above = order[place::-1], order[place + 1 :]
        low, high = (values[rows[matters.take(rows).argmax()]] for rows in (below, above))
        return Inequality(tree, bool(is_above), float(low + high) / 2)
