"""Effects add up to the score, and reasons are the same in Python and in each database."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from gpcore.expression.evaluation import evaluate
from gpcore.model.encoding import fit_encoding
from gpcore.model.explanation import explanation, explanation_names, typical_row
from gpcore.model.export import export
from gpcore.model.formula import Link, Model, Rule, Scorer, Sum, Term
from gpcore.model.reasons import reasons, shares
from tests.model.export.databases import as_csv, in_duckdb, in_postgres, in_sqlite
from tests.model.export.random_models import examples, features_of, random_case, seeds, with_cut_off
from tests.reference import postfix

# The medians are 2, and the commonest colour is red.
TRAIN = pd.DataFrame(
    {name: [1.0, 2.0, 3.0] for name in "abcde"} | {"colour": ["blue", "red", "red"]}
)
ENCODING = fit_encoding(TRAIN)
BLUE = 5
DATABASES = [
    *((in_sqlite, None), (in_sqlite, "sqlite"), (in_duckdb, None), (in_duckdb, "duckdb")),
    (in_postgres, "postgres"),
]


def summed(*terms, intercept=0.0, link=None):
    scorer = Scorer(
        (Sum(intercept, tuple(Term(weight, postfix(*tree)) for weight, tree in terms)),), link
    )
    return Model(ENCODING, ("no", "yes"), (scorer,))


def row(**cells):
    return dict.fromkeys("abcde", 2.0) | {"colour": "red"} | cells


def named(model, rows, count):
    names = [*(column.name for column in model.encoding.columns), None]
    found = reasons(model, features_of(model.encoding, rows), count)
    return [[names[position] for position in own] for own in found]


def test_a_columns_terms_are_merged_and_measured_against_the_typical_row():
    model = summed((2.0, (0,)), (0.5, (0, 1, "mul")), (1.0, (0, "square")), (-3.0, (BLUE,)))
    values = explanation(model, features_of(ENCODING, [row(), row(a=3.0, colour="blue")]))
    assert explanation_names(model) == [["a", "a & b", "colour", "baseline"]]
    assert values.tolist() == [[0, 0, 0, 10], [7, 1, -3, 10]]


def test_a_tree_is_split_at_its_outer_sums():
    rule = Rule(postfix(0, 1, 2, "mul", "neg", "sub", 0, "sin", "add"), 1.0, -1)
    model = Model(ENCODING, ("no", "yes"), (Scorer((rule,)),))
    assert explanation_names(model) == [["a", "b & c", "baseline"]]
    assert explanation(model, features_of(ENCODING, [row(b=3.0)]))[0, :2].tolist() == [0, -2]


def test_columns_that_only_share_a_weight_are_no_interaction():
    model = summed((2.0, (0, BLUE, "sub")), (1.0, (0,)))
    assert explanation_names(model) == [["a", "colour", "baseline"]]
    features = features_of(ENCODING, [row(a=3.0, colour="blue")])
    assert explanation(model, features).tolist() == [[3, -2, 6]]


def test_no_two_effects_share_a_name():
    encoding = fit_encoding(TRAIN.set_axis(["a", "b", "a & b", "baseline", "e", "f"], axis=1))
    model = replace(summed((1.0, (0, 1, "mul")), (1.0, (2,)), (1.0, (3,))), encoding=encoding)
    assert explanation_names(model) == [["a & b", "`a & b`", "`baseline`", "baseline"]]


def test_a_mostly_missing_column_is_typically_missing():
    encoding = fit_encoding(
        pd.DataFrame({"a": [1, None, None], "b": [1, 3, None]}), flag_missing=True
    )
    assert typical_row(encoding).tolist() == [[1, 1, 2, 0]]


@examples(100)
@given(seeds)
def test_effects_add_up_to_the_score_of_any_model(random):
    model, rows = random_case(random, 10, extreme=False)
    features = features_of(model.encoding, rows)
    ends = np.cumsum([len(names) for names in explanation_names(model)])[:-1]
    parts = np.split(explanation(model, features), ends, axis=1)
    for scorer, own in zip(model.scorers, parts, strict=True):
        error = np.abs(own.sum(axis=1) - scorer.score(features))
        assert (error <= 1e-12 * (1 + np.abs(own).sum(axis=1))).all()


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_the_shares_of_a_product_add_up(count):
    model = summed((1.0, (*range(count), *["mul"] * (count - 1))))
    features = features_of(ENCODING, [row(a=3.0, b=0.5, c=7.0, d=-1.0, e=4.0)])
    own = shares(
        model.scorers[0], ENCODING, typical_row(ENCODING), lambda tree: evaluate(tree, features)
    )
    assert sum(own.values()) == pytest.approx(explanation(model, features)[:, 0])


def test_reasons_speak_for_the_prediction_and_follow_the_cut_off():
    model = summed((1.0, (0,)), (-2.0, (1,)), (1.0, (2,)), (0.5, (BLUE,)))
    rows = [row(a=3.0, b=2.5, c=4.0, colour="blue"), row(a=1.0, c=1.0), row()]
    # The typical row gets "no". The nearest that gets "yes" is blue, which a third of rows are.
    assert named(model, rows, 3) == [
        ["c", "a", "colour"],
        ["a", "c", "colour"],
        ["colour", None, None],
    ]
    assert named(model.with_threshold(0.99), rows[:1], 2) == [["b", None]]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_refusal_is_judged_against_a_row_that_would_be_accepted(sign):
    """The typical row is refused too, and is no better than the first row in any column."""
    model = summed((sign * 3.0, (0,)), (sign * 1.0, (1,)), intercept=sign * -6.0)
    assert named(model, [row(b=1.5), row(a=1.0, b=3.5)], 3) == [["a", "b", None], ["b", None, None]]


def test_a_refusal_has_a_reason_where_no_single_column_would_mend_it():
    lows = [(index, 1.5, "less") for index in range(5)]
    model = summed((1.0, (*sum(lows, ()), *["mul"] * 4)), intercept=-0.5)
    assert named(model, [row(a=1.0, c=1.0, e=1.0)], 3) == [["b", "d", None]]


@examples(60)
@given(seeds)
def test_every_row_has_a_reason_wherever_the_cut_off_lies(random):
    terms = [(random.uniform(-2, 2), (i, j, "mul")) for i in range(3) for j in range(i, 5)]
    grid = [row(**dict(zip("abcde", own, strict=True))) for own in product([1, 2, 3], repeat=5)]
    features = features_of(ENCODING, grid)
    middle = np.quantile(summed(*terms).scores(features), random.uniform(0.1, 0.9))
    model = summed(*terms, intercept=1e-3 - float(middle))
    assert (reasons(model, features, 1) >= 0).all() or len(set(model.predict_index(features))) == 1


def test_a_law_is_shared_among_its_columns():
    ratio = summed((4.0, (0, 1, "square", "div", "log")), intercept=2.0, link=Link(5.0, 1.0))
    rows = [row(a=3.0, b=1.0), row(a=9.0, b=2.2), row(a=2.1, b=3.0)]
    assert named(ratio, rows, 2) == [["b", "a"], ["a", None], ["b", "a"]]
    least = summed((1.0, (0, 1, 2, 3, 4, *["min"] * 4)), intercept=-1.5)
    assert named(least, [row(d=1.0)], 2) == [["d", None]]


def test_with_three_classes_reasons_are_for_the_lead_over_the_runner_up():
    trees = [(0, 1, "add"), (0, 2, "add"), (-9.0,)]
    model = Model(
        ENCODING, ("x", "y", "z"), tuple(Scorer((Rule(postfix(*tree)),)) for tree in trees)
    )
    assert named(model, [row(a=9.0, b=4.0, c=1.0)], 3) == [["b", "c", None]]
    with pytest.raises(ValueError, match="3 classes, and a query gives reasons only for two"):
        export(model, "sql", reasons=2)


@pytest.mark.parametrize(("database", "dialect"), DATABASES)
def test_each_database_gives_the_same_reasons(database, dialect):
    generator = random.Random(1)
    cases = [with_cut_off(generator, *random_case(generator, 12, extreme=False)) for _ in range(8)]
    grid = [
        row(a=a, b=b, c=a, colour=c) for a in (1, 2, 3) for b in (1, 2, 3) for c in ("blue", "")
    ]
    tied = summed((1.0, (0,)), (1.0, (1,)), (1.0, (2, "log")), (1.0, (BLUE,)), intercept=-5.0)
    cases += [(tied, grid), (summed(intercept=1.0), grid)]
    for model, rows in cases:
        text = as_csv(rows)
        types = {c.name: "text" for c in model.encoding.columns if c.kind == "category"}
        names, found = database(export(model, "sql", dialect=dialect, reasons=3), text, types)
        assert names[:5] == ["prediction", "probability", "reason_1", "reason_2", "reason_3"]
        assert [list(own[2:5]) for own in found] == named(model, rows, 3)


@pytest.mark.parametrize("count", [0, -1, 101, 2.5, True, "3"])
def test_a_wrong_number_of_reasons_is_refused(count):
    with pytest.raises(ValueError, match="Ask for 1 to 100 reasons"):
        export(summed((1.0, (0,))), "sql", reasons=count)
