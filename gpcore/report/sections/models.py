"""What was evolved: formulas, Pareto fronts and decision boundaries.

A run is shown because it came first or is typical, and never for a low test error.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from gpcore.report.document import (
    Code,
    Element,
    Picture,
    Section,
    TableCell,
    Tabular,
    amount,
    clipped,
    rate,
)
from gpcore.report.plotting import COLOURS, GREY, Panels, look
from gpcore.report.prose import worded
from gpcore.report.results import Results
from gpcore.study.results.stored import StoredModel

Recall = Callable[[str], StoredModel | None]

_WITHOUT_PARETO_FRONT = ("CoevolutionGPClassifier", "SubsetGPClassifier")
_LONGEST_PRINTED, _LONGEST_SHOWCASED, _LONGEST_KEPT = 170, 300, 1000  # characters of a formula
_MOST_WORDS, _MOST_WORDS_BESIDE_A_PAPER = 700, 250  # of the printed formulas
_MOST_PANELS = 8
_GRID = 200  # points a side, for a decision boundary
_MOST_POINTS = 150  # of a class, so that the boundary shows


def showcase(results: Results, recall: Recall, dataset: str, methods: list[str]) -> list[Element]:
    """The methods' first runs on the split where their test errors are nearest their medians."""
    names = [name for method in methods for name in results.contenders_of(method)]
    firsts = [results.of(dataset, name).drop_duplicates("split") for name in names]
    runs = pd.concat(firsts or [results.runs.iloc[:0]]).dropna(subset="formula")
    errors = runs.pivot(index="split", columns="contender", values="test_error").dropna()
    if errors.empty:
        return []
    runs = runs[runs["split"] == (errors - errors.median()).abs().sum(axis=1).idxmin()]
    titles = [
        f"{results.label(run.contender)}\ntest error {rate(run.test_error)}"
        for run in runs.itertuples()
    ]
    formulas = _formula_table(results, runs, "showcase", _LONGEST_SHOWCASED)
    return worded(
        "sections/showcase.j2",
        results,
        dataset=dataset,
        runs=runs,
        splits=len(errors),
        boundaries=_boundary_figure(results, runs, titles, recall, "showcase"),
        formulas=replace(formulas, header=formulas.header[1:], rows=[r[1:] for r in formulas.rows]),
    ).elements


def models_section(results: Results, recall: Recall) -> Section | None:
    firsts = [
        results.of(dataset, name).head(1)
        for dataset in results.datasets
        for name in results.contenders
    ]
    runs = pd.concat(firsts or [results.runs.iloc[:0]]).dropna(subset="formula")
    if runs.empty:
        return None
    asked = results.config["report"]
    shown = runs[runs["method"] == asked["contest"]["method"]] if "contest" in asked else runs
    # Of a problem's replications at several sizes, the first will do.
    firsts = shown.groupby([shown["dataset"].map(results.problem), "contender"], sort=False)
    shown = firsts.head(1)
    unseen = shown[shown["dataset"] != asked.get("showcase", {}).get("dataset")]
    # Another package's front may be no Pareto front.
    ours = shown[shown["method"].isin(results.study["bases"])]
    searched = ours[~ours["method"].map(results.study["bases"]).isin(_WITHOUT_PARETO_FRONT)]
    fronts = searched[["run_id", "dataset", "contender"]].merge(results.fronts, on="run_id")
    fronts = fronts[fronts["dataset"].isin(fronts["dataset"].unique()[:_MOST_PANELS])]
    has_fronts = len(fronts) and not asked.get("contest", {}).get("short")
    drawn = ours.iloc[:0] if "showcase" in asked else ours
    titles = [
        f"{results.title(r.dataset)}: {results.label(r.contender)}" for r in drawn.itertuples()
    ]
    is_brief = asked.keys() - {"contest", "showcase"}
    return worded(
        "sections/models.j2",
        results,
        fronts=fronts,
        front_figure=_front_figure(results, fronts) if has_fronts else None,
        boundaries=_boundary_figure(results, drawn, titles, recall, "boundaries"),
        **_formulas(results, runs, unseen, _MOST_WORDS_BESIDE_A_PAPER if is_brief else _MOST_WORDS),
    )


def _formulas(
    results: Results, runs: pd.DataFrame, shown: pd.DataFrame, words: int
) -> dict[str, Tabular | int | None]:
    """A table of all the runs, and one of as many short formulas of `shown` as fit."""
    everything = _formula_table(results, runs, "formulas", _LONGEST_KEPT)
    short = shown[shown["formula"].str.len() <= _LONGEST_PRINTED]
    some = _formula_table(results, short, "short_formulas", _LONGEST_PRINTED)
    while some.words > words:
        some = replace(some, rows=some.rows[:-1])
    is_all = len(some.rows) == len(runs)
    return {
        "formulas": replace(everything, printed=is_all),
        "some": None if is_all else some,
        "count": len(shown),
        "longest": _LONGEST_PRINTED,
    }


def _formula_table(results: Results, runs: pd.DataFrame, name: str, longest: int) -> Tabular:
    rows: list[list[TableCell]] = [
        [
            results.title(run.dataset),
            results.label(run.contender),
            amount(run.n_nodes),
            rate(run.test_error),
            Code(clipped(run.formula.replace("\n", "; "), longest)),
        ]
        for run in runs.itertuples()
    ]
    return Tabular(name, ["Data set", "Method", "Nodes", "Test error", "Formula"], rows)


def undominated(members: pd.DataFrame) -> pd.DataFrame:
    """By size, those of less risk than every shorter one. A front also offers forms that lost."""
    members = members.sort_values(["size", "risk"])
    return members[members["risk"] < members["risk"].cummin().shift(fill_value=np.inf)]


def _front_figure(results: Results, members: pd.DataFrame) -> Picture:
    contenders = list(members["contender"].unique())
    datasets = list(members["dataset"].unique())
    panels = Panels([results.title(dataset) for dataset in datasets], height=1.5)
    for (dataset, name), offered in members.groupby(["dataset", "contender"], sort=False):
        axes, style = panels.axes[datasets.index(dataset)], look(contenders.index(name))
        front = undominated(offered)
        if (front["size"] > 1).any():  # a constant's error would flatten the rest
            front = front[front["size"] > 1]
        axes.step(front["size"], front["train_error"], ":", where="post", color=style["color"])
        (panels.handles[results.label(name)],) = axes.step(
            front["size"], front["test_error"], where="post", markersize=2.2, **style
        )
        axes.locator_params(axis="x", integer=True)
    panels.handles["test error"] = Line2D([], [], color=GREY)
    panels.handles["training error"] = Line2D([], [], color=GREY, linestyle=":")
    return panels.picture("fronts", "size in nodes", "error")


def _boundary_figure(
    results: Results, runs: pd.DataFrame, titles: list[str], recall: Recall, name: str
) -> Picture | None:
    """Of the runs whose model is a formula of gpcore's, of two numeric attributes."""
    models: dict[str, StoredModel] = {}
    for run, title in zip(runs.itertuples(), titles, strict=True):
        is_plane = results.study["datasets"][run.dataset]["attributes"] == 2
        if is_plane and len(models) < _MOST_PANELS and (model := recall(run.run_id)):
            numbers = model.X.select_dtypes("number").dropna(axis=1, how="all")
            if model.X.shape[1] == numbers.shape[1] == 2:
                models[title] = model
    if not models:
        return None
    panels = Panels(list(models), height=2)
    for axes, model in zip(panels.axes, models.values(), strict=True):
        _draw_boundary(axes, model)
    return panels.picture(name)


def _draw_boundary(axes: Axes, model: StoredModel) -> None:
    table, classes = model.X.astype(float), np.unique(model.y)
    low, high = table.min().to_numpy(), table.max().to_numpy()
    margin = np.where(high > low, 0.08 * (high - low), 1)
    across, up = np.linspace(low - margin, high + margin, _GRID).T
    points = np.column_stack([side.ravel() for side in np.meshgrid(across, up)])
    predicted = model.predict(pd.DataFrame(points, columns=table.columns))
    shades = ListedColormap([COLOURS[index % len(COLOURS)] for index in range(len(classes))])
    axes.imshow(
        np.searchsorted(classes, predicted).reshape(_GRID, _GRID),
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
        shown = table[model.y == label].head(_MOST_POINTS).to_numpy()
        axes.plot(*shown.T, linestyle="", markersize=1.8, **look(index))
    axes.set(xlabel=clipped(str(table.columns[0]), 30), ylabel=clipped(str(table.columns[1]), 30))
