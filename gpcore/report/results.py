"""A study's result files, read into the shapes that every section needs.

A contender is what gets compared: a method, or one variant of a sweep that is not tuned.
A score is the median over a split's runs, averaged over the splits. Only finished runs count.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gpcore.report.document import Number, amount, any_scale, one_line, rate
from gpcore.study.results.tables import read_study, read_table


class Metric(NamedTuple):
    title: str
    lower_is_better: bool = True
    cell: Callable[[float], Number] = rate

    @property
    def sign(self) -> int:
        """Multiplies a value into a loss."""
        return 1 if self.lower_is_better else -1


BUILT_IN = {
    "test_error": Metric("test error"),
    "train_error": Metric("training error"),
    "fresh_error": Metric("error on fresh rows"),
    "test_errors": Metric("number of test errors", cell=amount),
    "balanced_accuracy": Metric("balanced accuracy", lower_is_better=False),
    "detection_rate": Metric("detection rate", lower_is_better=False),
    "false_positive_rate": Metric("false-positive rate"),
    "auc": Metric("AUC", lower_is_better=False),
    "log_loss": Metric("log loss"),
    "degenerate": Metric("degeneracy"),
    "n_nodes": Metric("size in nodes", cell=amount),
    "fit_seconds": Metric("fit time in seconds", cell=amount),
    "evaluations": Metric("number of trees evaluated", cell=amount),
    "rows_evaluated": Metric("number of rows evaluated", cell=amount),
}


def split_medians(runs: pd.DataFrame, column: str) -> pd.Series:
    return runs.groupby("split")[column].median().dropna()


def score_of(runs: pd.DataFrame, column: str) -> float:
    return float(split_medians(runs, column).mean())


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.study = read_study(folder)
        self.config: dict[str, Any] = self.study["config"]
        self.methods: dict[str, dict[str, Any]] = self.config["methods"]
        self.metrics = BUILT_IN | {
            name: Metric(name, facts["lower_is_better"], any_scale)
            for name, facts in self.study["metrics"].items()
            if name not in BUILT_IN
        }
        runs = self._table("runs").astype({"dataset": str, "method": str, "variant": str})
        tuned = [name for name, method in self.methods.items() if method.get("tune")]
        runs["contender"] = runs["method"].where(runs["method"].isin(tuned), runs["variant"])
        runs["chosen"] = runs["chosen"].astype("boolean").fillna(True).astype(bool)
        self._method_of = dict(zip(runs["variant"], runs["method"], strict=True))
        self._contenders = runs.groupby("method")["contender"].unique()
        self.attempts = runs.sort_values(["split", "run"], kind="stable")
        self.failed = self.attempts[self.attempts["failure"].notna()]
        self.runs = self.attempts[self.attempts["failure"].isna()]
        self._finished, self._failed = _by_name(self.runs), _by_name(self.failed)
        self._medians: dict[tuple[str, str], pd.DataFrame] = {}
        self.contenders = [
            contender
            for name, method in self.methods.items()
            if not method.get("auxiliary")
            for contender in self.contenders_of(name)
        ]
        self.datasets = self.datasets_of(*self.contenders)

    def _table(self, name: str) -> pd.DataFrame:
        """With plain floats and NaN for metrics, whichever nullable types the file used."""
        table = read_table(self._folder / f"{name}.parquet")
        return table.astype({name: float for name in self.metrics if name in table})

    @cached_property
    def fronts(self) -> pd.DataFrame:
        return self._table("fronts")

    @cached_property
    def history(self) -> pd.DataFrame:
        return self._table("history")

    def contenders_of(self, name: str) -> list[str]:
        """Those of a method, or the single variant of that name."""
        return list(self._contenders.get(name, [name] if name in self._method_of else []))

    def datasets_of(self, *contenders: str) -> list[str]:
        """The data sets on which any of them was tried, in the study's order."""
        return [
            dataset
            for dataset in self.study["datasets"]
            if any(len(self.of(dataset, n)) or self.failures(dataset, n) for n in contenders)
        ]

    def of(self, dataset: str, contender: str) -> pd.DataFrame:
        """Its finished runs by split and run, less those that cross-validation passed over."""
        return self._finished.get((dataset, contender), self._no_runs)

    @cached_property
    def _no_runs(self) -> pd.DataFrame:
        return self.runs.iloc[:0]

    def medians(self, dataset: str, contender: str) -> pd.DataFrame:
        """A row a split and a column a metric."""
        if (key := (dataset, contender)) not in self._medians:
            self._medians[key] = self.of(*key).groupby("split")[list(self.metrics)].median()
        return self._medians[key]

    def failures(self, dataset: str, contender: str) -> int:
        return len(self._failed.get((dataset, contender), ()))

    def scores(
        self, metric: str, datasets: Sequence[str], contenders: Sequence[str]
    ) -> pd.DataFrame:
        """A row a data set and a column a contender, with NaN where there is no result."""
        return self._scores[metric].unstack().reindex(index=datasets, columns=contenders)

    @cached_property
    def _scores(self) -> pd.DataFrame:
        keys, chosen = ["dataset", "contender"], self.runs[self.runs["chosen"]]
        medians = chosen.groupby([*keys, "split"])[list(self.metrics)].median()
        return medians.groupby(keys).mean()

    def losses(
        self, metric: str, datasets: Sequence[str], contenders: Sequence[str]
    ) -> pd.DataFrame:
        """The scores with the best lowest, for ranking.

        They are infinite where a run failed, since the runs that survive may be the easy ones.
        """
        losses = (self.scores(metric, datasets, contenders) * self.metrics[metric].sign).round(12)
        for dataset, name in self._failed:
            if dataset in losses.index and name in losses:
                losses.loc[dataset, name] = math.inf
        return losses

    def cell(self, metric: str, value: float, contender: str, *datasets: str) -> Number:
        """A score for a table, with a dagger if it leaves out runs that failed."""
        cell = self.metrics[metric].cell(value)
        failed = any(self.failures(dataset, contender) for dataset in datasets)
        return replace(cell, text=cell.text + "†") if failed else cell

    def spread(self, dataset: str, contender: str, metric: str) -> float:
        """The standard deviation of the splits' medians, or of the runs of a single split."""
        medians = self.medians(dataset, contender)[metric].dropna()
        return float((medians if len(medians) > 1 else self.of(dataset, contender)[metric]).std())

    def splitter(self, dataset: str) -> dict[str, Any]:
        return self.study["datasets"][dataset]["splitter"]

    def problem(self, dataset: str) -> str:
        """Replications of one table at several sizes count once in a test over data sets."""
        return self.study["datasets"][dataset].get("replicates") or dataset

    def title(self, dataset: str) -> str:
        return self._titles[dataset]

    def label(self, contender: str) -> str:
        method = self._method_of.get(contender, contender)
        if contender in self._labels:
            return self._labels[contender]
        return f"{self._labels[method]} ({contender[len(method) + 1 : -1]})"

    @cached_property
    def _titles(self) -> dict[str, str]:
        return _told_apart({name: facts["title"] for name, facts in self.study["datasets"].items()})

    @cached_property
    def _labels(self) -> dict[str, str]:
        labels = {name: method.get("label") for name, method in self.methods.items()}
        for name, method in self.methods.items():
            labels |= {f"{name}[{swept}]": own for swept, own in method.get("labels", {}).items()}
        return _told_apart(labels)


def _by_name(runs: pd.DataFrame) -> dict[tuple[str, str], pd.DataFrame]:
    """By data set and contender. A tuned method's variants are there too, with all their runs."""
    variants = runs[runs["variant"] != runs["contender"]].groupby(["dataset", "variant"])
    return dict([*runs[runs["chosen"]].groupby(["dataset", "contender"]), *variants])


def _told_apart(titles: dict[str, str | None]) -> dict[str, str]:
    """Titles on one line, with the name added to any that repeats."""
    lines = {name: one_line(title or name) for name, title in titles.items()}
    uses = Counter(lines.values())
    return {name: line if uses[line] == 1 else f"{line} ({name})" for name, line in lines.items()}
