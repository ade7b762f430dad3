"""`form="points"`."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import gpcore
from gpcore import GPClassifier
from gpcore.search.points.bounds import round_bounds

random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "kg": random.normal(85, 15, 2000).round(),
        "m": random.normal(1.7, 0.1, 2000).round(2),
        "age": random.integers(20, 80, 2000),
        "site": random.choice([*"ABCDE"], 2000),
        "test": np.where(random.random(2000) < 0.3, np.nan, random.normal(size=2000)),
        "noise": random.normal(size=2000),
    }
)
TOTAL = 3 * (X.kg / X.m**2 > 30) + 2 * (X.age > 60) + 2 * X.site.isin([*"BD"]) + X.test.isna()
RISK = expit(1.2 * (TOTAL - 4))
Y = random.random(2000) < RISK


def fit(y=Y, rows=600, weights=None, **settings):
    model = GPClassifier(form="points", **{"max_terms": 3, "random_state": 0} | settings)
    return model.fit(X[:rows], y[:rows], weights)


@pytest.fixture(scope="module")
def fitted():
    return fit(rows=2000, max_terms=4)


def test_the_true_table_is_found(fitted):
    items = fitted.terms_[:-1]
    assert fitted.form_ == "points"
    assert [*items["columns"]] == [("kg", "m"), ("age",), ("site",), ("test",)]
    assert [*items.term[2:]] == ['[site = "D" or site = "B"]', "[test is missing]"]
    assert np.corrcoef(items.weight, [3, 2, 2, 1])[0, 1] > 0.95
    assert np.abs(fitted.predict_proba(X)[:, 1] - RISK).mean() < 0.03


def test_it_is_saved_explained_and_read_back_with_any_cut_off(fitted, tmp_path):
    assert fitted.explain(X).sum(axis=1).to_numpy() == pytest.approx(fitted.decision_function(X))
    assert set(fitted.effects_.effect) == {"kg & m", "age", "site", "test"}
    for model in fitted, fitted.with_threshold(0.1), fitted.select(2):
        model.save(tmp_path / "model.json")
        assert gpcore.load(tmp_path / "model.json").model_ == model.model_
        read = GPClassifier(formula=model.export("text")).fit(X, Y)
        assert read.export("text") == model.export("text")
        assert (read.predict(X) == model.predict(X)).all()


def test_a_column_of_a_few_codes_is_in_no_product():
    table = X[["age"]].assign(grade=np.arange(2000) % 3 + 1)[:600]
    model = GPClassifier(form="points", max_terms=2, random_state=0)
    model.fit(table, table.age * table.grade > 90)
    assert not any(sign in term for term in model.terms_.term for sign in "*/")


def test_constraints_and_limits_hold():
    model = fit(monotonic_cst={"age": -1, "kg": 1}, interaction_cst="no_interactions", max_nodes=14)
    assert {len(columns) for columns in model.terms_["columns"][:-1]} == {1}
    assert model.n_nodes_ <= 14
    scores = model.decision_function(X)
    assert (model.decision_function(X.assign(age=X.age + 15)) <= scores).all()
    assert (model.decision_function(X.assign(kg=X.kg + 15)) - scores).min() == 0


def test_weights_set_the_risks():
    weights = np.where(Y[:600], 0.25, 1.0)
    risks = fit(weights=weights, weighting="relative").predict_proba(X[:600])[:, 1]
    share = np.average(Y[:600], weights=weights)
    assert np.average(risks, weights=weights) == pytest.approx(share, abs=0.01)


def test_chance_gets_no_items_and_many_classes_are_refused():
    assert fit(np.random.default_rng(1).random(2000) < 0.5, 200).n_nodes_ == 1
    with pytest.raises(ValueError, match="one of two classes, but there are 3"):
        fit(np.arange(2000) % 3)


@pytest.mark.parametrize(
    ("values", "bounds"),
    [
        ([1, 2, 4, 7, 13], [1, 2, 5, 10]),
        ([7.2, 7.3, 7.4, 7.5, 7.6], [7.25, 7.35, 7.45, 7.5]),  # float32 holds only 7.5
        ([-0.3, 0.3, 0.1 + 0.2], [0]),
        ([1e9 + 1, 1e9 + 20], [1e9 + 10]),
        ([5, 5], []),
    ],
)
def test_each_gap_gets_its_roundest_bound(values, bounds):
    assert round_bounds(np.array(values, float)).values.tolist() == bounds
