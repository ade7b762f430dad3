"""Look for a law for each class, and say whether those rival the teacher.

With more than two classes, each needs a law of its own, but for one that may be "otherwise".
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from gpcore.expression.evaluation import evaluate_all
from gpcore.expression.rounding import rounded
from gpcore.expression.tree import Node
from gpcore.model.formula import Link, Scorer, Sum
from gpcore.search.forms.candidates import (
    Candidate,
    SearchResult,
    Work,
    best_constant,
    front_through,
    nothing_found,
    scored,
)
from gpcore.search.forms.history import Watch
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import Problem
from gpcore.search.laws import tuning
from gpcore.search.laws.evolution import evolve
from gpcore.search.laws.fitting import FittedLaw, Fitter, LawLimits
from gpcore.search.laws.leaves import dimensionless_leaves, plain_leaves
from gpcore.search.laws.rounding import write_up
from gpcore.search.task import Proceed

_OTHERWISE = Scorer((Sum(0.0),))


class _Attempt(NamedTuple):
    search: "LawSearch"
    met: list[FittedLaw]
    finalists: list[FittedLaw]
    cost: float  # by which approximations are compared


def find_laws(
    problem: Problem, random: np.random.Generator, proceed: Proceed, watch: Watch
) -> SearchResult:
    """The best laws, and whether they rival the teacher's loss for each class."""
    training, settings = problem.training, problem.settings
    if not settings.laws or settings.given:
        return nothing_found(training, Work())
    has_many = len(training.targets) > 2
    constant, work, n_losing = best_constant(training), Work(), 0

    def stopped_at(search: LawSearch, leader: FittedLaw) -> Candidate:
        """One class's law is of no use among many, until the others have theirs."""
        laws = [] if has_many else search.finalists([leader])
        is_used = laws and (settings.is_restricted or search.wins(laws[0]))
        return scored((search.scorer(laws[0]),), training) if is_used else constant

    def attempt(
        place: int, leaves: list[Node], approximates: bool, earlier: Iterable[FittedLaw] = ()
    ) -> _Attempt:
        nonlocal work
        search = LawSearch(problem, place, leaves, approximates)

        def after_generation(done: float, leader: FittedLaw) -> bool:
            watch(work + search.work, partial(stopped_at, search, leader))
            return proceed(done)

        finalists = search.finalists(met := search.evolve(random, after_generation, earlier))
        work += search.work
        lead = tuning.DIMENSIONLESS_LEAD * any(leaf.children for leaf in leaves)
        return _Attempt(search, met, finalists, finalists[0].cost - lead if finalists else math.inf)

    found: dict[int, list[Scorer]] = {}  # for each class, its best law and then shorter ones
    # Two classes without a law end the search, and the hardest are the likeliest to have none.
    losses = [teacher.held_out_loss for teacher in problem.teachers]
    for place in sorted(range(len(losses)), key=lambda place: -losses[place]):
        leaves = plain_leaves(problem.evidence[place])
        best = attempt(place, leaves, approximates=False)
        wins = bool(best.finalists) and best.search.wins(best.finalists[0])
        n_losing += not wins
        if settings.form == "law" and not wins:
            attempts = [attempt(place, leaves, approximates=True, earlier=best.met)]
            may_divide = "div" in settings.primitives and not settings.constraints.is_active
            if may_divide and (ratios := dimensionless_leaves(training, leaves)):
                attempts.append(attempt(place, ratios, approximates=True))
            best = min(attempts, key=lambda own: own.cost)
        laws = best.finalists
        if wins or settings.is_restricted:
            kept = laws[:1] if has_many else laws
        else:  # of two classes it is for the front, and of more the class is "otherwise"
            kept = [] if has_many else laws[:1]
        found[training.scored_labels[place]] = [*map(best.search.scorer, kept)]
        if n_losing > 1 and not settings.is_restricted:
            return nothing_found(training, work)
    if has_many:
        candidates = [_joined(training, [[*found[k], _OTHERWISE][0] for k in sorted(found)])]
        optimism = tuning.JOINT_OPTIMISM * candidates[0].size
        wins = n_losing <= 1 and candidates[0].loss(training) + optimism <= problem.held_out_loss
    else:
        candidates = [scored((scorer,), training) for scorer in found[1]]
    if not candidates or not candidates[0].features:
        return nothing_found(training, work)
    front = front_through(candidates[0], [constant, *candidates])
    return SearchResult(candidates[0], front, training, work, wins)


class LawSearch:
    """Looks for one class's law. Its variables stand for `leaves`, which read the features.

    One that `approximates` has given up on a true law, and wants the most accurate short one.
    """

    def __init__(
        self, problem: Problem, place: int, leaves: list[Node], approximates: bool
    ) -> None:
        """`place` is the class's, among those that are scored."""
        training, evidence = problem.training, problem.evidence[place]
        self._leaves, self._settings = leaves, problem.settings
        strengths = [evidence[[*leaf.features]].max() for leaf in leaves]
        self._relevance = 1 + np.minimum(strengths, tuning.MOST_RELEVANCE)
        columns = np.array([*evaluate_all(leaves, training.columns.T)])
        targets = training.targets[training.scored_labels[place]]
        limits = _limits(problem, leaves, approximates)
        self._fitters = [Fitter(columns, targets, training.weights, limits)]
        held_out_loss = problem.teachers[place].held_out_loss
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
        self,
        random: np.random.Generator,
        proceed: Callable[[float, FittedLaw], bool],
        earlier: Iterable[FittedLaw] = (),
    ) -> list[FittedLaw]:
        """Laws by rising cost, perhaps on only some of the rows; none, if the signal is faint.

        The best `earlier` ones that are within this search's limits join them.
        """
        fitter = few = self._fitters[0]
        if len(fitter.weights) > tuning.MOST_ROWS:
            self._fitters.append(few := _on_some_rows(fitter, random))
        share, settings = few.total_weight / fitter.total_weight, self._settings
        generations = share * self._explained * self._sharpness / tuning.NATS_PER_GENERATION
        bar = share * self._bar
        if settings.is_restricted:
            generations, bar = tuning.MOST_GENERATIONS, math.inf
        if generations < tuning.FEWEST_GENERATIONS:
            return []
        limit = int(settings.effort * min(generations, tuning.MOST_GENERATIONS))
        laws = evolve(few, self._relevance, limit, bar, random, proceed, settings.breed)
        allowed = (law for law in earlier if few.penalty(law.tree) < math.inf)
        refitted = map(few.refit, islice(allowed, tuning.FINALISTS))
        laws += [law for law in refitted if few.is_sound(law.tree) and few.is_allowed(law)]
        return sorted(laws, key=lambda law: law.cost)

    def finalists(self, laws: list[FittedLaw]) -> list[FittedLaw]:
        """On all rows, the best law and then some shorter ones; none if a constant is best."""
        fitter = self._fitters[0]
        if laws and len(self._fitters) > 1:
            sound = (
                law
                for law in laws[: tuning.FINALISTS] + _shorter(laws)
                if fitter.is_sound(law.tree)
            )
            allowed = filter(fitter.is_allowed, map(fitter.refit, sound))
            laws = sorted([fitter.constant(), *allowed], key=lambda law: law.cost)
        has_lost = laws and self._settings.is_restricted and not self.wins(laws[0])
        if has_lost and not fitter.limits.approximates:  # a shorter law may yet win
            laws = sorted(laws, key=fitter.expected_loss)
        return [laws[0], *_shorter(laws)] if laws and laws[0].penalty else []

    def wins(self, law: FittedLaw) -> bool:
        return bool(self._fitters[0].expected_loss(law) < self._bar)

    def scorer(self, law: FittedLaw) -> Scorer:
        """The law written up, over the sample's features."""
        scorer = write_up(law, self._fitters[0])
        rule = scorer.rules[0].with_trees(lambda tree: tree.substitute(self._leaves.__getitem__))
        return replace(scorer, rules=(rule,))


def _limits(problem: Problem, leaves: list[Node], approximates: bool) -> LawLimits:
    """An approximation is kept short by a limit. A wave would only stand in for a band in it."""
    settings, features = problem.settings, [leaf.features[0] for leaf in leaves]
    kinds, constraints = problem.training.kinds[features], settings.constraints
    flags, dates = (set(np.flatnonzero(kinds == own).tolist()) for own in ("flag", "date"))
    arrays = "traits", "sets", "groups"
    return LawLimits(
        set(settings.primitives) - ({"sin", "cos"} if approximates else set()),
        min(
            settings.max_nodes, tuning.LONGEST_APPROXIMATION if approximates else settings.max_nodes
        ),
        settings.parsimony,
        rounded(math.log(len(problem.training.columns)) + tuning.COLUMN_PENALTY),
        settings.definitions,
        flags,
        dates,
        settings.max_terms,
        constraints._replace(**{name: getattr(constraints, name)[features] for name in arrays})
        if constraints.is_active
        else None,
        {place for place, leaf in enumerate(leaves) if leaf.children},
        approximates,
    )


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
