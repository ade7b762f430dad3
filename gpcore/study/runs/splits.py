"""A split of a data set, in the form that an estimator is given it."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from gpcore.model.encoding import Encoding, Scaling, fit_encoding
from gpcore.study.plan import Series
from gpcore.study.prepare.file import FRESH, POOL, TEST, Prepared
from gpcore.study.runs.building import default_input
from gpcore.study.runs.seeds import split_seed
from gpcore.study.runs.splitters import ask_splitter, draw

SCALINGS: dict[str, Scaling] = {"normalised": "unit_variance", "standardised": "standard"}
MOST_TRAINING_ROWS_SCORED = 20_000
MOST_FLOAT64_CELLS = 20_000_000
_CHUNK_ROWS = 50_000


class ScoredSplit:
    """`X_train` and `y_train` to fit on, and `X_scored` and `y_scored` to be judged on.

    The scored rows are the training, test and fresh rows in one table, each distinct row once.
    `places[part]` says where each row of that part is in the table, and `weights[part]` how often
    each row of the table occurs in the part. `train_rows` and `test_rows` are the data set's own.
    """

    def __init__(self, data: Prepared, series: Series, number: int) -> None:
        # RandomState, unlike Generator, gives the same stream in every version of numpy.
        random = np.random.RandomState(split_seed(series.seed, series.dataset, number))
        fresh = np.flatnonzero(data.part == FRESH)
        if data.replications is not None:
            own = np.flatnonzero(data.replications == number)
            train, test, fresh = (own[data.part[own] == part] for part in (POOL, TEST, FRESH))
            train = random.permutation(train)
        elif series.splitter:
            seed = split_seed(series.seed, series.dataset, 0)
            train, test = ask_splitter(series.splitter, data, seed, number)
            train = random.permutation(train)
        else:
            train, test = draw(data, random)
        if series.row_order == "file":
            train = np.sort(train)
        self.data, self.train_rows, self.test_rows = data, train, test
        self.n_classes = data.n_classes
        parts = {"train": train, "test": test, "fresh": fresh}
        if len(train) > MOST_TRAINING_ROWS_SCORED:
            parts["train"] = random.permutation(train)[:MOST_TRAINING_ROWS_SCORED]
        scored, self.places = _distinct(data, parts)
        self.weights = {
            part: np.bincount(places, minlength=len(scored)).astype(np.float64)
            for part, places in self.places.items()
        }
        self.X_train: Any = _take(data.X, train)
        self.X_scored: Any = _take(data.X, scored)
        self.y_train, self.y_scored = data.y[train], data.y[scored]
        self.names: list[str] | None = None  # of the columns, where the tables are arrays
        self._encoded: tuple[Encoding, Encoding, np.ndarray] | None = None
        self.input = series.input or default_input(series.estimator)
        if self.input in SCALINGS:
            self._scale(fit_encoding(self.X_train, scaling=SCALINGS[self.input]))

    def _scale(self, encoding: Encoding) -> None:
        small = len(self.y_train) * len(encoding.features) <= MOST_FLOAT64_CELLS
        dtype = np.float64 if small else np.float32
        self.X_train = _transform(encoding, self.X_train, dtype)
        self.X_scored = _transform(encoding, self.X_scored, dtype)
        self.X_train.flags.writeable = self.X_scored.flags.writeable = False  # runs share them
        self.names = [
            encoding.columns[feature.column].name
            + ("" if feature.category is None else f"={feature.category}")
            for feature in encoding.features
        ]

    def training_on(self, positions: np.ndarray) -> Self:
        """A copy that trains on those of its training rows, in that order."""
        other = copy.copy(self)
        other.X_train = take_rows(self.X_train, positions)
        other.y_train, other.train_rows = self.y_train[positions], self.train_rows[positions]
        return other

    def encoded(self, encoding: Encoding) -> tuple[Encoding, np.ndarray]:
        """A gpcore model's encoding with the columns' names, and the scored rows as it reads them.

        Runs on one split mostly share these.
        """
        if self._encoded is None or self._encoded[0] != encoding:
            self._encoded = encoding, self._named(encoding), encoding.transform(self.X_scored)
        return self._encoded[1:]

    def _named(self, encoding: Encoding) -> Encoding:
        if self.names is None:
            return encoding
        pairs = zip(encoding.columns, self.names, strict=True)
        return replace(encoding, columns=tuple(replace(old, name=name) for old, name in pairs))


def take_rows(X: Any, positions: np.ndarray) -> Any:
    return _take(X, positions) if isinstance(X, pd.DataFrame) else X[positions]


def _distinct(
    data: Prepared, parts: dict[str, np.ndarray]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    rows = np.concatenate(list(parts.values()))
    hashes = pd.util.hash_pandas_object(data.X.iloc[rows], index=False).to_numpy()
    places = pd.factorize(pd.factorize(hashes)[0] * data.n_classes + data.y[rows])[0]
    first = np.unique(places, return_index=True)[1]
    ends = np.cumsum([len(part) for part in parts.values()])
    own = zip(parts, np.split(places, ends[:-1]), strict=True)
    return rows[first], {name: places for name, places in own if len(places)}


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
