"""Columns and files that are common, though not clean."""

import csv
import datetime as dt
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpcore.model.encoding import Column
from gpcore.model.reading import Reading
from gpcore.tables import Table, TableError, read_labelled, read_table
from gpcore.tables.splitting import Splitter
from tests.tables.test_columns import write
from tests.tables.test_layout import PLAIN, assert_expected, workbook

MANY = [str(number) for number in range(10_000, 10_060)]


def read(path, **options):
    notes = []
    return read_table(path, note=notes.append, **options), " ".join(notes)


def saved(folder, text, name="data.csv"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"],
        ["2", "3", "4", "5more"],
        ["<1", "1", "2", "3", "4 or more"],
        ["2", "4", "more"] * 5,
        [*map(str, range(1, 23)), "X", "Y"] * 3,
        [*MANY, "PC 17599", "A/5 21171", "STON/O2. 3101282", "LINE"],
        [*MANY, "C536379", "C536383", "85123A"],
    ],
)
def test_numbers_beside_levels_or_codes_are_categories(tmp_path, cells):
    frame, notes = read(write(tmp_path, x=cells))
    assert frame.x.tolist() == cells
    assert "Read column 'x' as categories" in notes


def test_limits_among_many_numbers_are_their_numbers(tmp_path):
    frame, notes = read(write(tmp_path, x=[*MANY, "<0.5", "90+"]))
    assert frame.x.tolist()[-3:] == [10_059, 0.5, 90]
    assert "read a limit as its number: '<0.5', '90+'" in notes


@pytest.mark.parametrize(
    "cells",
    [
        [*"12345" * 10, "4x"],
        [*"12345" * 10, "1O", "1O"],
        [*"12345" * 10, "#REF!", "#REF!"],
        [*MANY, "1O000", "2O500", "3OO00"],
        [*MANY, "50K", "60K", "70K"],
        [*MANY, "about 300", "about 500", "12..5"],
    ],
)
def test_typing_slips_are_still_errors(tmp_path, cells):
    with pytest.raises(TableError, match=r"column 'x'\) is not a number"):
        read_table(write(tmp_path, x=cells))


def test_one_message_names_every_bad_column(tmp_path):
    path = write(tmp_path, a=["1", "2", "x"], b=["1", "2", "3"], c=["5%", "6%", "7"])
    with pytest.raises(TableError, match=r"(?s)2 columns need attention.*'a'.*\n.*'c'"):
        read_table(path)
    with pytest.raises(TableError, match=r"(?s)2 columns need attention.*'a'.*\n.*'c'"):
        next(Table(path).chunks([Column(name, "number") for name in "abc"]))
    with pytest.raises(TableError, match="no column 'd', 'e'"):
        next(Table(path).chunks([Column(name, "number") for name in "ade"]))


def test_verbatim_keeps_what_is_otherwise_merged(tmp_path):
    genes, regions = ["AA", "Aa", " aa", "AA"], ["NA", "EU", "", "EU"]
    path, notes = write(tmp_path, gene=genes, region=regions, y=["1", "1.0", "1", "1"]), []
    X, y, readings = Table(path, note=notes.append).read_labelled("y")
    assert (set(X.gene), set(y)) == ({"AA"}, {1})
    assert readings["gene"] == Reading(spellings=((" aa", "AA"), ("Aa", "AA")))
    assert readings["region"] == Reading(missing=("NA",))
    assert "'region', read 'NA' as missing" in notes[-1]
    assert all("--verbatim" in note for note in notes)

    X, y, readings = Table(path).read_labelled("y", verbatim=["gene", "region", "y"])
    assert (X.gene.tolist(), set(y)) == (genes, {"1", "1.0"})
    assert X.region.isna().tolist() == [False, False, True, False]
    assert readings["gene"] == Reading(verbatim=True)


def test_the_rules_that_a_file_shows(tmp_path):
    columns = {
        "Net\nincome": ["1.200,5 €", "?"],
        "weight": ["70 kg", "80 kg"],
        "day": ["31/01/2024", "01/02/2024"],
    }
    readings = Table(write(tmp_path, **columns, y="ab")).read_labelled("y", drop=["row"]).readings
    assert readings == {
        "Net income": Reading(
            "Net\nincome", "comma", currency="€", missing=("?",), formats=("# €",), grouping="."
        ),
        "weight": Reading(decimal="comma", unit="kg", formats=("# kg",)),
        "day": Reading(dates="day-first", formats=("%d/%m/%Y",)),
        "y": Reading(),
    }


@pytest.mark.parametrize("style", ["%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%d.%m.%y %H:%M"])
def test_short_years(tmp_path, style):
    days = pd.date_range("2015-01-01", periods=40, freq="17D")
    frame, notes = read(write(tmp_path, x=days.strftime(style)))
    assert frame.x.tolist() == days.tolist()
    assert "two-digit years" in notes


def test_what_only_resembles_a_short_year(tmp_path):
    sort_codes = ["20-11-45", "40-47-84", "60-83-71", "09-01-28"]
    assert read_table(write(tmp_path, x=sort_codes)).x.tolist() == sort_codes
    year_first = pd.date_range("2015-01-01", periods=40, freq="17D").strftime("%y-%m-%d")
    with pytest.raises(TableError, match="may be a date that starts with its year"):
        read_table(write(tmp_path, x=year_first))


def test_gzip(tmp_path):
    path = tmp_path / "data.csv.gz"
    path.write_bytes(gzip.compress(PLAIN.encode()))
    assert_expected(read_table(path))
    for damaged in (path.read_bytes()[:-12], PLAIN.encode()):
        path.write_bytes(damaged)
        with pytest.raises(TableError, match="damaged, cut short or not a gzip file"):
            read_table(path)


@pytest.mark.parametrize(
    "text", ['"x","y"\n"a",1,"p"\n"b",2,"q"\n"c",3,"p"\n', "x\ty\na\t1\tp\nb\t2\tq\nc\t3\tp\n"]
)
def test_rs_row_names(tmp_path, text):
    frame, notes = read(saved(tmp_path, text))
    assert frame.to_dict("list") == {"column 1": [*"abc"], "x": [1, 2, 3], "y": [*"pqp"]}
    assert "row names" in notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,5,a\n2,5,b\n3,5,a\n", "line 2 has 'a' beyond the header"),
        ("31,clerk,own,hi\n45,smith,rent,lo\n52,clerk,rent,lo\n", "the file has no header"),
        ("x y\n1 a\n2 b\n", "separated by spaces"),
        ("  x    y\n1,5    a\n2,5    b\n", "separated by spaces"),
        ('"x" "y"\n"1" 0.5 "a, b"\n"2" 1.5 "b"\n', "separated by spaces"),
        ("% iris\n@RELATION t\n@attribute y {a,b}\n@data\na\n", "ARFF"),
    ],
)
def test_the_cause_is_named(tmp_path, text, cause):
    with pytest.raises(TableError, match=cause):
        read_labelled(saved(tmp_path, text), "y")


def test_merged_cells(tmp_path):
    rows = [["Sites"], ["site", "a", "b"], ["east", 1, 2], [None, 3], ["west", 5, 6], [None, 7, 8]]
    book = openpyxl.load_workbook(workbook(path := tmp_path / "a.xlsx", S=rows))
    for cells in ("A1:C1", "A3:A4", "B4:C4", "A5:A6"):
        book["S"].merge_cells(cells)
    book.save(path)
    frame, notes = read(path)
    sites = ["east", "east", "west", "west"]
    assert frame.to_dict("list") == {"site": sites, "a": [1, 3, 5, 7], "b": [2, 3, 6, 8]}
    assert "3 ranges of merged cells" in notes


def test_a_workbooks_error_is_not_a_missing_cell(tmp_path):
    rows = [[], [None, "x", "y"], [None, 1, "#N/A"], [None, "#DIV/0!", 2], [None, 3, 4]]
    with pytest.raises(TableError, match=r"xlsx: '#DIV/0!' \(row 4, column 'x'\) is not a number"):
        read_table(workbook(tmp_path / "a.xlsx", S=rows))


def test_a_far_cell_costs_nothing_if_empty_and_is_refused_if_not(tmp_path):
    book = openpyxl.load_workbook(workbook(path := tmp_path / "a.xlsx", S=[["x", "y"], [1, 2]]))
    book["S"]["XFD1048576"].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.save(path)
    assert read_table(path).to_dict("list") == {"x": [1], "y": [2]}
    book["S"]["XFD1048576"] = "note"
    book.save(path)
    with pytest.raises(TableError, match="as far as column XFD and row 1048576"):
        read_table(path)


def test_an_empty_workbook(tmp_path):
    with pytest.raises(TableError, match="it is empty"):
        read_table(workbook(tmp_path / "a.xlsx", S=[]))


def test_a_duration_is_seconds_whatever_its_unit(tmp_path):
    waits = pd.to_timedelta([dt.timedelta(minutes=2), None])
    for unit in ("ns", "s"):
        pd.DataFrame({"wait": waits.as_unit(unit)}).to_parquet(path := tmp_path / "a.parquet")
        np.testing.assert_array_equal(read_table(path).wait.dt.total_seconds(), [120, np.nan])
    with pytest.raises(TableError, match="'wait' holds durations"):
        next(Table(path).chunks([Column("wait", "number")]))


CELLS = ["", " ", "a", " b ", "é", '"q"', '""', '"c,d"', '"e""f"', ' "g"', '"h" ', '"i\nj"', 'k"']


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3), min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_arrow_splits_only_what_is_split_the_same_row_by_row(rows, end):
    text = "".join(",".join(row) + end for row in rows)
    width = len(rows[0])
    block = Splitter(io.StringIO(), ",").columns(text, ["a"] * width, width, range(width))
    if block is not None:
        cells = zip(*(block.columns[i].to_pylist() for i in range(width)), strict=True)
        expected = list(Splitter(io.StringIO(), ",").rows(text))
        assert list(zip(block.lines, map(list, cells), strict=True)) == expected


def test_arrow_splits_what_programs_write():
    csv.writer(text := io.StringIO()).writerows([[1, 'a "b", c', ""], [2, "", "d"]])
    block = Splitter(io.StringIO(), ",").columns(text.getvalue(), [*"xyz"], 3, [1])
    assert block.columns[1].to_pylist() == ['a "b", c', ""]


@pytest.mark.parametrize("block_cells", [1, 3, 1000])
def test_lines_are_counted_across_blocks(tmp_path, monkeypatch, block_cells):
    monkeypatch.setattr("gpcore.tables.cells.BLOCK_CELLS", block_cells)
    text = 'Title\n\nx,y,z\n1,a,b\n2,"a\nlong\ncell",b\n\n3,a,b\nx,y,z\n4,a\n,a,b\n5,a,b'
    chunks = Table(saved(tmp_path, text)).chunks([Column("x", "number")])
    found = pd.concat(chunk.frame for chunk in chunks).x.fillna(0)
    assert found.to_dict() == {4: 1, 5: 2, 9: 3, 11: 4, 12: 0, 13: 5}
