"""`GPClassifier`'s search: from training rows to formulas of every size, and the one that predicts.

1. Of a large table, keep the rows that a quick pilot formula finds hard, and some of the others.
2. Train a teacher for each class, and measure its loss on rows that it did not see.
3. Search for rules and for a law. Of those that rival the teacher, the shorter description wins.
4. If neither does, distil the teacher into a sum. A second thread does that meanwhile.
5. Put the best of each form that lost on the winner's front.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gpcore.expression.rounding import count_digits
from gpcore.model.formula import lists_of
from gpcore.search.forms import tuning
from gpcore.search.forms.candidates import (
    Candidate,
    SearchResult,
    Work,
    best_constant,
    row_losses,
    scored,
)
from gpcore.search.forms.evidence import feature_evidence
from gpcore.search.forms.history import Log, Watch
from gpcore.search.forms.interactions import quantile_bins
from gpcore.search.forms.levels import Features
from gpcore.search.forms.sample import Sample, training_sample
from gpcore.search.forms.settings import BLOCK_ROWS, FormSettings, Problem, Schedule
from gpcore.search.forms.subset import as_evidence, draw_subset
from gpcore.search.history import Steps
from gpcore.search.laws.search import find_laws
from gpcore.search.points.search import find_points
from gpcore.search.rules.search import find_rules
from gpcore.search.sums.search import find_pilot, find_sums
from gpcore.search.sums.teacher import fit_teacher
from gpcore.search.task import Proceed, Task

_EXACT = "rules", "law"  # the forms that may be the very rule behind the labels
_ARITHMETIC = {"add", "sub", "mul", "div", "square", "sqrt"}


# Each gives its best formulas, and says whether they rival the teacher.
FORMS: dict[str, Callable[[Problem, np.random.Generator, Proceed, Watch], SearchResult]] = {
    "rules": find_rules,
    "law": find_laws,
    "sum": find_sums,  # the last resort
    "points": find_points,  # only on request
}


def search(
    task: Task, features: Features, settings: FormSettings, seed: int, schedule: Schedule
) -> tuple[SearchResult, Steps]:
    """The formulas read `features`, which are derived from the task's.

    A history needs a schedule of one thread.
    """
    log = Log(settings.record_history)
    problem = _pose(task, features, settings, np.random.default_rng(seed), schedule, log)
    results = _search_forms(problem, seed, schedule.part(1 - tuning.TEACHER_SHARE), log)
    # Under a limit no form may reach the teacher, and a sum has no better claim than the others.
    rivals = [own for own in results if own.wins or settings.is_restricted]
    if len(rivals) == 1 and rivals[0].chosen.scorers[0].form == "sum":
        rivals = _dominating(results, rivals[0], problem.training) or rivals
    best = min(rivals, key=lambda own: _description_length(own.chosen, problem.training))
    result = _with_losers(best, [own.chosen for own in results if own is not best])
    log.watch(Work(), lambda: result.chosen)
    return result._replace(work=log.work), log.steps


def _search_forms(problem: Problem, seed: int, schedule: Schedule, log: Log) -> list[SearchResult]:
    """Laws and rules in turn, beside the sum if there are two threads and before it if not.

    Once either of them wins, the sum is stopped and left out, so threads change no result.
    """
    has_winner = threading.Event()

    def find(name: str, problem: Problem, proceed: Proceed) -> SearchResult:
        random = np.random.default_rng([seed, [*FORMS].index(name)])
        return FORMS[name](problem, random, proceed, log.watch)

    def laws_and_rules(part: Schedule) -> list[SearchResult]:
        # Grades may spare the search for laws, and a plain law much of that for rules.
        first, second = ("law", "rules") if len(problem.teachers) == 1 else ("rules", "law")
        share = tuning.LAW_SHARE if first == "law" else 1 - tuning.LAW_SHARE
        result, own = find(first, problem, part.part(share, share).proceed), problem
        log.work += result.work
        if result.wins:
            has_winner.set()
            if _are_grades(result.chosen):
                return [result]
            own = own._replace(rival=_description_length(result.chosen, problem.training))
        if _is_plain_law(result, problem.training):  # what follows is for the front
            own = own._replace(settings=replace(problem.settings, breed=False))
        if (other := find(second, own, part.part(1 - share).proceed)).wins:
            has_winner.set()
        log.work += other.work
        return [result, other]

    def sums(part: Schedule) -> list[SearchResult]:
        if has_winner.is_set():
            return []
        return [find("sum", problem, lambda done: part.proceed(done) and not has_winner.is_set())]

    if problem.settings.form == "auto":
        results, last = schedule.map(lambda job, part: job(part), [laws_and_rules, sums])
    else:
        results, last = [], [find(problem.settings.form, problem, schedule.proceed)]
    if has_winner.is_set():
        return results
    log.work += last[0].work
    return results + last


def _dominating(
    results: list[SearchResult], sums: SearchResult, training: Sample
) -> list[SearchResult]:
    """Those shorter than the chosen sum, with less loss on its points and the rows together.

    Each side has an edge where it was fitted: the sum on its points, and the others on the rows.
    """

    def loss(own: SearchResult) -> float:
        return own.chosen.loss(training) + own.chosen.loss(sums.sample)

    bar = loss(sums)
    return [own for own in results if own.chosen.size < sums.chosen.size and loss(own) < bar]


def _is_plain_law(result: SearchResult, training: Sample) -> bool:
    """Whether it wins by mere arithmetic on the columns, which no rules could say more plainly."""
    (scorer, *_), kinds = result.chosen.scorers, training.kinds[result.chosen.features]
    if not result.wins or scorer.form != "law" or scorer.is_approximate or "flag" in kinds:
        return False
    tree = scorer.rules[0].tree
    return _ARITHMETIC.issuperset(tree.operations) and set(tree.constants) <= {1.0}


def _with_losers(result: SearchResult, losers: list[Candidate]) -> SearchResult:
    """With those on its front too. All rules and laws but a winner are marked as approximations."""

    def marked(candidate: Candidate) -> Candidate:
        if candidate is result.chosen and result.wins:
            return candidate
        scorers = (replace(own, is_approximate=own.form in _EXACT) for own in candidate.scorers)
        return candidate._replace(scorers=tuple(scorers))

    others = [scored(loser.scorers, result.sample) for loser in losers if loser.features]
    front = sorted([*result.front, *others], key=lambda candidate: candidate.size)
    return result._replace(chosen=marked(result.chosen), front=[*map(marked, front)])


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
        obscurity = 1 if len(trees) == 1 and trees[0].symbol == "less" else -1
    else:
        trees = [scorer.rules[0].condition for scorer in candidate.scorers]
        has_wave = any({"sin", "cos"}.intersection(tree.operations) for tree in trees)
        read = training.columns[sorted({feature for tree in trees for feature in tree.features})]
        obscurity = has_wave + np.isin(read, (0, 1)).all(axis=1).sum()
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
    targets = task.labels == np.arange(len(scores))[:, None]
    losses = np.clip(row_losses(scores, targets), 1e-6, 1.0)
    mean_loss = math.fsum(losses * task.weights) / math.fsum(task.weights)
    subset, kept = draw_subset(task, losses + mean_loss, tuning.MOST_ROWS, random)
    return as_evidence(subset, losses[kept])
