"""Choose one parameter by cross-validation, for `sigma2="cv"` and for studies alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from gpcore.estimators.base import FormulaClassifier
from gpcore.estimators.budget import Budget
from gpcore.estimators.rows import take, training_rows

FOLDS = 5


class Choice(NamedTuple):
    value: Any
    errors: list[float]  # of each value
    evaluations: int = 0  # what the fits cost, where the estimator counts it
    rows_evaluated: int = 0


class _Trial(NamedTuple):
    wrong: float  # the weight of the held-out rows that it got wrong
    evaluations: int
    rows_evaluated: int


def cross_validate_parameter(
    estimator: Any,
    name: str,
    values: Sequence[Any],
    X: Any,
    y: Any,
    *,
    seed: int,
    sample_weight: Any = None,
    budget: Budget | None = None,
) -> Choice:
    """The value with the least error over five stratified folds; a tie goes to the larger.

    Errors are weighted by `sample_weight` and the estimator's `class_weight`. All values share the
    folds, and each fold's seed. If `budget` runs out, only the folds that every value had count.
    With no such fold, the value is None and there are no errors.
    """
    params = estimator.get_params()
    ours = isinstance(estimator, FormulaClassifier)
    class_weight = None if name == "class_weight" else params.get("class_weight")
    rows, _ = training_rows(X, y, sample_weight, class_weight)
    weighted = (rows.weights != 1).any()
    random = np.random.default_rng(seed)
    fold_of = stratified_folds(rows.labels, random)
    seeds = random.integers(2**31 - 1, size=FOLDS).tolist()
    folds = np.unique(fold_of[fold_of >= 0]).tolist()
    if not folds and budget is None:
        raise ValueError(f"Cannot cross-validate {name}: no class has more than one row.")
    whole = budget or Budget.start(n_jobs=params["n_jobs"] if ours else None)

    def run(job: tuple[int, int], part: Budget) -> _Trial | None:
        fold, position = job
        if whole.seconds_left <= 0:
            return None
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        # The class weights are already in the rows' weights.
        fixed = {"random_state": seeds[fold], "class_weight": None}
        changes = {key: fixed[key] for key in fixed if key in params} | {name: values[position]}
        model = clone(estimator).set_params(**changes)
        data = take(rows.table, train), rows.labels[train]
        if ours and budget:
            model._fit(*data, rows.weights[train], part)
        else:
            model.fit(*data, **({"sample_weight": rows.weights[train]} if weighted else {}))
        wrong = test[model.predict(take(rows.table, test)) != rows.labels[test]]
        costs = getattr(model, "n_evaluations_", 0), getattr(model, "rows_evaluated_", 0)
        return _Trial(float(rows.weights[wrong].sum()), *costs)

    positions = range(len(values))
    jobs = [(fold, position) for fold in folds for position in positions]
    results = zip(jobs, whole.map(run, jobs), strict=True)
    trials = {job: trial for job, trial in results if trial is not None}
    complete = [fold for fold in folds if all((fold, i) in trials for i in positions)]
    evaluations = sum(trial.evaluations for trial in trials.values())
    rows_evaluated = sum(trial.rows_evaluated for trial in trials.values())
    if not complete:
        return Choice(None, [], evaluations, rows_evaluated)
    held_out = float(rows.weights[np.isin(fold_of, complete)].sum())
    errors = [sum(trials[fold, i].wrong for fold in complete) / held_out for i in positions]
    # Rounded, since equal weighted errors can differ in their last bit.
    least = round(min(errors), 12)
    best = _largest([values[i] for i in positions if round(errors[i], 12) == least])
    return Choice(best, errors, evaluations, rows_evaluated)


def stratified_folds(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each row's fold, dealt like cards. A class's only row gets -1, and is never held out."""
    order = random.permutation(np.flatnonzero(np.bincount(labels)[labels] > 1))
    order = order[np.argsort(labels[order], kind="stable")]
    folds = np.full(len(labels), -1)
    folds[order] = np.arange(len(order)) % FOLDS
    return folds


def _largest(values: list[Any]) -> Any:
    try:
        return max(values)
    except TypeError:  # no order, as between None and a number
        return values[-1]
