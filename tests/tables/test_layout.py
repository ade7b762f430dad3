"""The same table, saved in the ways that people save it."""

import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from gpcore.tables import Table, TableError, cells, read_labelled, read_table

PLAIN = """\
town,size,day,sold
Köln,1250.5,2024-01-31,yes
Bad Ems,-3.125,2024-02-01,no
Köln,,2024-03-02,yes
Bad Ems,7,2024-12-25,no
"""
HEADER, BODY = PLAIN.split("\n", 1)
EXPECTED = pd.DataFrame(
    {
        "town": ["Köln", "Bad Ems"] * 2,
        "size": [1250.5, -3.125, np.nan, 7],
        "day": np.array(["2024-01-31", "2024-02-01", "2024-03-02", "2024-12-25"], "datetime64[s]"),
        "sold": ["yes", "no"] * 2,
    }
)
SAVED = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "quoted thousands": PLAIN.replace("1250.5", '"1,250.5"'),
    "byte-order mark and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old Mac": PLAIN.replace("\n", "\r"),
    "no final newline": PLAIN.rstrip(),
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "title": "Sales, by town\n\n" + PLAIN,
    "padded title": "Sales,,,\n,,,\n" + PLAIN,
    "comments": "# Exported: 1 May 2024, 10:00, by us\n# Source: shop\n" + PLAIN,
    "group names": "Where,What,When,\n" + PLAIN,
    "blank rows": PLAIN.replace("no\n", "no\n\n , ,,\n   \n"),
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "trailing separators in the body": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "blank columns": "".join(f",{line.replace(',', ',,', 1)}\n" for line in PLAIN.splitlines()),
    "padding": PLAIN.replace(",", " , "),
    "padding around quotes": PLAIN.replace("Bad Ems", ' "Bad Ems" '),
    "question mark": PLAIN.replace(",,", ",?,"),
    "NA": PLAIN.replace(",,", ", NA,"),
    "dash": PLAIN.replace(",,", ",-,"),
    "total": PLAIN + "Total,1254.375,,\n",
    "two files joined": PLAIN.replace("Köln,,", f"{HEADER}\nKöln,,"),
    "decomposed accents": PLAIN.replace("ö", "o\u0308"),
}


def assert_expected(frame):
    categories = frame.select_dtypes("category").columns
    assert list(categories) == ["town", "sold"]
    assert_frame_equal(frame.astype(dict.fromkeys(categories, EXPECTED.town.dtype)), EXPECTED)


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("way", SAVED)
def test_text_variants_read_alike(save, way):
    assert_expected(read_table(save(SAVED[way])))


def test_workbook_with_notes_a_title_and_an_offset_table(tmp_path):
    rows = [list(EXPECTED), *EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy()]
    sales = [["Sales"], [], *([None, *row] for row in rows)]
    path = workbook(
        tmp_path / "a.xlsx", Notes=[["Read"], ["me"]], Sales=sales, B=[["a", "b"], [1, 2]]
    )
    notes = []
    assert_expected(read_table(path, note=notes.append))
    assert "Read the sheet 'Sales'. --sheet chooses another: 'B'." in notes
    assert read_table(path, sheet="b").to_dict("list") == {"a": [1], "b": [2]}
    with pytest.raises(TableError, match=r"no sheet 'Sale'\. Did you mean 'Sales'"):
        read_table(path, sheet="Sale")


def test_stored_numbers_are_never_ambiguous_and_keep_their_zeros(tmp_path):
    path = workbook(tmp_path / "a.xlsx", S=[["x", "zip"], [1.234, 501], [2.345, 2134]])
    book = openpyxl.load_workbook(path)
    for cell in book["S"]["B"]:
        cell.number_format = "00000"
    book.save(path)
    assert read_table(path).to_dict("list") == {"x": [1.234, 2.345], "zip": ["00501", "02134"]}


def test_a_decimal_comma_in_text_leaves_stored_numbers_as_they_are(tmp_path):
    path = workbook(tmp_path / "a.xlsx", S=[["x", "y"], [1.234, "1,234"], [1.5e-7, 2.5]])
    found = read_table(path, decimal="comma").to_dict("list")
    assert found == {"x": [1.234, 1.5e-7], "y": [1.234, 2.5]}


def test_parquet_without_its_index(tmp_path):
    EXPECTED.set_axis([9, 3, 4, 1]).to_parquet(tmp_path / "a.parquet")
    assert_expected(read_table(tmp_path / "a.parquet"))


def test_parquet_with_awkward_names(tmp_path):
    table = pa.table([[1], [2], [3], [4]], names=["a", "a.b", "a", ""])
    pq.write_table(table, path := tmp_path / "a.parquet")
    assert read_table(path).iloc[0].to_dict() == {"a": 1, "a.b": 2, "a (2)": 3, "column 4": 4}


def test_parquet_types(tmp_path):
    columns = {
        "flag": [True, None],
        "price": [Decimal("1.234"), Decimal("2.500")],
        "grade": pa.array(["1", "2"]).dictionary_encode(),
        "day": [dt.date(1960, 5, 1), None],
        "late": pa.array([dt.datetime(2024, 1, 2, 3)] * 2, pa.timestamp("us", "-05:00")),
        "tags": [[1], [2]],
        "y": [0, 1],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    with pytest.raises(TableError, match="'tags' holds list"):
        read_table(path)
    X, y = read_labelled(path, "y", drop=["tags"])
    assert X.iloc[0].tolist() == [
        1,
        1.234,
        "1",
        dt.datetime(1960, 5, 1),
        dt.datetime(2024, 1, 1, 22),
    ]
    assert X.iloc[1].isna().tolist() == [True, False, False, True, False]
    assert y.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,a,,a (2)\n1,2,3,4\n", {"a": [1], "a (3)": [2], "column 3": [3], "a (2)": [4]}),
        (",x\n0,p\n1,q\n2,p\n", {"column 1": [0, 1, 2], "x": ["p", "q", "p"]}),
        (",x,y\nAl,p,u\nBo,p,v\n", {"column 1": ["Al", "Bo"], "x": ["p", "p"], "y": ["u", "v"]}),
        ("a,,,y\n1,2,3,4\n", {"a": [1], "column 2": [2], "column 3": [3], "y": [4]}),
        ("2023,2024\n1,2\n", {"2023": [1], "2024": [2]}),
        ("#,x\n1,2\n3,4\n", {"#": [1, 3], "x": [2, 4]}),
        ("x\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        ("size, cm;y\n1,5;a\n", {"size, cm": [1.5], "y": ["a"]}),
        ("a,b\nx;y;z,1\nx;y;z,2\n", {"a": ["x;y;z"] * 2, "b": [1, 2]}),
        ('"net\nincome","a""b"\n1,2\n', {"net income": [1], 'a"b': [2]}),
        ("Made,1 May\nBy,us\n\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("Our log\nx,y\n1 000,2\n3 000,4\n5 000,6\n", {"x": [1000, 3000, 5000], "y": [2, 4, 6]}),
        ("x,y\nbad,cell\nbad,3\nbad,a\nbad,b\n", {"x": ["bad"] * 4, "y": ["cell", "3", "a", "b"]}),
    ],
)
def test_headers(save, text, expected):
    assert read_table(save(text)).to_dict("list") == expected


def test_short_rows_are_filled_with_a_note(save):
    notes = []
    frame = read_table(save("a,b,c\n1,2,3\n4,5\n"), note=notes.append)
    assert frame.c.isna().tolist() == [False, True]
    assert "1 line with fewer cells than the header, first line 3" in notes[0]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (PLAIN.encode("cp1252"), "a.csv", "not UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "a.csv", "not UTF-8.* --encoding"),
        (PLAIN.encode("utf-16"), "a.csv", "not UTF-8"),
        ('a,b\n"1"2,3\n', "a.csv", "quote on line 2 is not closed"),
        ("\n \n", "a.csv", "empty"),
        (HEADER, "a.csv", "no rows"),
        (PLAIN.replace("1250", "1,250"), "a.csv", "line 2 has 'yes' beyond the header's 4 columns"),
        (PLAIN.replace("\n", ",\n").replace("1250", "1,250"), "a.csv", "line 2 has 'yes' beyond"),
        (PLAIN.replace("Bad", '"Bad', 1), "a.csv", "quote on line 3 is not closed"),
        ('a,b\n"x\ny",1\nz,2\nz,oops\n', "a.csv", r"'oops' \(line 5"),
        ("a,b\n1," + "x" * 140_000, "a.csv", "line 2 is over the limit"),
        (",".join(["a"] * 10_001), "a.csv", "the limit is 10,000"),
        (PLAIN, "a.xlsx", "not an xlsx workbook"),
        (PLAIN, "a.parquet", "not a Parquet file"),
        (PLAIN, "a.xls", "Save it as"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_file_and_cause(save, content, name, message):
    with pytest.raises(TableError, match=f"{name}: .*{message}"):
        read_table(save(content, name))


def test_limit_on_cells(save, monkeypatch):
    monkeypatch.setattr(cells, "MAX_CELLS", 12)
    with pytest.raises(TableError, match="limit of 3 rows for 4 columns"):
        read_table(save(PLAIN))


@pytest.mark.parametrize("closing", ["```", "(2 rows)", "(2 rows affected)"])
def test_a_line_that_closes_the_table_is_no_row(closing, tmp_path):
    (tmp_path / "t.csv").write_text(f"```csv\nname,a,b\np,1,2\nq,3,4\n{closing}\n")
    assert Table(tmp_path / "t.csv").read().to_numpy().tolist() == [["p", 1, 2], ["q", 3, 4]]
