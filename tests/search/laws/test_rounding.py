import numpy as np
import pytest
from scipy.special import expit, logit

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


@pytest.mark.parametrize(
    ("tree", "bound", "weight"),
    [
        (A + 3e11 * FLAG, 0.3, 3),
        (FLAG + 3e-12 * A - 2e-12 * B, 0.0, 3e12),
        (FLAG * (A - 1e9), -1e9 + 0.3, 3),
    ],
)
def test_a_flag_that_settles_the_label_gets_a_modest_constant(tree, bound, weight):
    random = np.random.default_rng(0)
    columns = random.normal(size=(3, 1984))
    columns[0] = columns[0] > 0.5
    scores = weight * (evaluate(tree, columns.T) - bound)
    targets = 1.0 * (random.random(1984) < expit(scores))
    fitter = Fitter(
        columns, targets, np.ones(1984), LawLimits(PRIMITIVES, 120, 1.0, 1.0, flags={0})
    )
    scorer = write_up(fitter.fit(tree, scores, (0.001, 0.001)), fitter)
    assert all(1e-3 < abs(own) < 1e3 for own in scorer.rules[0].tree.constants)
    assert np.mean((scorer.score(columns.T) > 0) == (scores > 0)) > 0.96


@pytest.mark.parametrize(
    "tree",
    [Call("min", A, 0.5 * B), Call("max", Call("log", B), 0.8 * A), Call("min", A, 3 * FLAG)],
)
def test_soft_conditions_fit_as_well_as_the_true_law(tree):
    random = np.random.default_rng(0)
    columns = np.array(
        [random.random(4032) < 0.7, random.normal(1.5, 1, 4032), random.lognormal(1, 2, 4032)]
    )
    scores = np.maximum(3 * (evaluate(tree, columns.T) - 1.3), -30)
    chances = 0.9 * expit(scores)  # wrong labels on one side push a hard edge to the other
    targets = 1.0 * (random.random(4032) < chances)
    fitter = Fitter(
        columns, targets, np.ones(4032), LawLimits(PRIMITIVES, 120, 1.0, 1.0, flags={0})
    )
    written = write_up(fitter.fit(tree, scores, (0.001, 0.001)), fitter).score(columns.T)
    truth, loss = (
        np.logaddexp(0, own * (1 - 2 * targets)).sum() for own in (logit(chances), written)
    )
    assert loss < truth + 25
