"""`GPClassifier`'s search: from training rows to formulas of every size, and the one that predicts.

1. Of a large table, keep the rows that a quick pilot formula finds hard, and some of the others.
2. Train a teacher for each class, and measure its loss on rows that it did not see.
3. Search for rules and for a law. Of those that rival the teacher, the shorter description wins.
4. If neither does, distil the teacher into a sum.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import log_sum_exp
from gpcore.expression.rounding import count_digits
from gpcore.model.formula import lists_of
from gpcore.search.forms import tuning
from gpcore.search.forms.candidates import Candidate, SearchResult, Work, best_constant
from gpcore.search.forms.evidence import feature_evidence
from gpcore.search.forms.history import Log, Watch
from gpcore.search.forms.interactions import quantile_bins
from gpcore.search.forms.levels import Features
from gpcore.search.forms.sample import Sample, training_sample
from gpcore.search.forms.settings import BLOCK_ROWS, FormSettings, Problem, Schedule
from gpcore.search.forms.subset import as_evidence, draw_subset
from gpcore.search.history import Steps
from gpcore.search.laws.search import find_laws
from gpcore.search.rules.search import find_rules
from gpcore.search.sums.search import find_pilot, find_sums
from gpcore.search.sums.teacher import fit_teacher
from gpcore.search.task import Proceed, Task


class Form(NamedTuple):
    """`find` gives its formulas, or None if they do not rival the teacher; and its work."""

    find: Callable[[Problem, np.random.Generator, Proceed, Watch], tuple[SearchResult | None, Work]]
    share: float  # of a fit's work, and of its time limit


FORMS = {
    "rules": Form(find_rules, tuning.RULES_SHARE),
    "law": Form(find_laws, tuning.LAW_SHARE),
    "sum": Form(find_sums, tuning.SUM_SHARE),  # which always gives a result
}


def search(
    task: Task, features: Features, settings: FormSettings, seed: int, schedule: Schedule
) -> tuple[SearchResult, Steps]:
    """The formulas read `features`, which are derived from the task's.

    A history needs a schedule of one thread.
    """
    log, share_left = Log(settings.record_history), 1 - tuning.TEACHER_SHARE
    problem = _pose(task, features, settings, np.random.default_rng(seed), schedule, log)
    results: dict[str, SearchResult] = {}
    for number, (name, (find, share)) in enumerate(FORMS.items()):
        if results and (name == "sum" or _are_grades(results["rules"].chosen)):
            break
        proceed = schedule.part(share, min(share / share_left, 1.0)).proceed
        result, work = find(problem, np.random.default_rng([seed, number]), proceed, log.watch)
        log.work, share_left = log.work + work, share_left - share
        results |= {name: result} if result else {}
    best = min(results.values(), key=lambda own: _description_length(own.chosen, problem.training))
    log.watch(Work(), lambda: best.chosen)
    return best._replace(work=log.work), log.steps


def _are_grades(candidate: Candidate) -> bool:
    """Those are already a law, and one for all classes."""
    lists = lists_of(candidate.scorers)
    return len(lists) > 1 and lists[0].grades is not None


def _description_length(candidate: Candidate, training: Sample) -> float:
    """Its loss, and a length for its nodes and digits, and for what makes it hard to read.

    Several conditions are plainer than a law that is as good. One alone is not: it is a law that
    cannot say how near a row is to its bound.
    """
    if lists := lists_of(candidate.scorers):
        trees = list(lists[0].conditions)
        names = [name for tree in trees for name in tree.operations]
        obscurity = 1 if len(trees) == names.count("less") == 1 and "and" not in names else -1
    else:
        trees = [scorer.rules[0].condition for scorer in candidate.scorers]
        has_wave = any({"sin", "cos"}.intersection(tree.operations) for tree in trees)
        read = [feature for tree in trees for feature in tree.features]
        obscurity = has_wave + ("flag" in training.kinds[read])
    digits = sum(count_digits(value) for tree in trees for value in tree.constants)
    length = tuning.NODE_LENGTH * candidate.size + tuning.DIGIT_LENGTH * digits
    return candidate.loss(training) + length + tuning.OBSCURITY_LENGTH * obscurity


def _pose(
    task: Task,
    features: Features,
    settings: FormSettings,
    random: np.random.Generator,
    schedule: Schedule,
    log: Log,
) -> Problem:
    """Choose the rows, train the teachers, and weigh the evidence for each feature."""
    whole = as_evidence(task)
    if len(task.labels) > tuning.MOST_ROWS:
        balance = 1 / np.bincount(task.labels, task.weights)[task.labels]
        few = training_sample(
            as_evidence(draw_subset(task, balance, tuning.PILOT_ROWS, random)[0]), features, random
        )
        pilot = find_pilot(few, settings, random, lambda _: schedule.proceed(0.0))
        task = _hard_rows(task, features, pilot.chosen, random)
        log.work += pilot.work
    else:
        task = whole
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
    return Problem(training, bins, evidence, teachers, settings, whole, features)


def _hard_rows(
    task: Task, features: Features, pilot: Candidate, random: np.random.Generator
) -> Task:
    """Half of the chance of being drawn follows a row's loss, and half goes to all rows alike."""
    blocks = (task.features[at : at + BLOCK_ROWS] for at in range(0, len(task.labels), BLOCK_ROWS))
    scores = np.hstack([pilot.scores(features.derive(block)) for block in blocks])
    own = scores[task.labels, np.arange(len(task.labels))]
    losses = np.clip(log_sum_exp(list(scores)) - own, 1e-6, 1.0)
    mean_loss = math.fsum(losses * task.weights) / math.fsum(task.weights)
    subset, kept = draw_subset(task, losses + mean_loss, tuning.MOST_ROWS, random)
    return as_evidence(subset, losses[kept])
