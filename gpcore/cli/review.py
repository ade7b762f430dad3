"""A look at the table before a fit: how each column was read, and which ones to distrust."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from gpcore.datasets.table.cells import count, listing
from gpcore.model.cells import kind_of
from gpcore.model.encoding import MAX_INDICATORS

FEWEST_ROWS = 20  # with fewer, any column can look like an id
FEWEST_IN_CLASS = 5
LEAK_ROWS = 20_000
LEAK_ERRORS = 0.02  # as a share of the errors of always guessing the commonest class
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|index|row|no|nr|number|code)\W*$|^column \d+$|^unnamed)|[a-z]I[Dd]$"
)


class ColumnReview(NamedTuple):
    name: str
    kind: str
    values: str
    missing: int
    used: bool


class Review(NamedTuple):
    columns: list[ColumnReview]
    warnings: list[str]


def review(X: pd.DataFrame, y: pd.Series, categorical: Collection[str] = ()) -> Review:
    """Whether a column is used never depends on the labels, so cross-validation stays honest."""
    labels = pd.factorize(y)[0]
    columns, warnings = [], []
    for name in X.columns:
        cells = X[name]
        kind, present = kind_of(cells, name), cells.dropna()
        distinct, missing = present.nunique(), len(cells) - len(present)
        mostly_distinct = len(present) >= FEWEST_ROWS and distinct > 0.9 * len(present)
        values, used = _summarise(present, kind), True
        if distinct + bool(missing) == 1:
            values, used = "left out: " + ("the same in every row" if distinct else "empty"), False
        elif kind == "category" and mostly_distinct and name not in categorical:
            values, used = "left out: nearly every row has its own value", False
            warnings.append(f"Column {name!r} looks like an id or free text, so it is left out.")
        elif kind == "number" and mostly_distinct and _looks_like_id(name, present, distinct):
            warnings.append(
                f"Column {name!r} looks like an id. If it is one, leave it out with --drop."
            )
        if used and _gives_label_away(cells, kind, labels):
            warnings.append(
                f"Column {name!r} gives the label away: it predicts {y.name!r} almost perfectly "
                "alone. If it is known only after the outcome, leave it out with --drop."
            )
        if used and kind == "category" and distinct > MAX_INDICATORS:
            values += f"; the {MAX_INDICATORS} commonest are told apart"
        columns.append(ColumnReview(name, kind, values, missing, used))
    sizes = y.value_counts()
    if rare := [str(label) for label in sizes.index[sizes < FEWEST_IN_CLASS]]:
        warnings.append(
            f"Fewer than {FEWEST_IN_CLASS} rows have the label {listing(rare)}. "
            "That is too few to learn from, and may be a typing mistake."
        )
    return Review(columns, warnings)


def _summarise(present: pd.Series, kind: str) -> str:
    if present.empty:
        return ""
    if kind == "category":
        sizes = present.value_counts()
        return f"{count(len(sizes), 'value')}: {listing(list(sizes.index), 4)}"
    style = "%Y-%m-%d" if kind == "date" else ".10g"
    return f"{present.min():{style}} to {present.max():{style}}"


def _looks_like_id(name: str, numbers: pd.Series, distinct: int) -> bool:
    if (numbers % 1).any():
        return False
    counts_rows = numbers.is_monotonic_increasing or np.ptp(numbers) < 1.5 * len(numbers)
    return bool(_ID_NAME.search(name)) or (distinct == len(numbers) and counts_rows)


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
