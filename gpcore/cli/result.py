"""What `gpcore fit` found, and its tables as the terminal, the page and the JSON file give them."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpcore.cli.holdout import Holdout
from gpcore.cli.labelled import WeightedRows
from gpcore.evaluation.scores import Scores
from gpcore.evaluation.validation import Validation
from gpcore.model.doubts import Doubts
from gpcore.tables.cells import listing

FEWEST_IN_CLASS = 5
MODEL_NAMES = {
    "formula": "This formula",
    "logistic_regression": "Logistic regression",
    "boosting": "Boosting",
    "constant": "A constant",
}
_SCORE_STYLES = {  # heading and format
    "accuracy": ("accuracy", ".1%"),
    "auc": ("AUC", ".3f"),
    "log_loss": ("log loss", ".3f"),
    "brier": ("Brier score", ".3f"),
    "calibration_error": ("calibration error", ".3f"),
    "cost": ("cost", ".3f"),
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

    def column_use(self) -> dict[str, int]:
        """In how many folds each column was used, if by any or by the model. Empty for one fit."""
        if self.validation is None or self.holdout.kind == "test":
            return {}
        use = self.validation.column_use
        return use | {name: 0 for name in self.used_columns if name not in use}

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
        shares = zip(self.data.classes, self.validation.formula.shares, strict=True)
        if absent := [str(label) for label, share in shares if not share]:
            found.append(f"No held-out row has the label {listing(absent)}, so no score covers it.")
        if self.holdout.kind == "test":  # as `predict` would warn of its rows
            design, doubts = self.holdout.design, Doubts(self.estimator.model_.pruned())
            doubts.transform(design.rows.table[self.used_columns].iloc[design.splits[0].test])
            found += [f"{self.holdout.source}: {d.message}" for d in doubts if d.alarming]
        if all(score.low <= score.baseline for score in self.validation.formula.accuracies()):
            found.append("The formula is not clearly better than guessing the majority class.")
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


def shown(scores: Scores) -> dict[str, str]:
    """Each score as text, by its heading."""
    values = scores._asdict()
    return {
        heading: "n/a" if values[key] is None else format(values[key], style)
        for key, (heading, style) in _SCORE_STYLES.items()
        if key != "cost" or scores.cost is not None
    }


def comparison(validation: Validation) -> dict[str, dict[str, str]]:
    """The scores as text, for the formula and each baseline that finished."""
    models = {"formula": validation.formula, **validation.baselines}
    return {MODEL_NAMES[key]: shown(held.scores) for key, held in models.items() if held}


def as_json(result: Result, validation: Validation) -> str:
    data, formula = result.data, validation.formula
    plain, balanced = formula.accuracies()
    document = {
        **formula.scores._asdict(),
        "accuracy_interval": [plain.low, plain.high],
        "balanced_accuracy_interval": [balanced.low, balanced.high],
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
        "calibration": [each._asdict() for each in formula.bins()],
        "confusion": formula.confusion().tolist(),
    }
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
