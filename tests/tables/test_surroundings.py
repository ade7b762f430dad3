"""What people keep around a table: other sheets, rows of headings, stray cells and formulas."""

import datetime as dt
import re
from zipfile import ZipFile

import pytest

from gpcore.tables import Table, TableError, read_labelled, read_table
from tests.tables.test_layout import workbook

HEADER = ["no", "smokes", "area", "ill"]
ROWS = [
    [100 + 3 * n, ["often", "never"][n % 2], ["town", "farm", "port"][n % 3], "ny"[n % 4 == 0]]
    for n in range(24)
]


def saved(folder, rows, suffix):
    """As a spreadsheet saves it, with every line of a CSV file as long as the longest."""
    if suffix == "xlsx":
        return workbook(folder / "a.xlsx", S=rows)
    width = max(map(len, rows))
    lines = [",".join([*map(str, row), *[""] * (width - len(row))]) for row in rows]
    (folder / "a.csv").write_text("\n".join(lines))
    return folder / "a.csv"


def rewritten(path, change):
    """The workbook with `change` applied to its sheet's XML."""
    with ZipFile(path) as old, ZipFile(new := path.with_stem("b"), "w") as archive:
        for name in old.namelist():
            text = old.read(name).decode()
            archive.writestr(name, change(text) if "worksheets/" in name else text)
    return new


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "headings",
    [
        [["", "Response", "Response", "Response"]],
        [["", "Response", "Open-Ended Response", ""]],
        [["[count]", "-", "-", "-"]],
        [
            ["Your number", "Do you smoke?", "Where?", "Are you ill?"],
            ["{id}", "{Q1}", "{Q2}", "{Q3}"],
        ],
    ],
)
def test_further_rows_of_headings_are_skipped(tmp_path, headings, suffix):
    notes = []
    found = read_table(saved(tmp_path, [HEADER, *headings, *ROWS], suffix), note=notes.append)
    assert found.to_numpy().tolist() == ROWS
    assert sum("second row of headings" in note for note in notes) == len(headings)


@pytest.mark.parametrize(
    "first",
    [["", "daily", "city", "y"], [7, "daily", "city", "maybe"], ["n/a", "daily", "?", "?"]],
)
def test_an_unusual_first_row_is_still_data(tmp_path, first):
    assert len(read_table(saved(tmp_path, [HEADER, first, *ROWS], "csv"))) == len(ROWS) + 1


def test_a_question_below_the_target_s_name_is_no_class(tmp_path):
    rows = [row[2:] for row in [HEADER, ["", "", "Where?", "Are you ill?"], *ROWS]]
    y = Table(saved(tmp_path, rows, "csv"), expected=["ill"]).read_labelled("ill").y
    assert y.tolist() == [row[3] for row in ROWS]


def test_a_label_is_not_taken_for_the_name_of_the_target(tmp_path):
    table = Table(saved(tmp_path, [row[1:] for row in [HEADER, *ROWS]], "csv"), expected=["y"])
    assert table.names == HEADER[1:]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_cells_beside_the_table_are_ignored_unless_a_row_seems_shifted(tmp_path, suffix):
    rows = [HEADER, *map(list, ROWS), ["", "", "", "", "", "checked by Jo"]]
    rows[3] += ["."]
    rows[9] += ["", "y"]
    notes = []
    assert read_table(saved(tmp_path, rows, suffix), note=notes.append).to_numpy().tolist() == ROWS
    assert any("right of the table in 3 rows, first '.'" in note for note in notes)
    rows[5].insert(2, "or so")
    with pytest.raises(TableError, match="6 has 'y' beyond the header"):
        read_table(saved(tmp_path, rows, suffix))


@pytest.mark.parametrize("expected", [["ill"], ["area"], ["smokes", "area"]])
def test_the_sheet_with_the_columns_is_read(tmp_path, expected):
    about = [["Column", "Meaning"], *([name, f"What {name} means"] for name in HEADER)]
    path = workbook(tmp_path / "a.xlsx", About=about, Answers=[HEADER, *ROWS])
    assert Table(path, expected=expected).read().to_numpy().tolist() == ROWS


@pytest.mark.parametrize("value", ["", "<v></v>", "<v/>", "<v>0</v>"])
def test_a_formula_without_a_saved_value_stops_only_its_own_column(tmp_path, value):
    rows = [["a", "twice", "y"], [1, "=2*A2", "p"], [2, "=2*A3", "q"], ["Total", "=SUM(B2:B3)"]]
    path = rewritten(
        workbook(tmp_path / "a.xlsx", S=rows),
        lambda xml: re.sub(r"</f><v ?(/>|></v>)", f"</f>{value}", xml),
    )
    with pytest.raises(TableError, match="row 2 of column 'twice' is a formula without a saved"):
        read_labelled(path, "y")
    assert read_labelled(path, "y", drop=["twice"])[0].a.tolist() == [1, 2]


def test_formulas_without_a_value_beyond_the_last_cell_that_has_one(tmp_path):
    rows = [["a", "b"], [1, 2, None, "=A2"], [3, 4]]
    assert read_table(workbook(tmp_path / "a.xlsx", S=rows)).b.tolist() == [2, 4]
    with pytest.raises(TableError, match="row 4 of column 'a' is a formula"):
        read_table(workbook(tmp_path / "a.xlsx", S=[*rows, ["=A3", "=B3"]]))


def test_saved_values_of_formulas_may_be_zero_or_empty(tmp_path):
    values = iter(["><f>1</f><v>0</v>", ' t="str"><f>1</f><v></v>', "><f>1</f><v>4</v>"])
    path = rewritten(
        workbook(tmp_path / "a.xlsx", S=[["a", "b"], [1, "=1"], [2, "=1"], [3, "=1"]]),
        lambda xml: re.sub(r"><f>1</f><v ?(/>|></v>)", lambda _: next(values), xml),
    )
    assert read_table(path).b.fillna(-1).tolist() == [0, -1, 4]


@pytest.mark.parametrize("reference", [r' r="[A-Z]+\d+"', r' r="[A-Z]*\d+"', r' r="B3"'])
def test_an_error_cell_is_found_without_its_reference(tmp_path, reference):
    path = workbook(tmp_path / "a.xlsx", S=[["a", "b"], [1, 2], [3, "#DIV/0!"], [5, 6]])
    with pytest.raises(TableError, match=r"'#DIV/0!' \(row 3, column 'b'\)"):
        read_table(rewritten(path, lambda xml: re.sub(reference, "", xml)))


@pytest.mark.parametrize("position", [2, 3])
def test_an_error_cell_is_neither_a_category_nor_a_label(tmp_path, position):
    rows = [[*HEADER, "name"], *([*row, f"Kim {row[0]}"] for row in ROWS)]
    rows[9][position] = rows[5][4] = "#REF!"
    path = saved(tmp_path, rows, "xlsx")
    with pytest.raises(TableError, match=r"xlsx: '#REF!' \(row 10, .* is a spreadsheet's error"):
        read_labelled(path, "ill")
    X, y = read_labelled(path, "ill", missing=[f"{HEADER[position]}=#REF!"])
    assert (set(X.area.dropna()), set(y)) == ({"town", "farm", "port"}, {"n", "y"})


def test_a_long_duration_counts_its_days_in_hours(tmp_path):
    spans = [dt.timedelta(days=1, hours=2, minutes=3), dt.timedelta(minutes=5)]
    path = workbook(tmp_path / "a.xlsx", S=[["a", "b"], *([1, span] for span in spans)])
    assert read_table(path, categorical=["b"]).b.tolist() == ["26:03:00", "0:05:00"]


def test_a_bad_cell_in_an_id_stops_nothing_unless_the_id_is_used(tmp_path):
    rows = [["site_id", "size", "y"], *([n % 30, n / 7, n % 2] for n in range(90))]
    rows[40][0] = "Oslo"
    path = saved(tmp_path, rows, "csv")
    assert len(read_labelled(path, "y")[0]) == 90
    with pytest.raises(TableError, match="'Oslo'"):
        Table(path).read_labelled("y", use=["site_id"])
    rows[40][1] = "big"
    with pytest.raises(TableError, match="'big'"):
        read_labelled(saved(tmp_path, rows, "csv"), "y")


@pytest.mark.parametrize(
    ("cells", "other", "are_lists"),
    [
        ("1 2 3 2,1 3,1", "0.25", True),
        ("1 2 3 1,2 2,3", "7", True),
        ("1 2 3 1,2,3", "0,25", True),
        ("1 2 3 1,2 -99", "0.25", True),
        ("1 2 1,2 1,4", "0,25", False),
        ("1 2 3 1|2", "7", True),
        ("1 2 5 1,5 2,5", "7", False),
        ("1 2 3 2,1 1,2", "0,25", False),
        ("1 2 1,2 2,2 1,0", "0.25", False),
    ],
)
def test_several_answers_in_a_cell_are_no_fraction(tmp_path, cells, other, are_lists):
    rows = [["ticks", "x"], *([f'"{cell}"', f'"{other}"'] for cell in cells.split())]
    ticks = read_table(saved(tmp_path, rows, "csv")).ticks.tolist()
    numbers = are_lists or [float(cell.replace(",", ".")) for cell in cells.split()]
    assert ticks == (cells.split() if are_lists else numbers)


@pytest.mark.parametrize(
    ("last", "kept"), [([4], []), ([0.33], []), ([4, "33%"], []), ([2], [2]), ([1], [1])]
)
def test_a_sum_or_mean_of_the_labels_is_no_class(tmp_path, last, kept):
    rows = [["x", "y"], *enumerate([0, 0, 1] * 4 + last)]
    assert read_labelled(saved(tmp_path, rows, "csv"), "y")[1].tolist() == [0, 0, 1] * 4 + kept


def test_a_workbook_s_booleans_stay_booleans_as_labels(tmp_path):
    path = workbook(tmp_path / "a.xlsx", S=[["x", "y"], [1, True], [2, False]])
    assert list(map(repr, read_labelled(path, "y")[1].tolist())) == ["True", "False"]
