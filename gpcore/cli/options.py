"""Arguments that several commands share, and the checks on where they write."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TextIO

import typer

from gpcore.files import atomic_path, check_writable

READING = "Reading the file"


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Weighting(StrEnum):
    COUNTS = "counts"
    RELATIVE = "relative"


DataFile = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="A CSV, TSV, xlsx, Parquet or Stata file with a header."),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file from `fit`.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]
Weights = Annotated[str | None, typer.Option(metavar="COLUMN", help="How much each row counts.")]
WeightsAre = Annotated[
    Weighting | None,
    typer.Option(metavar="KIND", help="counts or relative, where the table does not show it."),
]
Sheet = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The sheet of an xlsx file. Otherwise, the first with the columns.",
        rich_help_panel=READING,
    ),
]
Decimal = Annotated[
    DecimalMark | None,
    typer.Option(help="How this file writes 1.234.", rich_help_panel=READING),
]
Dates = Annotated[
    DateOrder | None,
    typer.Option(help="How this file writes 01/02/2024.", rich_help_panel=READING),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The encoding of a text file that is not UTF-8, such as cp1252.",
        rich_help_panel=READING,
    ),
]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CODE",
        help='A code for "no record", such as -9999, or age=99 for one column. Repeat for more.',
        rich_help_panel=READING,
    ),
]


def column_names(given: list[str] | None, known: list[str]) -> list[str]:
    """Names from a repeated option. Commas separate them, unless a column has the whole name."""
    from gpcore.tables.words import match_name

    return [
        name.strip()
        for value in given or []
        for name in ([value] if match_name(value, known) else value.split(","))
    ]


def check_output(path: Path | None, **others: Path | None) -> None:
    """Fail before the work, not after it. `others` are files that it must not replace."""
    if path is None:
        return
    target = path.resolve()
    for role, other in others.items():
        if other and (
            target == other.resolve() or (path.exists() and other.exists() and path.samefile(other))
        ):
            raise ValueError(f"Cannot write {path}: it is the {role} file. Choose another name.")
    check_writable(path)
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".parquet", ".pq"):
        raise ValueError(f"Cannot write {path}: the output is text, not {path.suffix}.")


@contextmanager
def opened_output(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that appears only once it is whole."""
    if path is None:
        yield sys.stdout
        return
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        yield file
