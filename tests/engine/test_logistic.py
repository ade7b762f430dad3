import math

import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression

from gpcore.engine.logistic import (
    BinaryProblem,
    differentiate,
    fit_weights,
    inner,
    log_sum_exp,
    new_slopes,
    sigmoid,
)

SCORES = np.concatenate([np.linspace(-40, 40, 124), [0.0, 1e-300, 1e300, -1e300]])


def test_a_dot_product_adds_in_one_fixed_order():
    first, second = np.random.default_rng(0).normal(size=(2, 192))
    lanes = sum((first * second).reshape(-1, 32))
    while len(lanes) > 1:
        lanes = lanes[: len(lanes) // 2] + lanes[len(lanes) // 2 :]
    assert inner(first, second) == lanes[0] == pytest.approx(math.fsum(first * second))


def test_sigmoid_and_log_sum_exp_match_scipy():
    assert sigmoid(SCORES) == pytest.approx(special.expit(SCORES), rel=1e-7, abs=1e-13)
    scores = [SCORES, SCORES[::-1].copy(), np.zeros(128)]
    assert log_sum_exp(scores) == pytest.approx(special.logsumexp(scores, axis=0), abs=1e-8)


def test_the_loss_and_its_slopes():
    targets, weights, scores = np.random.default_rng(0).random((3, 64)) * [[1], [3], [20]]
    scores -= 10
    slopes, chances = new_slopes(64), special.expit(scores)
    loss = differentiate(BinaryProblem(targets, weights), scores, slopes)
    assert loss == pytest.approx(weights @ (np.logaddexp(0, scores) - targets * scores))
    assert slopes.residual == pytest.approx(weights * (targets - chances), abs=1e-8)
    assert slopes.curvature == pytest.approx(weights * chances * (1 - chances))


@pytest.mark.parametrize("noise", [1.0, 0.0])
@pytest.mark.parametrize("start", [0.0, -30.0])
def test_weights_match_scikit_learn(noise, start):
    random = np.random.default_rng(0)
    columns, weights = random.normal(size=(4, 128)), random.random(128)
    columns[3] = columns[2]
    labels = columns[0] - columns[1] + noise * random.logistic(size=128) > 0
    plain = LogisticRegression(C=10, fit_intercept=False, tol=1e-10).fit(columns.T, labels, weights)
    fitted = fit_weights(
        BinaryProblem(labels * 1.0, weights), columns, np.zeros(128), 0.1, np.full(4, start)
    )
    assert fitted == pytest.approx(plain.coef_[0], abs=5e-3)
