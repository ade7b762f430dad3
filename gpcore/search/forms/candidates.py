"""The formulas that a search offers, and the front that they make."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import BinaryProblem, differentiate, inner, log_sum_exp, new_slopes
from gpcore.model.formula import Scorer, Sum, count_nodes
from gpcore.search.forms.sample import Sample


class Candidate(NamedTuple):
    scorers: tuple[Scorer, ...]  # the log-odds of the second of two classes, or a score for each
    risk: float  # the mean log loss on the rows that it was fitted to

    @property
    def size(self) -> int:
        return count_nodes(self.scorers)

    @property
    def features(self) -> list[int]:
        """Those that it reads."""
        return sorted(set().union(*(scorer.features for scorer in self.scorers)))

    def scores(self, features: np.ndarray) -> list[np.ndarray]:
        """One for each class."""
        scores = [scorer.score(features) for scorer in self.scorers]
        return scores if len(scores) > 1 else [np.zeros(len(features)), *scores]

    def loss(self, training: Sample) -> float:
        """Summed over the rows, and over each class against the rest, as the teacher's is."""
        scores, slopes = self.scores(training.columns.T), new_slopes(len(training.weights))
        loss = 0.0
        for k in training.scored_labels:
            log_odds = scores[k] - log_sum_exp(scores[:k] + scores[k + 1 :])
            loss += differentiate(
                BinaryProblem(training.targets[k], training.weights), log_odds, slopes
            )
        return loss


def row_losses(scores: Sequence[np.ndarray] | np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each row's log loss under a softmax. Both arguments have a row for each class."""
    return log_sum_exp(list(scores)) - (np.asarray(scores) * targets).sum(axis=0)


def scored(scorers: tuple[Scorer, ...], training: Sample) -> Candidate:
    """With its risk on the training rows."""
    losses = row_losses(Candidate(scorers, 0.0).scores(training.columns.T), training.targets)
    return Candidate(scorers, inner(losses, training.weights) / math.fsum(training.weights))


def best_constant(training: Sample) -> Candidate:
    logs = [math.log(inner(targets, training.weights)) for targets in training.targets]
    scores = [round(logs[label] - logs[0], 2) + 0.0 for label in training.scored_labels]
    return scored(tuple(Scorer((Sum(score),)) for score in scores), training)


@dataclass(frozen=True)
class Work:
    evaluations: int = 0  # of trees
    rows_evaluated: int = 0

    def __add__(self, other: "Work") -> "Work":
        return Work(
            self.evaluations + other.evaluations, self.rows_evaluated + other.rows_evaluated
        )


class SearchResult(NamedTuple):
    """The best of one form. It is a constant if the search found nothing of that form."""

    chosen: Candidate
    front: list[Candidate]  # by rising size and falling risk, from a constant on
    sample: Sample  # that the risks were measured on
    work: Work = Work()
    wins: bool = True  # whether it rivals the teacher


def nothing_found(training: Sample, work: Work) -> SearchResult:
    constant = best_constant(training)
    return SearchResult(constant, [constant], training, work, wins=False)


def front_through(chosen: Candidate, candidates: list[Candidate]) -> list[Candidate]:
    """The Pareto front of size and risk, without those that would hide the chosen candidate.

    One of those may be both shorter and less risky, yet read columns that are not worth using.
    """
    shown = [chosen, *(c for c in candidates if c.size > chosen.size or c.risk > chosen.risk)]
    shown.sort(key=lambda candidate: (candidate.size, candidate.risk))
    front = shown[:1]
    front.extend(candidate for candidate in shown if candidate.risk < front[-1].risk)
    return front
