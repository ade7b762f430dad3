"""From a column's cells to its values: by what they look like, or by a model's rules."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.model.encoding import Column
from gpcore.model.grammar import LAST_SHORT_YEAR, NUMBER_MARKERS
from gpcore.model.reading import SECONDS, Reading
from gpcore.tables import kinds
from gpcore.tables.categories import KnownCategories, read_categories
from gpcore.tables.cells import Cells, Note, TableError, count, listing, mask, matching
from gpcore.tables.conventions import DATE, NUMBER, Conventions, Kind
from gpcore.tables.readings import (
    Readings,
    date_formats,
    has_short_year,
    may_read,
    number_formats,
    read_plain,
    read_times,
    time_formats,
)
from gpcore.tables.units import Units

Values: TypeAlias = np.ndarray | pd.Categorical
_ADVICE = " If the column holds categories, name it with --categorical."
_SHORT_YEAR = r"^(?:\d\d?[-/.]\d\d?[-/.]|\d*[- ]?[a-zA-Z]{3}.*[-/ '])\d\d(?:$|,? +\d\d?:)"
_CENTURY = np.timedelta64(36_525, "D")  # from any day of 1930 to 1999
_USUAL_GAPS = pa.array([*NUMBER_MARKERS, *map(str.upper, NUMBER_MARKERS)], pa.large_string())


class ColumnReader:
    """Reads the columns of one file, and holds later chunks to what earlier ones showed.

    `every_column` goes through the whole file's columns of numbers and dates, when one has a doubt.
    """

    def __init__(
        self,
        every_column: Callable[[], Iterable[Cells]],
        separator: str | None,
        options: Mapping[str, str | None],
        note: Note,
    ) -> None:
        self._note = cache(note)  # once for the file, not once a chunk
        self._conventions = {
            kind: Conventions(kind, options.get(kind.option), every_column, separator, self._note)
            for kind in (NUMBER, DATE)
        }
        self._units = Units(self._note)
        self._known: dict[str, KnownCategories] = {}

    def infer(self, cells: Cells) -> tuple[Values, Reading]:
        """A whole column, as the kind that most of its cells are. `complete` ends its rules."""
        if (times := _stored_times(cells)) is not None:
            return times, Reading()
        for kind in (NUMBER, DATE):
            if (stored := _stored(kind, cells)) is not None:
                return stored, Reading()
        if not pa.types.is_dictionary(cells.values.type):
            text = cells.without_gaps()
            if not kinds.are_codes(text) and (found := self._infer_text(cells, text)):
                gaps = cells.written().filter(text.is_null()).unique().to_pylist()
                return found[0], replace(found[1], missing=tuple(sorted(filter(None, gaps))))
        return read_categories(cells, self._note, verbatim=False)

    def complete(self, name: str, values: Values, reading: Reading) -> Reading:
        """With the decimal mark or order of dates, which later columns may have shown."""
        if isinstance(values, pd.Categorical) or values.dtype.kind == "m":
            return reading
        if values.dtype.kind == "M":
            return replace(reading, dates=self._conventions[DATE].rule(name))
        return replace(reading, decimal=self._conventions[NUMBER].rule(name))

    def read_as(self, column: Column, cells: Cells) -> Values:
        """Some or all of the cells for one of a model's columns."""
        rules = column.reading
        if column.kind == "time":
            if (times := _stored_times(cells)) is not None:
                return times
            text = cells.without_gaps()
            return _times(cells, text, read_times(text), "")
        if column.kind == "number" and pa.types.is_duration(cells.values.type):
            if rules is None or rules.unit != SECONDS:
                raise TableError(
                    f"column {cells.name!r} holds durations, and the model does not know their "
                    "unit. Store them as numbers in the unit of the training table."
                )
            return cells.values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
        if column.kind == "category":
            if column.name not in self._known:
                self._known[column.name] = KnownCategories(column)
            return self._known[column.name].read(cells)
        if column.kind == "date":
            if (stored := _stored(DATE, cells)) is not None:
                return stored
            text = cells.without_gaps()
            return self._dates(cells, text, DATE.read(cells, text), column, "")
        values = _stored(NUMBER, cells)
        if values is None and (values := self._plain(cells, rules)) is None:
            text = cells.without_gaps()
            text = kinds.without_bounds(text) if rules and rules.bounds else text
            readings = NUMBER.read(cells, text)
            values = self._settle(NUMBER, cells, text, readings, rules, "")
        else:
            readings = Readings(values, values)
        self._units.follow(column, cells, values, readings)
        return values

    def _plain(self, cells: Cells, rules: Reading | None) -> np.ndarray | None:
        """The fast path: bare numbers that have nothing more to show of their decimal mark."""
        text, is_known = cells.written(), self._conventions[NUMBER].is_known
        gaps = pc.is_in(text, _USUAL_GAPS)
        text = pc.if_else(gaps, None, text) if gaps.true_count else text
        if is_known(cells.name, 0, rules):
            return read_plain(text)
        if pc.match_substring(text, ".").true_count:
            return None
        commas = is_known(cells.name, 1, rules)
        return read_plain(pc.replace_substring(text, ",", ".") if commas else text)

    def _infer_text(self, cells: Cells, text: pa.Array) -> tuple[np.ndarray, Reading] | None:
        """The column as numbers, times or dates; None if it holds categories."""
        if kinds.are_months(text):
            self._note(f"Read column {cells.name!r} as months, not as fractions.")
        elif may_read(NUMBER.parse, text) and kinds.is_mostly(
            readings := NUMBER.read(cells, text), text
        ):
            return self._infer_numbers(cells, text, readings)
        elif may_read(read_times, text) and kinds.are_times(readings := read_times(text), text):
            if (doubtful := kinds.may_lack_hours(text)).any():
                raise TableError(
                    f"{cells.cite(int(doubtful.argmax()))} could be hours and minutes, or minutes "
                    "and seconds. Write the whole column with hours, minutes and seconds."
                )
            return _times(cells, text, readings, _ADVICE), Reading(formats=time_formats(text))
        elif not may_read(DATE.parse, text):
            return None
        readings, told = DATE.read(cells, text), self._conventions[DATE].chosen is not None
        if not kinds.is_mostly(readings, text) or kinds.are_not_dates(readings, text, told):
            return None
        if not told and kinds.may_start_with_year(text):
            raise TableError(
                f"{cells.cite(int(readings.readable.argmax()))} may be a date that starts with its "
                "year. Write years with four digits or, if the year is last, add --dates."
            )
        values = self._dates(cells, text, readings, None, _ADVICE)
        formats = date_formats(text)
        is_short = "%y" in "".join(formats)
        if is_short and kinds.cross_the_century(values[matching(text, _SHORT_YEAR)]):
            raise TableError(
                f"column {cells.name!r} has two-digit years on both sides of 30, which would be "
                "read as 2029 and 1930. Write the years with four digits."
            )
        return values, Reading(formats=formats)

    def _infer_numbers(
        self, cells: Cells, text: pa.Array, readings: Readings
    ) -> tuple[np.ndarray, Reading] | None:
        written, others, bounds = text, text.filter(~readings.readable).drop_null(), False
        if len(others):
            numbers, some = text.filter(readings.readable), listing(others.unique().to_pylist(), 3)
            if kinds.are_levels(numbers, others) or kinds.are_references(numbers, others):
                self._note(f"Read column {cells.name!r} as categories, since it also has {some}.")
                return None
            if bounds := kinds.are_bounds(others):
                self._note(f"In column {cells.name!r}, read a limit as its number: {some}.")
                text = kinds.without_bounds(text)
                readings = NUMBER.read(cells, text)
        values = self._settle(NUMBER, cells, text, readings, None, _ADVICE)
        self._units.check(cells, values, readings, _ADVICE)
        unit, currency = (self._units.of(cells.name, what) for what in ("unit", "currency"))
        formats, grouping = number_formats(written, "." if values is readings.first else ",")
        return values, Reading(
            unit=unit, currency=currency, bounds=bounds, formats=formats, grouping=grouping
        )

    def _dates(
        self, cells: Cells, text: pa.Array, readings: Readings, column: Column | None, advice: str
    ) -> np.ndarray:
        last = column.last_short_year if column else LAST_SHORT_YEAR
        seconds = self._settle(
            DATE, cells, text, readings, column.reading if column else None, advice
        )
        distinct = text.unique()
        if any(
            map(has_short_year, distinct.filter(matching(distinct, _SHORT_YEAR))[:3].to_pylist())
        ):
            years = f"{1901 + last} to {2000 + last}"
            self._note(f"In column {cells.name!r}, read two-digit years as {years}.")
        dates = np.datetime64(0, "s") + seconds.astype("timedelta64[s]")
        start, end = (np.datetime64(str(1901 + year)) for year in (LAST_SHORT_YEAR, last))
        if len(early := np.flatnonzero((start <= dates) & (dates < end))):
            written = text.take(early).to_pylist()
            dates[early[list(map(has_short_year, written))]] += _CENTURY
        return dates

    def _settle(
        self,
        kind: Kind,
        cells: Cells,
        text: pa.Array,
        readings: Readings,
        rules: Reading | None,
        advice: str,
    ) -> np.ndarray:
        """The column under its convention, which must read every cell."""
        conventions = self._conventions[kind]
        convention = conventions.choose(cells, readings, rules)
        values = readings.second if convention else readings.first
        style = "" if conventions.chosen is None else f" with {kind.meanings[convention]}"
        _check_read(cells, text, values, kind.noun + style, advice)
        return values


def _check_read(cells: Cells, text: pa.Array, values: np.ndarray, noun: str, advice: str) -> None:
    odd = np.flatnonzero(mask(text.is_valid()) & ~np.isfinite(values))
    if len(odd):
        others = f", like {count(len(odd) - 1, 'more cell')} below it" if len(odd) > 1 else ""
        raise TableError(
            f"{cells.cite(odd[0])} is not a {noun}{others}. Correct it, or leave it empty. If it "
            f"means no record, fit with --missing.{advice}"
        )


def _times(cells: Cells, text: pa.Array, readings: Readings, advice: str) -> np.ndarray:
    _check_read(cells, text, readings.first, "time like 18:30 or 1:02:10", advice)
    return np.rint(readings.first * 1e6).astype("timedelta64[us]")


def _stored_times(cells: Cells) -> np.ndarray | None:
    """Durations, or clock times since midnight, if the file itself gives them this kind."""
    values = cells.values
    if pa.types.is_time(values.type):
        values = values.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    return values.to_numpy(zero_copy_only=False) if pa.types.is_duration(values.type) else None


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
