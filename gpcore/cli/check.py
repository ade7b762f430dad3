"""`gpcore check`: whether a saved model still suits new rows."""

from pathlib import Path
from typing import Annotated

import typer

from gpcore.cli import options
from gpcore.cli.predict import open_for
from gpcore.cli.terminal import tell

MOVED = 3  # the exit status


def check(
    model_file: options.ModelFile,
    data: options.DataFile,
    target: Annotated[
        str | None,
        typer.Option("--target", "-t", metavar="COLUMN", help="The labels, to score the model."),
    ] = None,
    weights: options.Weights = None,
    weighting: options.WeightsAre = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the findings as JSON.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the findings as a page.")
    ] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    missing: options.Missing = None,
    encoding: options.Encoding = None,
) -> None:
    """Compare new rows with a model's training rows, and score it on them if they have labels.

    Exits with status 3 if something has moved enough to matter. The file may be larger than memory.
    """
    from gpcore.cli.checkup import as_json, examine, print_checkup
    from gpcore.cli.new_rows import count_rows
    from gpcore.model.file import read_model

    options.check_output(json, data=data, model=model_file)
    options.check_output(html, data=data, model=model_file, JSON=json)
    if weighting and not weights:
        raise ValueError("--weighting says what --weights holds, so it needs that too.")
    model = read_model(model_file).model
    if not target and not any(column.profile for column in model.encoding.columns):
        raise ValueError(
            f"{model_file} is from a release that did not describe the training rows, so there is "
            "nothing to compare with. Fit the model again, or add --target to score it."
        )
    table = open_for(
        model, data, encoding, sheet=sheet, decimal=decimal, dates=dates, missing=missing or ()
    )
    rows = count_rows(model, table, target, weights, weighting and weighting.value)
    if not rows.size:
        raise ValueError(f"{data}: it has no rows to check.")
    checkup = examine(model, rows, model_file, data)

    if json:
        with options.opened_output(json) as file:
            file.write(as_json(checkup))
    if html:
        from gpcore.cli.page import render_check

        with options.opened_output(html) as file:
            file.write(render_check(checkup))
    print_checkup(checkup)
    for path in filter(None, (json, html)):
        tell(f"Wrote {path}.")
    if checkup.alarms:
        raise typer.Exit(MOVED)
