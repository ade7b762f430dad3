"""A study's result files, read into the shapes that every section needs.

A contender is what gets compared: a method, or one variant of a sweep that is not tuned.
A score is the median over a split's runs, averaged over the splits.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gpcore.report.document import Number, amount, rate
from gpcore.study.results.tables import read_table

Refit = Callable[[Any], tuple[Any, Any, Any]]


class Metric(NamedTuple):
    title: str
    lower_is_better: bool = True
    cell: Callable[[float], Number] = rate

    @property
    def sign(self) -> int:
        """Multiplies a value into a loss."""
        return 1 if self.lower_is_better else -1


METRICS = {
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


def score(runs: pd.DataFrame, column: str) -> float:
    return float(split_medians(runs, column).mean())


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Plain floats with NaN, whichever nullable types the file used."""
    return table.astype({name: float for name in METRICS if name in table})


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.study: dict[str, Any] = json.loads((folder / "study.json").read_text("utf-8"))
        self.config: dict[str, Any] = self.study["config"]
        self.methods: dict[str, dict[str, Any]] = self.config["methods"]
        self.metrics: list[str] = self.config["metrics"]
        runs = _numbers(read_table(folder / "runs.parquet"))
        runs = runs.astype({"dataset": str, "method": str, "variant": str})
        tuned = [name for name, method in self.methods.items() if method.get("tune")]
        runs["contender"] = runs["method"].where(runs["method"].isin(tuned), runs["variant"])
        self.runs = runs.sort_values(["split", "run"], kind="stable")
        self._method_of = dict(zip(runs["contender"], runs["method"], strict=True))
        self._chosen = dict(iter(self.runs[self.runs["chosen"]].groupby(["dataset", "contender"])))
        self.contenders = [
            contender
            for name, method in self.methods.items()
            if not method.get("auxiliary")
            for contender in self.contenders_of(name)
        ]
        self.datasets = self.datasets_of(*self.contenders)

    @cached_property
    def fronts(self) -> pd.DataFrame:
        return _numbers(read_table(self._folder / "fronts.parquet"))

    @cached_property
    def history(self) -> pd.DataFrame:
        return read_table(self._folder / "history.parquet")

    def contenders_of(self, method: str) -> list[str]:
        return [name for name, owner in self._method_of.items() if owner == method]

    def datasets_of(self, *contenders: str) -> list[str]:
        """The data sets on which any of them ran, in the study's order."""
        return [
            dataset
            for dataset in self.study["datasets"]
            if any((dataset, name) in self._chosen for name in contenders)
        ]

    def of(self, dataset: str, contender: str) -> pd.DataFrame:
        """Its runs by split and run, less those that cross-validation passed over."""
        return self._chosen.get((dataset, contender), self.runs.iloc[:0])

    def scores(
        self, metric: str, datasets: Sequence[str], contenders: Sequence[str]
    ) -> pd.DataFrame:
        """A row a data set and a column a contender, with NaN where there is no result."""
        return self._scores[metric].unstack().reindex(index=datasets, columns=contenders)

    @cached_property
    def _scores(self) -> pd.DataFrame:
        keys = ["dataset", "contender"]
        medians = self.runs[self.runs["chosen"]].groupby([*keys, "split"])[list(METRICS)].median()
        return medians.groupby(keys).mean()

    def title(self, dataset: str) -> str:
        return self._titles[dataset]

    def label(self, contender: str) -> str:
        method = self._method_of.get(contender, contender)
        return self._labels[method] + contender.removeprefix(method)

    @cached_property
    def _titles(self) -> dict[str, str]:
        return _distinct({name: facts["title"] for name, facts in self.study["datasets"].items()})

    @cached_property
    def _labels(self) -> dict[str, str]:
        return _distinct({name: method.get("label") for name, method in self.methods.items()})


def _distinct(titles: dict[str, str | None]) -> dict[str, str]:
    """Titles on one line, with the name added to any that repeats."""
    lines = {name: " ".join((title or name).split()) for name, title in titles.items()}
    uses = Counter(lines.values())
    return {name: line if uses[line] == 1 else f"{line} ({name})" for name, line in lines.items()}
