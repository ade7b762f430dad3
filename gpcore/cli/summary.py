"""What `gpcore fit` prints: the table as it was read, then the formula and its scores."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from gpcore.cli.holdout import Holdout
from gpcore.cli.labelled import WeightedRows
from gpcore.cli.result import Result, by_size, comparison, rare_labels
from gpcore.cli.review import Review
from gpcore.cli.scoring import print_estimates
from gpcore.cli.terminal import aligned, note, tell
from gpcore.evaluation.validation import Validation
from gpcore.model.export.notes import ON_NOTATION
from gpcore.model.export.text import sections
from gpcore.tables.cells import count

MOST_COLUMNS_SHOWN = 200


def tell_reading(data: Path, y: pd.Series, reviewed: Review) -> None:
    sizes = y.value_counts()
    rows = [
        (c.name, c.kind, c.values + (f"; {c.missing:,} missing" if c.missing and c.used else ""))
        for c in reviewed.columns[:MOST_COLUMNS_SHOWN]
    ]
    if hidden := len(reviewed.columns) - len(rows):
        rows.append(("...", "", f"{count(hidden, 'more column')}; --html lists them all"))
    tally = ", ".join(f"{label!r} ({size:,})" for label, size in sizes.items())
    tell(f"Read {count(len(y), 'row')} from {data}:")
    tell(aligned([*rows, (str(y.name), "target", tally)]))
    for warning in reviewed.warnings:
        tell(warning, "Warning")


def tell_classes(data: WeightedRows, holdout: Holdout, is_settled: bool) -> None:
    """Of rare classes. `is_settled` says that an option has set how much they matter."""
    for warning in rare_labels(data, holdout):
        tell(warning, "Warning")
    totals = np.bincount(data.labels, data.weights)
    if not is_settled and totals.max() > 0.9 * totals.sum():
        note("One class has over 90% of the rows. If the rare cases matter, add --balanced.")


def print_result(result: Result) -> None:
    estimator, rows = result.estimator, len(result.data.y)
    lines, notes = sections(estimator.model_)
    notation = [text for text in notes if text in ON_NOTATION.values()]
    how = "as written, on" if result.is_as_written else "fitted on all"
    print(f"\nFormula, {how} {rows:,} rows ({count(estimator.n_nodes_, 'node')}):")
    for block in filter(None, (lines, [text for text in notes if text not in notation])):
        print("", *block, sep="\n")
    if weights := result.weights:
        print(f"\n{weights.as_text()}")
    if result.validation:
        _print_validation(result, result.validation)
    if notation:
        print("\nNotation:", *notation, sep="\n  ")
    sys.stdout.flush()
    for caution in result.cautions():
        tell(caution, "Warning")


def _print_validation(result: Result, validation: Validation) -> None:
    print(f"\n{result.holdout.title}:")
    print_estimates(validation.formula, result.data.classes)
    _print_scores("Beside other models, on the same held-out rows", "", comparison(validation))
    if len(validation.by_size) > 1:
        sizes = {str(size): own for size, own in by_size(validation).items()}
        when = ", before a refit" * bool(validation.term_use)
        _print_scores(f"Held-out scores by size{when}; --size N keeps that formula", "nodes", sizes)
    if use := result.column_use():
        folds, used = validation.formula.n_folds, result.used_columns
        print("\nFolds whose formula used each column:")
        print(
            aligned(
                (name, f"{times} of {folds}", "" if name in used else "not in this formula")
                for name, times in use.items()
            )
        )


def _print_scores(title: str, corner: str, rows: dict[str, dict[str, str]]) -> None:
    header = (corner, *next(iter(rows.values())))
    print(f"\n{title}:")
    print(aligned([header, *((name, *cells.values()) for name, cells in rows.items())]))
