"""The section that shows what was evolved: formulas, Pareto fronts and decision boundaries.

It always shows a method's first run on the first split, so nothing is picked for its test error.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from gpcore.report.document import Cell, Figure, Section, Table, amount, rate
from gpcore.report.plotting import (
    COLOURS,
    GREY,
    finish,
    label_axes,
    legend,
    look,
    panels,
    short,
)
from gpcore.report.results import Refit, Results

_WITHOUT_PARETO_FRONT = ("CoevolutionGPClassifier", "SubsetGPClassifier")
_LONGEST_FORMULA = 400  # characters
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
    ours = runs[runs["estimator"].str.startswith("gpcore.")]
    figures = [_front_figure(results, ours), _boundary_figure(results, ours, refit)]
    opening = "Each model here is from its method's first run on the first split, not its best."
    return Section("The models", [opening, *filter(None, figures), _formula_table(results, runs)])


def _formula_table(results: Results, runs: pd.DataFrame) -> Table:
    rows: list[list[Cell]] = [
        [
            results.title(run.dataset),
            results.label(run.contender),
            amount(run.n_nodes),
            rate(run.test_error),
            short(run.formula.replace("\n", "; "), _LONGEST_FORMULA),
        ]
        for run in runs.itertuples()
    ]
    caption = (
        "Formulas, in the units that each method was given. Semicolons part the members of a "
        "vote. Long ones are cut short here; runs.parquet has every run's in full."
    )
    header = ["Data set", "Method", "Nodes", "Test error", "Formula"]
    return Table("formulas", caption, header, rows, folded=len(rows) > 8)


def _front_figure(results: Results, runs: pd.DataFrame) -> Figure | None:
    runs = runs[~runs["estimator"].str.endswith(_WITHOUT_PARETO_FRONT)]
    members = runs[["run_id", "dataset", "contender"]].merge(results.fronts, on="run_id")
    if members.empty:
        return None
    contenders = list(members["contender"].unique())
    datasets = list(members["dataset"].unique())
    canvas, grid = panels([results.title(dataset) for dataset in datasets], height=2)
    handles = {}
    for (dataset, name), front in members.sort_values("size").groupby(["dataset", "contender"]):
        axes, style = grid[datasets.index(dataset)], look(contenders.index(name))
        axes.step(front["size"], front["train_error"], ":", where="post", color=style["color"])
        (handles[results.label(name)],) = axes.step(
            front["size"], front["test_error"], where="post", markersize=3, **style
        )
        axes.locator_params(axis="x", integer=True)
    handles["test error"] = Line2D([], [], color=GREY)
    handles["training error"] = Line2D([], [], color=GREY, linestyle=":")
    legend(canvas, handles)
    label_axes(canvas, "size in nodes", "error")
    caption = (
        "Pareto fronts: the models of one run that no other beats in both size and training risk. "
        "Where the dotted line falls and the solid one does not, the extra nodes only fit noise."
    )
    return finish(canvas, "fronts", caption)


def _boundary_figure(results: Results, runs: pd.DataFrame, refit: Refit) -> Figure | None:
    fits = []
    for run in runs.itertuples():
        if results.study["datasets"][run.dataset]["attributes"] == 2:
            estimator, X, y = refit(run.run_id)
            table = pd.DataFrame(X)
            if (
                table.shape[1]
                == table.select_dtypes("number").dropna(axis=1, how="all").shape[1]
                == 2
            ):
                title = f"{results.title(run.dataset)}: {results.label(run.contender)}"
                fits.append((title, estimator, X, np.asarray(y)))
    if not fits:
        return None
    canvas, grid = panels([fit[0] for fit in fits], columns=3 if len(fits) % 3 == 0 else 4)
    for axes, (_, *fit) in zip(grid, fits, strict=True):
        _draw_boundary(axes, *fit)
    caption = (
        "Decision boundaries on the problems with two attributes, as the method saw them. Markers "
        "are training rows, and the shade is the class that the model predicts."
    )
    return finish(canvas, "boundaries", caption)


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
        axes.plot(*shown.T, linestyle="", markersize=2.5, **look(index))
    if isinstance(X, pd.DataFrame):
        axes.set(xlabel=short(str(X.columns[0]), 30), ylabel=short(str(X.columns[1]), 30))
