import numpy as np
from scipy.special import expit

from gpcore.estimators.budget import Budget
from gpcore.search.forms.interactions import quantile_bins
from gpcore.search.sums.teacher import fit_teacher
from gpcore.search.sums.tuning import GRACE, MEMBERS_ON_FEW_ROWS
from gpcore.search.task import Task
from tests.search.sums.samples import sample_of, settings_for

POINTS = np.random.default_rng(1).normal(size=(4, 448))


def teacher(log_odds, rows=600, max_time=None):
    random = np.random.default_rng(0)
    features = random.normal(size=(rows, 4))
    labels = (log_odds(features.T) > random.logistic(size=rows)) * 1
    training = sample_of(Task(features, labels, np.ones(rows)))
    bins = quantile_bins(training.columns)
    return fit_teacher(training, bins, 1, settings_for(training), 0, Budget.start(max_time))


def interaction(x):
    return 3 * x[0] * x[1]


def test_it_learns_the_probabilities_of_a_pure_interaction():
    assert (
        np.abs(teacher(interaction).probabilities(POINTS) - expit(interaction(POINTS))).mean()
        < 0.08
    )


def test_it_stops_early_on_noise_and_stays_unsure():
    noise = teacher(lambda x: 0 * x[0])
    assert np.abs(noise.probabilities(POINTS) - 0.5).mean() < 0.05
    assert abs(noise.held_out_loss / 600 - np.log(2)) < 0.01
    assert noise.work.evaluations < teacher(interaction).work.evaluations


def test_it_stops_when_told():
    assert teacher(interaction, max_time=0).work.evaluations <= MEMBERS_ON_FEW_ROWS * 2 * GRACE * 20


def test_it_does_not_extrapolate():
    far, farther = (teacher(interaction, 100).probabilities(POINTS * 0 + x) for x in (1e20, 1e21))
    assert (far == farther).all()
