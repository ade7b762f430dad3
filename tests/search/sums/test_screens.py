"""The screens for pairs, for rare levels and for noise."""

import numpy as np
import pandas as pd
import pytest

from gpcore.model.encoding import fit_encoding
from gpcore.search.forms.evidence import feature_evidence, has_trends, noise_chances
from gpcore.search.forms.interactions import BINS, _pair_tests, quantile_bins, screen
from gpcore.search.forms.levels import choose_features
from gpcore.search.task import Task
from tests.search.sums.samples import sample_of


def test_a_pairs_chi_squared_is_what_its_cells_add_to_its_two_margins():
    random = np.random.default_rng(0)
    bins = random.integers(BINS, size=(2, 2000)).astype(np.uint8)
    residual = random.normal(size=2000) + bins[0] + 0.2 * bins[0] * bins[1]
    (chi,), (dof,) = _pair_tests(bins, residual)

    def error(design):
        return np.sum((residual - design @ np.linalg.lstsq(design, residual)[0]) ** 2)

    margins, cells = np.hstack(np.eye(BINS)[bins]), np.eye(BINS**2)[bins[0] * BINS + bins[1]]
    assert chi == pytest.approx(error(margins) - error(cells), rel=1e-4)
    assert dof == (BINS - 1) ** 2


def test_the_one_pair_that_matters_is_the_only_one_reported():
    columns = np.random.default_rng(0).normal(size=(60, 1024))
    columns[40] = columns[40] > 0.5  # a flag
    _, pairs, _ = screen(quantile_bins(columns), np.sign(columns[7] * (columns[40] - 0.3)))
    assert pairs.tolist() == [[40, 7]]


def test_a_rare_level_needs_evidence_of_its_own_or_with_a_partner():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"town": random.integers(200, size=12_000).astype(str)})
    X = X.assign(x=random.normal(size=len(X)), plan=random.choice(["a", "b"], len(X)))
    y = np.where(X["town"] == "7", True, random.random(len(X)) < 0.5)
    y = np.where(X["town"] == "150", X["x"] > 0, y)
    encoding = fit_encoding(X, categories="code")
    task = Task(encoding.transform(X), y.astype(int), np.ones(len(X)))
    sources = choose_features(task, encoding, 1.0, 120).sources
    towns = {encoding.columns[0].categories[level] for feature, level in sources if feature == 0}
    assert {"7", "150"} <= towns
    assert len(towns) <= 4
    assert sources[-3:] == [(1, None), (2, 0), (2, 1)]


def weak_effects(n_related, n_noise, rows=400):
    random = np.random.default_rng(0)
    labels = np.arange(rows) % 2
    shifts = np.r_[np.full(n_related, 0.3), np.zeros(n_noise)]
    features = random.normal(size=(rows, len(shifts))) + shifts * labels[:, None]
    training = sample_of(Task(features, labels, np.ones(rows)))
    return training, quantile_bins(training.columns)


def test_columns_are_suspected_as_far_as_their_table_holds_noise():
    def suspected(training, bins):
        return noise_chances(training, feature_evidence(training, bins, 1)[None])

    assert suspected(*weak_effects(20, 0)).max() < 0.05
    assert np.median(suspected(*weak_effects(3, 17))[3:]) > 0.15


def test_many_weak_trends_are_seen_together():
    assert has_trends(*weak_effects(10, 10, rows=300), np.random.default_rng(0))
    assert not has_trends(*weak_effects(0, 20), np.random.default_rng(0))
