"""The rows that a fit trains on: their checks, labels, weights and samples."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import column_or_1d

from gpcore.estimators.observations import merged, originals, repeated, weighting_of
from gpcore.model.encoding import as_table

MAX_CLASSES = 1000
TYPICAL_ROWS, TYPICAL_CELLS = 20_000, 2_000_000  # the most in a sample that describes a table


class Rows(NamedTuple):
    """Every class has a row, and every weight is above zero."""

    table: Any  # a DataFrame or 2-D array
    labels: np.ndarray  # class indices from 0
    weights: np.ndarray

    def drawn(self, per_class: int, seed: int) -> np.ndarray:
        """The positions of at most `per_class` random rows of each class, in order."""
        random = np.random.default_rng(seed)
        members = (np.flatnonzero(self.labels == label) for label in range(self.labels.max() + 1))
        drawn = [random.choice(own, min(len(own), per_class), replace=False) for own in members]
        return np.sort(np.concatenate(drawn))

    def sample(self, per_class: int, seed: int) -> "Rows":
        """The rows that `drawn` picks. A class keeps its weight."""
        if np.bincount(self.labels).max() <= per_class:
            return self
        kept = self.drawn(per_class, seed)
        labels, weights = self.labels[kept], self.weights[kept]
        growth = np.bincount(self.labels, self.weights) / np.bincount(labels, weights)
        weights = weights * growth[labels]
        return Rows(take(self.table, kept), labels, weights / weights.mean())

    def typical(self, counts: np.ndarray | None = None) -> "Rows":
        """A copy of the observations, or of a sample in which each has the same chance."""
        most = int(np.clip(TYPICAL_CELLS // self.table.shape[1], 1000, TYPICAL_ROWS))
        ends = np.arange(1, len(self.labels) + 1) if counts is None else np.cumsum(counts)
        total = round(ends[-1])
        drawn = (
            np.random.default_rng(0).choice(total, most, False) if total > most else range(total)
        )
        kept = np.searchsorted(ends, np.sort(drawn), "right").clip(max=len(ends) - 1)
        return Rows(take(self.table, kept), self.labels[kept], np.ones(len(kept)))


class Observations(NamedTuple):
    rows: Rows
    counts: np.ndarray | None = None  # how many each row stands for, if they were too many to list


def take(table: Any, rows: np.ndarray | slice) -> Any:
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def checked_table(X: Any) -> Any:
    if issparse(X):
        raise TypeError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    table = as_table(X)
    if isinstance(table, np.ndarray) and table.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    if table.shape[1] == 0:
        raise ValueError(
            f"X has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    return table


def training_rows(
    X: Any,
    y: Any,
    sample_weight: Any,
    class_weight: Any,
    observe: Callable[[Rows], Observations] = Observations,
) -> tuple[Rows, np.ndarray, np.ndarray, np.ndarray | None]:
    """The rows that carry weight, their sorted classes, all the sorted classes of `y`, and the
    `counts` of the `Observations`.

    The weights average 1. `observe` may first turn the rows as given into observations.
    """
    table = checked_table(X)
    count = len(table)
    if count == 0:
        raise ValueError("X has no rows.")
    labels, every_class = read_labels(y, count)
    weights = checked_weights(sample_weight, count)
    rows, classes = _with_weight(Rows(table, labels, weights), every_class)
    rows, counts = observe(rows)
    weights = _relative(rows.weights)
    if class_weight is not None:
        totals = np.zeros(len(every_class))
        places = pd.Index(every_class).get_indexer(classes)
        totals[places] = np.bincount(rows.labels, weights)
        weights *= class_weights(class_weight, every_class, totals)[places][rows.labels]
    rows, classes = _with_weight(rows._replace(weights=weights), classes)
    if len(classes) < 2:
        which = "y has" if len(every_class) < 2 else "The rows with a weight above zero have"
        raise ValueError(f"{which} only one class, {classes.tolist()[0]!r}. A fit needs two.")
    counts = None if counts is None else counts[weights > 0]
    return rows._replace(weights=rows.weights / rows.weights.mean()), classes, every_class, counts


def meaning_of_weights(rows: Rows, weighting: str) -> str:
    """Whether they are "counts" or "relative"."""
    kind = weighting_of(*rows) if weighting == "auto" else weighting
    if kind is None:
        warnings.warn(
            "The weights are whole numbers, and the table does not show whether they are counts. "
            'Each is taken for that many rows. Set weighting="counts" if that is right, or '
            'weighting="relative" for survey weights or costs.',
            stacklevel=2,
        )
    return kind or "counts"


def as_observations(rows: Rows, weighting: str, per_class: int) -> Observations:
    """One row for each observation: counts become that many rows, and copies become one."""
    if meaning_of_weights(rows, weighting) == "relative":
        positions, weights = merged(originals(rows.table, rows.labels), _relative(rows.weights))
        if len(positions) == len(rows.labels):
            return Observations(rows)
        counts = None
    elif (rows.weights == 1).all():
        return Observations(rows)
    else:
        positions, weights = repeated(rows.labels, rows.weights, per_class)
        counts = weights if weights.max() > 1 else None
    return Observations(Rows(take(rows.table, positions), rows.labels[positions], weights), counts)


def _with_weight(rows: Rows, classes: np.ndarray) -> tuple[Rows, np.ndarray]:
    """Without the rows of weight zero, and the classes that have no others."""
    if rows.weights.all():
        return rows, classes
    if not len(kept := np.flatnonzero(rows.weights)):
        raise ValueError("Every row has a weight of zero.")
    present, labels = np.unique(rows.labels[kept], return_inverse=True)
    return Rows(take(rows.table, kept), labels, rows.weights[kept]), classes[present]


def read_labels(y: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if not isinstance(y, pd.Series):  # a Series is factorized in place: its text is slow to copy
        y = column_or_1d(np.asarray(y), warn=True)
    if len(y) != count:
        raise ValueError(f"X has {count} rows, but y has {len(y)}.")
    codes, distinct = pd.factorize(y)
    if codes.min() < 0:
        raise ValueError(
            f"y is missing (NaN) in {np.count_nonzero(codes < 0)} row(s). Drop or label them."
        )
    classes = np.asarray(distinct)
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes == classes.round())).all()
    ):
        raise ValueError(
            "Unknown label type: y is continuous. If it does name classes, pass it as text."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}.")
    try:
        order = np.argsort(classes)
    except TypeError:  # text beside numbers
        order = np.argsort(classes.astype(str), kind="stable")
    return np.argsort(order)[codes], classes[order]


def checked_weights(sample_weight: Any, count: int) -> np.ndarray:
    weights = np.array(1 if sample_weight is None else sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {count} rows.")
    return _not_negative(weights, "sample_weight")


def class_weights(class_weight: Any, classes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    if class_weight is None:
        return np.ones(len(classes))
    if class_weight == "balanced":
        return np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
    names = classes.tolist()
    unknown = [label for label in class_weight if label not in names]
    # A fold may lack a class, so an extra key is an error only where it could be a misspelling.
    if unknown and any(name not in class_weight for name in names):
        raise ValueError(f"class_weight names {unknown}, but the classes are {names}.")
    weights = np.array([class_weight.get(name, 1) for name in names], float)
    return _relative(_not_negative(weights, "class_weight"))


def _not_negative(weights: np.ndarray, name: str) -> np.ndarray:
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"{name} must be finite and not negative.")
    return weights


def _relative(weights: np.ndarray) -> np.ndarray:
    """A copy whose largest is 1, so that sums and products cannot overflow."""
    return weights / (weights.max() or 1)
