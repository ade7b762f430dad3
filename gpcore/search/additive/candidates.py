"""The formulas that a search offers, and the front that they make."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import BinaryProblem, differentiate, log_sum_exp, new_slopes
from gpcore.model.formula import Scorer
from gpcore.search.additive.sample import Sample


class Candidate(NamedTuple):
    scorers: tuple[Scorer, ...]  # the log-odds of the second of two classes, or a score for each
    risk: float  # the mean log loss on the rows that it was fitted to

    @property
    def size(self) -> int:
        return sum(scorer.rules[0].n_nodes for scorer in self.scorers)

    @property
    def features(self) -> list[int]:
        """Those that it reads."""
        trees = (scorer.rules[0].tree for scorer in self.scorers)
        return sorted({node for tree in trees for node in tree if isinstance(node, int)})

    def scores(self, features: np.ndarray) -> list[np.ndarray]:
        """One for each class."""
        scores = [scorer.score(features) for scorer in self.scorers]
        return scores if len(scores) > 1 else [np.zeros(len(features)), *scores]

    def loss(self, training: Sample) -> float:
        """Summed over the rows, and over each class against the rest, as the committee's is."""
        scores, slopes = self.scores(training.columns.T), new_slopes(len(training.weights))
        loss = 0.0
        for k in training.scored_labels:
            log_odds = scores[k] - log_sum_exp(scores[:k] + scores[k + 1 :])
            loss += differentiate(
                BinaryProblem(training.targets[k], training.weights), log_odds, slopes
            )
        return loss


@dataclass(frozen=True)
class Work:
    evaluations: int = 0  # of trees
    rows_evaluated: int = 0

    def __add__(self, other: "Work") -> "Work":
        return Work(
            self.evaluations + other.evaluations, self.rows_evaluated + other.rows_evaluated
        )


class SearchResult(NamedTuple):
    chosen: Candidate
    front: list[Candidate]  # by rising size and falling risk, from a constant on
    work: Work = Work()


def front_through(chosen: Candidate, candidates: list[Candidate]) -> list[Candidate]:
    """The Pareto front of size and risk, without those that would hide the chosen candidate.

    One of those may be both shorter and less risky, yet read columns that are not worth using.
    """
    shown = [chosen, *(c for c in candidates if c.size > chosen.size or c.risk > chosen.risk)]
    shown.sort(key=lambda candidate: (candidate.size, candidate.risk))
    front = shown[:1]
    front.extend(candidate for candidate in shown if candidate.risk < front[-1].risk)
    return front
