"""GPClassifier on labels that a known rule made."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

from gpcore import GPClassifier
from gpcore.datasets.generators import draw


def condition(fitted):
    return re.search("predict .* if (.*), else", fitted.export("text"))[1]


def people(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"kg": random.uniform(45, 135, rows), "m": random.uniform(1.5, 2, rows)})
    return X.assign(shoe=random.uniform(35, 47, rows)), X["kg"] / X["m"] ** 2


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("heater", ["volts^2/ohms > 1000"]),
        ("beam", ["load*span^3/(width*depth^3) > 0.02"]),
        ("mean_pressure", ["systolic + 2*diastolic > 280"]),
    ],
)
def test_a_rule_is_printed_as_it_was_written_despite_wrong_labels(name, spellings):
    fitted = GPClassifier(random_state=0).fit(*draw(name, [1000, 1000], [0], wrong=0.03))
    assert condition(fitted) in spellings
    X, y = draw(name, [1000, 1000], [1])
    right = fitted.predict_proba(X)[np.arange(len(y)), y.cat.codes]
    assert 0.94 < np.median(right) < 0.985  # as sure as the labels were


@pytest.mark.parametrize("name", ["clearance", "distance", "loan", "tolerance"])
def test_a_rule_holds_beyond_the_training_ranges_without_the_noise_columns(name):
    fitted = GPClassifier(random_state=0).fit(*draw(name, [1000, 1000], [0], wrong=0.03))
    assert "noise" not in fitted.export("text")
    assert fitted.score(*draw(name, [1000, 1000], [1], wide=True)) > 0.98


def test_a_law_is_a_quantity_and_a_bound_at_the_end_of_a_front_of_shorter_ones():
    X, index = people(250)
    fitted = GPClassifier(random_state=0).fit(X, index > 30)
    assert condition(fitted) == "kg/m^2 > 30"
    assert fitted.terms_["columns"].tolist() == [("kg", "m"), ()]
    assert fitted.front_.query("form != 'rules'")["size"].tolist() == [1, 2, 5]
    assert fitted.select(2).model_ == fitted.model_
    with pytest.warns(UserWarning, match="'m'"):
        fitted.predict(X.assign(m=0.0))


def test_a_row_on_a_round_bound_falls_on_the_printed_side():
    X, index = people()
    for labels, row in (index > 30, [120.0, 2.0, 40.0]), (X["kg"] > 90, [90.0, 2.0, 40.0]):
        fitted = GPClassifier(random_state=0).fit(X, labels)
        assert condition(fitted) in ("kg/m^2 > 30", "kg > 90")
        assert not fitted.predict(pd.DataFrame([row], columns=X.columns))[0]


def test_several_classes_have_a_law_each_and_an_otherwise():
    X, index = people()
    fitted = GPClassifier(random_state=0).fit(X, np.digitize(index, [22, 30]))
    fresh, index = people(seed=1)
    assert fitted.n_nodes_ < 40
    assert fitted.score(fresh, np.digitize(index, [22, 30])) > 0.99


def test_a_law_is_found_on_a_sample_of_a_large_table_and_fitted_to_more():
    X, index = people(30_000)
    assert condition(GPClassifier(random_state=0).fit(X, index > 27.3)) == "kg/m^2 > 27.3"


@pytest.mark.parametrize("primitives", [["add", "mul"], ["add", "mul", "div", "min"]])
def test_a_law_keeps_to_the_primitives(primitives):
    X, index = people(400)
    fitted = GPClassifier(primitives=primitives, random_state=0).fit(X, index > 30)
    trees = [fitted.select(row).model_.scorers[0].rules[0].tree for row in fitted.front_.index]
    assert {name for tree in trees for name in tree.operations} <= set(primitives)
    assert fitted.score(X, index > 30) > 0.98


@pytest.mark.parametrize(
    ("definition", "truth", "printed"),
    [
        ("softplus(a) = log(1 + exp(a))", lambda a, b, _: np.logaddexp(0, a) - b, "log("),
        ("aq", lambda a, b, c: a / np.hypot(1, b) - c / 3, "sqrt("),
        ("gate(a, b) = (a > 0)*b", lambda a, b, c: (a > 0) * b + c, "> 0]"),
    ],
)
def test_a_law_made_of_a_defined_primitive_is_found(definition, truth, printed):
    random = np.random.default_rng(0)
    X, wide = random.uniform(-3, 3, (1500, 4)), random.uniform(-6, 6, (5000, 4))
    fitted = GPClassifier(primitives=["add", "mul", definition], random_state=0)
    fitted.fit(X, truth(*X.T[:3]) > 0)
    assert len(fitted.terms_) == 2  # with the intercept
    assert printed in condition(fitted)
    assert fitted.score(wide, truth(*wide.T[:3]) > 0) > 0.99


def test_joined_bounds_with_soft_edges_read_as_conditions_and_stay_calibrated():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.uniform(30, 95, 6000), "bp": random.uniform(100, 200, 6000)})
    chances = 1 / (1 + np.exp(-np.minimum(X.age - 60, 0.5 * (X.bp - 140)) / 1.5))
    fitted = GPClassifier(random_state=0).fit(X[:2000], (random.random(6000) < chances)[:2000])
    assert re.fullmatch(r"age > (60|59\.\d) and bp > (140|139\.\d)", condition(fitted))
    assert np.abs(fitted.predict_proba(X)[:, 1] - chances).mean() < 0.02


def test_each_side_of_a_rare_law_has_its_own_share_of_wrong_labels():
    X, index = people(8000)
    is_risky = index > 48
    y = is_risky & (np.random.default_rng(1).random(8000) < 0.8)
    chances = GPClassifier(random_state=0).fit(X, y).predict_proba(X)[:, 1]
    assert np.median(chances[is_risky]) == pytest.approx(0.8, abs=0.07)
    assert chances.max() < 0.95
    assert np.median(chances[~is_risky]) < 0.002


@pytest.mark.parametrize("share_missing", [0, 0.2])
def test_a_row_that_lacks_a_column_is_as_unsure_as_it_should_be(share_missing):
    X, index = people(2000)
    gaps = np.random.default_rng(1).random(2000) < share_missing
    fitted = GPClassifier(random_state=0).fit(X.assign(kg=X.kg.mask(gaps)), index > 30)
    fresh, index = people(4000, seed=2)
    with warnings.catch_warnings(action="ignore"):  # of the empty column
        blank = fitted.predict_proba(fresh.assign(kg=np.nan))
    accuracy = np.mean(blank.argmax(axis=1) == (index > 30))
    assert blank.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)
    assert np.median(fitted.predict_proba(fresh).max(axis=1)) > 0.98


def test_a_row_that_lacks_a_category_is_as_unsure_as_it_should_be():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.uniform(0, 10, 2000), "town": random.choice(list("XYZ"), 2000)})
    y = (X.a > 4) & (X.town == "X")
    fitted = GPClassifier(form="rules", random_state=0).fit(X, y)
    with warnings.catch_warnings(action="ignore"):  # of the empty column
        blank = fitted.predict_proba(X.assign(town=None))
    assert blank.max(axis=1).mean() == pytest.approx(np.mean(blank.argmax(axis=1) == y), abs=0.06)
    assert fitted.predict_proba(X).max(axis=1).mean() > 0.98


def test_two_dates_enter_a_law_as_their_gap():
    random = np.random.default_rng(0)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 1500), "D")
    X = pd.DataFrame({"day": day, "due": day + pd.to_timedelta(random.integers(0, 60, 1500), "D")})
    fitted = GPClassifier(random_state=0).fit(X, (X.due - X.day).dt.days > 30)
    assert re.fullmatch(r"due - day >=? 3[01][.\d]*", condition(fitted))
