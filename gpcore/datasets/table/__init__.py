"""A user's table, read as people save it, whole or in chunks. Internal.

Columns come out as float64, datetime64 or categories of text. A cell with two readings, or an
odd one in a column of numbers, raises a `TableError` that names its line.
"""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from gpcore.datasets.table import cells as limits
from gpcore.datasets.table.cells import Block, Cells, Note, TableError, among, count
from gpcore.datasets.table.columns import DATE, NUMBER, ColumnReader
from gpcore.datasets.table.formats import open_source
from gpcore.datasets.table.layout import FIGURE, name_columns
from gpcore.datasets.table.words import match_name, read_categories, read_known_categories, suggest

__all__ = ["Table", "TableError", "read_labelled", "read_table"]

_LOG = logging.getLogger(__name__)


class FixedColumn(Protocol):
    """A column whose kind a model has fixed."""

    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def categories(self) -> Sequence[str]: ...


class Chunk(NamedTuple):
    frame: pd.DataFrame  # indexed by line in the file
    kept: list[list[str]]  # as the file spells them


class Table:
    """An open file whose header is known. Columns are found by name, whatever its case."""

    def __init__(
        self,
        path: str | Path,
        *,
        sheet: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        note: Note = _LOG.warning,
    ) -> None:
        self._path, self._note = Path(path), note
        self._options = {"decimal": decimal, "dates": dates}
        with self._errors_name_the_file():
            self._source = open_source(self._path, sheet, decimal, note)
            if (width := len(self._source.header)) > limits.MAX_COLUMNS:
                raise TableError(f"it has {width:,} columns; the limit is {limits.MAX_COLUMNS:,}.")
        self.line_word = self._source.line_word
        self.names = name_columns(self._source.header, note)
        self._positions = {name: position for position, name in enumerate(self.names)}

    def find(self, wanted: str, among: Sequence[str] | None = None) -> str:
        """The file's own spelling of a column's name."""
        if name := match_name(wanted, self.names if among is None else among):
            return name
        hint = suggest(wanted, self.names)
        if 2 * sum(bool(FIGURE.fullmatch(name)) for name in self.names) >= len(self.names):
            hint += " If those are data, add a row of column names above them."
        raise TableError(f"{self._path}: there is no column {wanted!r}. {hint}")

    def find_all(self, wanted: Sequence[str]) -> list[str]:
        """Likewise, but a column that one name matches exactly cannot stand in for another."""
        spare = sorted(set(self.names) - set(wanted))
        return [name if name in self._positions else self.find(name, spare) for name in wanted]

    def read(self, *, categorical: Iterable[str] = ()) -> pd.DataFrame:
        return self._frame(self._load(self.names), {self.find(name) for name in categorical})

    def read_labelled(
        self, target: str, *, drop: Iterable[str] = (), categorical: Iterable[str] = ()
    ) -> tuple[pd.DataFrame, pd.Series]:
        """The attributes and labels of the rows that have a label."""
        target = self.find(target)
        dropped = {self.find(name) for name in drop} - {target}
        forced = {self.find(name) for name in categorical}
        columns = self._load([name for name in self.names if name not in dropped])
        with self._errors_name_the_file():
            if target not in columns:
                raise TableError(f"column {target!r} has no labels.")
            cells = columns.pop(target)
            labels = read_categories(cells, self._note)
            labelled = ~labels.isna()
            y = _as_labels(labels[labelled], target)
            if not columns:
                raise TableError(f"there is no column to predict {target!r} from.")
        if not labelled.all():
            self._note(
                f"Skipped {count(int((~labelled).sum()), 'row')} without a label, "
                f"first {cells.line_word} {cells.lines[labelled.argmin()]}."
            )
            lines = cells.lines[labelled]
            for name, cells in columns.items():
                columns[name] = cells._replace(values=cells.values.filter(labelled), lines=lines)
        return self._frame(columns, forced), y

    def chunks(self, columns: Sequence[FixedColumn], keep: Sequence[str] = ()) -> Iterator[Chunk]:
        """Every data row, a block at a time, with `columns` under their own names and kinds."""
        found = self.find_all([column.name for column in columns])
        kept = [self.find(name) for name in keep]
        reader = self._column_reader()

        def read(column: FixedColumn, cells: Cells) -> Any:
            if column.kind == "category":
                return read_known_categories(cells, column.categories)
            return reader.read_as(DATE if column.kind == "date" else NUMBER, cells)

        with self._errors_name_the_file():
            for block in self._source.blocks(self._note):
                values = {
                    column.name: read(column, self._cells(block, name))
                    for column, name in zip(columns, found, strict=True)
                }
                frame = pd.DataFrame(values, index=block.lines, copy=False)
                yield Chunk(frame, [self._cells(block, name).text().to_pylist() for name in kept])

    def _load(self, names: list[str]) -> dict[str, Cells]:
        """Whole columns, but for those with neither a name nor a value."""
        parts: dict[str, list[pa.Array]] = {name: [] for name in names}
        line_parts, rows = [], 0
        most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // len(names))
        with self._errors_name_the_file():
            for block in self._source.blocks(self._note):
                if (rows := rows + len(block.lines)) > most_rows:
                    raise TableError(
                        f"it is over the limit of {most_rows:,} rows for "
                        f"{count(len(names), 'column')}. Use a sample of the rows."
                    )
                line_parts.append(block.lines)
                for name in names:
                    parts[name].append(block.columns[self._positions[name]])
            if not rows:
                raise TableError("it has a header but no rows of data.")
        lines, columns = np.concatenate(line_parts), {}
        for name in names:
            cells = Cells(name, pa.concat_arrays(parts.pop(name)), lines, self.line_word)
            named = self._source.header[self._positions[name]].strip()
            if named or not among(cells.text(), ("",)).all():
                columns[name] = cells
        return columns

    def _frame(self, columns: dict[str, Cells], categorical: set[str]) -> pd.DataFrame:
        reader, values = self._column_reader(), {}
        with self._errors_name_the_file():
            for name in list(columns):
                cells = columns.pop(name)  # frees each column's text as its values are made
                forced = name in categorical
                values[name] = read_categories(cells, self._note) if forced else reader.infer(cells)
        return pd.DataFrame(values)

    def _cells(self, block: Block, name: str) -> Cells:
        values = block.columns[self._positions[name]]
        return Cells(name, values, block.lines, self.line_word)

    def _column_reader(self) -> ColumnReader:
        def every_column() -> Iterator[Cells]:
            for block in self._source.blocks(lambda message: None):
                yield from (self._cells(block, name) for name in self.names)

        return ColumnReader(every_column, self._source.separator, self._options, self._note)

    @contextmanager
    def _errors_name_the_file(self) -> Iterator[None]:
        try:
            yield
        except TableError as error:
            raise TableError(f"{self._path}: {error}") from None
        except OSError as error:
            raise TableError(f"{self._path}: it cannot be read ({error.strerror}).") from None


def _as_labels(labels: pd.Categorical, target: str) -> pd.Series:
    """Integers if every label is a whole number, and otherwise text."""
    classes = list(labels.categories)
    if not classes:
        raise TableError(f"column {target!r} has no labels.")
    if len(classes) > limits.MAX_CLASSES:
        raise TableError(
            f"column {target!r} has {len(classes):,} different values; the limit is "
            f"{limits.MAX_CLASSES} classes. The target must be a class, not a measurement or an id."
        )
    whole = [re.fullmatch(r"(0|-?[1-9]\d{0,17})([.,]0{1,2})?", name, re.ASCII) for name in classes]
    numbers = [int(match[1]) for match in whole if match]
    values = np.array(numbers) if all(whole) else np.array(classes, dtype=object)
    return pd.Series(values[labels.codes], name=target)


def read_table(
    path: str | Path, *, categorical: Iterable[str] = (), **options: Any
) -> pd.DataFrame:
    """The whole table. The options are those of `Table`."""
    return Table(path, **options).read(categorical=categorical)


def read_labelled(
    path: str | Path,
    target: str,
    *,
    drop: Iterable[str] = (),
    categorical: Iterable[str] = (),
    **options: Any,
) -> tuple[pd.DataFrame, pd.Series]:
    """The attributes and labels of the rows that have a label. The options are those of `Table`."""
    return Table(path, **options).read_labelled(target, drop=drop, categorical=categorical)
