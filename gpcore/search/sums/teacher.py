"""The teacher: bagged, boosted sums that are too long to read, from which short ones are distilled.

Each member is boosted on all but one fold of the training rows: in each round it tries some terms,
which are random or bred from its earlier ones, and adds a part of each of the best few. The folds
that are held out say when to stop, and how well the labels can be explained at all.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import bound, entry
from gpcore.engine.logistic import BinaryProblem, Slopes, differentiate, new_slopes, sigmoid
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.pool import Loader, evaluate_rows, new_loader
from gpcore.engine.reductions import dot
from gpcore.engine.references import by_reference
from gpcore.engine.trees import Forest, tree_at
from gpcore.search.forms.candidates import Work
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings, Schedule
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import TermBreeder, new_breeder, new_terms, steer
from gpcore.search.sums.evolution import Population, ScoreTest, appraise, try_terms
from gpcore.search.sums.legibility import free_prices
from gpcore.search.sums.sketch import all_rows, draw


class Pace(NamedTuple):
    rate: float  # how much of a term's Newton step is taken
    picks: int  # terms that a round adds,
    tries: int  # and that it tries
    bred_share: float  # of those, the ones with an earlier term as a parent


def _pace(training: Sample, settings: FormSettings) -> Pace:
    """A greedy search finds fine structure in many rows, but fits the noise of a few.

    One class among several is mostly well apart from the rest, and bears longer steps.
    """
    n_rows = int(np.count_nonzero(training.weights))
    greed = min(n_rows / tuning.GREEDIEST_ROWS, 1.0)
    picks = tuning.PICKS if n_rows > tuning.FEW_ROWS else tuning.PICKS_ON_FEW_ROWS
    tries = settings.effort * (
        tuning.TRIES
        + min(len(training.columns) // tuning.FEATURES_PER_TRY, tuning.MOST_FEATURE_TRIES)
    )
    haste = greed if len(training.targets) > 2 else greed * greed
    return Pace(
        tuning.LEAST_RATE + tuning.GREEDY_RATE * haste,
        picks,
        int(tries * picks),
        tuning.BRED_SHARE * greed * settings.breed,
    )


@by_reference
class TeacherMember(NamedTuple):
    rows: BinaryProblem
    held_out: np.ndarray  # the weights of the rows that it does not learn from
    scores: np.ndarray
    slopes: Slopes
    sketched: int
    rough: ScoreTest  # on its breeder's sketch, to choose a term
    exact: ScoreTest  # on its slopes, to fit that term's weight
    terms: Forest
    gains: np.ndarray  # of each term, on the sketch that it was chosen on
    effects: np.ndarray  # for each term: its weight, centre and reach, and an intercept
    losses: np.ndarray  # on the held-out rows, after each round


class BoostedSums(NamedTuple):
    """All members' terms, end to end, each with the effect that `TeacherMember` describes."""

    terms: Forest
    pool: np.ndarray
    effects: np.ndarray
    n_members: int
    held_out_loss: float
    work: Work

    def probabilities(self, columns: np.ndarray) -> np.ndarray:
        rows, loader = (
            aligned_zeros((2, columns.shape[1]), np.float64),
            new_loader(columns, self.terms.codes.shape[1]),
        )
        _add_scores(loader, self.terms, self.pool, self.effects, rows)
        return sigmoid(rows[0] / self.n_members)


@entry
def _boost(breeder: TermBreeder, member: TeacherMember, start: int, stop: int, pace: Pace) -> int:
    """Take those rounds. Returns the number of rows in their sketches.

    The terms of a round share one sketch, and the slopes follow them only to first order.
    """
    scores, ones, values = member.scores, member.exact.columns[0], member.exact.scratch[0]
    (codes, sizes), gains, sketched = member.terms, member.gains, 0
    _, residual, curvature = member.slopes
    differentiate(member.rows, scores, member.slopes)
    for number in range(start, stop):
        draw(breeder.sketch, breeder.stream, residual, curvature, member.sketched)
        sketched += breeder.sketch.size[0]
        first, end = number * pace.picks, (number + 1) * pace.picks
        best = Population(Forest(codes[first:end], sizes[first:end]), gains[first:end])
        earlier = Population(member.terms, gains[:first])
        try_terms(breeder, member.rough, best, earlier, pace.tries, pace.bred_share * (first > 0))
        intercept = dot(ones, residual) / (dot(ones, curvature) + tuning.TEACHER_RIDGE)
        for step in range(first, end):
            _, weight, centre, reach = appraise(
                breeder, member.exact, tree_at(member.terms, step), 0.0
            )
            weight *= pace.rate
            effect, gains[step] = member.effects[step], 0.0  # so that all are as likely parents
            effect[0], effect[1], effect[2], effect[3] = weight, centre, reach, intercept
            for i in range(len(scores)):
                change = (weight * (values[i] - centre) if weight else 0.0) + intercept
                scores[i] += change
                residual[i] -= curvature[i] * change
            intercept = 0.0
        differentiate(member.rows, scores, member.slopes)
        member.losses[number] = dot(member.slopes.loss, member.held_out)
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
    count = (
        tuning.MEMBERS
        if np.count_nonzero(weights) > tuning.FEW_ROWS
        else tuning.MEMBERS_ON_FEW_ROWS
    )
    folds = np.empty(len(targets), np.intp)
    folds[np.lexsort((targets, weights == 0))] = np.arange(len(targets)) % count
    return folds


def new_member(
    training: Sample, label: int, is_held_out: np.ndarray, breeder: TermBreeder
) -> TeacherMember:
    n_rows = len(training.weights)
    slopes, ones = new_slopes(n_rows), aligned_zeros((1, n_rows), np.float64)
    ones[:] = 1
    rough = ScoreTest(
        breeder.sketch,
        ones,
        np.ones(1, np.int64),
        ones,
        tuning.TEACHER_RIDGE,
        free_prices(training, 1, 1),
        np.array([breeder.longest]),
        None,
        aligned_zeros((3, max(n_rows, len(breeder.sketch.rows))), np.float64),
    )
    return TeacherMember(
        BinaryProblem(training.targets[label], training.weights * ~is_held_out),
        training.weights * is_held_out,
        aligned_zeros((n_rows,), np.float64),
        slopes,
        tuning.TEACHER_SKETCHED,
        rough,
        rough._replace(rows=all_rows(breeder.sketch, breeder.loader, *slopes[1:])),
        new_terms(tuning.MOST_STEPS, breeder.longest),
        np.full(tuning.MOST_STEPS, -np.inf),
        np.zeros((tuning.MOST_STEPS, 4)),
        np.zeros(tuning.MOST_STEPS),
    )


def _held_out_residual(members: list[TeacherMember]) -> np.ndarray:
    residual = np.zeros(len(members[0].scores))
    for member in members:
        differentiate(
            BinaryProblem(member.rows.targets, member.held_out), member.scores, member.slopes
        )
        residual += member.slopes.residual
    return residual


def fit_teacher(
    training: Sample,
    bins: np.ndarray,
    label: int,
    settings: FormSettings,
    seed: int,
    schedule: Schedule,
) -> BoostedSums:
    """Learn one class against the rest. Members share no state, so any may have a thread."""
    folds = _folds(training.targets[label], training.weights)
    numbers = range(folds.max() + 1)
    breeders = [
        new_breeder(
            training,
            tuning.TEACHER_PRIMITIVES,
            settings.given,
            seed * 16 + k,
            tuning.TEACHER_SKETCHED,
        )
        for k in numbers
    ]
    members = [new_member(training, label, folds == k, breeders[k]) for k in numbers]
    pace = _pace(training, settings)

    boost = bound(_boost, breeders[0], members[0], 0, 0, pace)

    def stride(k: int, _: Schedule) -> int:
        breeders[k] = breeders[k].with_room((stop - taken) * pace.tries)
        return boost(breeders[k], members[k], taken, stop, pace)

    most, grace = tuning.MOST_STEPS // pace.picks, tuning.GRACE // pace.picks
    taken, stop, screened, sketched = 0, 2 * grace, 0, 0  # in rounds, but for the last
    while taken < stop:
        if taken >= tuning.SCREENING_GROWTH * screened:
            steer(breeders, bins, _held_out_residual(members), training.shares)
            screened = taken
        sketched += sum(schedule.part(0).map(stride, numbers))
        losses = np.sum([member.losses[:stop] for member in members], axis=0)
        steps = int(tuning.OVERRUN * (np.argmin(losses) + 1) * pace.picks) + tuning.EXTRA_STEPS
        taken = stop
        if schedule.proceed(taken / most):
            stop = min(steps // pace.picks + grace, most)
    steps, pools = min(steps, taken * pace.picks), [breeder.pool for breeder in breeders]
    work = Work(len(members) * taken * pace.tries, sketched * pace.tries)
    return BoostedSums(
        *_joined(members, pools, steps, len(training.columns)), len(members), losses.min(), work
    )


def _joined(
    members: list[TeacherMember], pools: list[np.ndarray], steps: int, n_features: int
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
