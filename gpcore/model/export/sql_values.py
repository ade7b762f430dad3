"""The steps of a query that read one column of numbers or of dates."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from gpcore.model.encoding import Column
from gpcore.model.export import spellings
from gpcore.model.export.dialects import Dialect, number
from gpcore.model.export.notation import printable
from gpcore.model.export.program import Assignment
from gpcore.model.grammar import PERCENT

_HEIGHT = 12  # of a step's syntax tree, at most
_LINE = "\n      "


class Cell(NamedTuple):
    value: str
    name: str  # of its last step, and the start of the others' names
    column: Column
    dialect: Dialect

    @property
    def text(self) -> str:
        return self.dialect.text.format(self.value)

    @property
    def is_text(self) -> str:
        return self.dialect.is_text.format(self.value)

    @property
    def is_present(self) -> str:
        return self.dialect.is_not_among.format(f"lower(trim({self.text}))", "g._missing")

    def step(self, suffix: str, text: str, *needs: str) -> Assignment:
        return Assignment(self.name + suffix, text, frozenset(needs), _HEIGHT)

    def fail(self, complaint: str, shown: str | None = None) -> str:
        """It shows the cell, which also keeps a database from failing before it reads one."""
        name = re.sub(r"^\$", " $", printable(self.column.name))  # or it would be a JSON path
        message = self.dialect.string(f"{name} {complaint}: ")
        return self.dialect.fail.format(f"{message} || {shown or self.text}")

    def as_number(self, value: str, shown: str) -> str:
        """The value as a number, or an error."""
        cast = self.dialect.number.format(value)
        if self.dialect.casts_strictly:
            return cast
        return f"CASE {value} WHEN {cast} THEN {cast} ELSE {self.fail('is no number', shown)} END"


def check_numbers(cells: list[Cell], table: str | None) -> str:
    """A condition that holds, or else stops the query at a cell that is no number and not missing.

    Where casts are not strict, this spares every column the same long test. It checks the whole
    `table` at once or, without one, the row at hand.
    """
    dialect = cells[0].dialect
    words = [key for cell in cells for key in spellings.missing_keys(cell.column)]
    values = [cell.value for cell in cells]
    if all(spellings.may_be_truth(cell.column) for cell in cells):
        words += ["true", "false"]
    else:
        for place, cell in enumerate(cells):
            if spellings.may_be_truth(cell.column):
                values[place] = f"nullif(nullif(lower({cell.text}), 'true'), 'false')"
    rows = [f"SELECT {value} FROM {table}" for value in values]
    rows = rows if table else [f"VALUES ({'), ('.join(values)})"]
    source = f"{_LINE}UNION ALL ".join(["SELECT NULL AS cell", *rows])
    text, markers = dialect.text.format("cell"), dialect.listed(list(dict.fromkeys(words)))
    # SQLite compares text with a number as a number, but only if all of the text is one.
    clauses = [
        "CASE WHEN typeof(cell) IN ('real', 'integer', 'DOUBLE') THEN false",
        f"WHEN {text} GLOB '*[0-9]*'",
        "THEN cell <> CAST(cell AS DOUBLE) AND abs(CAST(cell AS DOUBLE)) < 9e15",
        f"ELSE {dialect.is_not_among.format(f'lower(trim({text}))', markers)} END",
        f"""THEN {dialect.fail.format("'Not a number: ' || cell")} END = 0""",
    ]
    return (
        f"NOT EXISTS (SELECT 1 FROM ({_LINE}{source}\n    ) WHERE CASE WHEN {_LINE.join(clauses)})"
    )


def number_steps(cell: Cell, fill: str) -> list[Assignment]:
    """A plain number needs one step, and `check_numbers` as well where casts are not strict."""
    if not spellings.is_plain(cell.column):
        return _decorated_steps(cell, fill)
    dialect, value = cell.dialect, cell.dialect.number.format(cell.value)
    if spellings.may_be_truth(cell.column):
        truths = f"CASE lower({cell.text}) WHEN 'true' THEN 1.0 WHEN 'false' THEN 0.0 ELSE"
        if dialect.casts_strictly:
            value = f"{truths} {value} END"
        else:
            fill = f"{truths} {fill} END"
    elif dialect.casts_strictly and not spellings.may_have_markers(cell.column):
        return [cell.step("", f"coalesce(nullif({value}, 'NaN'), {fill})")]
    is_number = cell.is_present if dialect.casts_strictly else f"{cell.text} GLOB '*[0-9]*'"
    if dialect.name == "sqlite":
        return [cell.step("", f"iif({is_number}, 1.0 * {cell.value}, {fill})")]
    return [cell.step("", f"CASE WHEN {is_number} THEN {value} ELSE {fill} END")]


def _decorated_steps(cell: Cell, fill: str) -> list[Assignment]:
    text, stored, plain = (cell.name + suffix for suffix in ("_text", "_stored", "_plain"))
    value = f"coalesce({stored}, {cell.as_number(plain, text)})"
    return [
        cell.step("_text", f"CASE WHEN {cell.is_present} THEN trim({cell.text}) END"),
        cell.step("_stored", f"CASE {_stored(cell)} END"),
        cell.step("_plain", _plain(cell, text), text),
        cell.step("", f"CASE WHEN {text} IS NULL THEN {fill}{_LINE}ELSE {value} END", plain),
    ]


def _stored(cell: Cell) -> str:
    """The WHEN clauses for a cell that the database has already made a number of."""
    column, value = cell.column, cell.dialect.number.format(cell.value)
    clauses, stop = [f"WHEN NOT ({cell.is_present}) THEN NULL"], cell.fail("must be loaded as text")
    if spellings.has_grouping_points(column) and not cell.dialect.casts_strictly:
        # A numeric column of SQLite keeps 12,5 as text but makes 3.5 of 3.500. Only in such a
        # column does text compare as above every number.
        is_stray = f"{cell.value} > '99' AND {cell.value} || '' <= '99'"
        clauses.append(f"WHEN {cell.is_text} AND {is_stray} THEN {stop}")
    clauses.append(f"WHEN {cell.is_text} THEN NULL")
    if spellings.rules_of(column).unit == PERCENT:
        limit = number(max(1.0, 2 * spellings.size_of(column)))
        clauses.append(f"WHEN abs({value}) > {limit} THEN {cell.fail('has no %')}")
    elif spellings.may_be_misread(column):
        is_grouped = f"{cell.text} LIKE '%.%' AND abs({value}) BETWEEN 1 AND 999.9999"
        clauses.append(f"WHEN {is_grouped} THEN {stop}")
    return _LINE.join([*clauses, f"ELSE {value}"])


def _plain(cell: Cell, text: str) -> str:
    """Decorated text as a program writes a number. What is in doubt is made unreadable."""
    column, string, bare = cell.column, cell.dialect.string, text
    rules = spellings.rules_of(column)
    if rules.bounds:
        bare = f"rtrim(ltrim({bare}, {string(spellings.LIMIT_SIGNS)}), '+')"
    for mark in spellings.decorations(column):
        bare = f"replace({bare}, {string(mark)}, '')"
    if bare != text:
        bare = f"trim(replace({bare}, '\u00a0', ' '))"
    decimal, group = spellings.decimal_and_group(column)
    between = "'?'"
    if spellings.size_of(column) >= 100:
        first = cell.dialect.position.format(f"ltrim({bare}, '+-0')", f"'{group}'")
        ends = (
            f"{bare} || '{decimal}' LIKE '%{group}___{decimal}%' AND lower({bare}) NOT LIKE '%e%'"
        )
        between = f"CASE WHEN {first} BETWEEN 2 AND 4{_LINE}AND {ends} THEN '' ELSE '?' END"
    plain = f"replace({bare}, '{group}', {between})"
    plain = plain if decimal == "." else f"replace({plain}, ',', '.')"
    if rules.unit != PERCENT:
        return plain
    # Moving the point, unlike dividing, makes 12.3% the same float as 0.123.
    has_sign = f"{cell.dialect.position.format(text, string(PERCENT))} > 0 OR {text} = '0'"
    return f"{plain} || CASE WHEN {has_sign} THEN 'e-2' ELSE ' without %' END"


def day_steps(cell: Cell, fill: str) -> list[Assignment]:
    """Days since 1970, from a date, from text like 2024-01-31, or from the model's own order."""
    dialect, order = cell.dialect, spellings.rules_of(cell.column).dates
    text = cell.name + "_text"
    dashed = f"replace(replace(trim({cell.text}), '/', '-'), '.', '-')"
    if order and _may_guess_wrong(cell):
        stop = f"CAST({cell.fail('must be loaded as text, as its file writes dates')} AS TEXT)"
        dashed = f"CASE WHEN {cell.is_text} THEN {dashed}{_LINE}ELSE {stop} END"
    steps = [cell.step("_text", f"CASE WHEN {cell.is_present}{_LINE}THEN {dashed} END")]
    if order:
        steps += _reordered(cell, text, order)
    day = f"substr({steps[-1].name}, 1, 10)"
    needs, value = steps[-1].name, dialect.days and dialect.days.format(day)
    is_date = f"{needs} LIKE '____-__-__%'"
    if not dialect.casts_strictly:
        is_date += f" AND date({day}) IS NOT NULL"
    if value is None:  # SQLite and DuckDB share no date arithmetic
        year, month, day = (
            f"CAST(substr({needs}, {at}) AS DOUBLE)" for at in ("1, 4", "6, 2", "9, 2")
        )
        months = cell.name + "_months"  # since March of year 0
        steps.append(
            cell.step("_months", f"CASE WHEN {is_date} THEN 12 * {year} + {month} - 3 END", needs)
        )
        is_date, needs = f"{months} IS NOT NULL", months
        value = (
            f"floor((367 * {months} + 7) / 12) - 2 * floor({months} / 12) + floor({months} / 48)"
            f"{_LINE}- floor({months} / 1200) + floor({months} / 4800) + {day} - 719469"
        )
    stop = cell.fail("is no date like 2024-01-31", text)
    clauses = [f"CASE WHEN {text} IS NULL THEN {fill}", f"WHEN {is_date} THEN {value}"]
    return [*steps, cell.step("", _LINE.join([*clauses, f"ELSE {stop} END"]), needs)]


def _may_guess_wrong(cell: Cell) -> bool:
    """Whether the database may have made other dates of the file's cells than gpcore does.

    DuckDB guesses, and takes 15/03/24 for a day of 2015. PostgreSQL follows its DateStyle, which
    is wrong without an error only if no day is past the 12th, or a short year is before 1970.
    """
    low, high = cell.column.low, cell.column.high
    if cell.dialect.name != "postgres" or low is None or high is None:
        return cell.dialect.name != "sqlite"
    days = [(date(1970, 1, 1) + timedelta(end)).day for end in (low, high)]
    return low < 0 or max(days) <= 12


def _reordered(cell: Cell, text: str, order: str) -> list[Assignment]:
    """From 1-2-24 and the like to 2024-02-01. Other text stays as it is."""
    first = f"CASE WHEN {text} LIKE '_-%' THEN '0' ELSE '' END || {text}"
    second = f"substr({first}, 1, 3) || '0' || substr({first}, 4)"
    padded = cell.name + "_day"
    day, month = (1, 4) if order == "day-first" else (4, 1)
    rest = f"'-' || substr({padded}, {month}, 2) || '-' || substr({padded}, {day}, 2)"
    century = f"CASE WHEN substr({padded}, 7, 1) IN ('0', '1', '2') THEN '20' ELSE '19' END"
    padding = [f"CASE WHEN {first} LIKE '__-_-%'", f"THEN {second}", f"ELSE {first} END"]
    clauses = [
        f"CASE WHEN {padded} || ' ' LIKE '__-__-__ %'",
        f"THEN {century} || substr({padded}, 7, 2) || {rest}",
        f"WHEN {padded} || ' ' LIKE '__-__-____ %' THEN substr({padded}, 7, 4) || {rest}",
        f"ELSE {padded} END",
    ]
    return [
        cell.step("_day", _LINE.join(padding), text),
        cell.step("_iso", _LINE.join(clauses), padded),
    ]
