"""Which rows of a data set a split trains on, and which it tests on."""

import itertools
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from gpcore.study.errors import StudyError, reading
from gpcore.study.prepare.file import POOL, TEST, Prepared, read_prepared
from gpcore.study.runs.building import build

Positions = tuple[np.ndarray, np.ndarray]  # of the training and the test rows


def draw(data: Prepared, random: np.random.RandomState) -> Positions:
    """The data set's own split, or an unstratified random one that keeps each group whole."""
    pool = np.flatnonzero(data.part == POOL)
    if data.train_share is None:
        return pool, np.flatnonzero(data.part == TEST)
    shuffled = random.permutation(pool)
    if data.groups is None:
        count = math.floor(round(data.train_share * len(pool), 6))
        return shuffled[:count], shuffled[count:]
    groups = random.permutation(np.unique(data.groups))
    count = max(1, math.floor(round(data.train_share * len(groups), 6)))
    trains = np.isin(data.groups[shuffled], groups[:count])
    return shuffled[trains], shuffled[~trains]


def ask_splitter(splitter: dict[str, Any], data: Prepared, seed: int, number: int) -> Positions:
    """That split of a scikit-learn splitter, which gets `seed` unless it has one of its own."""
    built, pool = _built(splitter, seed), np.flatnonzero(data.part == POOL)
    with _asking(splitter):
        splits = built.split(*_arguments(data))
        train, test = (pool[rows] for rows in next(itertools.islice(splits, number, None)))
    name = type(built).__name__
    if not (len(train) and len(test)):
        raise StudyError(f"{name} leaves split {number} with no training rows or no test rows.")
    if np.isin(test, train).any():
        raise StudyError(f"{name} puts rows on both sides of split {number}.")
    if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
        raise StudyError(
            f"{name} puts rows of one group on both sides of a split. Choose a splitter that "
            "keeps groups whole, such as sklearn.model_selection.StratifiedGroupKFold."
        )
    return train, test


def count_splits(splitter: dict[str, Any], prepared: Path) -> int | None:
    """How many splits it makes of a data set. None if that takes the rows, and they are absent."""
    built = _built(splitter)
    with suppress(TypeError, ValueError, AttributeError):  # as from LeaveOneGroupOut
        return int(built.get_n_splits())
    if not prepared.exists():
        return None
    with reading(prepared) as path:
        data = read_prepared(path)
    with _asking(splitter):
        return int(built.get_n_splits(*_arguments(data)))


def splitter_kind(splitter: dict[str, Any]) -> str:
    """How its splits relate, which decides the statistical test: time, folds or resampled."""
    names = " ".join(cls.__name__ for cls in type(_built(splitter)).__mro__)
    if "TimeSeriesSplit" in names:
        return "time"
    return "folds" if "Fold" in names or "LeaveOne" in names else "resampled"


def _built(splitter: dict[str, Any], seed: int = 0) -> Any:
    built = build(splitter["estimator"], splitter.get("params", {}))
    if getattr(built, "random_state", 0) is None and getattr(built, "shuffle", True):
        built.random_state = seed
    return built


def _arguments(data: Prepared) -> tuple[Any, np.ndarray, np.ndarray]:
    """Where a data set has no groups, each row is one."""
    pool = np.flatnonzero(data.part == POOL)
    X = data.X if len(pool) == len(data.X) else data.X.iloc[pool]
    return X, data.y[pool], pool if data.groups is None else data.groups[pool]


@contextmanager
def _asking(splitter: dict[str, Any]) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            yield
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise StudyError(f"{splitter['estimator']} cannot split the rows. {cause}") from error
