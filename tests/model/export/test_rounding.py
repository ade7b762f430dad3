"""A formula as it is printed gives the model's labels, on all but a few rows in a thousand."""

from random import Random

import numpy as np
import pandas as pd
import pytest

import gpcore
from gpcore.expression.evaluation import evaluate
from gpcore.model.encoding import fit_encoding
from gpcore.model.export import describe, export
from gpcore.model.formula import Link, Model, Rule, Scorer
from tests.model.export.printed import latex_as_text, says_yes, value_of
from tests.model.export.random_models import random_tree
from tests.reference import postfix

ROWS = 2000
FEW = 0.003


def awkward_table():
    random = np.random.default_rng(0)
    billed, first, second = random.normal(5000, 900, ROWS), *random.normal(50, 9, (2, ROWS))
    return pd.DataFrame(
        {
            "density": random.normal(1.0012, 0.0004, ROWS),
            "stamp": random.normal(1.7e9, 300, ROWS),
            "billed": billed,
            "paid": 1.37 * billed + random.normal(0, 0.5, ROWS),
            "first": first,
            "second": second,
            "total": first + second + random.normal(0, 0.3, ROWS),
            "count": random.integers(0, 6, ROWS).astype(float),
            "sparse": random.lognormal(0, 3, ROWS) * (random.random(ROWS) < 0.3),
            "tiny": random.normal(0, 1e-7, ROWS),
        }
    )


TABLE = awkward_table()
ENCODINGS = [fit_encoding(TABLE, scaling=s) for s in ("none", "unit_variance", "standard")]
FEATURES = [encoding.transform(TABLE) for encoding in ENCODINGS]


def assert_few_change(tree, scaling, share, link):
    """With the threshold in the gap between two outputs, as a search leaves it."""
    encoding, outputs = ENCODINGS[scaling], np.sort(evaluate(tree, FEATURES[scaling]))
    gaps = np.flatnonzero(np.diff(outputs) > 1e-11 * (np.abs(outputs[1:]) + 1e-3))
    if not len(gaps):
        return
    at = gaps[np.abs(gaps - share * ROWS).argmin()]
    rule = Rule(tree, float(outputs[at] + outputs[at + 1]) / 2)
    model = Model(encoding, (0, 1), (Scorer((rule,), link),))
    wanted = rule.margin(FEATURES[scaling]) > 0
    for text in (export(model, "text"), latex_as_text(export(model, "latex"))):
        assert np.mean(says_yes(text, TABLE) != wanted) <= FEW, text
    assert np.mean(value_of(describe(rule, encoding), TABLE) != wanted) <= FEW


def test_random_trees_over_awkward_columns():
    names = ("add", "sub", "mul", "div") * 3 + ("min", "max", "abs", "sqrt", "log", "square")
    for random in map(Random, range(150)):
        tree = random_tree(random, random.randint(1, 12), TABLE.shape[1], names)
        link = random.choice([None, Link(2.0, 1.0)])
        assert_few_change(tree, random.randrange(3), random.uniform(0.1, 0.9), link)


@pytest.mark.parametrize("share", [0.2, 0.5, 0.7])
@pytest.mark.parametrize(
    ("tree", "scaling"),
    [
        ((3, 2, "sub"), 1),
        ((3, 2, "div"), 1),
        ((3, 2, 1.37000123, "mul", "sub"), 0),
        ((0, 3, 2, "sub", "div"), 2),
        ((6, 1.41421356, "mul", 4, "sub", 5, "sub"), 1),
    ],
)
def test_terms_that_nearly_cancel(tree, scaling, share):
    assert_few_change(postfix(*tree), scaling, share, Link(2.0, 1.0))


def test_a_factor_that_is_zero_in_many_rows():
    tree = (1.0, 3, 5, "mul", "max", "sqrt", "log", 6, "abs", "square", "div")
    assert_few_change(postfix(*tree), 2, 0.1, Link(2.0, 1.0))


def test_a_bound_is_not_rounded_across_a_value_that_many_rows_hold():
    assert describe(Rule(postfix(7), 2.99996123), ENCODINGS[0]) == "count > 2.9999612"
    assert describe(Rule(postfix(7), 2.49996123), ENCODINGS[0]) == "count > 2.5"


@pytest.mark.parametrize(
    "estimator",
    [
        gpcore.GPClassifier(max_nodes=30),
        gpcore.VicinalGPClassifier(sigma2=0, max_evaluations=3000),
        gpcore.SubsetGPClassifier(generations=20),
        gpcore.CoevolutionGPClassifier(generations=20),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_fitted_models_and_their_fronts(estimator):
    X = TABLE[["density", "billed", "paid"]][:1000]
    y = (X.density - 1.0012) / 0.0004 + 2 * (X.paid - 1.37 * X.billed) > 0
    estimator.set_params(random_state=0).fit(X, y)
    assert np.mean(says_yes(estimator.export("text"), X) != estimator.predict(X)) <= FEW
    for row, formula in enumerate(estimator.front_["formula"]):
        assert np.mean(value_of(formula, X) != estimator.select(row).predict(X)) <= FEW, formula
