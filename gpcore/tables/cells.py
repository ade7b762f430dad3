"""Cells as a file holds them, before they have a kind, and the reader's limits."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.model.grammar import NUMBER_MARKERS

MAX_COLUMNS = 10_000
MAX_ROWS = 50_000_000  # this and the next hold for a table read whole, not for one read in chunks
MAX_CELLS = 500_000_000
MAX_CLASSES = 100
BLOCK_CELLS = 500_000
MOST_PROBLEMS_SHOWN = 50
UNSAVED = "\0="  # stands for a workbook's formula that has no saved value; XML cannot hold it

Note = Callable[[str], None]  # told of whatever the reader skipped, merged or renamed
Item = TypeVar("Item")
Result = TypeVar("Result")


class TableError(ValueError):
    """A table that cannot be read as it is. The message names the place and the fix."""


class Stored(str):
    """The text of a number that a workbook stores as one, and so has a single reading."""

    __slots__ = ()


class Block(NamedTuple):
    """Consecutive data rows, with the columns that were asked for under their positions."""

    lines: np.ndarray  # where each row is in the file
    columns: dict[int, pa.Array]
    last: Sequence[str] = ()  # the whole last row
    stored: dict[int, np.ndarray] | None = None  # which cells are `Stored`

    def part(self, rows: slice) -> "Block":
        stored = self.stored and {i: flags[rows] for i, flags in self.stored.items()}
        return Block(self.lines[rows], {i: v[rows] for i, v in self.columns.items()}, (), stored)


class Cells(NamedTuple):
    """Part or all of one column. The values are text, unless a Parquet file gave them a type."""

    name: str
    values: pa.Array
    lines: np.ndarray
    line_word: str  # what the file's format calls a line
    stored: np.ndarray | None = None

    @property
    def is_text(self) -> bool:
        return self.values.type == pa.large_string()

    def written(self) -> pa.Array:
        """Each cell as text, and empty where it is null."""
        try:
            return self.values.cast(pa.large_string()).fill_null("")
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            raise TableError(
                f"column {self.name!r} holds {self.values.type}, not numbers, text or dates. "
                "Leave it out with --drop."
            ) from None

    def text(self) -> pa.Array:
        """Each cell without its padding."""
        return pc.utf8_trim_whitespace(self.written())

    def without_gaps(self) -> pa.Array:
        """The text of a column of numbers or dates, and null where a cell is missing."""
        text = self.text()
        return pc.if_else(among(text, NUMBER_MARKERS), None, text)

    def filter(self, rows: np.ndarray) -> "Cells":
        stored = None if self.stored is None else self.stored[rows]
        return self._replace(values=self.values.filter(rows), lines=self.lines[rows], stored=stored)

    def cite(self, row: int) -> str:
        value = shorten(str(self.values[row].as_py()).strip())
        return f"{value!r} ({self.line_word} {self.lines[row]}, column {self.name!r})"


def block_cells(width: int) -> int:
    """More for a wide table, since each column of a block has a fixed cost."""
    return BLOCK_CELLS * max(1, width // 500)


def each(read: Callable[[Item], Result], columns: Iterable[Item]) -> list[Result]:
    """`read` of every column, or else one error that names all those for which it fails."""
    results, problems = [], []
    for column in columns:
        try:
            results.append(read(column))
        except TableError as error:
            problems.append(str(error))
    if len(problems := list(dict.fromkeys(problems))) > 1:
        lines = [f"{len(problems):,} columns need attention.", *problems[:MOST_PROBLEMS_SHOWN]]
        raise TableError("\n  ".join(lines))
    if problems:
        raise TableError(problems[0])
    return results


def matching(text: pa.Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(text, pattern))


def mask(flags: pa.Array) -> np.ndarray:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def among(text: pa.Array, words: tuple[str, ...]) -> np.ndarray:
    """Which cells are one of the lower-case `words`, in any case."""
    return mask(pc.is_in(pc.ascii_lower(text), pa.array(words, text.type)))


def shorten(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: list[str], most: int = 12) -> str:
    shown = ", ".join(repr(shorten(item)) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
