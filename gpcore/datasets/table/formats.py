"""Delimited text, Excel workbooks and Parquet, each opened as a header and blocks of rows."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gpcore.datasets.table import layout
from gpcore.datasets.table.cells import BLOCK_CELLS, Block, Note, TableError, listing
from gpcore.datasets.table.layout import Row
from gpcore.datasets.table.words import match_name, suggest

SEPARATORS = "\t;|,"  # a tie goes to the earlier, since commas also occur in numbers
_WORKBOOKS = (".xlsx", ".xlsm")
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".zip", ".gz", ".pdf")


class Source(NamedTuple):
    header: list[str]
    blocks: Callable[[Note], Iterator[Block]]  # each call reads the file from its start
    line_word: str = "row"
    separator: str | None = None


def open_source(path: Path, sheet: str | None, decimal: str | None, note: Note) -> Source:
    suffix = path.suffix.lower()
    if not path.exists():
        raise TableError("there is no such file.")
    if not path.is_file():
        raise TableError("this is a folder or a pipe, and a table must be a file.")
    if suffix in _UNSUPPORTED:
        raise TableError(f"{suffix} files cannot be read. Save it as CSV, TSV, xlsx or Parquet.")
    if suffix in _WORKBOOKS:
        # Stored numbers are spelled to agree with those that were typed as text.
        point = "," if decimal == "comma" else "."
        rows = partial(_sheet_rows, path, _choose_sheet(path, sheet, note), point)
        return _from_rows(rows, "row", None, note)
    if sheet is not None:
        raise TableError("only an xlsx file has sheets to choose from.")
    if suffix in (".parquet", ".pq"):
        return _open_parquet(path)
    separator, skip = _find_separator(path)
    return _from_rows(partial(_text_rows, path, separator, skip), "line", separator, note)


def _from_rows(
    rows: Callable[[], Iterable[Row]], line_word: str, separator: str | None, note: Note
) -> Source:
    found = layout.find_layout(layout.sample(rows()), line_word, note)
    return Source(
        found.header,
        lambda tell: layout.blocks(rows(), found, line_word, tell),
        line_word,
        separator,
    )


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from file
    except UnicodeDecodeError:
        raise TableError(
            "it is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8') or as xlsx."
        ) from None


def _find_separator(path: Path) -> tuple[str, int]:
    """The separator that splits the most lines alike, and how many lines only declare it."""
    lines = list(islice(filter(str.strip, _lines(path)), layout.SAMPLE_ROWS))
    if lines and (declared := re.match(r'"?sep=(.)"?\1*\s*$', lines[0], re.IGNORECASE)):
        return declared[1], 1
    unquoted = re.sub(r'"[^"]*"', "q", "".join(lines)).splitlines()

    def agreement(separator: str) -> int:
        split = [line for line in unquoted if separator in line]
        if split and split[0] != unquoted[0] and all(map(layout.FIGURE.fullmatch, split)):
            return 0  # one column, of numbers with decimal commas
        tally = Counter(line.count(separator) for line in split)
        return max(tally.values()) if 4 * len(split) > len(unquoted) or len(split) > 2 else 0

    best = max(SEPARATORS, key=agreement)
    if agreement(best):
        return best, 0
    return ("\t" if any("," in line for line in unquoted) else ","), 0  # a single column


def _text_rows(path: Path, separator: str, skip: int) -> Iterator[Row]:
    latest = ""

    def lines() -> Iterator[str]:
        nonlocal latest
        for text in _lines(path):
            latest = text
            yield text

    # Strict, or an unclosed quote would swallow the rows below it.
    split = partial(csv.reader, delimiter=separator, skipinitialspace=True, strict=True)
    reader = split(lines())
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(latest) > csv.field_size_limit():
                limit = f"{csv.field_size_limit():,} characters"
                raise TableError(f"a cell on line {line} is over the limit of {limit}.") from None
            unpadded = re.sub(rf'" +(?={re.escape(separator)}|\s*$)', '"', latest)
            try:
                (cells,) = split([unpadded] if reader.line_num == line else [])
            except (csv.Error, ValueError):
                raise TableError(
                    f"a quote on line {line} is not closed at the end of its cell. Close it, "
                    "and write a quote inside a cell twice."
                ) from None
        if skip and cells:
            skip -= 1
        else:
            yield line, cells


@contextmanager
def _damage_reported(format_name: str) -> Iterator[None]:
    try:
        yield
    except (TableError, MemoryError, PermissionError):
        raise
    except Exception as error:  # the libraries raise a dozen types for a damaged file
        raise TableError(f"it is damaged, locked or not {format_name} ({error}).") from error


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    # Its warnings are about styles and extensions, which hold no data.
    warnings.filterwarnings("ignore", module="openpyxl")
    with path.open("rb") as file, _damage_reported("an xlsx workbook"):
        yield openpyxl.load_workbook(file, read_only=True, data_only=True)


def _choose_sheet(path: Path, wanted: str | None, note: Note) -> str:
    """The sheet asked for, or else the first visible one that holds a table."""
    with _workbook(path) as book:
        names = [sheet.title for sheet in book.worksheets]
        if wanted is not None:
            if name := match_name(str(wanted), names):
                return name
            raise TableError(f"there is no sheet {wanted!r}. {suggest(str(wanted), names)}")
        tables = [
            sheet.title
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
            and sum(sum(map(bool, row)) > 1 for _, row in layout.sample(_rows_of(sheet))) > 1
        ]
    if len(tables) > 1:
        note(f"Read the sheet {tables[0]!r}. --sheet chooses another: {listing(tables[1:])}.")
    return (tables or names)[0]


def _sheet_rows(path: Path, name: str, point: str) -> Iterator[Row]:
    with _workbook(path) as book:
        yield from _rows_of(book[name], point)


def _rows_of(sheet: Any, point: str = ".") -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record a wrong size
    width = 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = [_cell_text(cell, point) for cell in row]
        width = max(width, len(cells))
        yield line, cells + [""] * (width - len(cells))


def _cell_text(cell: Any, point: str) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return str(value).removesuffix(" 00:00:00")
    text = repr(value).removesuffix(".0")
    if text.isdigit() and set(cell.number_format) == {"0"}:
        return text.zfill(len(cell.number_format))  # a postcode, as the sheet shows it
    if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
        text += "0"  # a fourth decimal says that this point cannot be a thousands separator
    return text.replace(".", point)


def _open_parquet(path: Path) -> Source:
    import pyarrow.parquet as pq

    with _damage_reported("a Parquet file"):
        names = pq.read_schema(path).names
    kept = [i for i, name in enumerate(names) if not name.startswith("__index_level_")]
    if not kept:
        raise TableError("there is no table in it: it has no columns.")

    def blocks(note: Note) -> Iterator[Block]:
        start = 1
        with _damage_reported("a Parquet file"), pq.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(max(1, BLOCK_CELLS // len(names))):
                columns = [_plain(batch.column(i)) for i in kept]
                yield Block(np.arange(start, start + len(batch)), columns)
                start += len(batch)

    return Source([names[i] for i in kept], blocks)


def _plain(values: pa.Array) -> pa.Array:
    """Every type of string as one type, and decimals as numbers."""
    if values.type in (pa.string(), pa.string_view()):
        return values.cast(pa.large_string())
    if pa.types.is_decimal(values.type):
        return values.cast(pa.string()).cast(pa.float64())
    return values
