"""A column's text as numbers, dates or times, by `model.grammar`, and the formats that it shows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.model import grammar
from gpcore.model.reading import ISO_MOMENT, PLAIN_TIME
from gpcore.tables.cells import mask, matching

MOST_FORMATS = 12  # of a column; an export stops at a cell in a rarer one
_SAMPLE = 200


class Readings(NamedTuple):
    """A column under each of two conventions, with NaN where a cell does not follow it."""

    first: np.ndarray
    second: np.ndarray
    units: pa.Array | None = None
    currencies: pa.Array | None = None

    @property
    def readable(self) -> np.ndarray:
        return ~(np.isnan(self.first) & np.isnan(self.second))


def read_numbers(text: pa.Array) -> Readings:
    """The first reading has a decimal point, and the second a decimal comma."""
    if (point := _read_ungrouped(text, ".")) is not None:
        return Readings(*point)
    if (comma := _read_ungrouped(text, ",")) is not None:
        return Readings(*reversed(comma))
    found, rows = _parse(text, grammar.parse_number)
    point, comma, units, currencies = (
        pa.array(part).take(rows) for part in zip(*found, strict=True)
    )
    return Readings(point.to_numpy(), comma.to_numpy(), units, currencies)


def _read_ungrouped(text: pa.Array, decimal: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The fast path, for bare numbers: their values with this decimal mark, and with the other."""
    if decimal == ",":
        if matching(text, r"\.|,([^\d]|$)").any():
            return None
        text = pc.replace_substring(text, ",", ".")
    if (own := read_plain(text)) is None:
        return None
    other = np.where(mask(pc.match_substring(text, ".")), np.nan, own)
    grouped = matching(text, r"^[-+]?[1-9]\d{0,2}\.\d{3}$")
    other[grouped] = np.rint(own[grouped] * 1000)
    return own, other


def read_plain(text: pa.Array) -> np.ndarray | None:
    """The numbers, if all are finite and written as programs write them. Many times faster."""
    try:
        text.slice(0, 100).cast(pa.float64())  # failing on a whole column is slow
        numbers = text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    finite = pc.all(pc.is_finite(numbers), min_count=0).as_py()
    return numbers.to_numpy(zero_copy_only=False) if finite else None


def read_dates(text: pa.Array) -> Readings:
    """Seconds since 1970. The first reading has the day first, and the second the month."""
    if (seconds := _read_iso(text)) is not None:
        return Readings(seconds, seconds)
    found, rows = _parse(text, grammar.parse_moment)
    return Readings(*np.array(found)[rows].T)


def _read_iso(text: pa.Array) -> np.ndarray | None:
    """The fast path, for dates and timestamps as programs write them."""
    if not _all_match(text, ISO_MOMENT) or matching(text, r"^0000|^.{16}[-+Z]").any():
        return None
    try:
        moments = pc.utf8_slice_codeunits(text, 0, 19).cast(pa.timestamp("s"))
    except pa.ArrowInvalid:
        return None
    return moments.cast(pa.int64()).cast(pa.float64()).to_numpy(zero_copy_only=False)


def read_times(text: pa.Array) -> Readings:
    """Clock times and durations in seconds, which have only one reading."""
    found, rows = _parse(text, grammar.parse_time)
    seconds = np.array(found)[rows]
    return Readings(seconds, seconds)


def _parse(text: pa.Array, parse: Callable[[str], Any]) -> tuple[list[Any], np.ndarray]:
    """What `parse` makes of each different cell, and each row's position among those."""
    encoded = text.fill_null("").dictionary_encode()
    return list(map(parse, encoded.dictionary.to_pylist() or [""])), encoded.indices.to_numpy()


def may_read(read: Callable[[pa.Array], Readings], text: pa.Array) -> bool:
    """Whether `read` suits a tenth of a sample of the cells, or of the different ones. That rules
    out a long column of words or ids at once."""
    if len(text := text.drop_null()) <= _SAMPLE:
        return True

    def suits(cells: pa.Array) -> bool:
        sample = cells.take(np.random.default_rng(0).integers(len(cells), size=_SAMPLE))
        return bool(read(sample).readable.mean() > 0.1)

    return suits(text) or suits(text.unique())


def number_formats(text: pa.Array, decimal: str) -> tuple[tuple[str, ...], str]:
    """What stands around the digits, such as `($#)`, and the marks that group them."""
    odd = text.filter(matching(text, rf"[^-+\d{decimal}eE]|\d[-+]$"))
    digits = rf"[.,]?\d([\d.,{grammar.GROUPING}]*\d)?\.?([eE][-+]?\d+)?"
    formats = _commonest(pc.replace_substring_regex(odd, digits, "#", max_replacements=1))
    marks = (grammar.GROUPING + ".,").replace(decimal, "")
    grouping = "".join(mark for mark in marks if matching(odd, rf"\d[{mark}]\d").any())
    return tuple(own for own in formats if "#" in own and own not in ("#", "-#")), grouping


def date_formats(text: pa.Array) -> tuple[str, ...]:
    """The layouts of the dates, in lower case and without their times, such as `%d %b %Y`."""
    if _all_match(text, ISO_MOMENT):
        return ("%F",)
    # Cells that differ only in their digits have one layout.
    distinct = text.drop_null().unique()
    shapes = distinct
    for digit in "012345678":
        shapes = pc.replace_substring(shapes, digit, "9")
    _, firsts, sizes = np.unique(
        shapes.dictionary_encode().indices, return_index=True, return_counts=True
    )
    layouts = np.array([_layout(cell) for cell in distinct.take(firsts).to_pylist()], object)
    return tuple(_commonest(pa.array(layouts.repeat(sizes), pa.string())))


def has_short_year(cell: str) -> bool:
    return "%y" in (_layout(cell) or "")


def time_formats(text: pa.Array) -> tuple[str, ...]:
    return () if _all_match(text, PLAIN_TIME) else ("%X",)


def _all_match(text: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())


def _layout(cell: str) -> str | None:
    if (match := grammar.match_date(grammar.split_moment(cell)[0])) is None:
        return None
    fields = [name for name in match.re.groupindex if match[name] and name[0] != "_"]
    layout = match.string
    for name in sorted(fields, key=match.start, reverse=True):
        layout = f"{layout[: match.start(name)]}%{name}{layout[match.end(name) :]}"
    return layout


def _commonest(text: pa.Array) -> list[str]:
    tally = text.drop_null().value_counts().to_pylist()
    tally.sort(key=lambda entry: (-entry["counts"], entry["values"]))
    return [entry["values"] for entry in tally[:MOST_FORMATS]]
