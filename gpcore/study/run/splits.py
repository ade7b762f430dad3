"""A split of a data set, in the form that an estimator is given it."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gpcore.model.encoding import Encoding, Scaling, fit_encoding
from gpcore.study.prepare.file import FRESH, POOL, TEST, Prepared

SCALINGS: dict[str, Scaling] = {"normalised": "unit_variance", "standardised": "standard"}
MOST_TRAINING_ROWS_SCORED = 20_000
MOST_FLOAT64_CELLS = 20_000_000
_CHUNK_ROWS = 50_000


class Split:
    """`X_train` and `y_train` to fit on, and `X_scored` and `y_scored` to be judged on.

    The scored rows are the training, test and fresh rows in one table, each distinct row once.
    `weights[part]` says how often each occurs in that part.
    """

    def __init__(self, data: Prepared, seed: int, input: str, row_order: str) -> None:
        # RandomState, unlike Generator, gives the same stream in every version of numpy.
        random = np.random.RandomState(seed)
        train, test = divide(data, random)
        if row_order == "file":
            train = np.sort(train)
        self.n_classes, self.n_train, self.n_test = data.n_classes, len(train), len(test)
        parts = {"train": train, "test": test, "fresh": np.flatnonzero(data.part == FRESH)}
        if len(train) > MOST_TRAINING_ROWS_SCORED:
            parts["train"] = random.permutation(train)[:MOST_TRAINING_ROWS_SCORED]
        scored, self.weights = _distinct(data, parts)
        self.X_train: Any = _take(data.X, train)
        self.X_scored: Any = _take(data.X, scored)
        self.y_train, self.y_scored = data.y[train], data.y[scored]
        self.names: list[str] | None = None  # of the columns, where the tables are arrays
        self._encoded: tuple[Encoding, np.ndarray] | None = None
        if input in SCALINGS:
            encoding = fit_encoding(self.X_train, scaling=SCALINGS[input])
            small = len(train) * len(encoding.features) <= MOST_FLOAT64_CELLS
            dtype = np.float64 if small else np.float32
            self.X_train = _transform(encoding, self.X_train, dtype)
            self.X_scored = _transform(encoding, self.X_scored, dtype)
            self.X_train.flags.writeable = self.X_scored.flags.writeable = False  # runs share them
            self.names = [
                encoding.columns[feature.column].name
                + ("" if feature.category is None else f"={feature.category}")
                for feature in encoding.features
            ]

    def features(self, encoding: Encoding) -> np.ndarray:
        """The scored rows as a gpcore model reads them. Runs on one split mostly share these."""
        if self._encoded is None or self._encoded[0] != encoding:
            self._encoded = encoding, encoding.transform(self.X_scored)
        return self._encoded[1]


def divide(data: Prepared, random: np.random.RandomState) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the training and the test rows: unstratified, or the data set's own."""
    pool = np.flatnonzero(data.part == POOL)
    if data.train_share is None:
        return pool, np.flatnonzero(data.part == TEST)
    shuffled = random.permutation(pool)
    count = math.floor(round(data.train_share * len(pool), 6))
    return shuffled[:count], shuffled[count:]


def _distinct(
    data: Prepared, parts: dict[str, np.ndarray]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    rows = np.concatenate(list(parts.values()))
    hashes = pd.util.hash_pandas_object(data.X.iloc[rows], index=False).to_numpy()
    groups = pd.factorize(pd.factorize(hashes)[0] * data.n_classes + data.y[rows])[0]
    first = np.unique(groups, return_index=True)[1]
    ends = np.cumsum([len(part) for part in parts.values()])
    return rows[first], {
        name: np.bincount(own, minlength=len(first)).astype(np.float64)
        for name, own in zip(parts, np.split(groups, ends[:-1]), strict=True)
        if len(own)
    }


def _take(X: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    leading = np.array_equal(rows, np.arange(len(rows)))  # then no copy is needed
    return X.iloc[: len(rows)] if leading else X.iloc[rows].reset_index(drop=True)


def _transform(encoding: Encoding, X: pd.DataFrame, dtype: type) -> np.ndarray:
    """Row-major, which spares scikit-learn a copy."""
    result: np.ndarray = np.empty((len(X), len(encoding.features)), dtype)
    for start in range(0, len(X), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        result[rows] = encoding.transform(X.iloc[rows])
    return result
