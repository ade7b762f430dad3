"""One class's rule: clauses that cover its rows, at the least description length.

The description length, or cost, is the rule's price plus the log loss of the labels, where each
clause and the rows left over have a probability of their own. Every move only proposes a rule,
which is kept if it costs less.

- **Grow** a clause, one condition at a time, by the information gain among the rows that it covers.
- **Revise** a condition: with all else fixed, choose or evolve its quantity again, or drop it.
- **Rebuild:** take a clause out, and cover its rows afresh from the plain columns.
"""

from typing import Any, NamedTuple

import numpy as np

from gpcore.expression.tree import Node
from gpcore.model.rules import MAX_CLAUSES
from gpcore.search.forms.cuts import exact
from gpcore.search.forms.settings import FormSettings
from gpcore.search.rules import tuning
from gpcore.search.rules.clauses import Clause, Inequality, Rule, conditions_of, with_clause
from gpcore.search.rules.effort import Effort
from gpcore.search.rules.evolution import QuantityBreeder
from gpcore.search.rules.quantities import Quantities, log
from gpcore.search.rules.splits import Offers, SplitFinder


class Workshop(NamedTuple):
    """What the searches for all classes share."""

    quantities: Quantities
    splitter: SplitFinder
    breeder: QuantityBreeder
    effort: Effort
    settings: FormSettings

    def has_room_for(self, rule: Rule, n_nodes: int) -> bool:
        most_terms = self.settings.max_terms or n_nodes
        fits = len(conditions_of(rule)) <= most_terms and n_nodes <= self.settings.max_nodes
        return not rule or (fits and len(rule) <= MAX_CLAUSES)


def share(hits: Any, misses: Any) -> Any:
    """The probability of a hit, by the estimate of Krichevsky and Trofimov."""
    return (hits + 0.5) / (hits + misses + 1)


def log_loss(hits: Any, misses: Any) -> Any:
    """Of numbers, or of arrays of them."""
    return -hits * log(share(hits, misses)) - misses * log(share(misses, hits))


def _best(profits: np.ndarray) -> int | None:
    return int(profits.argmax()) if np.isfinite(profits).any() else None


class Covering:
    """The search for one class. Rows that it is not asked about have a weight of zero."""

    least_share = 0.0  # of hits in a clause
    least_profit = 0.0  # of a condition, while a clause grows

    def __init__(self, workshop: Workshop, weights: np.ndarray, label: int) -> None:
        """`weights` has a row for those of the class `label`, and one for the others."""
        self._workshop, self._quantities = workshop, workshop.quantities
        self._splitter, self._effort = workshop.splitter, workshop.effort
        self.weights, self.label = weights, label
        self._covers: dict[Clause, tuple[np.ndarray, float]] = {}
        self._costs: dict[Rule, float] = {}
        self._evolved: set[tuple[object, ...]] = set()
        # Sweeps go on until nothing changes, so half of their steps are repeats. A step's key is
        # the rule, the clause's place, the number of kept quantities, and any condition's slot.
        self._steps: dict[tuple[object, ...], Rule] = {}

    def cost(self, rule: Rule) -> float:
        if rule not in self._costs:
            fits = self._workshop.has_room_for(rule, self._quantities.least_size(rule))
            fits = fits and all(map(self._allows, rule))
            cost = self.loss(rule) + self._quantities.price(rule) if fits else np.inf
            self._costs[rule] = round(cost, 6)
        return self._costs[rule]

    def _allows(self, clause: Clause) -> bool:
        return self._quantities.knowledge.allows(clause, self.label == 1)

    def prices(self, offers: Offers, clause: Clause, in_use: set[Node]) -> np.ndarray:
        """Infinite for a side that does not exist, or that the constraints keep from the clause."""
        is_allowed = offers.exists
        if self._quantities.knowledge.is_active:
            sides = zip(offers.trees, offers.above.tolist(), strict=True)
            joined = (clause.also(Inequality(tree, above, 0.0)) for tree, above in sides)
            is_allowed &= np.fromiter(map(self._allows, joined), bool)
        return np.where(is_allowed, self._splitter.prices(offers, in_use), np.inf)

    def loss(self, rule: Rule) -> float:
        """A row takes the probability of the surest clause that it meets."""
        left, tallies = np.ones(self.weights.shape[1], bool), []
        for clause in self.by_certainty(rule):
            rows = self._cover(clause)[0] & left
            tallies.append(self._tally(rows))
            left ^= rows
        rest, loss = self._tally(left), 0.0
        least = max(share(*rest), self.least_share)
        for own in tallies:
            if share(*own) > least:
                loss += log_loss(*own)
            else:  # a clause may only speak for the class
                rest = [rest[0] + own[0], rest[1] + own[1]]
        return loss + log_loss(*rest)

    def by_certainty(self, rule: Rule) -> Rule:
        return tuple(sorted(rule, key=lambda clause: -self._cover(clause)[1]))

    def _cover(self, clause: Clause) -> tuple[np.ndarray, float]:
        """The rows that meet the clause, and the share of hits among them."""
        if clause not in self._covers:
            rows = self._quantities.covered(clause)
            self._covers[clause] = rows, share(*self._tally(rows))
        return self._covers[clause]

    def _tally(self, rows: np.ndarray) -> list[float]:
        return (self.weights @ rows).tolist()

    def _uncovered(self, rule: Rule) -> np.ndarray:
        left = np.ones(self.weights.shape[1], bool)
        for clause in rule:
            left &= ~self._cover(clause)[0]
        return left

    def _cheapest(self, *rules: Rule) -> Rule:
        return min(rules, key=self.cost)

    def cover(self, rule: Rule, goal: float, plain: bool = False) -> Rule:
        """Add clauses while they pay, and while the loss can still fall to `goal` at that rate."""
        gains = [np.inf]  # the first clause may be the least of them
        while self._effort.proceed():
            longer = self._with_new_clause(rule, plain)
            if self.cost(longer) >= self.cost(rule):
                break
            longer = self.revise(longer, evolve=False)
            gains, rule = [gains[-1], self.cost(rule) - self.cost(longer)], longer
            is_blunt = len(rule) >= tuning.BLUNT_CLAUSES and not self._effort.is_promising(rule)
            if is_blunt or self.loss(rule) - tuning.CLAUSES_AHEAD * max(gains) > goal:
                break
        return rule

    def _with_new_clause(self, rule: Rule, plain: bool) -> Rule:
        """It is grown among the rows left over, or else as the purer part of an impure clause."""
        impure = [clause for clause in rule if self._cover(clause)[1] < tuning.IMPURE]
        left = self._uncovered(tuple(clause for clause in rule if clause not in impure))
        for seed in [*impure, Clause()]:
            rows = left & self._cover(seed)[0] if seed.conditions else self._uncovered(rule)
            clause = self._grow(seed, rows, rule, plain)
            if clause != seed:
                longer = self.revise_clause((*rule, clause), len(rule), evolve=True)
                longer = self._without_idle_clauses(longer)
                if self.cost(longer) < self.cost(rule):
                    return longer
        return rule

    def _grow(self, clause: Clause, rows: np.ndarray, rule: Rule, plain: bool = False) -> Clause:
        """The first condition need not pay, since it may only matter with the second."""
        in_use = {condition.quantity for condition in conditions_of((*rule, clause))}
        while len(clause.conditions) < tuning.MOST_CONDITIONS:
            profit, condition = self._best_split(clause, rows, in_use, plain)
            if condition is None or (profit <= self.least_profit and clause.conditions):
                break
            clause, rows = clause.also(condition), rows & self._quantities.met(condition)
            in_use.add(condition.quantity)
        return clause

    def _best_split(
        self, clause: Clause, rows: np.ndarray, in_use: set[Node], plain: bool
    ) -> tuple[float, Inequality | None]:
        """The condition with the most information gain beyond its price, and that profit."""
        hits, misses = self._tally(rows)
        if min(hits, misses) <= 0:
            return 0.0, None
        own, mean, before = self.weights * rows, hits / (hits + misses), log_loss(hits, misses)
        weights, variance = own[0] + own[1], mean * (1 - mean)

        gains = exact(own[0] - mean * weights)
        offers = self._splitter.offers(gains, exact(weights * variance), plain)
        counts = np.minimum(offers.curvatures / variance, hits + misses)
        inside = np.minimum(np.clip(offers.gains + mean * counts, 0, hits), counts)
        sides = np.array([inside, hits - inside])
        others = np.array([counts - inside, np.maximum(misses - counts + inside, 0)])
        after = log_loss(sides, others).sum(axis=0)
        profits = before - after - self.prices(offers, clause, in_use)
        if (best := _best(profits)) is None:
            return 0.0, None
        return profits[best], self._splitter.condition(offers, best, weights > 0)

    def revise(self, rule: Rule, evolve: bool = True) -> Rule:
        """Revise every clause in turn, until nothing changes."""
        for _ in range(tuning.MOST_SWEEPS):
            before = rule = self._without_idle_clauses(rule)
            for place in range(len(rule)):
                rule = self.revise_clause(rule, place, evolve)
            if (
                self.cost(rule) > self.cost(before) - tuning.LEAST_PROGRESS
                or not self._effort.proceed()
            ):
                break
        return self._without_idle_clauses(rule)

    def _without_idle_clauses(self, rule: Rule) -> Rule:
        for place in reversed(range(len(rule))):
            rule = self._cheapest(with_clause(rule, place), rule)
        return rule

    def revise_clause(self, rule: Rule, place: int, evolve: bool) -> Rule:
        """Revise its conditions from the last to the first, and then see if it needs another."""
        for evolving in (False, True, True)[: 1 + 2 * evolve]:
            count = len(rule[place].conditions)
            for slot in reversed(range(count)):
                rule = self._cheapest(rule, self._revised(rule, place, slot, evolving))
            if evolving and len(rule[place].conditions) == count:
                break  # otherwise, those that are left now answer for more rows
        return self._narrowed(rule, place) if rule[place].is_all_of else rule

    def _narrowed(self, rule: Rule, place: int) -> Rule:
        """With more conditions in this clause, if they pay."""
        if (key := (rule, place, len(self._quantities.evolved))) not in self._steps:
            clause, others = rule[place], with_clause(rule, place)
            narrower = self._grow(clause, self._cover(clause)[0] & self._uncovered(others), rule)
            self._steps[key] = self._cheapest(rule, with_clause(rule, place, narrower))
        return self._steps[key]

    def stakes(self, rule: Rule, place: int, slot: int) -> np.ndarray:
        """What each row gains by meeting one condition, with all probabilities held fixed."""
        clause, others = rule[place], with_clause(rule, place)
        totals = self._quantities.totals(clause.given(slot))
        pivotal = (totals < clause.need) & (totals >= clause.need - clause.points[slot])
        sure = self._cover(clause)[1]
        rivals = tuple(own for own in others if self._cover(own)[1] > tuning.RIVAL_SHARE * sure)
        left = self._uncovered(rivals)
        inside = min(share(*self._tally(self._cover(clause)[0] & left)), tuning.SUREST)
        outside = share(*self._tally(self._uncovered(rule)))
        outside = max(outside, (1 - tuning.SUREST) * inside)
        if inside <= outside:
            return np.zeros(len(left))
        hit, miss = log(inside / outside), log((1 - inside) / (1 - outside))
        return exact((self.weights[0] * hit + self.weights[1] * miss) * (pivotal & left))

    def _revised(self, rule: Rule, place: int, slot: int, evolve: bool) -> Rule:
        """The rule with the best condition in this slot, or with none."""
        if evolve and self._effort.credit >= 1:
            return self._choose(rule, place, slot, evolve=True)
        if (key := (rule, place, len(self._quantities.evolved), slot)) not in self._steps:
            self._steps[key] = self._choose(rule, place, slot, evolve=False)
        return self._steps[key]

    def _choose(self, rule: Rule, place: int, slot: int, evolve: bool) -> Rule:
        quantities, clause, gains = self._quantities, rule[place], self.stakes(rule, place, slot)
        current, rest = clause.conditions[slot], clause.given(slot)
        in_use = {own.quantity for own in conditions_of(with_clause(rule, place, rest))}

        offers = self._splitter.offers(gains, first=[current.quantity])
        profits = offers.gains - self.prices(offers, rest, in_use)
        if evolve and _best(profits) is not None:
            context = current.quantity, *(own.quantity for own in rest.conditions)
            bred = self._splitter.offers_of(self._evolve(offers, profits, gains, context), gains)
            offers = offers.then(bred)
            profits = np.append(profits, bred.gains - self.prices(bred, rest, in_use))
        best = _best(profits)
        if rest.need > 0 and (best is None or gains.sum() >= profits[best]):
            return with_clause(rule, place, rest)
        if best is None:
            return rule
        condition = self._splitter.condition(offers, best, gains != 0)
        quantities.keep(condition.quantity)
        self._effort.inspect(quantities[condition.quantity], condition, gains)
        return with_clause(rule, place, clause.replacing(slot, condition))

    def _evolve(
        self, offers: Offers, profits: np.ndarray, gains: np.ndarray, context: tuple[Node, ...]
    ) -> list[Node]:
        """Descendants of the best quantities, unless much the same rows were tried before."""
        quantities, breeder = self._quantities, self._workshop.breeder
        key = *context, int(np.count_nonzero(gains > 0) ** 2).bit_length()  # to within 40%
        ranked = np.argsort(-profits, kind="stable")[: np.isfinite(profits).sum()].tolist()
        best = ranked[0]  # if it is short and misses less than its price, no child can do better
        is_perfect = offers.gains[best] + offers.prices[best, 0] > gains[gains > 0].sum()
        if key in self._evolved or (is_perfect and offers.trees[best].depth <= 1):
            return []
        self._evolved.add(key)
        trees = dict.fromkeys(offers.trees[index] for index in ranked)
        founders = [tree for tree in trees if not quantities.is_set(tree)]
        return breeder.evolve(founders[: tuning.PARENTS], [gains])

    def polish(self, rule: Rule, goal: float) -> Rule:
        """Leave the local optimum: one quantity may stand for two conditions, or for two causes."""
        rule, tried = self.revise(rule), set[Clause]()
        for _ in range(tuning.MOST_REBUILDS):
            if not (left := [own for own in rule if own not in tried]):
                break
            tried.add(clause := left[0])
            if any(own.quantity.size > 1 for own in clause.conditions):
                rebuilt = self.cover(with_clause(rule, rule.index(clause)), goal, plain=True)
                if self.cost(rebuilt) < self.cost(rule) - tuning.LEAST_PROGRESS:
                    rule = self.revise(rebuilt)
        return self._shared(self.cover(rule, goal))

    def _shared(self, rule: Rule) -> Rule:
        """Try one quantity, evolved for them all, in the conditions that read the same columns."""
        places: dict[tuple[int, ...], list[tuple[int, int]]] = {}
        for place, clause in enumerate(rule):
            for slot, (tree, *_) in enumerate(clause.conditions):
                if tree.size > 1 and not self._quantities.is_set(tree):
                    places.setdefault(tuple(tree.features), []).append((place, slot))
        for own in places.values():
            if len(own) > 1:
                gains = [self.stakes(rule, *where) for where in own]
                founders = [rule[place].conditions[slot].quantity for place, slot in own]
                trees = self._workshop.breeder.evolve(founders, gains)
                rule = self._cheapest(rule, *(self._put(rule, t, own, gains) for t in trees))
        return rule

    def _put(
        self, rule: Rule, tree: Node, places: list[tuple[int, int]], gains: list[np.ndarray]
    ) -> Rule:
        for (place, slot), own in zip(places, gains, strict=True):
            if (offers := self._splitter.offers_of([tree], own)).exists[0]:
                clause = rule[place].replacing(slot, self._splitter.condition(offers, 0, own != 0))
                rule = with_clause(rule, place, clause)
        return rule


class PureCovering(Covering):
    """Bolder: a clause grows until it is pure, and is then cut back.

    On a small table, a clause such as three in a row may only pay once the others are found.
    """

    least_share, least_profit = tuning.PURE, -np.inf

    def __init__(self, search: Covering) -> None:
        super().__init__(search._workshop, search.weights * tuning.BOLDNESS, search.label)
