"""Preparing a user's own table."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from gpcore.study.prepare.file import POOL, TEST, Prepared, prepare
from gpcore.tables import Table
from gpcore.tables.alike import read_alike
from gpcore.tables.cells import count
from gpcore.tables.codes import undeclared_codes
from gpcore.tables.identifiers import identifiers

_LOG = logging.getLogger(__name__)


def prepare_file(file: dict[str, Any], checksum: str) -> Prepared:
    """`file` is the data set's entry in the study file."""
    path, target = file["path"], file["target"]
    how = {key: file[key] for key in ("sheet", "decimal", "dates", "encoding") if key in file}
    codes = file.get("missing", [])
    missing = map(str, codes if isinstance(codes, list) else [codes])
    table = Table(path, missing=missing, expected=[target], **how)
    drop, categorical, verbatim, use = (
        [table.find(name) for name in file.get(key, ())]
        for key in ("drop", "categorical", "verbatim", "use")
    )
    group = [table.find(file["group"])] if "group" in file else []
    X, y, readings = table.read_labelled(
        target, drop={*drop} - {*group}, categorical=categorical + group, verbatim=verbatim, use=use
    )
    groups = _take_groups(X, group[0], path) if group else None
    ids = identifiers(X, asked={*categorical, *verbatim, *use})
    for name in ids if len(ids) < X.shape[1] else ():
        repeats = groups is None and X[name].dropna().duplicated().any()
        advice = " It repeats, so `group` should name it." if repeats else ""
        _LOG.warning(
            f"Left out {name!r} of {path}, which looks like an id. `use` keeps it.{advice}"
        )
        del X[name]
    for warning in undeclared_codes(X, "`missing`"):
        _LOG.warning(f"{path}: {warning}")
    classes = sorted(map(str, y.unique()))
    if len(classes) < 2:
        raise ValueError(f"The column {target!r} of {path} must hold two classes or more.")
    positive = None
    if "positive" in file:
        matches = [name for name in classes if name.casefold() == str(file["positive"]).casefold()]
        if not matches or len(classes) > 2:
            raise ValueError(
                f"`positive: {file['positive']}` must name one of two classes, but the column "
                f"{target!r} of {path} holds {', '.join(classes[:20])}."
            )
        positive = matches[0]
    part, share = np.full(len(X), POOL), file.get("split", 0.5)
    if "test" in file:
        X_test, y_test = read_alike(file["test"], X, y, readings, _LOG.warning, **how)
        part, share = np.r_[part, np.full(len(X_test), TEST)], None
        groups = groups if groups is None else np.r_[groups, np.full(len(X_test), -1)]
        text = dict.fromkeys(X.select_dtypes("category"), "category")
        X, y = pd.concat([X, X_test]).astype(text), pd.concat([y, y_test])
    return prepare(X, y, part, share, positive, checksum, groups)


def _take_groups(X: pd.DataFrame, name: str, path: str) -> np.ndarray:
    """Remove the column of groups from `X`, and number them."""
    if name not in X or X.shape[1] == 1:
        raise ValueError(f"`group: {name}` must name a column of {path} beside the attributes.")
    groups, names = pd.factorize(X.pop(name))
    if missing := int((groups < 0).sum()):
        raise ValueError(f"The column {name!r} of {path} has no group in {count(missing, 'row')}.")
    if len(names) < 2:
        raise ValueError(f"The column {name!r} of {path} must hold two groups or more.")
    return groups
