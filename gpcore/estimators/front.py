"""The alternatives that a fit offers: their table, their plot, and the model that each makes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from gpcore.estimators.rows import Rows
from gpcore.model.calibration import fit_link
from gpcore.model.formula import Model, Scorer


class Option(NamedTuple):
    """A whole model's scorers or, given a `position`, a replacement for that one scorer."""

    scorers: tuple[Scorer, ...]
    risk: float
    position: int | None = None

    @property
    def size(self) -> int:
        return sum(rule.n_nodes for scorer in self.scorers for rule in scorer.rules)


def nondominated(options: Iterable[Option]) -> list[Option]:
    """By strictly rising size and falling risk.

    A search ranks by the size of the tree. Counting the threshold too can make two sizes equal.
    """
    kept: list[Option] = []
    for option in sorted(options, key=lambda option: (option.size, option.risk)):
        if not kept or option.risk < kept[-1].risk:
            kept.append(option)
    return kept


def calibrated(scorer: Scorer, sample: Rows, position: int | None) -> Scorer:
    """With a link for the class at `position`, or for the second of two. `sample` is encoded."""
    positive = sample.labels == (1 if position is None else position)
    return replace(scorer, link=fit_link(scorer.margin(sample.table), positive, sample.weights))


@dataclass(frozen=True)
class Front:
    """With a `sample`, each option is one scorer that is calibrated on it only when needed."""

    options: Sequence[Option]
    sample: Rows | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Calibrate everything now, so that a pickle holds no training rows."""
        return Front, ([self._finished(option) for option in self.options],)

    def _finished(self, option: Option) -> Option:
        if self.sample is None:
            return option
        scorer = calibrated(option.scorers[0], self.sample, option.position)
        return option._replace(scorers=(scorer,))

    def select(self, model: Model, row: int) -> Model:
        if not -len(self.options) <= row < len(self.options):
            raise IndexError(f"front_ has rows 0 to {len(self.options) - 1}, but not {row}.")
        scorers, _, position = self._finished(self.options[row])
        if position is not None:
            scorers = model.scorers[:position] + scorers + model.scorers[position + 1 :]
        return replace(model, scorers=scorers)

    def table(self, model: Model) -> pd.DataFrame:
        table = pd.DataFrame(
            [(option.size, option.risk, _formula(option, model)) for option in self.options],
            columns=["size", "risk", "formula"],
        )
        positions = [option.position for option in self.options if option.position is not None]
        if positions:
            table.insert(0, "class", [model.classes[position] for position in positions])
        return table

    def plot(self, model: Model, ax: Any) -> Any:
        from matplotlib import pyplot, ticker

        ax = ax or pyplot.subplots(layout="constrained")[1]
        for position in dict.fromkeys(option.position for option in self.options):
            own = [option for option in self.options if option.position == position]
            # matplotlib reads $...$ as maths, and hides a label that starts with an underscore.
            name = None if position is None else f" {model.classes[position]}".replace("$", r"\$")
            style = "o-" if nondominated(own) == own else "o"
            sizes, risks = [option.size for option in own], [option.risk for option in own]
            ax.plot(sizes, risks, style, drawstyle="steps-post", markersize=4, label=name)
        for row, option in enumerate(self.options):
            point = (option.size, option.risk)
            ax.annotate(row, point, (3, 4), textcoords="offset points", fontsize="x-small")
        if used := [(o.size, o.risk) for o in self.options if _in_use(o, model)]:
            ax.scatter(*zip(*used, strict=True), s=130, c="none", edgecolors="k", label=" in use")
            ax.legend(frameon=False)
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        ax.set(xlabel="Size (nodes); points are numbered by row of front_", ylabel="Training risk")
        return ax


def _in_use(option: Option, model: Model) -> bool:
    current = model.scorers if option.position is None else (model.scorers[option.position],)
    return all(
        set(offered.rules) <= set(scorer.rules)
        for offered, scorer in zip(option.scorers, current, strict=True)
    )


def _formula(option: Option, model: Model) -> str:
    from gpcore.model.export import describe

    texts = [describe(scorer.rules[0], model.encoding) for scorer in option.scorers]
    if len(texts) == 1:
        return texts[0]
    return "; ".join(f"{label}: {text}" for label, text in zip(model.classes, texts, strict=True))
