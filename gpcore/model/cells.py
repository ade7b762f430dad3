"""The cells of one column, read as numbers, dates, times or categories.

`Cells` is a one-dimensional numpy array or a pandas Series. Every error names the column.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gpcore.model.grammar import DAY, parse_moment, parse_time

Cells = Any
Kind = Literal["number", "category", "date", "time"]

_NUMBER_TYPES = (Real, Decimal, np.bool_)
_ALL_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "boolean"}
_DATE_TYPES = (date, np.datetime64, pd.Period)
_TIME_TYPES = (time, timedelta, np.timedelta64)


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, NaT, NA or empty text. Markers such as `?` count in files."""
    return cell == "" if isinstance(cell, str) else np.ndim(cell) == 0 and bool(pd.isna(cell))


def category_text(cell: Any) -> str | None:
    """The text by which a cell is compared as a category, or None if it is missing.

    A whole number has no decimal point, since one missing cell turns a column of integers into
    floats: 1, 1.0 and "1" are the same category.
    """
    if is_missing(cell):
        return None
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell)


def kind_of(cells: Cells, name: str) -> Kind:
    """What a training column holds, by its type or, for Python objects, by theirs."""
    if isinstance(cells.dtype, pd.CategoricalDtype | pd.StringDtype):
        return "category"
    code = cells.dtype.kind
    if code in "biuf":
        return "number"
    if code == "M" or isinstance(cells.dtype, pd.PeriodDtype):
        return "date"
    if code == "m":
        return "time"
    if code == "c" or isinstance(cells.dtype, pd.IntervalDtype):
        raise ValueError(
            f"Column {name!r} has type {cells.dtype}. Convert it to numbers, dates or categories."
        )
    if code == "U":  # numpy turns the numbers of a mixed table into text
        is_array = isinstance(cells, np.ndarray)
        return "number" if is_array and all(map(_reads_as_number, cells)) else "category"
    return _kind_of_objects(np.asarray(cells, dtype=object), name)


def _kind_of_objects(cells: np.ndarray, name: str) -> Kind:
    if pd.isna(cells).all():
        return "category"  # one without categories, which accepts whatever later rows hold
    inferred = infer_dtype(cells, skipna=True)
    if inferred in _ALL_NUMBERS:
        return "number"
    if inferred == "string":
        return "category"
    present = [cell for cell in cells if not is_missing(cell)]
    if all(isinstance(cell, _DATE_TYPES) for cell in present):
        return "date" if present else "category"
    if all(isinstance(cell, _TIME_TYPES) for cell in present):
        return "time"
    # Reading it as numbers then names the odd cell, rather than making categories of the rest.
    numbers = sum(isinstance(cell, _NUMBER_TYPES) for cell in present)
    return "number" if 2 * numbers > len(present) else "category"


def read_numbers(cells: Cells, name: str) -> np.ndarray:
    """float64, with NaN where missing. It may be a view of `cells`."""
    code = cells.dtype.kind
    if code in "biuf":
        if isinstance(cells.dtype, np.dtype):
            return np.ascontiguousarray(getattr(cells, "values", cells), np.float64)
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    if code in "cmM" and not pd.isna(cells).all():
        raise ValueError(f"Column {name!r} should hold numbers, but has type {cells.dtype}.")
    objects = np.asarray(cells, dtype=object)
    try:
        return objects.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return np.array([_read_number(cell, name) for cell in objects], dtype=np.float64)


def read_moments(cells: Cells, name: str) -> np.ndarray:
    """Whole seconds since 1970 by the cell's own calendar and clock, with NaN where missing.

    A period, such as a month, stands for its start.
    """
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = pd.PeriodIndex(cells).asfreq("s", "start")
        return np.where(cells.isna(), np.nan, cells.asi8)
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        moments = pd.DatetimeIndex(cells).tz_localize(None).to_numpy().astype("datetime64[s]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))
    # Not factorized: one instant in two time zones is equal to itself, yet falls on two dates.
    return np.array([_read_moment(cell, name) for cell in np.asarray(cells, dtype=object)], float)


def read_times(cells: Cells, name: str) -> np.ndarray:
    """Durations in seconds, or clock times in seconds since midnight, with NaN where missing."""
    if cells.dtype.kind == "m" and not isinstance(cells.dtype, pd.ArrowDtype):
        return np.rint(np.asarray(cells) / np.timedelta64(1, "us")) / 1e6
    return np.array([_read_time(cell, name) for cell in np.asarray(cells, dtype=object)], float)


def read_categories(cells: Cells, name: str) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the texts, or -1 if missing; the texts by first appearance."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise TypeError(f"Column {name!r} has a cell that is not a single value.") from error
    if cells.dtype == object and any(not isinstance(c, str) and c in (0, 1) for c in distinct):
        # True equals 1 in a hash table, but their texts differ.
        codes, distinct = pd.factorize(np.array(list(map(category_text, cells)), dtype=object))
    positions: dict[str, int] = {}
    merged = [
        -1 if text is None else positions.setdefault(text, len(positions))
        for text in map(category_text, distinct)
    ]
    return np.array([*merged, -1])[codes], list(positions)


def _reads_as_number(text: str) -> bool:
    try:
        float(text or "nan")
    except ValueError:
        return False
    return True


def _read_number(cell: Any, name: str) -> float:
    try:
        return np.nan if is_missing(cell) else float(cell)
    except OverflowError:
        return np.inf
    except (TypeError, ValueError):
        raise ValueError(
            f"Column {name!r} holds numbers, but one cell is {cell!r}. Correct it, or make it "
            'missing. To train on the column as categories, use astype("category").'
        ) from None


def _read_moment(cell: Any, name: str) -> float:
    if is_missing(cell):
        return np.nan
    if isinstance(cell, pd.Period):
        return cell.asfreq("s", "start").ordinal
    if isinstance(cell, np.datetime64):
        return cell.astype("datetime64[s]").astype(np.int64)
    moment = cell
    if isinstance(cell, str):
        with suppress(ValueError):
            moment = datetime.fromisoformat(cell)
    if isinstance(moment, date):
        clock = moment if isinstance(moment, datetime) else time()
        days = moment.toordinal() - date(1970, 1, 1).toordinal()
        return days * DAY + clock.hour * 3600 + clock.minute * 60 + clock.second
    # Other text must start with its year or name its month, as no rule says what 1/2/24 means.
    if isinstance(cell, str) and re.search(r"^ *\d{4}|[a-zA-Z]{3}.*\d\d", cell):
        day_first, month_first = parse_moment(cell.strip())
        if day_first == month_first:
            return day_first
    raise ValueError(
        f"Column {name!r} holds dates, but one cell is {cell!r}. Write it as 2024-01-31."
    )


def _read_time(cell: Any, name: str) -> float:
    if is_missing(cell):
        return np.nan
    if isinstance(cell, np.timedelta64):
        return round(cell / np.timedelta64(1, "us")) / 1e6
    text = str(cell.replace(tzinfo=None) if isinstance(cell, time) else cell).strip()
    if np.isnan(seconds := parse_time(text)):
        raise ValueError(
            f"Column {name!r} holds times, but one cell is {cell!r}. Write it as 18:30:00."
        )
    return seconds
