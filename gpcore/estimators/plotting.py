"""The picture of a front."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from matplotlib import pyplot, ticker

from gpcore.estimators.front import Option
from gpcore.model.formula import Model


def plot_front(options: Sequence[Option], model: Model, ax: Any) -> Any:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    for position in dict.fromkeys(option.position for option in options):
        own = [option for option in options if option.position == position]
        # matplotlib reads $...$ as maths, and hides a label that starts with an underscore.
        name = None if position is None else f" {model.classes[position]}".replace("$", r"\$")
        is_front = all(a.size < b.size and a.risk > b.risk for a, b in pairwise(own))
        style = "o-" if is_front else "o"
        sizes, risks = [option.size for option in own], [option.risk for option in own]
        ax.plot(sizes, risks, style, drawstyle="steps-post", markersize=4, label=name)
    for row, option in enumerate(options):
        point = (option.size, option.risk)
        ax.annotate(row, point, (5, 5), textcoords="offset points", fontsize="x-small")
    if used := [(o.size, o.risk) for o in options if _in_use(o, model)]:
        ax.scatter(*zip(*used, strict=True), s=130, c="none", edgecolors="k", label=" in use")
        ax.legend(frameon=False)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="Size (nodes); points are numbered by row of front_", ylabel="Training risk")
    return ax


def _in_use(option: Option, model: Model) -> bool:
    current = model.scorers if option.position is None else (model.scorers[option.position],)
    return all(
        set(offered.rules) <= set(scorer.rules)
        for offered, scorer in zip(option.scorers, current, strict=True)
    )
