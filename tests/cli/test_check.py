"""`gpcore check`: what it reports, what it lets pass, and its scores."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics
from typer.testing import CliRunner

import gpcore
from gpcore.cli import app
from tests.cli.commands import refusal, run

RELEASES = Path(__file__).parent.parent / "estimators" / "fixtures"


def draw(rows, seed, year=2025):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": [f"R{seed}{row:06}" for row in range(rows)],
            "day": np.datetime64(f"{year}-01-01") + random.integers(0, 300, rows),
            "kg": random.normal(70, 12, rows).round(1),
            "owed": (random.exponential(50, rows) * (random.random(rows) < 0.2)).round(),
            "site": random.choice(["north", "south", "<b>east"], rows),
            "spare": random.normal(size=rows).round(3),
        }
    )
    score = (table.kg - 85) / 6 + table.owed / 40 + (table.site == "north")
    return table.assign(y=np.where(score + random.logistic(size=rows) > 0, "ill", "well"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    draw(2000, 0, 2024).to_csv(folder / "old.csv", index=False)
    terms = ["--term", "kg", "--term", "owed", "--term", 'site = "north"', "--max-terms", 3]
    fit = "fit", folder / "old.csv", "-t", "y", "--positive", "ill", "--folds", 0, "--jobs", 1
    run(*fit, *terms, "--threshold", 0.3, "-o", folder / "model.json")
    return folder / "model.json"


@pytest.fixture(autouse=True)
def _beside_the_model(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(saved, tmp_path)


def check(table, *options, model="model.json"):
    """The JSON file, once it is known to agree with the exit status and the terminal."""
    table.to_csv("new.csv", index=False)
    arguments = "check", str(model), "new.csv", "--json", "found.json", *options
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code in (0, 3), result.stderr
    found = json.loads(Path("found.json").read_text("utf-8"))
    assert result.exit_code == 3 * found["moved"]
    assert all(finding in result.stdout for finding in found["findings"])
    return found


def statuses(found):
    return {name: own["status"] for name, own in found["columns"].items()}


@pytest.mark.parametrize("rows", [200, 20_000])
def test_later_rows_like_the_old_are_quiet(rows):
    found = check(draw(rows, 1), "-t", "y")
    assert (found["moved"], found["warnings"]) == (False, [])
    assert statuses(found) == dict.fromkeys(["kg", "owed", "site", "spare"], "steady") | {
        "day": "moves on"
    }


def test_a_change_that_is_sure_but_small_is_quiet():
    assert not check(draw(20_000, 1).eval("kg = kg + 1"))["moved"]


@pytest.mark.parametrize(
    ("rows", "change", "said"),
    [
        (200, {"kg": lambda t: t.kg * 2.2}, "values are outside the training range"),
        (200, {"kg": lambda t: t.kg - 12}, "Column 'kg'"),
        (200, {"kg": lambda t: t.kg.mask(t.index % 2 == 0)}, "50.0% of its cells are missing"),
        (200, {"kg": lambda t: t.kg.mask(t.index % 3 == 0, 70)}, "Column 'kg'"),
        (200, {"site": lambda t: t.site.replace("north", "N")}, "no known category, such as 'N'"),
        (200, {"site": lambda t: t.site.replace("north", "south")}, "Column 'site'"),
        (5000, {"owed": lambda t: t.owed * 2.2}, "Column 'owed'"),
    ],
)
def test_a_change_is_reported_of_its_own_column(rows, change, said):
    found = check(draw(rows, 1).assign(**change))
    assert said in found["findings"][0]
    assert [name for name, own in statuses(found).items() if own == "moved"] == list(change)


def written(formula, table, **fit):
    model = gpcore.GPClassifier(formula=formula, weighting="counts")
    model.fit(table.drop(columns="y"), table.y, **fit).save("own.json")
    return "own.json"


def test_a_factor_is_named_where_no_range_shows_it():
    def amounts(rows, factor):
        tail = np.exp(2 * special.ndtri((np.arange(rows) + 0.5) / rows))
        return pd.DataFrame({"x": factor * tail, "y": np.arange(rows) % 2})

    model = written("x > 1000", amounts(2000, 1))
    (said,) = check(amounts(300, 2), model=model)["findings"]
    factor = re.fullmatch(r"Column 'x': its values are about (\S+) times .*", said)
    assert float(factor[1]) == pytest.approx(2, rel=0.1)
    assert not check(amounts(20_000, 1.3), model=model)["moved"]


def test_a_rare_flag_or_category_that_the_formula_reads_may_not_vanish():
    rows = np.arange(3000)
    table = pd.DataFrame({"a": rows % 7, "flag": 1 * (rows < 60), "y": rows % 2})
    table["site"] = np.select([rows % 50 == 1, rows % 50 == 2], ["pier", "quay"], "town")
    model = written('a > 3 or flag > 0.5 or site = "pier"', table)
    assert check(table.assign(flag=0), model=model)["findings"] == [
        "Column 'flag': 0.0% of its values are other than 0, where training suggests 2.0%."
    ]
    assert check(table.replace("pier", "jetty"), model=model)["findings"] == [
        "Column 'site': 0.0% of its values are 'pier', where training suggests 2.0%."
    ]
    assert not check(table.replace("quay", "jetty"), model=model)["moved"]


def test_predictions_that_follow_the_calendar_are_no_alarm_but_a_longer_gap_is():
    def bills(year, delay):
        table = draw(1000, year, year)[["day", "y"]]
        return table.assign(paid=table.day + pd.to_timedelta(table.index % 20 + delay, "D"))

    model = written("day > date(2024-06-01) and paid - day > 10", bills(2024, 0))
    found = check(bills(2025, 0), model=model)
    assert not found["moved"]
    assert "later dates have moved its predictions" in found["warnings"][0]
    assert "Rows predicted" in check(bills(2025, 10), model=model)["findings"][0]


def test_counts_too_large_to_list_keep_their_shares(monkeypatch):
    monkeypatch.setattr("gpcore.estimators.additive.ROWS_PER_CLASS", 500)
    table = pd.DataFrame({"x": [0, 1, 0, 1], "y": [0, 0, 1, 1]})
    counts = [8500, 500, 200, 800]
    model = written("x > 0.5", table, sample_weight=counts)
    options = "-t", "y", "--weights", "n", "--weighting", "counts"
    found = check(table.assign(n=counts), *options, model=model)
    assert not found["moved"]
    assert [own["training"] for own in found["shares"][:2]] == pytest.approx([0.13, 0.1], abs=1e-3)


def test_columns_that_the_formula_does_not_read_never_stop_it():
    table = draw(200, 1).drop(columns="day")
    found = check(table.eval("spare = spare + 3"))
    assert not found["moved"]
    assert (statuses(found)["spare"], statuses(found)["day"]) == ("moved", "not checked")
    found = check(table.assign(spare=["oops", *table.spare[1:]]))
    assert statuses(found)["spare"] == "not checked"
    assert "oops" in found["warnings"][0]


def test_only_labels_show_that_the_model_has_stopped_working():
    table = draw(1000, 1).assign(y=draw(1000, 2).y)
    assert not check(table)["moved"]
    assert "labelled 'ill' that the model gets wrong" in " ".join(
        check(table, "-t", "y")["findings"]
    )


def test_scores_are_those_of_the_labelled_rows_under_their_weights():
    table = draw(500, 1).assign(w=np.linspace(0, 2, 500))
    said = gpcore.load("model.json").predict_proba(table.iloc[100:, 1:-2])[:, 0]
    actual, weights = table.y[100:] == "ill", {"sample_weight": table.w[100:]}
    table["y"] = table.y.str.upper().mask(table.index < 100)
    scores = check(table, "-t", "y", "--weights", "w")["scores"]
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(actual, said, **weights))
    assert scores["recall"] == pytest.approx(metrics.recall_score(actual, said > 0.3, **weights))


def test_a_table_of_counts_is_checked_as_its_rows():
    table = draw(300, 1).assign(n=np.arange(300) % 5)
    counted = check(table, "-t", "y", "--weights", "n", "--weighting", "counts")
    plain = check(table.loc[table.index.repeat(table.n)], "-t", "y")
    assert (counted["columns"], counted["shares"]) == (plain["columns"], plain["shares"])
    assert counted["scores"]["auc_interval"] == pytest.approx(plain["scores"]["auc_interval"])


def test_a_large_table_is_described_with_its_classes_in_their_true_shares(monkeypatch):
    monkeypatch.setattr("gpcore.estimators.additive.ROWS_PER_CLASS", 200)
    table = draw(5000, 0)[["kg", "y"]]
    model = gpcore.GPClassifier(form="sum", max_terms=1, random_state=0).fit(table[["kg"]], table.y)
    model.select(-1).with_threshold(0.8).save("own.json")
    found = check(draw(5000, 1), "-t", "y", model="own.json")
    assert (found["moved"], found["warnings"]) == (False, [])


def test_the_page_shows_the_findings_as_text():
    check(draw(200, 1).assign(site="<b>west"), "-t", "y", "--html", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert "Something has moved enough to matter" in page
    assert "&lt;b&gt;west" in page
    assert "<b>west" not in page
    assert "<b>east" not in page


def test_files_of_earlier_releases_get_what_can_be_checked():
    first, second = RELEASES / "version1", RELEASES / "version2"
    assert "Fit the model again" in refusal("check", first / "command.json", first / "command.csv")
    model, rows = first / "GPClassifier-2.json", pd.read_csv(first / "rows.csv")
    found = check(rows.assign(said=gpcore.load(model).predict(rows)), "-t", "said", model=model)
    assert found["scores"]["accuracy"] == 1
    assert set(statuses(found).values()) == {"not checked"}

    rows = pd.read_csv(second / "rows.csv")
    model = second / "GPClassifier-2.json"
    found = check(rows, model=model)
    assert not found["moved"]
    assert "does not record its training labels" in found["warnings"][0]
    assert check(rows.assign(**rows.select_dtypes("float") * 1000), model=model)["moved"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.drop(columns="kg"), "", "there is no column 'kg'"),
        (lambda t: t[:0], "", "no rows"),
        (lambda t: t.assign(y="gone"), "-t y", "line 2 of column 'y' has the label 'gone'"),
        (lambda t: t.assign(y=""), "-t y", "has no labels"),
        (lambda t: t, "-t site", "which the model reads"),
        (lambda t: t, "--weights kg", "which the model reads"),
        (lambda t: t.assign(n=2), "--weights n", "--weighting counts"),
        (lambda t: t.assign(n=-1), "--weights n", "line 2 of column 'n'"),
        (lambda t: t, "--json model.json", "it is the model file"),
    ],
)
def test_refusals(change, options, message):
    change(draw(30, 1)).to_csv("new.csv", index=False)
    assert message in refusal("check", "model.json", "new.csv", *options.split())
