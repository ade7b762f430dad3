"""What `gpcore fit` prints: the table as it was read, then the formula and its scores."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from gpcore.cli.holdout import Holdout
from gpcore.cli.labelled import WeightedRows
from gpcore.cli.result import Result, comparison, rare_labels, shown
from gpcore.cli.review import Review
from gpcore.cli.terminal import aligned, note, tell
from gpcore.evaluation.validation import Validation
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
    print(f"\nFormula, fitted on all {rows:,} rows ({count(estimator.n_nodes_, 'node')}):\n")
    print(estimator.export("text"), end="\n\n")
    if result.validation:
        _print_validation(result, result.validation)
    sys.stdout.flush()
    for caution in result.cautions():
        tell(caution, "Warning")


def _print_validation(result: Result, validation: Validation) -> None:
    scores = validation.formula.accuracies()
    lines = [
        (s.name, f"{s.value:.1%}", f"{s.low:.1%} to {s.high:.1%}", f"{s.baseline:.1%}")
        for s in scores
    ]
    print(f"{result.holdout.title}:")
    print(aligned([("", "Formula", "95% interval", "Majority-class baseline"), *lines]))
    _print_scores("Beside other models, on the same held-out rows", "", comparison(validation))
    if len(validation.by_size) > 1:
        sizes = {str(size): shown(own) for size, own in validation.by_size.items()}
        _print_scores("Held-out scores by size; --size N keeps that formula", "nodes", sizes)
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
