"""The one pass of `gpcore check` over its file, which keeps only counts and a bounded sample."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpcore.cli.terminal import note
from gpcore.estimators.observations import repeated
from gpcore.evaluation.drift import ColumnCounts
from gpcore.evaluation.reservoir import MOST_ROWS, Reservoir
from gpcore.evaluation.scores import HeldOut
from gpcore.model.doubts import Doubts
from gpcore.model.encoding import LARGEST_INPUT, Column, Encoding
from gpcore.model.formula import Label, Model, probabilities_of, winners_of
from gpcore.model.trends import backdated, calendar_of
from gpcore.tables import Table, TableError
from gpcore.tables.cells import count, listing

ABSENT = "it is not in the file"


class NewRows(NamedTuple):
    """All but the scores count observations, as the model's record of its training rows does."""

    size: int  # the file's rows
    columns: dict[str, ColumnCounts]
    unchecked: dict[str, str]  # why, for each of the model's other columns
    predicted: np.ndarray  # by class
    backdated: np.ndarray  # the same, had the rows come at the time of training
    confusion: np.ndarray | None
    scored: HeldOut | None
    doubts: Doubts


def count_rows(
    model: Model, table: Table, target: str | None, weights: str | None, weighting: str | None
) -> NewRows:
    """A column that the formula does not read may be absent, or have cells that cannot be read."""
    pruned, n_classes = model.pruned(), len(model.classes)
    needed = [column.name for column in pruned.encoding.columns]
    columns, unchecked = {}, {}
    for column in model.encoding.columns:
        if not column.profile:
            unchecked[column.name] = "the model file does not describe it"
        elif column.name in needed or _has(table, column):
            columns[column.name] = ColumnCounts(column, column.profile)
        else:
            unchecked[column.name] = ABSENT
    read = [c for c in model.encoding.columns if c.name in needed or c.name in columns]
    target, weights = (name and table.find(name) for name in (target, weights))
    taken = dict.fromkeys(table.find_all(read), "the model")
    for option, name in ("--weights", weights), ("--target", target):
        if name and taken.setdefault(name, option) != option:
            raise ValueError(f"{option} cannot be column {name!r}, which {taken[name]} reads.")
    read += [Column(target, "category", tuple(map(str, model.classes)))] if target else []
    read += [Column(weights, "number")] if weights else []

    def excuse(column: Column, error: TableError) -> bool:
        is_spare = column.name not in (*needed, target, weights)
        if is_spare and column.name in columns:
            del columns[column.name]
            unchecked[column.name] = str(error)
        return is_spare

    doubts, reservoir, rows, unlabelled = Doubts(pruned), Reservoir(n_classes), 0, 0
    predicted, confusion, are_whole = np.zeros(n_classes), np.zeros(n_classes**2), True
    then, has_blank = np.zeros(n_classes), False
    for frame, _ in table.chunks(read, excuse=excuse):
        masses = _weights(frame[weights], table) if weights else np.ones(len(frame))
        frame, masses = (frame, masses) if masses.all() else (frame[masses > 0], masses[masses > 0])
        if not len(frame):
            continue
        counts = masses if weighting == "counts" else np.ones(len(frame))
        rows, are_whole = rows + len(frame), are_whole and not (masses % 1).any()
        if needed and len(blank := frame.index[frame.isna().all(axis=1)]) and not has_blank:
            has_blank = True  # perhaps a footnote, or a row of units
            note(f"Counted {table.line_word} {blank[0]}, though it has no value that is checked.")
        for name, own in columns.items():
            (values,) = Encoding((own.column,), ()).read(frame[[name]])
            own.add(frame[name], values, counts)
        scores = pruned.scores(doubts.transform(frame[needed]))
        winners = winners_of(scores, pruned.boundary)
        predicted += np.bincount(winners, counts, n_classes)
        then += np.bincount(_backdated(pruned, frame[needed], winners), counts, n_classes)
        if target:
            labels = _labels(frame[target], model.classes, table)
            known, chances = labels >= 0, probabilities_of(scores)
            reservoir.add(labels[known], winners[known], masses[known], chances[known])
            cells = labels[known] * n_classes + winners[known]
            confusion += np.bincount(cells, counts[known], n_classes**2)
            unlabelled += int((~known).sum())

    if weights and rows and are_whole and not weighting:
        raise ValueError(
            f"Column {weights!r} holds whole numbers. If each row stands for that many "
            "observations, add --weighting counts. For survey weights or costs, add --weighting "
            "relative."
        )
    if not (target and rows):
        return NewRows(rows, columns, unchecked, predicted, then, None, None, doubts)
    if unlabelled == rows:
        raise ValueError(f"column {target!r} has no labels. Leave out --target to check the rest.")
    if unlabelled:
        note(f"The scores leave out {count(unlabelled, 'row')} without a label.")
    scored = reservoir.held_out(None if model.threshold == 0.5 else model.threshold)
    scored = _as_observations(scored) if weighting == "counts" else scored
    return NewRows(
        rows, columns, unchecked, predicted, then, confusion.reshape(n_classes, -1), scored, doubts
    )


def _backdated(model: Model, frame: pd.DataFrame, winners: np.ndarray) -> np.ndarray:
    """The `winners` that the rows would have had at the time of training."""
    encoding = model.encoding
    if not any(map(calendar_of, encoding.columns)):
        return winners
    values = backdated(encoding.columns, list(encoding.read(frame)))
    return model.predict_index(encoding.derive(values, len(frame)))


def _has(table: Table, column: Column) -> bool:
    with suppress(TableError):
        return bool(table.find_all([column]))
    return False


def _weights(cells: pd.Series, table: Table) -> np.ndarray:
    if len(odd := cells[~cells.between(0, LARGEST_INPUT)]):
        raise ValueError(
            f"--weights needs a number from 0 to {LARGEST_INPUT:g} in every row, but "
            f"{table.line_word} {odd.index[0]} of column {cells.name!r} has none."
        )
    return cells.to_numpy()


def _labels(cells: pd.Series, classes: tuple[Label, ...], table: Table) -> np.ndarray:
    """Each row's position in `classes`, or -1 where it has no label. 1.0 spells the label 1."""
    places: dict[Label, int] = {label: i for i, label in enumerate(classes)}
    places |= {str(label): i for i, label in enumerate(classes)}
    cells = cells.cat.remove_unused_categories()
    texts = cells.cat.categories
    numbers = pd.to_numeric(
        texts.astype(str).str.replace(r",0{1,2}$", "", regex=True), errors="coerce"
    )
    found = [places.get(text, places.get(n)) for text, n in zip(texts, numbers, strict=True)]
    if None in found:
        text = texts[found.index(None)]
        raise ValueError(
            f"{table.line_word} {(cells == text).idxmax()} of column {cells.name!r} has the label "
            f"{listing([text])}, but the model's are {listing(list(map(str, classes)))}."
        )
    return np.array([*found, -1])[cells.cat.codes]


def _as_observations(scored: HeldOut) -> HeldOut:
    """With a row for each observation that a count stands for, so that intervals are as narrow."""
    cells = np.unique(scored.labels * scored.n_classes + scored.predicted, return_inverse=True)[1]
    rows, weights = repeated(cells, scored.weights, MOST_ROWS // (cells.max() + 1))
    known = {"labels": scored.labels[rows], "folds": scored.folds[rows], "weights": weights}
    return replace(scored, probabilities=scored.probabilities[rows], **known)
