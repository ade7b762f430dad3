"""The regularisation path: the classes' sums grow and are revised as a node's penalty falls."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gpcore.engine.logistic import inner, log_sum_exp
from gpcore.model.formula import Scorer
from gpcore.search.forms.candidates import Candidate, SearchResult, Work, front_through
from gpcore.search.forms.interactions import quantile_bins
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.sums import tuning
from gpcore.search.sums.reviser import Penalties, Reviser
from gpcore.search.sums.tidying import Tidier
from gpcore.search.task import Proceed


class ClassSums:
    """The classes' sums under a softmax, improved one class at a time."""

    def __init__(
        self,
        sample: Sample,
        settings: FormSettings,
        column_penalties: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        tidier = Tidier(sample, settings)
        self.revisers = {
            label: Reviser(sample, label, settings, tidier, int(random.integers(2**31)))
            for label in sample.scored_labels
        }
        self._sample, self._scores = sample, list(np.zeros(sample.targets.shape))
        self._column_penalties = column_penalties
        self._bins = quantile_bins(sample.columns[:, : tuning.STEERING_POINTS])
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

    def _revise(self, label: int, slot: int, penalty: float) -> bool:
        unpaid = self._column_penalties.copy()
        for other, reviser in self.revisers.items():
            unpaid[list(reviser.design.reads) if other != label else []] = 0
        changed = self.revisers[label].revise(slot, self._refit(label), Penalties(penalty, unpaid))
        if changed:
            self._scores[label] = self.revisers[label].design.scores()
        return changed

    def _count(self, label: int) -> int:
        return len(self.revisers[label].design.terms)

    def grow(self, penalty: float) -> Iterator[None]:
        """Add terms while they pay, yielding after each round of the classes."""
        growing = list(self.revisers)
        for label in growing:
            self.revisers[label].steer(self._refit(label), self._bins)
        while growing:
            growing = [k for k in growing if self._revise(k, self._count(k), penalty)]
            yield

    def revisit(self, penalty: float) -> Iterator[bool]:
        """Try to replace or drop each evolved term. Yields whether a round was the last."""
        counts = {k: self._count(k) - self._n_given for k in self.revisers}
        kept = dict.fromkeys(self.revisers, self._n_given)
        for turn in range(max(counts.values())):
            for label, count in counts.items():
                if turn < count and not self._revise(label, kept[label], penalty):
                    kept[label] += 1
            yield turn + 1 == max(counts.values())

    @property
    def work(self) -> Work:
        return sum((reviser.work for reviser in self.revisers.values()), Work())

    def candidate(self) -> Candidate:
        losses = log_sum_exp(self._scores)
        for scores, targets in zip(self._scores, self._sample.targets, strict=True):
            losses -= scores * targets
        weights = self._sample.weights
        risk = inner(losses, weights) / inner(np.ones_like(weights), weights)
        return Candidate(
            tuple(Scorer((reviser.sum(),)) for reviser in self.revisers.values()), risk
        )


def follow_path(
    sample: Sample,
    settings: FormSettings,
    column_penalties: np.ndarray,
    random: np.random.Generator,
    proceed: Proceed,
    watch: Callable[[Work, Callable[[], SearchResult]], None] = lambda *_: None,
) -> SearchResult:
    """Halve the penalty step by step, and choose the sum of least penalised loss at the last.

    A column also has a penalty, which the first term to use it pays. After each round, `watch` is
    told of the work so far, and how to get the result of stopping there.
    """
    formulas = ClassSums(sample, settings, column_penalties, random)
    revisers, candidates = formulas.revisers.values(), [formulas.candidate()]
    total_weight = math.fsum(sample.weights)
    constant_loss = candidates[0].risk * total_weight
    penalties = [
        max(settings.parsimony, tuning.LEAST_PARSIMONY)
        * (tuning.NODE_PENALTY + tuning.NODE_PENALTY_SHARE * constant_loss / len(revisers))
    ]
    while 2 * penalties[0] < tuning.FIRST_PENALTY_SHARE * constant_loss / len(revisers):
        penalties.insert(0, 2 * penalties[0])

    def cost(candidate: Candidate) -> float:
        columns = np.unique(sample.groups[candidate.features])
        penalty = penalties[-1] * candidate.size + math.fsum(column_penalties[columns])
        return candidate.risk * total_weight + penalty

    def result(count: int, work: Work) -> SearchResult:
        chosen = min(candidates[:count], key=cost)
        return SearchResult(chosen, front_through(chosen, candidates[:count]), sample, work)

    is_small = len(sample.weights) < tuning.SMALL_POINTS and len(sample.targets) == 2
    rounds = _rounds(formulas, penalties, settings.revisit, is_small)
    for count, (done, is_offered) in enumerate(rounds, 1):
        stops = not proceed(done) and count * len(revisers) >= tuning.REVISIONS_DESPITE_THE_CLOCK
        if is_offered or stops:
            candidates.append(formulas.candidate())
            watch(formulas.work, partial(result, len(candidates), formulas.work))
        if stops:
            break
    return result(len(candidates), formulas.work)


def _rounds(
    formulas: ClassSums, penalties: list[float], revisit: bool, is_small: bool
) -> Iterator[tuple[float, bool]]:
    """Yields the share of the work done, and whether the sums are worth a place on the front.

    Later penalties take longer, since there are more terms. A small table's terms are revisited at
    every other penalty, since more often gains nothing.
    """
    for level, penalty in enumerate(penalties):
        was_full = all(reviser.is_full for reviser in formulas.revisers.values())
        done = (level / len(penalties)) ** 2
        for _ in formulas.grow(penalty):
            yield done, True
        if revisit and (was_full or not is_small or (len(penalties) - level) % 2):
            for is_last in formulas.revisit(penalty):
                yield done, is_last or is_small
        if was_full:
            return
