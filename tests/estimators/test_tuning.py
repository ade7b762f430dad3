import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

from gpcore import VicinalGPClassifier
from gpcore.estimators.budget import Budget
from gpcore.estimators.tuning import cross_validate_parameter, stratified_folds
from tests.estimators.helpers import numbers


def test_folds_are_even_in_each_class_and_keep_a_lone_row_in_training():
    labels = np.repeat([0, 1, 2], [50, 10, 1])
    folds = stratified_folds(labels, np.random.default_rng(0))
    assert np.bincount(folds[:50]).tolist() == [10] * 5
    assert np.bincount(folds[50:60]).tolist() == [2] * 5
    assert folds[60] == -1


@pytest.mark.parametrize(
    ("weights", "errors", "value"),
    [
        (None, [0.75, 0.25], 0),
        ([1] * 15 + [9] * 5, [0.25, 0.75], 1),
        ([1] * 15 + [3] * 5, [0.5, 0.5], 1),
    ],
)
def test_errors_are_weighted_and_a_tie_goes_to_the_larger(weights, errors, value):
    X, y = np.zeros((20, 1)), [0] * 15 + [1] * 5
    estimator = DummyClassifier(strategy="constant")
    choice = cross_validate_parameter(
        estimator, "constant", [1, 0], X, y, seed=0, sample_weight=weights
    )
    assert choice.errors == pytest.approx(errors)
    assert choice.value == value


def test_errors_come_from_held_out_rows():
    X, y = numbers(200)
    y = np.random.default_rng(1).permutation(y)
    choice = cross_validate_parameter(DecisionTreeClassifier(), "max_depth", [None], X, y, seed=0)
    assert choice.errors[0] > 0.35


@pytest.mark.parametrize(("fits", "errors"), [(1, []), (3, [0.5, 0.5])])
def test_out_of_time_only_the_folds_that_every_value_had_count(fits, errors):
    budget, fitted = Budget.start(), []

    class Slow(DummyClassifier):
        def fit(self, X, y):
            fitted.append(self.constant)
            if len(fitted) == fits:
                budget.deadline = -np.inf
            return super().fit(X, y)

    X, y = np.zeros((20, 1)), np.arange(20) % 2
    estimator = Slow(strategy="constant")
    choice = cross_validate_parameter(estimator, "constant", [0, 1], X, y, seed=0, budget=budget)
    assert (len(fitted), choice.errors) == (fits, errors)


@pytest.mark.parametrize(
    ("name", "values"), [("primitives", [["add"], ["mul"]]), ("class_weight", [None, {0: 50}])]
)
def test_any_kind_of_value_can_be_tuned(name, values):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    model = VicinalGPClassifier(0, max_evaluations=200)
    choice = cross_validate_parameter(model, name, values, rows, rows.sum(axis=1) > 0.3, seed=0)
    assert choice.errors[values.index(choice.value)] == min(choice.errors) < 0.15


def test_a_text_column_that_is_empty_in_a_fold_is_still_text():
    notes = pd.Series(["x"] + [None] * 39, dtype=object)
    table = pd.DataFrame({"size": np.arange(40.0), "note": notes})
    model = VicinalGPClassifier(max_evaluations=100, samples_per_row=5, random_state=0)
    assert model.fit(table, table["size"] > 20).score(table, table["size"] > 20) > 0.9


def test_copies_of_a_row_share_its_fold():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(100, 3)).repeat(4, axis=0), random.integers(2, size=100).repeat(4)
    choice = cross_validate_parameter(DecisionTreeClassifier(), "max_depth", [30], X, y, seed=0)
    assert choice.errors[0] > 0.3
