"""`gpcore show` and `gpcore export`, which need only a model file."""

from typing import Annotated

import typer

from gpcore.cli.options import ModelFile, Output, check_output, opened_output
from gpcore.cli.terminal import aligned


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
    output: Output = None,
) -> None:
    """Write a model as SQL, Python, C, a spreadsheet formula, text, LaTeX or sympy."""
    from gpcore.model.export import export as write
    from gpcore.model.file import read_model

    check_output(output, model=model_file)
    text = write(read_model(model_file).model, format.lower(), table=table)
    with opened_output(output) as file:
        print(text.rstrip("\n"), file=file)
