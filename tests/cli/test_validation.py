"""Folds, and the interval around a cross-validated accuracy."""

import numpy as np
import pytest
from scipy import stats

from gpcore.cli.validation import HeldOut, assign_folds, estimate


def test_folds_spread_each_class_and_shrink_to_the_data():
    labels = np.repeat([0, 1], [90, 10])
    assert np.bincount(assign_folds(labels, 5, 0)[labels == 1]).tolist() == [2] * 5
    assert assign_folds(np.repeat([0, 1, 2], [9, 3, 1]), 5, 0).max() == 2
    assert assign_folds(np.repeat([0, 1], [9, 1]), 5, 0) is None


def test_folds_that_agree_give_wilsons_interval():
    right, folds = np.arange(100) < 80, np.arange(100) % 5
    expected = stats.binomtest(80, 100).proportion_ci(method="wilson")
    assert estimate(right, np.ones(100), folds) == pytest.approx((0.8, *expected))


def test_guessing_the_majority_scores_the_baselines():
    labels = np.repeat([0, 1], [90, 10])
    held_out = HeldOut(labels, assign_folds(labels, 5, 0), np.tile([0.9, 0.1], (100, 1)))
    plain, balanced = held_out.scores()
    assert (plain.value, plain.baseline) == pytest.approx((0.9, 0.9))
    assert (balanced.value, balanced.baseline) == pytest.approx((0.5, 0.5))


def test_the_interval_covers_the_true_accuracy_of_the_model_fitted_on_all_rows():
    """With nearest centroids on Gaussian classes, whose true accuracy has a closed form."""
    random, labels, shift = np.random.default_rng(0), np.arange(60) % 2, np.full(20, 0.25)

    def fit(X, y):
        no, yes = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
        direction = (yes - no) / np.linalg.norm(yes - no)
        return direction, direction @ (yes + no) / 2

    covered = []
    for seed in range(500):
        X = random.normal(size=(60, 20)) + labels[:, None] * shift
        folds, right = assign_folds(labels, 5, seed), np.empty(60, bool)
        for held in folds == np.arange(5)[:, None]:
            direction, cut = fit(X[~held], labels[~held])
            right[held] = (X[held] @ direction > cut) == labels[held]
        _, low, high = estimate(right, np.ones(60), folds)
        direction, cut = fit(X, labels)
        covered.append(low <= stats.norm.cdf([cut, direction @ shift - cut]).mean() <= high)
    assert 0.95 <= np.mean(covered) < 0.995
