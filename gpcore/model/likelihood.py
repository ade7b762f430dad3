"""Logistic regression by maximum likelihood, for two classes or more, with 95% intervals.

Where the terms separate the classes, the likelihood has no maximum, and Firth's penalty is added
(Firth 1993; Kosmidis and Firth 2011). It uses BLAS, so callers round what it gives.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

CONFIDENCE = 0.95
MOST_WEIGHTS = 1000
MOST_PROFILED = 60  # weights; a profile costs the cube of their number, so more get Wald's interval
_STEPS = 200
_GAIN = 1e-8  # in the log-likelihood, below which Newton's method has converged
_ESCAPE = 0.1  # a step that moves a score this far, and gains nothing, is on its way to infinity
_ALIASED = 1e-10  # the share of a term's variance that earlier terms must leave unexplained
_END_TOLERANCE = 0.01  # of the fall in the log-likelihood at an interval's end


class _Regression(NamedTuple):
    columns: np.ndarray  # rows x weights, with each class's together
    owners: np.ndarray  # each column's class
    targets: np.ndarray  # rows x classes: the weight that a row gives to each label
    offsets: np.ndarray

    @property
    def blocks(self) -> list[tuple[int, slice]]:
        """Each class that has columns, and where they are."""
        classes, starts = np.unique(self.owners, return_index=True)
        ends = pairwise([*starts, len(self.owners)])
        return [(int(own), slice(*pair)) for own, pair in zip(classes, ends, strict=True)]

    def only(self, kept: np.ndarray) -> "_Regression":
        if kept.all():
            return self
        return self._replace(columns=self.columns[:, kept], owners=self.owners[kept])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        scores = np.zeros_like(self.targets)
        for label, own in self.blocks:
            scores[:, label] = self.columns[:, own] @ weights[own]
        return scores

    def at(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood, and the probabilities."""
        logs = special.log_softmax(self.scores(weights) + self.offsets, axis=1)
        return float(-(self.targets * logs).sum()), np.exp(logs)

    def residuals(self, chances: np.ndarray) -> np.ndarray:
        return self.targets - self.targets.sum(axis=1, keepdims=True) * chances

    def gradient(self, chances: np.ndarray) -> np.ndarray:
        residuals = self.residuals(chances)
        return np.concatenate([residuals[:, k] @ self.columns[:, own] for k, own in self.blocks])

    def information(self, chances: np.ndarray) -> np.ndarray:
        matrix, totals = np.empty((len(self.owners),) * 2), self.targets.sum(axis=1)
        for (j, first), (k, second) in combinations_with_replacement(self.blocks, 2):
            curvature = totals * chances[:, j] * ((j == k) - chances[:, k])
            matrix[first, second] = (self.columns[:, first].T * curvature) @ self.columns[:, second]
            matrix[second, first] = matrix[first, second].T
        return matrix

    def with_pseudo_labels(self, chances: np.ndarray) -> "_Regression":
        """With the added labels that give the likelihood the gradient of Firth's penalty.

        Of two classes, each gets half of a row's leverage. A table gets a half in every cell.
        """
        covariance = _inverse(self.information(chances))
        expected = self.columns * chances[:, self.owners]
        solved = expected @ covariance
        # The variance of each class's score, less the mean score under the row's probabilities.
        spreads = np.zeros_like(chances) + (solved * expected).sum(axis=1, keepdims=True)
        for label, own in self.blocks:
            values = self.columns[:, own]
            partners = values @ covariance[own, own] - 2 * solved[:, own]
            spreads[:, label] += (partners * values).sum(axis=1)
        leverages = self.targets.sum(axis=1, keepdims=True) * chances * spreads.clip(0)
        shared = chances * leverages.sum(axis=1, keepdims=True) / (chances.shape[1] - 1)
        return self._replace(targets=self.targets + (leverages + shared) / 2)

    def improved(self, weights: np.ndarray, step: np.ndarray, loss: float) -> np.ndarray:
        """The weights after the step, or after as much of it as lowers the loss."""
        for _ in range(60):
            if self.at(weights + step)[0] <= loss:
                return weights + step
            step = step / 2
        return weights


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """Separated rows leave some directions with no curvature that rounding can tell from zero."""
    return np.linalg.inv(matrix + 1e-14 * np.diag(matrix.diagonal() + 1e-100))


def _maximise(problem: _Regression, is_penalised: bool) -> tuple[np.ndarray, _Regression] | None:
    """The weights, and the problem with any pseudo-labels. None if the likelihood has no peak."""
    weights, own = np.zeros(len(problem.owners)), problem
    for _ in range(_STEPS):
        if is_penalised:
            own = problem.with_pseudo_labels(problem.at(weights)[1])
        loss, chances = own.at(weights)
        gradient = own.gradient(chances)
        step = _inverse(own.information(chances)) @ gradient
        moved = own.improved(weights, step, loss)
        if gradient @ step < _GAIN or moved is weights:
            break
        weights = moved
    return (weights, own) if is_penalised or np.abs(own.scores(step)).max() < _ESCAPE else None


def _independent(problem: _Regression) -> np.ndarray:
    """Which columns add something to those before them. The first class is taken last, so it is
    the reference for a term that every class has."""
    gram = problem.information(np.full_like(problem.targets, 1 / problem.targets.shape[1]))
    is_kept, left = np.zeros(len(gram), bool), gram.copy()
    for column in np.argsort(problem.owners == 0, kind="stable"):
        if left[column, column] > _ALIASED * gram[column, column]:
            is_kept[column] = True
            left -= np.outer(left[column], left[column] / left[column, column])
    return is_kept


@dataclass(frozen=True)
class LogisticFit:
    """The weights are in the order of the classes, with each class's intercept before its terms."""

    is_penalised: bool  # by Firth's method, since the terms separate the classes
    is_aliased: np.ndarray  # for each weight: it is zero, since other terms say the same
    _problem: _Regression  # of the free weights, with standardised columns
    _estimates: np.ndarray
    _basis: np.ndarray  # from those estimates to all the weights
    _robust: np.ndarray | None = None  # the sandwich covariance, where the likelihood's is wrong
    _least_effect: float = 0.0  # of the design: the ratio of those two variances
    _quantile: float = float(special.ndtri((1 + CONFIDENCE) / 2))

    @property
    def weights(self) -> np.ndarray:
        return self._basis @ self._estimates

    @cached_property
    def _peak(self) -> tuple[float, np.ndarray]:
        """The loss and the covariance."""
        loss, chances = self._problem.at(self._estimates)
        return loss, _inverse(self._problem.information(chances))

    def interval(self, contrast: np.ndarray) -> tuple[float, float] | None:
        """Of `contrast @ weights`, from the profile likelihood. None if that was held at zero.

        Unequal weights and groups scale the likelihood by their design effect (Rao and Scott).
        """
        line = contrast @ self._basis
        if not line.any():
            return None
        variance = float(line @ self._peak[1] @ line)
        effect = 1.0 if self._robust is None else float(line @ self._robust @ line) / variance
        fall = self._quantile**2 / 2 * max(effect, self._least_effect)
        return -self._end(-line, fall), self._end(line, fall)

    def _end(self, line: np.ndarray, fall: float) -> float:
        """The most of `line @ estimates` within that fall of the log-likelihood.

        It starts at Wald's end. Newton steps across the line find the ridge of the likelihood,
        and others follow the ridge, along which the loss is convex.
        """
        problem, (least, covariance) = self._problem, self._peak
        direction = covariance @ line
        point = self._estimates + direction * math.sqrt(2 * fall / (line @ direction))
        for done in range(_STEPS if len(point) <= MOST_PROFILED else 0):
            loss, chances = problem.at(point)
            gradient, excess = problem.gradient(chances), loss - least - fall
            covariance = _inverse(problem.information(chances)) if done else covariance
            newton, direction = covariance @ gradient, covariance @ line
            slope = -(line @ newton) / (line @ direction)
            across, away = newton + slope * direction, point - self._estimates
            if gradient @ across > _END_TOLERANCE * fall:
                point = problem.improved(point, across, loss)
            elif abs(excess) > _END_TOLERANCE * fall:
                point = point + away * (min(-excess / slope / (line @ away), 1) if slope > 0 else 1)
            else:
                break
        return float(line @ point)


def fit_logistic(
    terms: Sequence[np.ndarray | None],
    labels: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    counts: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    signs: np.ndarray | None = None,
    offsets: np.ndarray | float = 0.0,
    scales: Sequence[np.ndarray] | None = None,
) -> LogisticFit:
    """Fit each class's score, `scale*(intercept + terms @ weights) + offset`, under a softmax.

    `terms` has rows x terms for each class, or None for one whose score is zero, such as the first
    of two. A row stands for `counts` observations, and `weights` say how much each of those
    matters. The rows of one of the `groups`, counted from 0, need not be independent. `signs` has
    1 or -1 for each weight that may not cross zero, and 0 for the others.
    """
    counts = np.ones(len(labels)) if counts is None else counts
    weights = np.ones(len(labels)) if weights is None else weights
    masses = counts * weights / np.average(weights, weights=counts)
    targets = np.asfortranarray((labels[:, None] == np.arange(len(terms))) * masses[:, None])
    columns, owners, basis = _standardised(terms, scales)
    whole = _Regression(columns, owners, targets, np.asarray(offsets))
    is_needed = _independent(whole)
    signs = np.zeros(len(owners)) if signs is None else signs

    free = is_needed.copy()
    for attempt in range(4 * len(free)):  # an active set; the later attempts only hold weights
        problem = whole.only(free)
        plain = _maximise(problem, False)
        estimates, fitted = plain or _maximise(problem, True)  # type: ignore[misc]
        chances = fitted.at(estimates)[1]
        if (against := signs[free] * estimates).min() < 0:
            free[np.flatnonzero(free)[against.argmin()]] = False
            continue
        pulls = signs * whole._replace(targets=fitted.targets).gradient(chances)
        pulls[free | ~is_needed] = 0
        if pulls.max() <= 0 or attempt >= len(free):
            break
        free[pulls.argmax()] = True

    fit = LogisticFit(plain is None, ~is_needed, fitted, estimates, basis[:, free])
    if groups is None and np.ptp(weights) == 0:
        return fit
    pulls = problem.residuals(chances)[:, problem.owners] * problem.columns
    if groups is None:
        pulls /= np.sqrt(counts)[:, None]
    else:
        pulls = np.column_stack([np.bincount(groups, own) for own in pulls.T])
    units = max(counts.sum() if groups is None else len(pulls), 2)
    covariance = fit._peak[1]
    return replace(
        fit,
        _robust=covariance @ (pulls.T @ pulls) @ covariance * units / (units - 1),
        # Separated rows have no residuals to go by, and a few groups may agree by chance.
        _least_effect=float(fit.is_penalised or groups is not None),
        _quantile=float(special.stdtrit(units - 1, (1 + CONFIDENCE) / 2)),
    )


def _standardised(
    terms: Sequence[np.ndarray | None], scales: Sequence[np.ndarray] | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Columns near unit size, their classes, and what turns their weights into the terms'."""
    scored = {label: own for label, own in enumerate(terms) if own is not None}
    owners = np.repeat(list(scored), [own.shape[1] + 1 for own in scored.values()])
    if len(owners) > MOST_WEIGHTS:
        raise ValueError(f"That needs {len(owners):,} weights, and the limit is {MOST_WEIGHTS:,}.")
    columns = np.ones((len(scored[owners[0]]), len(owners)), order="F")
    basis = np.eye(len(owners))
    for position, (label, values) in enumerate(scored.items()):
        intercept, *places = np.flatnonzero(owners == label)
        for place, own in zip(places, values.T, strict=True):
            shifted = own - own[0]  # exactly zero for a constant, whatever its size
            mean, spread = shifted.mean(), shifted.std() or 1.0
            columns[:, place] = (shifted - mean) / spread
            basis[[intercept, place], place] = -(own[0] + mean) / spread, 1 / spread
        if scales is not None:
            columns[:, owners == label] *= scales[position][:, None]
    return columns, owners, basis
