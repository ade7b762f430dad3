"""The part of a spreadsheet formula that reads cells, and a sheet's literals and limits."""

import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from gpcore.model.encoding import Column, Feature
from gpcore.model.export import spellings
from gpcore.model.grammar import PERCENT

MAX_CHARACTERS = 8192
MAX_STRING = 255
MAX_SHEET_COLUMNS = 16_384
MAX_CHOICES = 30  # LibreOffice's CHOOSE takes no more
# Text that a sheet may take for a date, a time, a price or the like.
_CONVERTIBLE = re.compile(r"(\W*|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\D*)\d", re.I)


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2  # as Excel counts


def check_length(text: str) -> None:
    if _length(text) > MAX_CHARACTERS:
        refuse(
            f"it is longer than Excel's limit of {MAX_CHARACTERS:,} characters. "
            "Fit a smaller model, or export it in another format"
        )


def refuse(reason: str) -> NoReturn:
    raise ValueError(f"This model cannot be written as a spreadsheet formula: {reason}.")


def number(value: float) -> str:
    return "0" if abs(value) < sys.float_info.min else repr(value).removesuffix(".0").upper()


def string(text: str) -> str:
    if _length(text) > MAX_STRING:
        refuse(f"{text[:20]!r}... is longer than Excel's limit of {MAX_STRING} characters")
    if "\0" in text:
        refuse(f"{text!r} holds a NUL character")
    # A tab or a line break would split the formula over cells as it is pasted.
    escaped = re.sub("[\x01-\x1f]", lambda c: f'"&CHAR({ord(c[0])})&"', text.replace('"', '""'))
    return f'"{escaped}"'


def array(values: Sequence[str]) -> str:
    places = ",".join(str(place + 1) for place in range(len(values)))
    return f"CHOOSE({{{places}}},{','.join(values)})"


class SheetCells:
    """Reads features from row 2 of a sheet with this header, and keeps what must be checked.

    A number is read at each use, so that is kept short, and takes any text for a missing cell.
    `doubts` then finds the text that is no mark of one.
    """

    def __init__(self, header: Sequence[str]) -> None:
        self._header = list(header)
        self._numbers: dict[str, None] = {}  # the cells' values, or text that should convert
        self._markers: dict[str, None] = {}
        self._doubts: dict[str, None] = {}

    def read(self, feature: Feature, column: Column) -> str:
        cell = self._cell(column)
        if column.kind == "category":
            return self._category(cell, feature, column)
        value = f'{self._value(cell, column)}/({cell}<>"")'  # an error if it is empty or text
        if feature.kind == "missing":
            return f"IF(ISERROR({value}),1,0)"
        value = f"INT({value})-DATE(1970,1,1)" if column.kind == "date" else value
        return f"IFERROR({value},{number(float(feature.fill))})"

    def doubts(self) -> list[str]:
        """Counts that are above zero if a cell that was read may not be what gpcore makes of it."""
        values, counts = list(self._numbers), list(self._doubts)
        markers = string(f"|{'|'.join(self._markers)}|")
        for start in range(0, len(values), MAX_CHOICES):
            cells = array(values[start : start + MAX_CHOICES])
            is_unmarked = f'ISERROR(FIND("|"&LOWER(TRIM({cells}))&"|",{markers}))'
            counts.append(f"SUMPRODUCT(ISTEXT({cells})*ISERROR({cells}+0)*{is_unmarked})")
        return counts

    def _cell(self, column: Column) -> str:
        name = column.header if column.header in self._header else column.name
        if name not in self._header:
            refuse(f"the sheet has no column {column.header!r}")
        place, letters = self._header.index(name) + 1, ""
        if place > MAX_SHEET_COLUMNS:
            refuse(f"{name!r} lies past a sheet's {MAX_SHEET_COLUMNS:,} columns")
        while place:
            place, letter = divmod(place - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}2"

    def _value(self, cell: str, column: Column) -> str:
        """The cell, with its text made into what the sheet converts to the right number."""
        rules, size = spellings.rules_of(column), spellings.size_of(column)
        self._markers |= dict.fromkeys(spellings.missing_keys(column))
        if column.kind == "date":  # a sheet would read 01/02/2024 in the order of its own locale
            self._doubts[f'ISTEXT({cell})*ISNUMBER({cell}+0)*(FIND("-",{cell}&"-")<>5)'] = None
        if rules.dates:  # and in another order, it swapped some days and months as it loaded them
            month, day = 2 if rules.dates == "day-first" else 1, f"DAY(N({cell}))"
            differs = f'(IFERROR(MONTH(DATEVALUE("1/2/2000")),0)<>{month})'
            may_be_swapped = f"ISNUMBER({cell})*({day}<13)*({day}<>MONTH(N({cell})))"
            self._doubts[f"IFERROR({differs}*{may_be_swapped},0)"] = None
        if spellings.is_plain(column):
            self._numbers[cell] = None
            return cell
        text = cell
        decimal, group = spellings.decimal_and_group(column)
        limits = [*spellings.LIMIT_SIGNS, "+"] * rules.bounds
        for mark in [*spellings.decorations(column), *limits]:
            text = text if mark == PERCENT else f'SUBSTITUTE({text},{string(mark)},"")'
        grouped = f'ISNUMBER(SEARCH("{group}???{decimal}",TRIM({text})&"{decimal}"))'
        between = f'IF({grouped}*(LEFT({text})<>"0"),"","?")' if size >= 100 else '"?"'
        text = f'SUBSTITUTE({text},"{group}",{between})'
        # MID(1/2,2,1) is the sheet's own decimal mark.
        value = f'IF(ISTEXT({cell}),SUBSTITUTE(TRIM({text}),"{decimal}",MID(1/2,2,1)),{cell})'
        markers = string(f"|{'|'.join(spellings.missing_keys(column))}|")
        is_unmarked = f'ISERROR(FIND("|"&LOWER(TRIM({cell}))&"|",{markers}))'
        self._doubts[f"ISTEXT({cell})*ISERROR({value}+0)*{is_unmarked}"] = None
        if rules.unit == PERCENT:
            is_large = f"ABS(IFERROR({value}+0,0))>{number(max(1.0, 2 * size))}"
            self._doubts[f'({is_large})*ISERROR(FIND("%",{cell}))'] = None
        elif decimal == ",":
            self._doubts[f'(MID(1/2,2,1)=".")*{_is_misread(cell, column)}'] = None
        return value

    def _category(self, cell: str, feature: Feature, column: Column) -> str:
        if feature.kind == "missing":
            return f"IF({_spells(cell, spellings.missing_keys(column), column)},1,0)"
        tests = self._tests(cell, column, feature.category)
        if feature.kind == "indicator":
            return f"IF({tests[0]},1,0)"
        count = len(tests)
        code = f"({count}" + "".join(f"-{count - i}*{test}" for i, test in enumerate(tests)) + ")"
        check_length(code)
        return code

    def _tests(self, cell: str, column: Column, only: str | None) -> list[str]:
        """Whether the cell is each category. A sheet stores `true` as a boolean, `00501` as 501
        and `1/2` as a date, so those stand for the text."""
        keys, tests = spellings.category_keys(column), []
        numbers, truths = spellings.stored_numbers(column), spellings.stored_truths(column)
        number_of = {text: value for value, texts in numbers.items() for text in texts}
        for category in column.categories if only is None else [only]:
            test, value = _spells(cell, keys[category], column), number_of.get(category)
            if category.upper() in ("TRUE", "FALSE"):
                alike = [text.upper() for text in truths[category.upper() == "TRUE"]]
                if alike.count(category.upper()) > 1:
                    self._doubts[f"ISLOGICAL({cell})"] = None
                test = f"IF(ISLOGICAL({cell}),{cell}={category.upper()},{test})"
            elif value is not None:
                if len(numbers[value]) > 1:
                    self._doubts[f"ISNUMBER({cell})*({cell}={number(value)})"] = None
                if category != f"{value:.0f}":
                    test = f"IF(ISNUMBER({cell}),{cell}={number(value)},{test})"
            elif re.fullmatch(r"\d{16,}", category):  # a sheet keeps 15 digits
                self._doubts[f"ISNUMBER({cell})"] = None
            elif _CONVERTIBLE.match(category):
                test = f"IF(ISNUMBER({cell}),IFERROR({cell}={string(category)}+0,FALSE),{test})"
            tests.append(test)
        return tests


def _is_misread(cell: str, column: Column) -> str:
    """A sheet with a decimal point loads 0,125 as 125, and 3.500 as 3.5. This looks for both."""
    stored = f"ABS(IF(ISNUMBER({cell}),{cell},0))"
    low, high = column.low or 0.0, column.high or 0.0
    has_three_places = any(round(end, 2) != round(end, 3) == end for end in (low, high))
    least = 0.0 if has_three_places else 2 * spellings.size_of(column)
    too_large = "0" if spellings.may_be_misread(column) else f"{stored}>{number(least)}"
    if not spellings.has_grouping_points(column):
        return f"({too_large})*(MOD({stored},1)=0)"
    too_small = f"AND({stored}>0,{stored}<{number(min(low, 1000.0))})"
    return f"IF(MOD({stored},1)=0,OR({too_large},{too_small}),{stored}<1000)"


def _spells(cell: str, keys: list[str], column: Column) -> str:
    if not spellings.is_folded(column):
        return f"EXACT({cell},{string(keys[0])})" if keys[0] else f'{cell}=""'  # "=" ignores case
    keys = list(dict.fromkeys(" ".join(filter(None, key.lower().split(" "))) for key in keys))
    keys += [f"{key}." for key in keys[:1] if key and f"{key}." not in keys]
    is_among = f"OR(EXACT(LOWER(TRIM({cell})),{{{','.join(map(string, keys))}}}))"
    if all(key.isprintable() for key in keys):
        return f"IFERROR({is_among},TRUE)" if "#n/a" in keys else is_among
    return f"OR({','.join(f'EXACT(LOWER(TRIM({cell})),{string(key)})' for key in keys)})"
