"""Every export of a list of clauses gives the model's own labels and probabilities."""

import random as seeded
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given

from gpcore.expression.evaluation import evaluate
from gpcore.expression.tree import Call, Constant, Variable, joined
from gpcore.model.encoding import Column, Encoding, Feature
from gpcore.model.explanation import explanation, explanation_names
from gpcore.model.export import export
from gpcore.model.export.terms import terms_table
from gpcore.model.file import read_model, save_model
from gpcore.model.formula import Discount, Model, Scorer
from gpcore.model.reasons import reason_texts, reasons
from gpcore.model.rules import MAX_CLAUSES, RuleList, Verdict
from tests.model.export.random_models import (
    examples,
    expected,
    features_of,
    random_case,
    random_tree,
    seeds,
    with_cut_off,
)
from tests.model.export.runners import RUNNERS, assert_agrees
from tests.model.export.sheets import computed

A, B, RED = map(Variable, range(3))
ENCODING = Encoding(
    (Column("a", "number"), Column("b", "number"), Column("colour", "category", ("red", "blue"))),
    (Feature(0, "value"), Feature(1, "value"), Feature(2, "indicator", "red")),
)


def above(quantity, bound):
    return Call("less", Constant(bound), quantity)


def listed(conditions, *scores, classes=("ok", "fail")):
    """`scores` has a list for each scorer. Each clause had 1,000 rows, with 900 of that class."""
    lists = (
        RuleList(tuple(conditions), tuple(Verdict(s, 1000, 900) for s in own)) for own in scores
    )
    return Model(ENCODING, classes, tuple(Scorer((own,)) for own in lists))


ALARM = listed([above(A * B, 80), Call("and", above(A, 3), RED), above(B, 9)], [3, 2, -1, -4])
GATE = listed([Call("and", above(A, 3), RED)], [3, -4])
GRADES = listed(
    [Call("less", A / B, Constant(18.5)), Call("not", above(A / B, 25))],
    [0, -5, -5],
    [-5, 0, -5],
    [-5, -5, 0],
    classes=("under", "normal", "over"),
)
ROWS = pd.DataFrame(
    {"a": [10, 4, 1, 1], "b": [10, 0.2, 10, 0.01], "colour": ["red", "red", "red", "blue"]}
)


def random_rules(random, n_clauses=None, extreme=True):
    model, rows = random_case(random, size=1, voters=(1,), extreme=extreme)
    plain = tuple(replace(own, offset=0.0, scale=1.0) for own in model.encoding.features)
    encoding = replace(model.encoding, features=plain)
    features = features_of(encoding, rows)
    flags = [Variable(i) for i, feature in enumerate(plain) if feature.is_flag]

    def condition(depth):
        kind = random.choice(["bound", "flag", *["and", "or", "not", "count"] * (depth > 0)])
        if kind == "bound":
            tree = random_tree(random, random.randint(1, 4), len(plain), ("add", "mul", "div"))
            value = float(random.choice(evaluate(tree, features)))
            return above(tree, value if extreme else value + random.uniform(-0.1, 0.1))
        if kind == "flag":
            return random.choice(flags)
        if kind == "not":
            return Call("not", condition(depth - 1))
        parts = [condition(depth - 1) for _ in range(3)]
        return above(joined("add", parts), 1) if kind == "count" else joined(kind, parts)

    conditions = tuple(condition(2) for _ in range(n_clauses or random.randint(1, 5)))
    gaps = tuple(Discount(i, 0.3) for i, own in enumerate(plain) if own.kind == "missing")[:1]
    scorers = []
    for _ in model.scorers:
        scores = [
            random.choice([-2.0, 0.0, random.uniform(-5, 5)]) for _ in range(len(conditions) + 1)
        ]
        scorers.append(
            Scorer((RuleList(conditions, tuple(Verdict(s, 2, 1) for s in scores)),), None, gaps)
        )
    return Model(encoding, model.classes, tuple(scorers)), rows


@pytest.mark.parametrize("run", RUNNERS)
@examples(8)
@given(seeds)
def test_the_runnable_exports_agree_on_random_rules(run, random):
    model, rows = random_rules(random)
    assert_agrees(run, model, rows)
    assert_agrees(run, *with_cut_off(random, model, rows, tied=False))


@pytest.mark.parametrize("run", RUNNERS)
def test_the_longest_list_runs(run):
    assert_agrees(run, *random_rules(seeded.Random(0), MAX_CLAUSES))


def test_libreoffice_agrees_on_random_rules(tmp_path):
    generator = seeded.Random(0)
    cases = [random_rules(generator, 2, extreme=False) for _ in range(8)]
    cases += [(model, ROWS.to_dict("records")) for model in (ALARM, GRADES)]
    labels, chances = computed(cases, tmp_path), computed(cases, tmp_path, probability=True)
    for (model, rows), own_labels, own_chances in zip(cases, labels, chances, strict=True):
        wanted, probabilities = expected(model, rows)
        shown = probabilities[:, 1] if len(model.classes) == 2 else probabilities.max(axis=1)
        assert own_labels == wanted
        assert own_chances == pytest.approx(shown, abs=1e-9)


@examples(40)
@given(seeds)
def test_tree_condition_and_explanation_follow_the_first_clause_met(random):
    model, rows = random_rules(random)
    features, rules = features_of(model.encoding, rows), model.lists[0]
    met = [[evaluate(own, row[None])[0] for own in rules.conditions] + [1] for row in features]
    scores = [rules.scores[own.index(1)] for own in met]
    assert rules.margin(features).tolist() == evaluate(rules.tree, features).tolist() == scores
    assert evaluate(rules.condition, features).tolist() == [score > 0 for score in scores]
    parts = explanation(model, features).reshape(len(rows), len(model.scorers), -1)
    np.testing.assert_allclose(parts.sum(axis=2).squeeze(), model.scores(features), atol=1e-12)


def test_each_clause_is_printed_with_its_class_its_rows_and_its_probability():
    assert export(ALARM, "text").splitlines()[:4] == [
        'predict "fail" if a*b > 80                  (900 of 1,000 rows)  P("fail") = 0.953',
        '               or a > 3 and colour = "red"  (900 of 1,000)       P("fail") = 0.88',
        'else "ok" if b > 9                          (100 of 1,000)       P("fail") = 0.27',
        'else "ok"                                   (100 of 1,000)       P("fail") = 0.018',
    ]
    assert terms_table(ALARM)["weight"].tolist() == [7, 6, 3, -4]


def test_a_cut_off_moves_a_clause_to_the_other_class():
    assert export(ALARM.with_threshold(0.2), "text").splitlines()[2].split()[:4] == [
        "or",
        "b",
        ">",
        "9",
    ]
    assert ALARM.with_threshold(0.2).threshold_doubt() is None
    assert "every row is predicted 'ok'" in ALARM.with_threshold(0.99).threshold_doubt()
    assert "every row is predicted 'fail'" in ALARM.with_threshold(0.01).threshold_doubt()


def test_grades_are_one_line_and_count_their_quantity_once():
    assert export(GRADES, "text").startswith('a/b:  "under" < 18.5 < "normal" <= 25 < "over"\n')
    assert GRADES.n_nodes == 5


def test_a_query_has_one_case_with_a_when_for_each_clause():
    assert export(ALARM, "sql").count("\n      WHEN (") == 1  # the "and"
    assert "THEN -1.0\n      ELSE -4.0 END" in export(ALARM, "sql")


def test_sympy_and_latex_hold_the_list():
    margin = sympy.sympify(export(ALARM, "sympy"))
    red = sympy.Symbol('[colour = "red"]')
    found = [margin.subs({"a": a, "b": b, red: int(c == "red")}) for a, b, c in ROWS.to_numpy()]
    assert found == [3, 2, -1, -4]
    assert r"\text{ok} & \text{else if } \text{b} > 9 \\" in export(ALARM, "latex")


@pytest.mark.parametrize(
    ("model", "wanted"),
    [
        (ALARM, [["a*b > 80"], ['a > 3 and colour = "red"'], ["b > 9"], ["no clause is met"]]),
        (GATE, [['a > 3 and colour = "red"']] * 2 + [["a <= 3"], ["a <= 3", 'colour != "red"']]),
        (GRADES, [["a/b < 18.5"], ["a/b >= 18.5 and a/b <= 25"], ["a/b < 18.5"], ["a/b > 25"]]),
    ],
)
def test_a_row_s_reason_is_its_clause_or_the_conditions_that_it_fails(model, wanted):
    texts = reason_texts(model)
    found = reasons(model, ENCODING.transform(ROWS), 2)
    assert [[texts[place] for place in row if place >= 0] for row in found] == wanted
    database = sqlite3.connect(":memory:")
    ROWS.to_sql("data", database)
    found = pd.read_sql(export(model, "sql", reasons=2), database)[["reason_1", "reason_2"]]
    database.close()
    assert [row.dropna().tolist() for _, row in found.iterrows()] == wanted


def test_only_the_clause_that_a_row_met_explains_it():
    assert explanation_names(ALARM) == [
        ["a*b > 80", 'a > 3 and colour = "red"', "b > 9", "baseline"]
    ]
    wanted = [[7, 0, 0, -4], [0, 6, 0, -4], [0, 0, 3, -4], [0, 0, 0, -4]]
    assert explanation(ALARM, ENCODING.transform(ROWS)).tolist() == wanted


@pytest.mark.parametrize("model", [ALARM, GRADES])
def test_a_file_gives_the_rules_back(model, tmp_path):
    save_model(model, tmp_path / "m.json", estimator="GPClassifier", params={})
    assert read_model(tmp_path / "m.json").model == model


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("18.5", "19.5", "must all have the same clauses"),
        ('"less"', '"add"', "is not a condition"),
        ('"hits": 900', '"hits": 1001', "hits"),
        ('"link": null', '"link": {"slope": 1, "width": 1}', "cannot go with clauses"),
        ('"scale": 1.0', '"scale": 2.0', "without an offset or a scale"),
    ],
)
def test_a_file_of_rules_that_make_no_sense_is_refused(old, new, message, tmp_path):
    path = tmp_path / "m.json"
    save_model(GRADES, path, estimator="GPClassifier", params={})
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=message):
        read_model(path)
