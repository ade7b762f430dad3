"""`--missing` and `--encoding`, from a fit to its model's later use."""

import csv
import datetime as dt
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpcore
from gpcore.tables import TableError, read_labelled, read_table
from gpcore.tables.codes import undeclared_codes
from tests.cli.commands import refusal, run
from tests.tables.test_layout import workbook

FIT = ("-t", "y", "--folds", "0", "--jobs", "1", "-o", "model.json")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def probabilities(*arguments):
    printed = run("predict", "model.json", *arguments).stdout
    return [float(row["probability_1"]) for row in csv.DictReader(io.StringIO(printed))]


def test_a_declared_code_is_an_empty_cell_from_the_fit_on():
    wait = np.arange(120.0) % 40
    table = pd.DataFrame({"wait": np.where(np.arange(120) % 7, wait, np.nan), "y": 1 * (wait > 25)})
    table.to_csv("empty.csv", index=False)
    table.fillna(-999).to_csv("coded.csv", index=False)
    table.fillna(-5).to_csv("other.csv", index=False)
    assert "Warning: Column 'wait' has -999 in 18 rows" in run("fit", "coded.csv", *FIT).stderr
    run("fit", "empty.csv", *FIT)
    expected = probabilities("empty.csv")

    told = run("fit", "coded.csv", *FIT, "--missing", "-999").stderr
    assert "read 18 codes as missing" in told
    assert "apart from" not in told
    assert probabilities("coded.csv") == expected
    assert probabilities("other.csv", "--missing", "wait=-5") == expected
    loaded = gpcore.load("model.json").predict_proba(table[["wait"]].fillna(-999))
    assert loaded[:, 1].tolist() == expected


@pytest.mark.parametrize(
    ("code", "cells", "first"),
    [
        ("-9999", ["1,5", "-9999,0"], 1.5),
        ("-9999", ["1.5", "-9,999.00"], 1.5),
        ("-9999", ["12%", "-9999"], 0.12),
        ("999", ["70 kg", "999 kg"], 70),
        ("999.9", ["1,5", "999,9"], 1.5),
        ("Refused", ["3", " REFUSED"], 3),
        ("-1", ["8:30", "-1"], dt.timedelta(hours=8.5)),
        ("9", ["north", "9"], "north"),
        ("0", ["2024-01-31", "0"], dt.datetime(2024, 1, 31)),
        ("9999-12-31", ["31/01/2024", "31/12/9999"], dt.datetime(2024, 1, 31)),
    ],
)
def test_a_code_is_known_however_it_is_written(code, cells, first):
    Path("a.csv").write_text("x;y\n" + "".join(f"{cell};a\n" for cell in cells))
    column = read_table("a.csv", missing=[code]).x
    assert (column[0], column.isna().tolist()) == (first, [False, True])


def test_codes_among_stored_values():
    days = [dt.date(2024, 1, 31), dt.date(9999, 12, 31)]
    table = pd.DataFrame({"a": np.float32([1, -999.9]), "b": [1, 99], "c": days})
    table.to_parquet("a.parquet")
    workbook("a.xlsx", S=[list("abc"), [1, 1, days[0]], [-999.9, 99, days[1]]])
    for path in ("a.parquet", "a.xlsx"):
        found = read_table(path, missing=["-999.9", "99", "9999-12-31"])
        assert found.isna().to_numpy().tolist() == [[False] * 3, [True] * 3]


def test_a_code_for_one_column_and_a_code_in_the_target():
    Path("a.csv").write_text("age,score,y\n99,99,1\n30,5,0\n40,6,-9\n")
    X, y = read_labelled("a.csv", "y", missing=["Score=99", "-9"])
    assert (X.age.tolist(), X.score.isna().tolist()) == ([99, 30], [True, False])
    assert y.tolist() == [1, 0]
    with pytest.raises(TableError, match="no column 'scor'"):
        read_table("a.csv", missing=["scor=99"])
    with pytest.raises(TableError, match="needs a code"):
        read_table("a.csv", missing=["score="])


DAYS = np.arange("2020-01-01", "2021-01-01", dtype="datetime64[D]").astype("datetime64[s]")


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ([*range(60), -9999], "-9999 in 1 row"),
        ([*range(1, 6), 98, 98, 99, 99], "98 and 99 in 4 rows"),
        ([*range(1, 6), 9, 9, 9], None),
        ([*range(500), -9, -9, -8, -8], "-9 and -8 in 4 rows"),
        ([*range(500), -1, -1, -1], "-1 in 3 rows"),
        ([*range(-20, 40), 999.9, 999.9], "999.9 in 2 rows"),
        ([*range(0, 900_000, 1000), -999], "-999 in 1 row"),
        (np.r_[DAYS, np.datetime64("9999-12-31", "s")], "9999-12-31 in 1 row"),
        (np.r_[DAYS, np.datetime64("1900-01-01", "s")], "1900-01-01 in 1 row"),
        (DAYS, None),
        ([*range(18, 100)] * 3, None),
        ([*range(-3, 4)] * 9, None),
        ([*range(-1, 30)] * 9, None),
        ([-1, 1] * 9, None),
        ([0, 0, 0, *range(5000, 5100)], None),
    ],
)
def test_likely_codes_are_pointed_out(values, named):
    table = pd.DataFrame({"x": np.array(values, float) if isinstance(values, list) else values})
    found = [warning.split(",")[0] for warning in undeclared_codes(table, "--missing")]
    assert found == ([f"Column 'x' has {named}"] if named else [])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_is_kept_in_the_model(encoding):
    table = pd.DataFrame({"größe": ["groß", "mäßig"] * 20, "y": [0, 1] * 20})
    table.to_csv("old.csv", index=False, encoding=encoding)
    table.to_csv("new.csv", index=False, encoding="utf-8-sig")
    assert "--encoding" in refusal("fit", "old.csv", *FIT)
    assert "no encoding 'hex'" in refusal("fit", "old.csv", *FIT, "--encoding", "hex")
    run("fit", "old.csv", *FIT, "--encoding", encoding)
    assert np.round(probabilities("old.csv")).tolist() == table.y.tolist()
    assert probabilities("new.csv", "--encoding", "utf8") == probabilities("old.csv")
    assert "A2" in run("export", "model.json", "-f", "excel", "--like", "old.csv").stdout


def test_a_later_file_in_utf_8_is_not_garbled_in_silence():
    table = pd.DataFrame({"town": ["Évora", "Braga"] * 20, "y": [0, 1] * 20})
    table.to_csv("old.csv", index=False, encoding="cp1252")
    table.to_csv("new.csv", index=False)
    run("fit", "old.csv", *FIT, "--encoding", "cp1252")
    assert "Add --encoding utf-8" in refusal("predict", "model.json", "new.csv")
