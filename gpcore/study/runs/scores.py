"""How good predictions are on a split. scikit-learn's metrics would take longer than the fit."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from gpcore.study.runs.splits import ScoredSplit

SMALLEST_PROBABILITY = 1e-15


class Outputs(NamedTuple):
    """A classifier's answers. The tables have a column for every class of the data set."""

    predicted: np.ndarray
    probabilities: np.ndarray | None
    decisions: np.ndarray | None
    ranking: np.ndarray | None  # whichever of the two orders the rows best

    def of(self, rows: np.ndarray) -> "Outputs":
        return Outputs(self.predicted[rows], *(v if v is None else v[rows] for v in self[1:]))


def by_class(values: np.ndarray, classes: Any, n_classes: int, absent: float) -> Any:
    """A column for every class of the data set, even one that training never saw. None for NaN."""
    values, table = np.asarray(values), np.full((len(values), n_classes), float(absent))
    if np.isnan(values).any():
        warnings.warn("A method gave NaN for a probability or a score.", stacklevel=1)
        return None
    table[:, classes] = np.column_stack([-values, values]) if values.ndim == 1 else values
    return table


class Judge:
    """Scores predictions for the rows of `split.X_scored`."""

    def __init__(self, split: ScoredSplit) -> None:
        self._split = split
        self._test = np.flatnonzero(split.weights["test"])
        self._y, self._weights = split.y_scored[self._test], split.weights["test"][self._test]
        self._class_rows = np.bincount(self._y, self._weights, split.n_classes)
        self._present = np.flatnonzero(self._class_rows).tolist()
        self._part_rows = {part: float(weights.sum()) for part, weights in split.weights.items()}

    def scores(self, outputs: Outputs) -> dict[str, Any]:
        predicted, probabilities, _, ranking = outputs
        return self.errors(predicted) | {
            "degenerate": bool(np.ptp(predicted[self._test]) == 0),
            "auc": None if ranking is None else self.auc(ranking),
            "log_loss": None if probabilities is None else self.log_loss(probabilities),
        }

    def errors(self, predicted: np.ndarray) -> dict[str, Any]:
        """The scores that need only a class for each row."""
        split = self._split
        wrong = (predicted != split.y_scored).astype(np.float64)
        scores: dict[str, Any] = {
            f"{part}_error": float(weights.dot(wrong)) / self._part_rows[part]
            for part, weights in split.weights.items()
        }
        missed = np.bincount(self._y, self._weights * wrong[self._test], split.n_classes)
        rates = {c: missed.item(c) / self._class_rows.item(c) for c in self._present}
        scores["test_errors"] = int(sum(missed.tolist()))
        scores["balanced_accuracy"] = 1 - sum(rates.values()) / len(rates)
        if split.n_classes == 2:
            scores["detection_rate"] = 1 - rates[1] if 1 in rates else None
            scores["false_positive_rate"] = rates.get(0)
        return scores

    def auc(self, ranking: np.ndarray) -> float | None:
        """From a column a class; with more than two, the mean of each against the rest."""
        if len(self._present) < 2:
            return None
        classes = [1] if self._split.n_classes == 2 else self._present
        return float(np.mean([self._auc(ranking[self._test, c], self._y == c) for c in classes]))

    def log_loss(self, probabilities: np.ndarray) -> float:
        right = np.maximum(probabilities[self._test, self._y], SMALLEST_PROBABILITY)
        # Rounded, since numpy's logarithm differs in its last bit from one CPU to the next.
        return round(float(-(self._weights * np.log(right)).sum() / self._weights.sum()), 10)

    def _auc(self, scores: np.ndarray, positive: np.ndarray) -> float:
        level = np.unique(scores, return_inverse=True)[1]
        yes, no = (np.bincount(level, self._weights * side) for side in (positive, ~positive))
        return float(yes @ (no.cumsum() - no / 2) / (yes.sum() * no.sum()))
