"""The teacher: bagged, boosted sums that are too long to read, from which short ones are distilled.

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
from gpcore.search.forms.candidates import Work
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings, Schedule
from gpcore.search.sums import tuning
from gpcore.search.sums.breeder import TermBreeder, new_breeder, new_terms, steer
from gpcore.search.sums.breeding import breed, random_term
from gpcore.search.sums.evolution import ScoreTest, appraise
from gpcore.search.sums.sketch import all_rows, draw


class Pace(NamedTuple):
    rate: float  # how much of a term's Newton step is taken
    tries: int  # terms in each step
    bred_share: float  # of those, the ones with an earlier term as a parent


def _pace(training: Sample, settings: FormSettings) -> Pace:
    """A greedy search finds fine structure in many rows, but fits the noise of a few.

    One class among several is mostly well apart from the rest, and bears longer steps.
    """
    greed = min(int(np.count_nonzero(training.weights)) / tuning.GREEDIEST_ROWS, 1.0)
    tries = settings.effort * (
        tuning.FEWEST_TRIES
        + tuning.GREEDY_TRIES * greed
        + min(len(training.columns) // tuning.FEATURES_PER_TRY, tuning.MOST_FEATURE_TRIES)
    )
    haste = greed if len(training.targets) > 2 else greed * greed
    return Pace(
        tuning.LEAST_RATE + tuning.GREEDY_RATE * haste,
        int(tries),
        tuning.BRED_SHARE * greed * settings.breed,
    )


@by_reference
class TeacherMember(NamedTuple):
    rows: BinaryProblem
    held_out: np.ndarray  # the weights of the rows that it does not learn from
    scores: np.ndarray
    slopes: Slopes
    rough: ScoreTest  # on its breeder's sketch, to choose a term
    exact: ScoreTest  # on its slopes, to fit that term's weight
    terms: Forest
    effects: np.ndarray  # for each term: its weight, centre and reach, and an intercept
    losses: np.ndarray  # on the held-out rows, after each term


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
            np.zeros((2, columns.shape[1])),
            new_loader(columns, tuning.LONGEST_TERM),
        )
        _add_scores(loader, self.terms, self.pool, self.effects, rows)
        return sigmoid(rows[0] / self.n_members)


@entry
def _boost(breeder: TermBreeder, member: TeacherMember, start: int, pace: Pace) -> int:
    """Take `STRIDE` steps. Returns the number of rows in their sketches."""
    stream, scores, slopes, ones = (
        breeder.stream,
        member.scores,
        member.slopes,
        member.exact.columns[0],
    )
    sketched = 0
    differentiate(member.rows, scores, slopes)
    for step in range(start, start + tuning.STRIDE):
        draw(breeder.sketch, stream, slopes.residual, slopes.curvature, tuning.TEACHER_SKETCHED)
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
        intercept = dot(ones, slopes.residual) / (
            dot(ones, slopes.curvature) + tuning.TEACHER_RIDGE
        )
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
    n_features, n_rows = training.columns.shape
    slopes, ones = new_slopes(n_rows), np.ones((1, n_rows))
    free = 0.0, np.zeros(n_features), tuning.LONGEST_TERM, None
    rough = ScoreTest(
        breeder.sketch, ones, ones, tuning.TEACHER_RIDGE, *free, np.zeros((3, n_rows + LANES))
    )
    return TeacherMember(
        BinaryProblem(training.targets[label], training.weights * ~is_held_out),
        training.weights * is_held_out,
        np.zeros(n_rows),
        slopes,
        rough,
        rough._replace(rows=all_rows(breeder.sketch, breeder.loader, *slopes[1:])),
        new_terms(tuning.MOST_STEPS, tuning.LONGEST_TERM),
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
        new_breeder(training, tuning.TEACHER_PRIMITIVES, settings.given, seed * 16 + k)
        for k in numbers
    ]
    members = [new_member(training, label, folds == k, breeders[k]) for k in numbers]
    pace = _pace(training, settings)

    def stride(k: int, _: Schedule) -> int:
        breeders[k] = breeders[k].with_room(tuning.STRIDE * pace.tries)
        return _boost(breeders[k], members[k], taken - tuning.STRIDE, pace)

    sketched = 0
    for taken in range(tuning.STRIDE, tuning.MOST_STEPS + 1, tuning.STRIDE):
        if taken // tuning.STRIDE in tuning.SCREENINGS:
            steer(breeders, bins, _held_out_residual(members), training.shares)
        sketched += sum(schedule.part(0).map(stride, numbers))
        losses = np.sum([member.losses[:taken] for member in members], axis=0)
        steps = int(tuning.OVERRUN * np.argmin(losses)) + tuning.EXTRA_STEPS
        if not schedule.proceed(taken / tuning.MOST_STEPS) or taken >= steps + tuning.STRIDE:
            break
    steps, pools = min(steps, taken), [breeder.pool for breeder in breeders]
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
