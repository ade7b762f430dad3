"""The alternatives that a fit offers: their table, and the model that each makes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpcore.estimators.prediction import PREDICTION_BLOCK
from gpcore.estimators.rows import Rows, take
from gpcore.model.calibration import fit_link
from gpcore.model.encoding import Encoding
from gpcore.model.formula import Model, Scorer, count_nodes, form_of, lists_of
from gpcore.model.rules import tally
from gpcore.model.trends import hold_dates


class Option(NamedTuple):
    """A whole model's scorers or, given a `position`, a replacement for that one scorer."""

    scorers: tuple[Scorer, ...]
    risk: float
    position: int | None = None
    complexity: float | None = None  # what the search minimised beside the risk, if not the size

    @property
    def size(self) -> int:
        return count_nodes(self.scorers)


def calibrated(scorer: Scorer, sample: Rows, position: int | None) -> Scorer:
    """With a link for the class at `position`, or for the second of two. `sample` is encoded."""
    positive = sample.labels == (1 if position is None else position)
    return replace(scorer, link=fit_link(scorer.margin(sample.table), positive, sample.weights))


def recounted(options: list[Option], encoding: Encoding, rows: Rows) -> list[Option]:
    """With the rows of each clause counted in a table that the search saw only a sample of."""
    lists = [own.scorers[0] for own in options if lists_of(own.scorers)]
    if not lists:
        return options
    pruned, n_classes = Model(encoding, (), tuple(lists)).pruned(), max(len(options[0].scorers), 2)
    used = [i for i, column in enumerate(encoding.columns) if column in pruned.encoding.columns]
    tallies = [np.zeros((len(own.verdicts), n_classes), int) for own in pruned.lists]
    for start in range(0, len(rows.labels), PREDICTION_BLOCK):
        block = slice(start, start + PREDICTION_BLOCK)
        table = take(rows.table, block)
        table = table.iloc[:, used] if isinstance(table, pd.DataFrame) else table[:, used]
        features = pruned.encoding.transform(table)
        labels, weights = rows.labels[block], rows.weights[block]
        for rules, total in zip(pruned.lists, tallies, strict=True):
            total += tally(rules.conditions, features, labels, weights, n_classes)[0].astype(int)

    def counted(scorers: tuple[Scorer, ...], total: np.ndarray) -> tuple[Scorer, ...]:
        own = zip(scorers, lists_of(scorers), total.T[-len(scorers) :], strict=True)
        return tuple(replace(s, rules=(r.counting(total.sum(axis=1), hits),)) for s, r, hits in own)

    return [
        own._replace(scorers=counted(own.scorers, tallies.pop(0))) if lists_of(own.scorers) else own
        for own in options
    ]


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
        option = self._finished(self.options[row])
        scorers, position = option.scorers, option.position
        if position is not None:
            scorers = model.scorers[:position] + scorers + model.scorers[position + 1 :]
        return model if scorers == model.scorers else hold_dates(replace(model, scorers=scorers))

    def table(self, model: Model) -> pd.DataFrame:
        table = pd.DataFrame(
            [(option.size, option.risk, self._formula(option, model)) for option in self.options],
            columns=["size", "risk", "formula"],
        )
        if self.options[0].complexity is not None:
            table.insert(1, "complexity", [option.complexity for option in self.options])
        forms = [form_of(option.scorers) for option in self.options]
        if "tree" not in forms:
            table["form"] = forms
        positions = [option.position for option in self.options if option.position is not None]
        if positions:
            table.insert(0, "class", [model.classes[position] for position in positions])
        return table

    def _formula(self, option: Option, model: Model) -> str:
        """On one line, as the text export shows the model that the option makes."""
        from gpcore.model.export import describe, export
        from gpcore.model.export.text import describe_list

        if len(lists_of(option.scorers)) > 1:
            return describe_list(replace(model, scorers=option.scorers))
        if len(option.scorers) == 1:
            (scorer,) = option.scorers
            is_log_odds = scorer.link is None and self.sample is None
            cut = model.boundary and self._finished(option).scorers[0].margin_at(model.boundary)
            return describe(scorer.rules[0], model.encoding, as_score=is_log_odds, cut=cut)
        scores = export(replace(model, scorers=option.scorers), "text").partition("\npredict ")[0]
        return re.sub(r"\n +", " ", scores).replace("\n", "; ")  # indented lines are continuations
