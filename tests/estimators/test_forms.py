"""Asking for a form, limiting its terms, and what the front keeps of the forms that lose."""

import numpy as np
import pandas as pd
import pytest

import gpcore
from gpcore import GPClassifier
from gpcore.datasets.generators import draw

APPROXIMATE = "This is an approximation"


def fit(X, y, **params):
    return GPClassifier(random_state=0, **params).fit(X, y)


def many_effects(rows=1200):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde"))
    # The weights are uneven, since round ones would make the sum a short law too.
    score = 3.4 * X.a + 2.3 * X.b.abs() + 2 * X.c.clip(0) + 0.7 * X.d**2 - 1.4 * X.e - 3.3
    return X, score > random.logistic(size=rows)


TABLES = {
    "rules": draw("greenhouse", [700, 700], [0], wrong=0.02),
    "law": draw("heater", [700, 700], [0], wrong=0.02),
    "sum": many_effects(),
}


@pytest.mark.parametrize("form", TABLES)
def test_the_form_that_made_the_labels_wins_and_the_others_stay_on_the_front(form):
    fitted = fit(*TABLES[form])
    assert fitted.form_ == form
    assert APPROXIMATE not in fitted.export("text")
    front = fitted.front_
    assert front["size"].is_monotonic_increasing
    losers = front[(front.form != form) & (front["size"] > 1)]
    assert len(losers) == losers.form.nunique() > 0
    for row, loser in losers.form.items():
        assert fitted.select(row).form_ == loser
        assert APPROXIMATE in fitted.select(row).export("text")


@pytest.mark.parametrize(("form", "table"), [("rules", "sum"), ("law", "sum"), ("sum", "law")])
def test_a_form_that_is_asked_for_is_given_and_says_if_it_approximates(form, table, tmp_path):
    X, y = TABLES[table]
    fit(X[:500], y[:500], form=form).save(tmp_path / "model.json")
    loaded = gpcore.load(tmp_path / "model.json")
    assert loaded.form_ == form
    assert loaded.score(X[500:], y[500:]) > 0.75
    assert (APPROXIMATE in loaded.export("text")) == (form != "sum")


def test_an_approximate_law_is_short_and_holds_in_any_unit_where_only_ratios_matter():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.lognormal(0, 0.4, (3000, 3)), columns=["a", "b", "c"])
    u, v = np.log(X.a / X.b), np.log(X.b / X.c)
    nearest = np.minimum(np.hypot(u - 0.5, v), np.hypot(u + 0.5, v - 0.6))
    y = 30 * nearest < 15 + random.logistic(size=3000)
    fitted = fit(X[:300], y[:300], form="law", max_nodes=24)
    assert APPROXIMATE in fitted.export("text")
    assert fitted.n_nodes_ <= 24
    assert fitted.score(X[300:], y[300:]) > 0.1 + max(y.mean(), 1 - y.mean())
    assert (fitted.predict(X) == fitted.predict(X * 2)).all()


def test_max_terms_caps_a_sum_and_rules():
    fitted = fit(*TABLES["sum"], form="sum", max_terms=3)
    assert max(len(fitted.select(row).terms_) for row in fitted.front_.index) == 3 + 1
    (clauses,) = fit(*TABLES["rules"], form="rules", max_terms=2).model_.lists
    assert sum(own.operations.count("less") for own in clauses.conditions) == 2


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"form": "law", "terms": ["a"]}, "cannot go with form='law'"),
        ({"max_terms": 1, "terms": ["a", "b"]}, "2 terms are given, but max_terms is 1"),
        ({"form": "rules", "primitives": ["add", "mul"]}, "must include 'less'"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(params, message):
    with pytest.raises(ValueError, match=message):
        fit(*TABLES["sum"], **params)


def test_one_count_is_a_band_and_not_a_wave():
    X = pd.DataFrame({"visits": np.arange(800) % 8, "age": np.arange(800) % 37})
    fitted = fit(X, X.visits == 3)
    assert "cos" not in "".join(fitted.front_.formula)
    assert fitted.predict(X[:11].assign(visits=range(11))).tolist() == [n == 3 for n in range(11)]


def test_a_law_under_monotonic_directions_keeps_them_for_every_input():
    X, y = TABLES["law"]
    fitted = fit(X, y, monotonic_cst={"volts": 1, "ohms": -1})
    assert fitted.form_ in ("law", "rules")
    assert fitted.score(*draw("heater", [500, 500], [1])) > 0.99
    random = np.random.default_rng(0)
    rows = random.normal(size=(3000, 5)).round(1) * random.choice([0, 1, 300], (3000, 5))
    moved = rows + random.exponential(50, (3000, 5)) * [1, -1, 0, 0, 0]
    for row in fitted.front_.index:
        model = fitted.select(row).model_
        before, after = (model.scores(model.encoding.transform(own)) for own in (rows, moved))
        assert (after >= before - 1e-9).all()


@pytest.mark.parametrize("limit", [{"max_nodes": 8}, {"primitives": ["add", "sub", "mul", "div"]}])
def test_a_law_whose_guards_are_out_of_bounds_gives_way_to_one_that_needs_none(limit):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (400, 3)), columns=list("abc"))
    y = X.a * X.b / X.c > 3
    fitted = fit(X, y, form="law", monotonic_cst={"a": 1, "c": -1}, **limit)
    assert fitted.n_nodes_ <= limit.get("max_nodes", 30)
    assert fitted.score(X, y) > 0.93


def test_a_soft_law_names_a_level_plainly_and_reads_back():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=2000), "c": random.choice(["f", "t"], 2000)})
    y = random.logistic(size=2000) < np.minimum(3 * X.a - 1, np.where(X.c == "f", -3, 2))
    fitted = fit(X, y, form="law")
    assert set(fitted.front_.formula.iloc[-1].split(" and ")) == {"a > 0.3", 'c != "f"'}
    read = fit(X, y, formula=fitted.export("text"))
    np.testing.assert_allclose(read.predict_proba(X), fitted.predict_proba(X))


def test_a_soft_law_adds_the_distance_to_a_negative_bound_and_reads_back():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(4000, 2)), columns=["a", "b"])
    y = random.logistic(size=4000) < np.minimum(4 * (X.a + 0.5), 8 * (X.b + 1))
    text = fit(X, y, form="law").export("text")
    assert all(part in text for part in ("a > -0.5", "b > -1", "a + 0.5", "b + 1"))
    assert fit(X, y, formula=text).export("text").splitlines()[:2] == text.splitlines()[:2]


def test_a_law_keeps_to_the_allowed_interactions():
    X, y = TABLES["law"]
    assert fit(X, y, interaction_cst=[["volts", "ohms"]]).form_ == "law"
    apart = fit(X[:400], y[:400], form="law", interaction_cst="no_interactions")
    assert max(map(len, apart.terms_["columns"])) == 1


def test_a_sum_gives_way_to_a_shorter_law_that_fits_better():
    random = np.random.default_rng(0)
    columns = random.uniform(1, 100, 55_000), random.uniform(20, 100, 55_000)
    X = np.column_stack([*columns, random.normal(size=55_000)])
    ratio = X[:, 0] / X[:, 1]
    y = (ratio > np.quantile(ratio, 0.99)) & (random.random(55_000) < 0.8)
    model = fit(X[:5000], y[:5000])
    assert model.form_ == "law"
    assert model.predict_proba(X[5000:])[:, 1].max() < 0.99
