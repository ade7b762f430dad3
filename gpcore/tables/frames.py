"""A table in memory, read by the rules of a model that was fitted on a file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gpcore.model.cells import read_categories, read_moments
from gpcore.model.encoding import Column
from gpcore.model.reading import Reading
from gpcore.tables.cells import Cells, each
from gpcore.tables.codes import blank_cells, blank_values
from gpcore.tables.columns import ColumnReader


def read_frame(columns: Sequence[Column], table: Any, first_row: int) -> pd.DataFrame:
    """The DataFrame or 2-D array of `columns`, as `gpcore predict` reads a file of its cells."""
    frame, rows = pd.DataFrame(table), first_row + np.arange(len(table))
    cells = [_cells(column, frame.iloc[:, i], rows) for i, column in enumerate(columns)]
    figures = [own for column, own in zip(columns, cells, strict=True) if column.kind != "category"]
    reader = ColumnReader(lambda: figures, None, {}, lambda message: None)

    def read(i: int) -> Any:
        codes = (columns[i].reading or Reading()).codes
        return blank_values(reader.read_as(columns[i], blank_cells(cells[i], codes)), codes)

    values = each(read, range(len(columns)))
    return pd.DataFrame(dict(enumerate(values)), index=rows)


def _cells(column: Column, series: pd.Series, rows: np.ndarray) -> Cells:
    if isinstance(series.dtype, pd.PeriodDtype) and column.kind == "date":
        series = pd.Series(read_moments(series, column.name).astype("datetime64[s]"))
    if series.dtype.kind in "iufmM" and column.kind != "category":
        return Cells(column.name, pa.array(series, from_pandas=True), rows, "row")
    codes, texts = read_categories(series, column.name)
    text = pa.array(texts, pa.large_string()).take(pa.array(codes, mask=codes < 0))
    stored = None
    if column.kind == "number":
        stored = np.array([not isinstance(cell, str) for cell in series], bool)
    return Cells(column.name, text, rows, "row", stored)
