"""`predict` and a loaded model read a table as `fit` did, whatever else the table holds."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import gpcore
from gpcore.cli import app
from gpcore.model.encoding import Column, Encoding, Feature
from gpcore.model.file import read_model, save_model
from gpcore.model.formula import Model, Rule, Scorer
from gpcore.model.reading import Reading
from tests.cli.commands import refusal, run
from tests.reference import postfix
from tests.tables.test_layout import workbook

PREDICT = ("predict", "model.json", "data.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*columns):
    """The score is a ten-thousandth of the columns' sum. A last column goes unused."""
    columns = (*columns, Column("spare", "number"))
    features = [Feature(i, "code" if c.categories else "value") for i, c in enumerate(columns)]
    tree = (0, *(node for i in range(1, len(columns) - 1) for node in (i, "add")), 1e-4, "mul")
    model = Model(
        Encoding(columns, tuple(features)), ("no", "yes"), (Scorer((Rule(postfix(*tree)),)),)
    )
    save_model(model, "model.json", estimator="GPClassifier", params={})


def write(rows, separator=","):
    with Path("data.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def sums(result):
    table = pd.read_csv(io.StringIO(result.stdout))
    return (1e4 * np.log(table.probability_yes / table.probability_no)).round(6).tolist()


def number(**rules):
    return Column("x", "number", (), 1.0, 9000.0, 1.0, reading=Reading(**rules))


def date(**rules):
    return Column("x", "date", reading=Reading(**rules))


@pytest.mark.parametrize(
    ("column", "cells", "values"),
    [
        (number(decimal="comma"), ["8.520"], [8520]),
        (number(decimal="point"), ["8,520", "1.234"], [8520, 1.234]),
        (number(decimal="point"), ["0,5", "12,25"], [0.5, 12.25]),
        (number(unit="kg"), ["70 kg", "80"], [70, 80]),
        (number(unit="%"), ["5%", "0"], [0.05, 0]),
        (number(currency="$"), ["$5", "6"], [5, 6]),
        (number(bounds=True), ["<5", "90+"], [5, 90]),
        (date(dates="day-first"), ["01/02/1970", "1970-01-03"], [31, 2]),
        (date(dates="month-first"), ["01/02/1970"], [1]),
        (Column("x", "category", ("AA", "aa"), reading=Reading(verbatim=True)), ["Aa"], [2]),
        (Column("x", "category", ("a", "b"), reading=Reading()), [" B", "a."], [1, 0]),
        (Column("x", "category", ("a", "b"), reading=Reading(spellings=(("z", "b"),))), ["z"], [1]),
        (Column("x", "category", ("10001", "00501"), reading=Reading()), ["501"], [1]),
    ],
)
def test_the_models_rules_decide(column, cells, values):
    save(column)
    write([["x", "options"], *([cell, "1,2"] for cell in cells)])
    assert sums(run(*PREDICT)) == values
    scores = gpcore.load("model.json").decision_function(pd.DataFrame({"x": cells, "spare": 0}))
    assert 1e4 * scores == pytest.approx(values)


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        (number(unit="kg"), ["150 lb"], "fitted on numbers in 'kg'"),
        (number(unit="%"), ["5"], "has no %"),
        (number(), ["5%"], "fitted on numbers without one"),
        (number(currency="$"), ["€5"], "another currency"),
        (number(), ["<5"], "is not a number"),
        (number(decimal="comma"), ["8.520", "8.52"], "add --decimal point"),
        (date(dates="day-first"), ["01/02/2024", "01/31/2024"], "add --dates month-first"),
    ],
)
def test_a_file_that_contradicts_them_is_refused(column, cells, message):
    save(column)
    write([["x"], *([cell] for cell in cells)])
    assert all(part in refusal(*PREDICT) for part in ("column 'x'", message))
    with pytest.raises(ValueError, match=message):
        gpcore.load("model.json").predict(pd.DataFrame({"x": cells, "spare": 0}))


def test_an_option_overrides_the_rule():
    save(number(decimal="comma"))
    write([["x"], ["8.520"], ["8.52"]])
    assert sums(run(*PREDICT, "--decimal", "point")) == [8.52, 8.52]


def test_a_model_without_rules_infers_from_its_own_columns_only():
    save(Column("x", "number"), Column("z", "number"))
    write([["x", "z", "other"], ["8,520", "0.5", "1,2"]])
    assert sums(run(*PREDICT)) == [8520.5]
    write([["x", "z", "spare"], ["8,520", "1", "1,2"]])
    assert "could be 8520 or 8.52" in refusal(*PREDICT)


def test_what_a_workbook_stores_keeps_its_value():
    save(replace(number(decimal="comma", unit="%"), low=0.01, high=0.2))
    workbook("data.xlsx", S=[["section", "x"], [3.101, 0.125], [3.102, "1.250%"]])
    result = run("predict", "model.json", "data.xlsx", "--keep", "section")
    assert sums(result) == [0.125, 12.5]
    assert "\n3.101," in result.stdout
    workbook("data.xlsx", S=[["section", "x"], [1, 12]])
    assert "has no %" in refusal("predict", "model.json", "data.xlsx")


def test_a_row_called_total_is_dropped_only_if_it_cannot_be_data():
    save(number())
    write([["firm", "x"], ["Acme", 10], ["Total", 20]])
    assert sums(run(*PREDICT)) == [10, 20]
    write([["firm", "x"], ["Acme", 10], ["Bolt", 5], ["Core", 7], ["Total", 22]])
    assert sums(run(*PREDICT)) == [10, 5, 7]
    write([["x", "sales"], [10, 5], ["Total", 5]])
    result = run(*PREDICT)
    assert sums(result) == [10]
    assert "Skipped line 3, which holds totals" in result.stderr


def test_input_unlike_the_training_rows_gets_a_warning():
    save(number(), Column("z", "number"))
    write([["x", "z"], *[[50_000, ""]] * 5])
    warnings = [line for line in run(*PREDICT).stderr.splitlines() if line.startswith("Warning")]
    assert "'x' has 5 cells far outside its training range of 1 to 9000" in warnings[0]
    assert "'z' is empty in every row" in warnings[1]


def test_fit_keeps_the_rules_for_predict_and_for_load():
    amounts = np.random.default_rng(0).permutation(range(150, 9999, 97))
    table = pd.DataFrame({"Net\nincome": [f"{a:,}".replace(",", ".") for a in amounts]})
    labels = np.where(amounts > 5000, "big", "small").tolist()
    table.assign(id=range(len(table)), y=labels).to_csv("data.csv", index=False)
    run("fit", "data.csv", "-t", "y", "--decimal", "comma", "--folds", 0, "-o", "model.json")
    (column,) = read_model("model.json").model.encoding.columns
    assert column.reading == Reading("Net\nincome", "comma", grouping=".")
    assert "decimal comma" in run("show", "model.json").stdout
    predicted = pd.read_csv(io.StringIO(run(*PREDICT).stdout)).prediction
    assert (predicted == labels).mean() > 0.95
    assert gpcore.load("model.json").predict(table).tolist() == predicted.tolist()


NUMBERS = ["7", "1.234", "1,234", "0.5", "0,5", "1.234,5", "$3", "?"]
DATES = ["01/02/1970", "13/02/1970", "02/13/1970", "1970-03-04", "NA"]
WORDS = ["a", "A ", "b", "new", "Total"]
OTHERS = [*NUMBERS, *DATES, *WORDS, "", "x", "p;q;r;s", 'two\n"lines"']


@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    rows=st.lists(
        st.tuples(*map(st.sampled_from, (WORDS, NUMBERS, DATES, OTHERS, OTHERS))),
        min_size=1,
        max_size=4,
    ),
    decimal=st.sampled_from(["point", "comma"]),
    dates=st.sampled_from(["day-first", "month-first"]),
    separator=st.sampled_from(",;\t"),
)
def test_a_rows_prediction_depends_on_no_other_row_or_unused_column(
    rows, decimal, dates, separator
):
    words = Column("w", "category", ("a", "b"), reading=Reading())
    save(words, number(decimal=decimal), replace(date(dates=dates), name="d"))
    alone = []
    for row in rows:
        write([["w", "x", "d"], row[:3]])
        alone += run(*PREDICT).stdout.splitlines()[1:]
    write([["w", "x", "d", "spare", "other"], *rows], separator)
    together = CliRunner().invoke(app, PREDICT, catch_exceptions=False)
    if together.exit_code:  # the rows disagree with each other about how the file is written
        assert "has a decimal" in together.stderr or " first, but" in together.stderr
    else:
        assert together.stdout.splitlines()[1:] == alone
    assert len(alone) == len(rows)
