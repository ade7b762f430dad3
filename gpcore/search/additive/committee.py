"""A committee of sums, too long to read, whose probabilities label the vicinal points.

Each member is boosted on four fifths of the training rows: at each step it adds a small part of
the best of a few terms, which are random or bred from its earlier ones. The fifths that are held
out say when to stop.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry
from gpcore.engine.streams import below, uniform
from gpcore.engine.trees import Forest, put, tree_at
from gpcore.search.additive.breeding import Breeder, aim, breed, new_breeder, random_term
from gpcore.search.additive.evolution import Niche, appraise
from gpcore.search.additive.logistic import Rows, Slopes, differentiate, new_slopes, sigmoid
from gpcore.search.additive.reductions import LANES, dot
from gpcore.search.additive.sample import Sample
from gpcore.search.additive.terms import (
    LONGEST_TERM,
    ZERO,
    Bench,
    evaluate_rows,
    new_bench,
    new_terms,
)
from gpcore.search.task import Proceed

MEMBERS = 5
PRIMITIVES = ("add", "mul", "min", "max", "less")
RIDGE = 1.0
MOST_STEPS = 600
STRIDE = 20  # steps between looks at the held-out loss and the clock
OVERRUN = 1.3  # the average of several sums bears more steps than is best for one
GREEDIEST_ROWS = 2000
WINDOW = 4096  # rows that a step chooses its term on; the weight is fitted on all


class Pace(NamedTuple):
    rate: float  # how much of a term's Newton step is taken
    tries: int  # terms in each step
    bred_share: float  # of those, the ones with an earlier term as a parent


def _pace(n_features: int, n_rows: int) -> Pace:
    """A greedy search finds fine structure in many rows, but fits the noise of a few."""
    greed = min(n_rows / GREEDIEST_ROWS, 1.0)
    tries = int(16 + 16 * greed) + min(n_features // 8, 100)
    return Pace(0.15 + 0.2 * greed, tries, 0.15 + 0.35 * greed)


class Member(NamedTuple):
    rows: Rows
    held_out: np.ndarray  # the weights of the rows that it does not learn from
    scores: np.ndarray
    terms: Forest
    effects: np.ndarray  # for each term: its weight, centre and reach, and an intercept
    losses: np.ndarray  # on the held-out rows, after each term


class Verdict(NamedTuple):
    probabilities: np.ndarray
    held_out_loss: float
    evaluations: int
    rows_evaluated: int


@entry
def _boost(
    breeder: Breeder,
    bench: Bench,
    niche: Niche,
    slopes: Slopes,
    member: Member,
    start: int,
    pace: Pace,
) -> None:
    """Take `STRIDE` steps. The niche holds the residual and curvature of `slopes`."""
    stream, scores, ones = breeder.stream, member.scores, niche.columns[0]
    width = min(WINDOW, len(scores))
    differentiate(member.rows, scores, slopes)
    for step in range(start, start + STRIDE):
        aim(breeder, slopes.residual)
        best, first = -np.inf, LANES * below(stream, (len(scores) - width) // LANES + 1)
        residual, curvature = slopes.residual[first:][:width], slopes.curvature[first:][:width]
        window = Niche(residual, curvature, *niche[2:])
        for _ in range(pace.tries):
            has_parent = step > 0 and uniform(stream) < pace.bred_share
            length = random_term(breeder, bench, below(stream, 2 if has_parent else 4))
            term = breeder.drafts[0][:length]
            if has_parent:
                parent = tree_at(member.terms, below(stream, step))
                term = breeder.drafts[1][: breed(breeder, bench, parent, term, breeder.drafts[1])]
            fitness = appraise(bench, window, term, first, best).fitness
            if fitness > best:
                best = fitness
                put(member.terms, step, term)
        _, weight, centre, reach = appraise(bench, niche, tree_at(member.terms, step), ZERO, best)
        weight *= pace.rate
        intercept = dot(ones, slopes.residual) / (dot(ones, slopes.curvature) + RIDGE)
        effect = member.effects[step]
        effect[0], effect[1], effect[2], effect[3] = weight, centre, reach, intercept
        for i in range(len(scores)):
            scores[i] += weight * bench.values[i] + intercept
        differentiate(member.rows, scores, slopes)
        member.losses[step] = dot(slopes.loss, member.held_out)


@entry
def _add_scores(bench: Bench, member: Member, steps: int, scores: np.ndarray) -> None:
    """No term goes further from its centre than it did on the training rows."""
    values = bench.values
    for step in range(steps):
        evaluate_rows(bench, tree_at(member.terms, step), ZERO, len(values))
        effect = member.effects[step]
        weight, centre, reach, intercept = effect[0], effect[1], effect[2], effect[3]
        for i in range(len(scores)):
            scores[i] += weight * max(-reach, min(values[i] - centre, reach)) + intercept


def _new_members(targets: np.ndarray, weights: np.ndarray) -> list[Member]:
    """With folds that are stratified by class."""
    folds = np.empty(len(targets), np.intp)
    folds[np.lexsort((targets, weights == 0))] = np.arange(len(targets)) % MEMBERS
    return [
        Member(
            Rows(targets, weights * (folds != fold)),
            weights * (folds == fold),
            np.zeros(len(targets)),
            new_terms(MOST_STEPS),
            np.zeros((MOST_STEPS, 4)),
            np.zeros(MOST_STEPS),
        )
        for fold in range(MEMBERS)
    ]


def consult(
    training: Sample, label: int, points: np.ndarray, seed: int, proceed: Proceed
) -> Verdict:
    """Learn one class against the rest, and give its probability at each of `points`."""
    n_features, n_rows = training.columns.shape
    members = _new_members(training.targets[label], training.weights)
    breeder, bench = new_breeder(PRIMITIVES, n_rows, seed), new_bench(training.columns)
    slopes, ones, scratch = new_slopes(n_rows), np.ones((1, n_rows)), np.zeros((2, n_rows))
    niche = Niche(slopes.residual, slopes.curvature, ones, ones, RIDGE, 0.0, LONGEST_TERM, scratch)
    pace = _pace(n_features, int(np.count_nonzero(training.weights)))
    for taken in range(STRIDE, MOST_STEPS + 1, STRIDE):
        losses = np.zeros(taken)
        for member in members:
            _boost(breeder, bench, niche, slopes, member, taken - STRIDE, pace)
            losses += member.losses[:taken]
        steps = int(OVERRUN * np.argmin(losses)) + 4
        if not proceed(taken / MOST_STEPS) or taken >= steps + STRIDE:
            break
    scores, bench = np.zeros(points.shape[1]), new_bench(points)
    for member in members:
        _add_scores(bench, member, min(steps, taken), scores)
    evaluations = MEMBERS * taken * pace.tries
    rows_evaluated = evaluations * min(WINDOW, n_rows)
    return Verdict(sigmoid(scores / MEMBERS), losses.min(), evaluations, rows_evaluated)
