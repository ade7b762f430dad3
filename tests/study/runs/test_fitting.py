"""A run's record against the estimator's own predictions and scikit-learn's metrics."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from gpcore.expression.evaluation import evaluate
from gpcore.expression.parser import parse
from gpcore.study.plan import Series
from gpcore.study.prepare.file import FRESH, POOL, prepare
from gpcore.study.runs import splits
from gpcore.study.runs.building import build_for_run
from gpcore.study.runs.fitting import fit
from gpcore.study.runs.performing import perform
from gpcore.study.runs.seeds import split_seed
from gpcore.study.runs.splits import ScoredSplit
from gpcore.study.runs.splitters import draw

TREE = {"estimator": "sklearn.tree.DecisionTreeClassifier"}
METHODS = {
    "gpcore.VicinalGPClassifier": {"sigma2": 0.1, "max_evaluations": 400, "samples_per_row": 5},
    "gpcore.CoevolutionGPClassifier": {"generations": 10},
    "sklearn.linear_model.LogisticRegression": {},
    "sklearn.model_selection.GridSearchCV": {"estimator": TREE, "param_grid": {"max_depth": [2]}},
}


def make_data(n_classes=2):
    """201 rows and 100 fresh ones, with many repeats and some gaps."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(4, size=(301, 2)) + 10.0, columns=["dose", "age"])
    labels = pd.Series((X["dose"] + random.integers(3, size=301)) // 2 % n_classes)
    X["ward"] = pd.Categorical(random.choice(["east", "west"], 301))
    X.loc[::30, "age"] = np.nan
    return prepare(X, labels, np.repeat([POOL, FRESH], [201, 100]), 0.5, None, "")


def make_split(data, input, row_order="shuffled"):
    return ScoredSplit(data, series("unused", {}, input, row_order), 0)


def divide(data):
    return draw(data, np.random.RandomState(split_seed(1, "data", 0)))


def series(path, params, input="unused", row_order="shuffled"):
    return Series("data", "", 1, path, input, params, row_order)


def rows(split, part):
    every = np.repeat(np.arange(len(split.y_scored)), split.weights[part].astype(int))
    return split.X_scored.take(every, axis=0), split.y_scored[every]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("row_order", ["file", "each_run"])
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("GPClassifier", {"max_nodes": 20}),
        ("VicinalGPClassifier", METHODS["gpcore.VicinalGPClassifier"]),
        ("CoevolutionGPClassifier", {"generations": 10}),
        ("CoevolutionGPClassifier", {"generations": 10, "fit_threshold": True}),
        ("SubsetGPClassifier", {"generations": 5, "fit_threshold": True}),
        ("SubsetGPClassifier", {"generations": 5, "vote": True}),
        ("SubsetGPClassifier", {"generations": 5, "vote": True, "fit_threshold": True}),
    ],
)
def test_every_kind_of_model_is_scored_as_it_predicts(name, params, row_order, n_classes):
    one = series(f"gpcore.{name}", params | {"record_history": True}, "raw", row_order)
    split = make_split(make_data(n_classes), "raw", row_order)
    record, (estimator, _) = perform(one, split, (0, 0)), fit(one, split, (0, 0))
    X, y = rows(split, "test")
    assert record["test_errors"] == (estimator.predict(X) != y).sum()
    own = estimator.predict_proba(X)[np.arange(len(y)), y]
    assert record["log_loss"] == pytest.approx(-np.log(own.clip(1e-15)).mean())
    for row, member in enumerate(record["front"]):
        assert member["test_errors"] == (estimator.select(row).predict(X) != y).sum()
    assert json.loads(record["history"])["test_error"][-1] == pytest.approx(record["test_error"])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("path", METHODS)
def test_scores_equal_scikit_learns(path, n_classes):
    split = make_split(make_data(n_classes), "raw" if "Coevolution" in path else "standardised")
    record = perform(series(path, METHODS[path]), split, (0, 0))
    estimator, _ = fit(series(path, METHODS[path]), split, (0, 0))
    X, y = rows(split, "test")
    predicted, probabilities = estimator.predict(X), estimator.predict_proba(X)
    expected = {f"{part}_error": 1 - estimator.score(*rows(split, part)) for part in split.weights}
    expected["test_errors"] = (predicted != y).sum()
    expected["balanced_accuracy"] = metrics.balanced_accuracy_score(y, predicted)
    if probabilities.min() > 1e-15:
        expected["log_loss"] = metrics.log_loss(y, probabilities)
    by_score = "gpcore" in path and n_classes == 2
    ranking = estimator.decision_function(X) if by_score else probabilities
    if n_classes == 2:
        expected["detection_rate"] = metrics.recall_score(y, predicted)
        expected["false_positive_rate"] = predicted[y == 0].mean()
        expected["auc"] = metrics.roc_auc_score(y, ranking.reshape(len(y), -1)[:, -1])
    else:
        expected["auc"] = metrics.roc_auc_score(np.eye(3)[y], ranking)
    assert {name: record[name] for name in expected} == pytest.approx(expected)
    assert record["n_nodes"] > 0
    for position, member in enumerate(record.get("front", ())):
        assert member["test_error"] == pytest.approx(1 - estimator.select(position).score(X, y))


def test_formulas_use_the_columns_names_though_the_estimator_gets_an_array():
    path = "gpcore.VicinalGPClassifier"
    record = perform(series(path, METHODS[path]), make_split(make_data(), "normalised"), (0, 0))
    assert re.search("dose|age|ward=", record["formula"])
    assert not re.search(r"x\d", record["formula"])
    assert record["formula"] in [member["formula"] for member in record["front"]]


@pytest.mark.parametrize("run", range(3))
def test_the_formula_of_each_member_gives_its_test_error(run):
    path, split = "gpcore.VicinalGPClassifier", make_split(make_data(), "normalised")
    record = perform(series(path, METHODS[path]), split, (0, run))
    X, y = split.X_scored[split.places["test"]], split.y_scored[split.places["test"]]
    assert len(record["front"]) > 1
    for member in record["front"]:
        tree = parse(member["formula"], lambda name: split.names.index(name.column))
        assert np.mean(evaluate(tree, X) != y) == pytest.approx(member["test_error"])


def test_a_split_is_an_exact_partition_with_each_distinct_row_scored_once():
    data = make_data()
    train, test = divide(data)
    assert (len(train), sorted([*train, *test])) == (100, list(range(201)))
    split = make_split(data, "raw")
    assert len(split.X_scored) == len(data.X.assign(y=data.y).drop_duplicates()) < 100
    X, y = rows(split, "test")
    counts = X.assign(y=y).value_counts(dropna=False).sort_index()
    assert counts.equals(data.X.assign(y=data.y).iloc[test].value_counts(dropna=False).sort_index())


def test_normalising_sees_only_the_training_rows_and_does_not_centre():
    data = make_data()
    before = make_split(data, "normalised").X_train
    data.X.loc[divide(data)[1], ["dose", "age"]] = 1e6
    assert np.array_equal(make_split(data, "normalised").X_train, before)
    assert before[:, 0].std() == pytest.approx(1, abs=1e-3)
    assert before[:, 0].min() > 5


def test_the_training_error_of_a_large_set_comes_from_a_sample(monkeypatch):
    monkeypatch.setattr(splits, "MOST_TRAINING_ROWS_SCORED", 30)
    split = make_split(make_data(), "raw")
    assert (split.weights["train"].sum(), len(split.X_train), len(split.train_rows)) == (
        30,
        100,
        100,
    )


@pytest.mark.parametrize("path", METHODS)
def test_a_class_that_training_never_saw_counts_as_missed(path):
    data = make_data(3)
    train, _ = divide(data)
    data.y[train[data.y[train] == 1]] = 0
    record = perform(series(path, METHODS[path]), make_split(data, "standardised"), (0, 0))
    assert 0.2 < record["balanced_accuracy"] <= 2 / 3
    assert record["log_loss"] > 5


def test_a_two_class_method_takes_one_class_against_the_rest():
    pytest.importorskip("gplearn")
    method = series("gplearn.genetic.SymbolicClassifier", {"population_size": 20, "generations": 1})
    split = make_split(make_data(3), "standardised")
    programs = [part._program for part in fit(method, split, (0, 0))[0].estimators_]
    assert len(programs) == 3
    assert perform(method, split, (0, 0))["n_nodes"] == sum(p.length_ for p in programs)


def test_every_unset_random_state_gets_the_runs_seed():
    folds = {"estimator": "sklearn.model_selection.KFold", "params": {"shuffle": True}}
    tree = TREE | {"params": {"class_weight": {"0": 2}}}
    params = {"estimator": tree, "param_distributions": {}, "cv": folds, "random_state": 1}
    search = build_for_run("sklearn.model_selection.RandomizedSearchCV", params, 7, 2)
    assert (search.random_state, search.estimator.random_state, search.cv.random_state) == (1, 7, 7)
    assert search.estimator.class_weight == {0: 2}


@pytest.mark.parametrize("splitter", ["StratifiedShuffleSplit", "RepeatedKFold"])
def test_a_random_splitter_gets_the_runs_seed(splitter):
    params = {"cv": {"estimator": f"sklearn.model_selection.{splitter}"}}
    built = build_for_run("sklearn.linear_model.LogisticRegressionCV", params, 7, 2)
    assert built.cv.random_state == 7


def test_file_order_changes_the_order_of_the_training_rows_and_not_which_they_are():
    data = make_data()
    train, _ = divide(data)
    expected = data.X.iloc[np.sort(train)].reset_index(drop=True)
    assert make_split(data, "raw", "file").X_train.equals(expected)
    assert not make_split(data, "raw").X_train.equals(expected)


@pytest.mark.filterwarnings("ignore:The training rows speak against")
@pytest.mark.parametrize(
    "params",
    [
        {"form": "points", "record_history": True},
        {"formula": "score = 0.5*dose - 5.8\npredict 0 if score > 0"},
        {"formula": "1 if dose > 11\n2 if age > 12\npredict 1 if points >= 3"},
    ],
)
def test_points_and_written_models_are_scored_as_they_predict(params):
    one, split = series("gpcore.GPClassifier", params, "raw"), make_split(make_data(), "raw")
    record, (estimator, _) = perform(one, split, (0, 0)), fit(one, split, (0, 0))
    X, y = rows(split, "test")
    assert record["test_errors"] == (estimator.predict(X) != y).sum()
    assert record["auc"] == pytest.approx(metrics.roc_auc_score(y, estimator.decision_function(X)))
    for row, member in enumerate(record["front"]):
        assert member["test_errors"] == (estimator.select(row).predict(X) != y).sum()
