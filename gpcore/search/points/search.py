"""From training rows to points tables of one item, of two, and so on.

1. Label points near the training rows with the teacher's probabilities, as for a sum.
2. Add one item at a time to a logistic regression on those, and revise all items after each.
3. Round each regression's weights to small whole points.
4. Fit the risk at each total, and count its rows, on the whole table.
"""

import math
from functools import partial

import numpy as np

from gpcore.engine.logistic import BinaryProblem, differentiate, fit_weights, new_slopes
from gpcore.engine.reductions import LANES
from gpcore.expression.evaluation import evaluate
from gpcore.model.calibration import fit_line
from gpcore.model.formula import Scorer, lists_of
from gpcore.model.rules import MAX_CLAUSES, MAX_ITEMS, Item, Points, Verdict, totals_of
from gpcore.search.forms.candidates import (
    Candidate,
    SearchResult,
    Work,
    best_constant,
    front_through,
    scored,
)
from gpcore.search.forms.evidence import noise_chances
from gpcore.search.forms.history import Watch
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import Problem
from gpcore.search.points import tuning
from gpcore.search.points.items import ItemPrices, ItemSearch, PlainQuantities, Regression
from gpcore.search.rules.effort import Effort
from gpcore.search.rules.evolution import QuantityBreeder
from gpcore.search.rules.quantities import log
from gpcore.search.rules.tallying import SCORE_DECIMALS, condition_tree
from gpcore.search.sums.search import distilled_points, looks_like_chance
from gpcore.search.task import Proceed


def find_points(
    problem: Problem, random: np.random.Generator, proceed: Proceed, watch: Watch
) -> SearchResult:
    """The front of points tables for two classes, from a constant on."""
    training, settings = problem.training, problem.settings
    points, constant = distilled_points(problem, random), best_constant(training)
    features = sorted(
        np.argsort(-problem.evidence[0], kind="stable")[: tuning.MOST_FEATURES].tolist()
    )
    codes = {f for f in features if len(np.unique(training.columns[f])) < tuning.FEWEST_VALUES}
    near, real = (PlainQuantities(own, features, settings, codes) for own in (points, training))
    effort = Effort(near, tuning.CREDIT * settings.effort * settings.breed, 0, True, proceed)
    unit = settings.parsimony * (tuning.UNIT + tuning.UNIT_SHARE * constant.loss(training))
    noise = settings.parsimony * tuning.COLUMN_PENALTY * noise_chances(training, problem.evidence)
    breeder = QuantityBreeder(near, effort, ())
    search = ItemSearch(
        points, near, real, breeder, effort, ItemPrices(unit, noise), settings.max_nodes
    )

    def table(model: Regression) -> Candidate:
        whole = whole_points(model, points, unit * tuning.POINT_PRICE)
        conditions = (condition_tree(own.condition, real) for own in model.indicators)
        items = [item for item in map(Item, whole, conditions) if item.points]
        items.sort(key=lambda item: (-item.points, item.condition.features))
        return scored((Scorer((_with_risks(items, problem),)),), training)

    models = [search.fit((), np.zeros(1))]
    for _ in range(min(settings.max_terms or tuning.USUAL_ITEMS, MAX_ITEMS)):
        longer = search.extended(models[-1])
        if longer is models[-1] or (len(models) > 1 and not effort.proceed()):
            break
        longer = search.revised(longer)
        if (evolved := search.revised(longer, evolve=True)) is not longer:
            longer = search.revised(evolved)
        if longer.cost >= models[-1].cost and len(models) > 1:
            break
        models.append(longer)
        watch(Work(near.evaluations, near.rows_evaluated), partial(table, longer))
    tables = map(table, models[1:])  # of which one may not rise on the real rows
    found = [constant, *(own for own in tables if _rises(own))]
    chosen = constant if looks_like_chance(constant, problem, random) else found[-1]
    work = Work(near.evaluations, near.rows_evaluated)
    return SearchResult(chosen, front_through(chosen, found), training, work)


def _rises(candidate: Candidate) -> bool:
    (table,) = lists_of(candidate.scorers)
    return table.scores[-1] > table.scores[0]


def whole_points(model: Regression, sample: Sample, price: float) -> list[int]:
    """The best of the weights' roundings at each scale, moved by one point while that pays.

    Their sum is at most `MAX_CLAUSES`, so that each total has a row of the table.
    """
    met, weights = np.array([own.met for own in model.indicators], np.int64), model.weights[:-1]
    costs: dict[tuple[int, ...], float] = {}

    def cost(points: tuple[int, ...]) -> float:
        if (
            min(points) < 0
            or max(points) > tuning.MOST_POINTS
            or not 0 < sum(points) <= MAX_CLAUSES
        ):
            return math.inf
        if points not in costs:
            costs[points] = round(
                _loss_by_total(np.array(points) @ met, sample) + price * sum(points), 6
            )
        return costs[points]

    scales = np.arange(1, tuning.MOST_POINTS + 0.5, 0.25)[:, None] / (weights.max() + 1e-12)
    best = min(map(tuple, np.rint(scales * weights).astype(int).tolist()), key=cost)
    steps = np.vstack([np.eye(len(weights), dtype=int), -np.eye(len(weights), dtype=int)])
    while cost(moved := min(map(tuple, (best + steps).tolist()), key=cost)) < cost(best):
        best = moved
    return list(best)


def _loss_by_total(totals: np.ndarray, sample: Sample) -> float:
    """That of a logistic regression on the total."""
    size = LANES * (MAX_CLAUSES // LANES + 1)
    hits, weights = (
        np.bincount(totals, own * sample.weights, size) for own in (sample.targets[1], 1)
    )
    rows = BinaryProblem(hits / (weights + 1e-300), weights)
    columns = np.array([np.arange(size) - float(totals.mean()), np.ones(size)])
    slope, height = fit_weights(rows, columns, np.zeros(size), 1e-3, np.zeros(2))
    return differentiate(rows, slope * columns[0] + height, new_slopes(size))


def _with_risks(items: list[Item], problem: Problem) -> Points:
    """A row for each total. At each end, one stands for those that the rows cannot tell apart:
    totals that none of them has, and risks nearer to 0 or 1 than one row in all.
    """
    total = Points.of(items, [0], ()).total
    seen = np.concatenate([evaluate(total, block.features) for block in problem.blocks()])
    is_hit = problem.whole.labels == 1
    intercept, slope = fit_line(seen, is_hit, problem.whole.weights)
    totals, surest = np.array(totals_of(items)), log(len(seen))
    scores = (intercept + slope * totals).round(SCORE_DECIMALS) + 0.0
    first = max(np.count_nonzero(scores < -surest) - 1, totals.searchsorted(seen.min()))
    last = min(np.count_nonzero(scores <= surest), totals.searchsorted(seen.max()))
    kept = slice(first, last + 1) if first < last else slice(None)
    starts, scores = totals[kept][1:], scores[kept]
    places = starts.searchsorted(seen, "right")
    rows, hits = (np.bincount(own, minlength=len(scores)) for own in (places, places[is_hit]))
    verdicts = map(Verdict, scores.tolist(), rows.tolist(), hits.tolist())
    return Points.of(items, starts.tolist(), list(verdicts))
