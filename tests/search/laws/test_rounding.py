import numpy as np
import pytest
from scipy.special import expit

from gpcore.engine.primitives import PRIMITIVES
from gpcore.expression.evaluation import evaluate
from gpcore.expression.tree import Call, Variable
from gpcore.search.laws.fitting import Fitter, LawLimits
from gpcore.search.laws.rounding import write_up

FLAG, A, B = map(Variable, range(3))


@pytest.mark.parametrize(
    "tree",
    [
        Call("max", 1 - FLAG, 0.6 * A),
        Call("max", 0.6 * A, FLAG),
        Call("min", (1 - FLAG) * A + B, 0.8 * A),
    ],
)
def test_soft_conditions_on_a_flag_keep_the_labels_of_the_fitted_law(tree):
    random = np.random.default_rng(0)
    columns = random.random((3, 1984))
    columns[0] = columns[0] > 0.3
    scores = 25 * (evaluate(tree, columns.T) - 0.3)
    targets = 1.0 * (random.random(1984) < expit(scores))
    fitter = Fitter(
        columns, targets, np.ones(1984), LawLimits(PRIMITIVES, 120, 1.0, 1.0, flags={0})
    )
    law = fitter.fit(tree, scores, (0.001, 0.001))
    written = write_up(law, fitter).score(columns.T)
    assert np.mean((written > 0) == (law.scores > 0)) > 0.97
