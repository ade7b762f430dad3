"""Choose the conditions of a points table, as the terms of a logistic regression.

To add one, every quantity gets a rough best cut on the residuals. The best few are then scored at
each round bound, by a score test that allows for the other items. An item is revised by taking it
out and adding one again, and may then be on a quantity that is evolved for its place.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import BinaryProblem, differentiate, fit_weights, inner, new_slopes
from gpcore.expression.rounding import rounded
from gpcore.expression.tree import Node
from gpcore.search.forms.cuts import exact
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.points import tuning
from gpcore.search.points.bounds import Bounds, round_bounds
from gpcore.search.rules.clauses import Clause, Inequality
from gpcore.search.rules.effort import Effort
from gpcore.search.rules.evolution import SUMS, QuantityBreeder
from gpcore.search.rules.quantities import Quantities
from gpcore.search.rules.splits import SplitFinder
from gpcore.search.rules.tallying import condition_tree
from gpcore.search.rules.writing import spellings


class Indicator(NamedTuple):
    """A condition, and which of the points near the training rows meet it."""

    condition: Inequality
    met: np.ndarray  # 0 or 1
    price: float

    def negated(self) -> "Indicator":
        quantity, above, bound, _ = self.condition
        return Indicator(Inequality(quantity, not above, bound, above), 1 - self.met, self.price)


class Regression(NamedTuple):
    """Each of its indicators raises the log-odds."""

    indicators: tuple[Indicator, ...]
    weights: np.ndarray  # the intercept comes last
    scores: np.ndarray
    cost: float  # the loss and all prices; infinite if it breaks a limit


class PlainQuantities(Quantities):
    """Only those that can be worked out by hand, and mean the same in any units.

    That is a product of columns, their squares and their roots, such as `kg/m^2`, or else columns
    added and subtracted. The features in `codes`, such as a ticket's class, are in no product.
    """

    def __init__(
        self, sample: Sample, features: list[int], settings: FormSettings, codes: set[int]
    ) -> None:
        self._codes = codes
        super().__init__(sample, features, settings)

    def is_sound(self, tree: Node) -> bool:
        kinds = {"mul", "div", "square", "sqrt"}, {*SUMS, "abs"}
        is_plain = not tree.constants and any(own.issuperset(tree.operations) for own in kinds)
        is_plain &= all(own.size == 2 for own in tree.walk() if own.symbol in ("square", "sqrt"))
        is_plain &= kinds[1].issuperset(tree.operations) or self._codes.isdisjoint(tree.features)
        return is_plain and tree.size <= tuning.LONGEST_QUANTITY and super().is_sound(tree)


class ItemPrices(NamedTuple):
    unit: float
    columns: np.ndarray  # of using each at all


class ItemSearch:
    """`near` and `real` are the same quantities, on the `points` and on the training rows."""

    def __init__(
        self,
        points: Sample,
        near: Quantities,
        real: Quantities,
        breeder: QuantityBreeder,
        effort: Effort,
        prices: ItemPrices,
        max_nodes: int,
    ) -> None:
        self._rows, self._groups = BinaryProblem(points.targets[1], points.weights), points.groups
        self._near, self._real, self._breeder, self._effort = near, real, breeder, effort
        self._splitter = SplitFinder(near)
        self._prices, self._max_nodes = prices, max_nodes
        self._bins = lru_cache(2 * tuning.MOST_FEATURES)(self._bin)
        self._allows, self._size = lru_cache(None)(self._allow), lru_cache(None)(self._count_nodes)

    def fit(self, indicators: Sequence[Indicator], start: np.ndarray) -> Regression:
        ones = np.ones(len(self._rows.targets))
        columns = np.array([*(own.met - 0.5 for own in indicators), ones])  # alike if negated
        weights = fit_weights(self._rows, columns, 0 * ones, tuning.RIDGE, start)
        scores = (weights[:, None] * columns).sum(axis=0)
        loss = differentiate(self._rows, scores, new_slopes(len(ones)))
        loss += tuning.RIDGE * math.fsum(weights * weights) / 2
        falls = weights[:-1] < 0
        turned = [
            own.negated() if fall else own for own, fall in zip(indicators, falls, strict=True)
        ]
        weights = np.append(np.abs(weights[:-1]), weights[-1])
        return Regression(tuple(turned), weights, scores, round(loss + self.price(turned), 6))

    def price(self, indicators: Sequence[Indicator]) -> float:
        conditions = [own.condition for own in indicators]
        is_allowed = all(self._allows(own.quantity, own.above) for own in conditions)
        if not is_allowed or sum(map(self._size, conditions)) - 1 > self._max_nodes:
            return math.inf
        columns = self._columns(own.quantity for own in conditions)
        negated = sum(self._real.is_set(own.quantity) and not own.above for own in conditions)
        prices = [own.price for own in indicators] + self._prices.columns[[*columns]].tolist()
        return math.fsum(prices) + self._prices.unit * tuning.NEGATION_PRICE * negated

    def _columns(self, trees: Iterable[Node]) -> set[int]:
        return {int(self._groups[feature]) for tree in trees for feature in tree.features}

    def _allow(self, tree: Node, above: bool) -> bool:
        return self._real.knowledge.allows(Clause((Inequality(tree, above, 0.0),), (1,), 1), True)

    def _count_nodes(self, condition: Inequality) -> int:
        """With its points, their product and a plus."""
        return condition_tree(condition, self._real).size + 3

    def _bin(self, tree: Node) -> tuple[Bounds, np.ndarray]:
        """The quantity's bounds, and how many of them each point lies above."""
        if self._real.is_set(tree):
            bounds = Bounds(np.array([0.5]), np.array([0.5]), np.zeros(1))
        else:
            bounds = round_bounds(self._real.values(tree), self._real.is_date(tree))
        return bounds, bounds.middles.searchsorted(self._near[tree].values)

    def without(self, model: Regression, place: int) -> Regression:
        kept = model.indicators[:place] + model.indicators[place + 1 :]
        return self.fit(kept, np.delete(model.weights, place))

    def extended(self, model: Regression, also: Sequence[Node] = ()) -> Regression:
        """With the best indicator added, on one of the usual quantities or of those `also` given.

        It is as it was if none can be added.
        """
        _, residuals, curvatures = slopes = new_slopes(len(model.scores))
        differentiate(self._rows, model.scores, slopes)
        gains = exact(residuals)
        total, used = (
            curvatures.sum(),
            self._columns(o.condition.quantity for o in model.indicators),
        )
        offers = self._splitter.offers(gains, exact(curvatures), least_gain=1 / tuning.GAIN_SCALE)
        rough = {
            tree: gain**2 / (2 * curvature * (1 - curvature / total) + 1)
            - self._tree_price(tree, used)
            for tree, (above, place, gain, curvature) in zip(
                offers.trees, offers.sides.tolist(), strict=True
            )
            if place >= 0 and self._allows(tree, above > 0)
        }
        screened = sorted(rough, key=lambda tree: -round(rough[tree], 6))[: tuning.SCREENED]
        sums = np.vstack([residuals, curvatures, curvatures * _basis(model, curvatures)])
        found = [self._best_on(tree, sums, used) for tree in dict.fromkeys([*also, *screened])]
        best = sorted(filter(None, found), key=lambda own: -own[0])[: tuning.FITTED]
        start = np.insert(model.weights, -1, 0.0)
        trials = [self.fit([*model.indicators, new], start) for _, new in best]
        return min(
            (own for own in trials if own.cost < math.inf), key=lambda own: own.cost, default=model
        )

    def _tree_price(self, tree: Node, used: set[int] | None = None) -> float:
        """With that of its columns beyond those `used`, if any are given."""
        if self._real.is_set(tree):
            price = tuning.LEVEL_PRICE * (len(tree.features) - 1)
        else:
            joins = sum(name in SUMS for name in tree.operations)
            price = tuning.NODE_PRICE * (tree.size - 1) + tuning.SUM_PRICE * joins
            price += tuning.ROOT_PRICE * sum(name == "sqrt" for name in tree.operations)
        new = set() if used is None else self._columns([tree]) - used
        return self._prices.unit * (tuning.ITEM_PRICE + price) + math.fsum(
            self._prices.columns[[*new]]
        )

    def _best_on(
        self, tree: Node, sums: np.ndarray, used: set[int]
    ) -> tuple[float, Indicator] | None:
        """The indicator on this quantity that promises most beyond its price, and how much."""
        bounds, bins = self._bins(tree)
        count = len(bounds.values)
        below = np.array([np.bincount(bins, own, count + 1)[:-1] for own in sums]).cumsum(axis=1)
        pulls, spreads = below[0], below[1] - (below[2:] * below[2:]).sum(axis=0)
        prices = self._prices.unit * tuning.DIGIT_PRICE * bounds.fineness
        gains = pulls * pulls / (2 * (np.maximum(spreads, 0) + tuning.RIDGE)) - prices
        is_allowed = np.where(pulls < 0, self._allows(tree, True), self._allows(tree, False))
        is_allowed &= spreads > tuning.RIDGE / 10  # or the other items say the same
        if not is_allowed.any():
            return None
        best = int(np.where(is_allowed, gains.round(6), -np.inf).argmax())
        bound = float(bounds.values[best])
        above = Inequality(tree, True, bound if self._real.is_date(tree) else rounded(bound, 15))
        found = Indicator(above, 1.0 * (bins > best), self._tree_price(tree) + prices[best])
        return round(gains[best] - self._tree_price(tree, used), 6), found

    def revised(self, model: Regression, evolve: bool = False) -> Regression:
        """With each item replaced in turn, wherever that costs less. A new one goes last."""
        for _ in range(1 if evolve else tuning.MOST_SWEEPS):
            before = model
            for old in before.indicators:
                places = [
                    at for at, own in enumerate(model.indicators) if own.condition == old.condition
                ]
                if not places or not self._effort.proceed():
                    continue
                rest = self.without(model, places[0])
                also = self._evolved(rest, old, model.weights[places[0]]) if evolve else []
                trial = self.extended(rest, [old.condition.quantity, *also])
                if (
                    len(trial.weights) == len(model.weights)
                    and trial.cost < model.cost - tuning.LEAST_GAIN
                ):
                    model = trial
                    self._near.keep(trial.indicators[-1].condition.quantity)
            if model is before:
                break
        return model

    def _evolved(self, rest: Regression, old: Indicator, weight: float) -> list[Node]:
        """Quantities for the place of `old`, by what each point gains from such an item."""
        if self._real.is_set(tree := old.condition.quantity):
            return []
        share = inner(old.met, self._rows.weights) / math.fsum(self._rows.weights)
        losses = []
        for shift in -share * weight, (1 - share) * weight:
            differentiate(self._rows, rest.scores + shift, slopes := new_slopes(len(old.met)))
            losses.append(slopes.loss * self._rows.weights)
        gains = exact(tuning.GAIN_SCALE * (losses[0] - losses[1]))
        found = self._breeder.evolve([tree], [gains])
        spelled = dict.fromkeys(
            own for new in found if new.size > 1 for own in (*spellings(new), new)
        )
        return [own for own in spelled if own.features and self._real.is_sound(own)]


def _basis(model: Regression, curvatures: np.ndarray) -> np.ndarray:
    """The model's columns made orthonormal under these weights, by Gram and Schmidt."""
    basis: list[np.ndarray] = []
    for column in np.ones(len(curvatures)), *(own.met for own in model.indicators):
        for unit in basis:
            column = column - inner(column * curvatures, unit) * unit
        basis.append(column / math.sqrt(inner(column * curvatures, column) + 1e-9))
    return np.array(basis)
