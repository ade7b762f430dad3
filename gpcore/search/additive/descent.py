"""Formulas of every size: the classes' sums grow and are revised as the price of a node falls."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gpcore.engine.logistic import inner, log_sum_exp
from gpcore.model.formula import Scorer
from gpcore.search.additive.candidates import Candidate, SearchResult, Work, front_through
from gpcore.search.additive.interactions import quantile_bins
from gpcore.search.additive.sample import Sample
from gpcore.search.additive.settings import AdditiveSettings
from gpcore.search.additive.sums import Prices, Reviser
from gpcore.search.task import Proceed

# In the end a node must lower the loss, summed over the rows, by `PRICE` and by a share of the
# best constant's loss for each formula. The first guards small tables from chance, and the second
# large ones from bloat.
PRICE, PRICE_SHARE = 0.024, 5e-5
LEAST_PARSIMONY = 0.01  # so that the halving ends
STEERING_POINTS = 2048
FIRST_PRICE_SHARE = 1 / 16
REVISIONS_DESPITE_THE_CLOCK = 8  # so that a late start still gives more than a constant


class ClassSums:
    """The classes' sums under a softmax, improved one class at a time."""

    def __init__(
        self,
        sample: Sample,
        settings: AdditiveSettings,
        column_prices: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        self.revisers = {
            label: Reviser(sample, label, settings, int(random.integers(2**31)))
            for label in sample.scored_labels
        }
        self._sample, self._scores = sample, list(np.zeros(sample.targets.shape))
        self._column_prices = column_prices
        self._bins = quantile_bins(sample.columns[:, :STEERING_POINTS])
        self._n_given = len(settings.given)
        self._fresh_offsets: dict[int, np.ndarray] = {}  # of the one class that was fitted last
        for label in 2 * list(self.revisers):
            self._refit(label)

    def _refit(self, label: int) -> np.ndarray:
        """Adjust one class's weights to the others' scores, and return the offset they make."""
        if label not in self._fresh_offsets:
            offset = -log_sum_exp(self._scores[:label] + self._scores[label + 1 :])
            self.revisers[label].refit(offset)
            self._scores[label] = self.revisers[label].design.scores()
            self._fresh_offsets = {label: offset}
        return self._fresh_offsets[label]

    def _revise(self, label: int, slot: int, price: float) -> bool:
        unpaid = self._column_prices.copy()
        for other, reviser in self.revisers.items():
            unpaid[list(reviser.design.reads) if other != label else []] = 0
        changed = self.revisers[label].revise(slot, self._refit(label), Prices(price, unpaid))
        if changed:
            self._scores[label] = self.revisers[label].design.scores()
        return changed

    def _count(self, label: int) -> int:
        return len(self.revisers[label].design.terms)

    def grow(self, price: float) -> Iterator[None]:
        """Add terms while they pay, yielding after each round of the classes."""
        growing = list(self.revisers)
        for label in growing:
            self.revisers[label].steer(self._refit(label), self._bins)
        while growing:
            growing = [k for k in growing if self._revise(k, self._count(k), price)]
            yield

    def revisit(self, price: float) -> Iterator[bool]:
        """Try to replace or drop each evolved term. Yields whether a round was the last."""
        counts = {k: self._count(k) - self._n_given for k in self.revisers}
        kept = dict.fromkeys(self.revisers, self._n_given)
        for turn in range(max(counts.values())):
            for label, count in counts.items():
                if turn < count and not self._revise(label, kept[label], price):
                    kept[label] += 1
            yield turn + 1 == max(counts.values())

    @property
    def work(self) -> Work:
        return sum((reviser.work for reviser in self.revisers.values()), Work())

    @property
    def is_monotonic(self) -> bool:
        return all(reviser.is_monotonic for reviser in self.revisers.values())

    def candidate(self) -> Candidate:
        losses = log_sum_exp(self._scores)
        for scores, targets in zip(self._scores, self._sample.targets, strict=True):
            losses -= scores * targets
        weights = self._sample.weights
        risk = inner(losses, weights) / inner(np.ones_like(weights), weights)
        return Candidate(
            tuple(Scorer((reviser.sum(),)) for reviser in self.revisers.values()), risk
        )


def descend(
    sample: Sample,
    settings: AdditiveSettings,
    column_prices: np.ndarray,
    random: np.random.Generator,
    proceed: Proceed,
    watch: Callable[[Work, Callable[[], SearchResult]], None] = lambda *_: None,
) -> SearchResult:
    """Halve the price step by step, and choose the best buy at the last price.

    A column also has a price, which the first term to use it pays. After each round, `watch` is
    told of the work so far, and how to get the result of stopping there.
    """
    formulas = ClassSums(sample, settings, column_prices, random)
    revisers, candidates = formulas.revisers.values(), [formulas.candidate()]
    total_weight = math.fsum(sample.weights)
    constant_loss = candidates[0].risk * total_weight
    candidates *= formulas.is_monotonic
    prices = [
        max(settings.parsimony, LEAST_PARSIMONY)
        * (PRICE + PRICE_SHARE * constant_loss / len(revisers))
    ]
    while 2 * prices[0] < FIRST_PRICE_SHARE * constant_loss / len(revisers):
        prices.insert(0, 2 * prices[0])

    def cost(candidate: Candidate) -> float:
        columns = np.unique(sample.groups[candidate.features])
        price = prices[-1] * candidate.size + math.fsum(column_prices[columns])
        return candidate.risk * total_weight + price

    def result(count: int, work: Work) -> SearchResult:
        chosen = min(candidates[:count], key=cost)
        return SearchResult(chosen, front_through(chosen, candidates[:count]), work)

    rounds = _rounds(formulas, prices, settings.revisit, sample.is_small)
    for count, (done, is_offered) in enumerate(rounds, 1):
        stops = not proceed(done) and count * len(revisers) >= REVISIONS_DESPITE_THE_CLOCK
        if (is_offered or stops) and formulas.is_monotonic:
            candidates.append(formulas.candidate())
            watch(formulas.work, partial(result, len(candidates), formulas.work))
        if stops:
            break

    if not candidates:
        raise ValueError(
            "The data give one of the terms a weight that would move the score against "
            "monotonic_cst. Leave out the term or the constraint."
        )
    return result(len(candidates), formulas.work)


def _rounds(
    formulas: ClassSums, prices: list[float], revisit: bool, is_small: bool
) -> Iterator[tuple[float, bool]]:
    """Yields the share of the work done, and whether the sums are worth a place on the front.

    Later prices take longer, since there are more terms. A small table's terms are revisited at
    every other price, since more often gains nothing.
    """
    for level, price in enumerate(prices):
        was_full = all(reviser.is_full for reviser in formulas.revisers.values())
        done = (level / len(prices)) ** 2
        for _ in formulas.grow(price):
            yield done, True
        if revisit and (was_full or not is_small or (len(prices) - level) % 2):
            for is_last in formulas.revisit(price):
                yield done, is_last or is_small
        if was_full:
            return
