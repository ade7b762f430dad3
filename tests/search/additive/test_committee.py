import numpy as np
from scipy.special import expit

from gpcore.search.additive.committee import MEMBERS, STRIDE, consult
from gpcore.search.additive.sample import training_sample
from gpcore.search.task import Task, always

POINTS = np.random.default_rng(1).normal(size=(4, 448))


def verdict(log_odds, rows=600, proceed=always, points=POINTS):
    random = np.random.default_rng(0)
    features = random.normal(size=(rows, 4))
    labels = (log_odds(features.T) > random.logistic(size=rows)) * 1
    training = training_sample(Task(features, labels, np.ones(rows)), random)
    return consult(training, 1, points, 0, proceed)


def interaction(x):
    return 3 * x[0] * x[1]


def test_it_learns_the_probabilities_of_a_pure_interaction():
    assert np.abs(verdict(interaction).probabilities - expit(interaction(POINTS))).mean() < 0.08


def test_it_stops_early_on_noise_and_stays_unsure():
    noise = verdict(lambda x: 0 * x[0])
    assert np.abs(noise.probabilities - 0.5).mean() < 0.05
    assert abs(noise.held_out_loss / 600 - np.log(2)) < 0.01
    assert noise.evaluations < verdict(interaction).evaluations


def test_it_stops_when_told():
    assert verdict(interaction, proceed=lambda _: False).evaluations <= MEMBERS * STRIDE * 32


def test_it_does_not_extrapolate():
    far, farther = (verdict(interaction, 100, points=POINTS * 0 + x) for x in (1e20, 1e21))
    assert (far.probabilities == farther.probabilities).all()
