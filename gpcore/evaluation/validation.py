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
from gpcore.estimators.refitting import refit
from gpcore.estimators.rows import Rows, take
from gpcore.evaluation.baselines import BASELINES, predict_held_out
from gpcore.evaluation.scores import HeldOut, Scores
from gpcore.evaluation.sizes import best_within, nearest, whole_formulas
from gpcore.evaluation.splits import Split
from gpcore.evaluation.stability import TermUse, term_use

WARM_UP_ROWS_PER_CLASS = 20
WARM_UP_SECONDS = 0.05
BASELINE_SHARE = 0.2  # of `max_time`
FRONT_ROWS = 20_000  # of a fold, on which every size is scored; shared equally among the classes


class ValidationDesign(NamedTuple):
    """The rows, those among them that the model is fitted on, and the splits that test it."""

    rows: Rows
    train: np.ndarray
    splits: Sequence[Split]
    groups: np.ndarray | None = None  # each row's, counted from 0
    weighting: str = "relative"  # as `GPClassifier` takes it


class Validation(NamedTuple):
    formula: HeldOut
    baselines: dict[str, HeldOut | None]  # None for one that did not fit into the time
    by_size: dict[int, Scores]  # for the sizes on the model's front
    column_use: dict[str, int]  # in how many folds' formulas, the most used first
    term_use: list[TermUse | None]  # for each row of a refitted model's `terms_`

    @property
    def models(self) -> dict[str, HeldOut | None]:
        return {"formula": self.formula, **self.baselines}


def warm_up(template: Any, design: ValidationDesign) -> None:
    """Compile now, off the clock and in the main thread, where Ctrl-C can stop it."""
    if getattr(template, "formula", None):
        return
    labels = design.rows.labels[design.train]
    few = Rows(design.train, np.minimum(labels, 1), np.ones(len(labels)))
    few = few.sample(WARM_UP_ROWS_PER_CLASS, seed=0)
    quick = clone(template).set_params(max_time=WARM_UP_SECONDS, n_jobs=1)
    if "terms" in quick.get_params():
        quick.set_params(terms=None)  # a few rows may lack the category that one names
    quick.fit(take(design.rows.table, few.table), few.labels)


def fit_and_validate(
    template: Any,
    design: ValidationDesign,
    report: Callable[[float], None],
    *,
    size: int | None = None,
    threshold: float | None = None,
    is_refitted: bool = False,
) -> tuple[Any, Validation | None]:
    """The fitted model and, if there are splits, its scores.

    With a `size`, the model is its front's best within that, and each fold uses its counterpart.
    A refit comes after that, so the scores by size are of the search's own weights.
    The fits and the baselines share the template's `max_time`.
    """
    rows, splits = design.rows, design.splits
    deadline = time.monotonic() + (template.max_time or math.inf)
    fitted, *fits = _fit_all(template, design, report)
    front = whole_formulas(fitted)
    fronts = [fit.front_ for fit in fits] if len(front) else []

    def counterparts(size: int) -> list[Any]:
        """Where the model itself chose the formula of that size, each fold's own choice."""
        kept = fitted.select(best_within(front, size))
        if kept.model_ == fitted.model_:
            return fits
        places = (nearest(own, kept.n_nodes_, front["size"].min()) for own in fronts)
        return [fit.select(place) for fit, place in zip(fits, places, strict=True)]

    final = fitted if size is None else fitted.select(best_within(front, size))
    final = _refitted(final, design, design.train) if is_refitted else final
    with warnings.catch_warnings(action="ignore"):  # `threshold_doubt` is for the caller to show
        final = final if threshold is None else final.with_threshold(threshold)
    if not splits:
        return final, None

    kept = fits if size is None else counterparts(size)
    if is_refitted:
        kept = [_refitted(f, design, s.train, False) for f, s in zip(kept, splits, strict=True)]
    tested = np.concatenate([split.test for split in splits])

    formula = HeldOut(
        rows.labels[tested],
        rows.weights[tested],
        np.repeat(np.arange(len(splits)), [len(split.test) for split in splits]),
        np.concatenate([_predict(f, rows, s.test) for f, s in zip(kept, splits, strict=True)]),
        None if design.groups is None else design.groups[tested],
        threshold,
    )
    if threshold is None and any(fit.model_.threshold != 0.5 for fit in (final, *kept)):
        # A written formula keeps its labels by a cut-off, which each fold may have fitted anew.
        cut_offs = np.array([fit.model_.threshold for fit in kept])[formula.folds]
        decisions = (formula.probabilities[:, 1] > cut_offs).astype(np.intp)
        formula = replace(formula, threshold=final.model_.threshold, decisions=decisions)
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
        baselines[name] = None if predicted is None else formula.of_another(predicted)
    baselines["constant"] = formula.constant()
    sizes = sorted({int(front["size"][best_within(front, size)]) for size in front["size"]})
    use = Counter(column.name for fit in kept for column in fit.model_.pruned().encoding.columns)
    if getattr(template, "formula", None):
        by_size = dict.fromkeys(sizes, formula.scores)
    else:
        by_size = _score_sizes({size: counterparts(size) for size in sizes}, design, threshold)
    terms = term_use(final.model_, [fit.model_ for fit in kept]) if is_refitted else []
    return final, Validation(formula, baselines, by_size, dict(use.most_common()), terms)


def _refitted(fit: Any, design: ValidationDesign, train: np.ndarray, intervals: bool = True) -> Any:
    table, labels, weights = (take(own, train) for own in design.rows)
    if len(np.unique(labels)) < len(fit.model_.classes):  # as only a written model can have
        raise ValueError("A refit needs rows of every class, but a fold has none of a rare one.")
    groups = design.groups[train] if intervals and design.groups is not None else None
    with warnings.catch_warnings(action="ignore"):  # the table of weights says which got none
        return refit(fit, table, labels, weights, groups, design.weighting, intervals)


def _fit_all(template: Any, design: ValidationDesign, report: Callable[[float], None]) -> list[Any]:
    """The model, and then a fit for each split. They share time and threads equally."""
    rows, trains = design.rows, [split.train for split in design.splits]
    is_tested = len(trains) == 1 and np.array_equal(trains[0], design.train)
    trains = [design.train, *([] if is_tested else trains)]
    settings = template.get_params()
    budget = Budget.start(None, template.n_jobs, report)
    share = (1 - BASELINE_SHARE if design.splits else 1) / math.ceil(len(trains) / budget.threads)

    def fit(train: np.ndarray, part: Budget) -> Any:
        estimator = clone(template).set_params(
            max_time=template.max_time and template.max_time * share,
            n_jobs=part.threads,
            verbose=lambda done: part.proceed(done),  # which also stops a thread on Ctrl-C
        )
        if "weighting" in settings:
            estimator.set_params(weighting=design.weighting)
        table = rows.table if len(train) == len(rows.labels) else take(rows.table, train)
        weights = rows.weights[train]
        try:
            estimator.fit(table, rows.labels[train], None if (weights == 1).all() else weights)
        except ValueError as error:
            if train is design.train:
                raise
            return error  # held back, since the model's own error would describe the whole table
        return estimator.set_params(**settings | {"n_jobs": None})

    if settings.get("formula"):  # whose warnings are about the table, and not about a fold
        fits = [fit(design.train, budget)]
        with warnings.catch_warnings(action="ignore"):
            fits += [fit(train, budget) for train in trains[1:]]
    else:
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
    fits: dict[int, list[Any]], design: ValidationDesign, threshold: float | None
) -> dict[int, Scores]:
    """The scores of each size's fits, which are one for each split, on a sample of a large fold."""
    rows, tests, weights = design.rows, [], []
    for split in design.splits:
        labels, own = rows.labels[split.test], rows.weights[split.test]
        present, labels = np.unique(labels, return_inverse=True)
        sample = Rows(split.test, labels, own).sample(FRONT_ROWS // len(present), seed=0)
        tests.append(sample.table)
        weights.append(sample.weights * (own.sum() / sample.weights.sum()))
    folds = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    known = rows.labels[np.concatenate(tests)], np.concatenate(weights), folds
    scores = {}
    for size, own_fits in fits.items():
        parts = [_predict(fit, rows, test) for fit, test in zip(own_fits, tests, strict=True)]
        scores[size] = HeldOut(*known, np.concatenate(parts), threshold=threshold).scores
    return scores
