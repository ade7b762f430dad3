"""The charts of the page, each as an SVG image in a data URL, so that no text in it can run."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from gpcore.cli.result import MODEL_NAMES
from gpcore.estimators.plotting import plot_effects
from gpcore.evaluation.scores import HeldOut
from gpcore.evaluation.validation import Validation
from gpcore.model.formula import Model
from gpcore.tables.cells import shorten

MOST_CURVES = 8
CURVE_POINTS = 1000
CUT_OFFS = 100
_STYLE: Any = {
    "text.parse_math": False,  # a label may hold dollar signs
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "gpcore",
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_LINES: dict[str, dict[str, Any]] = {
    "formula": {"color": "#17598c", "linewidth": 2, "zorder": 3},
    "logistic_regression": {"color": "#d95f02", "linewidth": 1, "linestyle": "--"},
    "boosting": {"color": "#1b9e77", "linewidth": 1, "linestyle": "-."},
}
_RING: dict[str, Any] = {"s": 150, "c": "none", "edgecolors": "k", "zorder": 4}


def chart(draw: Callable[..., object], *arguments: Any) -> str:
    """What `draw(ax, *arguments)` draws."""

    def make() -> Figure:
        figure = Figure(figsize=(4.8, 3.8), layout="constrained")
        draw(figure.subplots(), *arguments)
        return figure

    return _image(make)


def effects(model: Model, across: int) -> str:
    return _image(lambda: plot_effects(model, across=across))


def _image(make: Callable[[], Figure]) -> str:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        svg = io.BytesIO()
        make().savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _models(models: Mapping[str, HeldOut | None]) -> list[tuple[HeldOut, dict[str, Any]]]:
    """The formula and the fitted baselines, each with the style and label of its line."""
    return [
        (held_out, style | {"label": MODEL_NAMES[key]})
        for key, style in _LINES.items()
        if (held_out := models.get(key))
    ]


def draw_roc(ax: Any, held_out: HeldOut, classes: list[str], positive: int | None) -> None:
    """The positive class against the rest or, without one, each of the largest classes."""
    largest = np.argsort(-held_out.shares, kind="stable")[:MOST_CURVES]
    for index in sorted(largest) if positive is None else [positive]:
        if (auc := held_out.auc(index)) is None:
            continue
        actual, weights = held_out.labels == index, held_out.weights
        false, true, _ = roc_curve(actual, held_out.probabilities[:, index], sample_weight=weights)
        shown = np.unique(np.linspace(0, len(false) - 1, CURVE_POINTS).astype(int))
        label = f"{shorten(classes[index], 24)!r}: AUC {auc:.3f}"
        (line,) = ax.plot(false[shown], true[shown], label=label)
        rates = [
            np.average(held_out.predicted[rows] == index, weights=weights[rows])
            for rows in (~actual, actual)
        ]
        ax.plot(*rates, "o", color=line.get_color())
        ax.legend(loc="lower right")
    ax.plot([0, 1], [0, 1], ":", color="grey")
    ax.set(xlabel="False-positive rate", ylabel="True-positive rate")


def draw_precision(ax: Any, models: Mapping[str, HeldOut | None]) -> None:
    """Against recall, for the rare one of two classes."""
    (formula, _), *_ = lines = _models(models)
    label = formula.subject
    for held_out, style in lines:
        precision, recall, _ = precision_recall_curve(
            held_out.labels == label,
            held_out.probabilities[:, label],
            sample_weight=held_out.weights,
            drop_intermediate=True,
        )
        shown = np.unique(np.linspace(0, len(recall) - 2, CURVE_POINTS).astype(int))
        ax.step([*recall[shown], 0], precision[[*shown, shown[-1]]], where="post", **style)
    if formula.scores.precision is not None:
        ax.scatter(formula.scores.recall, formula.scores.precision, **_RING)
    ax.axhline(formula.shares[label], linestyle=":", color="grey")
    ax.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.05))
    ax.legend()


def draw_calibration(ax: Any, models: Mapping[str, HeldOut | None]) -> None:
    for held_out, style in _models(models):
        predicted, observed, _ = zip(*held_out.bins(), strict=True)
        ax.plot(predicted, observed, marker="o", markersize=2 * style["linewidth"] + 1, **style)
    top = min(max(ax.get_xlim()[1], ax.get_ylim()[1]), 1)
    ax.plot([0, top], [0, top], ":", color="grey")
    ax.set(xlabel="Predicted probability", ylabel="Observed rate")
    ax.legend()


def draw_costs(ax: Any, validation: Validation, threshold: float) -> None:
    """Up to where the formula's probabilities end, as those of a rare class do early."""
    formula = validation.formula
    top = min(max(np.quantile(formula.probabilities[:, 1], 0.999), 1.5 * threshold), 1)
    cut_offs = np.union1d(np.linspace(0, top, CUT_OFFS + 1), threshold)
    for held_out, style in _models(validation.models):
        ax.plot(cut_offs, list(map(held_out.cost, cut_offs)), **style)
    ax.scatter(threshold, formula.cost(threshold), label="The cut-off in use", **_RING)
    ax.set(xlabel="Cut-off", ylabel="Mean cost of a row", ylim=(0, None))
    ax.legend()


def draw_front(ax: Any, validation: Validation, size: int) -> None:
    """Its points have no labels, since the table beside it lists them by size."""
    losses = {size: scores.log_loss for size, scores in validation.by_size.items()}
    (_, own), *baselines = _models(validation.models)
    own |= {"label": "Formulas", "marker": "o", "markersize": 4, "drawstyle": "steps-post"}
    ax.plot(list(losses), list(losses.values()), **own)
    for held_out, style in baselines:
        ax.axhline(held_out.scores.log_loss, **style)
    if size in losses:
        ax.scatter(size, losses[size], label="The size in use", **_RING)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="Size (nodes)", ylabel="Held-out log loss")
    ax.legend()
