"""Dates as people write them, read both day first and month first, as seconds since 1970."""

import re
from datetime import UTC, datetime, time
from math import floor, nan

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.datasets.table.cells import mask
from gpcore.datasets.table.numbers import Readings

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {
    name[:length]: month for month, name in enumerate(_MONTH_NAMES, 1) for length in (3, 4, 9)
}
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    # A short year needs slashes, or version numbers and sort codes would be dates.
    rf"(?P<day>\d\d?)(?P<either>/|[-.](?=\d\d?[-.]\d{{4}}))(?P<month>\d\d?)(?P=either){_YEAR}",
    rf"{_DAY}\.?[- /]?{_NAME},?[- /]?{_YEAR}",
    rf"{_NAME}[- ]{_DAY},?[- ]{_YEAR}",
)
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
)
_PATTERNS = [re.compile(date + _TIME, re.IGNORECASE | re.ASCII) for date in _DATES]
_PLAUSIBLE = r"\d[-/.]\d\d?[-/.]\d|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\d\d"
_LAST_SHORT_YEAR = 29  # as in spreadsheets, 29 is 2029 and 30 is 1930
# Spellings that rest on a convention, which the user is told of.
CONVENTIONS = {
    r"^(?:\d\d?/\d\d?/|\d*[- ]?[a-zA-Z]{3}.*[-/ ])\d\d(?:$| +\d\d?:)": (
        "two-digit years as 1930 to 2029"
    ),
    r":\d\d(?:[.,]\d+)? ?[-+]\d?[1-9]": "times with an offset as UTC",
}


def read_dates(text: pa.Array) -> Readings:
    """The first reading has the day first, and the second the month. Zoned times become UTC."""
    plausible = mask(pc.match_substring_regex(text, _PLAUSIBLE))
    seconds = np.full((len(text), 2), nan)
    if plausible.any():
        encoded = text.filter(plausible).dictionary_encode()
        distinct = np.array([_read_date(cell) for cell in encoded.dictionary.to_pylist()])
        seconds[plausible] = distinct[encoded.indices.to_numpy()]
    return Readings(seconds[:, 0], seconds[:, 1])


def _read_date(cell: str) -> tuple[float, float]:
    cell = " ".join(cell.split())
    match = next(filter(None, (pattern.fullmatch(cell) for pattern in _PATTERNS)), None)
    if match is None:
        return nan, nan
    day, name = int(match["day"]), match["month"].lower()
    month = int(name) if name.isdigit() else _MONTHS.get(name, 0)
    as_written = _seconds(match, month, day)
    return as_written, _seconds(
        match, day, month
    ) if "either" in match.re.groupindex else as_written


def _seconds(match: re.Match[str], month: int, day: int) -> float:
    year = int(match["year"])
    if len(match["year"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    try:
        clock = _clock(match)
        moment = datetime.combine(datetime(year, month, day), clock, clock.tzinfo or UTC)
    except ValueError:
        return nan
    return floor(moment.timestamp())


def _clock(match: re.Match[str]) -> time:
    if not match["hour"]:
        return time()
    hour, zone = int(match["hour"]), match["zone"] or ""
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    return time.fromisoformat(f"{hour:02}{match['rest']}{'' if zone.isalpha() else zone}")
