"""Delimited text: its separator, its header, and its rows a stretch of lines at a time."""

import codecs
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from gpcore.tables.cells import Block, Note, TableError, block_cells
from gpcore.tables.layout import (
    SAMPLE_ROWS,
    Body,
    Row,
    TableLayout,
    find_layout,
    names_all,
    sample,
)
from gpcore.tables.samples import is_figure
from gpcore.tables.source import Source
from gpcore.tables.splitting import Splitter

SEPARATORS = "\t;|,"  # a tie goes to the earlier, since commas also occur in numbers
CHARACTERS_A_CELL = 6


def open_text(path: Path, encoding: str | None, expected: Sequence[str], note: Note) -> Source:
    with _opened(path, encoding) as file:
        lines = list(islice(filter(str.strip, file), SAMPLE_ROWS))
        if lines and "\0" in lines[0]:  # decoded, but no text
            raise UnicodeError
    if any(line.lower().startswith("@relation") for line in lines):
        raise TableError("it is an ARFF file, which cannot be read. In Weka, save it as CSV.")
    separator, rows = _split_sample(path, encoding, lines, expected)
    layout = find_layout(rows, expected, "line", note)
    body = [cells for line, cells in rows if line > layout.header_line]
    if _has_row_names(layout, body, separator, quoted=bool(body) and lines[-1].startswith('"')):
        note("The header is one name short, so the first column holds row names, as R writes them.")
        layout = layout._replace(header=["", *layout.header])
    cells_a_line = max(len(layout.header), len(body[0]) if body else 0)

    def blocks(positions: Sequence[int], note: Note) -> Iterator[Block]:
        size = CHARACTERS_A_CELL * block_cells(cells_a_line)
        with _opened(path, encoding) as file:
            splitter, body = Splitter(file, separator), Body(layout, positions, "line", note)
            next((line for line, _ in splitter.rows() if line == layout.header_line), None)
            while text := file.read(size) + file.readline():
                plain = splitter.columns(text, layout.header, cells_a_line, positions)
                yield plain or body.block(splitter.rows(text))
        body.finish()

    return Source(layout, blocks, "line", separator)


@contextmanager
def _opened(path: Path, encoding: str | None) -> Iterator[TextIO]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=_codec(encoding or "utf-8"), newline="") as file:
            yield file
    except UnicodeError:
        raise TableError(
            f"it is not {encoding or 'UTF-8'} text. Name its encoding with --encoding, such as "
            "utf-8, cp1252 (Excel's plain CSV on Western Windows) or utf-16 (its Unicode text)."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TableError(f"it is damaged, cut short or not a gzip file ({error}).") from None


def _codec(encoding: str) -> str:
    """Python's name for the encoding. UTF-8 may always start with a byte-order mark."""
    try:
        "".encode(encoding)  # which, unlike a look-up, refuses a codec that is not for text
    except (LookupError, ValueError):
        raise TableError(
            f"there is no encoding {encoding!r}. Use one of Python's names, such as cp1252."
        ) from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def _split_sample(
    path: Path, encoding: str | None, lines: list[str], expected: Sequence[str]
) -> tuple[str, list[Row]]:
    """The separator and the first rows. One that yields the `expected` names is preferred."""

    def split(separator: str) -> list[Row]:
        with _opened(path, encoding) as file:
            return sample(Splitter(file, separator).rows())

    if lines and (declared := re.match(r'"?sep=(.)"?\1*\s*$', lines[0], re.IGNORECASE)):
        return declared[1], split(declared[1])[1:]
    unquoted = re.sub(r'(?:"[^"]*")+', "q", "".join(lines)).splitlines()
    likeliest = _likeliest_separator(unquoted)
    for separator in dict.fromkeys(likeliest + SEPARATORS) if expected else ():
        with suppress(TableError):
            rows = split(separator)
            if any(names_all(cells, expected) for _, cells in rows):
                return separator, rows
    if _is_spaced(unquoted):
        raise TableError(
            "its columns seem to be separated by spaces. Save it with commas, semicolons or tabs "
            "as the separator."
        )
    return likeliest, split(likeliest)


def _likeliest_separator(lines: list[str]) -> str:
    """The one that splits the most lines alike."""

    def agreement(separator: str) -> int:
        split = [line for line in lines if separator in line]
        if split and split[0] != lines[0] and all(map(is_figure, split)):
            return 0  # one column, of numbers with decimal commas
        tally = Counter(line.count(separator) for line in split)
        return max(tally.values()) if 4 * len(split) > len(lines) or len(split) > 2 else 0

    best = max(SEPARATORS, key=agreement)
    if agreement(best):
        return best
    return "\t" if any("," in line for line in lines) else ","  # a single column


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces split nearly all lines, and nothing else splits any."""
    table = [line for line in lines if not line.startswith(("#", "%"))]
    if len(table) < 2 or "," in table[0]:
        return False
    if re.search(r"[\t;|]|\D,|,\D", "\n".join(table)):  # a comma between digits may be decimal
        return False
    words = Counter(len(line.split()) for line in table[1:])
    return 10 * words[1] < len(table) and len(table[0].split()) > 1


def _has_row_names(
    layout: TableLayout, body: list[list[str]], separator: str, quoted: bool
) -> bool:
    """Whether every row has a cell more than the header, and starts with a name of its own.

    Without quotes or a few rows to go by, the extra cell may come from a stray separator.
    """
    return (
        {len(cells) for cells in body} == {len(layout.header) + 1}
        and len({cells[0] for cells in body}) == len(body)
        and 2 * sum(bool(cells[-1].strip()) for cells in body) > len(body)
        and (quoted or (separator != "," and len(body) > 2))
    )
