"""`predict`, `show` and `export`, on a model whose answers are known."""

import csv
import io
import math
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gpcore.model.encoding import Column, Encoding, Feature
from gpcore.model.export import FORMATS, export
from gpcore.model.file import save_model
from gpcore.model.formula import Model, Rule, Scorer
from tests.cli.commands import COMMAND, refusal, run
from tests.reference import postfix

# score = size + 10 [zone = "01"] + 20 [zone = "Süd"] - 5
MODEL = Model(
    Encoding(
        (Column("size", "number"), Column("zone", "category", ("01", "Süd"))),
        (
            Feature(0, "value", fill=2.0),
            Feature(1, "indicator", "01"),
            Feature(1, "indicator", "Süd"),
        ),
    ),
    ("no", "yes"),
    (Scorer((Rule(postfix(0, 1, 10.0, "mul", "add", 2, 20.0, "mul", "add"), 5.0),)),),
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(MODEL, "model.json", estimator="GPClassifier", params={})


def write(text):
    Path("data.csv").write_text(text, encoding="utf-8")
    return "predict", "model.json", "data.csv"


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.mark.parametrize("block_cells", [1, 1000])
def test_columns_match_by_name_and_every_row_gets_its_prediction(monkeypatch, block_cells):
    monkeypatch.setattr("gpcore.tables.cells.BLOCK_CELLS", block_cells)
    text = "id;Zone;other;SIZE\n007;01;x;1\n8;1;x;1,5\n\n9; SÜD ;x;\n10;?;;?\n"
    result = run(*write(text), "--keep", "id,zone")
    table = rows(result)
    assert list(table[0]) == ["id", "Zone", "prediction", "probability_no", "probability_yes"]
    assert [row["id"] for row in table] == ["007", "8", "9", "10"]
    assert [row["prediction"] for row in table] == ["yes", "no", "yes", "no"]
    expected = [1 / (1 + math.exp(-score)) for score in (6, -3.5, 17, -3)]
    assert [float(row["probability_yes"]) for row in table] == pytest.approx(expected, rel=1e-12)
    assert "'zone' has 1 cell outside the model's categories, such as '1'" in result.stderr


def test_rows_without_values_are_predicted_with_a_warning(monkeypatch):
    monkeypatch.setattr("gpcore.tables.cells.BLOCK_CELLS", 1)
    result = run(*write("id,size,zone\n,-,\n1,9,01\n2,,01\nSource: us,,\n"))
    assert len(rows(result)) == 4
    assert "2 rows with no value in any of the model's columns, first line 2" in result.stderr


def test_an_absent_column_is_named():
    assert "no column 'zone'. Did you mean 'zones'?" in refusal(*write("size,zones\n1,a\n"))
    assert "no column 'id'" in refusal(*write("size,zone\n1,a\n"), "--keep", "id")


def test_a_formula_of_no_columns_needs_none():
    constant = replace(MODEL, scorers=(Scorer((Rule(postfix(1.0)),)),))
    save_model(constant, "model.json", estimator="GPClassifier", params={})
    assert [row["prediction"] for row in rows(run(*write("id\n1\n2\n")))] == ["yes", "yes"]


def test_no_rows_give_only_a_header():
    assert run(*write("size,zone\n")).stdout == "prediction,probability_no,probability_yes\n"


def test_text_stays_text_for_a_spreadsheet():
    text = "size,zone,=A1,prediction\n1,a,=1+1,@x\n1,a,-2.5,+a\n"
    first, second = rows(run(*write(text), "--keep", "=A1", "--keep", "prediction"))
    assert [first["'=A1"], second["'=A1"]] == ["'=1+1", "-2.5"]
    assert [first["prediction (2)"], second["prediction (2)"]] == ["'@x", "'+a"]
    assert first["prediction"] == "no"


def test_a_carriage_return_in_a_kept_cell_starts_no_row():
    run(*write('size,zone,id\n1,a,"x\r=1+1"\n'), "--keep", "id", "-o", "out.csv")
    with Path("out.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["id", "x\n=1+1"]


def test_a_late_bad_cell_leaves_the_old_output(monkeypatch):
    monkeypatch.setattr("gpcore.tables.cells.BLOCK_CELLS", 1)
    run(*write("size,zone\n9,a\n"), "-o", "out.csv")
    before = Path("out.csv").read_text()
    assert "\nyes," in before
    assert "'big' (line 4" in refusal(*write("size,zone\n1,a\n2,a\nbig,a\n"), "-o", "out.csv")
    assert Path("out.csv").read_text() == before
    assert len(list(Path().iterdir())) == 3


def test_inputs_are_never_overwritten():
    command = write("size,zone\n9,a\n")
    Path("link.csv").symlink_to("data.csv")
    assert "it is the data file" in refusal(*command, "-o", "link.csv")
    assert "it is the model file" in refusal(*command, "-o", "model.json")
    assert "it is the model file" in refusal("export", "model.json", "-o", "model.json")


def test_bad_model_files():
    write("size,zone\n9,a\n")
    assert "absent.json: No such file" in refusal("show", "absent.json")
    assert "Cannot load data.csv" in refusal("predict", "data.csv", "model.json")
    assert "from text, sympy" in refusal("export", "model.json", "--format", "cobol")


def test_show():
    shown = run("show", "model.json").stdout
    assert shown.startswith(export(MODEL, "text"))
    assert "zone  category  '01', 'Süd'" in shown


@pytest.mark.parametrize("format", FORMATS)
def test_export(format):
    assert run("export", "model.json", "-f", format).stdout.strip() == export(MODEL, format).strip()


def test_export_options():
    command = ("export", "model.json", "--format")
    query = run(*command, "sql", "--dialect", "postgres").stdout
    assert query.strip() == export(MODEL, "sql", dialect="postgres").strip()
    formula = run(*command, "excel", "--probability").stdout
    assert formula.strip() == export(MODEL, "excel", probability=True) != export(MODEL, "excel")
    assert "--dialect goes with --format sql" in refusal(*command, "c", "--dialect", "duckdb")


def test_the_spreadsheet_formula_follows_the_users_columns():
    write(",id,Zone,size\n,1,a,2\n")
    command = ("export", "model.json", "--format", "excel")
    expected = export(MODEL, "excel", header=["", "id", "zone", "size"])
    assert run(*command, "--like", "data.csv").stdout.strip() == expected
    assert "from column A on: 'size', 'zone'" in run(*command).stderr
    assert "--like goes with" in refusal("export", "model.json", "--like", "data.csv")


def test_a_closed_pipe_ends_quietly_and_output_is_utf8_in_any_locale():
    command = [*COMMAND, *write("size,zone\n" + "1,Süd\n" * 20_000), "--keep", "zone"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        process.stdout.readline()
        assert process.stdout.readline().startswith("Süd,yes".encode())
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["fit", "--help"], {"numpy", "pandas", "pyarrow"}),
        (["predict", "model.json", "data.csv"], {"sklearn", "numba", "scipy"}),
    ],
)
def test_slow_libraries_are_not_imported(arguments, unwanted):
    write("size,zone\n9,a\n")
    curved = replace(MODEL, scorers=(Scorer((Rule(postfix(0, "log", "sin")),)),))
    save_model(curved, "model.json", estimator="GPClassifier", params={})
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted
