"""An open file of any format: a header, and blocks of rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gpcore.tables.cells import Block, Note, TableError
from gpcore.tables.layout import TableLayout


class Source(NamedTuple):
    """Each call of `blocks` reads the columns at the given positions from the file's start."""

    layout: TableLayout
    blocks: Callable[[Sequence[int], Note], Iterator[Block]]
    line_word: str = "row"
    separator: str | None = None
    typed: bool = False  # whether the file gives each column a type


@contextmanager
def damage_reported(format_name: str) -> Iterator[None]:
    try:
        yield
    except (TableError, MemoryError, PermissionError):
        raise
    except Exception as error:  # the libraries raise a dozen types for a damaged file
        raise TableError(f"it is damaged, locked or not {format_name} ({error}).") from error
