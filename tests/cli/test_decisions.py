"""`fit` with a cut-off, and with what the user knows."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpcore
from tests.cli.commands import refusal, run

FIT = ("fit", "data.csv", "-t", "y", "-o", "model.json", "--max-nodes", 25, "--jobs", 1)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 2)).round(3), columns=["a", "b c"])
    table["kind"] = ["rare", *random.choice(["p", "q"], 299)]
    table["y"] = np.where(2 * (table.a + table["b c"]) + random.logistic(size=300) > 0, "ok", "bad")
    table.to_csv("data.csv", index=False)
    return table


def predictions(path):
    return pd.read_csv(io.StringIO(run("predict", "model.json", path).stdout))


@pytest.mark.parametrize("option", ["--cost-ratio 4", "--threshold 0.2"])
def test_the_cut_off_is_the_positive_classs_in_predictions_and_scores(table, option):
    table[:150].to_csv("data.csv", index=False)
    table[150:].to_csv("later.csv", index=False)
    run(*FIT, *option.split(), "--positive", "bad", "--test", "later.csv", "--json", "s.json")
    found, ours = json.loads(Path("s.json").read_text()), predictions("later.csv")
    refused, bad = ours.prediction == "bad", table.y[150:].to_numpy() == "bad"
    assert refused.equals(ours.probability_bad > 0.2)
    assert not refused.equals(ours.probability_bad > 0.5)
    assert found["accuracy"] == pytest.approx((refused == bad).mean())
    assert found["cost"] == pytest.approx((4 * (bad & ~refused) + (refused & ~bad)).mean())
    assert found["baselines"]["constant"]["cost"] == pytest.approx((~bad).mean())


@pytest.mark.parametrize(("threshold", "count"), [(0.6, 0), (1 - 1e-15, 1)])
def test_a_cut_off_that_decides_every_row_gets_one_warning(threshold, count):
    done = run(*FIT, "--method", "subset", "--folds", 0, "--threshold", threshold)
    assert done.stderr.count("so every row is predicted 'bad'") == count
    assert predictions("data.csv").prediction.nunique() == 2 - count


@pytest.mark.parametrize(
    ("positive", "right", "wrong"),
    [("ok", "--increasing", "--decreasing"), ("bad", "--decreasing", "--increasing")],
)
def test_directions_are_of_the_positive_class(positive, right, wrong):
    run(*FIT, "--folds", 0, "--positive", positive, right, "A", wrong, "b c")
    model, steps = gpcore.load("model.json"), np.linspace(-2, 2, 20)
    ok_by_a, ok_by_b = (
        model.predict_proba(pd.DataFrame({"a": a, "b c": b, "kind": "p"}))[:, 1]
        for a, b in [(steps, 0.0), (0.0, steps)]
    )
    assert ok_by_a[-1] - ok_by_a[0] > 0.5
    assert (np.diff(ok_by_b) <= 0).all()  # against the data
    assert model.monotonic_cst == {"a": 1, "b c": -1}


def test_given_terms_stay_even_in_the_shortest_formula():
    terms = ["max(a, `b c`)", 'kind = "p"']
    options = ("--folds", 0, "--no-interactions", "--term", terms[0], "--term", terms[1])
    run(*FIT, *options)
    model = gpcore.load("model.json")
    assert (model.interaction_cst, list(model.terms)) == ("no_interactions", terms)
    assert sum(len(columns) > 1 for columns in model.terms_["columns"]) == 1
    assert "the shortest formula has" in refusal(*FIT, *options, "--size", 2)


def test_the_page_has_the_constraints_and_the_scores_of_the_json_file():
    known = ("--positive", "bad", "--cost-ratio", 4, "--decreasing", "a", "--term", "`b c` < 1")
    run(*FIT, *known, "--no-interactions", "--folds", 2, "--html", "p.html", "--json", "s.json")
    found, page = json.loads(Path("s.json").read_text()), Path("p.html").read_text("utf-8")
    text = " ".join(re.sub("<.*?>", " ", page).split())
    assert "“bad” is predicted where its probability is above 0.2." in text
    assert "“bad” never rises as a rises" in text
    assert "The term `b c` &lt; 1 was given" in text
    assert "reads only one column" in text
    assert "a missed “bad” costs 4." in text
    assert "a 2 of 2 number" in text
    rows = {"This formula": found, "Boosting": found["baselines"]["boosting"]}
    for name, own in (rows | {row["size"]: row for row in found["front"]}).items():
        assert f"{name} {own['accuracy']:.1%} {own['auc']:.3f} {own['log_loss']:.3f}" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--threshold 1", "above 0 and below 1"),
        ("--threshold nan", "above 0 and below 1"),
        ("--cost-ratio 0", "--cost-ratio is a number from"),
        ("--cost-ratio 2 --threshold 0.3", "Choose one"),
        ("--cost-ratio 2 --balanced", "Leave out --balanced"),
        ("--cost-ratio 2 -t kind", "--cost-ratio needs two classes"),
        ("--increasing a -t kind", "--increasing needs two classes"),
        ("--increasing a --decreasing a", "cannot be both"),
        ("--increasing kind", "holds categories"),
        ("--increasing a --time a", "it is the --time column"),
        ("--decreasing a --drop a", "is dropped"),
        ("--no-interactions --method vicinal", "--no-interactions goes with --method gp"),
        ("--refit --form points", "fit with --formula points.txt --refit"),
        ("--refit --method subset", "--refit goes with --method gp"),
        ("--term a --method subset", "--term goes with --method gp"),
        ("--term a/kinds", "Error: The term 'a/kinds' cannot be used"),
        ("--term kind='rare' --folds 2", "not on those of one fold"),
    ],
)
def test_refusals(arguments, message):
    assert message in refusal(*FIT, *arguments.split())
    assert not Path("model.json").exists()


def test_a_refit_is_what_is_tested_and_counts_the_folds_that_chose_each_term(table):
    options = "--form", "sum", "--term", "a", "--refit", "--json", "s.json"
    printed = run(*FIT, *options, "--folds", 2).stdout
    terms = pd.DataFrame(json.loads(Path("s.json").read_text())["terms"]).set_index("term")
    assert terms.folds["a"] == 2
    assert (terms.folds <= terms.folds_with_columns).sum() == len(terms) - 1
    assert terms.low["a"] < terms.weight["a"] < terms.high["a"]
    assert "ignore any search" in " ".join(printed.split())

    table[:150].to_csv("data.csv", index=False)
    table[150:].to_csv("later.csv", index=False)
    run(*FIT, *options, "--test", "later.csv")
    chances = predictions("later.csv").probability_ok.to_numpy()
    loss = -np.log(np.where(table.y[150:] == "ok", chances, 1 - chances)).mean()
    assert json.loads(Path("s.json").read_text())["log_loss"] == pytest.approx(loss, 1e-4)


@pytest.mark.parametrize(
    ("formula", "shown"),
    [
        ('predict "ok" if a > 1; or kind = "p"; else "bad"', "If a &gt; 1 ok"),
        ('2 if a > 0; 1 if kind = "p"; predict "ok" if points >= 2', "a &gt; 0 +2"),
    ],
)
def test_the_page_shows_rules_and_points_as_tables(formula, shown):
    Path("own.txt").write_text(formula)
    run("fit", "data.csv", "-t", "y", "--formula", "own.txt", "--folds", 0, "--html", "p.html")
    assert shown in " ".join(re.sub("<.*?>", " ", Path("p.html").read_text("utf-8")).split())
