"""The part of a query that turns a table's cells into numbers and categories.

A cell gives what `gpcore predict` makes of it, whatever type the database gave its column. One
that cannot be read for certain stops the query, with a message.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from gpcore.model.encoding import Column, Encoding, Feature
from gpcore.model.export import spellings
from gpcore.model.export.dialects import Dialect, identifier, number
from gpcore.model.export.program import Assignment, variable
from gpcore.model.export.sql_values import Cell, check_numbers, day_steps, number_steps

_TAKEN = re.compile(
    r"_((t|share|rank)\d+|score\d*|highest|total|missing|.*_(text|plain|stored|day|iso|months))"
)
_LONGEST_UNION = 400  # SQLite allows 500
_LONGEST_LIST = 4  # DuckDB makes a join of a longer IN, which loses the order of the rows


class SqlCells:
    """`steps` read the table `r`, and `g._missing`, whose value is `missing` if it is needed."""

    def __init__(self, encoding: Encoding, features: Iterable[Feature], dialect: Dialect) -> None:
        self._dialect = dialect
        self._features: dict[int, list[Feature]] = defaultdict(list)
        for feature in sorted(features, key=lambda feature: feature.column):
            self._features[feature.column].append(feature)
        columns = {position: encoding.columns[position] for position in self._features}
        self.columns = list(columns.values())
        self._cells = {
            position: Cell(
                f"r.{identifier(columns[position].header)}", name, columns[position], dialect
            )
            for position, name in _names(columns).items()
        }
        self._keys = {position: _category_keys(column) for position, column in columns.items()}
        self.steps = [step for position in columns for step in self._steps(position)]
        self._unchecked: list[Cell] = []
        markers: dict[str, None] = {}
        for cell in self._cells.values():
            column = cell.column
            if (
                column.kind == "number"
                and spellings.is_plain(column)
                and not dialect.casts_strictly
            ):
                self._unchecked.append(cell)
            elif column.kind != "category":
                markers |= dict.fromkeys(spellings.missing_keys(column))
        is_needed = any("g._missing" in step.text for step in self.steps)
        self.missing = dialect.listed(list(markers)) if is_needed else None

    def checks(self, table: str | None) -> list[str]:
        """The conditions that the table must meet, as `check_numbers` writes them."""
        starts = range(0, len(self._unchecked), _LONGEST_UNION)
        return [check_numbers(self._unchecked[i : i + _LONGEST_UNION], table) for i in starts]

    def read_in_place(self, feature: Feature, column: Column) -> str:
        """As `read`, but from the table itself. Each column must need only one step."""
        name = self._cells[feature.column].name
        text = next(step.text for step in self.steps if step.name == name)
        return self._raw(feature, column, f"({text})" if column.kind == "category" else text)

    def read(self, feature: Feature, column: Column) -> str:
        """A feature's raw number, from the steps."""
        return self._raw(feature, column, self._cells[feature.column].name)

    def _raw(self, feature: Feature, column: Column, name: str) -> str:
        dialect = self._dialect
        if feature.kind == "value":
            is_filled = len(self._features[feature.column]) == 1
            return name if is_filled else f"coalesce({name}, {number(feature.fill)})"
        keys = self._keys[feature.column]
        if feature.kind == "code":
            choices = [
                f"WHEN {dialect.string(key)} THEN {code}"
                for code, category in enumerate(column.categories)
                for key in keys[category]
            ]
            return dialect.double.format(f"CASE {name} {' '.join(choices)} ELSE {len(keys)} END")
        if column.kind != "category":
            holds = f"{name} IS NULL"
        elif feature.kind == "missing":
            holds = self._is_among(name, _undotted(column, spellings.missing_keys(column)))
        else:
            holds = self._is_among(name, keys[feature.category or ""])
        return dialect.calls["indicator"].format(holds)

    def _is_among(self, value: str, texts: list[str]) -> str:
        literals = list(map(self._dialect.string, texts))
        if len(literals) == 1:
            return f"{value} = {literals[0]}"
        if len(literals) <= _LONGEST_LIST or self._dialect.name in ("sqlite", "postgres"):
            return f"{value} IN ({', '.join(literals)})"
        choices = " ".join(f"WHEN {literal} THEN 1" for literal in literals)
        return f"CASE {value} {choices} ELSE 0 END = 1"

    def _steps(self, position: int) -> list[Assignment]:
        cell, features = self._cells[position], self._features[position]
        column = cell.column
        if column.kind == "category":
            return [cell.step("", self._category(cell, features))]
        is_filled = len(features) == 1 and features[0].kind == "value"
        fill = number(features[0].fill) if is_filled else "NULL"
        return (day_steps if column.kind == "date" else number_steps)(cell, fill)

    def _category(self, cell: Cell, features: list[Feature]) -> str:
        """The cell as one of `category_keys`, or as other text; empty if it is NULL."""
        column, dialect = cell.column, self._dialect
        key = dialect.exactly.format(cell.text)
        if spellings.is_folded(column):
            key = f"lower(trim({key}))"
            if any(" " in category for category in column.categories):
                key = f"replace({key}, '  ', ' ')"
            if _drops_dots(column):
                key = f"rtrim({key}, '.')"
        used = {feature.category for feature in features}
        if any(feature.kind == "code" for feature in features):
            used = set(column.categories)
        choices = self._typed_choices(cell, features[0].column, used)
        if not choices:
            return key
        opening = f"CASE WHEN {cell.value} IS NULL OR {cell.is_text} THEN {key}"
        return "\n      ".join([opening, *choices, f"ELSE {key} END"])

    def _typed_choices(self, cell: Cell, position: int, used: set[str | None]) -> list[str]:
        """The categories of cells that the database did not keep as text."""
        column, dialect, keys = cell.column, self._dialect, self._keys[position]
        truths, numbers = spellings.stored_truths(column), spellings.stored_numbers(column)
        stop = f"CAST({cell.fail('must be loaded as text')} AS TEXT)"
        text, tests = f"lower({cell.text})", []
        for truth, categories in truths.items():
            # SQLite stores a boolean as 1 or 0.
            words = [
                str(truth).lower(),
                *([] if truth in numbers else [f"{truth:d}", f"{truth:.1f}"]),
            ]
            tests.append((self._is_among(text, words), categories))
        if spellings.may_be_respelled(column):
            known = [key for texts in keys.values() for key in texts]
            tests.append((f"NOT ({self._is_among(cell.text, known)})", list(keys) * 2))
        else:
            value = dialect.number.format(cell.value)
            tests += [(f"{value} = {number(n)}", categories) for n, categories in numbers.items()]
        return [
            f"WHEN {test} THEN {stop if len(names) > 1 else dialect.string(keys[names[0]][0])}"
            for test, names in tests
            if used.intersection(names)
        ]


def _category_keys(column: Column) -> dict[str, list[str]]:
    keys = spellings.category_keys(column)
    return {category: _undotted(column, texts) for category, texts in keys.items()}


def _drops_dots(column: Column) -> bool:
    return spellings.is_folded(column) and all(text.strip(".") for text in column.categories)


def _undotted(column: Column, keys: list[str]) -> list[str]:
    return list(dict.fromkeys(key.rstrip(".") for key in keys)) if _drops_dots(column) else keys


def _names(columns: dict[int, Column]) -> dict[int, str]:
    """`_age`, with the column's position as well only where that is needed to tell it apart."""
    full = {position: "_" + variable(position, column) for position, column in columns.items()}
    short = {position: name.rpartition("_")[0] for position, name in full.items()}
    uses = [*short.values(), *full.values()]
    return {
        position: name if uses.count(name) == 1 and not _TAKEN.fullmatch(name) else full[position]
        for position, name in short.items()
    }
