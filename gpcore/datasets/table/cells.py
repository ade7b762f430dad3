"""Cells as a file holds them, before they have a kind, and the reader's limits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MAX_COLUMNS = 10_000
MAX_ROWS = 50_000_000  # this and the next hold for a table read whole, not for one read in chunks
MAX_CELLS = 500_000_000
MAX_CLASSES = 100
BLOCK_CELLS = 500_000

MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n")
# A dash can be a category, as in +/-, but among numbers or dates it stands for a gap.
GAPS = (*MISSING, "-", "--", "–", "—", ".", "nat")

Note = Callable[[str], None]  # told of whatever the reader skipped, merged or renamed


class TableError(ValueError):
    """A table that cannot be read as it is. The message names the place and the fix."""


class Block(NamedTuple):
    """Consecutive data rows: where each is in the file, and an array for each column."""

    lines: np.ndarray
    columns: list[pa.Array]


class Cells(NamedTuple):
    """Part or all of one column. The values are text, unless a Parquet file gave them a type."""

    name: str
    values: pa.Array
    lines: np.ndarray
    line_word: str  # what the file's format calls a line

    @property
    def is_text(self) -> bool:
        return self.values.type == pa.large_string()

    def text(self) -> pa.Array:
        """Each cell without its padding, and empty where it is null."""
        try:
            text = self.values.cast(pa.large_string())
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            raise TableError(
                f"column {self.name!r} holds {self.values.type}, not numbers, text or dates. "
                "Leave it out with --drop."
            ) from None
        return pc.utf8_trim_whitespace(text.fill_null(""))

    def cite(self, row: int) -> str:
        value = shorten(str(self.values[row].as_py()).strip())
        return f"{value!r} ({self.line_word} {self.lines[row]}, column {self.name!r})"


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
