"""`gpcore show` and `gpcore export`, which need only a model file."""

from pathlib import Path
from typing import Annotated

import typer

from gpcore.cli.options import ModelFile, Output, Sheet, check_output, opened_output
from gpcore.cli.terminal import aligned, note, tell


def show(model_file: ModelFile) -> None:
    """Print a model's formula, its classes and the columns that it reads."""
    from gpcore.datasets.table.cells import count, listing
    from gpcore.model.export import export as write
    from gpcore.model.file import read_model

    model, estimator, _ = read_model(model_file)
    columns = [(c.name, c.kind, listing(list(c.categories), 6)) for c in model.encoding.columns]
    print(write(model, "text"), end="\n\n")
    print(f"{estimator}, {count(model.n_nodes, 'node')}")
    print(f"Classes: {', '.join(map(repr, model.classes))}")
    print(f"Columns:\n{aligned(columns)}")


def export(
    model_file: ModelFile,
    format: Annotated[
        str,
        typer.Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="To run, exactly: sql, python, c or excel. To read: text, latex or sympy.",
        ),
    ] = "text",
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table that the SQL reads.")
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="The file whose columns the excel formula refers to."),
    ] = None,
    sheet: Sheet = None,
    output: Output = None,
) -> None:
    """Write a model as SQL, Python, C, a spreadsheet formula, text, LaTeX or sympy."""
    from gpcore.model.export import export as write
    from gpcore.model.file import read_model

    check_output(output, model=model_file, data=like)
    model, format = read_model(model_file).model, format.lower()
    if (like and format != "excel") or (sheet and not like):
        raise ValueError("--like goes with --format excel, and --sheet with --like.")
    names = [column.name for column in model.encoding.columns]
    header = _header_of(like, sheet, names) if like else None
    text = write(model, format, table=table, header=header)
    with opened_output(output) as file:
        print(text.rstrip("\n"), file=file)
    if format == "excel":
        tell("Paste the formula in row 2 of a free column, and fill down.")
        if not like:
            tell(
                f"It expects, from column A on: {', '.join(map(repr, names))}. "
                "For your own sheet's order, add --like FILE."
            )


def _header_of(data: Path, sheet: str | None, names: list[str]) -> list[str]:
    """The file's columns in order, with the model's under the model's own `names`."""
    from gpcore.datasets.table import Table

    table = Table(data, sheet=sheet, note=note)
    ours = dict(zip(table.find_all(names), names, strict=True))
    return [ours.get(name, name) for name in table.names]
