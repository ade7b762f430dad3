"""Laws as rivals of the committee: which class and features they are tried on, and when they win.

With more than two classes, each needs a law of its own, but for one that may be "otherwise".
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from gpcore.engine.logistic import inner, log_sum_exp
from gpcore.model.digits import rounded
from gpcore.model.formula import Scorer, Sum, Term
from gpcore.search.additive.candidates import Candidate, SearchResult, Work, front_through
from gpcore.search.additive.history import Watch
from gpcore.search.additive.sample import Sample
from gpcore.search.additive.settings import AdditiveSettings
from gpcore.search.laws.evolution import evolve
from gpcore.search.laws.fitting import Fitter, Law, Rules
from gpcore.search.laws.rounding import write_up
from gpcore.search.task import Proceed

MOST_FEATURES, MOST_ROWS = 40, 2112  # that evolution sees; its best laws are then fitted to all
FEWEST_GENERATIONS, MOST_GENERATIONS = 3, 80
NATS_PER_GENERATION = 4.0  # of what the committee explains: a faint signal cannot single out a law
ALLOWANCE = 0.012  # of what the committee explains, which a law may leave unexplained
MOST_ALLOWANCE, FREE_ALLOWANCE = 0.2, 8.0  # but at most so much of what it does not, and nats
LEAD = 2.5  # in nats, by which a law must then be ahead, as a faint one can be by luck
# A law that is expected to lose less than both of these wins, however sharp the committee is.
FLAWLESS_SHARE, FLAWLESS_LOSS = 0.06, 18.0  # of what the committee explains, and nats
COLUMN_PRICE = 1.5  # in nats, beyond the logarithm of the number of features
FINALISTS, SHORTER_LAWS = 4, 2


def find_laws(
    training: Sample,
    evidence: np.ndarray,
    held_out_losses: list[float],
    settings: AdditiveSettings,
    seed: int,
    proceed: Proceed,
    watch: Watch,
) -> tuple[SearchResult | None, Work]:
    """The laws, if they rival the committee's loss for each class, and the work of looking.

    `evidence` has a row for each scored class, and a column for each feature.
    """
    random, has_many = np.random.default_rng([seed, 1]), len(training.targets) > 2
    constant, winners, work = best_constant(training), [], Work()

    def stopped_at(rival: Rival, leader: Law) -> Candidate:
        """One class's law is of no use among many, until the others have theirs."""
        laws = [] if has_many else rival.winners([leader])
        return _candidate(training, (rival.scorer(laws[0]),)) if laws else constant

    def after_generation(done: float, leader: Law) -> bool:
        watch(work + rival.work, partial(stopped_at, rival, leader))
        return proceed(done)

    for label, own, loss in zip(training.scored_labels, evidence, held_out_losses, strict=True):
        rival = Rival(training, label, own, loss, settings)
        laws = rival.winners(rival.evolve(random, after_generation))
        winners.append([rival.scorer(law) for law in laws[: 1 if has_many else None]])
        work += rival.work
        if winners.count([]) > has_many:
            return None, work
    if has_many:
        candidates = [
            _joined(training, [own[0] if own else Scorer((Sum(0.0),)) for own in winners])
        ]
        if candidates[0].loss(training) + candidates[0].size / 2 > math.fsum(held_out_losses):
            return None, work  # they suit their own classes, but not each other
    else:
        candidates = [_candidate(training, (scorer,)) for scorer in winners[0]]
    return SearchResult(candidates[0], front_through(candidates[0], [constant, *candidates])), work


class Rival:
    """Looks for one class's law, among the features with the most evidence."""

    def __init__(
        self,
        training: Sample,
        label: int,
        evidence: np.ndarray,
        held_out_loss: float,
        settings: AdditiveSettings,
    ) -> None:
        self._features = np.sort(np.argsort(-evidence, kind="stable")[:MOST_FEATURES])
        self._relevance, self._settings = 1 + np.minimum(evidence[self._features], 10), settings
        column_price = rounded(math.log(len(evidence)) + COLUMN_PRICE)
        limits = settings.primitives, settings.max_nodes, settings.parsimony
        rules = Rules(*limits, column_price, settings.definitions)
        columns = training.columns[self._features]
        self._fitters = [Fitter(columns, training.targets[label], training.weights, rules)]
        self._explained = max(self._fitters[0].constant().loss - held_out_loss, 0)
        self._sharpness = min(self._explained / (held_out_loss + 1), 1)
        most = MOST_ALLOWANCE * held_out_loss + FREE_ALLOWANCE
        self._bar = held_out_loss + min(ALLOWANCE * self._explained, most) - LEAD
        if len(training.targets) == 2:
            self._bar = max(self._bar, min(FLAWLESS_SHARE * self._explained, FLAWLESS_LOSS))

    @property
    def work(self) -> Work:
        return sum((Work(own.evaluations, own.rows_evaluated) for own in self._fitters), Work())

    def evolve(
        self, random: np.random.Generator, proceed: Callable[[float, Law], bool]
    ) -> list[Law]:
        """Laws by rising cost, perhaps on only some of the rows; none, if the signal is faint."""
        fitter = few = self._fitters[0]
        if len(fitter.weights) > MOST_ROWS:
            self._fitters.append(few := _on_some_rows(fitter, random))
        share, settings = few.total_weight / fitter.total_weight, self._settings
        generations = share * self._explained * self._sharpness / NATS_PER_GENERATION
        if generations < FEWEST_GENERATIONS:
            return []
        limit, bar = int(settings.effort * min(generations, MOST_GENERATIONS)), share * self._bar
        return evolve(few, self._relevance, limit, bar, random, proceed, settings.breed)

    def winners(self, laws: list[Law]) -> list[Law]:
        """On all rows, the best law and then some shorter ones; none if the committee is better."""
        fitter = self._fitters[0]
        if laws and len(self._fitters) > 1:
            sound = (law for law in laws[:FINALISTS] + _shorter(laws) if fitter.is_sound(law.tree))
            laws = sorted([fitter.constant(), *map(fitter.refit, sound)], key=lambda law: law.cost)
        has_won = laws and laws[0].price and fitter.expected_loss(laws[0]) < self._bar
        return [laws[0], *_shorter(laws)] if has_won else []

    def scorer(self, law: Law) -> Scorer:
        """The law written up, over the sample's features."""
        total, link = write_up(law, self._fitters[0])
        features = self._features.tolist()
        terms = tuple(
            Term(weight, tuple(features[node] if isinstance(node, int) else node for node in tree))
            for weight, tree in total.terms
        )
        return Scorer((Sum(total.intercept, terms),), link)


def _shorter(laws: list[Law]) -> list[Law]:
    """Each is the best of those that read fewer features than the one before."""

    def width(law: Law) -> int:
        return len({node for node in law.tree if isinstance(node, int)})

    chain = laws[:1]
    chain.extend(law for law in laws if 0 < width(law) < width(chain[-1]))
    return chain[1 : SHORTER_LAWS + 1]


def _on_some_rows(fitter: Fitter, random: np.random.Generator) -> Fitter:
    """For `MOST_ROWS` rows. A rare class is drawn more often, and weighs as much as it did."""
    labels, weights = (fitter.targets > 0).astype(np.intp), fitter.weights
    odds = weights / np.sqrt(np.bincount(labels, weights))[labels] + 1e-300
    rows = np.argsort(random.random(len(odds)) / odds, kind="stable")[:MOST_ROWS]
    own = weights[rows] / np.minimum(odds[rows] * (MOST_ROWS / odds.sum()), 1)
    own *= own.sum() / (own * own).sum()
    columns = np.ascontiguousarray(fitter.columns[:, rows])
    return Fitter(columns, fitter.targets[rows], own, fitter.rules)


def _candidate(training: Sample, scorers: tuple[Scorer, ...]) -> Candidate:
    scores = Candidate(scorers, 0.0).scores(training.columns.T)
    losses = log_sum_exp(scores) - (np.array(scores) * training.targets).sum(axis=0)
    return Candidate(scorers, inner(losses, training.weights) / math.fsum(training.weights))


def best_constant(training: Sample) -> Candidate:
    logs = [math.log(inner(targets, training.weights)) for targets in training.targets]
    scores = [round(logs[label] - logs[0], 2) + 0.0 for label in training.scored_labels]
    return _candidate(training, tuple(Scorer((Sum(score),)) for score in scores))


def _joined(training: Sample, scorers: list[Scorer]) -> Candidate:
    """Under a softmax two laws can count the same evidence, so links are flattened if it helps."""

    def flattened(scorer: Scorer, share: float) -> Scorer:
        link = scorer.link
        return replace(scorer, link=link and replace(link, slope=rounded(link.slope * share)))

    options = (tuple(flattened(s, share) for s in scorers) for share in (1.0, 0.8, 0.65, 0.5))
    return min((_candidate(training, option) for option in options), key=lambda c: c.risk)
