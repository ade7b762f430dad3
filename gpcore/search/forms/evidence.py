"""What chance alone would give: which columns to suspect of being noise, and whether all are.

The prior is the table's own. Where most columns are related to the labels, a weak one probably is
too. Where many are not, the best of those will look related by chance, and must pay more.
"""

import math

import numpy as np

from gpcore.engine.logistic import inner_products
from gpcore.expression.evaluation import ArrayMaths
from gpcore.search.forms import tuning
from gpcore.search.forms.interactions import screen
from gpcore.search.forms.sample import Sample


def _residual(training: Sample, label: int, n_rows: int) -> np.ndarray:
    """Of a class's labels from its share of the first rows."""
    targets, weights = training.targets[label, :n_rows], training.weights[:n_rows]
    return (targets - (targets * weights).sum() / weights.sum()) * weights


def _trends(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each feature's bins, centred and of unit length."""
    centred = (bins - (bins * weights).sum(axis=1, keepdims=True) / weights.sum()) * (weights > 0)
    return centred / np.sqrt((centred * centred).sum(axis=1, keepdims=True) + 1e-300)


def has_trends(training: Sample, bins: np.ndarray, random: np.random.Generator) -> bool:
    """Whether the features together rise and fall with the labels more than with shuffled ones.

    This sees many weak effects, which a teacher on few rows can miss.
    """
    weights = training.weights[: bins.shape[1]]
    trends, rows = _trends(bins, weights), np.flatnonzero(weights)
    orders = np.tile(np.arange(len(weights)), (tuning.SHUFFLES + 1, 1))
    orders[1:, rows] = random.permuted(orders[1:, rows], axis=1)
    totals = np.zeros(len(orders))
    for label in training.scored_labels:
        products = inner_products(_residual(training, label, len(weights))[orders], trends)
        totals += (products * products).sum(axis=1)
    return bool(np.all(totals[1:] < totals[0]))


def feature_evidence(training: Sample, bins: np.ndarray, label: int) -> np.ndarray:
    """For each feature, in nats, that it bears on the class: by a trend, a bend or in a pair."""
    weights = training.weights[: bins.shape[1]]
    residual = _residual(training, label, len(weights))
    own, pairs, excess = screen(bins, residual)
    np.maximum.at(own, pairs, excess[:, None] + math.log(len(own)))
    variance = (residual * residual).sum() / np.count_nonzero(weights)
    slopes = (_trends(bins, weights) * residual).sum(axis=1) ** 2 / (2 * variance + 1e-300)
    return np.maximum(own - 1, slopes)


def noise_chances(training: Sample, evidence: np.ndarray) -> np.ndarray:
    """For each column, from 0 to 1: the share of noise among the columns, less its own evidence.

    `evidence` has a row of `feature_evidence` for each scored class.
    """
    groups, evidence = training.groups, evidence.max(axis=0)
    # A column's best level, or its best class, is the best of several tries.
    tries = np.bincount(groups) * len(training.scored_labels)
    best = np.zeros(len(tries))
    np.maximum.at(best, groups, evidence)
    best = np.maximum(best - [math.log(max(count - 1, 1)) for count in tries.tolist()], 0).round(6)
    share, excess = _noise_share(np.sqrt(2 * best[tries > 0])), (best / tuning.CLEAR_EVIDENCE) ** 2
    return round(share**tuning.STEEPNESS, 6) / (1 + excess * excess)


def _noise_share(z: np.ndarray) -> float:
    """The share of `EFFECTS[0]` in the likeliest mixture of those effects, by EM."""
    z, effects = np.minimum(z, tuning.EFFECTS[-1])[:, None], np.array(tuning.EFFECTS)
    exponents = -np.stack([(z - effects) ** 2, (z + effects) ** 2]) / 2
    densities = ArrayMaths().exp(exponents).round(9).sum(axis=0)
    shares = np.ones(len(tuning.EFFECTS))
    for _ in range(tuning.MIXTURE_STEPS):
        joint = densities * shares
        shares = (joint / joint.sum(axis=1, keepdims=True)).sum(axis=0) + tuning.MIXTURE_PRIOR
    return float(shares[0] / shares.sum())
