"""Which rows `gpcore fit` holds out, from --folds, --group, --time and --test."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpcore.cli.labelled import WeightedRows
from gpcore.cli.terminal import note, tell
from gpcore.estimators.rows import Rows
from gpcore.evaluation.splits import Split, split_by_group, split_by_row, split_by_time
from gpcore.evaluation.validation import Design


class Holdout(NamedTuple):
    design: Design
    kind: str  # row, group, time or test
    source: str | None = None  # the column or the file

    @property
    def title(self) -> str:
        splits = self.design.splits
        folds = f"Cross-validated, in {len(splits)} fold{'s' * (len(splits) != 1)}"
        return {
            "row": folds,
            "group": f"{folds} that keep each {self.source!r} together",
            "time": f"{folds} that each predict later rows by {self.source!r}",
            "test": f"Tested on {sum(len(split.test) for split in splits):,} rows of {self.source}",
        }[self.kind]


def in_folds(data: WeightedRows, folds: int, seed: int) -> Holdout:
    """By group or time if the table has such a column, and otherwise by row."""
    rows, every = Rows(data.X, data.labels, data.weights), np.arange(len(data.y))
    if (cells := data.aside.get("--group")) is not None:
        groups = pd.factorize(cells)[0]
        if not (splits := split_by_group(rows.labels, groups, folds, seed)):
            raise ValueError(
                f"--group: column {cells.name!r} has too few groups. Whichever are held out, two "
                "classes must be left to learn from."
            )
        return Holdout(Design(rows, every, splits, groups), "group", str(cells.name))
    if (cells := data.aside.get("--time")) is not None:
        if cells.dtype.kind not in "fM":
            raise ValueError(
                f"--time needs dates or numbers, but column {cells.name!r} holds categories such "
                f"as {cells.iloc[0]!r}, which have no order."
            )
        if not (splits := split_by_time(rows.labels, cells.to_numpy(), folds)):
            raise ValueError(
                f"--time: by column {cells.name!r}, no period has earlier rows of two classes to "
                "learn from."
            )
        note(f"The earliest {len(splits[0].train):,} rows are learnt from, but never tested.")
        return Holdout(Design(rows, every, splits), "time", str(cells.name))
    splits = split_by_row(rows.labels, folds, seed)
    if folds and not splits:
        tell("Cross-validation needs two classes of two rows or more, so it is skipped.", "Warning")
    return Holdout(Design(rows, every, splits), "row")


def on_test_file(data: WeightedRows, test: WeightedRows, path: Path) -> Holdout:
    """One split, whose training rows are the model's own."""
    table = pd.concat([data.X, test.X], ignore_index=True)
    table = table.astype(dict.fromkeys(data.X.select_dtypes("category"), "category"))
    rows = Rows(table, np.r_[data.labels, test.labels], np.r_[data.weights, test.weights])
    split = Split(np.arange(len(data.y)), np.arange(len(data.y), len(table)))
    return Holdout(Design(rows, split.train, [split]), "test", path.name)
