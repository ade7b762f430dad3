"""On the file that it was fitted on, an export gives what `gpcore predict` gives, or it stops."""

import csv
import io
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gpcore.model.encoding import fit_encoding
from gpcore.model.export import export
from gpcore.model.file import save_model
from gpcore.model.formula import Model, Scorer, Sum, Term
from gpcore.tables import Table
from tests.cli.commands import run
from tests.model.export.databases import FAILURES, as_csv, in_duckdb, in_postgres, in_sqlite
from tests.model.export.runners import run_c, run_python
from tests.model.export.sheets import computed, convert
from tests.reference import postfix


class Case(NamedTuple):
    cells: list[str]
    stops: str = ""  # the targets that must fail
    type: str = ""  # that a user may declare
    header: str = "x"
    options: tuple = ()
    later: tuple[str, ...] = ()  # cells that come only at prediction


VERBATIM = (("verbatim", ["x"]),)
CODES = (("categorical", ["x"]),)
SQL = "sqlite duckdb postgres"
CASES = {
    "marks": Case(["1.5", "NA", "", " 2 ", "?", "-", "n/a", "-3e2", ".5"], later=("NULL", "NaN")),
    "typed numbers": Case(["0.1", "", "7.25", "1700000000123456789"], type="NUMERIC(25,3)"),
    "header": Case(["1", "2.5"], header='Net\n"income"  (it\'s \\ $)'),
    "truths": Case(["TRUE", "false", "", "True"], type="BOOLEAN"),
    "percent": Case(["12.3%", "5 %", "", "-0.5%", "0"]),
    "unit": Case(["12 kg", "7.5kg", "NA"], later=("8",)),
    "currency": Case(["$1,234.50", "$7", "-$12.25", "$1,000,000"]),
    "limits": Case([*map(str, range(20, 50)), "<5", "90+", ">= 95"]),
    "decimal comma": Case(["1,5", "22,25", "", "-0,12", "7"]),
    "three decimals": Case(["1,5", "22,25", "-0,005"], "sheet"),
    "grouped comma": Case(["1.234,5", "12,5", "2.000.000,25", "3.500"], "sheet"),
    "only grouped": Case(
        ["1.234", "12.500", "7"],
        "duckdb typed sheet pandas",
        "NUMERIC",
        "x",
        (("decimal", "comma"),),
    ),
    "thousands": Case(["1,234.5", "17.5"]),
    "lakhs": Case(["12,34,567", "1,234", "0.5"]),
    "accountants": Case(["$1,071.34", "($2,000.50)", "($3.00)", "$0.00"]),
    "no record": Case(
        ["1.5", "-9999", "refused"], type="", options=(("missing", ["-9999", "Refused"]),)
    ),
    "no end": Case(
        ["2024-01-31", "9999-12-31", "2023-05-01"], "", "DATE", "x", (("missing", ["9999-12-31"]),)
    ),
    "far dates": Case(["2024-01-31", "9999-12-31"], type="DATE"),
    "clock times": Case(["10:30", "23:05", ""], type="TIME"),
    "long durations": Case(["2 days 01:00:00", "1 day", "0:05:30.25"], "sheet", "INTERVAL"),
    "loose dates": Case(["2024-1-5 6:30 PM", "2023-12-31 11:05 AM"]),
    "durations": Case(["40:00:00", "0:05:30", ""], type="INTERVAL"),
    "times of day": Case(["2024-01-31 23:59:00", "2023-05-01 00:10:00", ""], type="TIMESTAMP"),
    "time zones": Case(["2024-01-31T23:30:00-05:00", "2023-05-01T00:10:00+02:00"], "duckdb sheet"),
    "months": Case(["2021-03", "2022-10", ""]),
    "months as fractions": Case(["03.2021", "10.2020", "11.2022"], "sheet pandas"),
    "quarters": Case(["2021Q1", "2022Q4"], "sheet"),
    "a word": Case(["1.5", "2.5"], f"{SQL} python pandas sheet predict", later=("many",)),
    "a range": Case(["1.5", "2.5"], f"{SQL} python pandas sheet predict", later=("12-345",)),
    "other unit": Case(["12 kg", "7 kg"], f"{SQL} python pandas sheet predict", later=("9 lb",)),
    "bare share": Case(["12%", "7%"], f"{SQL} python pandas predict", later=("0.5",)),
    "bare percent": Case(["12%", "7%"], f"{SQL} python pandas sheet predict", later=("12",)),
    "yes and no": Case(["Yes", "No", "", "yes", "NO"], type="BOOLEAN"),
    "t and f": Case(["T", "F"], type="BOOLEAN"),
    "true as a word": Case(["True", "False"], type="BOOLEAN", options=CODES),
    "one truth twice": Case(["yes", "Yes", "no"], "duckdb", options=VERBATIM),
    "codes": Case(["1", "2", "30", "", "2.0"], type="DECIMAL(10,2)", options=CODES, later=("4",)),
    "fractions": Case(["1.50", "2.5", "1e3"], type="DOUBLE PRECISION", options=CODES),
    "postcodes": Case(["00501", "00544", "10001"], type="INTEGER", later=("501",)),
    "one number twice": Case(
        ["1.5", "1.50", "2"], "duckdb typed sheet pandas", "REAL", "x", VERBATIM
    ),
    "levels": Case(["0", "1", "2", "3+"]),
    "spellings": Case(
        ["red", "Red", " RED ", "New York", "new  york", "Été", "ÉTÉ", "n/a", "blue.", "blue"],
        later=("rEd", "red.", "NEW  YORK ", "été", "NULL", "green"),
    ),
    "verbatim": Case(["AA", "Aa", "aa", " aa", "NA", ""], "pandas", options=VERBATIM),
    "dates": Case(["2024-01-31", "1969-12-31", "", "2000-02-29"], type="DATE"),
    "day first": Case(["31/01/2024", "1/2/2024", "15/3/1999", ""], "duckdb sheet"),
    "month first": Case(["01/31/24", "2/1/24", "12/25/45", "NA"]),
    "short years": Case(["15/03/24", "28/11/23"], "duckdb"),
    "month names": Case(["31 Jan 2024", "2 March 2023"], "sheet"),
}


class Fitted(NamedTuple):
    model: Model
    text: str
    wanted: list[float] | None  # the probabilities of `gpcore predict`


def sum_of_features(path, decimal=None, missing=(), **options):
    """A model in which every feature counts, with the rules by which `fit` reads the file."""
    table = Table(path, decimal=decimal, missing=missing, note=lambda _: None)
    X, _, readings = table.read_labelled("y", **options)
    encoding = fit_encoding(X, flag_missing=True)
    (column,) = (replace(c, reading=readings[c.name]) for c in encoding.columns)
    weights = {"value": 1 / (column.size or 1.0), "hour": 0.01}
    terms = [
        Term(weights.get(feature.kind, 0.3 + 0.1 * i), postfix(i))
        for i, feature in enumerate(encoding.features)
    ]
    scorer = Scorer((Sum(-0.45, tuple(terms)),))
    return Model(replace(encoding, columns=(column,)), ("no", "yes"), (scorer,))


def fit(case, folder):
    rows = [{case.header: cell, "y": i % 2} for i, cell in enumerate(case.cells * 2)]
    data = folder / "data.csv"
    data.write_text(as_csv(rows), encoding="utf-8")
    model = sum_of_features(data, **dict(case.options))
    save_model(model, folder / "model.json", estimator="GPClassifier", params={})
    text = as_csv(rows + [{case.header: cell, "y": 0} for cell in case.later])
    data.write_text(text, encoding="utf-8")
    if "predict" in case.stops:
        return Fitted(model, text, None)
    printed = run("predict", folder / "model.json", data).stdout
    return Fitted(model, text, pd.read_csv(io.StringIO(printed))["probability_yes"].tolist())


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return {name: fit(case, tmp_path_factory.mktemp("own")) for name, case in CASES.items()}


def assert_same(found, wanted):
    np.testing.assert_allclose(found, wanted, atol=1e-6)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("load", [in_sqlite, in_duckdb, in_postgres])
def test_databases(fitted, name, load):
    case, (model, text, wanted), target = CASES[name], fitted[name], load.__name__[3:]
    for dialect in [target] if target == "postgres" else [target, None]:
        query = export(model, "sql", dialect=dialect)
        for types in [{}, *[{case.header: case.type}] * bool(case.type)]:
            if (target if not types else "typed") in case.stops:
                with pytest.raises(
                    FAILURES, match=r"x (is|has|must)|Not a number|onver|invalid input"
                ):
                    load(query, text, types)
            else:
                assert_same([row[1] for row in load(query, text, types)[1]], wanted)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("reader", ["python", "pandas"])
def test_python(fitted, name, reader):
    model, text, wanted = fitted[name]
    rows = list(csv.DictReader(io.StringIO(text)))
    if reader == "pandas":
        rows = pd.read_csv(io.StringIO(text)).to_dict("records")
    if name == "verbatim" and reader == "pandas":
        rows = pd.read_csv(io.StringIO(text), keep_default_na=False).to_dict("records")
    elif reader in CASES[name].stops:
        with pytest.raises(ValueError, match="Column 'x' needs"):
            run_python(model, rows)
        return
    assert_same([row[1] for row in run_python(model, rows)[1]], wanted)


@pytest.mark.parametrize("name", ["spellings", "verbatim", "codes", "postcodes"])
def test_c(fitted, name):
    model, text, wanted = fitted[name]
    assert_same(
        [row[1] for row in run_c(model, list(csv.DictReader(io.StringIO(text))))[1]], wanted
    )


def test_a_spreadsheet(fitted, tmp_path):
    for name, (_, text, _) in fitted.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    # As Excel does in the United States, LibreOffice is to detect dates, prices and percentages.
    convert(tmp_path, "--infilter=CSV:44,34,76,1,,1033,false,true", *tmp_path.glob("*.csv"))
    cases = []
    for name, (model, _, _) in fitted.items():
        _, *rows = openpyxl.load_workbook(tmp_path / f"out/{name}.xlsx").active.values
        cases.append((model, [{CASES[name].header: row[0]} for row in rows]))
    for name, found in zip(fitted, computed(cases, tmp_path, probability=True), strict=True):
        assert ("#VALUE!" in found) == ("sheet" in CASES[name].stops), name
        for value, wanted in zip(found, fitted[name].wanted or (), strict=False):
            if value != "#VALUE!":
                assert value == pytest.approx(wanted, abs=1e-6), name


@pytest.mark.parametrize("dialect", [None, "duckdb"])
def test_duckdb_reads_dates_as_the_model_does_once_they_are_loaded_as_text(fitted, dialect):
    model, text, wanted = fitted["short years"]
    _, rows = in_duckdb(export(model, "sql", dialect=dialect), text, {"x": "VARCHAR"})
    assert_same([row[1] for row in rows], wanted)


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_a_column_that_sqlite_converted_in_part_is_refused_and_a_clean_one_is_not(fitted, dialect):
    model, text, wanted = fitted["grouped comma"]
    query = export(model, "sql", dialect=dialect)
    with pytest.raises(FAILURES, match="x must be loaded as text"):
        in_sqlite(query, text, {"x": "REAL"})
    for load in [in_sqlite, *[in_duckdb] * (not dialect)]:
        _, rows = load(query, "x\n1234.5\n12.5\n", {"x": "DOUBLE"})
        assert_same([row[1] for row in rows], wanted[:2])


def test_postgres_is_trusted_with_dates_only_where_it_cannot_have_misread_them(fitted):
    model, _, wanted = fitted["day first"]
    query = export(model, "sql", dialect="postgres")
    _, rows = in_postgres(query, as_csv([{"x": date(2024, 1, 31)}]), {"x": "date"})
    assert_same(rows[0][1], wanted[0])
    query = export(fitted["month first"].model, "sql", dialect="postgres")
    with pytest.raises(FAILURES, match="x must be loaded as text"):
        in_postgres(query, as_csv([{"x": "12/25/45"}]), {"x": "date"})
