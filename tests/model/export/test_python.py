"""The Python export takes cells as they come from files and DataFrames."""

import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from gpcore.model.encoding import Column, Feature
from gpcore.model.export import export
from tests.model.export.random_models import numbers_model, one_column
from tests.model.export.runners import assert_agrees, python_module, run_python

GAPS = [None, float("nan"), "", pd.NA, pd.NaT]


@pytest.mark.parametrize(
    ("column", "feature", "cells"),
    [
        (
            Column("x", "number"),
            Feature(0, "value", fill=0.25),
            [2, "2.5", " -1e-3 ", True, np.float32(0.1), np.int64(3), "nan"],
        ),
        (
            Column("x", "date"),
            Feature(0, "value", fill=3.0),
            [
                *(date(1970, 1, 2), datetime(1969, 12, 31, 23), "1970-01-05", "1970-01-06 23:59"),
                *(np.datetime64("1970-01-07T12"), pd.Timestamp("1970-01-08 23:00-05:00")),
            ],
        ),
        (
            Column("x", "category", ("1", "True", "2.5", "NA")),
            Feature(0, "code"),
            [1, 1.0, "1", True, 2.5, "NA", "na", " 1"],
        ),
    ],
)
def test_cells_are_read_as_the_model_reads_them(column, feature, cells):
    assert_agrees(run_python, one_column(column, feature), [{"x": c} for c in cells + GAPS])


def test_a_files_marks_for_missing_and_its_booleans_are_understood():
    rows, meant = ([{"a": c} for c in cells] for cells in (["?", "NA", "TRUE"], [None, None, 1]))
    assert_agrees(run_python, numbers_model((0,), "a", fill=-2.0), rows, meant)


@pytest.mark.parametrize("cell", ["abc", 1e51, float("inf"), 10**400, [1]])
def test_a_bad_number_names_its_column(cell):
    with pytest.raises(ValueError, match="Column 'a' needs a number"):
        run_python(numbers_model((0,)), [{"a": cell}])


def test_a_bad_date_names_its_column():
    with pytest.raises(ValueError, match="Column 'x' needs a date"):
        run_python(one_column(Column("x", "date"), Feature(0, "value")), [{"x": "31/01/2024"}])


def test_only_the_columns_in_the_formula_are_needed():
    predict = python_module(numbers_model((1,)))["predict"]
    assert predict(iter([{"b": 1}, {"b": -1, "other": "x"}])) == ["yes", "no"]
    with pytest.raises(KeyError, match="b"):
        predict([{"a": 1}])


def test_it_runs_with_no_package_installed():
    source = export(numbers_model((0, "sin")), "python") + "print(predict([{'a': 1}]))"
    output = subprocess.check_output([sys.executable, "-I", "-S", "-c", source], text=True)
    assert output == "['yes']\n"
