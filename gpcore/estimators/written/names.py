"""The columns, categories and classes that a text names, found in a table as people type them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from gpcore.estimators.written.statements import FormulaError, Piece, blaming
from gpcore.expression.notation import QUOTED, Reference, printable, quoted, unquoted
from gpcore.expression.parser import Definition, parse
from gpcore.expression.tree import CONDITIONS, Node, Variable
from gpcore.model.cells import category_text, read_categories
from gpcore.model.encoding import Encoding, Feature, columns_of
from gpcore.model.formula import Label
from gpcore.tables.words import match_name, suggest


def find_class(written: str, classes: Sequence[Label]) -> int:
    """Its position."""
    names = list(map(str, classes))
    if (name := match_name(unquoted(written), names)) is None:
        raise ValueError(
            f"there is no class {printable(written)}. {suggest(unquoted(written), names)}"
        )
    return names.index(name)


class Names:
    """Parses expressions over a table. `encoding` gains each feature as it is first read."""

    def __init__(self, coded: Encoding, table: Any, definitions: Mapping[str, Definition]) -> None:
        """`coded` is the table's own encoding, which holds categories as codes."""
        self._coded, self._table, self._definitions = coded, table, definitions
        self._names = [column.name for column in coded.columns]
        self.columns, self.features = list(coded.columns), list[Feature]()
        self.named: dict[str, Node] = {}  # by the equations so far
        self.fills: dict[tuple[int, str], float] = {}  # as written, by column and kind of feature

    @property
    def encoding(self) -> Encoding:
        features = self.features or [Feature(0, "missing")]  # an encoding needs one
        filled = (replace(f, fill=self.fills.get((f.column, f.kind), f.fill)) for f in features)
        return Encoding(tuple(self.columns), tuple(filled))

    def position(self, name: str) -> int:
        if (found := match_name(name, self._names)) is None:
            raise ValueError(f"there is no column {name!r}. {suggest(name, self._names)}")
        return self._names.index(found)

    def resolve(self, reference: Reference) -> int:
        position = self.position(reference.column)
        column, kind = self.columns[position], reference.kind
        if kind == "code" or (kind == "value" and column.kind == "category"):
            example = quoted(column.categories[0] if column.categories else "one of them")
            raise ValueError(
                f"{column.name!r} holds categories. Write `{column.name}` = {example}."
            )
        if kind == "indicator":
            feature = Feature(position, kind, self._category(position, reference.category or ""))
        elif kind == "missing":
            feature = Feature(position, kind)
        else:
            fitted = (f for f in self._coded.features if (f.column, f.kind) == (position, kind))
            if not (feature := next(fitted, None)):  # type: ignore[assignment]
                raise ValueError(f"{column.name!r} has no time of day in the training rows.")
        if feature not in self.features:
            self.features.append(feature)
        return self.features.index(feature)

    def _category(self, position: int, written: str) -> str:
        """One that the column holds, or that its type declares, as for a fold that lacks it."""
        column = self.columns[position]
        if column.kind != "category":
            raise ValueError(f"{column.name!r} does not hold categories. Compare it with a number.")
        if written in column.categories:
            return written
        cells = list(columns_of(self._table))[position]
        declared = cells.dtype.categories if isinstance(cells.dtype, pd.CategoricalDtype) else ()
        held = read_categories(cells, column.name)[1]
        known = [*dict.fromkeys([*held, *filter(None, map(category_text, declared))])]
        if (category := match_name(written, known)) is None:
            raise ValueError(
                f"{column.name!r} has no category {written!r}. {suggest(written, known)}"
            )
        if category not in column.categories:
            profile = column.profile and replace(column.profile, counts=(*column.profile.counts, 0))
            categories = *column.categories, category
            self.columns[position] = replace(column, categories=categories, profile=profile)
        return category

    def parse(self, text: str) -> Node:
        """A name with spaces or signs needs no backticks, if there is no other way to read it."""
        try:
            return parse(text, self.resolve, self._definitions, self.named)
        except ValueError:
            if (ticked := self._ticked(text)) == text:
                raise
        return parse(ticked, self.resolve, self._definitions, self.named)

    def _ticked(self, text: str) -> str:
        odd = [n for n in self._names if not n.isidentifier() and re.search(r"[^\W\d]", n)]
        names = "|".join(map(re.escape, sorted(odd, key=len, reverse=True))) or "(?!)"
        pattern = rf"({QUOTED})|(?<![\w.])(?:{names})(?!\w)"
        return re.sub(pattern, lambda own: own[1] or quoted(own[0], "`"), text, flags=re.I)

    def tree(self, piece: Piece) -> Node:
        """A mistake is put down to the first line that makes it even alone."""
        try:
            return self.parse(piece.text)
        except ValueError as error:
            cause = str(error)
        for line, text in piece.lines:
            try:
                self.parse(re.sub(r"^([*/]|(and|or)\b)|([-+*/,]|\b(and|or))$", "", text) or "0")
            except ValueError as error:
                if str(error) == cause:
                    raise FormulaError(cause, line) from None
        raise FormulaError(cause, piece.line)

    def is_condition(self, tree: Node) -> bool:
        is_flag = isinstance(tree, Variable) and self.features[tree.symbol].is_flag
        return is_flag or tree.symbol in CONDITIONS

    def condition(self, piece: Piece) -> Node:
        if not self.is_condition(tree := self.tree(piece)):
            cause = f"{piece.text[:60]!r} is not a condition. Compare it with < or >."
            raise FormulaError(cause, piece.line)
        return tree

    def noted(self, piece: Piece, read: set[int]) -> int | None:
        """The column that a note is about. None if the formula no longer reads it."""
        name = unquoted(piece.text)
        with suppress(ValueError):
            return position if (position := self.position(name)) in read else None
        if suggest(name, [self._names[own] for own in read]).startswith("Did you mean"):
            with blaming(piece.line):
                self.position(name)
        return None
