"""The part of the Python export that reads a row's cells, as `gpcore predict` would."""

from gpcore.model.encoding import LARGEST_INPUT, Column
from gpcore.model.export import spellings
from gpcore.model.grammar import MARKERS, NUMBER_MARKERS, PERCENT

_NUMBER = f"""\
def _number(cell, name, marks=(), decimal=None):
    # `marks` may stand beside the number. `decimal` is given if the column may group thousands.
    if _is_blank(cell):
        return None
    value = cell
    if isinstance(cell, str):
        text = cell.strip()
        value = {{"true": 1.0, "false": 0.0}}.get(text.lower(), _plain(text, marks, decimal))
    try:
        if abs(float(value)) <= {LARGEST_INPUT!r}:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"Column {{name!r}} needs a number within {LARGEST_INPUT:g}, not {{cell!r}}.")


def _plain(text, marks, decimal):
    ending = "" if "%" not in marks else "e-2" if "%" in text or text == "0" else " without %"
    for mark in marks:
        text = text.removesuffix("+") if mark == "+" else text.replace(mark, "", 1)
    text = text.strip()
    if decimal:
        group = r"[,'\\s]" if decimal == "." else r"[.'\\s]"
        if re.fullmatch(rf"[-+]?[1-9]\\d?\\d?({{group}}\\d{{{{3}}}})+([{{decimal}}]\\d*)?", text):
            text = re.sub(group, "", text)
        text = text.replace(decimal, ".")
    return text + ending
"""

_UNPARSED = """\
def _as_written(cell, name, low, high):
    # A number in this range is what another reader makes of 12% or 1.234, against the model's rule.
    if not isinstance(cell, str) and not _is_blank(cell) and low < abs(cell) < high:
        if high == math.inf or not isinstance(cell, Integral):
            raise ValueError(f"Column {name!r} needs text as its file had it, not {cell!r}.")
    return cell
"""

_DATE = """\
def _date(cell, name, order=None):
    if _is_blank(cell):
        return None
    text = str(cell).strip()
    try:
        if parts := re.match(r"(\\d{4})[-/.](\\d\\d?)[-/.](\\d\\d?)(?!\\d)", text):
            day = date(*map(int, parts.groups()))
        elif order and (parts := re.match(r"(\\d\\d?)[-/.](\\d\\d?)[-/.](\\d{4}|\\d\\d)\\b", text)):
            first, second, year = map(int, parts.groups())
            year += 0 if len(parts[3]) == 4 else 2000 if year < 30 else 1900
            day = date(year, second, first) if order == "day-first" else date(year, first, second)
        else:
            day = date.fromisoformat(text[:10])
    except ValueError:
        raise ValueError(f"Column {name!r} needs a date like 2024-01-31, not {cell!r}.") from None
    return float((day - date(1970, 1, 1)).days)
"""

_CATEGORY = """\
def _category(cell):
    if isinstance(cell, str):
        return cell or None
    if _is_blank(cell):
        return None
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
"""

_SPELLED = f"""\
def _spelled(cell, categories):
    # The category that a cell spells. Case, spacing and a final full stop do not count.
    key = _fold(_category(cell) or "")
    return None if key in {MARKERS!r} else categories.get(key, "")


def _fold(text):
    text = " ".join(re.sub(r"[\\x00-\\x08\\x0e-\\x1b\\x7f\\u200b\\ufeff]", "", text).split())
    text = unicodedata.normalize("NFKC", text).casefold()
    text = text.translate(str.maketrans("\\u2018\\u2019\\u201c\\u201d\\u2013\\u2014", "''\\"\\"--"))
    whole = re.fullmatch(r"(-?\\d+)[.,]00?", text)
    return whole[1] if whole else text.removesuffix(".") or text
"""

_STORED = """\
def _stored(cell, name, categories):
    # The category of a cell that another reader has made a number or a boolean of.
    if isinstance(cell, str) or _is_blank(cell):
        return cell
    text = str(cell)
    found = categories.get(text if text in ("True", "False") else cell, [cell])
    if len(found) > 1:
        raise ValueError(f"Column {name!r} needs text, as {cell!r} could be any of {found}.")
    return found[0]
"""

_IS_BLANK = """\
def _is_blank(cell):
    return cell is None or str(cell).strip().lower() in {}
"""


class Readers:
    """Gives the expression for each column's cell, and collects the source that those need."""

    def __init__(self) -> None:
        self.imports = {"import math"}
        self._functions: dict[str, None] = {}
        self._tables: list[str] = []
        self._markers = dict.fromkeys([*NUMBER_MARKERS, "none"])

    @property
    def source(self) -> list[str]:
        is_blank = [_IS_BLANK.format(tuple(self._markers))] * bool(self._functions)
        return [*self._functions, *is_blank, *self._tables]

    def cell(self, position: int, column: Column) -> str:
        cell, rules = f"row[{column.name!r}]", spellings.rules_of(column)
        if column.header != column.name:
            cell = f"row[{column.header!r} if {column.header!r} in row else {column.name!r}]"
        if column.kind == "category":
            return self._category(position, column, cell)
        self.imports.add("import re")
        self._markers |= dict.fromkeys(text.strip().lower() for text in rules.missing)
        if column.kind == "number":
            return self._number(column, cell)
        self.imports.add("from datetime import date")
        return self._call(_DATE, cell, repr(column.name), *[repr(rules.dates)] * bool(rules.dates))

    def _call(self, function: str, *arguments: str) -> str:
        self._functions[function] = None
        return f"{function.removeprefix('def ').partition('(')[0]}({', '.join(arguments)})"

    def _number(self, column: Column, cell: str) -> str:
        name, rules = repr(column.name), spellings.rules_of(column)
        if rules.unit == PERCENT or spellings.may_be_misread(column):
            self.imports.add("from numbers import Integral")
            limit = repr(max(1.0, 2 * spellings.size_of(column)))
            doubtful = (limit, "math.inf") if rules.unit == PERCENT else ("0.9999", "1000")
            cell = self._call(_UNPARSED, cell, name, *doubtful)
        if spellings.is_plain(column) and not rules.decimal:
            return self._call(_NUMBER, cell, name)
        marks = spellings.decorations(column) + [*spellings.LIMIT_SIGNS, "+"] * rules.bounds
        decimal = spellings.decimal_and_group(column)[0] if rules.decimal else None
        return self._call(_NUMBER, cell, name, repr(tuple(marks)), repr(decimal))

    def _category(self, position: int, column: Column, cell: str) -> str:
        self._functions[_CATEGORY] = None
        truths, numbers = spellings.stored_truths(column), spellings.stored_numbers(column)
        stored = dict([*((str(truth), truths[truth]) for truth in truths), *numbers.items()])
        if column.reading and stored:  # an estimator's categories are its DataFrame's own cells
            self._tables.append(f"STORED_{position} = {stored!r}\n")
            cell = self._call(_STORED, cell, repr(column.name), f"STORED_{position}")
        if not spellings.is_folded(column):
            return self._call(_CATEGORY, cell)
        self.imports |= {"import re", "import unicodedata"}
        known = dict(spellings.written(column))
        table = f"{{_fold(text): category for text, category in {known!r}.items()}}"
        self._tables.append(f"CATEGORIES_{position} = {table}\n")
        return self._call(_SPELLED, cell, f"CATEGORIES_{position}")
