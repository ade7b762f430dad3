"""From a column's cells to numbers, dates or categories.

`1.234` and `01/02/2024` each have two readings. The column's other cells decide between them,
failing that the file's other columns, and failing that the user. That holds for the whole file
even when it is read in chunks.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.datasets.table.cells import GAPS, Cells, Note, TableError, among, count, mask
from gpcore.datasets.table.dates import SHORT_YEAR, read_dates
from gpcore.datasets.table.numbers import TRUTH, Readings, read_numbers
from gpcore.datasets.table.words import read_categories

MOST_CODES = 1000  # zero-padded digits with more distinct values than this are numbers


class Kind(NamedTuple):
    """A kind of value with two conventions, and the option that chooses between them."""

    noun: str
    read: Callable[[pa.Array], Readings]
    option: str
    choices: tuple[str, str]
    meanings: tuple[str, str]


NUMBER = Kind(
    "number", read_numbers, "decimal", ("point", "comma"), ("a decimal point", "a decimal comma")
)
DATE = Kind(
    "date", read_dates, "dates", ("day-first", "month-first"), ("the day first", "the month first")
)


class ColumnReader:
    """Reads the columns of one file, and holds later chunks to what earlier ones showed."""

    def __init__(
        self,
        every_column: Callable[[], Iterable[Cells]],
        separator: str | None,
        options: Mapping[str, str | None],
        note: Note,
    ) -> None:
        self._every_column, self._separator = every_column, separator
        self._note = cache(note)  # once for the file, not once a chunk
        self._chosen: dict[Kind, int] = {}
        for kind in (NUMBER, DATE):
            if (choice := options[kind.option]) is not None:
                if choice not in kind.choices:
                    raise TableError(
                        f"{kind.option} is {' or '.join(kind.choices)}, not {choice!r}."
                    )
                self._chosen[kind] = kind.choices.index(choice)
        self._proofs: dict[str, dict[int, str]] = defaultdict(dict)  # a cell for each convention
        self._surveys: dict[Kind, dict[str, set[int]]] = {}
        self._marks: dict[tuple[str, str], tuple[str, str]] = {}  # a unit, and a cell that has it

    def infer(self, cells: Cells) -> np.ndarray | pd.Categorical:
        """A whole column, as the kind that most of its cells are."""
        for kind in (NUMBER, DATE):
            if (stored := _stored(kind, cells)) is not None:
                return stored
        if pa.types.is_dictionary(cells.values.type):
            return read_categories(cells, self._note)
        text = _without_gaps(cells)
        if not _are_codes(text):
            for kind in (NUMBER, DATE):
                readings = kind.read(text)
                if _is_mostly(readings, text):
                    advice = " If the column holds categories, name it with --categorical."
                    return self._settle(kind, cells, text, readings, advice)
        return read_categories(cells, self._note)

    def read_as(self, kind: Kind, cells: Cells) -> np.ndarray:
        if (stored := _stored(kind, cells)) is not None:
            return stored
        text = _without_gaps(cells)
        return self._settle(kind, cells, text, kind.read(text), "")

    def _settle(
        self, kind: Kind, cells: Cells, text: pa.Array, readings: Readings, advice: str
    ) -> np.ndarray:
        convention = self._convention(kind, cells, readings)
        values = readings.second if convention else readings.first
        present = mask(text.is_valid())
        odd = np.flatnonzero(present & ~np.isfinite(values))
        if len(odd):
            style = f" with {kind.meanings[convention]}" if kind in self._chosen else ""
            others = f", like {count(len(odd) - 1, 'more cell')} below it" if len(odd) > 1 else ""
            raise TableError(
                f"{cells.cite(odd[0])} is not a {kind.noun}{style}{others}. "
                f"Correct it, or leave it empty.{advice}"
            )
        if kind is DATE:
            if mask(pc.match_substring_regex(text, SHORT_YEAR)).any():
                self._note(f"In column {cells.name!r}, read two-digit years as 1930 to 2029.")
            return _as_dates(values)
        self._check_marks(cells, "unit", readings.units, present & (values != 0), advice)
        if readings.currencies is not None:
            priced = ~among(readings.currencies, ("",))
            self._check_marks(cells, "currency", readings.currencies, priced, advice)
        return values

    def _convention(self, kind: Kind, cells: Cells, readings: Readings) -> int:
        if kind in self._chosen:
            return self._chosen[kind]
        proofs = self._proofs[cells.name]
        for convention, row in _proving_rows(readings).items():
            proofs.setdefault(convention, cells.cite(row))
        if len(proofs) == 2:
            raise TableError(
                f"{proofs[0]} has {kind.meanings[0]}, but {proofs[1]} has {kind.meanings[1]}. "
                f"Write the column's {kind.noun}s one way."
            )
        if proofs:
            return next(iter(proofs))
        doubtful = np.flatnonzero(readings.readable & (readings.first != readings.second))
        if not len(doubtful):
            return 0
        survey = self._survey(kind)
        if own := survey.get(cells.name):
            return min(own)  # if it has both, the chunk that shows so is refused
        # A workbook's stored numbers say nothing of how its text was typed.
        shown = set().union(*survey.values()) if self._separator else set()
        if len(shown) == 1:
            return shown.pop()
        row = doubtful[0]
        if kind is NUMBER and self._separator == "," and "," not in cells.values[row].as_py():
            return 0  # 1.234 between commas is plain CSV
        show = (lambda value: f"{value:g}") if kind is NUMBER else _show_date
        first, second = (f"--{kind.option} {choice}" for choice in kind.choices)
        raise TableError(
            f"{cells.cite(row)} could be {show(readings.first[row])} or "
            f"{show(readings.second[row])}. Say which with {first} or {second}."
        )

    def _survey(self, kind: Kind) -> dict[str, set[int]]:
        """The conventions that each column of this kind shows, anywhere in the file."""
        if kind not in self._surveys:
            shown: dict[str, set[int]] = defaultdict(set)
            lead: Counter[str] = Counter()  # of readable cells over the others
            for cells in self._every_column():
                if cells.is_text:
                    text = _without_gaps(cells)
                    readings = kind.read(text)
                    shown[cells.name].update(_proving_rows(readings))
                    lead[cells.name] += 2 * readings.readable.sum() - pc.count(text).as_py()
            self._surveys[kind] = {name: shown[name] for name in shown if lead[name] >= 0}
        return self._surveys[kind]

    def _check_marks(
        self, cells: Cells, what: str, marks: pa.Array | None, rows: np.ndarray, advice: str
    ) -> None:
        """Refuse 12% beside 12, or $5 beside €5."""
        if not rows.any():
            return
        if marks is None:
            marks = pa.repeat("", len(rows))
        if (cells.name, what) not in self._marks:
            tally = marks.filter(rows).value_counts().to_pylist()
            usual = max(tally, key=lambda entry: entry["counts"])["values"]
            example = np.argmax(rows & mask(pc.equal(marks, usual)))
            self._marks[cells.name, what] = usual, cells.cite(int(example))
            if usual and what == "unit":
                how = {"%": "1% as 0.01", TRUTH: "true as 1 and false as 0"}
                reading = how.get(usual, f"the numbers without their {usual!r}")
                self._note(f"In column {cells.name!r}, read {reading}.")
        usual, cited = self._marks[cells.name, what]
        odd = np.flatnonzero(rows & mask(pc.not_equal(marks, usual)))
        if len(odd):
            raise TableError(
                f"{cells.cite(odd[0])} is not in the same {what} as {cited}. "
                f"Write the column's numbers one way.{advice}"
            )


def _stored(kind: Kind, cells: Cells) -> np.ndarray | None:
    """The values, if the file itself gives them this kind."""
    values, types = cells.values, pa.types
    if kind is DATE:
        if not (types.is_timestamp(values.type) or types.is_date(values.type)):
            return None
        if getattr(values.type, "tz", None):
            values = pc.local_timestamp(values)  # the column's own calendar, as in the estimators
        return values.to_numpy(zero_copy_only=False).astype("datetime64[s]")
    if not (types.is_integer(values.type) or types.is_floating(values.type)):
        return None
    numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if np.isinf(numbers).any():
        cited = cells.cite(int(np.isinf(numbers).argmax()))
        raise TableError(f"{cited} is not a finite number. Correct it, or leave it empty.")
    return numbers


def _without_gaps(cells: Cells) -> pa.Array:
    text = cells.text()
    return pc.if_else(among(text, GAPS), None, text)


def _are_codes(text: pa.Array) -> bool:
    """Digits padded with zeros to one width, as postcodes are. One stray `07` is not enough."""
    return (
        mask(pc.starts_with(text, "0")).sum() > 1
        and pc.all(pc.ascii_is_decimal(text)).as_py()
        and pc.min(widths := pc.binary_length(text)).as_py() == pc.max(widths).as_py() > 1
        and pc.count_distinct(text).as_py() <= MOST_CODES
    )


def _is_mostly(readings: Readings, text: pa.Array) -> bool:
    readable, present = readings.readable, pc.count(text).as_py()
    if readings.units is not None:
        units = set(readings.units.filter(readable).unique().to_pylist())
        if units == {TRUTH} and readable.sum() < present:
            return False  # true, false and maybe
        if len(units) > 3:
            return False  # 12 High, 3 Mill, 7 Park
    if 2 * readable.sum() >= present:
        return True
    # Many different numbers are still numbers when most cells say "unknown".
    distinct = pc.count_distinct(text.filter(readable)).as_py()
    return distinct > 10 and distinct >= 0.9 * pc.count_distinct(text).as_py()


def _proving_rows(readings: Readings) -> dict[int, int]:
    """For each convention, the first row that only it can read."""
    first, second = np.isfinite(readings.first), np.isfinite(readings.second)
    only = (first & np.isnan(readings.second), second & np.isnan(readings.first))
    return {convention: int(rows.argmax()) for convention, rows in enumerate(only) if rows.any()}


def _as_dates(days: np.ndarray) -> np.ndarray:
    return np.datetime64(0, "s") + days.astype("timedelta64[D]")


def _show_date(days: float) -> str:
    date = np.datetime64(int(days), "D").item()
    return f"{date.day} {date:%B %Y}"
