"""The section that follows error and size through the searches that recorded a history."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gpcore.report.document import Picture, Section
from gpcore.report.plotting import Panels, brief_tick, look, plain_log_ticks
from gpcore.report.prose import worded
from gpcore.report.results import Results

_EFFORTS = {"evaluations": "evaluations", "seconds": "CPU seconds", "step": "steps"}
_TRACKED = ["train_error", "test_error", "n_nodes"]
_MOST_DATASETS = 4
_POINTS = 60  # on a curve
_WIDE_RANGE = 5  # a ratio between methods, from which a scale is logarithmic


def convergence_section(results: Results) -> Section | None:
    whole = results.history[results.history["class"].isna()].dropna(subset=_TRACKED, how="all")
    told = results.config["report"].get("coevolution", {}).get("archives", [])  # in that section
    wanted = results.runs["chosen"] & ~results.runs["method"].isin(told)
    runs = results.runs.loc[wanted, ["run_id", "dataset", "contender"]]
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
    steps = steps[steps["dataset"].isin(shown)]
    efforts = [name for name in _EFFORTS if steps[name].notna().any()]
    columns = [name for name in _TRACKED if steps[name].notna().any()]
    ends = steps.groupby(["contender", "run_id"])[columns].last().groupby("contender").median()
    # All that is tracked against the first effort, and one measure against each further effort.
    cells = [(efforts[0], column) for column in columns]
    cells += [(effort, _main_measure(steps.dropna(subset=effort))) for effort in efforts[1:]]
    return worded(
        "sections/convergence.j2",
        results,
        picture=_figure(results, steps, shown, cells, contenders),
        efforts=[_EFFORTS[effort] for effort in efforts],
        ends=ends,
        shown=len(shown),
        count=len(datasets),
    )


def _main_measure(steps: pd.DataFrame) -> str:
    return next(name for name in ("test_error", *_TRACKED) if steps[name].notna().any())


def quartile_curves(steps: pd.DataFrame, effort: str, column: str, grid: np.ndarray) -> np.ndarray:
    """The three quartiles over runs, at each point of `grid`, of a run's latest record.

    A run that has ended keeps its last value, so that every point describes the same runs.
    """
    curves = []
    for _, run in steps.groupby("run_id")[[effort, column]]:
        spent, values = run.to_numpy().T
        curves.append(values[np.searchsorted(spent, grid, side="right") - 1])
    return np.quantile(curves, [0.25, 0.5, 0.75], axis=0)


def _figure(
    results: Results,
    steps: pd.DataFrame,
    datasets: list[str],
    cells: list[tuple[str, str]],
    contenders: list[str],
) -> Picture:
    """A row of panels a data set, and a column for each effort and measure in `cells`."""
    grid = list(itertools.product(datasets, cells))
    titles = [results.title(dataset) * (cell == cells[0]) for dataset, cell in grid]
    panels, lines = Panels(titles, columns=len(cells), height=1.4), {}
    for axes, (dataset, (effort, column)) in zip(panels.axes, grid, strict=True):
        known = steps[steps["dataset"] == dataset].dropna(subset=[effort, column])
        axes.set_visible(not known.empty)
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
    return panels.picture("convergence")


def _draw_band(axes: Axes, steps: pd.DataFrame, effort: str, column: str, index: int) -> object:
    start = steps.groupby("run_id")[effort].min().max()  # from when every run has a record
    spacing = np.geomspace if axes.get_xscale() == "log" else np.linspace
    grid = spacing(start, steps[effort].max(), _POINTS).clip(min=start)
    lower, median, upper = quartile_curves(steps, effort, column, grid)
    style = look(index)
    axes.fill_between(grid, lower, upper, color=style["color"], alpha=0.18, linewidth=0)
    return axes.plot(grid, median, markevery=(2 * index % 12, 12), **style)[0]
