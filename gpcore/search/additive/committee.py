"""A committee of sums, too long to read, whose probabilities label the vicinal points.

Each member is boosted on all but one fold of the training rows: at each step it adds a small part
of the best of a few terms, which are random or bred from its earlier ones. The folds that are held
out say when to stop, and how well the labels can be explained at all.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry
from gpcore.engine.logistic import Rows, Slopes, differentiate, new_slopes, sigmoid
from gpcore.engine.pool import Loader, evaluate_rows, new_loader
from gpcore.engine.reductions import LANES, dot
from gpcore.engine.references import by_reference
from gpcore.engine.streams import below, uniform
from gpcore.engine.trees import Forest, put, tree_at
from gpcore.search.additive.breeding import (
    LONGEST_TERM,
    Breeder,
    aim,
    breed,
    new_breeder,
    new_terms,
    random_term,
)
from gpcore.search.additive.candidates import Work
from gpcore.search.additive.constraints import no_constraints
from gpcore.search.additive.evolution import ScoreTest, appraise
from gpcore.search.additive.interactions import steer
from gpcore.search.additive.sample import Sample
from gpcore.search.additive.settings import Settings
from gpcore.search.task import Proceed

MEMBERS, MEMBERS_ON_FEW_ROWS, FEW_ROWS = 5, 10, 600
PRIMITIVES = ("add", "mul", "min", "max", "less", "div", "log")
RIDGE = 1.0
MOST_STEPS = 600
STRIDE = 20  # steps between looks at the held-out loss and the clock
SCREENINGS = (1, 2, 4, 8, 16)  # the strides before which features and pairs are screened
OVERRUN = 1.3  # the average of several sums bears more steps than is best for one
GREEDIEST_ROWS = 2000
WINDOW = 4096  # rows that a step chooses its term on; the weight is fitted on all


class Pace(NamedTuple):
    rate: float  # how much of a term's Newton step is taken
    tries: int  # terms in each step
    bred_share: float  # of those, the ones with an earlier term as a parent


def _pace(n_features: int, n_rows: int, settings: Settings) -> Pace:
    """A greedy search finds fine structure in many rows, but fits the noise of a few."""
    greed = min(n_rows / GREEDIEST_ROWS, 1.0)
    tries = settings.effort * (12 + 20 * greed + min(n_features // 8, 100))
    return Pace(0.15 + 0.2 * greed, int(tries), 0.5 * greed * settings.breed)


@by_reference
class Member(NamedTuple):
    rows: Rows
    held_out: np.ndarray  # the weights of the rows that it does not learn from
    scores: np.ndarray
    terms: Forest
    effects: np.ndarray  # for each term: its weight, centre and reach, and an intercept
    losses: np.ndarray  # on the held-out rows, after each term


class Committee(NamedTuple):
    """The terms of all members, end to end, each with the effect that `Member` describes."""

    terms: Forest
    pool: np.ndarray
    effects: np.ndarray
    n_members: int
    held_out_loss: float
    work: Work

    def probabilities(self, columns: np.ndarray) -> np.ndarray:
        rows, loader = (
            np.zeros((2, columns.shape[1])),
            new_loader(columns, LONGEST_TERM),
        )
        _add_scores(loader, self.terms, self.pool, self.effects, rows)
        return sigmoid(rows[0] / self.n_members)


@entry
def _boost(
    breeder: Breeder,
    test: ScoreTest,
    slopes: Slopes,
    member: Member,
    start: int,
    pace: Pace,
) -> None:
    """Take `STRIDE` steps. The test holds the residual and curvature of `slopes`."""
    stream, scores, ones = breeder.stream, member.scores, test.columns[0]
    width = min(WINDOW, len(scores))
    differentiate(member.rows, scores, slopes)
    for step in range(start, start + STRIDE):
        aim(breeder, slopes.residual)
        best, first = -np.inf, LANES * below(stream, (len(scores) - width) // LANES + 1)
        for _ in range(pace.tries):
            has_parent = step > 0 and uniform(stream) < pace.bred_share
            length = random_term(breeder, below(stream, 2 if has_parent else 4))
            term = breeder.drafts[0][:length]
            if has_parent:
                parent = tree_at(member.terms, below(stream, step))
                term = breeder.drafts[1][: breed(breeder, parent, term, breeder.drafts[1])]
            fitness = appraise(breeder, test, term, first, width, best).fitness
            if fitness > best:
                best = fitness
                put(member.terms, step, term)
        _, weight, centre, reach = appraise(
            breeder, test, tree_at(member.terms, step), 0, len(scores), best
        )
        weight *= pace.rate
        intercept = dot(ones, slopes.residual) / (dot(ones, slopes.curvature) + RIDGE)
        effect = member.effects[step]
        effect[0], effect[1], effect[2], effect[3] = weight, centre, reach, intercept
        values = test.scratch[0]
        for i in range(len(scores)):
            scores[i] += weight * values[i] + intercept
        differentiate(member.rows, scores, slopes)
        member.losses[step] = dot(slopes.loss, member.held_out)


@entry
def _add_scores(
    loader: Loader, terms: Forest, pool: np.ndarray, effects: np.ndarray, rows: np.ndarray
) -> None:
    """Add to `rows[0]`. No term goes further from its centre than it did on the training rows."""
    scores, values = rows[0], rows[1]
    for step in range(len(effects)):
        evaluate_rows(loader, tree_at(terms, step), pool, 0, values)
        effect = effects[step]
        weight, centre, reach, intercept = effect[0], effect[1], effect[2], effect[3]
        for i in range(len(scores)):
            scores[i] += weight * max(-reach, min(values[i] - centre, reach)) + intercept


def _new_members(targets: np.ndarray, weights: np.ndarray) -> list[Member]:
    """With folds that are stratified by class."""
    count = MEMBERS if np.count_nonzero(weights) > FEW_ROWS else MEMBERS_ON_FEW_ROWS
    folds = np.empty(len(targets), np.intp)
    folds[np.lexsort((targets, weights == 0))] = np.arange(len(targets)) % count
    return [
        Member(
            Rows(targets, weights * (folds != fold)),
            weights * (folds == fold),
            np.zeros(len(targets)),
            new_terms(MOST_STEPS, LONGEST_TERM),
            np.zeros((MOST_STEPS, 4)),
            np.zeros(MOST_STEPS),
        )
        for fold in range(count)
    ]


def fit_committee(
    training: Sample,
    bins: np.ndarray,
    label: int,
    settings: Settings,
    seed: int,
    proceed: Proceed,
) -> Committee:
    """Learn one class against the rest."""
    n_features, n_rows = training.columns.shape
    breeder = new_breeder(training, PRIMITIVES, settings.given, seed)
    members = _new_members(training.targets[label], training.weights)
    slopes, ones, scratch = new_slopes(n_rows), np.ones((1, n_rows)), np.zeros((3, n_rows))
    free = 0.0, np.zeros(n_features), LONGEST_TERM, no_constraints(training.groups)
    test = ScoreTest(slopes.residual, slopes.curvature, ones, ones, RIDGE, *free, scratch)
    pace = _pace(n_features, int(np.count_nonzero(training.weights)), settings)
    for taken in range(STRIDE, MOST_STEPS + 1, STRIDE):
        losses = np.zeros(taken)
        if taken // STRIDE in SCREENINGS:
            residual = np.zeros(n_rows)
            for member in members:
                differentiate(Rows(member.rows.targets, member.held_out), member.scores, slopes)
                residual += slopes.residual
            steer(breeder, bins, residual, training.shares)
        breeder = breeder.with_room(len(members) * STRIDE * pace.tries)
        for member in members:
            _boost(breeder, test, slopes, member, taken - STRIDE, pace)
            losses += member.losses[:taken]
        steps = int(OVERRUN * np.argmin(losses)) + 4
        if not proceed(taken / MOST_STEPS) or taken >= steps + STRIDE:
            break
    kept = ((*member.terms, member.effects) for member in members)
    codes, sizes, effects = (
        np.concatenate([array[: min(steps, taken)] for array in arrays])
        for arrays in zip(*kept, strict=True)
    )
    is_constant = codes >= n_features
    pool = breeder.pool[codes[is_constant] - n_features]
    codes[is_constant] = n_features + np.arange(len(pool))
    evaluations = len(members) * taken * pace.tries
    work = Work(evaluations, evaluations * min(WINDOW, n_rows))
    return Committee(Forest(codes, sizes), pool, effects, len(members), losses.min(), work)
