"""`GPClassifier.refit`: from the user's rows to observations, and from those to a fitted copy."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted, column_or_1d

from gpcore.estimators.knowledge import read_directions
from gpcore.estimators.observations import merged, originals
from gpcore.estimators.parameters import plain_label
from gpcore.estimators.prediction import by_rules
from gpcore.estimators.rows import (
    Rows,
    checked_table,
    checked_weights,
    class_weights,
    meaning_of_weights,
    read_labels,
    take,
)
from gpcore.expression.printer import Printer
from gpcore.model.formula import Model
from gpcore.model.refit import Observed, refitted


def refit(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    weighting: str,
    intervals: bool = True,
) -> Any:
    """A fitted copy, for which these are the training rows."""
    check_is_fitted(estimator)
    model = estimator.model_
    table = by_rules(model.encoding.columns, estimator._matched(checked_table(X)))
    labels, weights = _labels(model, y, checked_weights(sample_weight, len(table)), estimator)
    kept = np.flatnonzero(weights)
    rows = Rows(take(table, kept), labels[kept], weights[kept])
    if meaning_of_weights(rows, weighting) == "counts":
        own, counts, weights = np.arange(len(kept)), rows.weights, np.ones(len(kept))
    else:
        own, weights = merged(originals(rows.table, rows.labels), rows.weights / rows.weights.max())
        counts = np.ones(len(weights))
    rows = Rows(take(rows.table, own), rows.labels[own], weights)
    groups = None if groups is None else _groups(groups, len(table), kept[own])

    typical, values = rows.typical(counts), list(model.encoding.read(rows.table))
    encoding = model.encoding.profiled(values, with_ranges=True)
    if (counts != 1).any():
        encoding = encoding.profiled(encoding.read(typical.table))
    totals = np.bincount(rows.labels, weights * counts)
    names = {plain_label(label): label for label in estimator.classes_}
    classes = np.array([names[label] for label in model.classes], object)
    observed = Observed(
        encoding.derive(values, len(weights)),
        rows.labels,
        weights,
        counts,
        groups,
        class_weights(estimator.class_weight, classes, totals),
    )
    directions = read_directions(estimator.monotonic_cst, encoding)
    directions *= -1 if estimator._is_reversed else 1
    model, aliased = refitted(replace(model, encoding=encoding), observed, directions, intervals)
    if aliased:
        terms = "; ".join(map(Printer(encoding.references).value, aliased))
        warnings.warn(
            "A term that is constant on these rows, or follows from the others, gets a weight of "
            f"zero and no interval: {terms}.",
            stacklevel=3,
        )
    fitted = estimator._copy_with(model)
    fitted._typical = typical
    return fitted


def _labels(
    model: Model, y: Any, weights: np.ndarray, estimator: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the model's classes, and its weight: none if its class has none."""
    codes, given = read_labels(y, len(weights))
    if isinstance(by_class := estimator.class_weight, dict):
        weights = weights * np.array([by_class.get(label, 1) > 0 for label in given])[codes]
    places = {label: position for position, label in enumerate(model.classes)}
    labels = np.array([places.get(plain_label(label), -1) for label in given])[codes]
    if len(unknown := codes[(labels < 0) & (weights > 0)]):
        raise ValueError(
            f"y has the label {plain_label(given[unknown[0]])!r}, but the model's classes are "
            f"{list(model.classes)}."
        )
    if absent := set(places.values()) - set(np.unique(labels[weights > 0]).tolist()):
        raise ValueError(
            f"A refit needs rows of every class, but none has {model.classes[min(absent)]!r}."
        )
    return labels, weights


def _groups(groups: Any, count: int, kept: np.ndarray) -> np.ndarray:
    if len(groups := column_or_1d(np.asarray(groups))) != count:
        raise ValueError(f"X has {count} rows, but groups has {len(groups)}.")
    codes = pd.factorize(groups[kept])[0]
    if codes.min() < 0 or codes.max() < 1:
        raise ValueError("groups needs a value in every row, and at least two different ones.")
    return codes
