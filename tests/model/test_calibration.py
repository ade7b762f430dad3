import numpy as np
import pytest
from scipy.special import expit

from gpcore.model.calibration import fit_link


@pytest.mark.parametrize("unit", [1e-30, 1, 1e100])
def test_true_probabilities_are_recovered_in_any_unit(unit):
    random = np.random.default_rng(0)
    margins = random.normal(size=20_000)
    truth = expit(2 * margins)
    link = fit_link(margins * unit, random.random(len(truth)) < truth, np.ones(len(truth)))
    assert np.abs(expit(link(margins * unit)) - truth).max() < 0.02


def test_separable_rows_give_a_confidence_that_fits_their_number():
    margins = np.repeat([-1.0, 1.0], 8)
    link = fit_link(margins, margins > 0, np.ones(16))
    assert expit(link(np.array(1.0))) == pytest.approx(9 / 10, abs=0.002)


def test_weights_count():
    margins = np.tile([1.0, 1.0, -1.0, -1.0], 500)
    link = fit_link(margins, np.tile([True, False, False, True], 500), np.tile([3.0, 1.0], 1000))
    assert expit(link(np.array(1.0))) == pytest.approx(0.75, abs=0.002)


@pytest.mark.parametrize("margins", [[0, 0], [1, -1], [5, 5], [-5e-324, 5e-324], [-1e154, 1e-9]])
def test_useless_or_extreme_margins_still_give_a_rising_link(margins):
    link = fit_link(np.array(margins, float), np.array([False, True]), np.ones(2))
    assert 0 < link.slope < np.inf
    assert 0 < link.width < np.inf
