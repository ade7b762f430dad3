"""Scores of probabilities that were predicted for held-out rows. Every one is weighted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit
from sklearn import metrics

from gpcore.evaluation.intervals import auc_rows, estimate, independent_rows, spanning
from gpcore.model.likelihood import fit_logistic

CALIBRATION_BINS = 10
RARE = 0.2  # of two classes, one with less of the weight is better judged by precision and recall
SUREST = 1e-6  # a probability nearer to 0 or 1 counts as this near, in the calibration slope
SLOPE_ROWS = 200_000  # of more, an even sample gives the calibration slope


class Scores(NamedTuple):
    accuracy: float
    balanced_accuracy: float
    auc: float | None  # None if no fold tests two classes
    log_loss: float
    brier: float
    calibration_error: float
    cost: float | None  # None without a threshold
    # Of the `subject` of two classes. None for more, or where there are no such rows.
    precision: float | None
    recall: float | None
    average_precision: float | None


class Estimate(NamedTuple):
    """A score with its 95% interval."""

    value: float
    low: float
    high: float
    baseline: float | None  # what can be had without any column


class RankScores(NamedTuple):
    """How well one class's probability sorts its rows from the rest, in each fold that has both.

    Pooling would rank one model's rows against another's, and put a constant below a half.
    """

    aucs: np.ndarray
    average_precisions: np.ndarray
    shares: np.ndarray  # of those folds in the mean
    pulls: np.ndarray  # each row's part in the error of the mean AUC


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

    @property
    def is_rare(self) -> bool:
        return self.n_classes == 2 and bool(0 < self.shares.min() < RARE)

    @property
    def subject(self) -> int:
        """Of two classes, the one that precision and recall are of: the second, or a rare one."""
        return int(self.shares.argmin()) if self.is_rare else 1

    def constant(self) -> "HeldOut":
        """The best that can be done without any column: the classes' shares, for every row."""
        return self.of_another(np.tile(self.shares, (len(self.labels), 1)))

    @cached_property
    def scores(self) -> Scores:
        """Of more than two classes, the AUC is their mean and the Brier score their sum."""
        classes, weights = np.arange(self.n_classes), self.weights
        scored = classes[1:] if self.n_classes == 2 else classes
        found = self.of_class(self.subject) if self.n_classes == 2 else {}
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
            **{key: found[key].value if key in found else None for key in Scores._fields[-3:]},
        )

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """The scores that have intervals, with those that suit the problem first."""
        right, shares = self.predicted == self.labels, self.shares
        plain, balanced = (
            estimate(right, weights, self.folds, self.groups)
            for weights in (self.weights, self.weights / shares[self.labels])
        )
        accuracies = {
            "accuracy": Estimate(*plain, float(shares.max())),
            "balanced_accuracy": Estimate(*balanced, 1 / int(np.count_nonzero(shares))),
        }
        ranked = {"auc": self._auc_estimate()}
        first = self.of_class(self.subject) | ranked if self.is_rare else {}
        found = first | accuracies | ranked | {"calibration_slope": self._calibration_slope()}
        return {key: own for key, own in found.items() if own}

    def of_class(self, label: int) -> dict[str, Estimate]:
        """Precision, recall and average precision, if there are rows for them.

        The last counts as a share of the class's rows, as Boyd, Eng and Page (2013) advise.
        """
        actual, said, found = self.labels == label, self.predicted == label, {}
        for key, rows in ("precision", said), ("recall", actual):
            if rows.any():
                groups = None if self.groups is None else self.groups[rows]
                known = (actual & said)[rows], self.weights[rows], self.folds[rows], groups
                baseline = float(self.shares[label]) if key == "precision" else None
                found[key] = Estimate(*estimate(*known), baseline)
        if ranking := self._rankings[label]:
            by_fold, size = ranking.average_precisions, independent_rows(self.weights[actual])
            ends = spanning(float(by_fold @ ranking.shares), size, by_fold)
            found["average_precision"] = Estimate(*ends, float(self.shares[label]))
        return found

    def auc(self, label: int) -> float | None:
        """One class against the rest."""
        ranking = self._rankings[label]
        return ranking and float(np.average(ranking.aucs, weights=ranking.shares))

    def _auc_estimate(self) -> Estimate | None:
        scored = range(self.n_classes == 2, self.n_classes)
        rankings = {label: own for label in scored if (own := self._rankings[label])}
        if (value := self.scores.auc) is None:
            return None
        pulls = sum(own.pulls for own in rankings.values()) / len(rankings)
        # With no error to show how alike a group's rows are, it counts as one.
        groups = self.groups if value > 1 - 1e-12 else None
        sides = [
            independent_rows(self.weights * side, groups) * len(rankings) ** 2
            for label in rankings
            for side in (self.labels == label, self.labels != label)
        ]
        whole = [own.aucs for own in rankings.values() if len(own.aucs) == self.n_folds]
        by_fold = np.mean(whole, axis=0) if whole else next(iter(rankings.values())).aucs
        rows = auc_rows(value, np.asarray(pulls), sides, self.groups)
        return Estimate(*spanning(value, rows, by_fold), 0.5)

    @cached_property
    def _rankings(self) -> list[RankScores | None]:
        return list(map(self._ranking, range(self.n_classes)))

    def _ranking(self, label: int) -> RankScores | None:
        pulls, found = np.zeros(len(self.labels)), []
        for fold in range(self.n_folds):
            rows = self.folds == fold
            actual, weights = self.labels[rows] == label, self.weights[rows]
            if actual.any() and not actual.all():
                auc, precision, own = _ranked(actual, self.probabilities[rows, label], weights)
                found.append((auc, precision, weights.sum()))
                pulls[rows] = own * weights.sum()
        if not found:
            return None
        aucs, precisions, totals = np.transpose(found)
        return RankScores(aucs, precisions, totals / totals.sum(), pulls / totals.sum())

    def bins(self) -> list[CalibrationBin]:
        """Predicted and observed rates, in bins of about equal weight.

        scikit-learn's `calibration_curve` takes no weights.
        """
        said, happened = self._forecasts()
        levels = np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS
        edges = np.quantile(said, levels, weights=self.weights, method="inverted_cdf")
        bins = edges.searchsorted(said)
        sums = (np.bincount(bins, self.weights * each).tolist() for each in (said, happened, 1))
        total = float(self.weights.sum())
        return [CalibrationBin(p / w, o / w, w / total) for p, o, w in zip(*sums, strict=True) if w]

    def _forecasts(self) -> tuple[np.ndarray, np.ndarray]:
        """The probability of the second of two classes, or else of each row's predicted class, and
        whether the row has it."""
        if self.n_classes == 2:
            return self.probabilities[:, 1], self.labels == 1
        return self.probabilities.max(axis=1), self.labels == self.predicted

    def _calibration_slope(self) -> Estimate | None:
        """Cox's: the weight of the forecast's log-odds in a logistic regression.

        Below 1, the probabilities are too sure. A constant has none, even if it varies by fold.
        """
        rows = slice(None, None, -(-len(self.labels) // SLOPE_ROWS))
        said, happened, folds = (own[rows] for own in (*self._forecasts(), self.folds))
        scores = logit(said.clip(SUREST, 1 - SUREST))
        if not (np.ptp(1 * happened) and any(np.ptp(scores[folds == f]) for f in np.unique(folds))):
            return None
        groups = (
            None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1]
        )
        fit = fit_logistic([None, scores[:, None]], 1 * happened, self.weights[rows], groups=groups)
        ends = fit.interval(np.array([0.0, 1.0]))
        return ends and Estimate(float(fit.weights[1]), *ends, None)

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


def _ranked(
    actual: np.ndarray, said: np.ndarray, weights: np.ndarray
) -> tuple[float, float, np.ndarray]:
    """The AUC, the average precision, and each row's part in the error of the AUC."""
    ranks = np.unique(-said, return_inverse=True)[1]
    hits, misses = (np.bincount(ranks, weights * side) for side in (actual, ~actual))
    found, wrong = hits.cumsum(), misses.cumsum()
    # At each rank, the share of the other class that a row is in the right order with.
    of_hit, of_miss = 1 - (wrong - misses / 2) / wrong[-1], (found - hits / 2) / found[-1]
    auc = min(float(hits @ of_hit / found[-1]), 1.0)
    pulls = np.where(actual, (of_hit[ranks] - auc) / found[-1], (of_miss[ranks] - auc) / wrong[-1])
    return auc, min(float(hits @ (found / (found + wrong)) / found[-1]), 1.0), weights * pulls
