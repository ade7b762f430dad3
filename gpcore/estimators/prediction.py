"""From a user's rows to a model's outputs, in the order of scikit-learn's classes."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gpcore.estimators.parameters import plain_label
from gpcore.estimators.rows import Rows, take
from gpcore.model.doubts import Doubts
from gpcore.model.encoding import Column
from gpcore.model.explanation import explanation_names
from gpcore.model.formula import Model, TrainingCounts

PREDICTION_BLOCK = 65_536  # rows encoded at a time
UNDERFLOW = 750.0  # a score this far below another has a probability of zero

Output = Callable[[Model, np.ndarray], np.ndarray]


def apply(output: Output, model: Model, table: Any) -> np.ndarray:
    """`output` of every row. Reads only what the formula uses, and warns of what is odd in that."""
    pruned = model.pruned()
    doubts, outputs = Doubts(pruned), []
    for start in range(0, max(len(table), 1), PREDICTION_BLOCK):
        block = take(table, slice(start, start + PREDICTION_BLOCK))
        block = by_rules(pruned.encoding.columns, columns_read(pruned, model, block), start)
        outputs.append(output(pruned, doubts.transform(block)))
    for doubt in doubts:
        if doubt.alarming:
            warnings.warn(doubt.message, UserWarning, stacklevel=4)
    return np.concatenate(outputs)


def columns_read(pruned: Model, model: Model, table: Any) -> Any:
    """Of a table with all the model's columns, those that its `pruned` copy has."""
    names = {column.name for column in pruned.encoding.columns}
    used = [i for i, column in enumerate(model.encoding.columns) if column.name in names]
    return table.iloc[:, used] if isinstance(table, pd.DataFrame) else table[:, used]


def by_rules(columns: Sequence[Column], table: Any, first_row: int = 0) -> Any:
    """The table's cells as `gpcore fit` would have read them, if the model is from there."""
    if not any(column.reading for column in columns):
        return table
    from gpcore.tables.frames import read_frame

    return read_frame(columns, table, first_row)


def counted(model: Model, rows: Rows) -> Model:
    """With the counts of these training rows, against which `gpcore check` sets later ones."""
    pruned = model.pruned()
    features = pruned.encoding.transform(columns_read(pruned, model, rows.table))
    predicted = pruned.predict_index(features)
    kinds = rows.labels, predicted, predicted[predicted == rows.labels]
    counts = (tuple(np.bincount(own, minlength=len(model.classes)).tolist()) for own in kinds)
    return replace(model, training=TrainingCounts(*counts))


def explanation_table(model: Model, values: np.ndarray) -> pd.DataFrame:
    """What `explanation` gave, under the effects' names; for many classes, under the class too."""
    names = explanation_names(model.pruned())
    if len(names) == 1:
        return pd.DataFrame(values, columns=names[0])
    pairs = [(label, name) for label, own in zip(model.classes, names, strict=True) for name in own]
    return pd.DataFrame(values, columns=pd.MultiIndex.from_tuples(pairs, names=["class", "effect"]))


def in_order(output: Output, model: Model, classes: np.ndarray) -> Output:
    """`output` for an estimator whose `classes` may be in another order than the model's.

    scikit-learn needs them sorted, while a model's formula speaks for the class that was chosen.
    A model also lacks the classes that had no weight.
    """
    labels = [plain_label(label) for label in classes]
    if labels == list(model.classes):
        return output
    if len(labels) > len(model.classes):
        return partial(_with_absent, output, [labels.index(c) for c in model.classes], len(labels))
    order = [model.classes.index(label) for label in labels]

    def reordered(model: Model, features: np.ndarray) -> np.ndarray:
        if output is Model.predict_index:
            return np.argsort(order)[model.predict_index(features)]
        values = output(model, features)
        if values.ndim == 1:
            return np.where(values == 0, np.nextafter(0, 1), -values)
        values = values[:, order]
        winners = np.argsort(order)[replace(model, threshold=0.5).predict_index(features)]
        tied = np.flatnonzero(values.argmax(axis=1) != winners)
        values[tied, winners[tied]] = np.nextafter(values[tied, winners[tied]], np.inf)
        return values

    return reordered


def _with_absent(
    output: Output, places: list[int], count: int, model: Model, features: np.ndarray
) -> np.ndarray:
    """`output` for `count` classes: the model's are at `places`, and the rest never occur."""
    values = output(model, features)
    if output is Model.predict_index:
        return np.array(places)[values]
    values = np.column_stack([np.zeros(len(values)), values]) if values.ndim == 1 else values
    never = values.min(axis=1) - UNDERFLOW if output is Model.scores else np.zeros(len(values))
    every = np.tile(never[:, None], count)
    every[:, places] = values
    return every
