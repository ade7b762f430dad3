"""A user's table, read as people save it: whole for a fit, or in chunks by a model's rules.

Columns come out as float64, datetime64, timedelta64 or categories of text. A cell with two
readings, or an odd one in a column of numbers, raises a `TableError` that names its line.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from gpcore.tables.cells import TableError
from gpcore.tables.table import Table

__all__ = ["Table", "TableError", "read_labelled", "read_table"]


def read_table(
    path: str | Path, *, categorical: Iterable[str] = (), **options: Any
) -> pd.DataFrame:
    """The whole table. The options are those of `Table`."""
    return Table(path, **options).read(categorical=categorical)


def read_labelled(
    path: str | Path,
    target: str,
    *,
    drop: Iterable[str] = (),
    categorical: Iterable[str] = (),
    **options: Any,
) -> tuple[pd.DataFrame, pd.Series]:
    """The attributes and labels of the rows that have a label. The options are those of `Table`."""
    return Table(path, **options).read_labelled(target, drop=drop, categorical=categorical)[:2]
