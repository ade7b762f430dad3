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
