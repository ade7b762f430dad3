"""The regularisation path: the classes' sums grow and are revised as a node's penalty falls."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from gpcore.engine.logistic import inner, log_sum_exp
from gpcore.model.formula import Scorer, Sum
from gpcore.search.forms.candidates import Candidate, SearchResult, Work, front_through, row_losses
from gpcore.search.forms.interactions import quantile_bins
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.sums import tuning
from gpcore.search.sums.legibility import feature_scales
from gpcore.search.sums.reviser import Reviser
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
        scales = feature_scales(sample)
        self.revisers = {
            label: Reviser(sample, label, settings, scales, int(random.integers(2**31)))
            for label in sample.scored_labels
        }
        self._sample, self._scores = sample, list(np.zeros(sample.targets.shape))
        self._column_penalties = column_penalties
        self._bins = quantile_bins(sample.columns[:, : tuning.STEERING_POINTS])
        self.total_weight = math.fsum(sample.weights)
        self._refit_all(2 if len(self.revisers) > 1 else 1)

    def _refit(self, label: int) -> None:
        """Adjust one class's weights to the others' scores."""
        self.revisers[label].refit(-log_sum_exp(self._scores[:label] + self._scores[label + 1 :]))
        self._scores[label] = self.revisers[label].scores

    def _refit_all(self, rounds: int) -> None:
        for label in rounds * list(self.revisers):
            self._refit(label)

    def settle(self, rounds: int) -> None:
        """Fit each of several classes' weights to the others' new terms."""
        self._refit_all(rounds if len(self.revisers) > 1 else 0)

    def revise(self, penalty: float, steers: bool, revisit: bool) -> Iterator[None]:
        """One pass over each class's sum. A column that another class reads is already paid for."""
        for label, reviser in self.revisers.items():
            unpaid = self._column_penalties.copy()
            for other in self.revisers.values() if unpaid.any() else ():
                unpaid[other.columns if other is not reviser else []] = 0
            if len(self.revisers) > 1:
                self._refit(label)
            if steers:
                reviser.steer(self._bins)
            for _ in reviser.revise(penalty, unpaid, revisit):
                self._scores[label] = reviser.scores
                yield

    @property
    def work(self) -> Work:
        return sum((reviser.work for reviser in self.revisers.values()), Work())

    def candidate(self) -> Candidate:
        return self._candidate([own.sum() for own in self.revisers.values()], self._scores)

    def pruned(self, least_nodes: int) -> list[Candidate]:
        """Shorter forms of a two-class sum, down to about so many nodes."""
        reviser, *others = self.revisers.values()
        shorter = () if others else reviser.pruned(least_nodes)
        return [self._candidate([own], [self._scores[0], scores]) for own, scores in shorter]

    def _candidate(self, sums: Sequence[Sum], scores: Sequence[np.ndarray]) -> Candidate:
        loss = inner(row_losses(scores, self._sample.targets), self._sample.weights)
        return Candidate(tuple(Scorer((own,)) for own in sums), loss / self.total_weight)


def follow_path(
    sample: Sample,
    settings: FormSettings,
    column_penalties: np.ndarray,
    random: np.random.Generator,
    proceed: Proceed,
    finish: Callable[[Candidate], Candidate] = lambda candidate: candidate,
    watch: Callable[[Work, Callable[[], SearchResult]], None] = lambda *_: None,
) -> SearchResult:
    """Halve the penalty step by step, and choose the sum of least penalised loss at the last.

    A column also has a penalty, which the first term to use it pays. Only the sums that reach the
    front go through `finish`. After each penalty, `watch` is told of the work so far, and how to
    get the result of stopping there.
    """
    formulas = ClassSums(sample, settings, column_penalties, random)
    revisers, candidates = formulas.revisers.values(), [formulas.candidate()]
    penalties = _penalties(candidates[0].risk * formulas.total_weight / len(revisers), settings)
    finished = cache(lambda place: finish(candidates[place]))

    @cache
    def cost(place: int) -> float:
        candidate = candidates[place]
        columns = np.unique(sample.groups[candidate.features])
        penalty = penalties[-1] * candidate.size + math.fsum(column_penalties[columns])
        return candidate.risk * formulas.total_weight + penalty

    def result(count: int, work: Work) -> SearchResult:
        best = min(range(count), key=cost)
        shown = set(map(id, front_through(candidates[best], candidates[:count])))
        front = [finished(place) for place in range(count) if id(candidates[place]) in shown]
        return SearchResult(finished(best), front_through(finished(best), front), sample, work)

    is_small = len(sample.weights) < tuning.SMALL_POINTS and len(revisers) == 1
    for level, penalty in enumerate(penalties):
        left, done = len(penalties) - 1 - level, (level / len(penalties)) ** 2
        is_last = not left or all(reviser.is_full for reviser in revisers)
        # Revisiting a small table's terms at every penalty gains nothing.
        revisit = settings.revisit and (is_last or not is_small or left % 2 == 0)
        for _ in formulas.revise(penalty, level % tuning.STEERING_GAP == 0, revisit):
            count = sum(reviser.n_revisions for reviser in revisers)
            if not proceed(done) and count >= tuning.REVISIONS_DESPITE_THE_CLOCK:
                is_last = True
                break
        formulas.settle(tuning.LAST_REFITS if is_last else tuning.REFITS)
        candidates += [*formulas.pruned(int(tuning.PRUNED_SHARE * candidates[-1].size))]
        candidates.append(formulas.candidate())
        watch(formulas.work, partial(result, len(candidates), formulas.work))
        if is_last:
            break
    return result(len(candidates), formulas.work)


def _penalties(constant_loss: float, settings: FormSettings) -> list[float]:
    """Of a node, from the first to the last. The loss is that of one class."""
    last = tuning.NODE_PENALTY + tuning.NODE_PENALTY_SHARE * constant_loss
    penalties = [max(settings.parsimony, tuning.LEAST_PARSIMONY) * last]
    while 2 * penalties[0] < tuning.FIRST_PENALTY_SHARE * constant_loss:
        penalties.insert(0, 2 * penalties[0])
    return penalties
