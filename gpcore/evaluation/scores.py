"""Scores of probabilities that were predicted for held-out rows. Every one is weighted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn import metrics

from gpcore.evaluation.intervals import estimate

CALIBRATION_BINS = 10


class Scores(NamedTuple):
    accuracy: float
    balanced_accuracy: float
    auc: float | None  # None if no fold tests two classes
    log_loss: float
    brier: float
    calibration_error: float
    cost: float | None  # None without a threshold


class Accuracy(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    baseline: float  # of always predicting the commonest class


class CalibrationBin(NamedTuple):
    predicted: float
    observed: float
    share: float  # of all the weight


@dataclass(frozen=True)
class HeldOut:
    """For each row, what a model that never saw it predicts. Labels and folds count from 0."""

    labels: np.ndarray
    weights: np.ndarray
    folds: np.ndarray
    probabilities: np.ndarray  # a column a class
    groups: np.ndarray | None = None
    threshold: float | None = None  # above this probability, the second of two classes is predicted
    decisions: np.ndarray | None = None  # the predicted classes, if the threshold does not say

    @property
    def n_classes(self) -> int:
        return int(self.probabilities.shape[1])

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    @cached_property
    def predicted(self) -> np.ndarray:
        if self.decisions is not None:
            return self.decisions
        if self.threshold is None:
            return self.probabilities.argmax(axis=1)
        return (self.probabilities[:, 1] > self.threshold).astype(np.intp)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each class's share of the weight."""
        return np.bincount(self.labels, self.weights, self.n_classes) / self.weights.sum()

    @property
    def cost_ratio(self) -> float:
        """The cost of a false negative, in false positives, for which the threshold is best."""
        return 1.0 if self.threshold is None else (1 - self.threshold) / self.threshold

    def of_another(self, probabilities: np.ndarray) -> "HeldOut":
        """The same rows and threshold, with another model's predictions."""
        return replace(self, probabilities=probabilities, decisions=None)

    def constant(self) -> "HeldOut":
        """The best that can be done without any column: the classes' shares, for every row."""
        return self.of_another(np.tile(self.shares, (len(self.labels), 1)))

    @cached_property
    def scores(self) -> Scores:
        """Of more than two classes, the AUC is their mean and the Brier score their sum."""
        classes, weights = np.arange(self.n_classes), self.weights
        scored = classes[1:] if self.n_classes == 2 else classes
        right = self.predicted == self.labels
        aucs = [auc for auc in map(self.auc, scored) if auc is not None]
        squares = (self.probabilities[:, scored] - (self.labels[:, None] == scored)) ** 2
        loss = metrics.log_loss(
            self.labels, self.probabilities, sample_weight=weights, labels=classes
        )
        return Scores(
            accuracy=float(np.average(right, weights=weights)),
            balanced_accuracy=float(np.average(right, weights=weights / self.shares[self.labels])),
            auc=float(np.mean(aucs)) if aucs else None,
            log_loss=float(loss),
            brier=float(np.average(squares.sum(axis=1), weights=weights)),
            calibration_error=sum(b.share * abs(b.predicted - b.observed) for b in self.bins()),
            cost=None if self.threshold is None else self.cost(self.threshold),
        )

    def accuracies(self) -> list[Accuracy]:
        """Plain and balanced, with their intervals."""
        right = self.predicted == self.labels
        plain, balanced = (
            estimate(right, weights, self.folds, self.groups)
            for weights in (self.weights, self.weights / self.shares[self.labels])
        )
        return [
            Accuracy("Accuracy", *plain, float(self.shares.max())),
            Accuracy("Balanced accuracy", *balanced, 1 / int(np.count_nonzero(self.shares))),
        ]

    def auc(self, label: int) -> float | None:
        """One class against the rest: the mean over the folds that test both.

        Pooling would rank one model's rows against another's, and put a constant below a half.
        """
        aucs, totals = [], []
        for fold in range(self.n_folds):
            rows = self.folds == fold
            actual, weights = self.labels[rows] == label, self.weights[rows]
            if actual.any() and not actual.all():
                ranked = self.probabilities[rows, label]
                false, true, _ = metrics.roc_curve(actual, ranked, sample_weight=weights)
                aucs.append(np.trapezoid(true, false))
                totals.append(weights.sum())
        return float(np.average(aucs, weights=totals)) if aucs else None

    def bins(self) -> list[CalibrationBin]:
        """Predicted and observed rates, in bins of about equal weight.

        They are of the second of two classes, or else of each row's predicted class.
        scikit-learn's `calibration_curve` takes no weights.
        """
        if self.n_classes == 2:
            said, happened = self.probabilities[:, 1], self.labels == 1
        else:
            said, happened = self.probabilities.max(axis=1), self.labels == self.predicted
        levels = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS
        edges = np.quantile(said, levels, weights=self.weights, method="inverted_cdf")
        bins = edges.searchsorted(said)
        sums = (np.bincount(bins, self.weights * each).tolist() for each in (said, happened, 1))
        total = float(self.weights.sum())
        return [CalibrationBin(p / w, o / w, w / total) for p, o, w in zip(*sums, strict=True) if w]

    def cost(self, threshold: float) -> float:
        """The mean cost of a row at that cut-off, where a false positive costs 1."""
        wrong = (self.probabilities[:, 1] > threshold) != self.labels
        costs = wrong * np.where(self.labels == 1, self.cost_ratio, 1.0)
        return float(np.average(costs, weights=self.weights))

    def confusion(self) -> np.ndarray:
        """The weight of the rows of each actual class (down) and predicted class (across)."""
        return metrics.confusion_matrix(
            self.labels, self.predicted, labels=range(self.n_classes), sample_weight=self.weights
        )
