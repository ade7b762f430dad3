"""Messages, tables and progress. Users' text is never read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer

_COLOURS = {"Error": "red", "Warning": "yellow", "Note": "cyan"}


def tell(message: str, level: str | None = None) -> None:
    """To standard error, unwrapped, so that a log can be searched."""
    prefix = typer.style(f"{level}: ", _COLOURS[level], bold=True) if level else ""
    typer.echo(prefix + message, file=sys.stderr)


def note(message: str) -> None:
    tell(message, "Note")


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Rows as indented lines, with their cells in columns."""
    from rich.cells import cell_len, set_cell_size

    table = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  " + "  ".join(map(set_cell_size, row, widths)).rstrip() for row in table)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. Only a terminal shows anything."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    if not sys.stderr.isatty():
        yield lambda done: None
        return
    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1)
        yield lambda done: bar.update(task, completed=done)
