"""A run's test predictions as they are kept, and scikit-learn's scorers or a user's on them."""

import inspect
import math
import pkgutil
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, make_scorer
from sklearn.utils.metaestimators import available_if

from gpcore.study.errors import StudyError
from gpcore.study.prepare.file import Prepared


class Predictions(NamedTuple):
    """Of a run's test rows. The last two are float32, with the classes of each row in turn.

    Two classes have one decision a row, for the positive one.
    """

    row: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray | None
    decisions: np.ndarray | None


class Scoring(NamedTuple):
    scorer: Callable[..., float]
    lower_is_better: bool = False


@cache
def find_scoring(name: str) -> Scoring:
    """From a scorer's name, or the import path of a scorer or a function of (y_true, y_pred)."""
    if "." not in name:
        return Scoring(get_scorer(name))
    function = pkgutil.resolve_name(name)
    parameters = inspect.signature(function).parameters.values()
    needed = [p for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    if len(needed) != 2:
        return Scoring(function)
    y = np.array([0, 0, 1, 1])
    right, wrong = function(y, y), function(y, np.array([0, 1, 0, 0]))
    if not (right < wrong or wrong < right):
        raise ValueError("it gives right and wrong predictions the same value.")
    return Scoring(make_scorer(function), lower_is_better=bool(right < wrong))


def score(names: Sequence[str], predictions: Predictions, data: Prepared) -> dict[str, Any]:
    """Each metric's value. None where it needs an output that the method does not give."""
    if not names:
        return {}
    X = data.X.iloc[predictions.row].reset_index(drop=True)
    replay, values = Replay(predictions, X, data.n_classes), {}
    for name in names:
        try:
            value = float(find_scoring(name).scorer(replay, X, predictions.actual))
        except Exception as error:
            lacks = "predict_proba" in str(error) or "decision_function" in str(error)
            if not (isinstance(error, AttributeError) and lacks):
                cause = f"{type(error).__name__}: {error}"
                raise StudyError(f"The metric {name} failed. {cause}") from error
            value = math.nan
        values[name] = value if math.isfinite(value) else None
    return values


class Replay(ClassifierMixin, BaseEstimator):
    """Stands in for a run's estimator, and answers for its test rows `X` as that did."""

    def __init__(self, predictions: Predictions, X: pd.DataFrame, n_classes: int) -> None:
        self.predictions, self.X, self.n_classes = predictions, X, n_classes
        self.classes_ = np.arange(n_classes)

    def predict(self, X: Any) -> np.ndarray:
        return self.predictions.predicted[self._positions(X)]

    @available_if(lambda self: self.predictions.probabilities is not None)
    def predict_proba(self, X: Any) -> np.ndarray:
        assert self.predictions.probabilities is not None
        table = self.predictions.probabilities.reshape(-1, self.n_classes).astype(np.float64)
        # float32 keeps small probabilities well, and those near one follow from them.
        largest = np.arange(len(table)), table.argmax(axis=1)
        table[largest] = 0
        table[largest] = 1 - table.sum(axis=1)
        return table[self._positions(X)]

    @available_if(lambda self: self.predictions.decisions is not None)
    def decision_function(self, X: Any) -> np.ndarray:
        assert self.predictions.decisions is not None
        shape = (-1,) if self.n_classes == 2 else (-1, self.n_classes)
        return self.predictions.decisions.reshape(shape).astype(np.float64)[self._positions(X)]

    def _positions(self, X: Any) -> Any:
        if X is not self.X and not (isinstance(X, pd.DataFrame) and X.equals(self.X.loc[X.index])):
            raise ValueError(
                "Only the test rows' predictions are kept, so X must be rows of those."
            )
        return X.index.to_numpy()
