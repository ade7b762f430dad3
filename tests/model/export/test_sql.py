"""What is particular to databases: their types, their names and their limits."""

import bisect
import math
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pytest

from gpcore.model.encoding import Column, Encoding, Feature, fit_encoding
from gpcore.model.export import dialects, export
from gpcore.model.formula import Model, Rule, Scorer, Sum, Term
from gpcore.model.reading import Reading
from tests.model.export.databases import FAILURES, in_duckdb, in_postgres, in_sqlite
from tests.model.export.random_models import numbers_model, one_column
from tests.model.export.runners import DATABASES, assert_agrees, run_duckdb, run_sqlite
from tests.reference import postfix

each_database = pytest.mark.parametrize("run", DATABASES)


@pytest.fixture(params=[sqlite3.connect, duckdb.connect], ids=["sqlite", "duckdb"])
def database(request):
    with closing(request.param(":memory:")) as connection:
        yield connection


def column_of(cells):
    return [{"x": cell} for cell in cells]


@each_database
def test_integers_are_not_divided_as_integers(run):
    model = numbers_model((0, 1, "div"), "ab", threshold=0.4)
    assert run(model, [{"a": 1, "b": 2}, {"a": 1, "b": 3}])[0] == ["yes", "no"]


@each_database
@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        (["1.5", "-2e-1", "", "NA", "?", "TRUE", "false"], [1.5, -0.2, None, None, None, 1, 0]),
        ([True, False, None], None),
        ([math.nan, 1.0], None),
    ],
)
def test_numbers_stored_as_other_types(run, stored, meant):
    model = numbers_model((0,), "x", fill=0.25)
    assert_agrees(run, model, column_of(stored), meant and column_of(meant))


def test_decimals_in_duckdb():
    assert_agrees(run_duckdb, numbers_model((0, 0.1, "mul"), "x"), column_of([Decimal("0.30")]))


@each_database
@pytest.mark.parametrize("cells", [[1, 20, 3], [1.0, 20.0, 2.5, None], ["20", "", "2.5"]])
def test_categories_stored_as_numbers(run, cells):
    model = one_column(Column("x", "category", ("20", "1", "2.5")), Feature(0, "code"))
    assert_agrees(run, model, column_of(cells))


@each_database
def test_categories_stored_as_booleans(run):
    model = one_column(Column("x", "category", ("False", "True")), Feature(0, "code"))
    assert_agrees(run, model, column_of([True, False, None]))


@each_database
def test_days_are_counted_across_leap_years_and_centuries(run):
    model = one_column(Column("x", "date"), Feature(0, "value", fill=7.0, scale=1e5))
    days = [date(year, 1, 1) + timedelta(n) for year in (1900, 2000, 2023) for n in range(0, 400)]
    assert_agrees(run, model, column_of([*days, None]))
    assert_agrees(run, model, column_of([datetime(1969, 12, 31, 23, 59)]))


def test_constants_are_read_back_to_the_last_bit(database):
    generator = random.Random(0)
    values = [generator.uniform(-1, 1) * 10.0 ** generator.randint(-320, 150) for _ in range(1500)]
    values += [round(generator.uniform(0, 99), 6) for _ in range(200)]
    values += [round(generator.uniform(0, 99), generator.randint(0, 12)) for _ in range(250)]
    found = database.execute(
        f"SELECT {', '.join(f'1e0 * {dialects.number(v)}' for v in values)}"
    ).fetchone()
    assert list(map(float, found)) == values


def test_the_tables_own_columns_come_back_in_order(database):
    database.execute('CREATE TABLE "my ""t" (id INTEGER, a DOUBLE, "Prediction" TEXT)')
    database.execute("""INSERT INTO "my ""t" VALUES (9, 1, 'old'), (3, -1, 'old')""")
    query = export(numbers_model((0,)), "sql", table='main.my "t')
    database.execute(f"CREATE VIEW scored AS {query}")
    assert database.execute("SELECT id, prediction FROM scored").fetchall() == [
        (9, "yes"),
        (3, "no"),
    ]


def test_an_absent_column_is_an_error_not_a_string(database):
    database.execute("CREATE TABLE data (b DOUBLE)")
    with pytest.raises((sqlite3.Error, duckdb.Error), match="height"):
        database.execute(export(numbers_model((0,), ["height"]), "sql"))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (numbers_model((0,), ["age", "Age"]), "cannot tell the columns 'age' and 'Age' apart"),
        (numbers_model((0,), [""]), "empty name"),
        (numbers_model((*[0] * 300, 1, *["div"] * 300)), "stages deep"),
        (numbers_model((0, *(1, "add") * 1000)), "too deep for SQLite"),
        (numbers_model((0,), [f"x{i}" for i in range(2000)]), "2,000 columns"),
    ],
)
def test_what_sql_cannot_hold_is_refused(model, reason):
    with pytest.raises(ValueError, match=reason):
        export(model, "sql")


def test_short_values_are_repeated_to_stay_within_sqlites_columns():
    rules = [Rule(postfix(0, i + 0.5, "sub", *(1, "max", 1.5, "sub") * 8)) for i in range(300)]
    model = replace(numbers_model((0,)), scorers=(Scorer(tuple(rules)),))
    assert_agrees(run_sqlite, model, [{"a": 170.0, "b": -3.0, "c": 0.0}])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("load", [in_sqlite, in_duckdb, in_postgres])
def test_a_dialect_returns_no_working_column(load, classes):
    model = numbers_model((0, 1, 2, "mul", "div", "log", 0, 3.0, "max", "add"))
    if classes == 3:
        model = replace(model, classes=(1, 2, 3), scorers=model.scorers * 3)
    dialect = load.__name__[3:]
    names, _ = load(export(model, "sql", dialect=dialect), "id,a,b,c\n7,1,2,3\n")
    if (dialect, classes) == ("sqlite", 3):  # whose subquery gives only one value
        names = [name for name in names if not name.startswith("_")]
    assert names == ["prediction", "probability", "id", "a", "b", "c"]


def test_a_sum_reads_as_its_formula():
    terms = (
        Term(0.3, postfix(0, 45.0, "max")),
        Term(-0.7, postfix(1, 60.0, "less")),
        Term(0.25, postfix(0, 1, "mul")),
    )
    model = replace(numbers_model((0,), ["age", "kg"]), scorers=(Scorer((Sum(-5.2, terms),)),))
    query = " ".join(export(model, "sql", dialect="duckdb").split())
    formula = "0.3 * greatest(_age, 45.0) - 0.7 * (_kg < 60.0)::DOUBLE + 0.25 * (_age * _kg) - 5.2"
    assert f"{formula} AS _score" in query


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_the_deepest_model_that_is_not_refused_runs_in_sqlite(dialect):
    def model(length):
        return numbers_model((0, *(1, "add") * length))

    def is_refused(length):
        try:
            return not export(model(length), "sql", dialect=dialect)
        except ValueError:
            return True

    longest = bisect.bisect(range(1000), False, 850, key=is_refused) - 1
    assert run_sqlite(model(longest), [{"a": 1.0, "b": 1.0}], dialect)[0] == ["yes"]


def test_a_collation_does_not_merge_categories():
    model = one_column(Column("x", "category", ("red", "RED")), Feature(0, "indicator", "red"))
    for connect, own in [(sqlite3.connect, "sqlite"), (duckdb.connect, "duckdb")]:
        with closing(connect(":memory:")) as database:
            database.execute("CREATE TABLE data (x TEXT COLLATE NOCASE)")
            database.execute("INSERT INTO data VALUES ('red'), ('RED')")
            for dialect in (None, own):
                found = database.execute(export(model, "sql", dialect=dialect)).fetchall()
                assert [row[0] for row in found] == [1, 0]


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_each_of_hundreds_of_columns_is_checked(dialect):
    names = [f"x{i}" for i in range(600)]
    model = numbers_model((0, *(node for i in range(1, 600) for node in (i, "add"))), names)
    row = dict.fromkeys(names, "1")
    assert run_sqlite(model, [row], dialect)[0] == ["yes"]
    with pytest.raises(sqlite3.Error, match="Not a number: 1,5"):
        run_sqlite(model, [row | {"x599": "1,5"}], dialect)


@pytest.mark.parametrize(("load", "kind"), [(in_duckdb, "DOUBLE"), (in_postgres, "real")])
def test_a_column_without_gaps_in_training_is_read_briefly_but_never_wrongly(load, kind):
    encoding = fit_encoding(pd.DataFrame({"x": [1.0, 2.0, 6.0]}))
    model = Model(encoding, ("no", "yes"), (Scorer((Rule(postfix(0), 1.5, -1),)),))
    query = export(model, "sql", dialect=load.__name__[3:])
    assert "_missing" not in query
    _, rows = load(query, "x,id\n1,1\nNaN,2\n,3\n", {"x": kind})
    assert [row[0] for row in rows] == ["yes", "no", "no"]
    with pytest.raises(FAILURES, match="NA"):
        load(query, "x,id\n1,1\nNA,2\n")


def test_an_unknown_dialect_is_named():
    with pytest.raises(ValueError, match=r"'oracle'.*sqlite, duckdb, postgres"):
        export(numbers_model((0,)), "sql", dialect="oracle")


def test_a_scored_table_can_be_scored_again_by_another_model(database):
    database.execute("CREATE TABLE data AS SELECT 2 AS a")
    first, second = (numbers_model((0, 0, "mul"), threshold=t, scale=t) for t in (1.0, 9.0))
    database.execute(f"CREATE TABLE stage1 AS {export(first, 'sql')}")
    query = f"SELECT prediction FROM ({export(second, 'sql', table='stage1')})"
    assert database.execute(query).fetchall() == [("no",)]


@pytest.mark.parametrize("dialect", [None, "duckdb"])
def test_duckdb_keeps_the_order_of_many_rows_on_many_threads(dialect):
    columns = (
        Column("a", "number"),
        Column("b", "category", ("1", "2"), reading=Reading()),
        Column("c", "date"),
    )
    features = (Feature(0, "value"), Feature(1, "missing"), Feature(1, "code"), Feature(2, "value"))
    scorer = Scorer((Rule(postfix(0, 1, "add", 2, "add", 3, "add")),))
    query = export(Model(Encoding(columns, features), (0, 1), (scorer,)), "sql", dialect=dialect)
    with duckdb.connect(config={"threads": 4}) as database:
        cells = "range AS a, range % 3 AS b, DATE '2024-01-31' AS c"
        database.execute(f"CREATE TABLE data AS SELECT {cells} FROM range(260000)")
        assert (database.execute(query).fetchnumpy()["a"] == np.arange(260_000)).all()


def test_sqlite_streams_so_that_the_first_row_needs_no_others():
    tree = (*[0, 1] * 5, 2, *["div"] * 10)
    endless = "WITH RECURSIVE n(a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM n)"
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIEW data AS {endless} SELECT a, a AS b, a AS c FROM n")
        database.set_progress_handler(lambda: True, 100_000)  # gives up after that many operations
        assert (
            database.execute(export(numbers_model(tree), "sql", dialect="sqlite")).fetchone()[0]
            == "yes"
        )
