"""Cells that look like values but are none, and bad cells in columns that are left out."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gpcore.model.grammar import SHEET_ERRORS, fold
from gpcore.tables.categories import read_categories
from gpcore.tables.cells import UNSAVED, Cells, TableError
from gpcore.tables.columns import Values
from gpcore.tables.identifiers import identifiers


def computed(cells: Cells) -> Cells:
    """The cells, unless one is a formula whose value the workbook does not hold."""
    if cells.stored is not None and (row := pc.index(cells.values, UNSAVED).as_py()) >= 0:
        raise TableError(
            f"row {cells.lines[row]} of column {cells.name!r} is a formula without a saved value. "
            "Open the workbook in a spreadsheet, recalculate it and save it."
        )
    return cells


def refuse_errors(cells: Cells, values: Values, known: Collection[str] = ()) -> None:
    """A spreadsheet's error is no category, unless it is one of the `known`."""
    if not isinstance(values, pd.Categorical):
        return
    if errors := [text for text in SHEET_ERRORS if text in values.categories and text not in known]:
        raise TableError(
            f"{cells.cite(int(values.isin(errors).argmax()))} is a spreadsheet's error. Correct "
            "it, or declare it with --missing."
        )


def refuse_garbled(cells: Cells, values: Values, known: Collection[str], encoding: str) -> None:
    """Most encodings read UTF-8 without complaint, and would make `known` categories unknown."""
    if not isinstance(values, pd.Categorical):
        return
    garbled = {fold(t.encode().decode(encoding, "replace")) for t in known if not t.isascii()}
    if found := [text for text in set(values.categories) - set(known) if fold(text) in garbled]:
        raise TableError(
            f"{cells.cite(int(values.isin(found).argmax()))} is one of the model's categories, "
            f"garbled by reading it as {encoding}. Add --encoding utf-8."
        )


def as_ids(cells: Cells, are_words: bool) -> Values | None:
    """The column in a form that `identifiers` picks out, if its good cells are ids or free text."""

    def is_id(values: Values) -> bool:
        return bool(identifiers(pd.DataFrame({cells.name: values}), ()))

    words = read_categories(cells, lambda message: None, False)[0]
    if are_words:
        return words if is_id(words) else None
    numbers = pd.to_numeric(cells.text().to_pandas(), errors="coerce").to_numpy(float)
    numbers = np.where(np.isfinite(numbers), numbers, np.nan)
    if not is_id(numbers):  # as text, any column of measurements would look like ids
        return None
    return words if is_id(words) else numbers
