"""Fitting an estimator on a split, and recording all that the result tables say of the run."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from gpcore.model.encoding import Encoding
from gpcore.model.export.text import describe, write
from gpcore.model.formula import Model
from gpcore.study.run.building import build_for_run
from gpcore.study.run.margins import compute_margins, with_margins
from gpcore.study.run.scores import Judge
from gpcore.study.run.seeds import run_seed
from gpcore.study.run.sizes import count_nodes
from gpcore.study.run.splits import Split

Record = dict[str, Any]

MEMBER_SCORES = ("train_error", "test_errors", "test_error", "balanced_accuracy", "fresh_error")


def fit(series: Any, split: Split, cell: tuple[int, int]) -> tuple[Any, Record]:
    """The fitted estimator of a `plan.Series` for one (split, run), with its seed and its time."""
    seed = run_seed(series.seed, series.dataset, *cell)
    estimator = build_for_run(series.estimator, series.params, seed, split.n_classes)
    start = time.process_time()
    estimator.fit(split.X_train, split.y_train)
    return estimator, {"seed": seed, "fit_seconds": round(time.process_time() - start, 5)}


def perform(series: Any, split: Split, cell: tuple[int, int]) -> Record:
    """The run's columns of runs.parquet, with its `front` and `history` where it has them."""
    estimator, record = fit(series, split, cell)
    is_formula = isinstance(getattr(estimator, "model_", None), Model)
    record |= {"n_train": split.n_train, "n_test": split.n_test}
    return record | (_judge_formula if is_formula else _judge_other)(estimator, split)


def _judge_formula(estimator: Any, split: Split) -> Record:
    model, judge = estimator.model_, Judge(split)
    members = estimator._members if split.n_classes == 2 else ()
    rules = [rule for scorer in model.scorers for rule in scorer.rules]
    features = split.features(model.encoding)
    alone = [scorer.rules[0] for scorer in model.scorers if len(scorer.rules) == 1]
    margins = compute_margins(alone, [*rules, *(member.rule for member in members)], features)
    known, classes = with_margins(model, margins), np.array(model.classes)
    encoding = _named(model.encoding, split.names)
    front = []
    for rule, risk in members:
        scores = judge.errors(classes[(margins[id(rule)] > 0).astype(np.intp)])
        front.append(
            {"size": rule.n_nodes, "risk": float(risk), "formula": describe(rule, encoding)}
            | {name: scores.get(name) for name in MEMBER_SCORES}
        )
    texts = {member.rule: row["formula"] for member, row in zip(members, front, strict=True)}
    if len(model.scorers) > 1:
        formula = write(replace(model, encoding=encoding))
    else:
        formula = "\n".join(texts.get(rule) or describe(rule, encoding) for rule in rules)
    record = judge.errors(classes[known.predict_index(features)])
    record |= {
        "auc": judge.auc(_by_class(known.scores(features), classes, split, -np.inf)),
        "log_loss": judge.log_loss(_by_class(known.probabilities(features), classes, split, 0)),
        "n_nodes": model.n_nodes,
        "formula": formula,
        "evaluations": int(estimator.n_evaluations_),
        "rows_evaluated": int(estimator.rows_evaluated_),
        "front": front,
    }
    if getattr(estimator, "record_history", False):
        record["history"] = estimator.history_.to_dict("list")
    return record


def _judge_other(estimator: Any, split: Split) -> Record:
    judge, X, classes = Judge(split), split.X_scored, estimator.classes_
    record = judge.errors(np.asarray(estimator.predict(X)))
    record["n_nodes"] = count_nodes(estimator)
    if hasattr(estimator, "predict_proba"):
        probabilities = _by_class(estimator.predict_proba(X), classes, split, 0)
        record |= {"auc": judge.auc(probabilities), "log_loss": judge.log_loss(probabilities)}
    elif hasattr(estimator, "decision_function"):
        scores = estimator.decision_function(X)
        if scores.ndim == 1 or scores.shape[1] == len(classes):  # not one a pair of classes
            record["auc"] = judge.auc(_by_class(scores, classes, split, -np.inf))
    return record


def _by_class(values: np.ndarray, classes: np.ndarray, split: Split, absent: float) -> np.ndarray:
    """A column for every class of the data set, including those that training never saw."""
    table = np.full((len(values), split.n_classes), float(absent))
    table[:, classes] = np.column_stack([-values, values]) if values.ndim == 1 else values
    return table


def _named(encoding: Encoding, names: list[str] | None) -> Encoding:
    if names is None:
        return encoding
    columns = (replace(old, name=name) for old, name in zip(encoding.columns, names, strict=True))
    return replace(encoding, columns=tuple(columns))
