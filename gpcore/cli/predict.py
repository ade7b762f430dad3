"""`gpcore predict`: a row of CSV for each row of a table, a chunk at a time."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

import typer

from gpcore.cli import options
from gpcore.cli.terminal import note, tell

if TYPE_CHECKING:
    import pandas as pd

    from gpcore.datasets.table import Table
    from gpcore.model.formula import Model

_SIGNED_NUMBER = re.compile(r"[-+]([\d.,]+([eE][-+]?\d+)?%?)?")


def predict(
    model_file: options.ModelFile,
    data: options.DataFile,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Copy a column, such as an id. Repeat, or use commas."),
    ] = None,
    output: options.Output = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
) -> None:
    """Print CSV with each row's prediction and the probability of each class.

    Columns are matched by name. The file may be larger than memory.
    """
    from gpcore.datasets.table import Table
    from gpcore.datasets.table.layout import name_columns
    from gpcore.model.file import read_model

    options.check_output(output, data=data, model=model_file)
    model = read_model(model_file).model
    table = Table(data, sheet=sheet, decimal=decimal, dates=dates, note=note)
    kept = [table.find(name) for name in options.column_names(keep, table.names)]
    added = ["prediction", *(f"probability_{label}" for label in model.classes)]
    names = name_columns(added + kept, note)  # a kept column gives way if a name is taken
    header = list(map(as_text, names[len(added) :] + names[: len(added)]))

    rows = chain.from_iterable(_predictions(model, table, kept))
    first = list(islice(rows, 1))  # so that an absent column leaves the output empty
    with options.opened_output(output) as file:
        csv.writer(file, lineterminator="\n").writerows(chain([header], first, rows))


def as_text(cell: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    if "\n" not in cell:
        cell = cell.replace("\r", "\n")  # older csv modules leave it unquoted, splitting the row
    runs = cell.lstrip().startswith(("=", "+", "-", "@")) and not _SIGNED_NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def _predictions(
    model: "Model", table: "Table", kept: list[str]
) -> Iterator[Iterator[Sequence[object]]]:
    labels = [as_text(str(label)) for label in model.classes]
    doubts = _Doubts(model, table.line_word)
    for frame, copied in table.chunks(model.encoding.columns, kept):
        doubts.count(frame)
        probabilities = model.probabilities(model.encoding.transform(frame))
        yield zip(
            *(map(as_text, cells) for cells in copied),
            [labels[index] for index in probabilities.argmax(axis=1)],
            *probabilities.T.tolist(),
            strict=True,
        )
    doubts.warn()


class _Doubts:
    """Counts what gets a prediction but is probably a mistake: an unknown category may be a change
    of spelling, and a row without values may be a footnote or a row of units."""

    def __init__(self, model: "Model", line_word: str) -> None:
        self._line_word, self._empty, self._first_empty = line_word, 0, 0
        columns = model.encoding.columns
        self._known = {c.name: c.categories for c in columns if c.kind == "category"}
        self._rows: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = defaultdict(list)

    def count(self, frame: "pd.DataFrame") -> None:
        if len(empty := frame.index[frame.isna().all(axis=1)]):
            self._empty += len(empty)
            self._first_empty = self._first_empty or empty[0]
        for name, known in self._known.items():
            cells = frame[name].dropna()
            unknown = cells[~cells.isin(known)]
            self._rows[name] += len(unknown)
            self._examples[name] = self._examples[name] or list(unknown.unique()[:3])

    def warn(self) -> None:
        from gpcore.datasets.table.cells import count, listing

        if self._empty:
            tell(
                f"Predicted {count(self._empty, 'row')} with no value in any of the model's "
                f"columns, first {self._line_word} {self._first_empty}.",
                "Warning",
            )
        for name, rows in (+self._rows).items():
            tell(
                f"Column {name!r} has {count(rows, 'cell')} outside the model's categories, such "
                f"as {listing(self._examples[name])}. They count as none of its categories.",
                "Warning",
            )
