"""`fit`, from a user's file to a model, a page and a query."""

import base64
import io
import os
import pty
import re
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import gpcore
from tests.cli.commands import COMMAND, refusal, run

FIT = ("fit", "data.csv", "--target", "left", "-o", "model.json")
QUICK = ("--folds", 0, "--max-nodes", 15)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": random.normal(3000, 800, 120).round(1),
            "region": random.choice(["North", "South"], 120),
            "joined": np.datetime64("2020-01-01") + random.integers(900, size=120),
        }
    )
    risk = table.income + 1200 * (table.region == "North") + random.normal(0, 150, 120)
    table["left"] = np.where(risk > 3700, "yes", "no")
    table.loc[3, "income"] = np.nan
    table.to_csv("data.csv", index=False)
    return table


def predictions():
    return pd.read_csv(io.StringIO(run("predict", "model.json", "data.csv").stdout))


def without_readings(path):
    return re.sub(r', "reading": .*}', "}", Path(path).read_text())


def test_from_a_workbook_to_a_database_in_two_commands(table):
    table.to_excel("data.xlsx", sheet_name="All", startrow=2, index=False)
    result = run("fit", "data.xlsx", *FIT[2:], "--sheet", "All")
    query = run("export", "model.json", "--format", "sql", "--table", "people").stdout

    assert re.search(r"income +number .* 1 missing\n +region +category", result.stderr)
    formula, _, notes = run("export", "model.json").stdout.partition("\n\n")
    assert all(part in result.stdout for part in (formula, *notes.splitlines()))
    assert "[condition] is 1" not in result.stdout.partition("Cross-validated")[0]
    line = re.search(r"\n +Accuracy .*", result.stdout)[0]
    accuracy, low, high, baseline = map(float, re.findall(r"([\d.]+)%", line))
    assert baseline == round(100 * table.left.value_counts().max() / 120, 1)
    assert baseline < low < accuracy < high
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("people", database)
        in_database = pd.read_sql(query, database)
    ours = predictions()
    assert in_database.prediction.tolist() == ours.prediction.tolist()
    assert gpcore.load("model.json").predict(table.iloc[:, :3]).tolist() == ours.prediction.tolist()
    np.testing.assert_allclose(in_database.probability, ours.probability_yes)
    assert (ours.prediction == table.left).mean() > 0.9


def test_a_variant_of_the_file_and_other_jobs_give_the_same_model(table):
    run(*FIT, *QUICK, "--jobs", 1)
    expected = without_readings("model.json")
    table.loc[5, "left"] = f" {table.left[5].upper()}"
    table.insert(0, "name", [f"person {row}" for row in table.index])
    table["notes"] = range(120)
    text = table.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", na_rep="?", index=False)
    Path("data.csv").write_text(f"Leavers\n\n{text}", encoding="utf-8-sig", newline="\r\n")
    result = run(*FIT, *QUICK, "--jobs", 2, "--drop", "notes")
    assert "'name' looks like an id" in result.stderr
    assert without_readings("model.json") == expected


def test_the_order_of_columns_does_not_change_the_formula(table):
    def printed():  # the note on missing values alone follows the columns' order
        before, fills, after = re.split(r"is missing: (.*)\.\n", run(*FIT, *QUICK).stdout)
        return before, sorted(fills.split(", ")), after

    expected = printed()
    table.iloc[:, ::-1].to_csv("data.csv", index=False)
    assert printed() == expected
    assert gpcore.load("model.json").feature_names_in_.tolist() == ["joined", "region", "income"]


def test_positive_names_the_class_of_the_formula(table):
    assert 'predict "no" if' in run(*FIT, *QUICK, "--positive", "NO", "--balanced").stdout
    assert (predictions().prediction == table.left).mean() > 0.85
    model = gpcore.load("model.json")
    assert (model.class_weight, model.max_nodes) == ("balanced", 15)


def test_options_reach_the_estimator_and_the_reader(table):
    table.assign(id=range(120)).to_csv("data.csv", index=False)
    options = "--parsimony 2 --verbatim region --use id"
    run(*FIT, *QUICK, *options.split(), "--primitives", "add mul, gap(a, b) = abs(a - b),log")
    model = gpcore.load("model.json")
    assert model.parsimony == 2
    assert model.primitives == ("add", "mul", "gap(a, b) = abs(a - b)", "log")
    verbatim = {column.name: column.reading.verbatim for column in model.model_.encoding.columns}
    assert verbatim == {"income": False, "region": True, "joined": False, "id": False}


@pytest.mark.parametrize("method", ["vicinal", "coevolution", "subset"])
def test_the_papers_methods(method):
    run(*FIT, *QUICK, "--method", method, "--max-time", 0.3, "--html", "page.html")
    assert type(gpcore.load("model.json")).__name__.lower().startswith(method)


def test_three_classes_of_numbers_one_with_a_single_row(table):
    table["left"] = table.left.map({"no": -1, "yes": 4}).mask(table.index == 0, 2)
    table.to_csv("data.csv", index=False)
    result = run(*FIT, "--folds", 2, "--max-nodes", 15, "--html", "page.html")
    assert "in 2 folds" in result.stdout
    assert gpcore.load("model.json").classes_.tolist() == [-1, 2, 4]
    assert (predictions().prediction == table.left).mean() > 0.85


def test_awkward_text_stays_text_on_a_self_contained_page(table):
    names = ["<b>net income (%)</b>", 'x); DROP TABLE t; a"b', "[/größe] {{ 1 }}", "left"]
    table["left"] = table.left.map({"yes": "<i>$a^$", "no": "=1+1"})
    table.set_axis(names, axis=1).to_csv("data.csv", index=False)
    result = run(*FIT, "--folds", 2, "--html", "page.html", "--positive", "<i>$a^$")
    assert all(name in result.stderr for name in names)
    assert set(predictions().prediction) == {"<i>$a^$", "'=1+1"}

    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;net income (%)" in page
    assert not re.search("<b>net|<i>|<script|href=|url\\(", page)
    prefix = "data:image/svg+xml;base64,"
    roc, calibration, costs, *effects, front = (
        "".join(ElementTree.fromstring(base64.b64decode(source.removeprefix(prefix))).itertext())
        for source in re.findall('src(?:set)?="(.*?)"', page)
    )
    assert "'<i>$a^$': AUC" in roc
    assert "Observed rate" in calibration
    assert "Cut-off" in costs
    assert ['"<i>$a^$"' in picture for picture in effects] == [True, True]
    assert "Size" in front
    assert "A constant, the same for every row." in page
    assert sum(map(int, re.findall(r"<b>(\d+)</b><small>", page))) == 120


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "lfet"], "Did you mean 'left'?"),
        (["--positive", "yess"], "Did you mean 'yes'?"),
        (["--drop", "income,region,joined"], "no column to predict 'left' from"),
        (["--drop", "age"], "no column 'age'"),
        (["--sheet", "One"], "only an xlsx file"),
        (["--parsimony", "2", "--method", "subset"], "--parsimony goes with --method gp"),
        (["--primitives", "add,mull"], "Unknown primitive 'mull'"),
        (["--verbatim", "age"], "no column 'age'"),
        (["--folds", "1"], "--folds is 2 or more"),
        (["-o", "data.csv"], "it is the data file"),
        (["-o", "absent/model.json"], "there is no folder"),
        (["-o", "."], "it is a folder"),
        (["--html", "model.json"], "it is the model file"),
    ],
)
def test_refusals_come_before_the_fit(arguments, message):
    assert message in refusal(*FIT, *arguments)
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


def test_one_class(table):
    table.assign(left="yes").to_csv("data.csv", index=False)
    assert "only one class, 'yes'" in refusal(*FIT)


def test_a_terminal_shows_progress_and_ctrl_c_ends_it_cleanly():
    ours, theirs = pty.openpty()
    command = [*COMMAND, *FIT, "--method", "vicinal", "--folds", "30", "--jobs", "2"]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as process:
        os.close(theirs)
        screen = b""
        while not re.search(rb"Evolving.* [1-9]\d?%", screen):
            screen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # Linux ends a terminal's output with an error
            while more := os.read(ours, 4096):
                screen += more
        assert (process.stdout.read(), process.wait()) == (b"", 130)
    os.close(ours)
    assert screen.rstrip().endswith(b"Interrupted.")
    assert b"\x1b[?25h" in screen  # the cursor is back
    assert not Path("model.json").exists()
