"""Look for a law for each class, and say whether those rival the teacher.

With more than two classes, each needs a law of its own, but for one that may be "otherwise".
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gpcore.expression.rounding import rounded
from gpcore.model.formula import Link, Scorer, Sum
from gpcore.search.forms.candidates import (
    Candidate,
    SearchResult,
    Work,
    best_constant,
    front_through,
    scored,
)
from gpcore.search.forms.history import Watch
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings, Problem
from gpcore.search.laws import tuning
from gpcore.search.laws.evolution import evolve
from gpcore.search.laws.fitting import FittedLaw, Fitter, LawLimits
from gpcore.search.laws.rounding import write_up
from gpcore.search.task import Proceed

_OTHERWISE = Scorer((Sum(0.0),))


def find_laws(
    problem: Problem, random: np.random.Generator, proceed: Proceed, watch: Watch
) -> tuple[SearchResult | None, Work]:
    """The laws, if they rival the teacher's loss for each class, and the work of looking."""
    training, settings = problem.training, problem.settings
    if not settings.laws or settings.given or settings.constraints.is_active:
        return None, Work()
    has_many = len(training.targets) > 2
    constant, winners, work = best_constant(training), [], Work()

    def stopped_at(search: LawSearch, leader: FittedLaw) -> Candidate:
        """One class's law is of no use among many, until the others have theirs."""
        laws = [] if has_many else search.winners([leader])
        return scored((search.scorer(laws[0]),), training) if laws else constant

    def after_generation(done: float, leader: FittedLaw) -> bool:
        watch(work + search.work, partial(stopped_at, search, leader))
        return proceed(done)

    for label, own, teacher in zip(
        training.scored_labels, problem.evidence, problem.teachers, strict=True
    ):
        search = LawSearch(training, label, own, teacher.held_out_loss, settings)
        laws = search.winners(search.evolve(random, after_generation))
        winners.append([search.scorer(law) for law in laws[: 1 if has_many else None]])
        work += search.work
        if winners.count([]) > has_many:
            return None, work
    if has_many:
        candidates = [_joined(training, [own[0] if own else _OTHERWISE for own in winners])]
        if (
            candidates[0].loss(training) + tuning.JOINT_OPTIMISM * candidates[0].size
            > problem.held_out_loss
        ):
            return None, work  # they suit their own classes, but not each other
    else:
        candidates = [scored((scorer,), training) for scorer in winners[0]]
    watch(work, lambda: candidates[0])
    return SearchResult(candidates[0], front_through(candidates[0], [constant, *candidates])), work


class LawSearch:
    """Looks for one class's law, among the features with the most evidence."""

    def __init__(
        self,
        training: Sample,
        label: int,
        evidence: np.ndarray,
        held_out_loss: float,
        settings: FormSettings,
    ) -> None:
        self._features = np.sort(np.argsort(-evidence, kind="stable")[: tuning.MOST_FEATURES])
        self._relevance, self._settings = (
            1 + np.minimum(evidence[self._features], tuning.MOST_RELEVANCE),
            settings,
        )
        column_penalty = rounded(math.log(len(evidence)) + tuning.COLUMN_PENALTY)
        kinds = training.kinds[self._features]
        flags, dates = (set(np.flatnonzero(kinds == own).tolist()) for own in ("flag", "date"))
        common = settings.primitives, settings.max_nodes, settings.parsimony
        limits = LawLimits(*common, column_penalty, settings.definitions, flags, dates)
        columns = training.columns[self._features]
        self._fitters = [Fitter(columns, training.targets[label], training.weights, limits)]
        self._explained = max(self._fitters[0].constant().loss - held_out_loss, 0)
        self._sharpness = min(self._explained / (held_out_loss + 1), 1)
        most = tuning.MOST_ALLOWANCE * held_out_loss + tuning.FREE_ALLOWANCE
        self._bar = held_out_loss + min(tuning.ALLOWANCE * self._explained, most) - tuning.LEAD
        if len(training.targets) == 2:
            self._bar = max(
                self._bar, min(tuning.FLAWLESS_SHARE * self._explained, tuning.FLAWLESS_LOSS)
            )

    @property
    def work(self) -> Work:
        return sum((Work(own.evaluations, own.rows_evaluated) for own in self._fitters), Work())

    def evolve(
        self, random: np.random.Generator, proceed: Callable[[float, FittedLaw], bool]
    ) -> list[FittedLaw]:
        """Laws by rising cost, perhaps on only some of the rows; none, if the signal is faint."""
        fitter = few = self._fitters[0]
        if len(fitter.weights) > tuning.MOST_ROWS:
            self._fitters.append(few := _on_some_rows(fitter, random))
        share, settings = few.total_weight / fitter.total_weight, self._settings
        generations = share * self._explained * self._sharpness / tuning.NATS_PER_GENERATION
        if generations < tuning.FEWEST_GENERATIONS:
            return []
        limit, bar = (
            int(settings.effort * min(generations, tuning.MOST_GENERATIONS)),
            share * self._bar,
        )
        return evolve(few, self._relevance, limit, bar, random, proceed, settings.breed)

    def winners(self, laws: list[FittedLaw]) -> list[FittedLaw]:
        """On all rows, the best law and then some shorter ones; none if the teacher is better."""
        fitter = self._fitters[0]
        if laws and len(self._fitters) > 1:
            sound = (
                law
                for law in laws[: tuning.FINALISTS] + _shorter(laws)
                if fitter.is_sound(law.tree)
            )
            laws = sorted([fitter.constant(), *map(fitter.refit, sound)], key=lambda law: law.cost)
        has_won = laws and laws[0].penalty and fitter.expected_loss(laws[0]) < self._bar
        return [laws[0], *_shorter(laws)] if has_won else []

    def scorer(self, law: FittedLaw) -> Scorer:
        """The law written up, over the sample's features."""
        return write_up(law, self._fitters[0]).renumbered(self._features.tolist())


def _shorter(laws: list[FittedLaw]) -> list[FittedLaw]:
    """Each is the best of those that read fewer features than the one before."""

    def width(law: FittedLaw) -> int:
        return len(law.tree.features)

    chain = laws[:1]
    chain.extend(law for law in laws if 0 < width(law) < width(chain[-1]))
    return chain[1 : tuning.SHORTER_LAWS + 1]


def _on_some_rows(fitter: Fitter, random: np.random.Generator) -> Fitter:
    """For `MOST_ROWS` rows. A rare class is drawn more often, and weighs as much as it did."""
    labels, weights = (fitter.targets > 0).astype(np.intp), fitter.weights
    odds = weights / np.sqrt(np.bincount(labels, weights))[labels] + 1e-300
    rows = np.argsort(random.random(len(odds)) / odds, kind="stable")[: tuning.MOST_ROWS]
    own = weights[rows] / np.minimum(odds[rows] * (tuning.MOST_ROWS / odds.sum()), 1)
    own *= own.sum() / (own * own).sum()
    columns = np.ascontiguousarray(fitter.columns[:, rows])
    return Fitter(columns, fitter.targets[rows], own, fitter.limits)


def _joined(training: Sample, scorers: list[Scorer]) -> Candidate:
    """Under a softmax two laws can count the same evidence. So links are scaled, and one class
    becomes "otherwise", where that helps."""

    def scaled(link: Link | None, share: float) -> Link | None:
        return link and Link(rounded(link.slope * share), link.width, scaled(link.below, share))

    choices = [scorers]
    if _OTHERWISE not in scorers:
        choices += [[_OTHERWISE if own is spare else own for own in scorers] for spare in scorers]
    options = (
        scored(tuple(replace(own, link=scaled(own.link, share)) for own in choice), training)
        for choice in choices
        for share in tuning.LINK_SHARES
    )
    weight = math.fsum(training.weights)
    return min(options, key=lambda own: own.risk * weight + tuning.JOINT_OPTIMISM * own.size)
