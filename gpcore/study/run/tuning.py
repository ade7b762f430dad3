"""Choosing a parameter by cross-validation inside the training rows of a split."""

from typing import Any

from gpcore.estimators.tuning import cross_validate_parameter
from gpcore.study.run.building import build_for_run
from gpcore.study.run.seeds import tuning_seed
from gpcore.study.run.splits import Split


def perform(series: Any, split: Split, cell: tuple[int, int]) -> dict[str, Any]:
    """The error of each value of a `plan.Series`' `tune`, and the position of the chosen one."""
    name, values = series.tune
    seed = tuning_seed(series.seed, series.dataset, cell[0])
    params = series.params | {name: values[0]}
    estimator = build_for_run(series.estimator, params, seed, split.n_classes)
    if name not in estimator.get_params():  # it is inside a one-against-the-rest wrapper
        name = f"estimator__{name}"
    X, y = split.X_train, split.y_train
    choice = cross_validate_parameter(estimator, name, values, X, y, seed=seed)
    return {"chosen": values.index(choice.value), "errors": choice.errors}
