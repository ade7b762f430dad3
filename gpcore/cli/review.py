"""A look at the table before a fit: how each column was read, and which ones to distrust."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from gpcore.estimators.observations import originals
from gpcore.model.cells import kind_of
from gpcore.model.encoding import fit_encoding
from gpcore.tables.cells import count, listing
from gpcore.tables.identifiers import FEWEST_ROWS, identifiers

LEAK_ROWS = 20_000
LEAK_ERRORS = 0.02  # as a share of the errors of always guessing the commonest class


class ColumnReview(NamedTuple):
    name: str
    kind: str
    values: str
    missing: int
    used: bool
    is_id: bool  # and left out for that


class Review(NamedTuple):
    columns: list[ColumnReview]
    warnings: list[str]


def review(
    X: pd.DataFrame,
    y: pd.Series,
    asked: Collection[str] = (),
    aside: Mapping[str, str] | None = None,
) -> Review:
    """Whether a column is used never depends on the labels, so cross-validation stays honest.

    A column that the user `asked` for is used even if it looks like an id, and so is a table's
    only column, if it holds numbers. `aside` gives the option that keeps a column out.
    """
    labels, aside = pd.factorize(y)[0], aside or {}
    columns, warnings, ids = [], [], identifiers(X, asked)
    # Copies would hide that an id differs in every row, and make any column seem to tell the label.
    is_original = originals(X, labels) == np.arange(len(X))
    if not is_original.all():
        ids += identifiers(X[is_original], asked)
    labels, y = labels[is_original], y[is_original]
    for name in X.columns:
        cells = X[name]
        kind, present = kind_of(cells, name), cells.dropna()
        distinct, missing = present.nunique(), len(cells) - len(present)
        values, used, is_id = _summarise(present, kind), True, False
        if name in aside:
            values, used = f"left out: it is the {aside[name]} column", False
        elif distinct + bool(missing) == 1 and not (distinct and name in asked):
            values, used = "left out: " + ("the same in every row" if distinct else "empty"), False
        elif name in ids and (X.shape[1] - len(aside) > 1 or kind == "category"):
            values, used, is_id = "left out: it looks like an id", False, True
            what = "an id or free text" if kind == "category" else "an id or a row number"
            warnings.append(
                f"Column {name!r} looks like {what}, so it is left out. To keep it, add --use."
            )
        elif name in ids or (name not in asked and kind == "number" and _may_count_rows(present)):
            warnings.append(
                f"Column {name!r} looks like an id. If it is one, leave it out with --drop."
            )
        cells = cells[is_original]
        if used and missing and _gives_label_away(cells.isna(), "category", labels):
            warnings.append(
                f"Column {name!r} gives the label away: whether it is empty predicts {y.name!r} "
                "almost perfectly. If it is filled in after the outcome, leave it out with --drop."
            )
        elif used and _gives_label_away(cells, kind, labels):
            warnings.append(
                f"Column {name!r} gives the label away: it predicts {y.name!r} almost perfectly "
                "alone. If it is known only after the outcome, leave it out with --drop."
            )
        elif used and missing and (pair := _labels_told_apart(cells.notna(), y)):
            warnings.append(
                f"Column {name!r} may give the label away: it is filled in far more often where "
                f"{y.name!r} is {pair[0]!r} than {pair[1]!r}. If that depends on the outcome, "
                "leave it out with --drop."
            )
        columns.append(ColumnReview(name, kind, values, missing, used, is_id))
    return Review(columns, warnings)


def _summarise(present: pd.Series, kind: str) -> str:
    if present.empty:
        return ""
    if kind == "category":
        sizes = present.value_counts()
        return f"{count(len(sizes), 'value')}: {listing(list(sizes.index), 4)}"
    ends = pd.DataFrame({"ends": [present.min(), present.max()]})
    if kind == "number":
        return " to ".join(f"{end:.10g}" for end in ends["ends"])
    (column,) = fit_encoding(ends).columns
    return " to ".join(column.show(end or 0.0) for end in (column.low, column.high))


def _may_count_rows(numbers: pd.Series) -> bool:
    rising = numbers.is_monotonic_increasing and numbers.is_unique
    return len(numbers) >= FEWEST_ROWS and rising and not (numbers % 1).any()


def _labels_told_apart(filled: pd.Series, y: pd.Series) -> tuple[Any, Any] | None:
    """The labels whose rows are filled most and least often, if they are far apart and one of
    them nearly always or never is."""
    tally = filled.groupby(y.to_numpy()).agg(["mean", "size"])
    shares = tally["mean"][tally["size"] >= FEWEST_ROWS].sort_values()
    if len(shares) < 2:
        return None
    least, most = shares.iloc[0], shares.iloc[-1]
    leaks = most - least >= 0.5 and min(least, 1 - most) <= LEAK_ERRORS
    return (shares.index.tolist()[-1], shares.index.tolist()[0]) if leaks else None


def _gives_label_away(cells: pd.Series, kind: str, labels: np.ndarray) -> bool:
    """Whether its categories, or a few ranges of its values, all but fix the label."""
    if len(labels) > LEAK_ROWS:
        rows = np.random.default_rng(0).choice(len(labels), LEAK_ROWS, replace=False)
        cells, labels = cells.iloc[rows], labels[rows]
    sizes = np.bincount(labels)
    guessing_errors = len(labels) - sizes.max()
    if 2 * guessing_errors < FEWEST_ROWS:
        return False
    groups = pd.factorize(cells, sort=True)[0] + 1  # ranks, with 0 for missing
    if kind != "category":
        ranges = DecisionTreeClassifier(max_leaf_nodes=len(sizes) + 1, random_state=0)
        groups = ranges.fit(groups[:, None], labels).apply(groups[:, None])
    tally = np.zeros((groups.max() + 1, len(sizes)))
    np.add.at(tally, (groups, labels), 1)
    commonest = tally.max(axis=1)
    right = commonest[commonest > 1].sum()  # a group of one row proves nothing
    return len(labels) - right <= LEAK_ERRORS * guessing_errors
