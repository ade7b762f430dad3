import numpy as np
import pytest

from gpcore.engine.bins import signed_weights
from gpcore.engine.thresholds import best_cut, golden_errors
from tests import reference

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "long tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "ties": lambda rng, n: rng.integers(0, 4, n).astype(float),
    "constant": lambda rng, n: np.full(n, 7.0),
    "mostly zero": lambda rng, n: (rng.random(n) < 0.05) * rng.normal(size=n) * 1e-9,
    "neighbouring floats": lambda rng, n: 1 + rng.integers(0, 3, n) * np.finfo(float).eps,
    "saturated": lambda rng, n: rng.choice([-1e150, 0, 1e-300, 1e150], n),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_exact_cut_is_the_best_of_all_and_has_the_errors_that_it_states(shape):
    rng = np.random.default_rng(0)
    for trial in range(60):
        outputs = SHAPES[shape](rng, int(rng.integers(1, 400)))
        signal = (outputs > np.median(outputs)) * rng.normal() * 3
        labels = signal + rng.normal(size=len(outputs)) > rng.normal()
        weights = signed_weights(labels, rng.random(len(labels)) * (trial % 2) + 0.1)
        cut = best_cut(outputs, weights)
        wrong = (cut.sign * (outputs - cut.threshold) > 0) != labels
        assert cut.errors == np.abs(weights[wrong]).sum() == reference.least_error(outputs, weights)
        below, above = outputs[outputs < cut.threshold], outputs[outputs > cut.threshold]
        if len(below) and cut.threshold not in outputs:
            assert cut.threshold == (below.max() + above.min()) / 2


def test_the_cut_lies_midway_and_takes_either_direction():
    outputs, weights = np.array([1.0, 2.0, 6.0, 9.0]), np.array([-1, -1, 1, 1], np.int32)
    assert best_cut(outputs, weights) == (0, 4.0, 1)
    assert best_cut(outputs, -weights) == (0, 4.0, -1)


def test_golden_section_search_finds_one_valley_but_can_miss_a_narrow_one():
    outputs = np.linspace(0, 1, 200)
    weights = np.where(outputs > 0.37, 1, -1).astype(np.int32)
    assert golden_errors(outputs, weights) == golden_errors(-outputs, weights) == 0
    outputs[-1] = 1e9
    assert golden_errors(outputs, weights) > best_cut(outputs, weights).errors == 0


def test_weights_keep_their_proportions():
    labels = np.array([1, 0, 1])
    assert signed_weights(labels, np.full(3, 0.3)).tolist() == [1, -1, 1]
    assert signed_weights(labels, np.array([2.0, 6.0, 4.0])).tolist() == [1, -3, 2]
    uneven = signed_weights(labels, np.array([0.7, 1.0, 1e-300]))
    assert uneven.tolist() == [round(0.7 * 2**30), -(2**30), 1]
