"""From the options of `gpcore fit` to an estimator's parameters and a cut-off."""

import math
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpcore.cli.options import column_names

if TYPE_CHECKING:
    from gpcore.cli.labelled import WeightedRows
    from gpcore.tables import Table


class Method(StrEnum):
    GP = "gp"
    VICINAL = "vicinal"
    COEVOLUTION = "coevolution"
    SUBSET = "subset"


class FormName(StrEnum):
    AUTO = "auto"
    RULES = "rules"
    LAW = "law"
    SUM = "sum"
    POINTS = "points"


ESTIMATORS = {
    Method.GP: "GPClassifier",
    Method.VICINAL: "VicinalGPClassifier",
    Method.COEVOLUTION: "CoevolutionGPClassifier",
    Method.SUBSET: "SubsetGPClassifier",
}


def search_settings(
    method: Method, parsimony: float | None, primitives: str | None, max_nodes: int | None
) -> dict[str, Any]:
    """The estimator's parameters, for the options that were given."""
    settings: dict[str, Any] = {"max_nodes": max_nodes} if max_nodes else {}
    if parsimony is not None:
        if method != Method.GP:
            raise ValueError(
                f"--parsimony goes with --method gp. With {method}, cap the size with --max-nodes."
            )
        if not math.isfinite(parsimony):
            raise ValueError(f"--parsimony is a number from 0 up, not {parsimony}.")
        settings["parsimony"] = parsimony
    if primitives is not None:
        from gpcore.estimators.parameters import check_primitives

        settings["primitives"] = _entries(primitives)
        check_primitives(settings["primitives"])
    return settings


def _entries(text: str) -> tuple[str, ...]:
    """Commas outside brackets part them, and so do spaces outside definitions."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += character
    return tuple(e for part in parts for e in ([part.strip()] if "=" in part else part.split()))


def check_method(method: Method, given: dict[str, object]) -> None:
    """Refuse those of the default method's own options that were `given` with another."""
    for option, value in given.items():
        if value and method != Method.GP:
            raise ValueError(f"{option} goes with --method gp, and {method} cannot keep to it.")


def read_formula(path: Path, limits: dict[str, object]) -> str:
    """The text of --formula. `limits` are the options that only a search could keep to."""
    from gpcore.estimators.written.statements import MAX_CHARACTERS, read_statements

    if given := next((option for option, value in limits.items() if value), None):
        raise ValueError(f"--formula is taken as it is written, so {given} cannot apply.")
    if not path.exists():
        raise ValueError(f"--formula takes a text file, and there is no file {str(path)!r}.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    read_statements(text)  # so that a mistake shows before the table is read
    return text


def columns_in(text: str, table: "Table") -> list[str]:
    """Those that a formula names, which it gets even if they look like ids."""
    from gpcore.estimators.written.names import columns_named
    from gpcore.estimators.written.statements import read_statements

    return sorted(columns_named(read_statements(text), table.names))


def speaking_for(text: str, rows: "WeightedRows") -> "WeightedRows":
    """With the class that a formula speaks for as the positive one of two."""
    from gpcore.estimators.written.names import find_class
    from gpcore.estimators.written.statements import blaming, read_statements

    if len(rows.classes) > 2 or not (subject := read_statements(text).subject):
        return rows
    with blaming(subject.line):
        is_second = find_class(subject.text, rows.classes) == 1
    return rows if is_second else replace(rows, classes=rows.classes[::-1])


def directions(
    table: "Table", rows: "WeightedRows", increasing: list[str] | None, decreasing: list[str] | None
) -> dict[str, int]:
    """1 or -1 for each column that the positive class's probability must rise or fall with."""
    columns, found = {column.name: column for column in rows.review.columns}, dict[str, int]()
    for option, given, sign in ("--increasing", increasing, 1), ("--decreasing", decreasing, -1):
        for name in map(table.find, column_names(given, table.names)):
            check_two_classes(option, rows)
            if name not in rows.X:
                why = columns[name].values if name in columns else "the target, or is dropped"
                raise ValueError(f"{option} names column {name!r}, which is {why}.")
            if columns[name].kind == "category":
                raise ValueError(f"{option} needs numbers or dates, but {name!r} holds categories.")
            if found.setdefault(name, sign) != sign:
                raise ValueError(f"column {name!r} cannot be both --increasing and --decreasing.")
    return found


def cut_off(threshold: float | None, cost_ratio: float | None, balanced: bool) -> float | None:
    """The probability above which the positive class is predicted, if either option gives one."""
    if cost_ratio is None:
        if threshold is not None and not 0 < threshold < 1:
            raise ValueError(f"--threshold is a probability above 0 and below 1, not {threshold}.")
        return threshold
    if threshold is not None:
        raise ValueError("--threshold and --cost-ratio both set the cut-off. Choose one.")
    if balanced:
        raise ValueError(
            "--cost-ratio needs true probabilities, and --balanced shifts them towards the rare "
            "class. Leave out --balanced."
        )
    if not 1e-9 <= cost_ratio <= 1e9:
        raise ValueError(f"--cost-ratio is a number from 1e-9 to 1e9, not {cost_ratio}.")
    return 1 / (1 + cost_ratio)


def check_two_classes(option: str, rows: "WeightedRows") -> None:
    if len(rows.classes) > 2:
        raise ValueError(
            f"{option} needs two classes, but column {rows.y.name!r} has {len(rows.classes)}."
        )
