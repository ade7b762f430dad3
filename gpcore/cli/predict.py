"""`gpcore predict`: a row of CSV for each row of a table, a chunk at a time."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpcore.cli import options
from gpcore.cli.terminal import note, tell

if TYPE_CHECKING:
    from gpcore.model.formula import Model
    from gpcore.tables import Table


def predict(
    model_file: options.ModelFile,
    data: options.DataFile,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Copy a column, such as an id. Repeat, or use commas."),
    ] = None,
    reasons: Annotated[
        int | None,
        typer.Option(metavar="N", help="Name the N columns that did most for each prediction."),
    ] = None,
    output: options.Output = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    missing: options.Missing = None,
    encoding: options.Encoding = None,
) -> None:
    """Print CSV with each row's prediction and the probability of each class.

    Only the columns that the formula uses are needed. They are matched by name, and read as `fit`
    read them. The file may be larger than memory.
    """
    from gpcore.cli.predictions_csv import as_cells
    from gpcore.model.file import read_model
    from gpcore.model.reasons import reason_names
    from gpcore.tables.layout import name_columns

    options.check_output(output, data=data, model=model_file)
    whole = read_model(model_file).model
    model = whole.pruned()
    table = open_for(
        whole, data, encoding, sheet=sheet, decimal=decimal, dates=dates, missing=missing or ()
    )
    kept = [table.find(name) for name in options.column_names(keep, table.names)]
    added = ["prediction", *(f"probability_{label}" for label in model.classes)]
    added += [] if reasons is None else reason_names(reasons)
    names = name_columns(added + kept, note)  # a kept column gives way if a name is taken
    header = as_cells(names[len(added) :] + names[: len(added)]).to_pylist()

    blocks = _predictions(model, table, kept, reasons)
    first = list(islice(blocks, 1))  # so that an absent column leaves the output empty
    with options.opened_output(output) as file:
        file.writelines([",".join(header) + "\n", *first])
        file.writelines(blocks)


def open_for(model: "Model", data: Path, encoding: str | None, **how: Any) -> "Table":
    """The table that has the model's columns, in the encoding of its training file by default."""
    from gpcore.tables import Table

    columns = model.encoding.columns
    kept = next((column.reading.encoding for column in columns if column.reading), None)
    names = [column.name for column in model.pruned().encoding.columns or columns]
    table = Table(data, encoding=encoding or kept, expected=names, note=note, **how)
    if kept and not encoding and table.is_text:
        note(f"Read {data} as {kept}, like the training file. If it is not, add --encoding.")
    return table


def _predictions(
    model: "Model", table: "Table", kept: list[str], n_reasons: int | None
) -> Iterator[str]:
    """Blocks of lines. What was odd in the rows is told after the last."""
    from gpcore.cli.predictions_csv import as_cells, as_numbers, lines
    from gpcore.model.doubts import Doubts
    from gpcore.model.reasons import reason_texts, reasons
    from gpcore.tables.cells import count

    labels, doubts = as_cells(list(map(str, model.classes))), Doubts(model)
    texts = as_cells(["", *reason_texts(model)])
    empty = first_empty = 0
    for frame, copied in table.chunks(model.encoding.columns, kept):
        features = doubts.transform(frame)
        probabilities = model.probabilities(features)
        if len(model.classes) == 2:
            predicted = labels.take((probabilities[:, 1] > model.threshold).astype(int))
        else:
            predicted = labels.take(probabilities.argmax(axis=1))
        cells = [*map(as_cells, copied), predicted, *map(as_numbers, probabilities.T)]
        if n_reasons:
            cells += [texts.take(own + 1) for own in reasons(model, features, n_reasons).T]
        yield lines(cells)
        if not frame.empty and len(blank := frame.index[frame.isna().all(axis=1)]):
            empty, first_empty = empty + len(blank), first_empty or blank[0]
    if empty:  # perhaps a footnote, or a row of units
        note(
            f"Predicted {count(empty, 'row')} with no value in any of the model's columns, "
            f"first {table.line_word} {first_empty}."
        )
    for doubt in doubts:
        tell(doubt.message, "Warning" if doubt.alarming else "Note")
