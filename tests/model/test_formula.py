import numpy as np
import pytest

from gpcore.model.encoding import fit_encoding
from gpcore.model.formula import Model, Rule, Scorer
from tests.reference import postfix


def reading_scores_from(features):
    count = features.shape[1]
    scorers = tuple(Scorer((Rule(postfix(index)),)) for index in range(count))
    return Model(fit_encoding(np.zeros_like(features)), tuple(range(max(count, 2))), scorers)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([[-1e150], [-1e-300], [0], [5e-324], [1e-17], [1e150]], [0, 0, 0, 1, 1, 1]),
        ([[0, 0, 0], [0, 1e-300, 1e-300], [0, -1, 1e-17], [-1e150, 1e150, 0]], [0, 1, 2, 1]),
    ],
)
def test_probabilities_agree_with_the_prediction_on_ties_and_tiny_scores(scores, expected):
    features = np.array(scores, float)
    model = reading_scores_from(features)
    probabilities = model.probabilities(features)
    assert model.predict_index(features).tolist() == expected
    assert probabilities.argmax(axis=1).tolist() == expected
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-15)
