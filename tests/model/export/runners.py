"""Runs each export for real. A runner gives the labels, and the probabilities that it carries."""

import ctypes
import math
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from gpcore.model.export import export
from tests.model.export.databases import as_csv, in_postgres, quoted
from tests.model.export.random_models import assert_close, expected


def python_module(model):
    module = {}
    exec(export(model, "python"), module)
    return module


def run_python(model, rows):
    module = python_module(model)
    return module["predict"](rows), module["predict_proba"](rows)


def run_sqlite(model, rows, dialect=None):
    names = ", ".join(map(quoted, rows[0]))
    cells = [
        [str(c) if isinstance(c, date | timedelta) else c for c in row.values()] for row in rows
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE data ({names})")
        database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(rows[0]))})", cells)
        return _first_two(database.execute(export(model, "sql", dialect=dialect)).fetchall())


def run_duckdb(model, rows, dialect=None):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("data", pa.Table.from_pylist(rows))
        return _first_two(database.execute(export(model, "sql", dialect=dialect)).fetchall())


def run_sqlite_dialect(model, rows):
    return run_sqlite(model, rows, "sqlite")


def run_duckdb_dialect(model, rows):
    return run_duckdb(model, rows, "duckdb")


def run_postgres(model, rows):
    kinds = {float: "float8", int: "bigint", bool: "boolean", date: "date", datetime: "timestamp"}
    kinds[timedelta] = "interval"
    types = {name: kinds[type(c)] for row in rows for name, c in row.items() if type(c) in kinds}
    query = export(model, "sql", dialect="postgres")
    return _first_two(in_postgres(query, as_csv([row | {"id": 0} for row in rows]), types)[1])


def _first_two(found):
    return [row[0] for row in found], [row[1] for row in found]


def run_c(model, rows, flags=("-std=gnu99", "-O2", "-march=native")):
    """By default with the flags under which a compiler would fuse a*b + c."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler, cc")
    source = export(model, "c")
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", *flags, "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-xc", "-"]
        path = Path(folder) / "model.so"
        subprocess.run([*command, "-o", path, "-lm"], input=source.encode("ascii"), check=True)
        library = ctypes.CDLL(str(path))
    members = source.partition("typedef struct {")[2].partition("} gpcore_row;")[0]
    positions = [line.partition(";")[0].rpartition("_")[2] for line in members.splitlines()]
    columns = [model.encoding.columns[int(p)] for p in positions if p.isdigit()]
    types = [ctypes.c_char_p if c.kind == "category" else ctypes.c_double for c in columns]

    class Row(ctypes.Structure):
        _fields_ = [(f"member{i}", kind) for i, kind in enumerate(types)]

    texts = (ctypes.c_char_p * len(model.classes)).in_dll(library, "gpcore_labels")
    by_text = {str(label): label for label in model.classes}
    labels, probabilities = [], []
    for row in rows:
        cells = Row(*(_c_value(column, row[column.name]) for column in columns))
        out = (ctypes.c_double * len(model.classes))()
        position = library.gpcore_predict(ctypes.byref(cells), out)
        labels.append(by_text[texts[position].decode()] if position >= 0 else None)
        probabilities.append(list(out) if position >= 0 else [None] * len(out))
    return labels, probabilities


def _c_value(column, cell):
    if column.kind == "category":
        return None if cell is None else cell.encode()
    if cell is None:
        return math.nan
    if column.timed:
        return (cell - datetime(1970, 1, 1)) / timedelta(days=1)
    if column.kind == "time":
        return cell.total_seconds()
    return (cell - date(1970, 1, 1)).days + 0.75 if column.kind == "date" else cell


DATABASES = [run_sqlite, run_sqlite_dialect, run_duckdb, run_duckdb_dialect, run_postgres]
RUNNERS = [run_python, *DATABASES, run_c]


def assert_agrees(run, model, rows, meant=None):
    """`meant` are the rows that the model itself is given, if they differ."""
    labels, probabilities = run(model, rows)
    wanted_labels, wanted = expected(model, meant or rows)
    assert labels == wanted_labels
    if run in DATABASES:
        wanted = wanted[:, 1] if len(model.classes) == 2 else wanted.max(axis=1)
    assert_close(probabilities, wanted)
