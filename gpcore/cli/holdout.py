"""The observations that `gpcore fit` learns from, and which of them it holds out."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpcore.cli.labelled import WeightedRows
from gpcore.cli.terminal import note, tell
from gpcore.estimators.additive import ROWS_PER_CLASS
from gpcore.estimators.observations import merged, originals, repeated, shared_cases, weighting_of
from gpcore.estimators.prediction import counted
from gpcore.estimators.rows import Rows, take
from gpcore.evaluation.splits import (
    Split,
    acts_as_id,
    groups_of_ids,
    split_by_group,
    split_by_row,
    split_by_time,
)
from gpcore.evaluation.validation import ValidationDesign
from gpcore.model.formula import Model
from gpcore.tables.cells import count
from gpcore.tables.periods import in_time_order

MOST_ROWS_FOR_IDS = 50_000  # that are searched for a column which acts as an id


class Holdout(NamedTuple):
    design: ValidationDesign
    kind: str  # row, group, time or test
    source: str | None  # the column or the file
    tested: int  # rows of the file, however many observations they are

    @property
    def title(self) -> str:
        splits = self.design.splits
        folds = f"Cross-validated, in {len(splits)} fold{'s' * (len(splits) != 1)}"
        return {
            "row": folds,
            "group": f"{folds} that keep each {self.source!r} together",
            "time": f"{folds} that each predict later rows by {self.source!r}",
            "test": f"Tested on {self.tested:,} rows of {self.source}",
        }[self.kind]


def choose_weighting(data: WeightedRows, given: str | None) -> str:
    """What the weights mean, "counts" or "relative": as `given`, or else as the table shows."""
    if given or (cells := data.aside.get("--weights")) is None:
        return given or "relative"
    known = pd.concat([data.X, data.aside.get("--group"), data.aside.get("--time")], axis=1)
    weighting = weighting_of(known, data.labels, data.weights)
    if weighting is None:
        raise ValueError(
            f"The table does not show whether the whole numbers in column {cells.name!r} are "
            "counts. If each row stands for that many observations, add --weighting counts. For "
            "survey weights or costs, add --weighting relative."
        )
    if weighting == "counts":
        note(
            f"Column {cells.name!r} holds counts, of {cells.sum():,.0f} observations in all. If "
            "they are survey weights or costs, add --weighting relative."
        )
    elif cells.max() > 1 and not (cells % 1).any():
        note(
            f"Column {cells.name!r} holds relative weights, so a row is one observation. If it "
            "stands for that many, add --weighting counts."
        )
    return weighting


def in_folds(data: WeightedRows, weighting: str, folds: int, seed: int) -> Holdout:
    """By group or time if an option says so, or else by a repeated id, or else by row."""
    rows, positions = _observations(data, weighting, "The table")
    every, (ids, groups) = np.arange(len(positions)), _linked(data, positions)
    if (cells := data.aside.get("--group")) is not None:
        groups = pd.factorize(cells.iloc[positions])[0]
        if not (splits := split_by_group(rows.labels, groups, folds, seed)):
            raise ValueError(
                f"--group: column {cells.name!r} has too few groups. Whichever are held out, two "
                "classes must be left to learn from."
            )
        design = ValidationDesign(rows, every, splits, groups, weighting)
        return Holdout(design, "group", str(cells.name), len(data.y))
    if (cells := data.aside.get("--time")) is not None:
        try:
            times = in_time_order(cells)
        except ValueError as error:
            raise ValueError(
                f"--time needs dates or numbers, but column {cells.name!r} {error}. Write the "
                "times as 2021-03 or 2021-03-31."
            ) from None
        if not (splits := split_by_time(rows.labels, times[positions], folds)):
            raise ValueError(
                f"--time: by column {cells.name!r}, no period has earlier rows of two classes to "
                "learn from."
            )
        earliest = int((times <= times[positions[splits[0].train]].max()).sum())
        note(f"The earliest {earliest:,} rows are learnt from, but never tested.")
        design = ValidationDesign(rows, every, splits, groups, weighting)
        return Holdout(design, "time", str(cells.name), len(data.y) - earliest)
    if groups is None and weighting == "relative" and "--weights" in data.aside:
        # Left in training, a case's other label would always speak against the one held out.
        groups = shared_cases(rows.table, rows.labels)
        if groups is not None:
            note(
                "The table lists a case once for each label, so those rows are held out together. "
                "If the weights are numbers of observations, add --weighting counts."
            )
    if groups is None:
        splits, units = split_by_row(rows.labels, folds, seed), "rows"
    else:
        splits, units = split_by_group(rows.labels, groups, folds, seed), "groups"
    if folds and not splits:
        tell(
            f"Cross-validation needs two classes of two {units} or more, so it is skipped.",
            "Warning",
        )
    design = ValidationDesign(rows, every, splits, groups, weighting)
    return Holdout(design, "group" if ids else "row", " and ".join(ids) or None, len(data.y))


def on_test_file(data: WeightedRows, test: WeightedRows, weighting: str, path: Path) -> Holdout:
    """One split, whose training rows are the model's own."""
    learnt, own_positions = _observations(data, weighting, "The table")
    tested, positions = _observations(test, weighting, path.name)
    table = pd.concat([learnt.table, tested.table], ignore_index=True)
    table = table.astype(dict.fromkeys(data.X.select_dtypes("category"), "category"))
    rows = Rows(table, np.r_[learnt.labels, tested.labels], np.r_[learnt.weights, tested.weights])
    split = Split(*np.split(np.arange(len(table)), [len(learnt.labels)]))
    if weighting == "relative":
        seen = originals(table, rows.labels)[split.test] < len(split.train)
        if seen.any():
            copies = count(int(seen.sum()), "row")
            tell(
                f"{path.name} shares {copies} with the table, which flatters the scores.", "Warning"
            )
    # The training rows' ids widen the intervals of a refit, and the test rows' those of the scores.
    own, others = _linked(data, own_positions)[1], _linked(test, positions)[1]
    groups = None
    if own is not None or others is not None:
        own = split.train if own is None else own
        groups = np.r_[own, np.arange(len(positions)) if others is None else others]
    design = ValidationDesign(rows, split.train, [split], groups, weighting)
    return Holdout(design, "test", path.name, len(test.y))


def described(estimator: Any, holdout: Holdout) -> Model:
    """The model with its record of the training rows. Counts that were thinned class by class get
    their true shares back."""
    model, design = estimator.model_, holdout.design
    if design.weighting != "counts" or (design.rows.weights == 1).all():
        return estimator._counted_model()
    rows = Rows(*(take(own, design.train) for own in design.rows))
    typical = rows.typical(rows.weights)
    encoding = model.encoding.profiled(model.encoding.read(typical.table))
    return counted(replace(model, encoding=encoding), typical)


def _linked(data: WeightedRows, positions: np.ndarray) -> tuple[list[str], np.ndarray | None]:
    """The ids that repeat, and the group of each observation. A count repeats no id."""
    listed, places = np.unique(positions, return_inverse=True)
    ids, groups = groups_of_ids(data.ids.iloc[listed])
    if not ids and "--group" not in data.aside and (name := _unnamed_id(data, listed)):
        note(
            f"Rows that share a value of {name!r} tend to share their label, as the rows of one "
            "person do, so they are scored as a group. Name a better id with --group or, if "
            "new rows will have the same values, this column with --use."
        )
        ids, groups = groups_of_ids(data.X[[name]].iloc[listed])
    return ids, None if groups is None else groups[places]


def _unnamed_id(data: WeightedRows, rows: np.ndarray) -> str | None:
    """The finest column that acts as an id. A coarser one is then just a trait of each person."""
    rows = rows[:MOST_ROWS_FOR_IDS]
    table, labels = data.X.iloc[rows][data.suspects], data.labels[rows]
    found = (name for name in data.suspects if acts_as_id(table[name], labels))
    return max(found, key=lambda name: table[name].nunique(), default=None)


def _observations(data: WeightedRows, weighting: str, name: str) -> tuple[Rows, np.ndarray]:
    """A row for each observation, and its position in `data`.

    So a count is split among the folds, and copies cannot be. Rows of two times are never copies.
    """
    table, labels, weights = data.X, data.labels, data.weights
    positions = np.arange(len(labels))
    if weighting == "counts" and (weights != 1).any():
        positions, weights = repeated(labels, weights, ROWS_PER_CLASS)
    elif weighting == "relative":
        timed = pd.concat([table, data.aside.get("--time")], axis=1)
        # An id shows up copies in coarse columns, and may also differ between copies.
        for known in [timed] if data.ids.columns.empty else [timed.join(data.ids), timed]:
            kept, weights = merged(originals(known.iloc[positions], labels[positions]), weights)
            positions = positions[kept]
        if copies := len(labels) - len(positions):
            note(
                f"{name} has copies of other rows, {copies:,} in all. They add weight, but no "
                "evidence. If they are separate observations, add --weighting counts."
            )
    if np.array_equal(positions, np.arange(len(labels))):
        return Rows(table, labels, weights), positions
    return Rows(table.iloc[positions], labels[positions], weights), positions
