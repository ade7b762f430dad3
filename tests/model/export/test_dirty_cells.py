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
from tests.model.export.databases import as_csv, psql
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
