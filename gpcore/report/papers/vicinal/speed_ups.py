"""What other settings of the speed-ups, or variants of the method, do to VRM's results and cost."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from gpcore.report.document import (
    Number,
    TableCell,
    Tabular,
    amount,
    rate,
    signed,
)
from gpcore.report.papers.vicinal.duels import with_sigma2
from gpcore.report.results import Results
from gpcore.report.statistics import Difference, stratified_mean

HARMLESS = 0.002  # a change in mean test error
_MEASURES = ["test_error", "fit_seconds", "rows_evaluated", "n_nodes"]


class SpeedUp(NamedTuple):
    """A method and the VRM runs that match it, each as means by data set and split."""

    label: str
    own: pd.DataFrame
    default: pd.DataFrame

    @property
    def changes(self) -> pd.Series:
        return self.own["test_error"] - self.default["test_error"]

    @property
    def difference(self) -> Difference:
        return stratified_mean([splits for _, splits in self.changes.groupby("dataset")])

    def ratio(self, column: str) -> float:
        return _overall(self.own[column]) / _overall(self.default[column])


def speed_up_costs(
    results: Results, vrm: str, methods: Sequence[str], name: str = "vicinal_speed_ups"
) -> dict[str, Any] | None:
    """The facts on each of `methods` against `vrm`. `name` is that of their tables."""
    changes = [change for method in methods if (change := _matched(results, vrm, method))]
    if not changes:
        return None
    default = results.label(vrm)
    return {
        "default": default,
        "changes": changes,
        "harmless": HARMLESS,
        "errors": _change_table(results, changes, default, name),
        "summary": _cost_summary(changes, default, f"{name}_summary"),
    }


def _matched(results: Results, vrm: str, method: str) -> SpeedUp | None:
    keys = ["dataset", "split", "sigma2"]
    sides = [with_sigma2(results, name).groupby(keys)[_MEASURES].mean() for name in (method, vrm)]
    shared = sides[0].index.intersection(sides[1].index)
    if shared.empty:
        return None
    own, default = (side.loc[shared].groupby(keys[:2]).mean() for side in sides)
    return SpeedUp(results.label(method), own, default)


def _overall(by_split: pd.Series) -> float:
    return float(by_split.groupby("dataset").mean().mean())


def _fine(change: float) -> Number:
    return signed(change, digits=4)


def _change_table(results: Results, changes: Sequence[SpeedUp], default: str, name: str) -> Tabular:
    ran = {dataset for change in changes for dataset in change.own.index.unique("dataset")}
    datasets = [dataset for dataset in results.study["datasets"] if dataset in ran]

    def means(by_split: pd.Series) -> list[float]:
        return [*by_split.groupby("dataset").mean().reindex(datasets), _overall(by_split)]

    alike = all(change.default.equals(changes[0].default) for change in changes)
    columns: dict[str, Sequence[TableCell]] = {"Data set": [*map(results.title, datasets), "Mean"]}
    for change in changes:
        matched = default if alike else f"{default}, matched to {change.label}"
        columns[matched] = [rate(error, digits=4) for error in means(change.default["test_error"])]
        columns[f"Change: {change.label}"] = [*map(_fine, means(change.changes))]
    rows = list(zip(*columns.values(), strict=True))
    return Tabular(name, list(columns), rows)


def _cost_summary(changes: Sequence[SpeedUp], default: str, name: str) -> Tabular:
    rows: list[list[TableCell]] = [
        [
            change.label,
            *map(_fine, change.difference[:3]),
            *(amount(change.ratio(cost)) for cost in ("fit_seconds", "rows_evaluated")),
            *(amount(_overall(side["n_nodes"])) for side in (change.own, change.default)),
        ]
        for change in changes
    ]
    header = ["Method", "Change in test error", "95% from", "95% to", "Time", "Samples read"]
    header += ["Nodes", f"Nodes of {default}"]
    return Tabular(name, header, rows)
