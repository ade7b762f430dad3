"""An open file's columns, found by name and read whole or in chunks."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from gpcore.model.encoding import Column
from gpcore.model.reading import Reading
from gpcore.tables import cells as limits
from gpcore.tables.bad_cells import as_ids, computed, refuse_errors, refuse_garbled
from gpcore.tables.categories import as_labels, read_categories
from gpcore.tables.cells import Block, Cells, Note, TableError, among, count, each, listing
from gpcore.tables.codes import blank_cells, blank_values, spellings_of
from gpcore.tables.columns import ColumnReader, Values
from gpcore.tables.formats import open_source
from gpcore.tables.layout import name_columns
from gpcore.tables.lists import holds_lists
from gpcore.tables.totals import Sums, summary_rows, total_position
from gpcore.tables.words import match_name, suggest

_LOG = logging.getLogger(__name__)
_NO_HEADER = "If its first row is data, the file has no header: add a row of column names above it."


class Chunk(NamedTuple):
    frame: pd.DataFrame  # indexed by line in the file
    kept: list[pa.Array]  # as the file spells them


class Labelled(NamedTuple):
    """The rows that have a label, and how the target and each attribute were read."""

    X: pd.DataFrame
    y: pd.Series
    readings: dict[str, Reading]


class Table:
    """An open file whose header is known. Columns are found by name, whatever its case.

    `expected` names help to find the sheet, the header and the separator. Each of `missing` is
    a code for "no record" in every column, or `COLUMN=CODE` for one.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        sheet: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
        missing: Iterable[str] = (),
        expected: Sequence[str] = (),
        note: Note = _LOG.warning,
    ) -> None:
        self._path, self._encoding, self._note = Path(path), encoding, note
        self._options = {"decimal": decimal, "dates": dates}
        with self._errors_name_the_file():
            self._source = open_source(self._path, sheet, encoding, expected, note)
            if (width := len(header := self._source.layout.header)) > limits.MAX_COLUMNS:
                raise TableError(f"it has {width:,} columns; the limit is {limits.MAX_COLUMNS:,}.")
        self.line_word, self.is_text = self._source.line_word, self._source.separator is not None
        self.names = name_columns(header, note)
        self._positions = {name: position for position, name in enumerate(self.names)}
        uses = Counter(header)
        self._written = {  # each name that the file spells another way, and only once
            name: str(cell)
            for name, cell in zip(self.names, header, strict=True)
            if cell != name and cell.strip() and uses[cell] == 1
        }
        self._codes: dict[str, tuple[str, ...]] = dict.fromkeys(self.names, ())
        for item in missing:
            column, _, code = item.rpartition("=")
            if not code.strip():
                raise TableError(f"--missing needs a code, such as -9999, but has {item!r}.")
            for name in [self.find(column.strip())] if column else self.names:
                self._add_codes(name, [code.strip()])

    def find(self, wanted: str) -> str:
        """The file's own spelling of a column's name."""
        return self.find_all([Column(wanted, "category")])[0]

    def find_all(self, columns: Sequence[Column]) -> list[str]:
        """Likewise, but a column that one name matches exactly cannot stand in for another."""
        exact = {name: name for name in self.names} | {v: k for k, v in self._written.items()}
        found = [exact.get(column.header) or exact.get(column.name) for column in columns]
        spare = sorted(set(self.names) - set(found))
        found = [name or match_name(c.name, spare) for name, c in zip(found, columns, strict=True)]
        if absent := [c.name for name, c in zip(found, columns, strict=True) if name is None]:
            hint = suggest(absent[0], self.names)
            hint += f" {_NO_HEADER}" if self._source.layout.doubtful else ""
            raise TableError(f"{self._path}: there is no column {listing(absent, 50)}. {hint}")
        return list(filter(None, found))

    def read(self, *, categorical: Iterable[str] = ()) -> pd.DataFrame:
        forced = {self.find(name) for name in categorical}
        with self._errors_name_the_file():
            return self._infer(self._load(self.names), forced, (), ())[0]

    def read_labelled(
        self,
        target: str,
        *,
        drop: Iterable[str] = (),
        categorical: Iterable[str] = (),
        verbatim: Iterable[str] = (),
        use: Iterable[str] = (),
    ) -> Labelled:
        """A bad cell stops the reading, unless its column is an id that is not in `use`."""
        target = self.find(target)
        dropped = {self.find(name) for name in drop} - {target}
        exact = {self.find(name) for name in verbatim}
        forced = {self.find(name) for name in categorical} | exact
        needed = {self.find(name) for name in use}
        with self._errors_name_the_file():
            columns = self._load([name for name in self.names if name not in dropped])
            if target not in columns:
                raise TableError(f"column {target!r} has no labels.")
            cells = columns.pop(target)
            labels, _ = read_categories(self._without_codes(cells), self._note, target in exact)
            for row in summary_rows(labels):
                self._note(f"Took {cells.cite(row)} for the sum or mean of the labels above it.")
                labels = labels.remove_categories(labels[row])
            if target not in forced:
                refuse_errors(cells, labels)
            labelled = ~labels.isna()
            y = as_labels(labels[labelled], target, target in exact)
            y = y if target in exact else self._in_own_type(y, labels[labelled], cells)
            if not columns:
                raise TableError(f"there is no column to predict {target!r} from.")
            if target in map(str, labels.categories) and self._source.layout.doubtful:
                self._note(f"{target!r} is a column's name and one of its labels. {_NO_HEADER}")
            if not labelled.all():
                self._note(
                    f"Skipped {count(int((~labelled).sum()), 'row')} without a label, "
                    f"first {cells.line_word} {cells.lines[labelled.argmin()]}."
                )
                for name in columns:
                    columns[name] = columns[name].filter(labelled)
            spare = optional if len(optional := columns.keys() - needed) > 1 else set()
            X, readings = self._infer(columns, forced, exact, spare)
        readings[target] = Reading(verbatim=target in exact, codes=self._codes[target])
        return Labelled(X, y, readings)

    def chunks(
        self,
        columns: Sequence[Column],
        keep: Sequence[str] = (),
        excuse: Callable[[Column, TableError], bool] = lambda column, error: False,
    ) -> Iterator[Chunk]:
        """Every data row, a block at a time, with a model's `columns` read by their own rules.

        A column that cannot be read stops it, unless `excuse` says so. It is then missing.
        """
        found = list(zip(columns, self.find_all(columns), strict=True))
        kept = [self.find(name) for name in keep]
        figures = [name for column, name in found if column.kind != "category"]
        for column, name in found:
            self._add_codes(name, column.reading.codes if column.reading else ())

        def read_column(column: Column, cells: Cells) -> Values:
            codes = self._codes[cells.name]
            try:
                values = reader.read_as(column, blank_cells(computed(cells), codes))
                refuse_errors(cells, values, column.categories)
                if self._encoding and self.is_text:
                    refuse_garbled(cells, values, column.categories, self._encoding)
            except TableError as error:
                if excuse(column, error):
                    return np.full(len(cells.lines), np.nan)
                raise
            return blank_values(values, codes)

        def read(block: Block) -> Chunk:
            values = each(lambda pair: read_column(pair[0], self._cells(block, pair[1])), found)
            named = {column.name: own for column, own in zip(columns, values, strict=True)}
            frame = pd.DataFrame(named, index=block.lines, copy=False)
            return Chunk(frame, [computed(self._cells(block, name)).text() for name in kept])

        def is_total(name: str, last: Block) -> bool:
            """A firm may be called Total, but not if that is a number, or if the row adds up."""
            return name in figures or sums.are_in(read(last).frame)

        with self._errors_name_the_file():
            reader, sums = self._column_reader(figures), Sums()
            names = [name for _, name in found] + kept
            for chunk in map(read, self._blocks(names, is_total, self._note)):
                sums.add(chunk.frame)
                yield chunk

    def _in_own_type(self, y: pd.Series, labels: pd.Categorical, cells: Cells) -> pd.Series:
        """Labels that the file stores as booleans or as text stay so, as pandas would read them."""
        kind, names = cells.values.type, set(labels.categories)
        stored = cells.stored is not None and cells.stored.any() and names <= {"TRUE", "FALSE"}
        if pa.types.is_boolean(kind) or stored:
            return y.str.lower() == "true"
        is_text = cells.is_text or (pa.types.is_dictionary(kind) and kind.value_type == pa.string())
        if self._source.typed and is_text:
            return pd.Series(np.asarray(labels, object), name=y.name)
        return y

    def _blocks(
        self, names: Sequence[str], is_total: Callable[[str, Block], bool], note: Note
    ) -> Iterator[Block]:
        """Without a last row of totals, if `is_total` of the column that says so and the row."""
        positions = list(dict.fromkeys(self._positions[name] for name in names))
        held, position = None, None
        for block in self._source.blocks(positions, note):
            if len(block.lines):
                if held:
                    yield held
                position = total_position(block.last)
                held = None if position is None else block
                if held is None:
                    yield block
        if held is None or position is None:
            return
        if len(held.lines) > 1:
            yield held.part(slice(-1))
        place, last = f"{self.line_word} {held.lines[-1]}", held.part(slice(-1, None))
        if is_total(self.names[position], last):
            note(f"Skipped {place}, which holds totals.")
        else:
            note(f"Kept {place}, though it may hold totals.")
            yield last

    def _load(self, names: list[str]) -> dict[str, Cells]:
        """Whole columns, but for those with neither a name nor a value."""
        blocks, rows = [], 0
        most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // len(names))
        for block in self._blocks(names, lambda name, row: True, self._note):
            if (rows := rows + len(block.lines)) > most_rows:
                raise TableError(
                    f"it is over the limit of {most_rows:,} rows for "
                    f"{count(len(names), 'column')}. Use a sample of the rows."
                )
            blocks.append(block)
        if not rows:
            raise TableError("it has a header but no rows of data.")
        lines, columns = np.concatenate([block.lines for block in blocks]), {}
        for name in names:
            position = self._positions[name]
            values = pa.concat_arrays([block.columns.pop(position) for block in blocks])
            flags = [block.stored[position] for block in blocks if block.stored]
            stored = np.concatenate(flags) if flags else None
            cells = Cells(name, values, lines, self.line_word, stored)
            if self._source.layout.header[position].strip() or not among(cells.text(), ("",)).all():
                columns[name] = cells
        return columns

    def _infer(
        self,
        columns: dict[str, Cells],
        categorical: Collection[str],
        verbatim: Collection[str],
        spare: Collection[str],
    ) -> tuple[pd.DataFrame, dict[str, Reading]]:
        """The `spare` columns may have bad cells if they are ids, since those are left out."""
        names, categorical = list(columns), {*categorical}
        for name, cells in zip(names, each(self._without_codes, columns.values()), strict=True):
            columns[name] = cells
        for name in names if self._options["decimal"] != "comma" else ():
            if name not in categorical and holds_lists(columns[name], columns.values()):
                categorical.add(name)
                self._note(
                    f"Read column {name!r} as categories, since its cells list several answers. "
                    "If they are numbers, add --decimal comma."
                )
        for name in names:
            if (written := self._written.get(name, name)).strip() not in name:
                self._note(f"Column {written!r} is called {name!r} here.")
        reader = self._column_reader([name for name in names if name not in categorical])

        def read(name: str) -> tuple[Values, Reading]:
            cells = columns.pop(name)  # frees each column's text as its values are made
            if name in categorical:
                return read_categories(cells, self._note, name in verbatim)
            values = None
            try:
                values, reading = reader.infer(cells)
                refuse_errors(cells, values)
            except TableError:
                if name not in spare or (ids := as_ids(cells, values is not None)) is None:
                    raise
                return ids, Reading()
            return blank_values(values, self._codes[name]), reading

        found = dict(zip(names, each(read, names), strict=True))
        readings = {
            name: replace(
                reader.complete(name, *pair),
                header=self._written.get(name),
                codes=self._codes[name],
                encoding=self._encoding,
            )
            for name, pair in found.items()
        }
        return pd.DataFrame({name: values for name, (values, _) in found.items()}), readings

    def _add_codes(self, name: str, codes: Iterable[str]) -> None:
        self._codes[name] = tuple(dict.fromkeys([*self._codes[name], *codes]))

    def _without_codes(self, cells: Cells) -> Cells:
        """A training column less its codes. The user is told, since a code may be a real value."""
        blanked = blank_cells(computed(cells), self._codes[cells.name])
        if coded := blanked.values.null_count - cells.values.null_count:
            self._add_codes(cells.name, spellings_of(cells, blanked))
            self._note(f"In column {cells.name!r}, read {count(coded, 'code')} as missing.")
        return blanked

    def _cells(self, block: Block, name: str) -> Cells:
        position = self._positions[name]
        stored = block.stored[position] if block.stored else None
        return Cells(name, block.columns[position], block.lines, self.line_word, stored)

    def _column_reader(self, names: list[str]) -> ColumnReader:
        def every_column() -> Iterator[Cells]:
            for block in self._blocks(names, lambda name, row: True, lambda message: None):
                yield from (blank_cells(self._cells(block, n), self._codes[n]) for n in names)

        return ColumnReader(every_column, self._source.separator, self._options, self._note)

    @contextmanager
    def _errors_name_the_file(self) -> Iterator[None]:
        try:
            yield
        except TableError as error:
            raise TableError(f"{self._path}: {error}") from None
        except OSError as error:
            raise TableError(f"{self._path}: it cannot be read ({error.strerror}).") from None
