"""On an ordinary dirty cell, each export gives `predict`'s answer or stops.

Where `predict` refuses a cell, they must stop. On the cells of the training file, they must answer.
"""

import csv
import json
import random
import sqlite3
from contextlib import closing
from typing import NamedTuple

import duckdb
import pytest

from gpcore.model.export import export
from gpcore.model.formula import Model
from gpcore.tables import Table
from tests.model.export.databases import as_csv, in_duckdb, in_sqlite, psql
from tests.model.export.dirty_cells import later_cells, training_columns
from tests.model.export.runners import python_module, run_c
from tests.model.export.sheets import computed
from tests.model.export.test_own_table import sum_of_features

SEED, LATER = 0, 4
STOPS = None


class Case(NamedTuple):
    model: Model
    cells: list[str]
    known: int  # how many of them, from the first on, are from the training file
    wanted: list[float | None]


def predicted(model, cell, path):
    """What `gpcore predict` makes of a file with this one cell."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["x", "id"], [cell, 1]])
    try:
        (chunk,) = Table(path, expected=["x"], note=lambda _: None).chunks(model.encoding.columns)
        return model.probabilities(model.encoding.transform(chunk.frame))[0, 1]
    except ValueError:
        return STOPS


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    generator, path, found = random.Random(SEED), tmp_path_factory.mktemp("dirty") / "t.csv", []
    for cells in training_columns(generator):
        codes = generator.choice([[], [], ["-999", "unknown", "9999-12-31"]])
        gaps = generator.choice([[], ["", "NA"]])
        rows = [{"x": cell, "y": i % 2} for i, cell in enumerate(cells * 2 + gaps)]
        path.write_text(as_csv(rows), encoding="utf-8")
        model = sum_of_features(path, missing=codes)
        known = cells[:7] if model.encoding.columns[0].kind == "category" else cells[:3]
        cells = known + later_cells(generator, cells, LATER)
        wanted = [predicted(model, cell, path) for cell in cells]
        found.append(Case(model, cells, len(known), wanted))
    return found


def assert_right(cases, answers, may_stop=lambda case: False):
    wrong = []
    for case, own in zip(cases, answers, strict=True):
        for place, (cell, wanted, found) in enumerate(
            zip(case.cells, case.wanted, own, strict=True)
        ):
            if found is STOPS:
                is_right = place >= case.known or may_stop(case)
            else:
                is_right = wanted is not STOPS and found == pytest.approx(wanted, abs=1e-11)
            wrong += [(case.cells[0], cell, wanted, found)] * (not is_right)
    assert not wrong, "\n".join(map(repr, wrong))


def test_the_cells_are_of_every_kind_and_fate(cases):
    columns = [case.model.encoding.columns[0] for case in cases]
    kinds = [column.kind for column in columns]
    assert kinds == ["category"] * 8 + ["number"] * 10 + ["date"] * 10 + ["time"] * 5
    later = [wanted is STOPS for case in cases for wanted in case.wanted[case.known :]]
    assert 0.25 < sum(later) / len(later) < 0.75


def test_python(cases):
    def answers(case):
        predict = python_module(case.model)["predict_proba"]
        for cell in case.cells:
            try:
                yield predict([{"x": cell}])[0][1]
            except ValueError:
                yield STOPS

    assert_right(cases, [list(answers(case)) for case in cases])


def test_c_which_reads_only_categories_and_stops_only_where_predict_does(cases):
    cases = [case for case in cases if case.model.encoding.columns[0].kind == "category"]
    rows = [run_c(case.model, [{"x": cell} for cell in case.cells])[1] for case in cases]
    assert [[row[1] is STOPS for row in own] for own in rows] == [
        [wanted is STOPS for wanted in case.wanted] for case in cases
    ]
    assert_right(cases, [[row[1] for row in own] for own in rows])


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_sqlite_and_duckdb(cases, dialect, named):
    def answers(case):
        query = export(case.model, "sql", dialect=dialect if named else None)
        for cell in case.cells:
            database.execute("UPDATE data SET x = ?", [cell])
            try:
                yield database.execute(query).fetchall()[0][1]
            except (sqlite3.Error, duckdb.Error):
                yield STOPS

    with closing({"sqlite": sqlite3, "duckdb": duckdb}[dialect].connect(":memory:")) as database:
        database.execute("CREATE TABLE data (x TEXT)")
        database.execute("INSERT INTO data VALUES ('')")
        assert_right(cases, [list(answers(case)) for case in cases])


def test_postgres_in_an_unusual_date_style(cases):
    commands = [
        "SET DateStyle = 'SQL, DMY'; CREATE TEMPORARY TABLE data AS SELECT ''::text AS x;",
        """CREATE FUNCTION pg_temp.answer(query text, cell text) RETURNS float8 AS $$
        DECLARE scored record;
        BEGIN UPDATE data SET x = cell; EXECUTE query INTO scored; RETURN scored.probability;
        EXCEPTION WHEN data_exception THEN RETURN NULL; END $$ LANGUAGE plpgsql;""",
    ]
    for case in cases:
        query = export(case.model, "sql", dialect="postgres")
        cells = ", ".join(f"$cell${cell}$cell$" for cell in case.cells)
        answer = f"pg_temp.answer($query${query}$query$, cell)"
        commands.append(f"SELECT json_agg({answer}) FROM unnest(ARRAY[{cells}]) AS cell;")
    assert_right(cases, map(json.loads, psql(*commands).splitlines()))


def test_a_spreadsheet_that_holds_the_cells_as_text(cases, tmp_path):
    def may_stop(case):
        """It converts such cells as it loads them, which `test_own_table` tries."""
        column = case.model.encoding.columns[0]
        return column.kind in ("date", "time") or "#-" in column.reading.formats

    sheets = [(case.model, [{"x": cell} for cell in case.cells]) for case in cases]
    found = computed(sheets, tmp_path, probability=True)
    assert_right(
        cases, [[STOPS if isinstance(v, str) else v for v in own] for own in found], may_stop
    )


def answers_everywhere(model, cell, path):
    """The probability from `predict`, Python and each database, or `STOPS`."""
    text = as_csv([{"x": cell}])
    ways = [lambda: python_module(model)["predict_proba"]([{"x": cell}])[0][1]]
    for dialect, database in (("sqlite", in_sqlite), ("duckdb", in_duckdb)):
        query = export(model, "sql", dialect=dialect)
        ways.append(lambda q=query, run=database: run(q, text, {"x": "TEXT"})[1][0][1])
    found = [predicted(model, cell, path)]
    for way in ways:
        try:
            found.append(way())
        except (ValueError, sqlite3.Error, duckdb.Error):
            found.append(STOPS)
    return found


def fitted_on(cells, path):
    path.write_text(as_csv([{"x": cell, "y": i % 2} for i, cell in enumerate(cells)]))
    return sum_of_features(path)


@pytest.mark.parametrize(
    ("years", "short", "meant"),
    [((27, 29), 30, 2030), ((27, 29), 95, 1995), ((35, 99), 31, 1931), ((35, 99), 25, 2025)],
)
def test_two_digit_years_run_on_from_the_training_dates(years, short, meant, tmp_path):
    path = tmp_path / "t.csv"
    model = fitted_on([f"25/03/{year}" for year in range(years[0], years[1] + 1)], path)
    wanted = predicted(model, f"25/03/{meant}", path)
    assert answers_everywhere(model, f"25/03/{short}", path) == pytest.approx([wanted] * 4)
    assert predicted(model, "25/03/1930", path) != predicted(model, "25/03/2030", path)
    ((in_sheet,),) = computed([(model, [{"x": f"25/03/{short}"}])], tmp_path, probability=True)
    assert in_sheet == pytest.approx(wanted)


@pytest.mark.parametrize("cell", ["2e50", "1.01e+50", "10e50", "3" + "0" * 50])
def test_a_number_just_above_the_limit_stops_everywhere(cell, tmp_path):
    model = fitted_on(["1.5", "2.5", "7"], tmp_path / "t.csv")
    assert answers_everywhere(model, cell, tmp_path / "t.csv") == [STOPS] * 4


@pytest.mark.parametrize(
    ("form", "plain"),
    [
        ("{0}h{1}", "{0}:{1}"),
        ("{0}:{1} Uhr", "{0}:{1}"),
        ("{0}:{1}h", "{0}:{1}"),
        ("{0}時{1}分", "{0}:{1}"),
        ("{0}:{1}:00Z", "{0}:{1}"),
        ("{0}:{1}:00+01:00", "{0}:{1}"),
        ("{0} hours {1} minutes", "{0}:{1}"),
        ("{0}. 03. 20{1}", "20{1}-03-{0}"),
        ("20{1}년 3월 {0}일", "20{1}-03-{0}"),
        ("{0} March 2024 at 09:{1}", "2024-03-{0} 09:{1}"),
        ("2024-03-{0} 09:{1}:00 Europe/Paris", "2024-03-{0} 09:{1}"),
        ("{0}{1}円", "{0}{1}"),
        ("{0}{1} kr.", "{0}{1}"),
        ("{0}{1}mmHg", "{0}{1}"),
        ("{2}\u066b\u0665", "{0}.5"),
    ],
)
def test_local_spellings_are_read_like_plain_ones(form, plain, tmp_path):
    path, arabic = tmp_path / "t.csv", str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")
    parts = [(n, n + 7, str(n).translate(arabic)) for n in range(13, 23)]
    wanted = predicted(
        fitted_on([plain.format(*p) for p in parts], path), plain.format(*parts[2]), path
    )
    cells = [form.format(*own) for own in parts]
    in_predict, in_python, *in_sql = answers_everywhere(fitted_on(cells, path), cells[2], path)
    assert [in_predict, in_python] == pytest.approx([wanted] * 2)
    assert all(found is STOPS or found == pytest.approx(wanted) for found in in_sql)
