"""The commands of docs/decisions.md run, and give what its text says."""

import json
import shlex
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gpcore.cli import app
from tests.cli.commands import run
from tests.test_examples import ROOT, blocks

PAGE = ROOT / "docs" / "decisions.md"


@pytest.fixture(autouse=True)
def _beside_the_loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PAGE.with_name("loans.csv"), tmp_path)


def commands(scripts):
    return "".join(scripts).replace("\\\n", "").splitlines()


def test_from_a_messy_credit_table_to_sql_with_reasons(tmp_path):
    assert (tmp_path / "loans.csv").read_text().startswith(blocks(PAGE, "text")[0])
    *ours, query = commands(blocks(PAGE, "sh")[:-2])
    for command in ours:
        run(*shlex.split(command.removeprefix("gpcore ")))

    scores = json.loads((tmp_path / "scores.json").read_text())
    baselines = scores["baselines"]
    assert scores["auc"] == pytest.approx(0.83, abs=0.02)
    assert scores["auc"] > max(baseline["auc"] for baseline in baselines.values()) - 0.02
    assert scores["cost"] == pytest.approx(0.5, abs=0.06)
    assert round(baselines["constant"]["cost"], 2) == 0.73 > scores["accuracy"]

    if not shutil.which("sqlite3"):
        pytest.skip("The query needs the sqlite3 command.")
    subprocess.run(query, shell=True, check=True)
    predicted, in_database = pd.read_csv("decisions.csv"), pd.read_csv("decided.csv")
    shared = ["Loan no", "prediction", "reason_1", "reason_2", "reason_3"]
    pd.testing.assert_frame_equal(in_database[shared], predicted[shared])
    np.testing.assert_allclose(in_database.probability, predicted.probability_yes)
    assert {"Debt", "Late payments"} <= set(predicted.reason_1[predicted.prediction == "yes"])


def test_the_formula_is_edited_refitted_and_checked(tmp_path):
    _, edited, weights, alarm = blocks(PAGE, "text")
    (tmp_path / "edited.txt").write_text(edited)
    results = []
    for command in commands(blocks(PAGE, "sh")[-2:]):
        if command.startswith("gpcore "):
            results.append(CliRunner().invoke(app, shlex.split(command)[1:]))
        else:
            subprocess.run(command, shell=True, check=True)
    assert [result.exit_code for result in results] == [0, 0, 3]
    assert weights in results[0].stdout
    assert weights in run("show", "signed.json").stdout
    assert "ignore any search" in (tmp_path / "signed.html").read_text("utf-8")
    assert results[2].stdout.startswith(alarm)
