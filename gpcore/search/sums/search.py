"""Distil the teacher into short sums, and choose among them.

1. Label points near the training rows with the teacher's probabilities.
2. Fit sums of every size to those points, along a regularisation path.
3. Prefer a constant if the labels look like chance, and a shorter sum if it is as good.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from gpcore.model.formula import Scorer, Sum
from gpcore.search.forms.candidates import Candidate, SearchResult, Work, scored
from gpcore.search.forms.evidence import has_trends, noise_chances
from gpcore.search.forms.history import Watch
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings, Problem, Teacher
from gpcore.search.sums import tuning
from gpcore.search.sums.given import with_given_weights
from gpcore.search.sums.path import follow_path
from gpcore.search.sums.tidying import Tidier
from gpcore.search.sums.vicinity import scarcity, vicinal_sample
from gpcore.search.task import Proceed


def find_sums(
    problem: Problem, random: np.random.Generator, proceed: Proceed, watch: Watch
) -> SearchResult:
    """The front of sums, from a constant on, and the one to predict with."""
    training, settings, held_out_loss = problem.training, problem.settings, problem.held_out_loss
    points = distilled_points(problem, random)
    penalties = (
        settings.parsimony * tuning.COLUMN_PENALTY * noise_chances(training, problem.evidence)
    )
    is_chance = cache(lambda constant: looks_like_chance(constant, problem, random))
    tidier, n_given = Tidier(training, settings), len(settings.given)

    def finish(candidate: Candidate) -> Candidate:
        drafts = (cast(Sum, scorer.rules[0]) for scorer in candidate.scorers)
        sums = [
            tidier.sum(own.intercept, [*own.terms[:n_given]], [*own.terms[n_given:]])
            for own in drafts
        ]
        if n_given:
            sums = with_given_weights(sums, training, settings)
        scorers = tuple(Scorer((own,)) for own in sums)
        return scored(scorers, points) if n_given else Candidate(scorers, candidate.risk)

    def choose(result: SearchResult) -> Candidate:
        if is_chance(constant := result.front[0]):
            return constant
        return _plainest(result, training, held_out_loss)

    def after_round(work: Work, so_far: Callable[[], SearchResult]) -> None:
        watch(work, lambda: choose(so_far()))

    result = follow_path(points, settings, penalties, random, proceed, finish, after_round)
    return result._replace(chosen=choose(result))


def distilled_points(problem: Problem, random: np.random.Generator) -> Sample:
    """Points near the training rows, labelled with the teacher's probabilities."""
    points = vicinal_sample(problem.training, problem.settings.noise, random)
    if not problem.settings.teacher:
        return points
    n_rows = int(np.count_nonzero(problem.training.weights))
    own_share = tuning.OWN_LABEL_SHARE * scarcity(n_rows) ** tuning.OWN_LABEL_DECAY
    return _relabelled(points, problem.teachers, own_share)


def looks_like_chance(constant: Candidate, problem: Problem, random: np.random.Generator) -> bool:
    """Whether the teacher hardly beats the constant, and the labels show no trends either."""
    gain = constant.loss(problem.training) - problem.held_out_loss
    is_weak = gain < tuning.LEAST_EVIDENCE * problem.settings.parsimony
    return is_weak and not has_trends(problem.training, problem.bins, random)


def find_pilot(
    sample: Sample, settings: FormSettings, random: np.random.Generator, proceed: Proceed
) -> SearchResult:
    """A rough sum, quickly, from the rows' own labels."""
    quick = replace(settings, parsimony=tuning.PILOT_PARSIMONY, revisit=False, given=())
    return follow_path(sample, quick, np.zeros(sample.groups.max() + 1), random, proceed)


def _relabelled(points: Sample, teachers: Sequence[Teacher], own_share: float) -> Sample:
    """A teacher that stops early is too unsure, which a share of each row's own label mends."""
    shares = [teacher.probabilities(points.columns) for teacher in teachers]
    if len(shares) == 1:
        shares.insert(0, 1 - shares[0])
    targets = np.array(shares) / sum(shares)
    return points._replace(targets=(1 - own_share) * targets + own_share * points.targets)


def _plainest(result: SearchResult, training: Sample, held_out_loss: float) -> Candidate:
    """A shorter sum that is expected to beat the teacher, or else the chosen one.

    Where the truth is simple, a long sum only copies the teacher's mistakes. The labels are more
    than chance, so where no column earns its penalty, the shortest sum is still better than none.
    """
    if not result.chosen.features:
        return result.front[min(1, len(result.front) - 1)]
    expected, least = {}, 0.0  # by place on the front
    for place in range(result.front.index(result.chosen), -1, -1):
        member = result.front[place]
        optimism = tuning.NODE_OPTIMISM * member.size
        if least + optimism >= held_out_loss:  # a shorter sum hardly fits better than a longer one
            continue
        if not member.features or (loss := member.loss(training)) > tuning.HOPELESS * held_out_loss:
            break
        expected[place], least = loss + optimism, loss / tuning.HOPELESS
    best = min(sorted(expected), key=expected.__getitem__, default=None)
    return result.chosen if best is None or expected[best] >= held_out_loss else result.front[best]
