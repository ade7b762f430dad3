"""`gpcore show` and `gpcore export`, which need only a model file."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpcore.cli.options import Encoding, ModelFile, Output, Sheet, check_output, opened_output
from gpcore.cli.predict import open_for
from gpcore.cli.terminal import aligned, tell

if TYPE_CHECKING:
    from gpcore.model.encoding import Column
    from gpcore.model.formula import Model
    from gpcore.tables import Table


class DialectName(StrEnum):
    SQLITE = "sqlite"
    DUCKDB = "duckdb"
    POSTGRES = "postgres"


def show(model_file: ModelFile) -> None:
    """Print a model's formula, its classes and the columns that it reads."""
    from gpcore.cli.weights import weights_of
    from gpcore.model.export import export as write
    from gpcore.model.file import read_model
    from gpcore.tables.cells import count, listing

    model, estimator, _ = read_model(model_file)
    used = model.pruned().encoding.columns
    columns = [(column.name, column.kind, _describe(column)) for column in used]
    print(write(model, "text"), end="\n\n")
    if weights := weights_of(model):
        print(weights.as_text(), end="\n\n")
    print(f"{estimator}, {count(model.n_nodes, 'node')}")
    print(f"Classes: {', '.join(map(repr, model.classes))}")
    print(f"Columns:\n{aligned(columns)}")
    if unused := [column.name for column in model.encoding.columns if column not in used]:
        print(f"Not used: {listing(unused)}")


def _describe(column: "Column") -> str:
    """Its categories, and the rules by which it is read."""
    from gpcore.tables.cells import listing

    parts = [listing(list(column.categories), 6)]
    if rules := column.reading:
        parts += [
            "verbatim" * rules.verbatim,
            "decimal comma" * (rules.decimal == "comma"),
            rules.dates or "",
            *(f"in {mark}" for mark in (rules.currency, rules.unit) if mark),
            f"missing if {listing(list(rules.codes), 6)}" if rules.codes else "",
        ]
    return "; ".join(filter(None, parts))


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
    dialect: Annotated[
        DialectName | None,
        typer.Option(help="The database for the SQL. Otherwise, both SQLite and DuckDB."),
    ] = None,
    reasons: Annotated[
        int | None,
        typer.Option(metavar="N", help="The SQL names the N columns that did most for each row."),
    ] = None,
    probability: Annotated[
        bool, typer.Option("--probability", help="The excel formula gives a probability.")
    ] = False,
    like: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="The file whose columns the excel formula refers to."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    output: Output = None,
) -> None:
    """Write a model as SQL, Python, C, a spreadsheet formula, text, LaTeX or sympy."""
    from gpcore.model.export import export as write
    from gpcore.model.file import read_model

    check_output(output, model=model_file, data=like)
    model, format = read_model(model_file).model, format.lower()
    if (like and format != "excel") or ((sheet or encoding) and not like):
        raise ValueError("--like goes with --format excel, and --sheet and --encoding with --like.")
    if (dialect and format != "sql") or (probability and format != "excel"):
        raise ValueError("--dialect goes with --format sql, and --probability with --format excel.")
    if reasons is not None and format != "sql":
        raise ValueError("--reasons goes with --format sql.")
    names = [column.name for column in model.encoding.columns]
    header = _header_of(open_for(model, like, encoding, sheet=sheet), model) if like else None
    text = write(
        model,
        format,
        table=table,
        header=header,
        dialect=dialect and dialect.value,
        probability=probability,
        reasons=reasons,
    )
    with opened_output(output) as file:
        print(text.rstrip("\n"), file=file)
    if format == "excel":
        tell("Paste the formula in row 2 of a free column, and fill down.")
        if not like:
            tell(
                f"It expects, from column A on: {', '.join(map(repr, names))}. "
                "For your own sheet's order, add --like FILE."
            )


def _header_of(table: "Table", model: "Model") -> list[str]:
    """The file's columns in order, with those that the formula uses under the model's names."""
    columns = model.pruned().encoding.columns
    names = [column.name for column in columns]
    ours = dict(zip(table.find_all(columns), names, strict=True))
    return [ours.get(name, name) for name in table.names]
