"""The columns, categories and classes that a text names, found in a table as people type them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import pandas as pd

from gpcore.estimators.written.statements import FormulaError, Piece, Statements, blaming
from gpcore.expression.notation import (
    FIRST_DAY,
    LAST_DAY,
    QUOTED,
    Reference,
    masked,
    printable,
    quoted,
    unquoted,
)
from gpcore.expression.parser import ALWAYS, KEYWORDS, NAME, NEVER, Definition, parse
from gpcore.expression.tree import CONDITIONS, Call, Constant, Node, Variable
from gpcore.model.cells import category_text, read_categories
from gpcore.model.encoding import Encoding, Feature, columns_of
from gpcore.model.formula import Label
from gpcore.tables.words import match_name, suggest


def find_class(written: str, classes: Sequence[Label]) -> int:
    """The position in `classes` of the one that is written."""
    names = list(map(str, classes))
    if (name := match_name(unquoted(written), names)) is None:
        raise ValueError(
            f"there is no class {printable(written)}. {suggest(unquoted(written), names)}"
        )
    return names.index(name)


def bounded(tree: Node) -> Iterator[tuple[Node, float]]:
    """Each quantity in it that is compared with a number, and that number."""
    for node in tree.walk():
        match node:
            case Call("less", (Constant(bound), quantity) | (quantity, Constant(bound))):
                yield quantity, bound


def _ticked(text: str, names: Sequence[str]) -> str:
    """With backticks around each name that has spaces or signs, or is a keyword such as `OR`."""
    odd = [n for n in names if not n.isidentifier() and re.search(r"[^\W\d]", n)]
    patterns = [*map(re.escape, sorted(odd, key=len, reverse=True))]
    patterns += [f"(?-i:{n})" for n in names if n.lower() in KEYWORDS and not n.islower()]
    pattern = rf"({QUOTED})|(?<![\w.])(?:{'|'.join(patterns) or '(?!)'})(?!\w)"
    return re.sub(pattern, lambda own: own[1] or quoted(own[0], "`"), text, flags=re.I)


def columns_named(said: Statements, names: Sequence[str]) -> set[str]:
    """Those of a table's `names` that a model's expressions hold, before the table is read."""
    defined, found = {own.name for own in said.equations}, set()
    for piece in said.expressions:
        for word in re.findall(rf"{QUOTED}|(?<![\w.]){NAME}", _ticked(piece.text, names)):
            if word[0] not in "\"'" and word.lower() not in defined:
                found.add(match_name(unquoted(word), names))
    return set(filter(None, found))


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
        """The column's own spelling of a category, which its rows hold or its type declares."""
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
            if (ticked := _ticked(text, self._names)) == text:
                raise
        return parse(ticked, self.resolve, self._definitions, self.named)

    def tree(self, piece: Piece) -> Node:
        """Parse it. An error names the first of its lines that gives the same error alone."""
        try:
            return self._checked_dates(self.parse(piece.text), piece.text)
        except ValueError as error:
            cause = str(error)
        for line, text in piece.lines:
            try:
                self.parse(re.sub(r"^([*/]|(and|or)\b)|([-+*/,]|\b(and|or))$", "", text) or "0")
            except ValueError as error:
                if str(error) == cause:
                    raise FormulaError(cause, line) from None
        raise FormulaError(cause, piece.line)

    def _checked_dates(self, tree: Node, text: str) -> Node:
        """Refuse `signed > 2024`, which would count days since 1970, and `year > date(...)`."""
        references = self.encoding.references
        dates: dict[Node, str] = {
            Variable(i): references[i].column for i in tree.features if references[i].kind == "date"
        }
        if "date(" in masked(text).lower():
            if tree.features and not dates:
                raise ValueError("it has a date(...), but reads no column of dates.")
        elif dates and not self.named:  # a name may stand for a date
            for own, bound in bounded(tree):
                if own in dates and FIRST_DAY <= bound <= LAST_DAY:
                    raise ValueError(f"{dates[own]!r} holds dates. Write such as date(2024-01-31).")
        return tree

    def is_condition(self, tree: Node) -> bool:
        is_flag = isinstance(tree, Variable) and self.features[tree.symbol].is_flag
        return is_flag or tree.symbol in CONDITIONS

    def condition(self, piece: Piece) -> Node:
        constant = {"always": ALWAYS, "never": NEVER}.get(piece.text.lower())
        if not self.is_condition(tree := constant or self.tree(piece)):
            cause = f"{piece.text[:60]!r} is not a condition. Compare it with < or >."
            raise FormulaError(cause, piece.line)
        return tree

    def noted(self, piece: Piece, read: set[int]) -> int | None:
        """The position of the column that a note is about, or None if it is not among `read`."""
        name = unquoted(piece.text)
        is_like_one = get_close_matches(name.lower(), [self._names[own].lower() for own in read])
        if not (is_like_one or match_name(name, self._names)):
            return None
        with blaming(piece.line):
            return position if (position := self.position(name)) in read else None
