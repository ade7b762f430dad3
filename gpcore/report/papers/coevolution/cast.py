"""The study's methods by the role that each plays in the paper, with their scores."""

import math
from typing import Any

import pandas as pd

from gpcore.report.comparison import Comparison, compare
from gpcore.report.papers.claims import paper
from gpcore.report.results import Results, score_of

SCORE = "balanced_accuracy"
NEAR_CHANCE = 0.55  # the paper calls its baselines' scores of up to 0.53 degenerate
PAPER_SUBSETS = ("dss", "random", "cycling")
_ROLES = ("pgpc", "regular", *PAPER_SUBSETS, "balanced", "literal", "improved", "balanced_improved")


def table_3(dataset: str, role: str, key: str = "score") -> float:
    """What the paper prints, or NaN."""
    return paper("coevolution")["datasets"].get(dataset, {}).get(role, {}).get(key, math.nan)


class Cast:
    def __init__(self, results: Results, roles: dict[str, Any]) -> None:
        self.results = results
        ours = roles.get("pgpc", "")
        self.datasets = [name for name in results.datasets_of(ours) if len(results.of(name, ours))]
        self.methods: dict[str, str] = {
            role: roles[role]
            for role in _ROLES
            if role in roles and set(results.datasets_of(roles[role])) & set(self.datasets)
        }
        order = results.methods.get(ours, results.config)["row_order"]
        self.many_codings = order == "each_run"

    def runs(self, dataset: str, role: str) -> pd.DataFrame:
        return self.results.of(dataset, self.methods.get(role, ""))

    def has(self, dataset: str, *roles: str) -> bool:
        return all(len(self.runs(dataset, role)) for role in roles)

    def median(self, dataset: str, role: str, column: str = SCORE) -> float:
        return score_of(self.runs(dataset, role), column)

    def saving(self, dataset: str, role: str, column: str = "fit_seconds") -> float:
        """How many times less of it than Regular the role needs."""
        return self.median(dataset, "regular", column) / (
            self.median(dataset, role, column) or math.nan
        )

    def near_chance(self, dataset: str, role: str) -> pd.Series:
        return self.runs(dataset, role)[SCORE] <= NEAR_CHANCE

    def label(self, role: str) -> str:
        return self.results.label(self.methods[role])

    def pairs(self, *pairs: tuple[str, str]) -> list[tuple[str, str]]:
        """The methods of those pairs of roles that are cast."""
        return [(self.methods[a], self.methods[b]) for a, b in pairs if {a, b} <= set(self.methods)]

    def tests(self, *pairs: tuple[str, str]) -> list[Comparison]:
        """One family for Holm's correction."""
        return compare(self.results, self.pairs(*pairs), self.datasets, SCORE)
