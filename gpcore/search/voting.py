"""How an archive's learners vote: each once, or by the weights that a user's function gives."""

import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from gpcore.model.formula import Rule, Scorer, Sum
from gpcore.model.rules import RuleList
from gpcore.search.generational import Learners, offers_of
from gpcore.search.language import Language
from gpcore.search.operators import Operator
from gpcore.search.sampling import balanced_subsets
from gpcore.search.task import Task

VOTINGS = ("majority",)
WEIGHING_ROWS = 1000  # the archive's own points are few, and were picked for being hard
DIGITS = 6  # of the largest weight, which keeps it within `MAX_VOTES`


class Voting:
    """A user's function weighs learners on one draw of the training rows, half from each class."""

    def __init__(self, rule: str | Operator, task: Task, language: Language, seed: int) -> None:
        self._rule, self._language = rule, language
        self._known: dict[int, list[int]] = {}
        if isinstance(rule, Operator):
            rows = next(balanced_subsets(task, WEIGHING_ROWS, np.random.default_rng([seed, 2])))
            self._rows = Task(task.features[rows], task.labels[rows], np.ones(len(rows)))

    def scorer(
        self, rules: Sequence[Rule | Sum | RuleList], archive: Learners, generation: int
    ) -> Scorer:
        """The vote of the archive's `rules`, without those that have no say."""
        votes = self.votes(archive, generation)
        kept = tuple(rule for rule, own in zip(rules, votes, strict=True) if own)
        return Scorer(kept, weights=tuple(filter(None, votes)) if max(votes) > 1 else ())

    def votes(self, archive: Learners, generation: int) -> list[int]:
        """The votes of each learner in that generation's archive, which is weighed only once."""
        if not isinstance(voting := self._rule, Operator):
            return [1] * len(archive.sizes)
        if generation not in self._known:
            offers = offers_of(archive, self._language, self._rows, generation)
            labels = self._rows.labels
            result = voting(offers, (offers["outputs"]() > 0) == labels, labels)
            weights = voting.array(result, "biuf", archive.sizes.shape, "a weight for each learner")
            if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
                raise voting.fault(
                    f"{weights[bad[0]]} for learner {bad[0]}. A weight must be a finite number of "
                    "zero or more"
                )
            if not weights.any():
                if not self._known:  # the returned archive, which is weighed before any history
                    raise voting.fault("only zeros, so no learner has a vote")
                weights = np.ones(len(weights))
            self._known[generation] = whole_votes(weights)
        return self._known[generation]


def whole_votes(weights: np.ndarray) -> list[int]:
    """The least whole numbers in the weights' proportions, once these are rounded to `DIGITS`."""
    exact = [Decimal(weight) for weight in weights.astype(float)]
    shift = DIGITS - 1 - max(exact).adjusted()
    votes = [round(weight.scaleb(shift)) for weight in exact]
    divisor = math.gcd(*votes)
    return [own // divisor for own in votes]
