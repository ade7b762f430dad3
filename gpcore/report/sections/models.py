"""The section that shows what was evolved: formulas, Pareto fronts and decision boundaries.

It always shows a method's first run on the first split, so nothing is picked for its test error.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from gpcore.report.document import Picture, Section, TableCell, Tabular, amount, clipped, rate
from gpcore.report.plotting import COLOURS, GREY, Panels, look
from gpcore.report.prose import worded
from gpcore.report.results import Refit, Results

_WITHOUT_PARETO_FRONT = ("CoevolutionGPClassifier", "SubsetGPClassifier")
_LONGEST_FORMULA = 400  # characters
_MOST_PANELS = 24
_GRID = 200  # points a side, for a decision boundary
_MOST_POINTS = 150  # of a class, so that the boundary shows


def models_section(results: Results, refit: Refit) -> Section | None:
    firsts = [
        results.of(dataset, name).head(1)
        for dataset in results.datasets
        for name in results.contenders
    ]
    runs = pd.concat(firsts or [results.runs.iloc[:0]]).dropna(subset="formula")
    if runs.empty:
        return None
    # Another package's front may be no Pareto front, and its fit may be too slow to repeat.
    bases = runs["method"].map(results.study["bases"])
    ours = runs[bases.notna()]
    fronts = ours[~bases.dropna().isin(_WITHOUT_PARETO_FRONT)]
    fronts = fronts[["run_id", "dataset", "contender"]].merge(results.fronts, on="run_id")
    fronts = fronts[fronts["dataset"].isin(fronts["dataset"].unique()[:_MOST_PANELS])]
    fits = _fits_in_a_plane(results, ours, refit)
    return worded(
        "sections/models.j2",
        results,
        fronts=fronts,
        front_figure=_front_figure(results, fronts) if len(fronts) else None,
        planes=list(fits),
        boundary_figure=_boundary_figure(fits) if fits else None,
        formulas=_formula_table(results, runs),
    )


def _formula_table(results: Results, runs: pd.DataFrame) -> Tabular:
    rows: list[list[TableCell]] = [
        [
            results.title(run.dataset),
            results.label(run.contender),
            amount(run.n_nodes),
            rate(run.test_error),
            clipped(run.formula.replace("\n", "; "), _LONGEST_FORMULA),
        ]
        for run in runs.itertuples()
    ]
    header = ["Data set", "Method", "Nodes", "Test error", "Formula"]
    return Tabular("formulas", header, rows, folded=len(rows) > 8)


def _front_figure(results: Results, members: pd.DataFrame) -> Picture:
    contenders = list(members["contender"].unique())
    datasets = list(members["dataset"].unique())
    panels = Panels([results.title(dataset) for dataset in datasets], height=1.5)
    for (dataset, name), front in members.sort_values("size").groupby(["dataset", "contender"]):
        axes, style = panels.axes[datasets.index(dataset)], look(contenders.index(name))
        axes.step(front["size"], front["train_error"], ":", where="post", color=style["color"])
        (panels.handles[results.label(name)],) = axes.step(
            front["size"], front["test_error"], where="post", markersize=2.2, **style
        )
        axes.locator_params(axis="x", integer=True)
    panels.handles["test error"] = Line2D([], [], color=GREY)
    panels.handles["training error"] = Line2D([], [], color=GREY, linestyle=":")
    return panels.picture("fronts", "size in nodes", "error")


def _fits_in_a_plane(results: Results, runs: pd.DataFrame, refit: Refit) -> dict[str, Any]:
    """By title, the estimator, rows and labels of each run that saw two numeric attributes."""
    fits: dict[str, Any] = {}
    for run in runs.itertuples():
        if results.study["datasets"][run.dataset]["attributes"] == 2 and len(fits) < _MOST_PANELS:
            estimator, X, y = refit(run.run_id)
            numbers = pd.DataFrame(X).select_dtypes("number").dropna(axis=1, how="all")
            if X.shape[1] == numbers.shape[1] == 2:
                title = f"{results.title(run.dataset)}: {results.label(run.contender)}"
                fits[title] = estimator, X, np.asarray(y)
    return fits


def _boundary_figure(fits: dict[str, Any]) -> Picture:
    panels = Panels(list(fits), height=2)
    for axes, fit in zip(panels.axes, fits.values(), strict=True):
        _draw_boundary(axes, *fit)
    return panels.picture("boundaries")


def _draw_boundary(axes: Axes, estimator: Any, X: Any, y: np.ndarray) -> None:
    table = pd.DataFrame(X).astype(float)
    low, high = table.min().to_numpy(), table.max().to_numpy()
    margin = np.where(high > low, 0.08 * (high - low), 1)
    across, up = np.linspace(low - margin, high + margin, _GRID).T
    points = np.column_stack([side.ravel() for side in np.meshgrid(across, up)])
    rows = pd.DataFrame(points, columns=X.columns) if isinstance(X, pd.DataFrame) else points
    classes = np.unique(y)
    predicted = np.searchsorted(classes, estimator.predict(rows)).reshape(_GRID, _GRID)
    shades = ListedColormap([COLOURS[index % len(COLOURS)] for index in range(len(classes))])
    axes.imshow(
        predicted,
        shades,
        aspect="auto",
        interpolation="none",
        alpha=0.2,
        vmin=0,
        vmax=len(classes) - 1,
        origin="lower",
        extent=(across[0], across[-1], up[0], up[-1]),
    )
    for index, label in enumerate(classes):
        shown = table[y == label].head(_MOST_POINTS).to_numpy()
        axes.plot(*shown.T, linestyle="", markersize=1.8, **look(index))
    if isinstance(X, pd.DataFrame):
        axes.set(xlabel=clipped(str(X.columns[0]), 30), ylabel=clipped(str(X.columns[1]), 30))
