"""Rules for all classes at once: an ordered list of clauses, or grades of one quantity."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gpcore.engine.jit import entry
from gpcore.expression.tree import Node, Variable
from gpcore.search.forms.cuts import exact
from gpcore.search.rules import tuning
from gpcore.search.rules.clauses import Clause, Inequality, Rule, conditions_of, with_clause
from gpcore.search.rules.covering import Covering, Workshop
from gpcore.search.rules.quantities import Quantities, log


class Labels:
    """Scores a list, in which a row takes the probabilities of the first clause that it meets."""

    def __init__(self, quantities: Quantities, weights: np.ndarray) -> None:
        """`weights` is (classes, rows): a row's weight under its class, and otherwise 0."""
        self.quantities, self.weights = quantities, weights
        self.classes, self.row_weights = weights.argmax(axis=0), weights.sum(axis=0)

    def tallies(self, rule: Rule) -> list[list[float]]:
        """The weight of each class in each clause, and last in the rows left over."""
        left, passed = np.ones(len(self.classes), bool), np.zeros(len(self.classes), np.uint16)
        for clause in rule:
            left &= ~self.quantities.covered(clause)
            passed += left
        count = len(self.weights)
        cells = count * passed + self.classes
        sums: np.ndarray = np.bincount(cells, self.row_weights, count * (len(rule) + 1))
        return sums.reshape(-1, count).tolist()

    def loss(self, rule: Rule) -> float:
        loss, prior = 0.0, 1 / len(self.weights)
        for tally in self.tallies(rule):
            total = sum(tally) + 1
            loss -= sum(own * log((own + prior) / total) for own in tally if own)
        return loss

    def cost(self, rule: Rule) -> float:
        return round(self.loss(rule) + self.quantities.price(rule), 6)

    def covering(self, workshop: Workshop, label: int, rows: np.ndarray | bool = True) -> Covering:
        hits = self.weights[label] * rows
        return Covering(workshop, np.array([hits, self.row_weights * rows - hits]), label)


def ordered_list(
    labels: Labels, workshop: Workshop, rules: dict[int, Rule], by_yield: bool, is_draft: bool
) -> Rule:
    """Take the class whose rule is best, set its rows aside, and revise the others' rules.

    `rules` has each class's rule against all the rest. The best is the one that costs least, or,
    `by_yield`, that explains most for its price. The last class is what is left over.
    A draft revises each rule only once, as it is taken, and evolves nothing.
    """
    listed: Rule = ()
    left, rules = np.ones(labels.weights.shape[1], bool), dict(rules)

    def burden(search: Covering, rule: Rule) -> float:
        loss, price = search.loss(rule), labels.quantities.price(rule)
        gain = search.loss(()) - loss
        if gain <= 0:
            return np.inf
        return (price / gain if by_yield else price + loss) * (1 + loss / gain)

    while len(rules) > 1:
        searches = {label: labels.covering(workshop, label, left) for label in rules}
        for label, search in searches.items() if listed and not is_draft else ():
            starts = search.revise(rules[label], evolve=False), ()
            rules[label] = min((search.cover(own, np.inf) for own in starts), key=search.cost)
        label = min(rules, key=lambda label: burden(searches[label], rules[label]))
        search, rule = searches[label], rules.pop(label)
        rule = search.revise(rule, evolve=False) if is_draft else search.polish(rule, np.inf)
        for clause in search.by_certainty(rule):
            rows = left & labels.quantities.covered(clause)
            if (labels.weights @ rows).argmax() == label:
                listed, left = (*listed, clause), left ^ rows
    return _reordered(listed, labels)


def _reordered(rule: Rule, labels: Labels) -> Rule:
    """With each clause in turn moved up to where the list costs least."""
    for place in range(1, len(rule)):
        clause, others = rule[place], with_clause(rule, place)
        moved = min(((*others[:at], clause, *others[at:]) for at in range(place)), key=labels.cost)
        if labels.cost(moved) < labels.cost(rule) - tuning.LEAST_PROGRESS:
            rule = moved
    return rule


@entry
def _lay_bands(
    labels: np.ndarray,
    penalties: np.ndarray,
    ends: np.ndarray,
    price: float,
    costs: np.ndarray,
    sources: np.ndarray,
    bands: np.ndarray,
) -> None:
    """Fill `bands` with the class of each sorted row's band, by Viterbi's algorithm.

    A row in another class's band costs its penalty, and a new band costs `price`.
    """
    best = 0
    for row in range(len(labels)):
        switch = costs[best] + price if row and ends[row - 1] else np.inf
        source = best
        for band in range(len(costs)):
            sources[row, band] = source if switch < costs[band] else band
            costs[band] = min(switch, costs[band]) + penalties[row] * (band != labels[row])
        best = 0
        for band in range(len(costs)):
            if costs[band] < costs[best]:
                best = band
    for row in range(len(labels) - 1, -1, -1):
        bands[row] = best
        best = sources[row, best]


def _bands(labels: Labels, tree: Node) -> tuple[Rule, list[int]]:
    """The quantity's grades as clauses `quantity < bound` by rising bound, and each one's class."""
    quantity, (n_classes, n_rows) = labels.quantities[tree], labels.weights.shape
    order, bands = quantity.order, np.empty(n_rows, np.int64)
    penalties, price = tuning.STRAY_PRICE * labels.row_weights[order], tuning.BAND_PRICE
    scratch = np.zeros(n_classes), np.empty((n_rows, n_classes), np.int64)
    _lay_bands(labels.classes[order], penalties, quantity.ends, price, *scratch, bands)
    lasts, values = np.flatnonzero(np.diff(bands)), quantity.values[quantity.order]
    bounds = ((values[lasts] + values[lasts + 1]) / 2).tolist()
    rule = tuple(Clause().also(Inequality(tree, False, bound)) for bound in bounds)
    return rule, bands[[*lasts, -1]].tolist()


def grades(labels: Labels, workshop: Workshop, goal: float) -> Rule:
    """Bands of the known quantity that suits them best, evolved further for their bounds.

    That stops once their loss falls too slowly to reach `goal`.
    """
    quantities, weights = labels.quantities, labels.weights

    def best_of(trees: Sequence[Node]) -> tuple[Rule, list[int]]:
        options = (_bands(labels, tree) for tree in trees)
        short = (own for own in options if len(own[0]) <= 2 * len(weights))
        return min(short, key=lambda own: labels.cost(own[0]), default=((), []))

    def evolved(rule: Rule, classes: list[int]) -> Rule:
        while rule:
            sides = [weights[high] - weights[low] for low, high in pairwise(classes)]
            gains = [exact(tuning.STRAY_PRICE * own) for own in sides]
            tree = rule[0].conditions[0].quantity
            for clause, own in zip(rule, gains, strict=True):
                workshop.effort.inspect(quantities[tree], clause.conditions[0], own)
            stride = math.ceil(len(gains) / tuning.MOST_EVOLVED_BOUNDS)
            better = best_of(workshop.breeder.evolve([tree], gains[stride // 2 :: stride]))
            if (gain := labels.cost(rule) - labels.cost(better[0])) <= 0:
                break
            rule, classes = better
            if labels.loss(rule) - tuning.ROUNDS_AHEAD * gain > goal:
                break
        return rule

    # The known quantities were evolved for one bound, so the best column gets a fresh start too.
    columns = [Variable(feature) for feature in quantities.numbers]
    starts = best_of(list(quantities.evolved)), best_of(columns)
    workshop.effort.renew()
    return min((evolved(*start) for start in starts), key=labels.cost)


def as_grades(rule: Rule, labels: Labels) -> Rule:
    """The bands of many classes by rising bound, if all conditions are on one quantity."""
    conditions = conditions_of(rule)
    trees = {condition.quantity for condition in conditions}
    if len(labels.weights) == 2 or len(trees) != 1 or labels.quantities.is_set(*trees):
        return rule
    ends = sorted({(own.bound, own.is_closed != own.above) for own in conditions})
    return tuple(Clause().also(Inequality(conditions[0].quantity, False, *end)) for end in ends)
