"""Reading a test file by the rules of the table that was trained on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gpcore.model.encoding import Column, fit_encoding
from gpcore.model.reading import Reading
from gpcore.tables.categories import as_labels
from gpcore.tables.cells import Note, count, listing
from gpcore.tables.table import Table


def read_alike(
    path: str | Path,
    X: pd.DataFrame,
    y: pd.Series,
    readings: Mapping[str, Reading],
    note: Note,
    **how: Any,
) -> tuple[pd.DataFrame, pd.Series]:
    """The labelled rows of `path`, with the columns of `X` and the labels of `y`.

    `readings` are those of the columns and of the target. `how` is for `Table`.
    """
    target, classes = str(y.name), {str(label): label for label in y.unique().tolist()}
    columns = [c.read_by(readings[c.name]) for c in fit_encoding(X, categories="code").columns]
    columns.append(Column(target, "category", tuple(classes), reading=readings[target]))
    table = Table(path, expected=[column.name for column in columns], note=note, **how)
    frames = [chunk.frame for chunk in table.chunks(columns)]
    if not frames:
        raise ValueError(f"{path}: it has a header but no rows of data.")
    X = pd.concat(frames, ignore_index=True)
    cells = X.pop(target)
    try:
        written = pd.Categorical(cells.dropna().astype(object))
        labels = as_labels(written, target, readings[target].verbatim).astype(str)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if unknown := sorted(set(labels.unique()) - classes.keys()):
        raise ValueError(
            f"{path}: column {target!r} has the label {listing(unknown)}, which no training row "
            "has."
        )
    if skipped := len(cells) - len(labels):
        note(f"Skipped {count(skipped, 'row')} of {path} without a label.")
    return X[cells.notna()], labels.map(classes)
