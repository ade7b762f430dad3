"""A trend in time stops at the training dates; gaps between dates, and seasons, go on."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import sympy

import gpcore
from gpcore.model.encoding import fit_encoding
from gpcore.model.export import export
from gpcore.model.formula import Model, Rule, Scorer
from gpcore.model.trends import hold_dates
from tests.model.export.runners import RUNNERS, assert_agrees
from tests.reference import postfix

START = date(2023, 1, 1)
WEEKLY = (0, 2 * np.pi / 7, "mul", "sin")
GAP_AND_TREND = (1, 0, "sub", 0, 19_400.0, "sub", 0.01, "mul", "add", 0.1, "mul")


def table(due, delay):
    days = np.array([due, np.add(due, delay)]).T.tolist()
    return pd.DataFrame([[START + timedelta(n) for n in row] for row in days], columns=["a", "b"])


def held(tree):
    encoding = fit_encoding(table(np.arange(100), np.arange(100) % 20))
    return hold_dates(Model(encoding, (0, 1), (Scorer((Rule(postfix(*tree)),)),)))


@pytest.mark.parametrize(
    ("tree", "anchors"),
    [
        ((0,), ["a", None]),
        ((0, 1, "add"), ["a", "b"]),
        ((0, 1, 0.2, "mul", "sub"), ["a", "b"]),
        (GAP_AND_TREND, ["a", "a"]),
        ((1, 0, "sub"), [None, None]),
        ((1, 0, "sub", 10.0, "less"), [None, None]),
        ((0, 19_400.0, "less"), [None, None]),
        (WEEKLY, [None, None]),
    ],
)
def test_only_a_date_with_a_trend_is_held(tree, anchors):
    assert [column.held_by for column in held(tree).encoding.columns] == anchors


def test_dates_that_are_set_against_each_other_move_back_together():
    encoding = held(GAP_AND_TREND).encoding
    found = encoding.transform(table([900, -50, 40], [30, 3, 500]))
    np.testing.assert_array_equal(found, encoding.transform(table([99, 0, 40], [30, 3, 500])))
    assert (found[:, 1] - found[:, 0]).tolist() == [30, 3, 500]


@pytest.mark.parametrize("run", RUNNERS)
def test_exports_hold_dates_too(run):
    rows = table([900, -50, 40], [30, 3, 50]).to_dict("records")
    rows += [{"a": date(2030, 1, 1), "b": None}, {"a": None, "b": START}]
    assert_agrees(run, held(GAP_AND_TREND), rows)


def test_the_formats_for_reading_hold_dates_too():
    model = held(GAP_AND_TREND)
    assert "a is moved to the nearest date from 2023-01-01 to 2023-04-10" in export(model, "text")
    assert export(model, "latex").count("leftarrow") == 2
    margin, features = sympy.sympify(export(model, "sympy")), table([900], [30])
    wanted = model.scores(model.encoding.transform(features))[0]
    assert margin.subs({"a": 19_358 + 900, "b": 19_358 + 930}) == pytest.approx(wanted)


def test_a_fitted_trend_stops_at_the_last_day_also_when_saved_or_selected(tmp_path):
    random = np.random.default_rng(0)
    days = random.integers(0, 150, 800)
    X = table(days, 0)[["a"]]
    fitted = gpcore.GPClassifier(random_state=0).fit(X, days / 30 + random.logistic(size=800) > 3)
    fitted.save(tmp_path / "m.json")
    for model in fitted, gpcore.load(tmp_path / "m.json"), fitted.select(-1):
        first, last, later = model.predict_proba(table([0, 149, 250], 0)[["a"]])[:, 1]
        assert first < last == later


def held_numbers(tree, **columns):
    encoding = fit_encoding(pd.DataFrame(columns))
    return hold_dates(Model(encoding, (0, 1), (Scorer((Rule(postfix(*tree)),)),)))


@pytest.mark.parametrize(
    ("name", "values", "is_held"),
    [
        ("vuosi", range(2010, 2024), True),
        ("fiscalYear", np.arange(2010, 2024, 0.25), True),
        ("x", [202301, 202302, 202312, 202401], True),
        ("x", [20230131, 20230215, 20240101], True),
        ("order_date", range(45_000, 45_300), True),
        ("created_at", range(1_700_000_000, 1_710_000_000, 99_999), True),
        ("salary", range(45_000, 45_300), False),
        ("month income", range(20_000, 60_000, 500), False),
        ("weight", np.arange(1900, 2000, 0.7), False),
        ("year", range(1, 30), False),
    ],
)
def test_a_number_that_tells_the_time_is_held_like_a_date(name, values, is_held):
    model = held_numbers((0,), **{name: values})
    later = model.encoding.transform(pd.DataFrame({name: [max(values) + 50]}))
    assert later[0, 0] == max(values) + 50 * (not is_held)
    assert ("the training range" in export(model, "text")) == is_held


@pytest.mark.parametrize("run", RUNNERS)
def test_years_keep_their_gap_in_the_exports(run):
    years = {"sold": np.arange(100) % 10 + 2010, "built": np.arange(100) + 1900}
    model = held_numbers((0, 1, "sub", 0, 2015.0, "sub", 0.2, "mul", "add", 0.01, "mul"), **years)
    rows = [{"sold": 2030, "built": 2025}, {"sold": 2012, "built": None}]
    assert model.encoding.transform(pd.DataFrame(rows))[0].tolist() == [2019, 2014]
    assert_agrees(run, model, rows)


def test_a_trend_in_the_year_stops_also_when_saved(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"year": random.integers(2005, 2020, 600)})
    y = random.logistic(size=600) < (X.year - 2015) / 3
    gpcore.GPClassifier(form="sum", random_state=0).fit(X, y).save(tmp_path / "model.json")
    later = pd.DataFrame({"year": [2005, 2019, 2022]})
    first, last, beyond = gpcore.load(tmp_path / "model.json").predict_proba(later)[:, 1]
    assert first < last == beyond
