"""`gpcore fit --formula`."""

import json

import numpy as np
import pandas as pd
import pytest

import gpcore
from tests.cli.commands import refusal, run

random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"Age": random.integers(20, 80, 300), "site": ["west"] + ["east", "north"] * 149 + ["east"]}
)
TABLE["state"] = np.where(random.random(300) < np.where(TABLE.Age > 60, 0.35, 0.05), "ill", "well")
ALARM = (TABLE.Age > 60) | (TABLE.site == "west")


@pytest.fixture
def fit(tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)

    def arguments(content, *more):
        (tmp_path / "rule.txt").write_bytes(content)
        return (
            "fit",
            tmp_path / "table.csv",
            "-t",
            "state",
            "--formula",
            tmp_path / "rule.txt",
            *more,
        )

    return arguments


def test_a_written_rule_is_scored_paged_and_saved_and_the_output_reads_back(fit, tmp_path):
    text = "# The ward's rule\r\npredict \u201cill\u201d if age > 60 or site = \u201cwest\u201d\r\n"
    model, scores, page = (tmp_path / name for name in ("m.json", "s.json", "p.html"))
    output = run(
        *fit(text.encode("utf-8-sig"), "-o", model, "--json", scores, "--html", page)
    ).stdout
    wanted, X = np.where(ALARM, "ill", "well"), TABLE.drop(columns="state")
    assert (gpcore.load(model).predict(X) == wanted).all()
    record = json.loads(scores.read_text())
    assert record["accuracy"] == pytest.approx((wanted == TABLE.state).mean())
    assert record["front"][0]["accuracy"] == record["accuracy"]
    assert "Formula, as written, on 300 rows" in output
    assert "Age &gt; 60" in page.read_text()
    run(*fit(output.encode(), "-o", model, "--folds", 0))
    assert (gpcore.load(model).predict(X) == wanted).all()


@pytest.mark.filterwarnings("ignore:The training rows speak against")
def test_a_formula_gets_an_id_or_a_constant_that_it_names_and_a_class_of_one_row(fit, tmp_path):
    table = TABLE.assign(id=range(300), year=2024, state=TABLE.state.where(TABLE.index > 0, "odd"))
    table.to_csv(tmp_path / "table.csv", index=False)
    text = b"predict odd if ID < 1 and year = 2024\nelse ill if age > 60\nelse well"
    run(*fit(text, "--json", tmp_path / "s.json"))
    wanted = np.select([table.id < 1, table.Age > 60], ["odd", "ill"], "well")
    accuracy = json.loads((tmp_path / "s.json").read_text())["accuracy"]
    assert accuracy == pytest.approx((wanted == table.state).mean())


def test_a_doubt_about_the_formula_is_told_once_and_is_on_the_page(fit, tmp_path):
    told = run(*fit(b"predict ill if age > 600", "--html", tmp_path / "p.html")).stderr
    assert told.count("Warning: In every training row, Age is below") == 1
    assert "Age is below" in (page := (tmp_path / "p.html").read_text())
    assert "Written, and applied to" in page


def test_mistakes_are_named(fit):
    assert "Line 2 of the formula: there is no column 'agee'" in refusal(*fit(b"\nagee > 60"))
    assert "not UTF-8" in refusal(*fit("age > 60".encode("utf-16")))
    assert "--increasing cannot apply" in refusal(*fit(b"age > 60", "--increasing", "Age"))
    assert "positive class" in refusal(*fit(b"predict ill if age > 60", "--positive", "well"))
