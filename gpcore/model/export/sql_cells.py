"""The part of a query that turns a table's cells into numbers and categories.

A cell gives what `gpcore predict` makes of it, whatever type the database gave its column. One
that cannot be read for certain stops the query, with a message.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from gpcore.model.encoding import LARGEST_INPUT, Column, Encoding, Feature
from gpcore.model.export import spellings, sql_figures
from gpcore.model.export.dialects import LINE, Dialect, case, number
from gpcore.model.export.program import Assignment, variable
from gpcore.model.export.spellings import Folding
from gpcore.model.export.sql_figures import HEIGHT, Cell, filled
from gpcore.model.grammar import DAY, TRUTHS

_TAKEN = re.compile(r"_((t|share|rank)\d+|score\d*|highest|total|(numbers|words)\d*)")
_LONGEST_UNION = 400  # SQLite allows 500
_MOST_JOINED = 12  # cells, as each adds to the height of an expression in SQLite
_LARGEST = number(LARGEST_INPUT)
# What DuckDB or PostgreSQL casts to a number, though it is none or is above 1e50.
_NO_NUMBER = (
    r"(?i)inf|0x|\d_|[-+][-n]\w|\d{51}|e\+?0*(5[1-9]|[6-9]\d|[1-9]\d\d)"
    r"|([2-9]|1\d|\.0*1)[\d.]*e\+?50"
)


class SqlCells:
    """`steps` read the table `r`. Cells that are alike are checked together, to keep that short:
    by `checks` on the table, and by `guards` on the first steps."""

    def __init__(self, encoding: Encoding, features: Iterable[Feature], dialect: Dialect) -> None:
        self._dialect = dialect
        self._features: dict[int, list[Feature]] = defaultdict(list)
        for feature in sorted(features, key=lambda feature: feature.column):
            self._features[feature.column].append(feature)
        columns = {position: encoding.columns[position] for position in self._features}
        self.columns = list(columns.values())
        self._cells = {i: Cell(name, columns[i], dialect) for i, name in _names(columns).items()}
        self._keys: dict[int, dict[str | None, list[str]]] = {}
        self._plain: list[Cell] = []
        self._words: list[tuple[Cell, Folding]] = []
        for position, cell in self._cells.items():
            is_category = cell.column.kind == "category"
            cell.then("", self._category(position) if is_category else self._figure(position))
        self.steps = [step for cell in self._cells.values() for step in cell.steps]
        self.guards: list[tuple[str, str]] = []  # each test, and how it stops the query
        if dialect.casts_strictly:
            is_odd = dialect.search.format("{0}", dialect.string(_NO_NUMBER))
            self._guard("_numbers", self._plain, is_odd, "Not a number")
        alike = defaultdict(list)
        for cell, folding in self._words:
            alike[dialect.is_irregular("{0}", folding)].append(cell)
        for is_odd, cells in alike.items():
            self._guard("_words", cells, is_odd, "Not spelled as in training")

    def _guard(self, stem: str, cells: list[Cell], is_odd: str, complaint: str) -> None:
        for start in range(0, len(cells), _MOST_JOINED):
            name = f"{stem}{sum(step.name.startswith(stem) for step in self.steps) or ''}"
            text = self._dialect.joined([cell.value for cell in cells[start:][:_MOST_JOINED]])
            self.steps.append(Assignment(name, text, frozenset(), HEIGHT))
            stop = self._dialect.fail.format(f"'{complaint}: ' || {name}")
            self.guards.append((is_odd.replace("{0}", name), stop))

    def read(self, feature: Feature, column: Column) -> str:
        """A feature's raw number, from the steps."""
        dialect, name = self._dialect, self._cells[feature.column].name
        if feature.kind == "value" and len(self._features[feature.column]) == 1:
            return name
        if feature.kind in ("value", "hour"):
            hour = f"floor(({name} - floor({name})) * {DAY} + 0.5) / 3600"
            return f"coalesce({hour if feature.kind == 'hour' else name}, {number(feature.fill)})"
        if column.kind != "category":
            return dialect.calls["indicator"].format(f"{name} IS NULL")
        keys = self._keys[feature.column]
        if feature.kind != "code":
            return dialect.calls["indicator"].format(dialect.is_among(name, keys[feature.category]))
        choices = [
            f"WHEN {dialect.string(key)} THEN {code}"
            for code, category in enumerate(column.categories)
            for key in keys[category]
        ]
        unseen = len(column.categories)
        return dialect.double.format(f"CASE {name} {' '.join(choices)} ELSE {unseen} END")

    def _figure(self, position: int) -> str:
        """A number, date or time; filled in, unless the formula also asks if it is missing."""
        cell, (feature, *others) = self._cells[position], self._features[position]
        column, codes = cell.column, cell.reading.codes
        fill = number(feature.fill) if feature.kind == "value" and not others else ""
        if column.kind != "number":
            read = sql_figures.read_date if column.kind == "date" else sql_figures.read_time
            return filled(read(cell), fill)
        if spellings.is_plain(column) and all(_is_harmless(code.lower()) for code in codes):
            self._plain.append(cell)
            return sql_figures.read_plain(cell, fill)
        return filled(cell.uncoded(sql_figures.read_number(cell)), fill)

    def checks(self, table: str | None) -> list[str]:
        """Where casts are not strict, conditions that hold, or else stop at a plain cell that is no
        number. They check the whole `table` at once or, without one, the row at hand."""
        if self._dialect.casts_strictly:
            return []
        checks = []
        for words, alike in groupby(sorted(self._plain, key=_words), _words):
            values = [cell.value for cell in alike]
            starts = range(0, len(values), _LONGEST_UNION)
            checks += [self._check(values[i : i + _LONGEST_UNION], words, table) for i in starts]
        return checks

    def _check(self, values: list[str], words: list[str], table: str | None) -> str:
        dialect = self._dialect
        rows = [f"SELECT {value} FROM {table}" for value in values]
        rows = rows if table else [f"VALUES ({'), ('.join(values)})"]
        source = " UNION ALL ".join(["SELECT NULL AS cell", *rows])
        text, value = dialect.text.format("cell"), "CAST(cell AS DOUBLE)"
        # SQLite compares text with a number as a number, but only if all of the text is one. It
        # does so exactly, so a long integer differs from its float.
        is_odd = f"cell <> {value} AND abs({value}) < 9e15 OR abs({value}) > {_LARGEST}"
        is_odd += f" OR {text} GLOB '*_*' OR {text} GLOB '+-*'" * (dialect.name is None)
        is_unlisted = f"NOT {dialect.is_listed(f'lower(trim({text}))', words)}"
        test = case((f"{text} GLOB '*[0-9]*'", is_odd), otherwise=is_unlisted)
        stop = dialect.fail.format("'Not a number: ' || cell")
        stops = f"CASE WHEN {test}{LINE}THEN {stop} END = 0"
        return f"NOT EXISTS (SELECT 1 FROM ({source}){LINE}WHERE {stops})"

    def _category(self, position: int) -> str:
        """The cell as one of its column's keys, or as other text; empty if it is missing."""
        cell, dialect = self._cells[position], self._dialect
        column = cell.column
        used = spellings.asked(column, self._features[position], position)
        text = dialect.exactly.format(cell.value)
        keys: dict[str | None, list[str]] = {None: [""]} | {c: [c] for c in column.categories}
        clauses: list[tuple[str, str]] = []
        if is_folded := spellings.is_folded(column):
            folding = spellings.folding(column, used)
            keys, changes = folding.keys, folding.replacements
            changes |= {"  ": " "} if folding.has_spaces else {}
            for key, texts in folding.irregular.items():
                clauses.append((dialect.is_among(text, texts), dialect.string(key)))
            if clauses:  # so it cannot be checked with the others
                is_odd = dialect.is_irregular(dialect.joined([cell.value]), folding)
                clauses.append((is_odd, cell.fail("is not spelled as in training", as_text=True)))
            else:
                self._words.append((cell, folding))
        self._keys[position] = keys
        coded = [(cell.is_coded, "''")] * bool(cell.rules.codes)
        clauses = [*coded, *self._typed(cell, keys, used), *clauses]
        if is_folded:
            text = f"rtrim(lower({cell.replaced('letters', f'trim({text})', changes)}), '.')"
        if cell.steps and clauses:  # the last step can then no longer read the table
            return f"coalesce({cell.first('known', case(*clauses))}, {text})"
        return case(*clauses, otherwise=text)

    def _typed(
        self, cell: Cell, keys: dict[str | None, list[str]], used: set[str | None]
    ) -> list[tuple[str, str]]:
        """The keys of cells that the database did not keep as text."""
        dialect, stored = self._dialect, spellings.stored(cell.column)
        stop, tests = cell.fail("must be loaded as text", as_text=True), []
        for truth, digit in (("True", 1), ("False", 0)):
            # SQLite stores a boolean as 1 or 0.
            words = [truth.lower(), *([] if digit in stored else [f"{digit}", f"{digit}.0"])]
            tests.append((dialect.is_among(f"lower({cell.text})", words), stored.get(truth, [])))
        if spellings.may_be_respelled(cell.column):
            known = [key for texts in keys.values() for key in texts]
            tests.append((f"NOT ({dialect.is_among(cell.text, known)})", list(keys) * 2))
        else:
            value = dialect.number.format(cell.value)
            numbers = [own for own in stored if isinstance(own, float)]
            tests += [(f"{value} = {number(own)}", stored[own]) for own in numbers]
        clauses = [
            (test, stop if len(names) > 1 else dialect.string(keys[names[0]][0]))
            for test, names in tests
            if used.intersection(names)
        ]
        is_typed = f"{cell.value} IS NOT NULL AND NOT ({cell.is_text})"
        key = f"lower({cell.text})" if spellings.is_folded(cell.column) else cell.text
        return [(is_typed, case(*clauses, otherwise=key))] * bool(clauses)


def _is_harmless(code: str) -> bool:
    """Whether the short reading of plain numbers can tell that this code is one."""
    is_number = re.fullmatch(r"-?\d+(\.\d+)?", code, re.ASCII)
    return bool(is_number or (re.fullmatch("[a-z .?-]+", code) and not re.search(_NO_NUMBER, code)))


def _words(cell: Cell) -> list[str]:
    """The cells without a digit that a column of plain numbers may hold."""
    words = [word for word in spellings.markers(cell.column) if not re.search(r"\d", word)]
    return words + list(TRUTHS) * spellings.may_be_truth(cell.column)


def _names(columns: dict[int, Column]) -> dict[int, str]:
    """`_age`, with the column's position as well only where that is needed to tell it apart."""
    full = {position: "_" + variable(position, column) for position, column in columns.items()}
    short = {position: name.rpartition("_")[0] for position, name in full.items()}
    uses = [*short.values(), *full.values()]
    return {
        position: name if uses.count(name) == 1 and not _TAKEN.fullmatch(name) else full[position]
        for position, name in short.items()
    }
