"""From training rows to formulas of every size, and the one among them to predict with.

1. Of a large table, keep the rows that a quick pilot formula finds hard, and some of the others.
2. Have a committee of long sums learn the rows, and measure its loss on rows that it did not see.
3. If a short law explains the labels as well as that, it is the answer.
4. Otherwise fit short sums to the committee's probabilities, at points near the rows.
5. Prefer a constant if the labels look like chance, and a shorter sum if it is as good.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from gpcore.engine.logistic import log_sum_exp
from gpcore.search.additive.candidates import Candidate, SearchResult, Work
from gpcore.search.additive.chance import feature_evidence, has_trends, suspicions
from gpcore.search.additive.committee import Committee, fit_committee
from gpcore.search.additive.descent import descend
from gpcore.search.additive.history import Log
from gpcore.search.additive.interactions import quantile_bins
from gpcore.search.additive.levels import Features
from gpcore.search.additive.rival import best_constant, find_laws
from gpcore.search.additive.sample import Sample, scarcity, training_sample, vicinal_sample
from gpcore.search.additive.settings import AdditiveSettings, Schedule
from gpcore.search.additive.subset import as_evidence, draw_subset
from gpcore.search.history import Steps
from gpcore.search.task import Proceed, Task

MOST_ROWS, PILOT_ROWS, BLOCK_ROWS = 16_000, 2000, 16_384
PILOT_PARSIMONY = 20.0
COMMITTEE_SHARE, LAW_SHARE = 0.3, 0.35  # of the work, and of the time allowed
OWN_LABEL_SHARE = 1 / 3  # of a point's target, on a small table; the rest is the committee's
HOPELESS = 1.1  # times the committee's loss: sums shorter than one that bad are not looked at
# These three are in nats.
COLUMN_PRICE = 2.6  # of using a column at all, where all look like noise
LEAST_EVIDENCE = 2.5  # by which the committee must beat a constant
OPTIMISM = 1.0  # what a node is taken to hide of a sum's loss on its own training rows


def search(
    task: Task, features: Features, settings: AdditiveSettings, seed: int, schedule: Schedule
) -> tuple[SearchResult, Steps]:
    """The formulas read `features`, which are derived from the task's.

    A history needs a schedule of one thread.
    """
    random, log = np.random.default_rng(seed), Log(settings.record_history)
    if len(task.labels) > MOST_ROWS:
        pilot = _pilot(task, features, settings, random, lambda _: schedule.proceed(0.0))
        task = _hard_rows(task, features, pilot.chosen, random)
        log.work += pilot.work
    else:
        task = as_evidence(task)
    training = training_sample(task, features, random)
    bins, constant = quantile_bins(training.columns), partial(best_constant, training)
    seeds = random.integers(2**31, size=len(training.targets)).tolist()
    committees = schedule.part(COMMITTEE_SHARE, COMMITTEE_SHARE).map(
        lambda k, part: fit_committee(training, bins, k, settings, seeds[k], part),
        training.scored_labels,
    )
    log.work = sum((committee.work for committee in committees), log.work)
    log.watch(Work(), constant)
    losses = [committee.held_out_loss for committee in committees]
    evidence = np.array([feature_evidence(training, bins, k) for k in training.scored_labels])
    if settings.laws and not settings.given and not settings.constraints.is_active:
        proceed = schedule.part(LAW_SHARE, LAW_SHARE / (1 - COMMITTEE_SHARE)).proceed
        laws, work = find_laws(training, evidence, losses, settings, seed, proceed, log.watch)
        log.work += work
        if laws:
            log.watch(Work(), lambda: laws.chosen)
            return laws._replace(work=log.work), log.steps
    proceed = schedule.part(1 - COMMITTEE_SHARE - LAW_SHARE).proceed
    result = _find_sums(training, bins, committees, evidence, settings, random, proceed, log)
    return result._replace(work=log.work + result.work), log.steps


def _find_sums(
    training: Sample,
    bins: np.ndarray,
    committees: list[Committee],
    evidence: np.ndarray,
    settings: AdditiveSettings,
    random: np.random.Generator,
    proceed: Proceed,
    log: Log,
) -> SearchResult:
    points = vicinal_sample(training, settings.noise, random)
    if settings.committee:
        own_share = OWN_LABEL_SHARE * scarcity(int(np.count_nonzero(training.weights))) ** 4
        points = _relabelled(points, committees, own_share)
    prices = settings.parsimony * COLUMN_PRICE * suspicions(training, evidence)
    held_out_loss = math.fsum(committee.held_out_loss for committee in committees)
    shows_trends = cache(lambda: has_trends(training, bins, random))

    def choose(result: SearchResult) -> Candidate:
        constant = result.front[0]
        is_weak = constant.loss(training) - held_out_loss < LEAST_EVIDENCE * settings.parsimony
        if is_weak and not shows_trends():
            return constant
        return _plainest(result, training, held_out_loss)

    def watch(work: Work, so_far: Callable[[], SearchResult]) -> None:
        log.watch(work, lambda: choose(so_far()))

    result = descend(points, settings, prices, random, proceed, watch)
    return result._replace(chosen=choose(result))


def _pilot(
    task: Task,
    features: Features,
    settings: AdditiveSettings,
    random: np.random.Generator,
    go: Proceed,
) -> SearchResult:
    balance = 1 / np.bincount(task.labels, task.weights)[task.labels]
    few, _ = draw_subset(task, balance, PILOT_ROWS, random)
    quick = replace(settings, parsimony=PILOT_PARSIMONY, revisit=False, given=())
    free = np.zeros(features.groups.max() + 1)
    return descend(training_sample(as_evidence(few), features, random), quick, free, random, go)


def _hard_rows(
    task: Task, features: Features, pilot: Candidate, random: np.random.Generator
) -> Task:
    """Half of the chance of being drawn follows a row's loss, and half goes to all rows alike."""
    blocks = (task.features[at : at + BLOCK_ROWS] for at in range(0, len(task.labels), BLOCK_ROWS))
    scores = np.hstack([pilot.scores(features.derive(block)) for block in blocks])
    own = scores[task.labels, np.arange(len(task.labels))]
    losses = np.clip(log_sum_exp(list(scores)) - own, 1e-6, 1.0)
    mean_loss = math.fsum(losses * task.weights) / math.fsum(task.weights)
    subset, kept = draw_subset(task, losses + mean_loss, MOST_ROWS, random)
    return as_evidence(subset, losses[kept])


def _relabelled(points: Sample, committees: list[Committee], own_share: float) -> Sample:
    """A committee that stops early is too unsure, which a share of each row's own label mends."""
    shares = [committee.probabilities(points.columns) for committee in committees]
    if len(shares) == 1:
        shares.insert(0, 1 - shares[0])
    targets = np.array(shares) / sum(shares)
    return points._replace(targets=(1 - own_share) * targets + own_share * points.targets)


def _plainest(result: SearchResult, training: Sample, held_out_loss: float) -> Candidate:
    """A shorter sum that is expected to beat the committee, or else the chosen one.

    Where the truth is simple, a long sum only copies the committee's mistakes. The labels are more
    than chance, so where no one column pays its price, the shortest sum is still better than none.
    """
    if not result.chosen.features:
        return result.front[min(1, len(result.front) - 1)]
    expected = {}  # by place on the front
    for place in range(result.front.index(result.chosen), -1, -1):
        member = result.front[place]
        if not member.features or (loss := member.loss(training)) > HOPELESS * held_out_loss:
            break
        expected[place] = loss + OPTIMISM * member.size
    best = min(sorted(expected), key=expected.__getitem__, default=None)
    return result.chosen if best is None or expected[best] >= held_out_loss else result.front[best]
