"""Where the table is among a file's rows: below any titles, above any total, between blanks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpcore.datasets.table.cells import BLOCK_CELLS, Block, Note, TableError, count, shorten
from gpcore.datasets.table.words import tidy

Row = tuple[int, list[str]]  # its line in the file, and its cells

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 50
FIGURE = re.compile(r"[\W_]*\d[\d\W_eETZ]*")  # a number or a date, roughly
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)


class Layout(NamedTuple):
    header_line: int
    header: list[str]  # one cell a column


def _is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def sample(rows: Iterable[Row]) -> list[Row]:
    """The first rows that hold anything."""
    return list(islice((row for row in rows if not _is_blank(row[1])), SAMPLE_ROWS))


def find_layout(rows: list[Row], line_word: str, note: Note) -> Layout:
    if not rows:
        raise TableError("there is no table in it: it is empty.")
    filled = [{i: cell.strip() for i, cell in enumerate(row) if cell.strip()} for _, row in rows]
    at = _find_header([line for line, _ in rows], filled)
    line, header = rows[at]
    if at:
        note(f"Took {line_word} {line} as the header, and skipped {count(at, line_word)} above it.")
    # Past the last name, a column must be well filled. A stray cell there is a shifted row.
    body = filled[at + 1 :]
    uses = Counter(i for row in body for i in row if i < len(header))
    width = 1 + max([*filled[at], *(i for i in uses if 2 * uses[i] > len(body))])
    return Layout(line, header[:width])


def _find_header(lines: list[int], filled: list[dict[int, str]]) -> int:
    """The first wide row, unless it is a title or a row of group names over a better header."""
    sizes = [len(row) for row in filled]
    usual = sorted(sizes)[len(sizes) * 3 // 4]
    best = next(at for at, size in enumerate(sizes) if 2 * size > usual)
    if best and lines[best - 1] == lines[best] - 1 and max(filled[best - 1]) == max(filled[best]):
        is_data = any(map(FIGURE.fullmatch, filled[best].values()))
        best -= is_data  # under a header that leaves many columns unnamed
    for at in range(best + 1, min(MOST_TITLE_ROWS, len(filled) - 1)):
        above, below = max(sizes[:at]), filled[at + 1 :]
        set_apart = sizes[at] == above and lines[at] > lines[at - 1] + 1
        commented = all(next(iter(row.values())).startswith("#") for row in filled[:at])
        if sizes[at] > above or set_apart or commented:
            names = filled[at].items()
            if (
                not any(FIGURE.fullmatch(cell) for _, cell in names)
                and not any(row.get(i) == cell for row in below for i, cell in names)
                and any(FIGURE.fullmatch(cell) for cell in below[0].values())
            ):
                return at
        if sizes[at] >= usual > 2:
            break
    return best


def name_columns(header: list[str], note: Note) -> list[str]:
    """Distinct names: `column 3` where there is none, and `age (2)` for a second `age`."""
    given = [tidy(cell) for cell in header]
    taken, names = set(given), dict[str, None]()
    for position, name in enumerate(given, 1):
        if not name or name in names:
            stem, copy = name or f"column {position}", 1
            unique = stem
            while unique in taken:
                copy += 1
                unique = f"{stem} ({copy})"
            if name:
                note(f"Two columns are named {name!r}; the later one is {unique!r} here.")
            taken.add(name := unique)
        names[name] = None
    return list(names)


def blocks(rows: Iterable[Row], layout: Layout, line_word: str, note: Note) -> Iterator[Block]:
    width = len(layout.header)
    body = _data_rows(rows, layout, line_word, note)
    while True:
        lines, flat = [], []
        for line, cells in islice(body, max(1, BLOCK_CELLS // width)):
            lines.append(line)
            flat += cells
        if not lines:
            return
        text = pa.array(flat, pa.large_string())
        columns = [text.take(np.arange(i, len(flat), width)) for i in range(width)]
        yield Block(np.array(lines), columns)


def _data_rows(rows: Iterable[Row], layout: Layout, line_word: str, note: Note) -> Iterator[Row]:
    width, short, first_short = len(layout.header), 0, 0
    held = None  # one row behind, since only the last can be a total
    for line, cells in dropwhile(lambda row: row[0] <= layout.header_line, rows):
        if _is_blank(cells):
            continue
        if len(cells) > width:
            if extra := next(filter(str.strip, cells[width:]), None):
                raise TableError(
                    f"{line_word} {line} has {shorten(extra)!r} beyond the header's "
                    f"{count(width, 'column')}. Name that column, or remove the cell; "
                    "in a CSV file, put quotes around text that holds the separator."
                )
            cells = cells[:width]
        elif len(cells) < width:
            short, first_short = short + 1, first_short or line
            cells = cells + [""] * (width - len(cells))
        if cells == layout.header and width > 1:
            note(f"Skipped {line_word} {line}, which repeats the header.")
            continue
        if held:
            yield held
        held = line, cells
    if held and _is_total(held[1]):
        note(f"Skipped {line_word} {held[0]}, which holds totals.")
    elif held:
        yield held
    if short and line_word == "line":  # a sheet's rows end at their last value
        note(
            f"Found {count(short, 'line')} with fewer cells than the header, first line "
            f"{first_short}. The cells at the end count as missing."
        )


def _is_total(cells: list[str]) -> bool:
    first, *rest = (cell.strip() for cell in cells if cell.strip())
    return bool(_TOTAL.fullmatch(first) and rest) and all(map(FIGURE.fullmatch, rest))
