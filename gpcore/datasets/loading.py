"""The rows of a catalogue entry, wherever they come from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpcore.datasets.catalogue import Draw, Entry
from gpcore.datasets.generators import draw
from gpcore.datasets.laws import WRONG_SHARE
from gpcore.datasets.parsing import parse_files

FRESH_ROWS = 10_000  # of each class


class Dataset(NamedTuple):
    """Attributes are float64 or category columns; classes are a category column of text."""

    X: pd.DataFrame
    y: pd.Series
    is_test: NDArray[np.bool_] | None = None  # where the data set has test rows of its own
    fresh: tuple[pd.DataFrame, pd.Series] | None = None  # new rows of a generated problem


def load_dataset(entry: Entry, raw_dir: str | Path) -> Dataset:
    """Load `entry`. Its raw files, if it has any, are in `raw_dir` and are checked again."""
    if entry.sample:
        dataset = _generate(entry.sample)
    elif entry.layout:
        X, y, is_test = parse_files(entry.files, entry.layout, Path(raw_dir))
        dataset = Dataset(X, y, is_test if entry.train_share is None else None)
    else:
        dataset = _from_scikit_learn(f"load_{entry.scikit_learn}")
    classes = list(dataset.y.cat.categories)
    if entry.positive is not None and entry.positive not in classes:
        raise ValueError(
            f"The positive class of {entry.name} is {entry.positive!r} in the catalogue, "
            f"but its classes are {classes}."
        )
    return dataset


def _generate(sample: Draw) -> Dataset:
    X, y = draw(sample.problem, sample.rows, [sample.seed, 0], wrong=WRONG_SHARE)
    fresh = draw(sample.problem, [FRESH_ROWS] * len(sample.rows), [sample.seed, 1])
    if sample.test_rows is None:
        return Dataset(X, y, fresh=fresh)
    X_test, y_test = draw(sample.problem, sample.test_rows, [sample.seed, 2], wide=True)
    return Dataset(
        pd.concat([X, X_test], ignore_index=True),
        pd.concat([y, y_test], ignore_index=True),
        np.repeat([False, True], [len(X), len(X_test)]),
        fresh,
    )


def _from_scikit_learn(loader: str) -> Dataset:
    import sklearn.datasets  # takes a second, which other data sets need not pay

    bunch = getattr(sklearn.datasets, loader)()
    names = [name.replace(" ", "_") for name in bunch.feature_names]
    labels = bunch.target_names[bunch.target].astype(str).tolist()
    classes = pd.Series(labels, name="class", dtype="category")
    return Dataset(pd.DataFrame(bunch.data, columns=names), classes)
