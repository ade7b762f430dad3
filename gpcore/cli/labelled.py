"""The labelled rows of `gpcore fit`: its table, any test file, and the columns set aside."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpcore.cli import options
from gpcore.cli.review import Review, review
from gpcore.cli.terminal import note
from gpcore.model.encoding import LARGEST_INPUT
from gpcore.model.formula import Model
from gpcore.model.reading import Reading
from gpcore.tables import Table
from gpcore.tables.alike import read_alike
from gpcore.tables.cells import count
from gpcore.tables.codes import undeclared_codes
from gpcore.tables.identifiers import identifiers, is_named_as_id, may_be_id
from gpcore.tables.words import match_name, suggest


@dataclass(frozen=True)
class WeightedRows:
    """Rows with a label and a weight above zero.

    The search sees columns by name, so that moving one in the file cannot change the formula,
    and classes as indices, so that --positive can set their order.
    """

    X: pd.DataFrame  # the columns that the formula may use, sorted by name
    y: pd.Series
    aside: dict[str, pd.Series]  # by the option that names the column, such as "--group"
    ids: pd.DataFrame  # the columns that are left out as ids
    suspects: list[str]  # the columns of `X` that may be ids all the same
    classes: list[Any]
    positive: int | None
    readings: dict[str, Reading]
    review: Review

    @property
    def labels(self) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(self.y)

    @property
    def weights(self) -> np.ndarray:
        weights = self.aside.get("--weights")
        return np.ones(len(self.y)) if weights is None else weights.to_numpy()

    def in_users_terms(self, model: Model) -> Model:
        """With the labels for its classes, and its columns in the file's order with their rules."""
        used = (column.name for column in self.review.columns if column.used)
        place = {name: position for position, name in enumerate(used)}
        columns, features = model.encoding.columns, model.encoding.features
        ruled = [column.read_by(self.readings[column.name]) for column in columns]
        encoding = replace(
            model.encoding,
            columns=tuple(sorted(ruled, key=lambda column: place[column.name])),
            features=tuple(replace(f, column=place[columns[f.column].name]) for f in features),
        )
        return replace(model, encoding=encoding, classes=tuple(self.classes))


def read_training(
    table: Table,
    target: str,
    positive: str | None,
    aside: Mapping[str, str | None],
    *lists: list[str] | None,
) -> WeightedRows:
    """`lists` are the values of --drop, --categorical, --verbatim and --use."""
    dropped, forced, exact, wanted = (
        {table.find(name) for name in options.column_names(given, table.names)} for given in lists
    )
    roles = {option: table.find(name) for option, name in aside.items() if name is not None}
    taken = {table.find(target): "--target"}
    for option, name in roles.items():
        if taken.setdefault(name, option) != option:
            raise ValueError(f"{taken[name]} and {option} cannot both be column {name!r}.")
    forced |= {roles["--group"]} if "--group" in roles else set()
    dropped -= set(taken)
    unused = set(filter(is_named_as_id, dropped))  # their rows are still held out together
    X, y, readings = table.read_labelled(
        target,
        drop=dropped - unused,
        categorical=forced,
        verbatim=exact | unused,
        use={*wanted, *roles.values()},
    )
    if absent := [name for name in roles.values() if name not in X]:
        raise ValueError(f"column {absent[0]!r} is empty.")
    if "--weights" in roles:
        X, y = _with_weight(X, y, roles["--weights"])
    for option, name in roles.items():
        _check_filled(X[name], option)
    classes, chosen = _order_classes(y, positive)
    ids = identifiers(X, asked=set(X.columns) - unused)
    reviewed = review(
        X.drop(columns=list(unused), errors="ignore"),
        y,
        {*forced, *exact, *wanted},
        {n: o for o, n in roles.items()},
    )
    names = [column.name for column in reviewed.columns if column.used]
    reviewed.warnings.extend(undeclared_codes(X[names], "--missing"))
    names.sort(key=lambda name: (name.casefold().replace("_", " "), name))
    columns = {option: X[name] for option, name in roles.items()}
    ids += [column.name for column in reviewed.columns if column.is_id]
    suspects = [n for n in names if n not in forced | wanted and may_be_id(n, X[n])]
    return WeightedRows(X[names], y, columns, X[ids], suspects, classes, chosen, readings, reviewed)


def read_test(path: Path, training: WeightedRows, **how: Any) -> WeightedRows:
    """Another file's rows, read by the rules of the training table. `how` is for `Table`."""
    weights = training.aside.get("--weights")
    names = Table(path, expected=list(training.X), note=lambda _: None, **how).names
    ids = [name for name in training.ids if name in names]  # which a test file need not have
    as_text = pd.DataFrame("", training.X.index, ids, "category")
    known = pd.concat([training.X, weights, as_text], axis=1)
    readings = training.readings | dict.fromkeys(ids, Reading(verbatim=True))
    X, y = read_alike(path, known, training.y, readings, note, **how)
    try:
        aside = {}
        if weights is not None:
            X, y = _with_weight(X, y, str(weights.name))
            aside["--weights"] = X[weights.name]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return replace(training, X=X[training.X.columns], y=y, aside=aside, ids=X[ids])


def _with_weight(X: pd.DataFrame, y: pd.Series, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The rows whose weight is above zero."""
    _check_filled(X[name], "--weights")
    if X[name].dtype.kind != "f":
        raise ValueError(f"--weights needs numbers, but column {name!r} holds {X[name].iloc[0]!r}.")
    weights = X[name].to_numpy()
    if len(odd := weights[(weights < 0) | (weights > LARGEST_INPUT)]):
        raise ValueError(
            f"--weights needs numbers from 0 to {LARGEST_INPUT:g}, but column {name!r} holds "
            f"{odd[0]:g}."
        )
    if not weights.any():
        raise ValueError(f"--weights: column {name!r} is zero in every row.")
    if weights.all():
        return X, y
    note(f"Skipped {count(int((weights == 0).sum()), 'row')} with a weight of zero.")
    return X[weights > 0], y[weights > 0]


def _check_filled(cells: pd.Series, option: str) -> None:
    if missing := int(cells.isna().sum()):
        raise ValueError(
            f"{option} needs a value in every row, but column {cells.name!r} has none in "
            f"{count(missing, 'row')}. Fill in or remove such rows."
        )


def _order_classes(y: pd.Series, positive: str | None) -> tuple[list[Any], int | None]:
    """The classes, and the positive one's position. A formula for two speaks for the second."""
    classes = sorted(y.unique().tolist(), key=lambda c: c.casefold() if isinstance(c, str) else c)
    if len(classes) < 2:
        raise ValueError(f"column {y.name!r} has only one class, {classes[0]!r}. A fit needs two.")
    if positive is None:
        return classes, 1 if len(classes) == 2 else None
    names = list(map(str, classes))
    if (name := match_name(positive, names)) is None:
        raise ValueError(f"column {y.name!r} has no label {positive!r}. {suggest(positive, names)}")
    position = names.index(name)
    return (
        ([classes[1 - position], classes[position]], 1) if len(names) == 2 else (classes, position)
    )
