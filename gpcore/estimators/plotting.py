"""The pictures of a model: its front, and its effects."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import pyplot, ticker
from matplotlib.figure import Figure

from gpcore.estimators.effect_plots import draw_curve, draw_map, short, usual_values
from gpcore.estimators.front import Option
from gpcore.model.effects import Curve, curves
from gpcore.model.explanation import typical_row
from gpcore.model.formula import Label, Model, form_of

MOST_PANELS = 30
_PANEL = 3.5, 2.8  # inches


def plot_effects(model: Model, figure: Figure | None = None, across: int = 3) -> Figure:
    """A panel for each effect, the strongest first, and `across` of them in a row.

    The curves share one scale. Without a `figure`, the new one is unknown to pyplot.
    """
    found = _strongest_first(list(curves(model)))
    shown = sorted(found[:MOST_PANELS], key=lambda curve: model.classes.index(curve.label))
    across = min(across, len(shown)) or 1
    down = -(-len(shown) // across) or 1
    figure = figure or Figure()
    figure.set_size_inches(max(across * _PANEL[0], 5), down * _PANEL[1] + 0.6)
    figure.set_layout_engine("constrained")
    figure.suptitle(_heading(model, shown, len(found)), fontsize="medium", parse_math=False)

    low, high = _scale([curve for curve in shown if len(curve.axes) == 1])
    boundary = None  # only a pair that is the whole formula decides the class
    if len(found) == len(model.scorers) == 1:
        boundary = model.boundary - model.scores(typical_row(model.encoding))[0]
    for place, curve in enumerate(shown, 1):
        ax = figure.add_subplot(down, across, place)
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize="small")
        if len(curve.axes) == 2:
            draw_map(ax, curve, boundary)
        else:
            draw_curve(ax, curve, low, high)
        titles = [short(curve.label, 20)] * (len(model.scorers) > 1)
        titles += [f"within {short(curve.effect)}"] * (curve.band is not None)
        if titles:
            ax.set_title(": ".join(titles), fontsize="small", parse_math=False)
    return figure


def _strongest_first(found: list[Curve]) -> list[Curve]:
    """By the range of their usual values, with the curves of one effect together."""
    strength: dict[tuple[Label, str], float] = {}
    for curve in found:
        key = curve.label, curve.effect
        strength[key] = max(strength.get(key, 0.0), np.ptp(usual_values(curve)))
    return sorted(found, key=lambda curve: -strength[curve.label, curve.effect])


def _heading(model: Model, shown: list[Curve], found: int) -> str:
    if not found:
        return "The formula reads no column."
    score = f'log-odds of "{short(model.classes[1], 20)}"'
    heading = f"Change in the {score if len(model.scorers) == 1 else 'score'} from a typical row"
    notes = ["Grey bars show the training rows."]
    if any(curve.band is not None for curve in shown):
        notes.append("A band holds 80% as the term's other columns vary.")
    if len(shown) < found:
        notes.append(f"These are the {len(shown)} strongest of {found} panels.")
    return "\n".join([heading, *notes])


def _scale(shown: list[Curve]) -> tuple[float, float]:
    """The curves' least and greatest values, but at most twice the usual ones."""
    usual = np.concatenate([[0.0], *map(usual_values, shown)])
    bands = [curve.band.ravel() for curve in shown if curve.band is not None]
    every = np.concatenate([[0.0], *(curve.values for curve in shown), *bands])
    limit = 2 * np.abs(usual).max() or np.inf
    return max(every.min(), -limit), min(every.max(), limit)


def plot_front(options: Sequence[Option], model: Model, ax: Any) -> Any:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    names = _series(options, model)
    for name in dict.fromkeys(names):
        own = [
            _point(option) for option, series in zip(options, names, strict=True) if series == name
        ]
        is_front = all(a[0] < b[0] and a[1] > b[1] for a, b in pairwise(own))
        style = "o-" if is_front else "o"
        ax.plot(*zip(*own, strict=True), style, drawstyle="steps-post", markersize=4, label=name)
    for row, option in enumerate(options):
        ax.annotate(row, _point(option), (5, 5), textcoords="offset points", fontsize="x-small")
    if used := [_point(option) for option in options if _in_use(option, model)]:
        ax.scatter(*zip(*used, strict=True), s=130, c="none", edgecolors="k", label=" in use")
        ax.legend(frameon=False)
    by_size = options[0].complexity is None
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=by_size, steps=[1, 2, 5, 10]))
    objective = "Size (nodes)" if by_size else "Complexity"
    ax.set(xlabel=f"{objective}; points are numbered by row of front_", ylabel="Risk")
    return ax


def _point(option: Option) -> tuple[float, float]:
    return option.size if option.complexity is None else option.complexity, option.risk


def _series(options: Sequence[Option], model: Model) -> list[str | None]:
    """For each option, its class or, if there are several, its form."""
    if options[0].position is not None:
        # matplotlib reads $...$ as maths, and hides a label that starts with an underscore.
        return [f" {model.classes[own.position or 0]}".replace("$", r"\$") for own in options]
    forms = [form_of(option.scorers) for option in options[1:]]  # the first may be a constant
    if len(set(forms)) < 2:
        return [None] * len(options)
    return [f" {form}" for form in (max(forms, key=forms.count), *forms)]


def _in_use(option: Option, model: Model) -> bool:
    current = model.scorers if option.position is None else (model.scorers[option.position],)
    return all(
        set(offered.rules) <= set(scorer.rules)
        for offered, scorer in zip(option.scorers, current, strict=True)
    )
