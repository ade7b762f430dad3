"""ERM against VRM on one data set, for each way of choosing σ² and a model from a run's front."""

import json
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpcore.report.document import ABSENT
from gpcore.report.papers.claims import paper
from gpcore.report.results import Results, score_of, split_medians
from gpcore.report.statistics import Difference, SignedRanks, corrected_t, wilcoxon

LOWEST_RISK, BEST_ON_TEST, WITHIN_ONE_ERROR = "lowest_risk", "best_on_test", "within_one_error"
_OF_A_MODEL = ["test_error", "test_errors", "fresh_error"]


def with_sigma2(results: Results, method: str) -> pd.DataFrame:
    runs = results.runs[results.runs["method"] == method]
    widths = {params: float(json.loads(params)["sigma2"]) for params in runs["params"].unique()}
    return runs.assign(sigma2=runs["params"].map(widths).astype(float))


def picked_members(runs: pd.DataFrame, fronts: pd.DataFrame, rule: str) -> pd.DataFrame:
    """The runs, each with the errors of the member of its front that the rule picks."""
    if rule == LOWEST_RISK:
        return runs
    members = fronts[["run_id", "size", "risk", *_OF_A_MODEL]].merge(runs[["run_id", "n_train"]])
    if rule == BEST_ON_TEST:
        members = members.sort_values(["test_errors", "size"])
    else:
        least = members.groupby("run_id")["risk"].transform("min")
        standard_error = np.sqrt(least * (1 - least) / members["n_train"])
        members = members[members["risk"] <= least + standard_error].sort_values("size")
    picked = members.drop_duplicates("run_id")[["run_id", *_OF_A_MODEL]]
    return runs.drop(columns=_OF_A_MODEL).merge(picked, on="run_id")


class Duel(NamedTuple):
    """ERM's and VRM's runs on one data set, over the splits that both have."""

    erm: pd.DataFrame
    vrm: pd.DataFrame

    def errors(self, column: str = "test_error") -> tuple[float, float]:
        return score_of(self.erm, column), score_of(self.vrm, column)

    def saved(self, column: str) -> pd.Series:
        return (split_medians(self.erm, column) - split_medians(self.vrm, column)).dropna()

    @property
    def gain(self) -> float:
        """The test error that VRM saves."""
        return round(float(self.saved("test_error").mean()), 12)

    def signed_ranks(self) -> SignedRanks:
        return wilcoxon(self.saved("test_errors"))  # counts, so that ties stay ties

    def corrected_t(self) -> Difference:
        ratio = self.erm["n_test"].mean() / self.erm["n_train"].mean()
        return corrected_t(self.saved("test_error"), ratio)

    def at(self, sigma2: float) -> "Duel":
        return Duel(self.erm, self.vrm[self.vrm["sigma2"] == sigma2])

    def tuned_on_test(self) -> "Duel":
        """The paper's protocol: the σ² with the lowest test error, the larger on a tie."""
        errors = {
            sigma2: round(score_of(runs, "test_error"), 12)
            for sigma2, runs in self.vrm.groupby("sigma2")
        }
        return self.at(min(errors, key=lambda sigma2: (errors[sigma2], -sigma2)))

    def cross_validated(self) -> "Duel":
        return Duel(self.erm, self.vrm[self.vrm["chosen"]])


def published(dataset: str, rule: str) -> dict[str, Any]:
    """The paper's row, or NaNs for a data set that it did not use."""
    row = paper("vicinal")["datasets"].get(dataset, {}).get(rule, {"p": ABSENT})
    return defaultdict(lambda: math.nan, row)


def published_gain(dataset: str, rule: str = LOWEST_RISK) -> float:
    row = published(dataset, rule)
    return row["erm"] - row["vrm"]


Duels = dict[str, Duel]  # by data set


class Protocols:
    """Each attribute maps a picking rule to its duels."""

    def __init__(self, results: Results, erm: str, vrm: str) -> None:
        self.methods = erm, vrm
        both = [results.runs[results.runs["method"] == erm], with_sigma2(results, vrm)]
        # Only two-class runs have a front to pick from.
        both = [runs[runs["run_id"].isin(results.fronts["run_id"])] for runs in both]
        splits = [runs.loc[runs["chosen"], ["dataset", "split"]].drop_duplicates() for runs in both]
        shared = splits[0].merge(splits[1])
        self.datasets = [
            name for name in results.datasets_of(erm) if name in set(shared["dataset"])
        ]
        self.swept: dict[str, Duels] = {}
        for rule in (LOWEST_RISK, BEST_ON_TEST, WITHIN_ONE_ERROR):
            picked = [picked_members(runs.merge(shared), results.fronts, rule) for runs in both]
            self.swept[rule] = {
                name: Duel(*(runs[runs["dataset"] == name] for runs in picked))
                for name in self.datasets
            }
        self.as_published = {
            rule: {name: duel.tuned_on_test() for name, duel in self.swept[rule].items()}
            for rule in (LOWEST_RISK, BEST_ON_TEST)
        }
        self.sound = {
            rule: {name: duel.cross_validated() for name, duel in duels.items()}
            for rule, duels in self.swept.items()
        }
