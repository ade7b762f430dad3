from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gpcore.model.cells import category_text
from gpcore.model.encoding import MAX_CATEGORIES, MAX_INDICATORS, fit_encoding


def column(cells, dtype=None):
    return pd.DataFrame({"c": pd.Series(cells, dtype=dtype)})


def encoded(train, test=None, **options):
    return fit_encoding(train, **options).transform(train if test is None else test).tolist()


@pytest.mark.parametrize("dtype", ["float32", "Int64", "Float64", "int64[pyarrow]", object])
def test_a_missing_number_is_the_training_median(dtype):
    train = column([1, None, 2, 10], dtype)
    assert encoded(train, flag_missing=True) == [[1, 0], [2, 1], [2, 0], [10, 0]]


@pytest.mark.parametrize("dtype", ["boolean", "bool[pyarrow]", object])
def test_booleans_are_numbers(dtype):
    assert encoded(column([True, False, None], dtype)) == [[1], [0], [0.5]]


def test_numbers_as_objects_and_text():
    train = column([Decimal("1.5"), 2, 4.0, "8", "", pd.NA], object)
    assert encoded(train) == [[1.5], [2], [4], [8], [3], [3]]


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_missing_and_unseen_categories(dtype):
    train, test = column(["b", None, "a", ""], dtype), column(["a", "b", "new", None, ""], dtype)
    assert encoded(train, test) == [[0, 1], [1, 0], [0, 0], [0, 0], [0, 0]]
    assert encoded(train, test, categories="code") == [[1], [0], [2], [2], [2]]
    assert [row[2] for row in encoded(train, test, flag_missing=True)] == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("test", [[2, 1], [2.0, 1.0], ["2", "1"], ["2", 1.0]])
def test_a_category_is_the_same_as_integer_float_or_text(test):
    assert encoded(column([1, 2], "category"), column(test), categories="code") == [[1], [0]]


def test_category_text():
    cells = [1.0, np.float32(0.1), -0.0, True, " a", "1.0", "", None, np.nan, pd.NaT, pd.NA]
    assert list(map(category_text, cells)) == ["1", "0.1", "0", "True", " a", "1.0"] + [None] * 5
    assert fit_encoding(column([True, 1, "a", "b"])).columns[0].categories[:2] == ("True", "1")


STAMPS = pd.to_datetime(["1969-12-31 23:00", "1970-01-04 23:00", None])


@pytest.mark.parametrize(
    "cells",
    [
        STAMPS,
        STAMPS.tz_localize("America/Lima"),
        [date(1969, 12, 31), date(1970, 1, 4), None],
        pd.array([date(1969, 12, 31), date(1970, 1, 4), None], "date32[pyarrow]"),
    ],
)
def test_a_date_is_its_own_calendar_day(cells):
    assert encoded(column(cells)) == [[-1], [3], [1]]
    assert encoded(column(cells), column(["1970-01-11", "1970-01-02T08:00", ""])) == [
        [10],
        [1],
        [1],
    ]


ROWS = [[1.5, "a"], [2.5, "b"]]


@pytest.mark.parametrize("X", [ROWS, np.array(ROWS), np.array(ROWS, object), pd.DataFrame(ROWS)])
def test_mixed_tables_without_names(X):
    assert [(c.name, c.kind) for c in fit_encoding(X).columns] == [
        ("x0", "number"),
        ("x1", "category"),
    ]
    assert encoded(X) == [[1.5, 1, 0], [2.5, 0, 1]]


def test_arrow_tables_and_masked_arrays():
    assert encoded(pa.table({"n": [1, 2], "t": ["a", "b"]})) == [[1, 1, 0], [2, 0, 1]]
    assert encoded(np.ma.masked_equal([[1], [3], [-9]], -9)) == [[1], [3], [2]]


@pytest.mark.parametrize("dtype", [float, object, "string", "category", "datetime64[s]"])
def test_an_empty_column_is_constant(dtype):
    assert encoded(column([None, None], dtype), scaling="standard") == [[0], [0]]


@pytest.mark.parametrize("scaling", ["unit_variance", "standard"])
def test_scaling_twice_changes_nothing(scaling):
    X = np.random.default_rng(0).normal(3, size=(50, 200)) * np.logspace(-20, 20, 200)
    once = fit_encoding(X, scaling=scaling).transform(X)
    assert once.flags.f_contiguous
    assert once.std(axis=0) == pytest.approx(1, abs=1e-5)
    assert {(f.offset, f.scale) for f in fit_encoding(once, scaling=scaling).features} == {(0, 1)}


def test_scales_are_short_yet_keep_small_differences():
    X = [[1e9, 0.1, 1, "a"], [1e9 + 1, 0.1, 2, "b"], [1e9, 0.1, 4, "b"]]
    assert [(f.offset, f.scale) for f in fit_encoding(X, scaling="standard").features] == [
        (1000000000.333333, 0.471405),
        (0.1, 1),
        (2.33333, 1.24722),
        (0, 0.471405),
        (0, 0.471405),
    ]


def test_only_the_commonest_categories_get_indicators():
    encoding = fit_encoding(column([*map(str, range(5000)), "4999"]))
    assert len(encoding.features) == MAX_INDICATORS
    assert encoding.columns[0].categories[-2:] == (str(MAX_INDICATORS - 2), "4999")


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (column([1, np.inf]), "'c' holds inf"),
        (column([1, -1e51]), r"'c' holds -1e\+51"),
        (column([1, 10**400], object), "'c' holds inf"),
        (column([1, 2, "n/a"]), "'c' holds numbers, but one cell is 'n/a'"),
        (column([1j, 2j], complex), "'c' has type complex"),
        (column(range(MAX_CATEGORIES + 1), "category"), "'c' has 100,001 categories"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns are named 'a'"),
        ([1, 2], "Reshape your data"),
    ],
)
def test_bad_training_tables(X, message):
    with pytest.raises(ValueError, match=message):
        fit_encoding(X)


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        (column([1]), column(["inf"]), "'c' holds inf"),
        (column([1]), column(STAMPS), "'c' should hold numbers"),
        (column(STAMPS), column(["3/4/2020"]), "'c' holds dates, but one cell is '3/4/2020'"),
        (column(STAMPS), column([5]), "'c' holds dates"),
        (column([1]), [[1, 2]], "Expected 1 columns, but got 2"),
    ],
)
def test_bad_tables_at_prediction(train, test, message):
    with pytest.raises(ValueError, match=message):
        encoded(train, test)
