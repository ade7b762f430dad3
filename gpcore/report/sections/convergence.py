"""The section that follows error and size through the searches that recorded a history."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gpcore.report.document import Picture, Section
from gpcore.report.plotting import Panels, brief_tick, look, plain_log_ticks
from gpcore.report.prose import worded
from gpcore.report.results import Results

_EFFORTS = {"evaluations": "evaluations", "seconds": "CPU seconds", "step": "steps"}
_TRACKED = ["train_error", "test_error", "n_nodes"]
_MOST_DATASETS = 12
_POINTS = 60  # on a curve
_WIDE_RANGE = 5  # a ratio between methods, from which a scale is logarithmic


class Convergence(NamedTuple):
    dataset: str
    picture: Picture
    efforts: list[str]
    ends: pd.DataFrame  # a row a contender: the median over its runs of their last records


def convergence_section(results: Results) -> Section | None:
    whole = results.history[results.history["class"].isna()].dropna(subset=_TRACKED, how="all")
    runs = results.runs.loc[results.runs["chosen"], ["run_id", "dataset", "contender"]]
    steps = runs.merge(whole.astype(dict.fromkeys(_EFFORTS, float)), on="run_id")
    if steps.empty:
        return None
    steps = steps.sort_values("step", kind="stable")
    # Steps mean something else in each method, so they serve only one that counts nothing better.
    steps["step"] = steps["step"].mask(steps[["evaluations", "seconds"]].notna().any(axis=1))
    places = steps.groupby("contender")["dataset"].agg(set)
    contenders = [c for name in results.methods for c in results.contenders_of(name) if c in places]
    datasets = [name for name in results.study["datasets"] if name in set().union(*places)]
    shown = datasets[:_MOST_DATASETS]
    for name in contenders:
        if not places[name] & set(shown):
            shown.append(next(dataset for dataset in datasets if dataset in places[name]))
    figures = [
        _convergence(results, steps[steps["dataset"] == name], contenders, f"convergence_{number}")
        for number, name in enumerate(shown, start=1)
    ]
    return worded("sections/convergence.j2", results, figures=figures, count=len(datasets))


def quartile_curves(steps: pd.DataFrame, effort: str, column: str, grid: np.ndarray) -> np.ndarray:
    """The three quartiles over runs, at each point of `grid`, of a run's latest record.

    A run that has ended keeps its last value, so that every point describes the same runs.
    """
    curves = []
    for _, run in steps.groupby("run_id")[[effort, column]]:
        spent, values = run.to_numpy().T
        curves.append(values[np.searchsorted(spent, grid, side="right") - 1])
    return np.quantile(curves, [0.25, 0.5, 0.75], axis=0)


def _convergence(
    results: Results, steps: pd.DataFrame, contenders: list[str], file: str
) -> Convergence:
    efforts = [name for name in _EFFORTS if steps[name].notna().any()]
    columns = [name for name in _TRACKED if steps[name].notna().any()]
    cells = [(effort, column) for effort in efforts for column in columns]
    panels = Panels([""] * len(cells), columns=len(columns))
    lines = {}
    for axes, (effort, column) in zip(panels.axes, cells, strict=True):
        known = steps.dropna(subset=[effort, column])
        reach = known.groupby("contender")[[effort, column]].max()
        logarithmic = (reach.min() > 0) & (reach.max() > _WIDE_RANGE * reach.min())
        if logarithmic[effort]:
            axes.set_xscale("log")
            known = known[known[effort] > 0]
        for name, own in known.groupby("contender"):
            index = contenders.index(name)
            lines[index] = _draw_band(axes, own, effort, column, index)
        if logarithmic[effort]:
            plain_log_ticks(axes.xaxis)
        else:
            axes.xaxis.set_major_formatter(brief_tick)
        if column == "n_nodes" and logarithmic[column]:
            axes.set_yscale("log")
            plain_log_ticks(axes.yaxis)
        axes.set(xlabel=_EFFORTS[effort], ylabel=results.metrics[column].title)
    panels.handles = {results.label(contenders[index]): lines[index] for index in sorted(lines)}
    ends = steps.groupby(["contender", "run_id"])[columns].last().groupby("contender").median()
    names = [_EFFORTS[effort] for effort in efforts]
    return Convergence(steps["dataset"].iloc[0], panels.picture(file), names, ends)


def _draw_band(axes: Axes, steps: pd.DataFrame, effort: str, column: str, index: int) -> object:
    start = steps.groupby("run_id")[effort].min().max()  # from when every run has a record
    spacing = np.geomspace if axes.get_xscale() == "log" else np.linspace
    grid = spacing(start, steps[effort].max(), _POINTS).clip(min=start)
    lower, median, upper = quartile_curves(steps, effort, column, grid)
    style = look(index)
    axes.fill_between(grid, lower, upper, color=style["color"], alpha=0.18, linewidth=0)
    return axes.plot(grid, median, markevery=(2 * index % 12, 12), **style)[0]
