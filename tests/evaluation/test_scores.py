"""Held-out scores, and the interval around an accuracy."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from gpcore.evaluation import reservoir
from gpcore.evaluation.intervals import estimate
from gpcore.evaluation.reservoir import Reservoir
from gpcore.evaluation.scores import HeldOut
from gpcore.evaluation.splits import split_by_row


def calibrated(rows, classes):
    random = np.random.default_rng(0)
    probabilities = random.dirichlet(np.ones(classes), rows)
    return random.multinomial(1, probabilities).argmax(axis=1), probabilities


@pytest.mark.parametrize("classes", [2, 3])
def test_scores_are_scikit_learns_and_weights_are_repeated_rows(classes):
    labels, probabilities = calibrated(300, classes)
    weights, fold = np.arange(300) % 4 + 1, np.zeros(300, int)
    scores = HeldOut(labels, weights * 1.0, fold, probabilities).scores
    labels, fold, probabilities = (a.repeat(weights, 0) for a in (labels, fold, probabilities))
    assert scores == pytest.approx(HeldOut(labels, fold + 1.0, fold, probabilities).scores)
    ranked = probabilities[:, 1] if classes == 2 else probabilities
    scored = [1] if classes == 2 else range(classes)
    assert scores[:5] == pytest.approx(
        (
            metrics.accuracy_score(labels, probabilities.argmax(axis=1)),
            metrics.balanced_accuracy_score(labels, probabilities.argmax(axis=1)),
            metrics.roc_auc_score(labels, ranked, multi_class="ovr"),
            metrics.log_loss(labels, probabilities),
            sum(metrics.brier_score_loss(labels == k, probabilities[:, k]) for k in scored),
        )
    )


def test_calibration_error_tells_true_probabilities_from_timid_ones():
    labels, true = calibrated(20_000, 2)
    errors = [
        HeldOut(labels, np.ones(20_000), labels * 0, said).scores.calibration_error
        for said in (true, 0.25 + true / 2)
    ]
    assert errors == pytest.approx([0, 0.125], abs=0.015)


def test_a_constant_in_each_fold_has_an_auc_of_a_half():
    labels, folds = np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.arange(8) // 4
    probabilities = np.repeat([[0.25, 0.75], [0.75, 0.25]], 4, axis=0)
    assert HeldOut(labels, np.ones(8), folds, probabilities).scores.auc == 0.5
    assert HeldOut(labels, np.ones(8), labels, probabilities).scores.auc is None


def test_copies_within_a_group_do_not_narrow_the_interval():
    right, folds, groups = np.arange(100) < 80, np.arange(100) % 5, np.arange(100).repeat(7)
    grouped = estimate(right[groups], np.ones(700), folds[groups], groups)
    assert grouped == pytest.approx(estimate(right, np.ones(100), folds))


@pytest.mark.parametrize(("spread", "widest"), [(0, 0.06), (1, 0.2), (4, 0.35)])
def test_the_interval_widens_as_groups_differ_and_still_covers(spread, widest):
    random, groups, ends = np.random.default_rng(0), np.arange(2000) // 50, []
    for _ in range(300):
        right = spread * random.normal(size=40)[groups] > random.logistic(size=2000)
        ends.append(estimate(right, np.ones(2000), 0 * groups, groups)[1:])
    low, high = np.transpose(ends)
    assert np.mean((low < 0.5) & (high > 0.5)) > 0.92
    assert np.mean(high - low) < widest


def test_folds_that_agree_give_wilsons_interval():
    right, folds = np.arange(100) < 80, np.arange(100) % 5
    expected = stats.binomtest(80, 100).proportion_ci(method="wilson")
    assert estimate(right, np.ones(100), folds) == pytest.approx((0.8, *expected))


def test_guessing_the_majority_scores_the_baselines():
    labels = np.repeat([0, 1], [90, 10])
    held_out = HeldOut(labels, np.ones(100), np.arange(100) % 5, np.tile([0.9, 0.1], (100, 1)))
    plain, balanced = held_out.estimates["accuracy"], held_out.estimates["balanced_accuracy"]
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
        folds, right = np.empty(60, int), np.empty(60, bool)
        for fold, (train, held) in enumerate(split_by_row(labels, 5, seed)):
            direction, cut = fit(X[train], labels[train])
            folds[held] = fold
            right[held] = (X[held] @ direction > cut) == labels[held]
        _, low, high = estimate(right, np.ones(60), folds)
        direction, cut = fit(X, labels)
        covered.append(low <= stats.norm.cdf([cut, direction @ shift - cut]).mean() <= high)
    assert 0.95 <= np.mean(covered) < 0.995


def binormal(random, rows, share, shift):
    """True probabilities, whose AUC is `norm.cdf(shift / sqrt(2))`."""
    labels = 1 * (random.random(rows) < share)
    said = special.expit(
        shift * (random.normal(size=rows) + shift * (labels - 0.5)) + special.logit(share)
    )
    return labels, np.column_stack([1 - said, said])


@pytest.mark.parametrize("rare", [0, 1])
def test_a_rare_class_leads_with_its_precision_and_recall(rare):
    labels, probabilities = binormal(np.random.default_rng(0), 500, abs(0.9 - 0.8 * rare), 2)
    weights, probabilities = np.linspace(1, 2, 500), probabilities.round(1)
    found = HeldOut(labels, weights, 0 * labels, probabilities).estimates
    assert list(found)[:4] == ["precision", "recall", "average_precision", "auc"]
    actual, said = labels == rare, probabilities.argmax(axis=1) == rare
    assert [own.value for own in found.values()][:3] == pytest.approx(
        [
            metrics.precision_score(actual, said, sample_weight=weights),
            metrics.recall_score(actual, said, sample_weight=weights),
            metrics.average_precision_score(actual, probabilities[:, rare], sample_weight=weights),
        ]
    )


@pytest.mark.parametrize(("share", "shift"), [(0.5, 1), (0.1, 2)])
def test_the_intervals_of_the_auc_and_the_calibration_slope_cover(share, shift):
    random, held = np.random.default_rng(0), []
    truths = {"auc": stats.norm.cdf(shift / 2**0.5), "calibration_slope": 1}
    for _ in range(100):
        labels, probabilities = binormal(random, 300, share, shift)
        found = HeldOut(labels, np.ones(300), 0 * labels, probabilities).estimates
        held.append([found[key].low < truth < found[key].high for key, truth in truths.items()])
    assert np.mean(held, axis=0) == pytest.approx([0.945, 0.945], abs=0.05)


def test_log_odds_that_are_twice_too_large_have_a_slope_of_a_half():
    labels, true = binormal(np.random.default_rng(0), 5000, 0.5, 1)
    found = HeldOut(labels, np.ones(5000), 0 * labels, special.softmax(2 * np.log(true), axis=1))
    assert found.estimates["calibration_slope"].value == pytest.approx(0.5, abs=0.04)
    assert "calibration_slope" not in found.constant().estimates


def test_a_reservoir_is_bounded_and_keeps_the_confusion_matrix(monkeypatch):
    monkeypatch.setattr(reservoir, "MOST_ROWS", 4000)
    labels, probabilities = binormal(np.random.default_rng(0), 30_000, 0.1, 1.5)
    weights, kept = np.linspace(1, 2, 30_000), Reservoir(2)
    for rows in np.array_split(probabilities[:, 1].argsort(), 30):  # a sorted file is the worst
        kept.add(
            labels[rows], probabilities[rows].argmax(axis=1), weights[rows], probabilities[rows]
        )
    sample, whole = kept.held_out(None), HeldOut(labels, weights, 0 * labels, probabilities)
    assert len(sample.labels) <= 4000
    np.testing.assert_allclose(sample.confusion(), whole.confusion())
    assert sample.scores.auc == pytest.approx(whole.scores.auc, abs=0.015)
