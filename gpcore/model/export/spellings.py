"""The forms in which a table may hold a column's cells, for the exports that read cells.

A database or a spreadsheet gives types to a file's cells as it loads them, so `Yes` may arrive as
a boolean and `00501` as 501. A model from `gpcore fit` also knows how its file wrote them.
"""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from gpcore.model.encoding import Column
from gpcore.model.grammar import MARKERS, NUMBER_MARKERS, TRUTH
from gpcore.model.reading import SECONDS, Reading

LIMIT_SIGNS = "<>≤≥="  # before a number that is a limit; a plus may follow one
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TRUTHS = {True: ("true", "t", "yes", "y", "on"), False: ("false", "f", "no", "n", "off")}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
# Dates, times, hexadecimal, and more digits than a float holds.
_RESPELLED = re.compile(r"\d+[-/. ]\d+[-/. ]\d|\d\d?:\d\d|0[xb][0-9a-f]|-?\d{16}", re.IGNORECASE)


def rules_of(column: Column) -> Reading:
    return column.reading or Reading()


def is_folded(column: Column) -> bool:
    """Whether the case and the padding of a category's cell do not count."""
    return column.reading is not None and not column.reading.verbatim


def category_keys(column: Column) -> dict[str, list[str]]:
    """The texts that stand for each category: trimmed and in lower case, if the column folds."""
    keys: dict[str, dict[str, None]] = defaultdict(dict)
    for text, category in written(column):
        keys[category] |= dict.fromkeys(_folded(text) if is_folded(column) else [text])
    return {category: list(texts) for category, texts in keys.items()}


def missing_keys(column: Column) -> list[str]:
    """The texts that stand for a missing cell, in the same form. Numbers and dates always fold."""
    if column.kind == "category" and not is_folded(column):
        return [""]
    markers = MARKERS if column.kind == "category" else NUMBER_MARKERS
    texts = (*markers, *rules_of(column).missing)
    return list(dict.fromkeys(key for text in texts for key in _folded(text)))


def stored_truths(column: Column) -> dict[bool, list[str]]:
    """The categories that may have been stored as each boolean."""
    found: dict[bool, dict[str, None]] = defaultdict(dict)
    for text, category in written(column):
        for truth, words in _TRUTHS.items():
            if text.strip().lower() in words:
                found[truth][category] = None
    return {truth: list(categories) for truth, categories in found.items()}


def stored_numbers(column: Column) -> dict[float, list[str]]:
    """The categories that may have been stored as each number."""
    found: dict[float, dict[str, None]] = defaultdict(dict)
    for text, category in written(column):
        text = text.strip()
        if _NUMBER.fullmatch(text) and not _RESPELLED.match(text) and abs(float(text)) < 1e300:
            found[float(text)][category] = None
    return {number: list(categories) for number, categories in found.items()}


def may_be_respelled(column: Column) -> bool:
    """Whether a category may be stored with a type that does not give its text back."""
    return any(_RESPELLED.match(category) for category in column.categories)


def size_of(column: Column) -> float:
    return max(abs(column.low or 0.0), abs(column.high or 0.0))


def may_be_truth(column: Column) -> bool:
    """Whether a column of numbers may have been one of `true` and `false`."""
    if column.reading:
        return column.reading.unit == TRUTH
    return {column.low, column.high} <= {0.0, 1.0, None}


def may_have_markers(column: Column) -> bool:
    """Whether the training table may have written a missing cell as `NA` or the like."""
    if column.reading:
        return bool(column.reading.missing)
    return column.profile is None or column.profile.missing > 0


def decorations(column: Column) -> list[str]:
    """The unit and the currency that may stand beside a number."""
    rules = rules_of(column)
    return [mark for mark in (rules.unit, rules.currency) if mark not in ("", TRUTH, SECONDS)]


def is_plain(column: Column) -> bool:
    """Whether its file wrote numbers as programs do."""
    rules = rules_of(column)
    is_marked = decorations(column) or rules.bounds or rules.decimal == "comma"
    return rules.unit == TRUTH or not is_marked


def decimal_and_group(column: Column) -> tuple[str, str]:
    return (",", ".") if rules_of(column).decimal == "comma" else (".", ",")


def has_grouping_points(column: Column) -> bool:
    """Whether its file may write 3500 as 3.500."""
    return rules_of(column).decimal == "comma" and size_of(column) >= 1000


def may_be_misread(column: Column) -> bool:
    """Whether its file may hold only numbers like 1.234, meaning 1234, which load as fractions."""
    is_whole = all(float(end or 0).is_integer() for end in (column.low, column.high))
    return is_whole and has_grouping_points(column)


def written(column: Column) -> Iterator[tuple[str, str]]:
    """Each known way to write a category, with the category."""
    yield from ((category, category) for category in column.categories)
    if not is_folded(column):
        return
    yield from rules_of(column).spellings
    widths = {len(code) if code.isdigit() else 0 for code in column.categories}
    for category in column.categories:
        if not category.isascii():  # for a target that folds only ASCII
            variants = category.upper(), category.title(), unicodedata.normalize("NFD", category)
            yield from ((text, category) for text in variants)
        if re.fullmatch(r"-?\d+", category):
            yield f"{category}.0", category
        if len(widths) == 1 and 0 not in widths:
            yield category.lstrip("0") or "0", category


def _folded(text: str) -> list[str]:
    """What each target makes of it: they differ in what they trim, and in what has a case."""
    bare = text.strip(" ")
    trimmed = bare, bare.replace("  ", " "), re.sub(" +", " ", bare), text.strip()
    return [key for part in trimmed for key in (part.translate(_ASCII_LOWER), part.lower())]
