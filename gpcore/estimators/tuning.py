"""Choose parameters by cross-validation, for `sigma2="cv"` and for studies alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from gpcore.estimators.base import FormulaClassifier
from gpcore.estimators.budget import Budget
from gpcore.estimators.observations import originals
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
    name: str | tuple[str, ...],
    values: Sequence[Any],
    X: Any,
    y: Any,
    *,
    seed: int,
    sample_weight: Any = None,
    budget: Budget | None = None,
    splits: Sequence[tuple[np.ndarray, np.ndarray]] | None = None,
) -> Choice:
    """The value with the least error over five stratified folds; a tie goes to the larger.

    Errors are weighted by `sample_weight` and the estimator's `class_weight`. All values share the
    folds, and each fold's seed. If `budget` runs out, only the folds that every value had count.
    With no such fold, the value is None and there are no errors.

    Copies of a row share its fold. For several names, each value is a tuple. `splits`, up to five,
    take the place of the folds.
    """
    params = estimator.get_params()
    ours = isinstance(estimator, FormulaClassifier)
    names = (name,) if isinstance(name, str) else name
    class_weight = None if "class_weight" in names else params.get("class_weight")
    rows, *_ = training_rows(X, y, sample_weight, class_weight)
    weighted = (rows.weights != 1).any()
    random = np.random.default_rng(seed)
    firsts, places = np.unique(originals(rows.table, rows.labels), return_inverse=True)
    fold_of = stratified_folds(rows.labels[firsts], random)[places]
    seeds = random.integers(2**31 - 1, size=FOLDS).tolist()
    if splits is None:
        held = (fold_of == fold for fold in np.unique(fold_of[fold_of >= 0]))
        splits = [(np.flatnonzero(~own), np.flatnonzero(own)) for own in held]
    elif len(rows.labels) < len(y):
        raise ValueError("Rows of weight zero cannot be cross-validated by group or by time.")
    folds = range(len(splits))
    if not folds and budget is None:
        raise ValueError(f"Cannot cross-validate {names[0]}: no class has more than one row.")
    whole = budget or Budget.start(n_jobs=params["n_jobs"] if ours else None)

    def run(job: tuple[int, int], part: Budget) -> _Trial | None:
        fold, position = job
        if whole.seconds_left <= 0:
            return None
        train, test = splits[fold]
        value = (values[position],) if isinstance(name, str) else values[position]
        # The class weights are already in the rows' weights.
        fixed = {"random_state": seeds[fold], "class_weight": None}
        changes = {key: fixed[key] for key in fixed if key in params}
        changes |= zip(names, value, strict=True)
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
    held_out = float(rows.weights[np.sort(np.concatenate([splits[f][1] for f in complete]))].sum())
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
