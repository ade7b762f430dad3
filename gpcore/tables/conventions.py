"""Which of two readings `1.234` and `01/02/2024` get.

The user's option decides, and failing that the model's rule. Without either, the column's other
cells decide, then the other columns that are read, and then the user is asked. The answer is the
same whether the file is read whole or in chunks.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.model.reading import Reading
from gpcore.tables.cells import Cells, Note, TableError
from gpcore.tables.readings import Readings, read_dates, read_numbers


class Kind(NamedTuple):
    """A kind of value with two conventions, and the option that chooses between them."""

    noun: str
    parse: Callable[[pa.Array], Readings]
    show: Callable[[float], str]
    option: str
    choices: tuple[str, str]
    meanings: tuple[str, str]

    def read(self, cells: Cells, text: pa.Array) -> Readings:
        readings = self.parse(text)
        if cells.stored is None:
            return readings
        return readings._replace(second=np.where(cells.stored, readings.first, readings.second))


def _show_date(seconds: float) -> str:
    date = np.datetime64(int(seconds), "s").item()
    return f"{date.day} {date:%B %Y}"


NUMBER = Kind(
    "number",
    read_numbers,
    "{:g}".format,
    "decimal",
    ("point", "comma"),
    ("a decimal point", "a decimal comma"),
)
DATE = Kind(
    "date",
    read_dates,
    _show_date,
    "dates",
    ("day-first", "month-first"),
    ("the day first", "the month first"),
)


class Conventions:
    """What one file shows of how it writes one kind. A convention is 0 or 1, as in `Kind`."""

    def __init__(
        self,
        kind: Kind,
        option: str | None,
        every_column: Callable[[], Iterable[Cells]],
        separator: str | None,
        note: Note,
    ) -> None:
        if option is not None and option not in kind.choices:
            raise TableError(f"{kind.option} is {' or '.join(kind.choices)}, not {option!r}.")
        self.kind, self._every_column, self._note = kind, every_column, note
        self.chosen = None if option is None else kind.choices.index(option)
        self._is_text, self._is_csv = separator is not None, kind is NUMBER and separator == ","
        self._proofs: dict[str, dict[int, str]] = defaultdict(dict)  # a cell for each convention
        self._inferred: dict[str, int] = {}
        self._against: dict[int, str] = {}  # for a rule, a cell that it cannot read
        self._relying: dict[int, str] = {}  # and a cell that only it makes certain

    def is_known(self, name: str, convention: int, rules: Reading | None) -> bool:
        """Whether the column has this convention, however many of its cells could have either."""
        if self.chosen is not None:
            return self.chosen == convention
        proven = list(self._proofs[name]) == [convention]
        return proven and self._rule_in(rules) in (None, self.kind.choices[convention])

    def choose(self, cells: Cells, readings: Readings, rules: Reading | None) -> int:
        """The convention for these cells. `rules` are the model's for their column, if any."""
        if self.chosen is not None:
            return self.chosen
        kind, proofs = self.kind, self._proofs[cells.name]
        for convention, row in _proving_rows(readings).items():
            proofs.setdefault(convention, cells.cite(row))
        if len(proofs) == 2:
            raise TableError(
                f"{proofs[0]} has {kind.meanings[0]}, but {proofs[1]} has {kind.meanings[1]}. "
                f"Write the column's {kind.noun}s one way."
            )
        doubtful = np.flatnonzero(np.abs(readings.first - readings.second) > 0)
        if rule := self._rule_in(rules):
            return self._follow(kind.choices.index(rule), cells, doubtful)
        if not len(doubtful):
            return next(iter(proofs), 0)
        convention = next(iter(proofs)) if proofs else self._infer(cells, readings, doubtful[0])
        self._inferred[cells.name] = convention
        if rules is not None and (convention or not self._is_csv):
            self._note(
                f"The model has no rule for {kind.noun}s like those in column {cells.name!r}. "
                f"Read them with {kind.meanings[convention]}, as this file suggests."
            )
        return convention

    def _rule_in(self, rules: Reading | None) -> str | None:
        return getattr(rules, self.kind.option, None)

    def rule(self, name: str) -> Any:
        """The choice for a model to keep, once every column is read; None if nothing showed."""
        shown = {convention for proofs in self._proofs.values() for convention in proofs}
        candidates = (
            self.chosen,
            next(iter(self._proofs[name]), None),
            self._inferred.get(name),
            shown.pop() if len(shown) == 1 and self._is_text else None,
            0 if self._is_csv else None,
        )
        return next((self.kind.choices[c] for c in candidates if c is not None), None)

    def _follow(self, rule: int, cells: Cells, doubtful: np.ndarray) -> int:
        """A cell with one reading has it, and one with two follows the rule.

        So no value depends on another cell, but a file that breaks the rule cannot rely on it.
        """
        kind, proofs, other = self.kind, self._proofs[cells.name], 1 - rule
        if len(doubtful) and rule not in proofs:
            self._relying.setdefault(rule, cells.cite(doubtful[0]))
        if other in proofs:
            self._against.setdefault(rule, proofs[other])
        if rule in self._against and rule in self._relying:
            raise TableError(
                f"{self._against[rule]} has {kind.meanings[other]}, but the model was fitted with "
                f"{kind.meanings[rule]}, so {self._relying[rule]} has two readings. If the whole "
                f"file has {kind.meanings[other]}, add --{kind.option} {kind.choices[other]}."
            )
        if other in proofs:
            self._note(
                f"In column {cells.name!r}, read {kind.noun}s with {kind.meanings[other]}, though "
                f"the model was fitted with {kind.meanings[rule]}."
            )
        return next(iter(proofs), rule)

    def _infer(self, cells: Cells, readings: Readings, row: int) -> int:
        if own := self._survey.get(cells.name):
            return min(own)  # if it has both, the chunk that shows so is refused
        # In a workbook, one column's text says nothing of how another's was typed.
        shown = set().union(*self._survey.values()) if self._is_text else set()
        if len(shown) == 1:
            return shown.pop()
        if self._is_csv and "," not in cells.values[row].as_py():
            return 0  # 1.234 between commas is plain CSV
        kind = self.kind
        first, second = (f"--{kind.option} {choice}" for choice in kind.choices)
        raise TableError(
            f"{cells.cite(row)} could be {kind.show(readings.first[row])} or "
            f"{kind.show(readings.second[row])}. Say which with {first} or {second}."
        )

    @cached_property
    def _survey(self) -> dict[str, set[int]]:
        """The conventions that each column of this kind shows, anywhere in the file."""
        shown: dict[str, set[int]] = defaultdict(set)
        lead: Counter[str] = Counter()  # of readable cells over the others
        for cells in self._every_column():
            if cells.is_text:
                text = cells.without_gaps()
                readings = self.kind.read(cells, text)
                shown[cells.name].update(_proving_rows(readings))
                lead[cells.name] += 2 * readings.readable.sum() - pc.count(text).as_py()
        return {name: shown[name] for name in shown if lead[name] >= 0}


def _proving_rows(readings: Readings) -> dict[int, int]:
    """For each convention, the first row that only it can read."""
    first, second = np.isfinite(readings.first), np.isfinite(readings.second)
    only = (first & np.isnan(readings.second), second & np.isnan(readings.first))
    return {convention: int(rows.argmax()) for convention, rows in enumerate(only) if rows.any()}
