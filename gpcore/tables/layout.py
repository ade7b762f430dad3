"""Where the table is among a file's rows: below any titles, above any total, between blanks."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpcore.model.grammar import tidy
from gpcore.tables.cells import UNSAVED, Block, Note, Stored, TableError, count, shorten
from gpcore.tables.samples import ColumnSample, is_figure, is_subheader
from gpcore.tables.words import name_key

Row = tuple[int, list[str]]  # its line in the file, and its cells

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 50
MOST_SUBHEADERS = 3
# The end of a block in Markdown, or of a database client's output.
_CLOSING = re.compile(r"```+|~~~+|\([\d,]+ rows?( affected)?\)|\d+ rows? selected\.")


class TableLayout(NamedTuple):
    header_line: int  # the last, if rows of units or questions follow the names
    header: list[str]  # one cell a column
    doubtful: bool  # whether the header looks like a row of data
    reach: int = 0  # the cells in the header's row, with the empty ones at its end
    last_column: ColumnSample | None = None


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def sample(rows: Iterable[Row]) -> list[Row]:
    """The first rows that hold anything."""
    return list(islice((row for row in rows if not is_blank(row[1])), SAMPLE_ROWS))


def names_all(cells: list[str], expected: Sequence[str]) -> bool:
    return set(map(name_key, expected)) <= set(map(name_key, cells))


def is_headed_by(rows: list[Row], expected: Sequence[str]) -> bool:
    """Whether the row that looks like the header has the `expected` names."""
    return bool(rows) and names_all(rows[_find_header(rows)][1], expected)


def find_layout(
    rows: list[Row], expected: Sequence[str], line_word: str, note: Note
) -> TableLayout:
    """The header is the row that looks like one, unless only another has the `expected` names."""
    if not rows:
        raise TableError("there is no table in it: it is empty.")
    filled, at = _filled(rows), _find_header(rows)
    if not names_all(rows[at][1], expected):
        named = (i for i, (_, row) in enumerate(rows[:MOST_TITLE_ROWS]) if names_all(row, expected))
        # A single name may as well be a word in a title, or a label in a row of data.
        at = next((i for i in named if len(expected) > 1 or _may_be_names(filled, i)), at)
    line, header = rows[at]
    if at:
        note(f"Took {line_word} {line} as the header, and skipped {count(at, line_word)} above it.")
    # Past the last name, a column must be well filled. A stray cell there is a shifted row.
    body = filled[at + 1 :]
    uses = Counter(i for row in body for i in row if i < len(header))
    width = 1 + max([*filled[at], *(i for i in uses if 2 * uses[i] > len(body))])
    figures = sum(map(is_figure, filled[at].values()))
    recurs = any(0 < 2 * len(row.items() & filled[at].items()) <= width for row in body)
    doubtful = recurs or 2 * figures >= len(filled[at])
    data = [row for row in body[MOST_SUBHEADERS:] if row != filled[at]]
    named = (i for i, name in enumerate(header) if names_all([name], expected))
    target = next(named, None) if len(expected) == 1 else None
    for (below, _), row in zip(rows[at + 1 :], body[:MOST_SUBHEADERS], strict=False):
        if body.count(row) > 1 or not is_subheader(row, data, width, target):
            break
        line, example = below, shorten(next(iter(row.values())))
        note(f"Skipped {line_word} {line}, a second row of headings such as {example!r}.")
    return TableLayout(line, header[:width], doubtful, len(header), ColumnSample(body, width - 1))


def _filled(rows: list[Row]) -> list[dict[int, str]]:
    return [{i: cell.strip() for i, cell in enumerate(row) if cell.strip()} for _, row in rows]


def _may_be_names(filled: list[dict[int, str]], at: int) -> bool:
    """Whether a row is wide, and has no figure and no cell that recurs in its column."""
    row, others = filled[at], filled[:at] + filled[at + 1 :]
    return (
        2 * len(row) > max(map(len, filled))
        and not any(map(is_figure, row.values()))
        and not any(row.items() & other.items() for other in others if other != row)
    )


def _find_header(rows: list[Row]) -> int:
    """The first wide row, unless it is a title or a row of group names over a better header."""
    lines, filled = [line for line, _ in rows], _filled(rows)
    sizes = [len(row) for row in filled]
    usual = sorted(sizes)[len(sizes) * 3 // 4]
    best = next(at for at, size in enumerate(sizes) if 2 * size > usual)
    if best and lines[best - 1] == lines[best] - 1 and max(filled[best - 1]) == max(filled[best]):
        is_data = any(map(is_figure, filled[best].values()))
        best -= is_data  # under a header that leaves many columns unnamed
    for at in range(best + 1, min(MOST_TITLE_ROWS, len(filled) - 1)):
        above, below = max(sizes[:at]), filled[at + 1 :]
        set_apart = sizes[at] == above and lines[at] > lines[at - 1] + 1
        commented = all(next(iter(row.values())).startswith("#") for row in filled[:at])
        if sizes[at] > above or set_apart or commented:
            names = filled[at].items()
            if (
                not any(is_figure(cell) for _, cell in names)
                and not any(row.get(i) == cell for row in below for i, cell in names)
                and any(map(is_figure, below[0].values()))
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


class Body:
    """Makes blocks of the rows below the header, without blank rows and repeats of the header."""

    def __init__(
        self, layout: TableLayout, positions: Sequence[int], line_word: str, note: Note
    ) -> None:
        self._layout, self._header, self._positions = layout, layout.header, positions
        self._line_word, self._note = line_word, note
        self._short = self._first_short = self._empty = self._first_empty = 0
        self._strays, self._first_stray = 0, ""

    def block(self, rows: Iterable[Row]) -> Block:
        data = [(line, cells) for line, cells in rows if self._fit(line, cells)]
        columns = {i: [cells[i] for _, cells in data] for i in self._positions}
        stored = None
        if self._line_word == "row":
            stored = {i: np.array([type(c) is Stored for c in columns[i]], bool) for i in columns}
        return Block(
            np.array([line for line, _ in data], np.int64),
            {i: pa.array(cells, pa.large_string()) for i, cells in columns.items()},
            data[-1][1] if data else (),
            stored,
        )

    def finish(self) -> None:
        if self._empty:
            self._note(
                f"Skipped {count(self._empty, 'row')} with every cell empty, first "
                f"{self._line_word} {self._first_empty}."
            )
        if self._strays:
            self._note(
                f"Ignored the cells to the right of the table in {count(self._strays, 'row')}, "
                f"first {self._first_stray}. To read a column, give it a name."
            )
        if self._short:
            self._note(
                f"Found {count(self._short, 'line')} with fewer cells than the header, first line "
                f"{self._first_short}. The cells at the end count as missing."
            )

    def _fit(self, line: int, cells: list[str]) -> bool:
        """Cut or pad the cells to the header's width, and say whether they hold data."""
        width = len(self._header)
        if is_blank(cells):
            if len(cells) >= width:  # perhaps a row of missing values, unlike an empty line
                self._empty, self._first_empty = self._empty + 1, self._first_empty or line
            return False
        if len(cells) == 1 and _CLOSING.fullmatch(cells[0].strip()):
            self._note(f"Skipped {self._line_word} {line}, which closes the table.")
            return False
        if len(cells) > width:
            if not is_blank(cells[width:]):
                self._ignore_stray(line, cells)
            del cells[width:]
            if is_blank(cells):
                return False
        elif len(cells) < width:
            self._short, self._first_short = self._short + 1, self._first_short or line
            cells += [""] * (width - len(cells))
        if cells == self._header and width > 1:
            self._note(f"Skipped {self._line_word} {line}, which repeats the header.")
            return False
        return True

    def _ignore_stray(self, line: int, cells: list[str]) -> None:
        """Count a cell beyond the header, unless it suggests that the row's cells are shifted.

        They may be if the line has an extra separator, or if the cell would suit the last column.
        """
        width, last = len(self._header), self._layout.last_column
        extra = shorten(next(filter(str.strip, cells[width:]))).replace(UNSAVED, "=")
        suits = last and last.admits(cells[width].strip()) and not is_blank(cells[:width])
        if suits or len(cells) > self._layout.reach:
            raise TableError(
                f"{self._line_word} {line} has {extra!r} beyond the header's "
                f"{count(width, 'column')}. Name every column, the first too if it holds row "
                "names, or remove the cell; in a CSV file, put quotes around text that holds "
                "the separator."
            )
        self._strays += 1
        self._first_stray = self._first_stray or f"{extra!r} in {self._line_word} {line}"
