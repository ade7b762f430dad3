"""Monotonic columns, allowed interactions and given terms."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import gpcore
from gpcore import GPClassifier


def applicants(rows=400, seed=0):
    """The risk bends in age, and rises with debt only as a share of income."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.uniform(20, 70, rows),
            "debt": random.lognormal(9, 0.7, rows),
            "net income": random.lognormal(10, 0.5, rows),
            "change": random.normal(size=rows),
            "home": random.choice(["own", "rent"], rows),
        }
    )
    score = 4 * X["debt"] / X["net income"] + ((X["age"] - 45) / 15) ** 2 - 3
    score += X["change"] * (X["age"] - 45) / 10
    return X, score > random.logistic(size=rows)


def fit(X, y, **params):
    return GPClassifier(**{"random_state": 0, **params}).fit(X, y)


@pytest.mark.parametrize("seed", range(4))
def test_no_member_of_the_front_breaks_a_direction_on_any_input(seed):
    X, y = applicants(seed=seed)
    random = np.random.default_rng(seed)
    numbers = X.columns[:4]
    directions = dict(zip(numbers, [1, 1, -1, int(random.integers(-1, 2))], strict=True))
    fitted = fit(X, y, monotonic_cst=directions, random_state=seed)
    assert fitted.score(X, y) > 0.65
    wild = X[numbers] * random.choice([-1e6, -1, 0, 1, 1, 1, 1e6], (len(X), 4))
    rows = X.assign(**wild)
    for model in (fitted.select(row).model_ for row in fitted.front_.index):
        before = model.scores(model.encoding.transform(rows))
        for name, direction in directions.items():
            steps = direction * X[name].std() * random.lognormal(0, 4, len(X))
            moved = rows.assign(**{name: rows[name] + steps})
            assert (
                model.scores(model.encoding.transform(moved)) >= before - 1e-14
            ).all()  # rounding


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [
        ("no_interactions", set()),
        ([["age", "change"], ["debt"], ["net income"], ["home"]], {("age", "change")}),
    ],
)
def test_only_the_allowed_columns_interact(allowed, expected):
    fitted = fit(*applicants(), interaction_cst=allowed)
    assert {columns for columns in fitted.terms_["columns"] if len(columns) > 1} == expected


def test_a_given_term_is_in_every_formula_with_a_fitted_weight(tmp_path):
    X, y = applicants(1500)
    params = {"terms": ["debt / `net income`", 'home = "rent"'], "monotonic_cst": {"change": 0}}
    fitted = fit(X, y, **params)
    for member in (fitted, fitted.select(0), fitted.select(-1)):
        assert {"debt/`net income`", '[home = "rent"]'} <= set(member.terms_["term"])
    assert 2 < fitted.select(0).terms_.set_index("term").loc["debt/`net income`", "weight"] < 5
    fitted.save(tmp_path / "model.json")
    loaded = gpcore.load(tmp_path / "model.json")
    assert (loaded.terms, loaded.monotonic_cst) == (tuple(params["terms"]), {"change": 0})


def test_a_guarded_ratio_can_be_monotonic():
    fitted = fit(
        *applicants(), terms=["debt / max(`net income`, 1)"], monotonic_cst=[0, 1, 0, 0, 0]
    )
    assert fitted.terms_.set_index("term").loc["debt/max(`net income`, 1)", "weight"] > 0


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"terms": ["dept"]}, "no column 'dept'. Did you mean 'debt'"),
        ({"terms": ["debt / nett income"]}, "not an expression.*`backticks`"),
        ({"terms": ["__import__('os').getcwd()"]}, "a formula cannot hold"),
        ({"terms": ["log(change)"]}, r"logarithm of zero or less in \d+ row"),
        ({"terms": ["age / (age < 30)"]}, "divides by zero"),
        ({"terms": ["home * 2"]}, "'home' holds categories"),
        ({"terms": ['home = "boat"']}, "no category 'boat'"),
        ({"terms": ["age - age"]}, "the same on every row"),
        ({"terms": ["age", "(age)"]}, "given twice"),
        ({"terms": [" + ".join(["age"] * 101)]}, "201 nodes, and the limit is 200"),
        ({"terms": ["age + " * 4000]}, "the limit is 20,000"),
        ({"terms": ["age * debt"], "max_nodes": 5}, "need 6 nodes, but max_nodes is 5"),
        ({"terms": ["age * debt"], "monotonic_cst": {"debt": 1}}, "does not move one way"),
        ({"monotonic_cst": {"home": 1}}, "cannot be monotonic"),
        ({"monotonic_cst": {"age": 2}}, "is 1, -1 or 0, but 2 for 'age'"),
        ({"monotonic_cst": [1, 0]}, "has 2 values, but X has 5 columns"),
        ({"interaction_cst": ["age", "debt"]}, "holds lists of columns"),
    ],
)
def test_a_mistake_is_explained(params, message):
    with pytest.raises(ValueError, match=message):
        fit(*applicants(200), **params)


def test_a_direction_needs_two_classes():
    with pytest.raises(ValueError, match="needs two classes, but y has 3"):
        fit(applicants(60)[0], np.arange(60) % 3, monotonic_cst={"age": 1})


def test_a_given_term_that_the_rows_set_against_its_direction_is_held_at_zero():
    X, y = applicants()
    held = GPClassifier(terms=["debt"], monotonic_cst={"debt": -1}, random_state=0).fit(X, y)
    assert held.terms_.set_index("term").weight["debt"] == 0
    assert {"age", "net income"} <= {name for names in held.terms_["columns"] for name in names}


def test_a_given_term_keeps_its_words_and_is_not_taken_for_one_with_another_column():
    X, y = applicants()
    terms = ["max(age, 1)", "max(age, debt)", '[age > 40 and home != "own"]']
    assert set(terms) <= set(GPClassifier(terms=terms, random_state=0).fit(X, y).terms_.term)


def test_a_given_term_may_be_as_long_as_a_published_descriptor():
    ratio = "(debt/`net income`)"
    term = f"age/debt - change*(change - {ratio}/log({ratio} + 2)) + [age > 40 or debt < 3]"
    terms = fit(*applicants(), terms=[term]).terms_
    assert ("age", "debt", "net income", "change") in set(terms["columns"])


def test_a_given_terms_weight_is_that_of_maximum_likelihood():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.normal(size=400), "rare": 1 * (random.random(400) < 0.06)})
    labels = random.logistic(size=400) < 0.6 * table.a + 1.5 * table.rare - 1.5
    model = GPClassifier(terms=["a", "rare"], max_nodes=9, random_state=0).fit(table, labels)
    weights = model.terms_.set_index("term").weight[["a", "rare"]]
    plain = LogisticRegression(C=1e9, tol=1e-8).fit(table, labels)
    assert weights.tolist() == pytest.approx(plain.coef_[0], rel=0.005)
