"""The study's methods by the role that each plays in the paper, with their scores."""

from typing import Any

import pandas as pd

from gpcore.report.comparison import Comparison, compare
from gpcore.report.results import Results, score

SCORE = "balanced_accuracy"
NEAR_CHANCE = 0.55  # the paper calls its baselines' scores of up to 0.53 degenerate
PAPER_SUBSETS = ("dss", "random", "cycling")
_RIVALS = ("regular", *PAPER_SUBSETS, "balanced")
_ROLES = ("pgpc", "literal", "improved", *_RIVALS, "balanced_improved")
_PAIRS = (
    *(("pgpc", rival) for rival in _RIVALS),
    ("literal", "pgpc"),
    ("improved", "pgpc"),
    ("improved", "balanced_improved"),
)


class Cast:
    def __init__(self, results: Results, roles: dict[str, Any]) -> None:
        self.results = results
        self.datasets = results.datasets_of(roles["pgpc"])
        self.methods: dict[str, str] = {
            role: roles[role]
            for role in _ROLES
            if role in roles and set(results.datasets_of(roles[role])) & set(self.datasets)
        }
        pairs = [
            (self.methods[first], self.methods[second])
            for first, second in _PAIRS
            if {first, second} <= set(self.methods)
        ]
        self.comparisons = compare(results, pairs, self.datasets, SCORE)

    def runs(self, dataset: str, role: str) -> pd.DataFrame:
        return self.results.of(dataset, self.methods.get(role, ""))

    def median(self, dataset: str, role: str, column: str = SCORE) -> float:
        return score(self.runs(dataset, role), column)

    def saving(self, dataset: str, role: str, column: str) -> float:
        """How many times less of it than Regular the role needs."""
        return self.median(dataset, "regular", column) / self.median(dataset, role, column)

    def label(self, role: str) -> str:
        return self.results.label(self.methods[role])

    def between(self, first: str, *seconds: str) -> list[Comparison]:
        pairs = [(self.methods.get(first), self.methods.get(second)) for second in seconds]
        return [one for one in self.comparisons if (one.first, one.second) in pairs]
