"""Fitting an estimator on a split, and recording all that the result tables say of the run."""

import os
from contextlib import suppress
from typing import Any

import numpy as np

from gpcore.study.plan import Cell, Series
from gpcore.study.runs.building import build_for_run, our_base
from gpcore.study.runs.convergence import trace
from gpcore.study.runs.remote import RemoteEstimator, living_seconds
from gpcore.study.runs.scores import Judge, Outputs, by_class
from gpcore.study.runs.seeds import run_seed
from gpcore.study.runs.sizes import count_evaluations, count_nodes, describe, stated_formula
from gpcore.study.runs.splits import ScoredSplit
from gpcore.study.runs.watching import has_child, own_seconds

Record = dict[str, Any]


def make_estimator(series: Series, params: dict[str, Any], seed: int, n_classes: int) -> Any:
    if series.environment:
        return RemoteEstimator(series.environment, series.estimator, params, seed, n_classes)
    return build_for_run(series.estimator, params, seed, n_classes)


def fit(series: Series, split: ScoredSplit, cell: Cell) -> tuple[Any, Record]:
    """The fitted estimator of a series for one (split, run), with its seed and its time."""
    seed = run_seed(series.seed, series.dataset, *cell)
    estimator = make_estimator(series, series.params, seed, split.n_classes)
    if series.row_order == "each_run":
        split = split.training_on(np.random.RandomState(seed).permutation(len(split.y_train)))
    X, y = split.X_train, split.y_train
    if split.names is None:  # so that an estimator which alters its table spoils no later run
        X = X.copy(deep=our_base(type(estimator)) is not type(estimator))
    if series.environment:
        seconds = estimator.fit(X, y).seconds
    else:
        others, start = _living_seconds(), own_seconds()
        estimator.fit(X, y.copy())
        seconds = own_seconds() - start + _living_seconds() - others
    return estimator, {"seed": seed, "fit_seconds": round(max(seconds, 0), 5)}


def _living_seconds() -> float:
    return living_seconds(os.getpid()) if has_child() else 0  # listing processes is slow


def record_run(series: Series, split: ScoredSplit, cell: Cell) -> Record:
    """The run's columns of runs.parquet, with its `outputs` on the test rows and its `history`.

    A formula of gpcore's also gives its `front`, and the `models` to print.
    """
    estimator, record = fit(series, split, cell)
    judge = Judge(split)
    record |= {"n_train": len(split.train_rows), "n_test": len(split.test_rows)}
    if base := our_base(type(estimator)):
        from gpcore.study.runs.formulas import judge_ours

        outputs, columns = judge_ours(estimator, split, judge, _ask)
        record |= {"base": base.__name__, "n_nodes": count_nodes(estimator)}
        record |= count_evaluations(estimator) | (columns or {"formula": stated_formula(estimator)})
    else:
        outputs = _ask(estimator, split)
        record |= estimator.description if series.environment else describe(estimator)
    record |= judge.scores(outputs)
    return record | {
        "outputs": outputs.of(split.places["test"]),
        "history": trace(estimator, split),
    }


def _ask(estimator: Any, split: ScoredSplit) -> Outputs:
    X, n_classes = split.X_scored, split.n_classes
    classes = getattr(estimator, "classes_", np.unique(split.y_train))
    predicted = np.asarray(estimator.predict(X))
    if predicted.shape != (len(X),) or not np.isin(predicted, np.arange(n_classes)).all():
        raise ValueError(f"predict must give one class a row, from 0 to {n_classes - 1}.")
    probabilities = decisions = None
    if hasattr(estimator, "predict_proba"):
        probabilities = by_class(estimator.predict_proba(X), classes, n_classes, 0)
    with suppress(AttributeError):  # it has none, or like FIGS, none for more than two classes
        scores = np.asarray(estimator.decision_function(X))
        by_pairs = getattr(estimator, "decision_function_shape", None) == "ovo"
        if scores.ndim == 1 or (scores.shape[1] == len(classes) and not by_pairs):
            decisions = by_class(scores, classes, n_classes, -np.inf)
    ranking = decisions if probabilities is None else probabilities
    return Outputs(predicted.astype(np.intp), probabilities, decisions, ranking)
