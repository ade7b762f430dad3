import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from gpcore.engine.primitives import PRIMITIVES
from gpcore.expression.evaluation import evaluate
from gpcore.search.laws.fitting import Fitter, LawLimits
from gpcore.search.laws.screening import Screen
from gpcore.search.laws.shapes import normalise
from gpcore.search.laws.tuning import PRIOR
from tests.reference import postfix

RANDOM = np.random.default_rng(0)
COLUMNS = RANDOM.uniform([[1], [100], [-1]], [[5], [900], [1]], (3, 1984))
WEIGHTS = RANDOM.uniform(0.5, 1.5, 1984)
SCORES = 9 * np.log(COLUMNS[0] ** 1.7 / (COLUMNS[1] + 200) / 0.009)
TARGETS = 1.0 * (RANDOM.random(1984) < 0.03 + 0.85 * expit(SCORES))


def new_fitter():
    return Fitter(COLUMNS, TARGETS, WEIGHTS, LawLimits(PRIMITIVES, 120, 1.0, 1.0))


def tree_with(exponent, shift):
    return postfix(0, float(exponent), "pow", 1, float(shift), "add", "div", "log")


def plain_losses(intercept, weight, exponent, shift, wrong_no, wrong_yes):
    """Without the prior, and with it."""
    agrees = expit(intercept + weight * evaluate(tree_with(exponent, shift), COLUMNS.T))
    chance = wrong_no + (1 - wrong_no - wrong_yes) * agrees
    loss = -WEIGHTS @ np.log(np.where(TARGETS, chance, 1 - chance))
    return loss, loss - PRIOR * np.log(WEIGHTS @ (agrees * (1 - agrees)))


def test_tuning_reaches_the_optimum_of_the_plain_likelihood():
    fitter = new_fitter()
    law = fitter.fit(tree_with(1.1, 20), np.zeros(1984), (0.01, 0.01))
    found = law.intercept, law.weight, *law.tree.constants, *law.wrong
    assert law.loss == pytest.approx(plain_losses(*found)[0], abs=1e-3)
    assert fitter.assess(law.scores, law.wrong).loss == pytest.approx(law.loss, abs=1e-2)
    best = minimize(
        lambda p: plain_losses(*p)[1], [42, 9, 1.7, 200, 0.03, 0.12], method="Nelder-Mead"
    )
    assert plain_losses(*found)[1] < best.fun + 0.5
    assert law.wrong == pytest.approx((0.03, 0.12), abs=0.025)


def test_a_fixed_constant_stays():
    law = new_fitter().fit(tree_with(1.5, 20), np.zeros(1984), (0.01, 0.01), fixed=[0])
    assert law.tree.constants[0] == 1.5
    assert law.tree.constants[1] != 20


def test_the_screen_proposes_the_missing_factor_first():
    fitter = new_fitter()
    law = fitter.fit(postfix(0, "log"), np.zeros(1984), (0.01, 0.01))
    donors = [postfix(2), postfix(2, "square"), postfix(0, "square"), postfix(1, "log")]
    child = next(Screen(fitter, np.random.default_rng(0)).children(law, law.scores, donors))
    assert normalise(child, fitter.algebra).postfix == (
        0,
        1,
        pytest.approx(0.015, abs=0.014),
        "pow",
        "div",
        "log",
    )


@pytest.mark.parametrize(
    ("tree", "is_defined"),
    [
        ((2, 0, "div"), True),
        ((0, 2, "div"), False),
        ((0, 2, "square", "div"), False),
        ((0, 2, "square", 1.0, "add", "div"), True),
        ((2, "log"), False),
        ((2, 0.3, "pow"), False),
        ((2, "abs"), True),
        ((0, "abs"), False),
    ],
)
def test_poles_guards_and_an_idle_abs_are_noticed(tree, is_defined):
    assert new_fitter().is_defined(postfix(*tree)) == is_defined
