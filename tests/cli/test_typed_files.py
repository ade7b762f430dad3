"""Parquet and Stata files, whose types last from the file to the predictions."""

import datetime as dt

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gpcore
from gpcore.tables import read_labelled, read_table
from tests.cli.commands import refusal, run

FIT = ("-t", "y", "--jobs", "1", "-o", "model.json")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("labels", [[False, True], ["0", "1"], [2, 4]])
def test_labels_keep_their_type(labels):
    table = pd.DataFrame({"x": [0.5, 1.5] * 20, "y": labels * 20})
    table.to_parquet("a.parquet")
    table.to_csv("a.csv", index=False)
    run("fit", "a.parquet", *FIT, "--test", "a.csv")
    assert repr(gpcore.load("model.json").predict(table[["x"]][:2]).tolist()) == repr(labels)


@pytest.mark.parametrize(
    ("kind", "int96"),
    [
        *((kind, False) for kind in (pa.date32(), pa.date64(), pa.timestamp("ms"))),
        (pa.timestamp("us"), True),
        (pa.timestamp("us", "UTC"), False),
        (pa.timestamp("us", "Europe/London"), False),
    ],
    ids=str,
)
def test_dates_as_far_as_the_year_9999(kind, int96):
    days = [dt.datetime(1600, 1, 2), dt.datetime(2024, 1, 31), dt.datetime(9999, 12, 31)]
    ends = pa.array([day + dt.timedelta(hours=12) for day in days] * 12).cast(kind, safe=False)
    table = pa.table({"ends": ends, "y": [0, 0, 1] * 12})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=int96)
    found = read_table("a.parquet").ends.to_numpy()[1:3].astype("datetime64[D]")
    assert found.astype(str).tolist() == ["2024-01-31", "9999-12-31"]
    run("fit", "a.parquet", *FIT, "--folds", "0")
    lines = run("predict", "model.json", "a.parquet").stdout.splitlines()
    assert [line[0] for line in lines[1:4]] == ["0", "0", "1"]


def test_a_stata_file_with_value_labels_and_gaps():
    table = pd.DataFrame(
        {"x": [1.5, None], "day": pd.to_datetime(["2024-01-31", None]), "y": [1, 2]}
    )
    labels = {"y": {1: "owns", 2: "rents"}}
    table.to_stata("a.dta", write_index=False, value_labels=labels, convert_dates={"day": "td"})
    X, y = read_labelled("a.dta", "y")
    assert (X.iloc[0].tolist(), X.iloc[1].isna().all()) == ([1.5, dt.datetime(2024, 1, 31)], True)
    assert y.tolist() == ["owns", "rents"]


@pytest.mark.parametrize(("name", "cause"), [("a.sav", "an SPSS file"), ("a.dta", "not a Stata")])
def test_other_files_are_refused_by_name(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"$FL2\xff")
    assert cause in refusal("fit", name, *FIT)
