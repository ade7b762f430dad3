"""From training rows to formulas of every size, and the one among them to predict with.

1. Draw points in the vicinity of the training rows.
2. Have a committee of long sums give each point its class probabilities.
3. Fit a short sum for each class to those, while the price of a node falls by halves.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpcore.model.formula import Rule
from gpcore.search.additive.committee import Verdict, consult
from gpcore.search.additive.logistic import inner, log_sum_exp
from gpcore.search.additive.sample import Sample, training_sample, vicinal_sample
from gpcore.search.additive.settings import Settings
from gpcore.search.additive.sums import Reviser
from gpcore.search.task import Proceed, Task

# A node must lower the loss, summed over the rows, by this much and by this share of the loss of
# the best constant. The first guards small tables from chance, the second large ones from bloat.
PRICE, PRICE_SHARE = 0.02, 4e-5
FIRST_PRICE_SHARE = 1 / 16
ROUNDS_DESPITE_THE_CLOCK = 6

# Runs `job(label, proceed)` for each label, on as many threads as it likes.
Spread = Callable[[Callable[[int, Proceed], Verdict], Sequence[int]], list[Verdict]]


class Candidate(NamedTuple):
    rules: tuple[Rule, ...]  # the log-odds of the second of two classes, or else a score for each
    risk: float  # the mean log loss on the vicinal points

    @property
    def size(self) -> int:
        return sum(rule.n_nodes for rule in self.rules)


class Result(NamedTuple):
    chosen: Candidate
    candidates: list[Candidate]
    evaluations: int
    rows_evaluated: int


class Formulas:
    """The classes' sums under a softmax, improved one class at a time."""

    def __init__(self, sample: Sample, settings: Settings, seeds: dict[int, int]) -> None:
        self.revisers = {k: Reviser(sample, k, settings, seed) for k, seed in seeds.items()}
        self._sample, self._scores = sample, np.zeros(sample.targets.shape)
        for _ in range(3):
            for label in seeds:
                self._refit(label)

    def _refit(self, label: int) -> np.ndarray:
        """Adjust one class's weights to the others' scores, and return the offset they make."""
        offset = -log_sum_exp([row for k, row in enumerate(self._scores) if k != label])
        self.revisers[label].refit(offset)
        self._scores[label] = self.revisers[label].sum.scores()
        return offset

    def _revise(self, label: int, slot: int, price: float) -> bool:
        changed = self.revisers[label].revise(slot, self._refit(label), price)
        self._scores[label] = self.revisers[label].sum.scores()
        return changed

    def _count(self, label: int) -> int:
        return len(self.revisers[label].sum.terms)

    def grow(self, price: float) -> Iterator[None]:
        """Add terms while they pay, yielding after each round of the classes."""
        growing = list(self.revisers)
        while growing:
            growing = [k for k in growing if self._revise(k, self._count(k), price)]
            yield

    def revisit(self, price: float) -> Iterator[None]:
        """Try to replace or drop each term, yielding after each round of the classes."""
        counts, kept = {k: self._count(k) for k in self.revisers}, dict.fromkeys(self.revisers, 0)
        for turn in range(max(counts.values())):
            for label, count in counts.items():
                if turn < count and not self._revise(label, kept[label], price):
                    kept[label] += 1
            yield

    def candidate(self) -> Candidate:
        losses = log_sum_exp(list(self._scores))
        for scores, targets in zip(self._scores, self._sample.targets, strict=True):
            losses -= scores * targets
        weights = self._sample.weights
        risk = inner(losses, weights) / inner(np.ones_like(weights), weights)
        return Candidate(tuple(reviser.sum.rule() for reviser in self.revisers.values()), risk)


def search(
    task: Task, groups: np.ndarray, settings: Settings, seed: int, spread: Spread, proceed: Proceed
) -> Result:
    """`groups` gives each feature's column. `spread` runs step 2, and `proceed` watches step 3."""
    random = np.random.default_rng(seed)
    training = training_sample(*task, random)
    sample = vicinal_sample(training, groups, settings.noise, random)
    labels = [1] if len(sample.targets) == 2 else range(len(sample.targets))
    seeds = {label: int(random.integers(2**31)) for label in labels}

    consulted = 0
    if settings.committee:
        verdicts = spread(
            lambda label, part: consult(training, label, sample.columns, seeds[label] + 1, part),
            labels,
        )
        sample = sample._replace(targets=_targets(verdicts))
        consulted = sum(verdict.evaluations for verdict in verdicts)

    formulas = Formulas(sample, settings, seeds)
    chosen, candidates = _descend(formulas, math.fsum(sample.weights), settings, proceed)
    bred = sum(reviser.evaluations for reviser in formulas.revisers.values())
    rows = consulted * len(task.labels) + bred * len(sample.weights)
    return Result(chosen, candidates, consulted + bred, rows)


def _targets(verdicts: list[Verdict]) -> np.ndarray:
    shares = [verdict.probabilities for verdict in verdicts]
    if len(shares) == 1:
        return np.array([1 - shares[0], shares[0]])
    return np.array(shares) / sum(shares)


def _descend(
    formulas: Formulas, total_weight: float, settings: Settings, proceed: Proceed
) -> tuple[Candidate, list[Candidate]]:
    """Lower the price step by step. Returns the best buy at the last price, and all on the way."""
    candidates = [formulas.candidate()]
    constant_loss = candidates[0].risk * total_weight
    last_price = settings.node_price * (PRICE + PRICE_SHARE * constant_loss)
    prices = [last_price]
    while 2 * prices[0] < FIRST_PRICE_SHARE * constant_loss / len(formulas.revisers):
        prices.insert(0, 2 * prices[0])

    def rounds() -> Iterator[float]:
        for level, price in enumerate(prices):
            for move in (formulas.grow, formulas.revisit)[: 1 + settings.revisit]:
                for _ in move(price):
                    yield (level / len(prices)) ** 2

    for done in rounds():
        candidates.append(formulas.candidate())
        if not proceed(done) and len(candidates) > ROUNDS_DESPITE_THE_CLOCK:
            break
    chosen = min(candidates, key=lambda c: c.risk * total_weight + last_price * c.size)
    return chosen, candidates
