"""Every export follows a model's cut-off."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy

from gpcore.model.encoding import fit_encoding
from gpcore.model.export import export
from gpcore.model.formula import Link, Model, Rule, Scorer, Sum, Term
from tests.model.export.printed import latex_as_text, says_yes
from tests.model.export.random_models import expected, random_case, with_cut_off
from tests.model.export.runners import RUNNERS, assert_agrees
from tests.model.export.sheets import computed
from tests.reference import postfix

TABLE = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (300, 2)), columns=["a", "b"])
LAW = Sum(-0.4, (Term(3.0, postfix(0, 1, "div", "log")),))
VOTERS = tuple(Rule(postfix(column), limit) for column in (0, 1) for limit in (1.5, 2.0, 2.5))
SCORERS = {
    "sum": Scorer((Sum(-1.0, (Term(2.0, postfix(0)), Term(-0.7, postfix(1, "square")))),)),
    "law": Scorer((LAW,)),
    "law with a link": Scorer((LAW,), Link(4.0, 0.5)),
    "tree": Scorer((Rule(postfix(0, 1, "mul"), 4.0, -1),), Link(3.0, 1.5)),
    "tree without a link": Scorer((Rule(postfix(0, 1, "mul"), 4.0, -1),)),
    "vote": Scorer(VOTERS, Link(4.0, 2.0)),
    "weighted vote": Scorer(VOTERS, Link(4.0, 2e5), weights=(1, 999_999, 20, 300_001, 5, 700_000)),
}


@pytest.mark.parametrize("run", RUNNERS)
def test_what_runs_agrees_even_on_a_row_at_the_cut_off(run):
    generator, moved = random.Random(3), 0
    for _ in range(8):
        model, rows = with_cut_off(generator, *random_case(generator, 8, extreme=False))
        assert_agrees(run, model, rows)
        labels, probabilities = expected(model, rows)
        assert labels == [model.classes[int(p > model.threshold)] for p in probabilities[:, 1]]
        moved += labels != expected(model.with_threshold(0.5), rows)[0]
    assert moved > 2


def test_the_spreadsheet_agrees(tmp_path):
    generator = random.Random(0)
    cases = [random_case(generator, 6, (1, 3), extreme=False, n_rows=15) for _ in range(20)]
    cases = [with_cut_off(generator, *case, tied=False) for case in cases]
    assert computed(cases, tmp_path) == [expected(*case)[0] for case in cases]


@pytest.mark.parametrize("threshold", [0.001, 0.17, 0.8, 0.999])
@pytest.mark.parametrize("name", SCORERS)
def test_what_is_printed_says_the_same(name, threshold):
    model = Model(fit_encoding(TABLE), ("no", "yes"), (SCORERS[name],), threshold)
    wanted = model.predict_index(model.encoding.transform(TABLE)) == 1
    text, latex = export(model, "text"), export(model, "latex")
    assert f'The cut-off is P("yes") > {threshold}.' in text
    assert (says_yes(text, TABLE) == wanted).all()
    assert (says_yes(latex_as_text(latex), TABLE) == wanted).all()
    value = sympy.lambdify(sympy.symbols("a b"), sympy.sympify(export(model, "sympy")), "numpy")
    assert ((value(TABLE.a.to_numpy(), TABLE.b.to_numpy()) > 0) == wanted).all()


def test_a_law_moves_its_bound_and_keeps_its_score():
    model = Model(fit_encoding(TABLE), ("no", "yes"), (SCORERS["law with a link"],))
    before, after = (export(replace(model, threshold=p), "text").split("\n") for p in (0.5, 0.2))
    assert after[1].startswith('predict "yes" if a/b > 1.04')
    assert (after[0], after[2]) == (before[0], before[2])
