"""A committee of sums, too long to read, whose probabilities label the vicinal points.

Each member is boosted on all but one fold of the training rows: at each step it adds a small part
of the best of a few terms, which are random or bred from its earlier ones. The folds that are held
out say when to stop, and how well the labels can be explained at all.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry
from gpcore.engine.logistic import BinaryProblem, Slopes, differentiate, new_slopes, sigmoid
from gpcore.engine.pool import Loader, evaluate_rows, new_loader
from gpcore.engine.reductions import LANES, dot
from gpcore.engine.references import by_reference
from gpcore.engine.streams import below, uniform
from gpcore.engine.trees import Forest, put, tree_at
from gpcore.search.additive.breeder import LONGEST_TERM, TermBreeder, new_breeder, new_terms
from gpcore.search.additive.breeding import breed, random_term
from gpcore.search.additive.candidates import Work
from gpcore.search.additive.evolution import ScoreTest, appraise
from gpcore.search.additive.interactions import steer
from gpcore.search.additive.sample import Sample
from gpcore.search.additive.settings import AdditiveSettings, Schedule
from gpcore.search.additive.sketch import all_rows, draw

MEMBERS, MEMBERS_ON_FEW_ROWS, FEW_ROWS = 4, 10, 600
PRIMITIVES = ("add", "mul", "min", "max", "less", "div", "log")
RIDGE = 1.0
MOST_STEPS = 480
STRIDE = 20  # steps between looks at the held-out loss and the clock
SCREENINGS = (1, 2, 4, 8, 16)  # the strides before which features and pairs are screened
OVERRUN = 1.3  # the average of several sums bears more steps than is best for one
GREEDIEST_ROWS = 1500
SKETCHED = 512  # rows that a step chooses its term on; the weight is fitted on all


class Pace(NamedTuple):
    rate: float  # how much of a term's Newton step is taken
    tries: int  # terms in each step
    bred_share: float  # of those, the ones with an earlier term as a parent


def _pace(training: Sample, settings: AdditiveSettings) -> Pace:
    """A greedy search finds fine structure in many rows, but fits the noise of a few.

    One class among several is mostly well apart from the rest, and bears longer steps.
    """
    greed = min(int(np.count_nonzero(training.weights)) / GREEDIEST_ROWS, 1.0)
    tries = settings.effort * (12 + 20 * greed + min(len(training.columns) // 8, 100))
    haste = greed if len(training.targets) > 2 else greed * greed
    return Pace(0.15 + 0.55 * haste, int(tries), 0.75 * greed * settings.breed)


@by_reference
class CommitteeMember(NamedTuple):
    rows: BinaryProblem
    held_out: np.ndarray  # the weights of the rows that it does not learn from
    scores: np.ndarray
    slopes: Slopes
    rough: ScoreTest  # on its breeder's sketch, to choose a term
    exact: ScoreTest  # on its slopes, to fit that term's weight
    terms: Forest
    effects: np.ndarray  # for each term: its weight, centre and reach, and an intercept
    losses: np.ndarray  # on the held-out rows, after each term


class Committee(NamedTuple):
    """All members' terms, end to end, each with the effect that `CommitteeMember` describes."""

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
def _boost(breeder: TermBreeder, member: CommitteeMember, start: int, pace: Pace) -> int:
    """Take `STRIDE` steps. Returns the number of rows in their sketches."""
    stream, scores, slopes, ones = (
        breeder.stream,
        member.scores,
        member.slopes,
        member.exact.columns[0],
    )
    sketched = 0
    differentiate(member.rows, scores, slopes)
    for step in range(start, start + STRIDE):
        draw(breeder.sketch, stream, slopes.residual, slopes.curvature, SKETCHED)
        best, sketched = -np.inf, sketched + breeder.sketch.size[0]
        for _ in range(pace.tries):
            has_parent = step > 0 and uniform(stream) < pace.bred_share
            length = random_term(breeder, below(stream, 2 if has_parent else 4))
            term = breeder.drafts[0][:length]
            if has_parent:
                parent = tree_at(member.terms, below(stream, step))
                term = breeder.drafts[1][: breed(breeder, parent, term, breeder.drafts[1])]
            fitness = appraise(breeder, member.rough, term, best).fitness
            if fitness > best:
                best = fitness
                put(member.terms, step, term)
        _, weight, centre, reach = appraise(
            breeder, member.exact, tree_at(member.terms, step), best
        )
        weight *= pace.rate
        intercept = dot(ones, slopes.residual) / (dot(ones, slopes.curvature) + RIDGE)
        effect = member.effects[step]
        effect[0], effect[1], effect[2], effect[3] = weight, centre, reach, intercept
        values = member.exact.scratch[0]
        for i in range(len(scores)):
            scores[i] += (weight * (values[i] - centre) if weight else 0.0) + intercept
        differentiate(member.rows, scores, slopes)
        member.losses[step] = dot(slopes.loss, member.held_out)
    return sketched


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


def _folds(targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's fold, stratified by class."""
    count = MEMBERS if np.count_nonzero(weights) > FEW_ROWS else MEMBERS_ON_FEW_ROWS
    folds = np.empty(len(targets), np.intp)
    folds[np.lexsort((targets, weights == 0))] = np.arange(len(targets)) % count
    return folds


def new_member(
    training: Sample, label: int, is_held_out: np.ndarray, breeder: TermBreeder
) -> CommitteeMember:
    n_features, n_rows = training.columns.shape
    slopes, ones = new_slopes(n_rows), np.ones((1, n_rows))
    free = 0.0, np.zeros(n_features), LONGEST_TERM, None
    rough = ScoreTest(breeder.sketch, ones, ones, RIDGE, *free, np.zeros((3, n_rows + LANES)))
    return CommitteeMember(
        BinaryProblem(training.targets[label], training.weights * ~is_held_out),
        training.weights * is_held_out,
        np.zeros(n_rows),
        slopes,
        rough,
        rough._replace(rows=all_rows(breeder.sketch, breeder.loader, *slopes[1:])),
        new_terms(MOST_STEPS, LONGEST_TERM),
        np.zeros((MOST_STEPS, 4)),
        np.zeros(MOST_STEPS),
    )


def _held_out_residual(members: list[CommitteeMember]) -> np.ndarray:
    residual = np.zeros(len(members[0].scores))
    for member in members:
        differentiate(
            BinaryProblem(member.rows.targets, member.held_out), member.scores, member.slopes
        )
        residual += member.slopes.residual
    return residual


def fit_committee(
    training: Sample,
    bins: np.ndarray,
    label: int,
    settings: AdditiveSettings,
    seed: int,
    schedule: Schedule,
) -> Committee:
    """Learn one class against the rest. Members share no state, so any may have a thread."""
    folds = _folds(training.targets[label], training.weights)
    numbers = range(folds.max() + 1)
    breeders = [new_breeder(training, PRIMITIVES, settings.given, seed * 16 + k) for k in numbers]
    members = [new_member(training, label, folds == k, breeders[k]) for k in numbers]
    pace = _pace(training, settings)

    def stride(k: int, _: Schedule) -> int:
        breeders[k] = breeders[k].with_room(STRIDE * pace.tries)
        return _boost(breeders[k], members[k], taken - STRIDE, pace)

    sketched = 0
    for taken in range(STRIDE, MOST_STEPS + 1, STRIDE):
        if taken // STRIDE in SCREENINGS:
            steer(breeders, bins, _held_out_residual(members), training.shares)
        sketched += sum(schedule.part(0).map(stride, numbers))
        losses = np.sum([member.losses[:taken] for member in members], axis=0)
        steps = int(OVERRUN * np.argmin(losses)) + 4
        if not schedule.proceed(taken / MOST_STEPS) or taken >= steps + STRIDE:
            break
    steps, pools = min(steps, taken), [breeder.pool for breeder in breeders]
    work = Work(len(members) * taken * pace.tries, sketched * pace.tries)
    return Committee(
        *_joined(members, pools, steps, len(training.columns)), len(members), losses.min(), work
    )


def _joined(
    members: list[CommitteeMember], pools: list[np.ndarray], steps: int, n_features: int
) -> tuple[Forest, np.ndarray, np.ndarray]:
    """The members' first terms, a pool of only their constants, and their effects."""
    codes = np.stack([member.terms.codes[:steps] for member in members])
    is_constant = codes >= n_features
    owns = zip(pools, codes, is_constant, strict=True)
    pool = np.concatenate([pool[own[mask] - n_features] for pool, own, mask in owns])
    codes[is_constant] = n_features + np.arange(len(pool))
    sizes = np.concatenate([member.terms.sizes[:steps] for member in members])
    effects = np.concatenate([member.effects[:steps] for member in members])
    return Forest(np.concatenate(codes), sizes), pool, effects
