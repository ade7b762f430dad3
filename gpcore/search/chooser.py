"""`GPClassifier`'s search: from training rows to formulas of every size, and the one that predicts.

1. Of a large table, keep the rows that a quick pilot formula finds hard, and some of the others.
2. Train a teacher for each class, and measure its loss on rows that it did not see.
3. Search for each form in turn, the most readable first. The first to rival the teacher wins.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import log_sum_exp
from gpcore.search.forms import tuning
from gpcore.search.forms.candidates import Candidate, SearchResult, Work, best_constant
from gpcore.search.forms.evidence import feature_evidence
from gpcore.search.forms.history import Log, Watch
from gpcore.search.forms.interactions import quantile_bins
from gpcore.search.forms.levels import Features
from gpcore.search.forms.sample import training_sample
from gpcore.search.forms.settings import FormSettings, Problem, Schedule
from gpcore.search.forms.subset import as_evidence, draw_subset
from gpcore.search.history import Steps
from gpcore.search.laws.search import find_laws
from gpcore.search.sums.search import find_pilot, find_sums
from gpcore.search.sums.teacher import fit_teacher
from gpcore.search.task import Proceed, Task

_BLOCK_ROWS = 16_384  # that the pilot scores at a time


class Form(NamedTuple):
    """`find` gives its formulas, or None if they do not rival the teacher; and its work."""

    find: Callable[[Problem, np.random.Generator, Proceed, Watch], tuple[SearchResult | None, Work]]
    share: float  # of a fit's work, and of its time limit


# The last always gives a result.
FORMS = {"law": Form(find_laws, tuning.LAW_SHARE), "sum": Form(find_sums, tuning.SUM_SHARE)}


def search(
    task: Task, features: Features, settings: FormSettings, seed: int, schedule: Schedule
) -> tuple[SearchResult, Steps]:
    """The formulas read `features`, which are derived from the task's.

    A history needs a schedule of one thread.
    """
    log, share_left = Log(settings.record_history), 1 - tuning.TEACHER_SHARE
    problem = _pose(task, features, settings, np.random.default_rng(seed), schedule, log)
    for number, (find, share) in enumerate(FORMS.values(), 1):
        proceed = schedule.part(share, min(share / share_left, 1.0)).proceed
        result, work = find(problem, np.random.default_rng([seed, number]), proceed, log.watch)
        log.work, share_left = log.work + work, share_left - share
        if result:
            return result._replace(work=log.work), log.steps
    raise AssertionError("The last form gave no result.")


def _pose(
    task: Task,
    features: Features,
    settings: FormSettings,
    random: np.random.Generator,
    schedule: Schedule,
    log: Log,
) -> Problem:
    """Choose the rows, train the teachers, and weigh the evidence for each feature."""
    if len(task.labels) > tuning.MOST_ROWS:
        balance = 1 / np.bincount(task.labels, task.weights)[task.labels]
        few = training_sample(
            as_evidence(draw_subset(task, balance, tuning.PILOT_ROWS, random)[0]), features, random
        )
        pilot = find_pilot(few, settings, random, lambda _: schedule.proceed(0.0))
        task = _hard_rows(task, features, pilot.chosen, random)
        log.work += pilot.work
    else:
        task = as_evidence(task)
    training = training_sample(task, features, random)
    bins = quantile_bins(training.columns)
    seeds = random.integers(2**31, size=len(training.targets)).tolist()
    teachers = schedule.part(tuning.TEACHER_SHARE, tuning.TEACHER_SHARE).map(
        lambda k, part: fit_teacher(training, bins, k, settings, seeds[k], part),
        training.scored_labels,
    )
    log.work = sum((teacher.work for teacher in teachers), log.work)
    log.watch(Work(), partial(best_constant, training))
    evidence = np.array([feature_evidence(training, bins, k) for k in training.scored_labels])
    return Problem(training, bins, evidence, teachers, settings)


def _hard_rows(
    task: Task, features: Features, pilot: Candidate, random: np.random.Generator
) -> Task:
    """Half of the chance of being drawn follows a row's loss, and half goes to all rows alike."""
    blocks = (
        task.features[at : at + _BLOCK_ROWS] for at in range(0, len(task.labels), _BLOCK_ROWS)
    )
    scores = np.hstack([pilot.scores(features.derive(block)) for block in blocks])
    own = scores[task.labels, np.arange(len(task.labels))]
    losses = np.clip(log_sum_exp(list(scores)) - own, 1e-6, 1.0)
    mean_loss = math.fsum(losses * task.weights) / math.fsum(task.weights)
    subset, kept = draw_subset(task, losses + mean_loss, tuning.MOST_ROWS, random)
    return as_evidence(subset, losses[kept])
