"""What `gpcore fit` found, and its tables as the terminal, the page and the JSON file give them."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpcore.cli.holdout import Holdout
from gpcore.cli.labelled import WeightedRows
from gpcore.cli.scoring import as_record, shown
from gpcore.cli.weights import Weights, weights_of
from gpcore.evaluation.stability import TermUse
from gpcore.evaluation.validation import Validation
from gpcore.model.doubts import Doubts
from gpcore.tables.cells import listing

FEWEST_IN_CLASS = 5
LEAST_RECALL = 0.2  # of a rare class; with less, the default cut-off is the likely fault
MODEL_NAMES = {
    "formula": "This formula",
    "logistic_regression": "Logistic regression",
    "boosting": "Boosting",
    "constant": "A constant",
}


class Result(NamedTuple):
    path: Path
    data: WeightedRows
    holdout: Holdout
    estimator: Any
    validation: Validation | None
    directions: dict[str, int]  # of the positive class's probability, by monotonic column

    @property
    def used_columns(self) -> list[str]:
        return [column.name for column in self.estimator.model_.pruned().encoding.columns]

    @property
    def is_as_written(self) -> bool:
        return bool(getattr(self.estimator, "formula", None)) and not self.weights

    @property
    def _folds_searched(self) -> bool:
        return self.holdout.kind != "test" and not getattr(self.estimator, "formula", None)

    def column_use(self) -> dict[str, int]:
        """In how many folds each column was used, if by any or by the model, and if they chose."""
        if self.validation is None or not self._folds_searched:
            return {}
        use = self.validation.column_use
        return use | {name: 0 for name in self.used_columns if name not in use}

    @property
    def term_use(self) -> list[TermUse | None]:
        """Empty unless there are folds that searched, and the model was refitted."""
        return self.validation.term_use if self.validation and self._folds_searched else []

    @property
    def weights(self) -> Weights | None:
        return weights_of(self.estimator.model_, self.term_use, len(self.holdout.design.splits))

    def cautions(self) -> list[str]:
        """Reasons to distrust the formula or its scores."""
        found = [doubt] if (doubt := self.estimator.model_.threshold_doubt()) else []
        if self.validation is None:
            return found
        found += [
            f"{MODEL_NAMES[name]} is left out, since it did not fit into --max-time."
            for name, held_out in self.validation.baselines.items()
            if held_out is None
        ]
        if self.holdout.kind != "test" and not self._folds_searched:
            found.append("If the formula was found on these rows, its scores here are too good.")
        shares = zip(self.data.classes, self.validation.formula.shares, strict=True)
        if absent := [str(label) for label, share in shares if not share]:
            found.append(f"No held-out row has the label {listing(absent)}, so no score covers it.")
        if self.holdout.kind == "test":  # as `predict` would warn of its rows
            design, doubts = self.holdout.design, Doubts(self.estimator.model_.pruned())
            doubts.transform(design.rows.table[self.used_columns].iloc[design.splits[0].test])
            found += [f"{self.holdout.source}: {d.message}" for d in doubts if d.alarming]
        formula = self.validation.formula
        beats = {key for key, own in formula.estimates.items() if own.low > (own.baseline or 1)}
        if not beats & {"accuracy", "balanced_accuracy"}:
            found.append("The formula is not clearly better than guessing the majority class.")
            is_silent = formula.is_rare and (formula.scores.recall or 0) < LEAST_RECALL
            if is_silent and "auc" in beats and formula.threshold is None:
                found[-1] += " But it does rank the rows, so set a cut-off with --cost-ratio."
        return found


def rare_labels(data: WeightedRows, holdout: Holdout) -> list[str]:
    """A warning, if some class has too few observations."""
    sizes = np.bincount(holdout.design.rows.labels[holdout.design.train])
    if not (
        rare := [str(data.classes[label]) for label in np.flatnonzero(sizes < FEWEST_IN_CLASS)]
    ):
        return []
    return [
        f"Fewer than {FEWEST_IN_CLASS} rows have the label {listing(rare)}. "
        "That is too few to learn from, and may be a typing mistake."
    ]


def comparison(validation: Validation) -> dict[str, dict[str, str]]:
    """The scores as text, for the formula and each baseline that finished."""
    models, is_rare = validation.models, validation.formula.is_rare
    return {MODEL_NAMES[key]: shown(held.scores, is_rare) for key, held in models.items() if held}


def by_size(validation: Validation) -> dict[int, dict[str, str]]:
    return {
        size: shown(own, validation.formula.is_rare) for size, own in validation.by_size.items()
    }


def as_json(result: Result, validation: Validation) -> str:
    data, formula = result.data, validation.formula
    document = {
        **as_record(formula, data.classes),
        "target": data.y.name,
        "classes": data.classes,
        "threshold": formula.threshold,
        "rows": len(data.y),
        "nodes": result.estimator.n_nodes_,
        "formula": result.estimator.export("text"),
        "columns": result.used_columns,
        "validation": {
            "by": result.holdout.kind,
            "source": result.holdout.source,
            "folds": formula.n_folds,
            "rows": result.holdout.tested,
            "observations": len(formula.labels),
            "weighting": result.holdout.design.weighting,
        },
        "baselines": {
            name: held and held.scores._asdict() for name, held in validation.baselines.items()
        },
        "front": [{"size": size, **own._asdict()} for size, own in validation.by_size.items()],
        "column_use": result.column_use(),
        "terms": _terms(result),
    }
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _terms(result: Result) -> list[dict[str, Any]]:
    """`terms_`, with null for a number that is absent or too large."""
    terms = result.estimator.terms_.replace(np.inf, np.nan).to_dict("records")
    for own, use in zip(terms, result.term_use, strict=False):
        own |= {"folds": use and use.term, "folds_with_columns": use and use.columns}
    return [{key: None if pd.isna(v) is True else v for key, v in own.items()} for own in terms]
