"""Choosing parameters by cross-validation inside the training rows of a split."""

from typing import Any

import numpy as np

from gpcore.estimators.tuning import FOLDS, cross_validate_parameter
from gpcore.evaluation.splits import Split, split_by_group, split_by_time
from gpcore.study.plan import Cell, Series
from gpcore.study.runs.fitting import make_estimator
from gpcore.study.runs.seeds import tuning_seed
from gpcore.study.runs.splits import ScoredSplit
from gpcore.study.runs.splitters import splitter_kind


def record_tuning(series: Series, split: ScoredSplit, cell: Cell) -> dict[str, Any]:
    """The error of each candidate in `series.tune`, and the position of the chosen one."""
    assert series.tune
    seed, first = tuning_seed(series.seed, series.dataset, cell[0]), series.tune[0]
    estimator, *_ = built = [
        make_estimator(series, series.params | candidate, seed, split.n_classes)
        for candidate in series.tune
    ]
    inside = "" if first.keys() <= estimator.get_params().keys() else "estimator__"  # a wrapper
    names = tuple(inside + name for name in first)
    values = [tuple(own.get_params()[name] for name in names) for own in built]
    folds = _folds(series, split, seed)
    if folds == []:
        raise ValueError("The training rows have too few groups or periods to cross-validate.")
    X, y = split.X_train, split.y_train
    choice = cross_validate_parameter(estimator, names, values, X, y, seed=seed, splits=folds)
    return {"chosen": values.index(choice.value), "errors": choice.errors}


def _folds(series: Series, split: ScoredSplit, seed: int) -> list[Split] | None:
    """Like the split itself, they keep groups whole or look forward in time. None is stratified."""
    labels = np.unique(split.y_train, return_inverse=True)[1]
    if split.data.groups is not None:
        return split_by_group(labels, split.data.groups[split.train_rows], FOLDS, seed)
    if series.splitter and splitter_kind(series.splitter) == "time":
        return split_by_time(labels, split.train_rows, FOLDS)
    return None
