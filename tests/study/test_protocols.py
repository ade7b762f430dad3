"""Splitters, groups, test files, globs and tuning, against scikit-learn's own loops."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from gpcore.study.errors import StudyError
from gpcore.study.results.tables import read_table
from gpcore.study.runs import tuning
from tests.study.folders import OWN, TREE, left_to_do, plan_of, run_here, write_module

pytestmark = pytest.mark.usefixtures("folder")

STUMP = {"estimator": TREE["estimator"], "params": {"max_depth": 1}}
GROUPED = OWN | {"group": "Patient"}


def splitter(name, **params):
    return {"estimator": f"sklearn.model_selection.{name}", "params": params}


def tested(plan):
    """The test rows of each split."""
    runs = run_here(plan).query("run == 0")
    predictions = read_table(plan.results / "predictions.parquet").merge(runs, on="run_id")
    return [sorted(own["row"]) for _, own in predictions.groupby("split")]


tested.__test__ = False


def described(plan):
    return json.loads((plan.results / "study.json").read_text())["datasets"]["own"]


@pytest.fixture
def table(folder):
    table = pd.read_csv("own.csv").assign(patient=lambda own: [f"p{n % 9}" for n in own.index])
    table.to_csv("own.csv", index=False)
    return table


def test_folds_give_the_scores_of_cross_val_score():
    folds = splitter("StratifiedKFold", n_splits=7, shuffle=True, random_state=3)
    plan = plan_of(splitter=folds, splits=100, runs=1, methods={"stump": STUMP})
    table = pd.read_csv("own.csv")
    cv, tree = StratifiedKFold(**folds["params"]), DecisionTreeClassifier(max_depth=1)
    expected = cross_val_score(tree, table[["dose", "age"]], table["outcome"], cv=cv)
    assert run_here(plan)["test_error"].tolist() == pytest.approx(1 - expected)
    assert described(plan)["splitter"]["kind"] == "folds"


def test_a_shuffling_splitter_follows_the_studys_seed_and_still_partitions_the_rows():
    folds = splitter("KFold", n_splits=2, shuffle=True)
    one, again, other = (tested(plan_of(splitter=folds, seed=seed)) for seed in (1, 1, 2))
    assert one == again != other
    assert sorted(row for rows in one for row in rows) == list(range(61))


@pytest.mark.parametrize(
    ("keys", "count"),
    [
        ({}, 2),
        ({"splitter": splitter("StratifiedGroupKFold", n_splits=3), "splits": 9}, 3),
        ({"splitter": splitter("LeaveOneGroupOut"), "splits": 99}, 9),
    ],
)
def test_a_group_is_never_on_both_sides_nor_an_attribute(table, keys, count):
    plan = plan_of(datasets=[GROUPED], **keys)
    splits = tested(plan)
    assert len(splits) == count
    for rows in splits:
        assert not set(table["patient"][rows]) & set(table["patient"].drop(rows))
    assert (described(plan)["attributes"], described(plan)["splitter"]["grouped"]) == (3, True)


def test_a_splitter_that_ignores_the_groups_is_refused(table):
    with pytest.raises(StudyError, match="KFold puts rows of one group on both sides"):
        run_here(plan_of(datasets=[GROUPED], splitter=splitter("KFold")))


def test_a_row_without_a_group_is_refused(table):
    table.assign(patient=table["patient"].mask(table.index == 4)).to_csv("own.csv", index=False)
    with pytest.raises(StudyError, match="has no group in 1 row"):
        run_here(plan_of(datasets=[GROUPED]))


@pytest.mark.parametrize("by_time", [False, True])
def test_tuning_keeps_groups_whole_and_looks_forward_in_time(table, monkeypatch, by_time):
    seen, folds = [], tuning._folds

    def watch(series, split, seed):
        found = folds(series, split, seed)
        seen.extend((split.train_rows[a], split.train_rows[b]) for a, b in found)
        return found

    monkeypatch.setattr(tuning, "_folds", watch)
    tuned = TREE | {"sweep": {"max_depth": [1, 2]}, "tune": "max_depth"}
    keys = {"splitter": splitter("TimeSeriesSplit")} if by_time else {"datasets": [GROUPED]}
    run_here(plan_of(methods={"tuned": tuned}, **keys))
    assert len(seen) > 4
    for train, test in seen:
        apart = not set(table["patient"][train]) & set(table["patient"][test])
        assert train.max() < test.min() if by_time else apart


def test_tuning_several_parameters_agrees_with_a_grid_search(table, monkeypatch):
    folds, seen = tuning._folds, []
    monkeypatch.setattr(tuning, "_folds", lambda *a: seen.append((a[1], folds(*a))) or seen[0][1])
    grid = {"max_depth": [1, 4], "min_samples_leaf": [1, 9]}
    tuned = STUMP | {"params": {"splitter": "best"}, "sweep": grid, "tune": list(grid)}
    plan = plan_of(datasets=[GROUPED | {"drop": ["age", "ward"]}], methods={"t": tuned}, splits=1)
    runs, tried = run_here(plan), read_table(plan.results / "tuning.parquet")
    ((split, cv),) = seen
    search = GridSearchCV(DecisionTreeClassifier(), grid, cv=cv).fit(split.X_train, split.y_train)
    right = sum(
        search.cv_results_[f"split{i}_test_score"] * len(own[1]) for i, own in enumerate(cv)
    )
    assert tried["cv_error"].tolist() == pytest.approx(1 - right / len(split.y_train))
    assert list(map(json.loads, tried["value"])) == search.cv_results_["params"]
    (best,) = map(json.loads, tried["value"][tried["chosen"]])
    assert all(json.loads(own).items() >= best.items() for own in runs["params"][runs["chosen"]])
    assert runs["chosen"].sum() == 2


def test_a_test_file_is_read_by_the_rules_of_the_training_table():
    table = pd.read_csv("own.csv")
    table[:40].to_csv("own.csv", index=False)
    table[40:].to_csv("clean.csv", index=False)
    messy = table[40:].iloc[:, ::-1].rename(columns=str.upper)
    messy.assign(OUTCOME=messy["OUTCOME"].str.title()).to_csv("messy.csv", sep=";", index=False)
    clean, messy = (
        run_here(plan_of(datasets=[OWN | {"test": name}], methods={"stump": STUMP}, runs=1))
        for name in ("clean.csv", "messy.csv")
    )
    tree = DecisionTreeClassifier(max_depth=1).fit(table[["dose"]][:40], table["outcome"][:40])
    errors = np.sum(tree.predict(table[["dose"]][40:]) != table["outcome"][40:])
    for runs in (clean, messy):
        assert runs[["n_train", "n_test", "test_errors"]].to_numpy().tolist() == [[40, 21, errors]]
    table[41:].to_csv("clean.csv", index=False)
    assert left_to_do(plan_of(datasets=[OWN | {"test": "clean.csv"}], methods={"s": STUMP})) == 2


def test_a_glob_gives_a_data_set_for_each_table():
    for name in ("iris", "a b", "500_regression"):
        Path("pmlb", name).mkdir(parents=True)
        pd.read_csv("own.csv").to_csv(f"pmlb/{name}/{name}.tsv.gz", sep="\t", index=False)
    tables = {"glob": "pmlb/*/*.tsv.gz", "target": "outcome", "skip": ["[0-9]*"]}
    assert run_here(plan_of(datasets=[tables]))["dataset"].unique().tolist() == ["a_b", "iris"]


def test_each_run_can_get_the_training_rows_in_another_order():
    write_module("""
        from sklearn.dummy import DummyClassifier

        class First(DummyClassifier):
            def fit(self, X, y):
                self.formula_ = f"{X['dose'].iloc[0]} {X['dose'].sum():.3f}"
                return super().fit(X, y)
    """)
    method = {"estimator": "mine.First", "input": "raw"}
    methods = {"usual": method, "anew": method | {"row_order": "each_run"}}
    runs = run_here(plan_of(methods=methods, splits=1, runs=4))
    assert runs.groupby("method")["formula"].nunique().to_dict() == {"usual": 1, "anew": 4}
    assert runs["formula"].str.split().str[1].nunique() == 1
