"""What other settings of the speed-ups do to VRM's test error, time and size."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from gpcore.report.document import (
    Block,
    Cell,
    Heading,
    Number,
    Table,
    amount,
    counted,
    rate,
    signed,
)
from gpcore.report.results import Results
from gpcore.report.statistics import Difference, stratified_mean
from gpcore.report.vicinal.protocols import with_sigma2

HARMLESS = 0.002  # a change in mean test error
_MEASURES = ["test_error", "fit_seconds", "rows_evaluated", "n_nodes"]


class Trial(NamedTuple):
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
    results: Results, vrm: str, methods: Sequence[str]
) -> tuple[list[str], list[Block]]:
    """Findings and blocks on each of `methods` against `vrm`."""
    trials = [trial for name in methods if (trial := _trial(results, vrm, name))]
    if not trials:
        return [], []
    default = results.label(vrm)
    opening = (
        f"Each method here is set against the runs of {default} at the same σ², on the same data "
        "sets and splits; “What was run” lists the speed-ups of each. Their numbers of runs may "
        "differ, so these are means, not medians: over a split's runs, then over any values of σ², "
        "the splits and the data sets."
    )
    tables = [_error_table(results, trials, default), _summary_table(trials, default)]
    findings = [_finding(trial, default) for trial in trials]
    return findings, [Heading("What the speed-ups cost"), opening, *tables]


def _trial(results: Results, vrm: str, method: str) -> Trial | None:
    keys = ["dataset", "split", "sigma2"]
    sides = [with_sigma2(results, name).groupby(keys)[_MEASURES].mean() for name in (method, vrm)]
    shared = sides[0].index.intersection(sides[1].index)
    if shared.empty:
        return None
    own, default = (side.loc[shared].groupby(keys[:2]).mean() for side in sides)
    return Trial(results.label(method), own, default)


def _overall(by_split: pd.Series) -> float:
    return float(by_split.groupby("dataset").mean().mean())


def _fine(change: float) -> Number:
    return signed(change, digits=4)


def _finding(trial: Trial, default: str) -> str:
    estimate, low, high, _ = (round(value, 12) for value in trial.difference)
    small = abs(estimate) < HARMLESS
    reach = f" (95% interval {_fine(low)} to {_fine(high)})"
    if pd.isna(low):
        reach, doubt = "", "but these splits give no interval"
    elif low > -HARMLESS and high < HARMLESS:
        doubt = "and so is the whole interval"
    elif small:
        doubt = "but part of the interval is not, so a larger change is not ruled out"
    elif low < HARMLESS and high > -HARMLESS:
        doubt = "though part of the interval is"
    else:
        doubt = "nor is any of the interval"
    return (
        f"Against {default} at the same σ², “{trial.label}” takes "
        f"{amount(trial.ratio('fit_seconds'))} times as long, and changes the mean test error over "
        f"{counted(trial.changes.groupby('dataset').ngroups, 'data set')} by {_fine(estimate)}"
        f"{reach}. That change is {'' if small else 'not '}under {HARMLESS} in size, {doubt}."
    )


def _error_table(results: Results, trials: Sequence[Trial], default: str) -> Table:
    ran = {name for trial in trials for name in trial.own.index.unique("dataset")}
    datasets = [name for name in results.study["datasets"] if name in ran]

    def means(by_split: pd.Series) -> list[float]:
        return [*by_split.groupby("dataset").mean().reindex(datasets), _overall(by_split)]

    alike = all(trial.default.equals(trials[0].default) for trial in trials)
    columns: dict[str, Sequence[Cell]] = {"Data set": [*map(results.title, datasets), "Mean"]}
    for trial in trials:
        matched = default if alike else f"{default}, matched to {trial.label}"
        columns[matched] = [rate(error, digits=4) for error in means(trial.default["test_error"])]
        columns[f"Change: {trial.label}"] = [*map(_fine, means(trial.changes))]
    caption = f"The mean test error of {default}, and each method's less that."
    rows = list(zip(*columns.values(), strict=True))
    return Table("vicinal_speed_ups", caption, list(columns), rows)


def _summary_table(trials: Sequence[Trial], default: str) -> Table:
    rows: list[list[Cell]] = [
        [
            trial.label,
            *map(_fine, trial.difference[:3]),
            *(amount(trial.ratio(cost)) for cost in ("fit_seconds", "rows_evaluated")),
            *(amount(_overall(side["n_nodes"])) for side in (trial.own, trial.default)),
        ]
        for trial in trials
    ]
    header = ["Method", "Change in test error", "95% from", "95% to", "Time", "Samples read"]
    caption = (
        f"Over all the data sets. Time and samples read are multiples of those of {default}. The "
        "interval comes from how the paired differences vary between the splits of each data set. "
        "It covers the luck of the runs on these splits, and does not speak for other data."
    )
    header += ["Nodes", f"Nodes of {default}"]
    return Table("vicinal_speed_ups_summary", caption, header, rows)
