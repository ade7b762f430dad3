"""The forms in which a table may hold a column's cells, as tables for the exports to look up.

SQL and spreadsheets cannot run `model.grammar`. They read the forms that are listed here, whose
meanings come from asking it, and stop at any other. They also give types to a file's cells as
they load them, so `Yes` may arrive as a boolean and `00501` as 501.
"""

import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from gpcore.model.encoding import LARGEST_INPUT, Column, Feature
from gpcore.model.grammar import MONTHS, NUMBER_MARKERS, PERCENT, TRUTH, category_keys, fold
from gpcore.model.reading import Reading
from gpcore.model.values import Rules, read_number

ISO = "%Y-%m-%d"
# A date's words become numbers in braces, so that each has one width. Longer ones come first.
DATE_WORDS = {
    "b": {name: f"{{{MONTHS[name]:02}}}" for name in sorted(MONTHS, key=len, reverse=True)},
    "q": {f"q{quarter}": f"{{{3 * quarter - 2:02}}}" for quarter in (1, 2, 3, 4)},
}
_WIDTHS = {"Y": (4,), "y": (2,), "m": (2, 1), "d": (2, 1), "b": (2,), "q": (2,)}
_LIMITS = [sign + space for sign in ("<", ">", "<=", ">=", "≤", "≥") for space in ("", " ")]
_TRUTHS = {"True": ("true", "t", "yes", "y", "on"), "False": ("false", "f", "no", "n", "off")}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
# Dates, times, hexadecimal, and more digits than a float holds.
_RESPELLED = re.compile(r"\d+[-/. ]\d+[-/. ]\d|\d\d?:\d\d|0[xb][0-9a-f]|-?\d{16}", re.IGNORECASE)
# Letters that fold one at a time: Latin, and then those that count only where a column has some.
_LATIN = (0xC0, 0x12F), (0x131, 0x17E)  # without İ, whose lower case differs between targets
_SCRIPTS = (
    *((0x180, 0x24F), (0x1E00, 0x1EFF), (0x388, 0x3CE), (0x386, 0x386), (0x400, 0x481)),
    *((0x48A, 0x4FF), (0x531, 0x586), (0x5D0, 0x5EA), (0x621, 0x64A), (0x671, 0x6D3)),
    *((0x3041, 0x3096), (0x30A1, 0x30FC), (0x4E00, 0x9FFF), (0xAC00, 0xD7A3)),
)


def reading_of(column: Column) -> Reading:
    return column.reading or Reading()


def rules_of(column: Column) -> Rules:
    reading = reading_of(column)
    rules = Rules(column.name, reading.code_texts)
    if column.kind == "category":
        keys = category_keys(column.categories) if is_folded(column) else None
        # An estimator's categories are its DataFrame's own cells.
        return rules._replace(keys=keys, stored=(column.reading and stored(column)) or None)
    if column.kind == "date":
        order = {"day-first": 0, "month-first": 1, None: None}[reading.dates]
        rules = rules._replace(last_short_year=column.last_short_year)
        return rules._replace(coded=reading.code_days, convention=order, timed=column.timed)
    is_whole = all(float(end or 0).is_integer() for end in (column.low, column.high))
    return rules._replace(
        coded=reading.code_numbers if column.kind == "number" else (),
        convention={"point": 0, "comma": 1, None: None}[reading.decimal],
        units=column.units if column.kind == "number" else (),
        currency=reading.currency,
        bounds=reading.bounds,
        largest=column.largest_share if reading.unit == PERCENT else LARGEST_INPUT,
        grouped=is_whole and has_grouping_points(column),
    )


def markers(column: Column) -> list[str]:
    """The texts that stand for a missing number, date or time, in lower case."""
    return list(dict.fromkeys([*NUMBER_MARKERS, *reading_of(column).code_texts]))


def is_plain(column: Column) -> bool:
    """Whether its file wrote numbers as programs do."""
    reading = reading_of(column)
    is_marked = reading.currency or reading.bounds or reading.formats or reading.grouping
    return not is_marked and reading.unit in ("", TRUTH) and reading.decimal != "comma"


def may_be_truth(column: Column) -> bool:
    """Whether a column of numbers may have been one of `true` and `false`."""
    if column.reading:
        return column.reading.unit == TRUTH
    return {column.low, column.high} <= {0.0, 1.0, None}


def number_formats(column: Column) -> dict[str, float]:
    """What may stand around the digits `#`, and the factor that it gives them: ±1 or ±0.01."""
    reading, rules = reading_of(column), rules_of(column)._replace(codes=(), coded=())
    unit, currency = "" if reading.unit == TRUTH else reading.unit, reading.currency
    bodies = ["#", f"{currency}#", *(f"#{gap}{currency or unit}".strip() for gap in ("", " "))]
    signed = [form.replace("#", body) for form in ("#", "-#", "+#") for body in bodies]
    limits = [form for body in bodies for form in (body + "+", *(s + body for s in _LIMITS))]
    factors = {}
    for form in (*reading.formats, *signed, f"{currency}-#", *limits * reading.bounds):
        with suppress(ValueError):
            factors[form] = read_number(form.replace("#", "1"), rules) or 0.0
    return {form: factor for form, factor in factors.items() if abs(factor) in (1, 0.01)}


def decimal_and_groups(column: Column) -> tuple[str, str]:
    """The decimal mark, and the marks that may stand between thousands."""
    reading = reading_of(column)
    decimal, group = (",", ".") if reading.decimal == "comma" else (".", ",")
    return decimal, reading.grouping or group * (bool(reading.decimal) and column.size >= 100)


def has_grouping_points(column: Column) -> bool:
    """Whether its file may write 3500 as 3.500."""
    return reading_of(column).decimal == "comma" and column.size >= 1000


def date_formats(column: Column) -> list[str]:
    """The formats that can be read by position, with the day and the month in their true order."""
    reading = reading_of(column)
    if reading.formats == ("%F",):
        return [ISO]
    usual = [f"%d{mark}%m{mark}%{year}" for year in "Yy" for mark in "/.-"]
    formats = []
    for form in (*(reading.formats or usual), ISO):
        if re.match(r"%d[-/.]%m", form) and reading.dates != "day-first":
            form = f"%m{form[2]}%d{form[5:]}" if reading.dates else ""
        fields = set(re.findall("%(.)", form))
        if fields <= _WIDTHS.keys() and fields & set("Yy") and fields & set("mbq"):
            formats.append(form)
    return list(dict.fromkeys(formats))


def date_layouts(form: str) -> Iterator[tuple[str, dict[str, tuple[int, int]]]]:
    """The format with `_` for each digit, and each field's position from 1 and width."""
    literals, names = re.split("%.", form), re.findall("%(.)", form)
    # 2021.1 is what a program makes of October's 2021.10.
    widths = [(4,), (2,)] if form == "%Y.%m" else [_WIDTHS[name] for name in names]
    for chosen in product(*widths):
        layout, fields = literals[0], {}
        for name, width, literal in zip(names, chosen, literals[1:], strict=True):
            is_word = name in DATE_WORDS
            fields["m" if is_word else name] = len(layout) + 1 + is_word, width
            layout += ("{__}" if is_word else "_" * width) + literal
        yield layout, fields


def is_folded(column: Column) -> bool:
    """Whether the case and the padding of a category's cell do not count."""
    return column.reading is not None and not column.reading.verbatim


def written(column: Column) -> dict[str, str | None]:
    """The category of each spelling in the training file; None for a missing cell."""
    reading = reading_of(column)
    gaps = dict.fromkeys([*reading.missing, *reading.codes])
    return {category: category for category in column.categories} | dict(reading.spellings) | gaps


def stored(column: Column) -> dict[Any, list[str | None]]:
    """The categories that may have been stored as each number, and as "True" and "False"."""
    found: dict[Any, dict[str | None, None]] = defaultdict(dict)
    for text, category in written(column).items():
        text = text.strip()
        if _NUMBER.fullmatch(text) and not _RESPELLED.match(text) and abs(float(text)) < 1e300:
            found[float(text)][category] = None
        for truth, words in _TRUTHS.items():
            if text.lower() in words:
                found[truth][category] = None
    return {value: list(categories) for value, categories in found.items()}


def may_be_respelled(column: Column) -> bool:
    """Whether a category may be stored with a type that does not give its text back."""
    return any(_RESPELLED.match(category) for category in column.categories)


def asked(column: Column, features: Iterable[Feature], position: int) -> set[str | None]:
    """The categories that features tell from the rest, with None if one asks for a missing cell."""
    own = [feature for feature in features if feature.column == position]
    coded = column.categories if any(feature.kind == "code" for feature in own) else ()
    return {*coded, *(feature.category for feature in own if feature.kind != "code")}


def keys_of(column: Column) -> dict[str | None, list[str]]:
    """The folded texts of each category, and of None, which is a missing cell."""
    keys: dict[str | None, list[str]] = {own: [] for own in (*column.categories, None)}
    for key, category in category_keys(column.categories).items():
        zeros = (".0", ".00", ",0", ",00") if re.fullmatch(r"-?\d+", key) else ()
        keys[category] += [key + ending for ending in ("", *zeros)]
    return keys


class Folding(NamedTuple):
    """How a target without `fold` tells whether a cell is one of some categories.

    A regular cell has only the characters in `ranges`. Its key is its trimmed text in ASCII's lower
    case, with the `replacements` made and without a final full stop. For the categories asked
    about, that is exactly what `fold` decides. Any other cell must be a spelling seen in training.
    """

    keys: dict[str | None, list[str]]
    ranges: list[tuple[int, int]]
    replacements: dict[str, str]
    irregular: dict[str, list[str]]  # those spellings, by their key or else by one that is unused
    has_spaces: bool  # so a cell's runs of spaces must be made single

    def is_regular(self, character: str) -> bool:
        return any(first <= ord(character) <= last for first, last in self.ranges)


def folding(column: Column, used: Collection[str | None]) -> Folding:
    keys = keys_of(column)
    wanted = "\n".join(key for category in used for key in keys[category])
    seen = set(map(ord, "".join(column.categories)))
    ranges = [(0x20, 0x7E), *_LATIN]
    ranges += [span for span in _SCRIPTS if any(span[0] <= code <= span[1] for code in seen)]
    changes = (pair for span in ranges[1:] for pair in _changed(*span))
    replacements = {letter: folded for letter, folded in changes if folded in wanted}
    is_odd = re.compile(odd_pattern(ranges, " " in wanted)).search
    irregular: dict[str, list[str]] = defaultdict(list)
    unused = "other"
    while unused in wanted:
        unused += "s"
    for text, category in written(column).items():
        if is_odd(f"|{text}|"):
            irregular[next(iter(keys[category]), unused) if category in used else unused] += [text]
    return Folding(keys, ranges, replacements, irregular, " " in wanted)


def odd_characters(ranges: list[tuple[int, int]]) -> str:
    """What a character class holds, for regular expressions and GLOB alike."""
    return "".join(f"{chr(first)}-{chr(last)}" for first, last in ranges)


def odd_pattern(ranges: list[tuple[int, int]], has_spaces: bool) -> str:
    """Finds a cell that is not regular, or is a spreadsheet's error, among cells between bars."""
    return f"[^{odd_characters(ranges)}]|[.|] *[.] *[|]|#[A-Z/0]+[?!]" + "|   " * has_spaces


@cache
def _changed(first: int, last: int) -> list[tuple[str, str]]:
    pairs = ((letter, fold(letter)) for letter in map(chr, range(first, last + 1)))
    return [(letter, folded) for letter, folded in pairs if folded != letter]


def capitals_of(texts: Collection[str]) -> dict[str, str]:
    """The replacements that put these texts in ASCII's lower case, and leave other letters."""
    return {c.upper(): c for c in string.ascii_lowercase if any(c in text for text in texts)}
