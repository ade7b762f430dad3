"""A fit, and what repeating it on each split says of it."""

import math
import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from gpcore.estimators.budget import Budget
from gpcore.estimators.rows import Rows, take
from gpcore.evaluation.baselines import BASELINES, predict_held_out
from gpcore.evaluation.scores import HeldOut, Scores
from gpcore.evaluation.sizes import best_within, shortened, whole_formulas
from gpcore.evaluation.splits import Split

WARM_UP_ROWS_PER_CLASS = 20
WARM_UP_SECONDS = 0.05
BASELINE_SHARE = 0.2  # of `max_time`
FRONT_ROWS = 20_000  # of a fold, on which every size is scored; shared equally among the classes


class Design(NamedTuple):
    """The rows, those among them that the model is fitted on, and the splits that test it."""

    rows: Rows
    train: np.ndarray
    splits: Sequence[Split]
    groups: np.ndarray | None = None  # each row's, counted from 0


class Validation(NamedTuple):
    formula: HeldOut
    baselines: dict[str, HeldOut | None]  # None for one that did not fit into the time
    by_size: dict[int, Scores]  # for the sizes on the model's front
    column_use: dict[str, int]  # in how many folds' formulas, the most used first


def warm_up(template: Any, design: Design) -> None:
    """Compile now, off the clock and in the main thread, where Ctrl-C can stop it."""
    labels = design.rows.labels[design.train]
    few = Rows(design.train, np.minimum(labels, 1), np.ones(len(labels)))
    few = few.sample(WARM_UP_ROWS_PER_CLASS, seed=0)
    quick = clone(template).set_params(max_time=WARM_UP_SECONDS, n_jobs=1)
    if "terms" in quick.get_params():
        quick.set_params(terms=None)  # a few rows may lack the category that one names
    quick.fit(take(design.rows.table, few.table), few.labels)


def fit_and_validate(
    template: Any,
    design: Design,
    report: Callable[[float], None],
    *,
    size: int | None = None,
    threshold: float | None = None,
) -> tuple[Any, Validation | None]:
    """The fitted model and, if there are splits, its scores. `size` applies to every fit.

    The fits and the baselines share the template's `max_time`.
    """
    rows, splits = design.rows, design.splits
    deadline = time.monotonic() + (template.max_time or math.inf)
    final, *fits = _fit_all(template, design, report)
    final = shortened(final, size)
    with warnings.catch_warnings(action="ignore"):  # `threshold_doubt` is for the caller to show
        final = final if threshold is None else final.with_threshold(threshold)
    if not splits:
        return final, None

    kept = [shortened(fit, size) for fit in fits]
    tested = np.concatenate([split.test for split in splits])

    formula = HeldOut(
        rows.labels[tested],
        rows.weights[tested],
        np.repeat(np.arange(len(splits)), [len(split.test) for split in splits]),
        np.concatenate([_predict(f, rows, s.test) for f, s in zip(kept, splits, strict=True)]),
        None if design.groups is None else design.groups[tested],
        threshold,
    )
    baselines: dict[str, HeldOut | None] = {}
    for name, baseline in BASELINES.items():
        predicted = predict_held_out(
            baseline,
            rows,
            splits,
            class_weight=template.class_weight,
            seed=template.random_state,
            deadline=deadline,
        )
        baselines[name] = None if predicted is None else replace(formula, probabilities=predicted)
    baselines["constant"] = formula.constant()
    front = whole_formulas(final)
    sizes = sorted({int(front["size"][best_within(front, size)]) for size in front["size"]})
    use = Counter(column.name for fit in kept for column in fit.model_.pruned().encoding.columns)
    by_size = _score_sizes(sizes, fits, design, threshold)
    return final, Validation(formula, baselines, by_size, dict(use.most_common()))


def _fit_all(template: Any, design: Design, report: Callable[[float], None]) -> list[Any]:
    """The model, and then a fit for each split. They share time and threads equally."""
    rows, trains = design.rows, [split.train for split in design.splits]
    is_tested = len(trains) == 1 and np.array_equal(trains[0], design.train)
    trains = [design.train, *([] if is_tested else trains)]
    budget = Budget.start(None, template.n_jobs, report)
    share = (1 - BASELINE_SHARE if design.splits else 1) / math.ceil(len(trains) / budget.threads)

    def fit(train: np.ndarray, part: Budget) -> Any:
        estimator = clone(template).set_params(
            max_time=template.max_time and template.max_time * share,
            n_jobs=part.threads,
            verbose=lambda done: part.proceed(done),  # which also stops a thread on Ctrl-C
        )
        table = rows.table if len(train) == len(rows.labels) else take(rows.table, train)
        weights = rows.weights[train]
        try:
            estimator.fit(table, rows.labels[train], None if (weights == 1).all() else weights)
        except ValueError as error:
            if train is design.train:
                raise
            return error  # held back, since the model's own error would describe the whole table
        return estimator.set_params(max_time=template.max_time, n_jobs=None, verbose=0)

    fits = budget.map(fit, trains)
    if error := next((fit for fit in fits if isinstance(fit, ValueError)), None):
        raise ValueError(f"The fit works on all rows, but not on those of one fold. {error}")
    return fits * 2 if is_tested else fits


def _predict(estimator: Any, rows: Rows, test: np.ndarray) -> np.ndarray:
    """A column for every class, though a rare one may be absent from the fit."""
    probabilities = np.zeros((len(test), rows.labels.max() + 1))
    with warnings.catch_warnings():
        # That a fold is unlike the other folds says nothing of the model that is saved.
        warnings.filterwarnings("ignore", category=UserWarning, module="gpcore")
        probabilities[:, estimator.classes_] = estimator.predict_proba(take(rows.table, test))
    return probabilities


def _score_sizes(
    sizes: list[int], fits: list[Any], design: Design, threshold: float | None
) -> dict[int, Scores]:
    """The scores that `fit_and_validate` gives for each `size`, on a sample of a large fold."""
    if not sizes:
        return {}
    rows, tests, weights, predictions = design.rows, [], [], []
    for fit, split in zip(fits, design.splits, strict=True):
        labels, own = rows.labels[split.test], rows.weights[split.test]
        present, labels = np.unique(labels, return_inverse=True)
        sample = Rows(split.test, labels, own).sample(FRONT_ROWS // len(present), seed=0)
        front = fit.front_
        chosen = [best_within(front, size) for size in sizes]
        by_row = {row: _predict(fit.select(row), rows, sample.table) for row in set(chosen)}
        tests.append(sample.table)
        weights.append(sample.weights * (own.sum() / sample.weights.sum()))
        predictions.append([by_row[row] for row in chosen])
    folds = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    known = rows.labels[np.concatenate(tests)], np.concatenate(weights), folds
    return {
        size: HeldOut(*known, np.concatenate(parts), threshold=threshold).scores
        for size, *parts in zip(sizes, *predictions, strict=True)
    }
