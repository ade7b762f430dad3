"""Every export of a points table gives the model's own labels and probabilities."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import sympy

from gpcore.expression.tree import Call
from gpcore.model.explanation import explanation, explanation_names
from gpcore.model.export import export
from gpcore.model.formula import Model, Scorer
from gpcore.model.reasons import reason_texts, reasons
from gpcore.model.rules import Item, Points, Verdict
from tests.model.export.random_models import expected, features_of
from tests.model.export.runners import RUNNERS, assert_agrees
from tests.model.export.sheets import computed
from tests.model.export.test_rules import ENCODING, RED, A, B, above

ITEMS = [Item(3, above(A * B, 80)), Item(1, RED), Item(-1, Call("not", above(B, 5)))]
VERDICTS = [Verdict(score, 1200, 30) for score in (-3.0, -2.0, -1.0, 0.5, 2.0)]
MODEL = Model(ENCODING, ("ok", "fail"), (Scorer((Points.of(ITEMS, [0, 1, 2, 4], VERDICTS),)),))
ROWS = [
    {"a": a, "b": b, "colour": colour}
    for a, b, colour in product([1.0, 30.0], [4.0, 9.0], ["red", "blue"])
]


def test_the_text():
    assert export(MODEL, "text").partition("\n\nWhere")[0] == (
        "points = 3 if a*b > 80\n"
        '       + 1 if colour = "red"\n'
        "       - 1 if b <= 5\n"
        'predict "fail" if points >= 2, else "ok"\n'
        "\n"
        'points  P("fail")\n'
        "    -1  0.047      (30 of 1,200 rows)\n"
        "     0  0.12       (30 of 1,200)\n"
        "     1  0.27       (30 of 1,200)\n"
        "2 to 3  0.62       (30 of 1,200)\n"
        "     4  0.88       (30 of 1,200)"
    )
    assert 'if points >= 0, else "ok"' in export(MODEL.with_threshold(0.1), "text")
    assert r"\text{if } s \ge 2" in export(MODEL, "latex")


@pytest.mark.parametrize("run", RUNNERS)
def test_the_runnable_exports_agree(run):
    assert_agrees(run, MODEL.with_threshold(0.2), ROWS)


def test_libreoffice_agrees(tmp_path):
    wanted, probabilities = expected(MODEL, ROWS)
    assert computed([(MODEL, ROWS)], tmp_path) == [wanted]
    (chances,) = computed([(MODEL, ROWS)], tmp_path, probability=True)
    assert chances == pytest.approx(probabilities[:, 1])


def test_sympy_gives_the_score():
    score, features = sympy.sympify(export(MODEL, "sympy")), features_of(ENCODING, ROWS)
    names = [*map(sympy.Symbol, ("a", "b", '[colour = "red"]'))]
    values = [float(score.subs(dict(zip(names, row, strict=True)))) for row in features]
    assert values == pytest.approx(MODEL.scores(features))


def test_items_explain_a_row_and_are_its_reasons():
    features = features_of(ENCODING, ROWS)
    parts = pd.DataFrame(explanation(MODEL, features), columns=explanation_names(MODEL)[0])
    assert parts.sum(axis=1).to_numpy() == pytest.approx(MODEL.scores(features))
    assert parts.iloc[6].to_dict() == {
        "a*b > 80": 3,
        'colour = "red"': 1,
        "b <= 5": 0,
        "baseline": -2,
    }
    named = np.array([*reason_texts(MODEL), ""])[reasons(MODEL, features, 2)].tolist()
    assert (named[0], named[7]) == (["a*b <= 80", "b <= 5"], ["a*b > 80", "b > 5"])
