"""Fit the `Link` that turns a scorer's margins into log-odds, and the factor of a `Discount`.

With more than two classes the links decide between the classes, so they must be the same on every
CPU: there is no BLAS and no vectorised exponential here, and both numbers are rounded.
"""

import numpy as np
from scipy.special import expit, log_expit

from gpcore.expression.rounding import rounded
from gpcore.model.formula import Link

# In units of the typical margin: from nearly a step to nearly a straight line.
_WIDTHS = (1 / 16, 1 / 4, 1.0, 4.0, 16.0)
_SMALLEST_WIDTH = 1e-150
_SMALLEST_SLOPE = 0.001  # above zero, so that the score keeps the sign of the margin
_NEWTON_STEPS = 30


def fit_link(
    margins: np.ndarray, positive: np.ndarray, weights: np.ndarray, typical: float | None = None
) -> Link:
    """The link of least weighted log loss, against Platt's smoothed targets.

    Smoothing keeps the slope finite on separable rows: n rows of a class justify a probability
    of (n + 1) / (n + 2), and no more. Widths are tried around `typical`, or the median margin.
    """
    if typical is None:
        sizes = np.sort(np.abs(margins[margins != 0]))
        typical = max(float(sizes[len(sizes) // 2]), _SMALLEST_WIDTH) if len(sizes) else 1.0
    widths = [rounded(typical * factor) for factor in _WIDTHS]
    squashed = margins / (np.abs(margins) + np.array(widths)[:, None])

    targets, weights = _smoothed(positive), weights / weights.sum()
    slopes = _best_slopes(squashed, targets, weights)
    scores = slopes[:, None] * squashed
    losses = (weights * ((1 - targets) * scores - log_expit(scores))).sum(axis=1)
    best = int(losses.round(6).argmin())
    return Link(rounded(slopes[best]), widths[best])


def fit_sides(
    margins: np.ndarray, positive: np.ndarray, weights: np.ndarray, typical: float
) -> Link:
    """A link for each side of zero, since each has its own share of wrong labels."""
    above, below = (
        fit_link(margins[side], positive[side], weights[side], typical)
        if side.any()
        else Link(_SMALLEST_SLOPE, rounded(typical))
        for side in (margins > 0, margins <= 0)
    )
    return Link(above.slope, above.width, below)


def fit_factor(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> float:
    """What to multiply these log-odds by, for the least log loss."""
    return rounded(_best_slopes(scores[None], _smoothed(positive), weights / weights.sum())[0], 2)


def fit_line(values: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The intercept and slope of the log-odds along some whole numbers, by Platt's method."""
    levels, places = np.unique(values, return_inverse=True)
    hits, sizes = (np.bincount(places, own) for own in (weights * _smoothed(positive), weights))
    middle = float((levels * sizes).sum() / sizes.sum())
    levels, height, slope = levels - middle, 0.0, 0.0
    for _ in range(_NEWTON_STEPS):
        p = expit(height + slope * levels)
        gaps, curvatures = hits - sizes * p, sizes * p * (1 - p) + 1e-9
        centre = (levels * curvatures).sum() / curvatures.sum()
        arms = levels - centre
        step = (gaps * arms).sum() / ((curvatures * arms * arms).sum() + 1e-9)
        height, slope = height + gaps.sum() / curvatures.sum() - step * centre, slope + step
    return round(float(height - slope * middle), 8), round(float(slope), 8)


def _smoothed(positive: np.ndarray) -> np.ndarray:
    count = np.count_nonzero(positive)
    return np.where(positive, 1 - 1 / (count + 2), 1 / (len(positive) - count + 2))


def _best_slopes(squashed: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One for each row of `squashed`. The gradient is concave, so Newton never overshoots."""
    slopes = np.full(len(squashed), _SMALLEST_SLOPE)
    weighted = weights * squashed
    for _ in range(_NEWTON_STEPS):
        p = expit(slopes[:, None] * squashed)
        descent = (weighted * (targets - p)).sum(axis=1)
        curvature = (weighted * squashed * p * (1 - p)).sum(axis=1)
        steps = np.maximum(descent, 0) / (curvature + 1e-12)
        slopes += steps
        if (steps < 0.005 * slopes).all():
            break
    return slopes
