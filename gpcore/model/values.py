"""One cell's value by its column's rules: None if it is missing, and an error if it is in doubt.

This is `gpcore predict` for a cell that has no file around it. Like `grammar`, on which it builds,
it is copied into the Python export, and the other exports ask it what a spelling means.
"""

import math
import re
from numbers import Integral
from typing import Any, NamedTuple, NoReturn

from gpcore.model.grammar import (
    BOUND,
    DAY,
    LAST_SHORT_YEAR,
    NUMBER_MARKERS,
    PERCENT,
    SHEET_ERRORS,
    TRUTHS,
    ascii_lower,
    fold,
    parse_moment,
    parse_number,
    parse_time,
)


class Rules(NamedTuple):
    """How one column was written in training."""

    name: str
    codes: tuple[str, ...] = ()  # texts that mean "no record", in lower case
    coded: tuple[float, ...] = ()  # and the numbers or days that do
    convention: int | None = None  # 0 for a decimal point or the day first, 1 for the other way
    units: tuple[str, ...] = ()
    currency: str = ""
    bounds: bool = False  # whether <5 counts as 5
    largest: float = 1e50  # of a cell that comes as a number: 12 is no share, where 12% was 0.12
    grouped: bool = False  # whether 1.234 is 1234, so that such a number has been misread
    timed: bool = False  # whether a date keeps its time of day
    last_short_year: int = LAST_SHORT_YEAR  # of two digits, that is in the 2000s
    keys: dict[str, str | None] | None = None  # categories by `fold`, unless they match exactly
    stored: dict[Any, list[str | None]] | None = None  # what a number or boolean may have been


def refuse(cell: Any, rules: Rules, wanted: str) -> NoReturn:
    raise ValueError(f"Column {rules.name!r} needs {wanted}, not {cell!r}.")


def is_gap(cell: Any, rules: Rules, markers: tuple[str, ...] = NUMBER_MARKERS) -> bool:
    """Whether it is a null of Python, numpy or pandas, one of the markers, or a declared code."""
    text = ascii_lower(str(cell).strip())
    if isinstance(cell, str):
        return not cell or text in markers or text in rules.codes
    return text in ("none", "nan", "nat", "<na>") or text in rules.codes


def read_number(cell: Any, rules: Rules) -> float | None:
    if is_gap(cell, rules):
        return None
    text = str(cell).strip()
    if isinstance(cell, str) or ascii_lower(text) in TRUTHS:
        text = re.sub(BOUND, "", text) if rules.bounds else text
        point, comma, unit, currency = parse_number(text)
        value = comma if rules.convention else point
        is_bare = not unit and value != 0 and rules.units == (PERCENT,)
        if is_bare or unit not in ("", *rules.units) or currency not in ("", rules.currency):
            value = math.nan
        if rules.convention is None and "," in text:
            value = math.nan
    else:
        try:
            value = float(cell)
        except (TypeError, ValueError, OverflowError):
            value = math.nan
        is_misread = rules.grouped and 1 <= abs(value) < 1000 and not isinstance(cell, Integral)
        if value not in rules.coded and (is_misread or rules.largest < abs(value) <= 1e50):
            refuse(cell, rules, "text as its file had it")
    if not abs(value) <= 1e50:
        refuse(cell, rules, "a number within 1e50, written as in training")
    return None if value in rules.coded else value


def read_date(cell: Any, rules: Rules) -> float | None:
    """Days since 1970."""
    if is_gap(cell, rules):
        return None
    readings = parse_moment(str(cell).strip(), rules.last_short_year)
    seconds = readings[rules.convention or 0]
    if math.isnan(seconds) or (rules.convention is None and readings[0] != readings[1]):
        refuse(cell, rules, "a date like 2024-01-31")
    if seconds // DAY in rules.coded:
        return None
    return seconds / DAY if rules.timed else seconds // DAY


def read_time(cell: Any, rules: Rules) -> float | None:
    """Seconds."""
    if is_gap(cell, rules):
        return None
    if math.isnan(seconds := parse_time(str(cell))):
        refuse(cell, rules, "a time like 18:30 or 1:02:10")
    return seconds


def read_category(cell: Any, rules: Rules) -> str | None:
    """A category that was never seen comes back as text that is none of the known ones."""
    if is_gap(cell, rules, markers=()):
        return None
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    if rules.stored and not isinstance(cell, str):
        found = rules.stored.get(text if text in ("True", "False") else cell, [])
        if len(found) > 1:
            refuse(cell, rules, f"text, to tell {' from '.join(map(repr, found))}")
        if found:
            return found[0]
    if rules.keys is None:
        return text
    if text.strip() in SHEET_ERRORS:
        refuse(cell, rules, "a category")
    return rules.keys.get(fold(text), "")
