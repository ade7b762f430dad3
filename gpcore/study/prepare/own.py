"""Preparing a user's own table."""

from typing import Any

import numpy as np

from gpcore.datasets.table import read_labelled
from gpcore.study.prepare.file import POOL, Prepared, prepare

READING = ("drop", "categorical", "sheet", "decimal", "dates")


def prepare_file(file: dict[str, Any], checksum: str) -> Prepared:
    """`file` is the data set's entry in the study file."""
    path, target = file["path"], file["target"]
    X, y = read_labelled(path, target, **{key: file[key] for key in READING if key in file})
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
    return prepare(X, y, np.full(len(X), POOL), file.get("split", 0.5), positive, checksum)
