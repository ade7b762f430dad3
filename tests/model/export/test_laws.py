"""Sums and laws are shown as they are held, and a tree as a person writes it, alike everywhere."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from gpcore.estimators.front import Front, Option
from gpcore.model.encoding import fit_encoding
from gpcore.model.export import describe, export
from gpcore.model.export.terms import terms_table
from gpcore.model.formula import Law, Link, Model, Rule, Scorer, Sum, Term
from tests.model.export.printed import says_yes, score_of, value_of
from tests.model.export.random_models import examples, random_tree, seeds
from tests.reference import postfix

RANGES = {
    **{"kg": (45, 135), "cm": (150, 200), "age": (30, 95), "pressure": (100, 200)},
    **{"rent": (400, 2500), "loans": (0, 1500), "income": (2e4, 1.3e5), "ph": (7.25, 7.55)},
    **{"a": (-3, 3), "b": (-4, 4), "c": (-3, 3)},
}
_random = np.random.default_rng(0)
TABLE = pd.DataFrame({name: _random.uniform(*ends, 500) for name, ends in RANGES.items()})
TABLE["colour"] = np.resize(["red", "blue"], 500)
KG, CM, AGE, PRESSURE, RENT, LOANS, INCOME, PH, A, B, C, RED, BLUE = range(13)
ENCODING, SCALED = fit_encoding(TABLE), fit_encoding(TABLE, scaling="unit_variance")


def model_of(intercept, *terms, link=None):
    total = Sum(intercept, tuple(Term(weight, postfix(*tree)) for weight, tree in terms))
    return Model(ENCODING, ("no", "yes"), (Scorer((total,), link),))


def front_of(model):
    return Front([Option(model.scorers, 0.0)]).table(model)["formula"][0]


@pytest.mark.parametrize(
    ("intercept", "weight", "tree", "law"),
    [
        (238.175, 41.0, (KG, CM, "square", "div", "log"), "kg/cm^2 > 0.003"),
        (238.175, 41.0, (KG, CM, "div", CM, "div", "log"), "kg/cm^2 > 0.003"),
        (-3.58, 100.0, (RENT, LOANS, "add", INCOME, "div"), "(rent + loans)/income > 0.0358"),
        (
            0.0,
            5.0,
            (AGE, 60.0, "sub", 0.75, PRESSURE, 140.0, "sub", "mul", "min"),
            "age > 60 and pressure > 140",
        ),
        (0.0, 2.0, (A, 1.0, "sub", 2.0, B, "sub", "max"), "a > 1 or b < 2"),
        (0.0, -2.0, (A, 1.0, "sub", B, C, "min", "max"), "a < 1 and (b < 0 or c < 0)"),
        (4.5, -90.0, (PH, 7.4, "sub", "abs"), "7.35 < ph < 7.45"),
        (-4.5, 90.0, (PH, 7.4, "sub", "abs"), "ph < 7.35 or ph > 7.45"),
        (3.0, -3.0, (A, 2.0, "sub", "square"), "1 < a < 3"),
        (0.0, 3.0, (B, "square", 4.0, A, "mul", C, "mul", "sub"), "b^2 > 4*a*c"),
        (0.0, -3.0, (4.0, A, "mul", C, "mul", B, B, "mul", "sub"), "b^2 > 4*a*c"),
        (-6.2, 3.1, (A, B, "mul", C, PH, "mul", "add"), "ph*c + a*b > 2"),
        (-20.0, 2.0, (KG, CM, "mul", "sqrt"), "kg*cm > 100"),
        (-3.0, 2.0, (A, "sqrt"), "abs(a) > 2.25"),
        (-8.0, 1.0, (A, "square", A, "mul"), "a > 2"),
        (-8.0, 1.0, (A, -0.5, "pow"), "a < 0.015625"),
        (0.0, 2.0, (KG, 1.5, "pow", CM, "div", "log"), "kg^1.5/cm > 1"),
        (-1.0, 1.0, (A, 3.0, "pow", B, "mul"), "b*pow(a, 3) > 1"),
        (0.0, -5.0, (PH, 1.0, KG, CM, "div", "sub", "mul", "log"), "ph*(1 - kg/cm) < 1"),
        (-4.5, 90.0, (7.4, PH, "sub", "abs"), "ph < 7.35 or ph > 7.45"),
        (-1.0, 2.0, (RED,), 'colour = "red"'),
    ],
)
def test_a_sum_of_one_term_reads_as_its_condition(intercept, weight, tree, law):
    model = model_of(intercept, (weight, tree))
    text = export(model, "text")
    assert text.splitlines()[1] == f'predict "yes" if {law}, else "no"'
    assert front_of(model) == law
    scores = model.scores(ENCODING.transform(TABLE))
    assert value_of(score_of(text), TABLE) == pytest.approx(scores)
    assert (value_of(law, TABLE) == (scores > 0)).all()


def test_a_law_is_shown_as_it_is_held_with_how_sure_each_side_is():
    law = Law(postfix(KG, CM, "square", "div"), 0.0030000001)
    model = Model(ENCODING, ("no", "yes"), (Scorer((law,), Link(3.5, 0.25, Link(2.0, 0.5))),))
    assert export(model, "text").splitlines()[:-1] == [
        'predict "yes" if kg/cm^2 > 0.0030000001, else "no"',
        "margin = kg/cm^2 - 0.0030000001",
        "score = 3.5*margin/(abs(margin) + 0.25) if margin > 0, else 2*margin/(abs(margin) + 0.5)",
        'P("yes") = 1/(1 + exp(-score))',
        "",
        "A division by zero gives 1.",
    ]
    assert r"\text{if } \frac{\text{kg}}{{\text{cm}}^{2}} > 0.003" in export(model, "latex")


def test_a_law_that_is_a_condition_has_two_probabilities():
    law = Law(postfix(60.0, AGE, "less", RED, "not", "and"), 0.5)
    model = Model(ENCODING, (0, 1), (Scorer((law,), Link(4.0, 0.5, Link(6.0, 0.5))),))
    assert export(model, "text").splitlines()[:2] == [
        'predict 1 if age > 60 and colour != "red", else 0',
        'P(1) = 0.88 if age > 60 and colour != "red", else 0.047',
    ]
    assert model.n_nodes == 6


BMI = SCALED.features[CM].scale ** 2 / SCALED.features[KG].scale * 0.003


@pytest.mark.parametrize(
    ("tree", "threshold"),
    [
        ((KG, CM, CM, "mul", "div"), BMI),
        ((KG, CM, "div", CM, "div"), BMI),
        ((KG, KG, "add", AGE, "mul", CM, "div", CM, AGE, "mul", "div"), 2 * BMI),
        ((1.0, CM, "square", KG, "div", "div", "sqrt"), math.sqrt(BMI)),
        ((KG, CM, "square", "div", "exp"), math.exp(BMI)),
        ((KG, "log", CM, "square", "log", "sub"), math.log(BMI)),
    ],
)
def test_a_tree_over_scaled_columns_folds_into_the_same_law(tree, threshold):
    assert describe(Rule(postfix(*tree), threshold), SCALED) == "kg/cm^2 > 0.003"


def test_what_folding_assumed_is_said():
    scorer = Scorer((Rule(postfix(KG, CM, "div", CM, "div"), BMI),), Link(1.0, 1.0))
    text = export(Model(SCALED, (0, 1), (scorer,)), "text")
    assert "It is simplified for rows where cm != 0, as in training." in text


def test_a_weight_stays_in_a_quotient_whose_divisor_may_be_zero():
    assert describe(Rule(postfix(C, A, 2.0, "mul", B, "div", "add")), ENCODING) == "c + 2*a/b > 0"
    assert describe(Rule(postfix(A, 4.0, "mul", B, "div"), 2.0), ENCODING) == "4*a/b > 2"
    assert describe(Rule(postfix(A, 4.0, "mul", B, "div"), 8.0), ENCODING) == "a/b > 2"


def test_a_sum_keeps_its_terms_and_numbers():
    model = model_of(
        -2503.0412,
        (0.3, (AGE, 45.0, "max")),
        (-0.7, (AGE, 60.0, "less")),
        (1.5, (A, -2.0, "add", "square")),
        (0.25, (RED, AGE, "mul")),
        (3.1, (RENT, 0.5, LOANS, "mul", "add")),
        (4.0, (KG, CM, "div")),
    )
    score = (
        '0.3*max(age, 45) - 0.7*[age < 60] + 1.5*(a - 2)^2 + 0.25*[colour = "red"]*age'
        " + 3.1*(rent + 0.5*loans) + 4*(kg/cm) - 2503.0412"
    )
    assert " ".join(score_of(export(model, "text")).split()) == score
    assert front_of(model) == f"{score} > 0"
    assert terms_table(model).to_numpy().tolist() == [
        ["max(age, 45)", 0.3, ("age",)],
        ["[age < 60]", -0.7, ("age",)],
        ["(a - 2)^2", 1.5, ("a",)],
        ['[colour = "red"]*age', 0.25, ("age", "colour")],
        ["(rent + 0.5*loans)", 3.1, ("rent", "loans")],
        ["kg/cm", 4.0, ("kg", "cm")],
        ["1", -2503.0412, ()],
    ]


def test_a_constant_shows_its_number():
    assert export(model_of(-0.43), "text").startswith('score = -0.43\npredict "yes" if score > 0')
    assert front_of(model_of(-0.43)) == "-0.43 > 0"
    assert terms_table(model_of(0.0)).to_numpy().tolist() == [["1", 0.0, ()]]


def test_terms_of_many_classes_and_of_a_vote():
    vote = Scorer((Rule(postfix(A), 1.0), Rule(postfix(RED), 0.5, -1), Rule(postfix(1.0))))
    scorers = (vote, *model_of(1.0, (2.0, (B,))).scorers, Scorer((Rule(postfix(C), 3.0, -1),)))
    table = terms_table(replace(model_of(0.0), classes=("x", "y", "z"), scorers=scorers))
    assert table.to_numpy().tolist() == [
        ["x", "[a > 1]", 1.0, ("a",)],
        ["x", '[colour != "red"]', 1.0, ("colour",)],
        ["x", "[always]", 1.0, ()],
        ["x", "1", -1.5, ()],
        ["y", "b", 2.0, ("b",)],
        ["y", "1", 1.0, ()],
        ["z", "c", -1.0, ("c",)],
        ["z", "1", 3.0, ()],
    ]


@examples(150)
@given(seeds)
def test_a_random_sum_reads_the_same_everywhere_even_at_zero_and_below(random):
    names = ("add", "sub", "mul", "div", "square", "sqrt", "log", "abs", "min", "max", "less")
    trees = [random_tree(random, random.randint(1, 7), 13, names).postfix for _ in range(4)]
    terms = [(round(random.uniform(-3, 3), 2), tree) for tree in trees[: random.choice([1, 4])]]
    model = model_of(round(random.uniform(-3, 3), 3), *terms)
    rows = TABLE[:60].assign(a=np.resize([0.0, -1.5, 2.2], 60), b=np.resize([0.0, -0.7], 60))
    scores, text = model.scores(ENCODING.transform(rows)), export(model, "text")
    table = terms_table(model)
    total = sum(w * value_of(t, rows) for t, w in zip(table.term, table.weight, strict=True))
    for found in (total, value_of(score_of(text), rows)):
        assert found + np.zeros(60) == pytest.approx(scores, rel=1e-6, abs=1e-6), text
    for labels in (says_yes(text, rows), value_of(front_of(model), rows)):
        assert (labels == (scores > 0)).all(), text
