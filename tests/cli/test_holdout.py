"""`fit` scores a formula on rows that it cannot have learnt."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import gpcore
from gpcore.evaluation.splits import acts_as_id
from tests.cli.commands import refusal, run

FIT = ("fit", "data.csv", "-t", "y", "-o", "model.json", "--max-nodes", 15, "--jobs", 1)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(240, 2)).round(3), columns=["a", "b"])
    table["kind"] = random.choice(["p", "q"], 240)
    table["w"] = random.integers(1, 4, 240)
    table["y"] = np.where(2 * table.a + table.b + random.normal(0, 0.7, 240) > 0, "yes", "no")
    table.to_csv("data.csv", index=False)
    return table


def scores(*arguments):
    run(*FIT, "--json", "scores.json", *arguments)
    return json.loads(Path("scores.json").read_text())


def test_grouped_folds_give_chance_where_only_a_persons_own_rows_tell_the_label():
    person = np.arange(240) // 20
    table = pd.DataFrame({"person": person, "home": [f"h{n}" for n in person], "y": person % 2})
    table.to_csv("data.csv", index=False)
    by_row = scores("--folds", 2, "--use", "person", "--max-nodes", 60)
    by_group = scores("--folds", 2, "--group", "person", "--max-nodes", 60)
    for name in ("logistic_regression", "boosting"):
        assert by_row["baselines"][name]["auc"] > 0.9
        assert by_group["baselines"][name]["auc"] == pytest.approx(0.5)
    assert by_row["auc"] > 0.9
    assert (by_group["auc"], by_group["accuracy"]) == pytest.approx((0.5, 0.5))
    assert gpcore.load("model.json").feature_names_in_.tolist() == ["home"]


def test_folds_by_time_see_a_rule_turn_round(table):
    table["day"] = np.datetime64("2024-01-01") + np.arange(240)
    table["y"] = (table.a > 0) == (table.index < 160)
    table.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    found = scores("--time", "day", "--folds", 2)
    assert (
        found["validation"].items()
        >= {"by": "time", "source": "day", "folds": 2, "rows": 160}.items()
    )
    assert found["accuracy"] == pytest.approx(0.5, abs=0.06)  # one period right, one wrong
    assert "day" not in gpcore.load("model.json").feature_names_in_


def test_a_test_file_gets_the_saved_models_own_weighted_scores(table):
    table[:160].to_csv("data.csv", index=False)
    later = table[160:]
    messy = later.assign(y=later.y.str.upper(), kind=later.kind.str.upper()).iloc[:, ::-1]
    pd.concat([messy, messy[:1].assign(y=None)]).to_csv("later.csv", index=False, sep=";")
    found = scores("--test", "later.csv", "--weights", "w", "--positive", "no")
    saved = Path("model.json").read_text()
    no = gpcore.load("model.json").predict_proba(later[["a", "b", "kind"]])[:, 0]
    actual, weighted = later.y == "no", {"sample_weight": later.w}
    assert [found[key] for key in ("accuracy", "auc", "log_loss", "brier")] == pytest.approx(
        [
            metrics.accuracy_score(actual, no > 0.5, **weighted),
            metrics.roc_auc_score(actual, no, **weighted),
            metrics.log_loss(actual, no, **weighted),
            metrics.brier_score_loss(actual, no, **weighted),
        ]
    )
    run(*FIT, "--folds", 0, "--weights", "w", "--positive", "no")
    assert Path("model.json").read_text() == saved


def test_a_test_file_of_one_class_has_no_auc_and_gets_warnings(table):
    table[table.y == "yes"].assign(a=table.a * 1000).to_csv("later.csv", index=False)
    result = run(*FIT, "--test", "later.csv", "--json", "scores.json", "--html", "page.html")
    assert json.loads(Path("scores.json").read_text())["auc"] is None
    for text in result.stderr, Path("page.html").read_text("utf-8"):
        assert "No held-out row has the label" in text
        assert "later.csv: " in text


def test_whole_weights_are_repeated_rows(table):
    table.assign(w=table.w - 1).to_csv("data.csv", index=False)
    run(*FIT, "--folds", 0, "--weights", "w")
    weighted = run("export", "model.json").stdout
    table.loc[table.index.repeat(table.w - 1)].to_csv("data.csv", index=False)
    run(*FIT, "--folds", 0, "--drop", "w")
    assert run("export", "model.json").stdout == weighted


@pytest.mark.parametrize("spelled", ["{}", "P{:04}"])
@pytest.mark.parametrize("dropped", [(), ("--drop", "patient_id")])
def test_a_repeated_id_is_held_out_together_unasked(table, spelled, dropped):
    table.assign(patient_id=[spelled.format(n // 8) for n in range(240)]).to_csv(
        "data.csv", index=False
    )
    found = scores("--folds", 2, *dropped)
    assert (found["validation"]["by"], found["validation"]["source"]) == ("group", "patient_id")
    assert found == scores("--folds", 2, "--group", "patient_id")


@pytest.mark.parametrize("columns", [["a", "b", "y"], ["kind", "w", "id", "y"]])
def test_copies_change_no_formula_score_or_interval(table, columns):
    table = table.assign(id=table.index)[columns]
    table.to_csv("data.csv", index=False)
    plain = scores("--folds", 2)
    pd.concat([table] * 4).to_csv("data.csv", index=False)
    copied = scores("--folds", 2)
    assert (copied["rows"], copied["validation"]["observations"]) == (960, 240)
    assert copied["formula"] == plain["formula"]
    assert copied["accuracy_interval"] == pytest.approx(plain["accuracy_interval"])
    assert scores("--folds", 2, "--weighting", "counts")["validation"]["observations"] == 960


def test_a_table_of_counts_scores_as_its_rows_whatever_numbers_its_lines(table):
    counts = table[["w", "y"]].assign(a=table.a.round()).value_counts().reset_index()
    counts.to_csv("data.csv")
    counted = scores("--folds", 2, "--weights", "count")
    counts.loc[counts.index.repeat(counts.pop("count"))].to_csv("data.csv", index=False)
    listed = scores("--folds", 2)
    for key in ("formula", "accuracy", "accuracy_interval", "auc", "baselines"):
        assert counted[key] == listed[key]


def test_a_case_with_a_share_of_each_label_is_held_out_whole(table):
    cases, share = table[["a", "b"]][:60], 1 / (1 + np.exp(-table.a[:60]))
    both = pd.concat([cases.assign(y="yes", w=share), cases.assign(y="no", w=1 - share)])
    both.to_csv("data.csv", index=False)
    found = scores("--weights", "w")
    best = np.maximum(share, 1 - share).mean()
    assert found["baselines"]["logistic_regression"]["accuracy"] == pytest.approx(best, abs=0.01)
    assert found["baselines"]["boosting"]["accuracy"] == pytest.approx(best, abs=0.02)


def test_counts_by_period_are_counts(table):
    counts = table[["kind", "y"]].assign(month=table.index // 4).value_counts().reset_index()
    counts.to_csv("data.csv", index=False)
    found = scores("--folds", 2, "--weights", "count", "--time", "month")
    assert found["validation"]["observations"] == 160


def test_weights_that_may_be_counts_are_asked_about(table):
    table.assign(a=table.a > 0, b=table.b > 0).to_csv("data.csv", index=False)
    assert "--weighting counts" in refusal(*FIT, "--weights", "w")
    for weighting, expected in {"counts": table.w.sum(), "relative": 240}.items():
        found = scores("--folds", 2, "--weights", "w", "--weighting", weighting)
        assert found["validation"]["observations"] == expected


def test_a_test_files_ids_widen_its_interval_and_its_copies_of_the_table_are_reported(table):
    table = table.assign(patient_id=table.index // 4)
    table[:160].to_csv("data.csv", index=False)
    later = table.iloc[np.arange(160, 240).repeat(4)]
    later = later.assign(**{name: later[name] + np.arange(320) * 1e-6 for name in "ab"})
    widths = []
    for test in later, later.drop(columns="patient_id"):
        test.to_csv("later.csv", index=False)
        widths.append(np.ptp(scores("--test", "later.csv")["accuracy_interval"]))
    assert widths[0] > 1.3 * widths[1]
    table[150:].to_csv("later.csv", index=False)
    assert "later.csv shares 10 rows" in run(*FIT, "--test", "later.csv").stderr


def test_advice_on_rare_classes_can_be_followed(table):
    table.assign(y=np.where(table.index == 3, "yse", np.where(table.a > 1.6, "yes", "no"))).to_csv(
        "data.csv", index=False
    )
    said = run(*FIT, "--folds", 0).stderr
    assert "Fewer than 5 rows have the label 'yse'" in said
    assert "add --balanced" in said
    table.assign(y=table.a > 1.6).to_csv("data.csv", index=False)
    assert "--balanced" not in run(*FIT, "--folds", 0, "--cost-ratio", 5).stderr


def test_the_formulas_own_size_changes_no_score():
    found = scores("--folds", 3)
    assert scores("--folds", 3, "--size", found["nodes"]) == found


def test_a_shorter_formula_scores_what_the_front_said():
    found = scores("--folds", 2, "--form", "sum")  # a law could be too short to have a shorter one
    assert found["column_use"]["a"] == 2
    assert found["auc"] > 0.9
    assert found["baselines"]["logistic_regression"]["auc"] > 0.9
    shorter = found["front"][1]
    kept = scores("--folds", 2, "--form", "sum", "--size", shorter["size"])
    assert gpcore.load("model.json").n_nodes_ == kept["nodes"] == shorter.pop("size")
    assert {key: kept[key] for key in shorter} == pytest.approx(shorter)
    assert kept["log_loss"] > found["log_loss"]


def test_a_baseline_that_has_no_time_is_left_out():
    assert scores("--max-time", 0.01)["baselines"]["boosting"] is None


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({}, "--group kind --time a", "--group and --time are different ways"),
        ({}, "--group kind --folds 0", "--group needs the folds"),
        ({}, "--json s.json --folds 0", "--json needs the folds"),
        ({}, "--json model.json", "it is the model file"),
        ({}, "--group y", "--target and --group cannot both be column 'y'"),
        ({}, "--time kind", "--time needs dates or numbers"),
        ({}, "--weights kind", "--weights needs numbers"),
        ({}, "--weights a", "--weights needs numbers from 0"),
        ({}, "--test data.csv", "data.csv is the data"),
        ({}, "--test other.csv --folds 3", "leave out --folds"),
        ({}, "--test other.csv -o other.csv", "it is the test file"),
        ({"y": "maybe"}, "--test other.csv", "no training row has"),
        ({"w": 0}, "--weights w", "zero in every row"),
        ({"w": 1}, "--group w", "too few groups"),
        ({"w": 1}, "--time w", "no period has earlier rows"),
        ({"w": [1, None] * 120}, "--group w", "has none in 120 rows"),
        ({"y": [1, 2, 3] * 80}, "--size 5 --method subset", "a front for each class"),
    ],
)
def test_refusals(table, change, arguments, message):
    table.assign(**change).to_csv("other.csv" if "other" in arguments else "data.csv", index=False)
    assert message in refusal(*FIT, *arguments.split())
    assert not Path("model.json").exists()


@pytest.mark.parametrize("form", ["{}", "{}@example.org", "0.{}"])
def test_an_id_is_held_out_together_whatever_its_name(form):
    random = np.random.default_rng(0)
    ids = list(map(form.format, random.permutation(9000)[:60]))
    people = pd.DataFrame({"henkilö": ids, "y": np.arange(60) % 2})
    visits = people.loc[people.index.repeat(5)].assign(pulse=random.normal(70, 9, 300))
    visits.to_csv("data.csv", index=False)
    found = scores("--folds", 2)
    assert (found["validation"]["by"], found["validation"]["source"]) == ("group", "henkilö")
    assert found["baselines"]["boosting"]["accuracy"] < 0.65


@pytest.mark.parametrize("noise", [0, 3, 30])
def test_a_measurement_does_not_act_as_an_id(noise):
    random = np.random.default_rng(0)
    pulse = pd.Series(random.integers(50, 120, 3000))
    labels = (abs(pulse - 80) + noise * random.normal(size=3000) > 15).to_numpy(int)
    assert not acts_as_id(pulse, labels)


def test_a_rare_class_in_the_tail_of_a_measurement_does_not_make_it_an_id():
    random = np.random.default_rng(0)
    torque = pd.Series(random.normal(40, 10, 10_000).round(1))
    assert not acts_as_id(torque, (torque * random.uniform(0, 1, 10_000) > 50).to_numpy(int))
