"""The unit and the currency beside a column's numbers: one of each, and the model's own."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.model.encoding import Column
from gpcore.model.grammar import PERCENT, TRUTH
from gpcore.tables.cells import Cells, Note, TableError, among, mask
from gpcore.tables.readings import Readings

_HOW = {PERCENT: "1% as 0.01", TRUTH: "true as 1 and false as 0"}


class Units:
    """The marks that one file's columns have shown so far."""

    def __init__(self, note: Note) -> None:
        self._note = note
        self._marks: dict[tuple[str, str], tuple[str, str]] = {}  # a mark, and a cell that has it

    def of(self, name: str, what: str) -> str:
        """The column's "unit" or "currency", or empty text."""
        return self._marks.get((name, what), ("", ""))[0]

    def check(self, cells: Cells, values: np.ndarray, readings: Readings, advice: str) -> None:
        """Refuse 12% beside 12, or $5 beside €5."""
        self._check_alike(cells, "unit", readings.units, np.abs(values) > 0, advice)
        self._check_currency(cells, readings, advice)
        if unit := self.of(cells.name, "unit"):
            reading = _HOW.get(unit, f"the numbers without their {unit!r}")
            self._note(f"In column {cells.name!r}, read {reading}.")

    def follow(self, column: Column, cells: Cells, values: np.ndarray, readings: Readings) -> None:
        """Refuse a cell in another unit or currency than the model's column was fitted with."""
        if column.reading is None:
            self.check(cells, values, readings, "")
            return
        unit, currency = column.reading.unit, column.reading.currency
        if readings.units is None:
            marked = np.zeros(len(values), bool)
        else:
            marked = mask(pc.not_equal(readings.units, ""))
            known = mask(pc.is_in(readings.units, pa.array(column.units, pa.string())))
            _refuse(cells, marked & ~known, f"has a unit, {_fitted_in(unit)}")
        bare = ~marked & (np.abs(values) > 0)
        if unit == PERCENT:
            if not cells.is_text or cells.stored is not None:
                stored = cells.stored if cells.is_text else True
                bare &= ~(stored & (np.abs(values) <= column.largest_share))
            _refuse(cells, bare, f"has no %, {_fitted_in(unit)}")
        elif unit not in ("", TRUTH) and bare.any():
            self._note(f"In column {cells.name!r}, took numbers without a unit to be in {unit!r}.")
        if currency and readings.currencies is not None:
            other = ~mask(pc.is_in(readings.currencies, pa.array(["", currency])))
            _refuse(cells, other, f"has another currency, {_fitted_in(currency)}")
        self._check_currency(cells, readings, "")

    def _check_currency(self, cells: Cells, readings: Readings, advice: str) -> None:
        if readings.currencies is not None:
            priced = ~among(readings.currencies, ("",))
            self._check_alike(cells, "currency", readings.currencies, priced, advice)

    def _check_alike(
        self, cells: Cells, what: str, marks: pa.Array | None, rows: np.ndarray, advice: str
    ) -> None:
        if not rows.any():
            return
        key = cells.name, what
        if marks is None:
            self._marks.setdefault(key, ("", cells.cite(int(rows.argmax()))))
        elif key not in self._marks:
            tally = marks.filter(rows).value_counts().to_pylist()
            usual = max(tally, key=lambda entry: entry["counts"])["values"]
            example = np.argmax(rows & mask(pc.equal(marks, usual)))
            self._marks[key] = usual, cells.cite(int(example))
        usual, cited = self._marks[key]
        odd = rows & (bool(usual) if marks is None else mask(pc.not_equal(marks, usual)))
        if odd.any():
            raise TableError(
                f"{cells.cite(int(odd.argmax()))} is not in the same {what} as {cited}. "
                f"Write the column's numbers one way.{advice}"
            )


def _fitted_in(unit: str) -> str:
    return "but the model was fitted on numbers " + (f"in {unit!r}" if unit else "without one")


def _refuse(cells: Cells, rows: np.ndarray, complaint: str) -> None:
    if rows.any():
        cited = cells.cite(int(rows.argmax()))
        raise TableError(f"{cited} {complaint}. Write the column as it was in training.")
