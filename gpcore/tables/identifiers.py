"""Columns that name or count the rows, and so say nothing of new ones."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

FEWEST_ROWS = 20  # with fewer, any column can look like an id
_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)\W*$|^id[\W_]|^row.?n)|[a-z]I[Dd]$")
_MAYBE_ID = re.compile(
    r"(?i)(^|[\W_])(key|row|no|nr|number|code)\W*$|^(column \d+|index|#)$|^unnamed"
)
_MEASURE = re.compile(r"(?i)(^|[\W_])(year|age)s?($|[\W_])")


def identifiers(X: pd.DataFrame, asked: Collection[str]) -> list[str]:
    """Those not `asked` for, by their names and values alone, so that no label has a say."""
    return [name for name in X.columns if name not in asked and _is_identifier(name, X[name])]


def _is_identifier(name: str, cells: pd.Series) -> bool:
    present = cells.dropna()
    distinct, named = present.nunique(), bool(_ID.search(name))
    if cells.dtype.kind in "Mm" or distinct < (3 if named else FEWEST_ROWS):
        return False
    mostly_distinct = distinct > 0.9 * len(present)
    if cells.dtype.kind not in "iuf":
        if mostly_distinct or distinct <= 0.5 * len(cells):
            return mostly_distinct
        # A ticket or a customer's number may be shared by a few rows.
        coded = pd.Series(present.unique()).astype(str).str.contains(r"\d{3}").mean() > 0.9
        return named or bool(coded)
    if (present % 1).any():
        return False
    if named:
        return mostly_distinct or distinct >= FEWEST_ROWS
    counts_rows = distinct == len(cells) and np.ptp(present) < 1.5 * distinct
    if counts_rows and not _MEASURE.search(name):
        return True
    return mostly_distinct and bool(_MAYBE_ID.search(name))
