"""ERM against VRM on one data set, for each way of choosing σ² and a model from a run's front."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from gpcore.report.document import ABSENT
from gpcore.report.papers.claims import paper
from gpcore.report.results import Results, score_of, split_medians
from gpcore.report.statistics import Difference, SignedRanks, corrected_t, sign_flip, wilcoxon

LOWEST_RISK, BEST_ON_TEST = "lowest_risk", "best_on_test"
_OF_A_MODEL = ["test_error", "test_errors", "fresh_error"]


def with_sigma2(results: Results, methods: Iterable[str]) -> pd.DataFrame:
    """The runs of these methods that have a front, as only those of two classes do."""
    runs = results.runs[results.runs["method"].isin(list(methods))]
    runs = runs.merge(results.fronts[["run_id"]].drop_duplicates())  # far faster than `isin`
    widths = {params: json.loads(params).get("sigma2") for params in runs["params"].unique()}
    return runs.assign(sigma2=pd.to_numeric(runs["params"].map(widths), errors="coerce"))


def best_on_test(runs: pd.DataFrame, fronts: pd.DataFrame) -> pd.DataFrame:
    """The runs, each with the errors of its member with the fewest test errors, then nodes."""
    members = fronts.merge(runs[["run_id"]]).sort_values(["test_errors", "size"])
    picked = members.drop_duplicates("run_id")[["run_id", *_OF_A_MODEL]]
    return runs.drop(columns=_OF_A_MODEL).merge(picked, on="run_id")


def is_replicated(results: Results, dataset: str) -> bool:
    return results.splitter(dataset)["kind"] == "independent"


class Duel(NamedTuple):
    """ERM's and VRM's runs on one data set, over the splits that both have."""

    erm: pd.DataFrame
    vrm: pd.DataFrame
    independent: bool = False

    @property
    def errors(self) -> tuple[float, float]:
        return score_of(self.erm, "test_error"), score_of(self.vrm, "test_error")

    @property
    def train_rows(self) -> int:
        return int(self.erm["n_train"].max())

    def saved(self, column: str = "test_error") -> pd.Series:
        return (split_medians(self.erm, column) - split_medians(self.vrm, column)).dropna()

    @property
    def gain(self) -> float:
        """The test error that VRM saves."""
        return round(float(self.saved().mean()), 12)

    def test(self) -> Difference:
        if self.independent:
            return sign_flip(self.saved())
        return corrected_t(self.saved(), self.erm["n_test"].mean() / self.erm["n_train"].mean())

    def signed_ranks(self) -> SignedRanks:
        return wilcoxon(self.saved("test_errors"))  # counts, so that ties stay ties

    def at(self, sigma2: float) -> "Duel":
        return self._replace(vrm=self.vrm[self.vrm["sigma2"] == sigma2])

    def chosen(self) -> "Duel":
        """At the σ² that cross-validation chose on each split, or at the method's only one."""
        return self._replace(vrm=self.vrm[self.vrm["chosen"]])

    def tuned_on_test(self) -> "Duel":
        """The paper's protocol: the σ² with the lowest test error, the larger on a tie."""
        return self.at(self._errors_by_sigma2().mean().round(12).idxmin())

    def tuned_on_others(self) -> "Duel":
        """Each split at the σ² that did best on the other splits, so that its own luck is out."""
        errors = self._errors_by_sigma2()
        best = (errors.sum() - errors).round(12).idxmin(axis="columns")
        return self._replace(vrm=self.vrm[self.vrm["sigma2"] == self.vrm["split"].map(best)])

    def _errors_by_sigma2(self) -> pd.DataFrame:
        errors = self.vrm.pivot_table("test_error", "split", "sigma2", "median")
        return errors.iloc[:, ::-1].fillna(1)  # a σ² that failed on a split is the worst there

    def picked_on_test(self, fronts: pd.DataFrame) -> "Duel":
        return self._replace(erm=best_on_test(self.erm, fronts), vrm=best_on_test(self.vrm, fronts))


Duels = dict[str, Duel]  # by data set


def find_duels(results: Results, erm: str, vrm: str) -> Duels:
    """With VRM's runs at every σ²."""
    both = [with_sigma2(results, [method]) for method in (erm, vrm)]
    splits = [runs.loc[runs["chosen"], ["dataset", "split"]].drop_duplicates() for runs in both]
    erms, vrms = (dict(iter(runs.merge(pd.merge(*splits)).groupby("dataset"))) for runs in both)
    return {
        name: Duel(erms[name], vrms[name], is_replicated(results, name))
        for name in results.study["datasets"]
        if name in erms
    }


def published(dataset: str, rule: str = LOWEST_RISK) -> dict[str, Any]:
    """The paper's row, or NaNs for a data set that it did not use."""
    row = paper("vicinal")["datasets"].get(dataset, {}).get(rule, {"p": ABSENT})
    return defaultdict(lambda: math.nan, row)


def published_gain(dataset: str) -> float:
    return published(dataset)["erm"] - published(dataset)["vrm"]
