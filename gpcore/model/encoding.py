"""From a user's columns to the numeric features that trees read.

An `Encoding` lists the table's columns, and the features derived from them. Each feature takes
a raw number from one column and gives `(raw - offset) / scale`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from gpcore.expression.notation import FIRST_DAY, LAST_DAY, Reference, clock, iso_date
from gpcore.expression.ranges import ANY, FLAG, Ends
from gpcore.model.cells import (
    Cells,
    Kind,
    kind_of,
    read_categories,
    read_moments,
    read_numbers,
    read_times,
)
from gpcore.model.grammar import DAY, LAST_SHORT_YEAR, PERCENT, TRUTH
from gpcore.model.profile import Profile, profile_categories, profile_numbers
from gpcore.model.reading import Reading

Categories = Literal["indicator", "code"]
Scaling = Literal["none", "unit_variance", "standard"]

LARGEST_INPUT = 1e50  # larger numbers are refused, so that no feature can exceed `LARGEST`
SMALLEST_SCALE = 1e-100
MAX_CATEGORIES = 100_000  # in one column; more are refused
MAX_INDICATORS = 100  # for one column's commonest categories, so that ids don't cost rows x rows
SCALE_DIGITS = 6


@dataclass(frozen=True)
class Column:
    """A date counts as days since 1970, which are whole unless it is `timed`. A time, of the clock
    or a duration, counts as seconds. A category is compared by `category_text`.

    `low`, `high` and `spread` are the range and standard deviation of the training cells. They are
    None for categories, for a column without a value, and in a model from a version 1 file.
    Only a model from `gpcore fit` has a `reading`.

    `held_by` names a column of dates, perhaps as numbers such as years, and may name this one. As
    far as that column's cell lies outside its training range, this one's is moved back. So no trend
    runs on, and gaps between dates stay.
    """

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()  # in order of first appearance in the training rows
    low: float | None = None
    high: float | None = None
    spread: float | None = None
    profile: Profile | None = None
    reading: Reading | None = None
    timed: bool = False
    held_by: str | None = None

    @property
    def header(self) -> str:
        """The name as the user's own table spells it."""
        return (self.reading and self.reading.header) or self.name

    @property
    def size(self) -> float:
        return max(abs(self.low or 0.0), abs(self.high or 0.0))

    @property
    def units(self) -> tuple[str, ...]:
        """Those that a cell may have. A workbook stores 12% as 0.12 and true as 1, and saves them
        as text again, so a column of small bare numbers takes both."""
        if self.reading and self.reading.unit:
            return (self.reading.unit,)
        return () if self.size > 1 else (PERCENT, TRUTH) if self.reading else (TRUTH,)

    @property
    def largest_share(self) -> float:
        """In a column of percentages, a stored number above this is more likely 12 than 1200%."""
        return max(1.0, 2 * self.size)

    @property
    def last_short_year(self) -> int:
        """The last two-digit year that is in the 2000s. It is about 50 years after the training
        dates, so that later rows run on from 29 to 30."""
        first, last = (int(self.show(end or 0.0)[:4]) for end in (self.low, self.high))
        middle = min((first + last) // 2, first + 30)  # a few dates may lie far ahead
        return min(max(middle + 49 - 2000, LAST_SHORT_YEAR), 99)

    def show(self, value: float) -> str:
        """A value as people write it: `2024-01-31`, `2024-01-31 18:00`, `18:30` or `0.25`."""
        if self.kind == "date":
            days = min(max(value, FIRST_DAY), LAST_DAY + 1 - 1 / DAY)
            return iso_date(days if self.timed else math.floor(days))
        if self.kind == "time":
            whole, fraction = f"{abs(value):.6f}".rstrip("0").split(".")
            text = clock(int(whole)) + ":00" * (bool(fraction) and not int(whole) % 60)
            return "-" * int(value < 0) + f"{text}.{fraction}".removesuffix(".")
        return f"{value:.6g}"

    def read_by(self, reading: Reading) -> "Column":
        """A copy with these rules, less the spellings of categories that it did not keep."""
        kept = set(self.categories)
        spellings = tuple(pair for pair in reading.spellings if pair[1] in kept)
        return replace(self, reading=replace(reading, spellings=spellings))


@dataclass(frozen=True)
class Feature:
    """The raw number depends on `kind`.

    value: the number, date or time itself, or `fill` where it is missing.
    hour: a timed date's hours since midnight, with their fraction, or `fill` where it is missing.
    indicator: 1 where the cell equals `category`, else 0.
    code: the category's position; `len(categories)` where it is missing or was never seen.
    missing: 1 where the cell is missing, else 0.
    """

    column: int
    kind: Literal["value", "hour", "indicator", "code", "missing"]
    category: str | None = None
    fill: float = 0.0
    offset: float = 0.0
    scale: float = 1.0

    @property
    def is_flag(self) -> bool:
        """Whether its only values are 0 and 1."""
        return self.kind in ("indicator", "missing") and (self.offset, self.scale) == (0, 1)


@dataclass(frozen=True)
class Encoding:
    columns: tuple[Column, ...]
    features: tuple[Feature, ...]

    @property
    def references(self) -> list[Reference]:
        """What a formula calls each feature."""
        pairs = ((feature, self.columns[feature.column]) for feature in self.features)
        return [
            Reference(
                c.name,
                c.kind if f.kind == "value" and c.kind in ("date", "time") else f.kind,
                f.category,
            )
            for f, c in pairs
        ]

    @property
    def ends(self) -> list[Ends]:
        """Each feature's least and greatest raw number in training, as far as they are known."""
        return [_ends(feature, self.columns[feature.column]) for feature in self.features]

    def transform(self, X: Any) -> np.ndarray:
        """The features of a table whose columns are in training order: float64, column-major."""
        table = as_table(X)
        return self.derive(self.read(table), len(table))

    def read(self, table: Any) -> Iterator[np.ndarray]:
        """Each column as numbers, days, seconds or its categories' positions; NaN where missing."""
        if table.shape[1] != len(self.columns):
            raise ValueError(f"Expected {len(self.columns)} columns, but got {table.shape[1]}.")
        return map(_read, self.columns, columns_of(table))

    def profiled(self, columns: Iterable[np.ndarray], with_ranges: bool = False) -> "Encoding":
        """The same features, with the profiles of the columns that `read` gave of other rows."""
        described = []
        for column, values in zip(self.columns, columns, strict=True):
            if column.kind == "category":
                profile = profile_categories(values, len(column.categories))
            else:
                ordered = np.sort(values[~np.isnan(values)])
                profile = profile_numbers(ordered, len(values), _median(ordered))
                if with_ranges and len(ordered):
                    low, high, spread = _range_and_spread(values)
                    column = replace(column, low=low, high=high, spread=spread)
            described.append(replace(column, profile=profile))
        return replace(self, columns=tuple(described))

    def derive(self, columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
        """The features of the columns that `read` gave."""
        slots: list[list[int]] = [[] for _ in self.columns]
        for slot, feature in enumerate(self.features):
            slots[feature.column].append(slot)
        result = np.empty((rows, len(self.features)), order="F")
        anchors: dict[str | None, tuple[Column, np.ndarray]] = {}
        if names := {column.held_by for column in self.columns} - {None}:
            columns = list(columns)
            pairs = zip(self.columns, columns, strict=True)
            anchors = {pair[0].name: pair for pair in pairs if pair[0].name in names}
        for column, values, own in zip(self.columns, columns, slots, strict=True):
            anchor = anchors.get(column.held_by)
            held = _held(column, values, *anchor) if anchor else values
            for slot in own:
                feature, out = self.features[slot], result[:, slot]
                out[:] = _raw(feature, column, held if feature.kind == "value" else values)
                if feature.offset != 0:
                    out -= feature.offset
                if feature.scale != 1:
                    out /= feature.scale
        return result


def _ends(feature: Feature, column: Column) -> Ends:
    if feature.kind != "value":
        return {"code": (0.0, len(column.categories)), "hour": (0.0, 24.0)}.get(feature.kind, FLAG)
    if column.low is None or column.high is None:
        return ANY
    return min(column.low, feature.fill), max(column.high, feature.fill)


def fit_encoding(
    X: Any,
    *,
    categories: Categories = "indicator",
    scaling: Scaling = "none",
    flag_missing: bool = False,
    most_codes: int = MAX_CATEGORIES,
) -> Encoding:
    """Learn the features of a DataFrame or 2-D array.

    `flag_missing` adds a feature for each column that has a missing cell. Indicators and those
    flags are scaled like any feature, but never offset. Of a column's categories, only the
    `most_codes` commonest get a code.
    """
    table = as_table(X)
    columns, features = [], []
    for index, (name, cells) in enumerate(zip(_names(table), columns_of(table), strict=True)):
        kind = kind_of(cells, name)
        if kind == "category":
            codes, texts = read_categories(cells, name)
            most = most_codes if categories == "code" else MAX_INDICATORS
            column = Column(name, kind, _kept_categories(name, codes, texts, most))
            values = _positions(column, codes, texts)
            column = replace(column, profile=profile_categories(values, len(column.categories)))
            # A column with no category at all still gives one, constant, feature.
            own = [Feature(index, "code")]
            if categories == "indicator" and texts:
                own = [Feature(index, "indicator", text) for text in column.categories]
        else:
            values = _read(Column(name, kind, timed=True), cells)
            hours = _hours(values[~np.isnan(values)]) if kind == "date" else np.empty(0)
            timed = bool(len(hours) and np.ptp(hours))
            values = np.floor(values) if kind == "date" and not timed else values
            ordered = np.sort(values)  # which puts NaN last
            ordered = ordered[: ordered.searchsorted(np.nan)]
            median = _median(ordered)
            profile = profile_numbers(ordered, len(values), median)
            column = Column(name, kind, (), *_range_and_spread(values), profile, timed=timed)
            own = [Feature(index, "value", fill=median)]
            if timed:
                own.append(Feature(index, "hour", fill=_median(np.sort(hours))))
        if flag_missing and np.isnan(values).any():
            own.append(Feature(index, "missing"))
        if scaling != "none":
            own = [_scaled(feature, _raw(feature, column, values), scaling) for feature in own]
        columns.append(column)
        features += own
    return Encoding(tuple(columns), tuple(features))


def first_appearances(table: Any) -> np.ndarray:
    """The rows in which a category is first seen."""
    rows = [np.empty(0, np.intp)]
    for name, cells in zip(_names(table), columns_of(table), strict=True):
        if kind_of(cells, name) == "category":
            highest = np.maximum.accumulate(read_categories(cells, name)[0])
            rows.append(highest.searchsorted(np.arange(highest[-1] + 1)))
    return np.concatenate(rows)


def as_table(X: Any) -> Any:
    """A DataFrame as it is, and anything else as a 2-D array whose cells keep their types."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "to_pandas"):  # polars and pyarrow, whose columns have names and types too
        return as_table(X.to_pandas())
    table = np.asarray(X)
    if table.dtype.kind == "U" and not isinstance(X, np.ndarray):
        table = np.array(X, dtype=object)
    if isinstance(X, np.ma.MaskedArray):
        table = np.where(np.ma.getmaskarray(X), None, table)  # type: ignore[call-overload]
    if table.ndim != 2:
        raise ValueError(
            f"Expected a table of rows and columns, but got {table.ndim} dimension(s). Reshape "
            "your data: X.reshape(-1, 1) is one column, and X.reshape(1, -1) is one row."
        )
    return table


def default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def _names(table: Any) -> list[str]:
    count = table.shape[1]
    if isinstance(table, np.ndarray) or list(table.columns) == list(range(count)):
        return default_names(count)
    names = [str(name) for name in table.columns]
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"{uses} columns are named {name!r}. Give each its own name.")
    return names


def columns_of(table: Any) -> Iterator[Cells]:
    if isinstance(table, np.ndarray):
        return iter(table.T)
    if set(table.dtypes) == {np.dtype(np.float64)}:  # making each Series costs more than using it
        return iter(table.to_numpy().T)
    return (cells for _, cells in table.items())


def _read(column: Column, cells: Cells) -> np.ndarray:
    if column.kind == "category":
        return _positions(column, *read_categories(cells, column.name))
    if column.kind == "date":
        days = read_moments(cells, column.name) / DAY
        return days if column.timed else np.floor(days)
    if column.kind == "time":
        return read_times(cells, column.name)
    values = read_numbers(cells, column.name)
    too_large = np.abs(values) > LARGEST_INPUT
    if too_large.any():
        raise ValueError(
            f"Column {column.name!r} holds {values[too_large][0]}. Numbers must be finite and "
            f"within ±{LARGEST_INPUT:g}: rescale the column, or make such cells missing."
        )
    return values


def _positions(column: Column, codes: np.ndarray, texts: list[str]) -> np.ndarray:
    known = {text: position for position, text in enumerate(column.categories)}
    return np.array([*(known.get(text, len(known)) for text in texts), np.nan])[codes]


def _raw(feature: Feature, column: Column, values: np.ndarray) -> np.ndarray:
    if feature.kind == "indicator":
        return values == column.categories.index(feature.category)
    missing = np.isnan(values)
    if feature.kind == "missing":
        return missing
    values = _hours(values) if feature.kind == "hour" else values
    fill = len(column.categories) if feature.kind == "code" else feature.fill
    return np.where(missing, fill, values) if missing.any() else values


def _hours(days: np.ndarray) -> np.ndarray:
    """Since midnight, to the nearest second."""
    return np.floor((days - np.floor(days)) * DAY + 0.5) / 3600


def _held(column: Column, days: np.ndarray, anchor: Column, anchor_days: np.ndarray) -> np.ndarray:
    """The dates, moved back by as much as the anchor's lie outside their training range."""
    nearest = np.clip(anchor_days, anchor.low, anchor.high)
    return nearest if column is anchor else days - np.nan_to_num(anchor_days - nearest)


def _kept_categories(name: str, codes: np.ndarray, texts: list[str], most: int) -> tuple[str, ...]:
    if len(texts) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {name!r} has {len(texts):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}. If it is an id or free text, drop it."
        )
    if len(texts) <= most:
        return tuple(texts)
    commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:most]
    return tuple(texts[position] for position in sorted(commonest))


def _range_and_spread(values: np.ndarray) -> tuple[float | None, float | None, float | None]:
    missing = np.isnan(values)
    present = values[~missing] if missing.any() else values
    if not len(present):
        return None, None, None
    low, high = float(present.min()) + 0.0, float(present.max()) + 0.0
    return low, high, float(f"{_moments(present - low)[1]:.{SCALE_DIGITS}g}")


def _moments(values: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation. numpy's own are several times as slow on few values."""
    mean = float(values.sum()) / len(values)
    centred = values - mean
    return mean, math.sqrt(float((centred * centred).sum()) / len(values))


def _median(ordered: np.ndarray) -> float:
    """Of sorted values, or 0 if there are none."""
    count = len(ordered)
    return float(ordered[(count - 1) // 2] + ordered[count // 2]) / 2 + 0.0 if count else 0.0


def _scaled(feature: Feature, raw: np.ndarray, scaling: Scaling) -> Feature:
    """Scale and offset are rounded, so that exports stay short."""
    first = float(raw[0])
    mean, deviation = _moments(raw - first)  # exactly zero for a constant column of any size
    # Scaling twice changes nothing, although the first scale was rounded.
    if deviation == 0 or abs(deviation - 1) < 10.0 ** (1 - SCALE_DIGITS):
        deviation = 1.0
    text = f"{max(deviation, SMALLEST_SCALE):.{SCALE_DIGITS - 1}e}"
    offset = 0.0
    if scaling == "standard" and feature.kind in ("value", "hour", "code"):
        offset = round(first + mean, SCALE_DIGITS - 1 - int(text.partition("e")[2])) + 0.0
    return replace(feature, offset=offset, scale=float(text))
