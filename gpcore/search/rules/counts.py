"""Whole points for a few conditions, and the total that a row needs.

The rows are tallied by the pattern of conditions that they meet, so a set of points is scored on
a few hundred patterns at most.
"""

from itertools import combinations

import numpy as np

from gpcore.engine.evaluation import BLOCK_ROWS
from gpcore.engine.logistic import BinaryProblem, fit_weights
from gpcore.expression.evaluation import ArrayMaths
from gpcore.search.forms.cuts import exact
from gpcore.search.forms.tuning import CUT_RIDGE
from gpcore.search.rules import tuning
from gpcore.search.rules.clauses import Clause, Inequality, Rule, conditions_of
from gpcore.search.rules.covering import Covering, Workshop
from gpcore.search.rules.quantities import Quantities


def count_rule(search: Covering, workshop: Workshop) -> Rule:
    """Gather conditions, give them points and revise them, by turns while the cost falls."""
    best: Rule = ()
    for _ in range(tuning.MOST_SWEEPS):
        conditions = _gathered(search, workshop, conditions_of(best))
        if len(conditions) < 3 or not workshop.effort.proceed():
            break
        clause = fit_points(workshop.quantities, conditions, *search.weights)
        if len(clause.conditions) < 2:
            break
        rule = search.revise_clause((clause,), 0, evolve=bool(best))
        if search.cost(rule) >= search.cost(best):
            break
        best = rule
        if not workshop.effort.is_promising(best):
            break
    return tuple(best[0].alternatives()) if best else ()


def _gathered(
    search: Covering, workshop: Workshop, conditions: list[Inequality]
) -> list[Inequality]:
    """Add conditions that tell the labels apart among rows that agree on all the others."""
    hits, weights = search.weights[0], search.weights.sum(axis=0)
    while len(conditions) < tuning.MOST_ITEMS:
        codes = patterns(workshop.quantities, conditions)
        in_use = {own.quantity for own in conditions}
        means = (np.bincount(codes, hits) / (np.bincount(codes, weights) + 1e-9))[codes]
        gains, curvatures = exact(hits - means * weights), exact(weights * means * (1 - means))
        so_far = Clause(tuple(conditions), (1,) * len(conditions), 1)
        offers = workshop.splitter.offers(gains, curvatures, plain=True)
        spreads = offers.curvatures * (1 - offers.curvatures / (curvatures.sum() + 1e-9))
        prices = tuning.ITEM_SHARE * search.prices(offers, so_far, in_use)
        profits = offers.gains**2 / (spreads + CUT_RIDGE) / 2 - prices
        if profits.max(initial=0) <= 0:
            break
        best = workshop.splitter.condition(offers, int(profits.argmax()), curvatures > 0)
        conditions = [*conditions, best]
    return conditions


def patterns(quantities: Quantities, conditions: list[Inequality]) -> np.ndarray:
    """For each row, a bit for each condition that it meets."""
    bits = tuple(1 << place for place in range(len(conditions)))
    return quantities.totals(Clause(tuple(conditions), bits))


def fit_points(
    quantities: Quantities,
    conditions: list[Inequality],
    hits: np.ndarray,
    misses: np.ndarray,
) -> Clause:
    """The clause of least description length. A condition that earns no points is left out.

    Points start in proportion to a logistic regression's weights, and then move by one, alone or in
    pairs, while that helps. `hits` and `misses` are the rows' weights in and out of the class.
    """
    count, codes = len(conditions), patterns(quantities, conditions)
    tallies = np.array([np.bincount(codes, own, 1 << count) for own in (hits, misses)])
    seen = np.flatnonzero(tallies.any(axis=0))
    tallies, met = tallies[:, seen], seen >> np.arange(count)[:, None] & 1
    prices = np.array([quantities.condition_price(c.quantity, c.above, set()) for c in conditions])

    def best_of(options: np.ndarray) -> tuple[float, np.ndarray, int]:
        losses = _losses(options @ met, tallies)
        used = options > 0
        costs = losses.min(axis=1) + (used * prices).sum(axis=1) + options.sum(axis=1) / 100
        costs += quantities.parsimony * tuning.POINT_PRICE * used.sum(1) * (options.max(1) > 1)
        best = int(costs.round(6).argmin())
        return round(costs[best], 6), options[best], int(losses[best].argmin()) + 1

    cost, points, need = best_of(_in_proportion(_effects(met, tallies)))
    singles = [sign * step for step in np.eye(count, dtype=np.int64) for sign in (1, -1)]
    steps = np.array(singles + [a + b for a, b in combinations(singles, 2)])
    while True:
        near = np.vstack([(points + steps).clip(0, tuning.MOST_POINTS), _in_proportion(points)])
        if (moved := best_of(near))[0] >= cost:
            break
        cost, points, need = moved
    kept = np.flatnonzero(points).tolist()
    return Clause(tuple(conditions[place] for place in kept), tuple(points[kept].tolist()), need)


def _effects(met: np.ndarray, tallies: np.ndarray) -> np.ndarray:
    """Each condition's weight in a logistic regression, or zero if that is negative."""
    padding = 0, -met.shape[1] % BLOCK_ROWS
    columns = np.pad(np.vstack([met, np.ones(met.shape[1])]), ((0, 0), padding))
    totals = tallies.sum(axis=0)
    rows = BinaryProblem(np.pad(tallies[0] / totals, padding), np.pad(totals, padding))
    offset, start = np.zeros(columns.shape[1]), np.zeros(len(columns))
    return np.maximum(fit_weights(rows, columns, offset, tuning.POINTS_RIDGE, start)[:-1], 0)


def _in_proportion(effects: np.ndarray) -> np.ndarray:
    """Sets of whole points at each scale, with or without the faintest conditions."""
    scales = np.arange(1, tuning.MOST_POINTS + 0.1, 0.25)[:, None]
    points = np.rint(effects / (effects.max() + 1e-12) * scales).astype(np.int64)
    return np.vstack([points, np.maximum(points, 1), np.maximum(points - 1, effects > 0)])


def _losses(totals: np.ndarray, tallies: np.ndarray) -> np.ndarray:
    """For each row of totals by pattern, the log loss if 1, 2, and so on points are needed."""
    width = int(totals.max()) + 2
    cells = (totals + width * np.arange(len(totals))[:, None]).ravel()
    sums = [np.bincount(cells, np.tile(own, len(totals)), width * len(totals)) for own in tallies]
    below = np.reshape(sums, (2, -1, width)).cumsum(axis=2)
    sides = np.array([below, below[:, :, -1:] - below])
    shares = (sides + 0.5) / (sides.sum(axis=1, keepdims=True) + 1)
    return -(sides * ArrayMaths().log(shares)).sum(axis=(0, 1)).round(6)
