"""Clock times, durations, months and timestamps, from a file or a frame to a prediction."""

import re
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import gpcore
from gpcore.model.encoding import Column, fit_encoding
from gpcore.model.formula import Model, Rule, Scorer
from gpcore.tables import TableError, read_table
from tests.model.export.runners import RUNNERS, assert_agrees
from tests.reference import postfix
from tests.tables.test_columns import write

HOUR = 3600


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["08:30", "0:05", "23:59"], [8.5 * HOUR, 300, 86_340]),
        (["6:30 PM", "12:10 am", "12:00:01 p.m.", "8 pm"], [18.5 * HOUR, 600, 43_201, 20 * HOUR]),
        (["40:00:00", "-0:30:00", "0:00:01.25"], [40 * HOUR, -1800, 1.25]),
        (["1 days 02:00:00", "1 day, 2:00:00", "-1 days +23:00:00"], [93_600, 93_600, -HOUR]),
        (["1:23.45", "0:59.9"], [83.45, 59.9]),
        (["1h 30m", "45m", "2d", "PT1H5S"], [5400, 2700, 48 * HOUR, 3605]),
    ],
)
def test_times_are_seconds(tmp_path, cells, seconds):
    times = read_table(write(tmp_path, x=[*cells, "NA"])).x
    np.testing.assert_array_equal(times.dt.total_seconds(), [*seconds, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        ["04.2021", "10.2021"],
        ["4/2021", "10/2021"],
        ["2021-04", "2021/10"],
        ["2021M04", "2021m10"],
        ["Apr 2021", "October, 2021"],
        ["Apr-21", "Oct-21"],
        ["2021-Apr", "2021年10月"],
        ["2021Q2", "Q4 2021"],
    ],
)
def test_a_month_or_quarter_is_its_first_day(tmp_path, cells):
    days = read_table(write(tmp_path, ",", x=cells)).x
    assert days.tolist() == [datetime(2021, 4, 1), datetime(2021, 10, 1)]


@pytest.mark.parametrize(
    "cell",
    [
        "2021-03-25T20:30:00.9-05:00",
        "3/25/2021 8:30 PM",
        "25.03.2021, 20:30",
        "20210325T203000Z",
        "Thu, 25 Mar 2021 20:30:00 GMT",
        "Thu Mar 25 20:30:00 +0100 2021",
        "25MAR2021:20:30:00",
    ],
)
def test_a_timestamp_keeps_the_time_that_is_written(tmp_path, cell):
    assert read_table(write(tmp_path, x=[cell])).x[0] == datetime(2021, 3, 25, 20, 30)


@pytest.mark.parametrize(
    "cells",
    [
        ["1:10", "1:20", "1:40", "1:160"],
        ["5m", "10m", "20m"],
        ["2010-11", "2011-12"],
        ["1000-10", "1000-11"],
        ["9:00", "9:00", "10:00", "10:00", "closed", "closed"],
    ],
)
def test_what_only_looks_like_a_time_stays_a_category(tmp_path, cells):
    assert read_table(write(tmp_path, x=cells)).x.tolist() == cells


def test_rates_that_look_like_months_stay_numbers(tmp_path):
    assert read_table(write(tmp_path, ",", x=["1.2015", "1.1987"])).x.tolist() == [1.2015, 1.1987]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["08:30", "09:15", "8:75"], "'8:75' .* is not a time"),
        (["31/12/28", "31/12/29", "31/12/30"], "both sides of 30"),
        (["58:10", "59:30", "1:02:10"], "'58:10' .* minutes and seconds"),
    ],
)
def test_odd_and_doubtful_times_are_named(tmp_path, cells, message):
    with pytest.raises(TableError, match=message):
        read_table(write(tmp_path, x=cells))


@pytest.mark.parametrize(
    ("cells", "features"),
    [
        (pd.to_timedelta(["90min", None, "2D"]), [[5400], [89_100], [172_800]]),
        ([time(1, 30), time(0, 0, 1, 500_000)], [[5400], [1.5]]),
        (pd.array([time(1, 30)], pd.ArrowDtype(pa.time64("us"))), [[5400]]),
        (pd.array([timedelta(days=-1)], pd.ArrowDtype(pa.duration("s"))), [[-86_400]]),
        (pd.PeriodIndex(["1970-02", None, "9999-12"], freq="M"), [[31], [1466448.5], [2932866]]),
        ([date(9999, 12, 31), date(1, 1, 1)], [[2_932_896], [-719_162]]),
        (pd.to_datetime(["1970-01-02 12:00", "1970-01-03 12:00"]), [[1], [2]]),
        (pd.to_datetime(["1969-12-31 18:00", "1970-01-02 06:00"]), [[-0.25, 18], [1.25, 6]]),
    ],
)
def test_a_frames_types_give_their_features(cells, features):
    X = pd.DataFrame({"x": cells})
    np.testing.assert_array_equal(fit_encoding(X).transform(X), features)


@pytest.mark.parametrize("run", RUNNERS)
def test_exports_read_stored_timestamps_and_durations(run):
    rows = [
        {"at": datetime(2024, 2, 29, 23, 59, 59), "took": timedelta(hours=5, seconds=1.5)},
        {"at": datetime(1969, 12, 31, 0, 0, 1), "took": timedelta(minutes=7)},
        {"at": datetime(9999, 12, 31, 18, 30), "took": None},
        {"at": None, "took": timedelta(0)},
    ]
    encoding = fit_encoding(pd.DataFrame(rows[:2]), scaling="standard")
    assert [feature.kind for feature in encoding.features] == ["value", "hour", "value"]
    rule = Rule(postfix(0, 0.001, "mul", 1, "add", 2, "sub"))
    assert_agrees(run, Model(encoding, (0, 1), (Scorer((rule,)),)), rows)


@pytest.mark.parametrize(
    ("seconds", "text"), [(66_600, "18:30"), (-83.45, "-0:01:23.45"), (60.5, "0:01:00.5")]
)
def test_a_time_is_shown_as_it_is_read(seconds, text):
    assert Column("x", "time").show(seconds) == text


def moments(random, rows, first_day, days):
    minutes = random.integers(first_day * 1440, (first_day + days) * 1440, rows)
    return pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(minutes, "min"))


def test_the_hour_of_a_timestamp_is_learnt_and_saved(tmp_path):
    random = np.random.default_rng(0)
    X, later = (pd.DataFrame({"at": moments(random, 400, first, 200)}) for first in (0, 500))
    gpcore.GPClassifier(random_state=0).fit(X, X["at"].dt.hour >= 18).save(tmp_path / "m.json")
    model = gpcore.load(tmp_path / "m.json")
    assert model.score(later, later["at"].dt.hour >= 18) > 0.98


def test_a_monotonic_timestamp_has_no_daily_cycle():
    X = pd.DataFrame({"at": moments(np.random.default_rng(0), 400, 0, 20)})
    y = (X["at"].dt.hour >= 18) | (X["at"].dt.day > 15)
    model = gpcore.GPClassifier(monotonic_cst={"at": 1}, random_state=0).fit(X, y)
    steps = np.diff(model.predict_proba(X.sort_values("at"))[:, 1])
    assert steps.min() >= 0 < steps.max()


def test_effects_are_drawn_over_clock_times_and_up_to_the_last_day():
    minutes = np.random.default_rng(0).permutation(1440)[:200]
    ends = [date(9999, 12, 31) if i % 2 else date(2020, 1, 1 + i % 28) for i in range(200)]
    X = pd.DataFrame({"clock": pd.to_timedelta(minutes, "min"), "end": ends})
    model = gpcore.GPClassifier(form="sum", interaction_cst="no_interactions", random_state=0).fit(
        X, minutes + np.arange(200) % 2 * 700 > 1000
    )
    figure = model.plot_effects()
    figure.canvas.draw()
    labels = {label.get_text() for axes in figure.axes for label in axes.get_xticklabels()}
    assert {"5:00", "10:00"} <= labels
    assert any(re.fullmatch(r"[3-9]\d{3}-\d\d-\d\d", label) for label in labels)
