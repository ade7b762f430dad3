"""Excel workbooks, whose values calamine reads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import chain, dropwhile, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gpcore.tables.cells import Block, Note, Stored, TableError, block_cells, count, listing
from gpcore.tables.layout import Body, Row, find_layout, is_headed_by, names_all, sample
from gpcore.tables.sheet_xml import SheetXml
from gpcore.tables.source import Source, damage_reported
from gpcore.tables.words import match_name, suggest


class Sheet(NamedTuple):
    name: str
    cells: Any  # calamine's
    shown: dict[int, dict[int, str]]
    first_rows: list[Row]


def open_workbook(path: Path, wanted: str | None, expected: Sequence[str], note: Note) -> Source:
    with damage_reported("an xlsx workbook"), ZipFile(path) as archive, path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        tables, rest = _candidates(book, archive, wanted)
        name, sheet, shown, first_rows = _choose_sheet(book, archive, tables + rest, expected)
    if others := [other for other in tables if other != name]:
        note(f"Read the sheet {name!r}. --sheet chooses another: {listing(others)}.")
    layout = find_layout(first_rows, expected, "row", note)
    merged = [top for (top, _), _ in sheet.merged_cell_ranges or () if top >= layout.header_line]
    if merged:
        note(
            f"Read {count(len(merged), 'range')} of merged cells as the same value in each cell, "
            f"first in row {min(merged) + 1}."
        )

    def blocks(positions: Sequence[int], note: Note) -> Iterator[Block]:
        body, start = Body(layout, positions, "row", note), layout.header_line
        rows = dropwhile(lambda row: row[0] <= start, _rows(sheet, shown, start))
        while some := list(islice(rows, max(1, block_cells(sheet.width) // sheet.width))):
            yield body.block(some)
        body.finish()

    return Source(layout, blocks)


def _choose_sheet(book: Any, archive: ZipFile, names: list[str], expected: Sequence[str]) -> Sheet:
    """The first with the `expected` names in its header, or else in any row, or else the first.

    The header comes first because a sheet that describes the columns has their names in its rows.
    """
    fallback = []
    for name in names:
        shown = SheetXml(archive, name).shown_cells()
        cells = book.get_sheet_by_name(name)
        sheet = Sheet(name, cells, shown, sample(_rows(cells, shown, None)))
        if is_headed_by(sheet.first_rows, expected):
            return sheet
        fallback.append(sheet)
    return max(fallback, key=lambda s: any(names_all(row, expected) for _, row in s.first_rows))


def _candidates(book: Any, archive: ZipFile, wanted: str | None) -> tuple[list[str], list[str]]:
    """The sheet asked for, or else the visible ones: those with a table, and those with a list."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        if name := match_name(str(wanted), names):
            return [name], []
        raise TableError(f"there is no sheet {wanted!r}. {suggest(str(wanted), names)}")
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    widths = {name: SheetXml(archive, name).row_widths() for name in visible}
    tables = [name for name in visible if sum(width > 1 for width in widths[name]) > 1]
    lists = [name for name in visible if name not in tables and widths[name]]
    return tables, lists if tables or lists else (visible or names)[:1]


def _rows(sheet: Any, shown: dict[int, dict[int, str]], header_line: int | None) -> Iterator[Row]:
    """The rows from A1 on, with each merged cell's value repeated in the rows that it covers.

    Below the header it is repeated in its columns too, unless it is alone in its row like a title.
    """
    if sheet.end is None:
        return
    valued = sheet.end[1] + 1  # formulas without a value may lie beyond the last that has one
    width = max([valued, *(max(row) + 1 for row in shown.values())])
    height = max([sheet.end[0], *shown]) + 1
    starts = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left < width:
            starts[top].append((left, min(right + 1, width), bottom))
    covering: list[tuple[int, list[str], int]] = []
    for index, values in zip(range(height), chain(sheet.iter_rows(), repeat(())), strict=False):
        cells = [""] * (valued - len(values)) + list(map(_text, values)) + [""] * (width - valued)
        for position, text in shown.get(index, {}).items():
            cells[position] = text
        for left, stop, bottom in starts.get(index, ()):
            below = header_line is not None and index >= header_line
            across = below and (bool(covering) or sum(map(bool, cells)) > 1)
            covering.append((left, [cells[left]] * (stop - left if across else 1), bottom))
        for left, copies, _ in covering:
            cells[left : left + len(copies)] = copies
        covering = [merge for merge in covering if merge[2] > index]
        yield index + 1, cells


def _text(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) in (int, float):
        return Stored(repr(value).removesuffix(".0"))
    if type(value) is bool:
        return Stored(str(value).upper())
    if type(value) is timedelta:  # as a sheet shows it, with the days counted in the hours
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value.days < 0)}{hours}{str(rest).removeprefix('0')}"
    return str(value).removesuffix(" 00:00:00")
