"""Inputs and actions that break other GP tools, on every estimator."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import gpcore
from gpcore.estimators.budget import SECONDS_BETWEEN_WAKINGS
from tests.estimators.helpers import ENDLESS, SMALL, customers, every_estimator, numbers, small


def exported_predictions(estimator, X):
    namespace = {}
    exec(estimator.export("python"), namespace)
    return list(namespace["predict"](X.to_dict("records")))


@every_estimator
@pytest.mark.parametrize(
    "columns",
    [
        ["N", "E", "lambda", "net income (%)", "größe", 'a"b', "x); DROP TABLE t"],
        [f"x{number}" for number in range(12, 0, -1)],
    ],
)
def test_awkward_names_fit_and_export(name, columns):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, len(columns))), columns=columns)
    fitted = small(name).fit(X, X.iloc[:, 0] + X.iloc[:, -1] > 0)
    assert list(fitted.feature_names_in_) == columns
    rows = pd.concat([X, -X, X * 0, X * 1e-7])
    assert exported_predictions(fitted, rows) == fitted.predict(rows).tolist()


@every_estimator
@pytest.mark.parametrize(("low", "high"), [(1e30, 2e30), (1e-6, 2e-6), (1e9, 1e9 + 1)])
def test_extreme_magnitudes(name, low, high):
    X, y = numbers()
    X[:, 0] = np.where(y, high, low)
    X[:, 1:] = low + (high - low) * X[::-1, 1:]
    fitted = small(name).fit(X, y)
    assert np.isfinite(fitted.predict_proba(X)).all()
    assert np.isfinite(fitted.front_["risk"]).all()
    if name == "GPClassifier":
        assert fitted.score(X, y) == 1


@every_estimator
def test_fifty_seeds_on_eight_rows_with_a_constant_column(name):
    X, y = numbers(8)
    X[:, 2] = 7
    for seed in range(50):
        assert np.isfinite(small(name, random_state=seed).fit(X, y).predict_proba(X)).all()


@every_estimator
def test_nothing_but_constant_columns(name):
    X, y = np.ones((10, 2)), np.arange(10) % 2
    assert small(name).fit(X, y).predict_proba(X) == pytest.approx(0.5, abs=0.1)


@every_estimator
@pytest.mark.parametrize("pair", [("no", "yes"), (False, True), (-1, 1), (2, 4), (1.0, 3.0)])
def test_the_same_labels_come_back(name, pair, tmp_path):
    X, y = numbers()
    expected = [pair[index] for index in small(name).fit(X, y).predict(X)]
    fitted = small(name).fit(X, [pair[index] for index in y])
    fitted.save(tmp_path / "model.json")
    for estimator in (fitted, gpcore.load(tmp_path / "model.json")):
        assert repr(estimator.predict(X).tolist()) == repr(expected)


@every_estimator
def test_one_class_is_refused(name):
    with pytest.raises(ValueError, match="y has only one class, 'yes'"):
        small(name).fit(numbers()[0], ["yes"] * 80)


@pytest.mark.parametrize("name", ["VicinalGPClassifier", "GPClassifier"])
def test_balanced_weights_find_one_percent_of_positives(name):
    X = np.random.default_rng(0).normal(size=(8000, 4))
    y = X[:, 0] + X[:, 1] + X[:, 3] / 2 > 3.5
    assert 0.005 < y.mean() < 0.015
    fitted = small(name, class_weight="balanced").fit(X[:3000, :3], y[:3000])
    assert balanced_accuracy_score(y[3000:], fitted.predict(X[3000:, :3])) > 0.9


@every_estimator
def test_reordered_or_absent_columns_are_refused(name):
    X, y = customers()
    fitted = small(name).fit(X, y)
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(X[X.columns[::-1]])
    with pytest.raises(ValueError, match="missing:\n- calls"):
        fitted.predict(X.drop(columns="calls"))


def discount(fitted, column=None):
    """The factor on the score of a row that lacks that column, or all of them."""
    features, (scorer,) = fitted.model_.encoding.features, fitted.model_.scorers
    factors = {features[own.flag].column: own.factor for own in scorer.discounts}
    return np.prod([*factors.values()]) if column is None else factors.get(column, 1)


@every_estimator
@pytest.mark.filterwarnings("ignore:Column 'plan'")
def test_missing_cells_and_unseen_categories(name):
    X, y = customers()
    fitted = small(name).fit(X, y)
    assert fitted.score(X, y) > 0.9
    unseen, missing = X.assign(plan="gold"), X.assign(plan=None)
    factor = discount(fitted, X.columns.get_loc("plan"))
    assert (factor < 1) == (name == "GPClassifier")
    assert fitted.decision_function(missing) == pytest.approx(
        factor * fitted.decision_function(unseen)
    )
    for rows in (X, unseen, missing):
        assert exported_predictions(fitted, rows) == fitted.predict(rows).tolist()


@every_estimator
def test_a_number_missing_only_at_prediction_is_the_median(name):
    X, y = numbers()
    fitted = small(name).fit(X, y)
    scores = fitted.decision_function([[np.nan] * 4, np.median(X, axis=0)])
    assert scores[0] == pytest.approx(discount(fitted) * scores[1], rel=1e-12)


@every_estimator
@pytest.mark.parametrize("classes", [2, 3])
def test_one_seed_gives_one_model_for_any_number_of_jobs(name, classes):
    X, y = numbers(classes=classes)
    assert small(name, n_jobs=1).fit(X, y).model_ == small(name, n_jobs=2).fit(X, y).model_


NEW_PROCESS = """
import json, pickle, sys
import gpcore, sklearn
with open(sys.argv[1] + "/all.pickle", "rb") as file:
    X, y, estimators = pickle.load(file)
results = {}
for name, pickled in estimators.items():
    loaded = gpcore.load(f"{sys.argv[1]}/{name}.json")
    copies = pickled, loaded, sklearn.clone(loaded).fit(X, y)
    results[name] = [copy.predict_proba(X).tolist() for copy in copies]
print(json.dumps(results))
"""


def test_a_new_process_unpickles_loads_and_refits_the_same_model(tmp_path):
    X, y = customers()
    y[X["age"] > 45] = "moves"
    fitted = {name: small(name).fit(X, y) for name in SMALL}
    for name, estimator in fitted.items():
        estimator.save(tmp_path / f"{name}.json")
    (tmp_path / "all.pickle").write_bytes(pickle.dumps((X, y, fitted)))
    output = subprocess.check_output([sys.executable, "-c", NEW_PROCESS, tmp_path])
    assert json.loads(output) == {
        name: [estimator.predict_proba(X).tolist()] * 3 for name, estimator in fitted.items()
    }


@every_estimator
def test_a_pickle_holds_no_training_rows(name):
    X, y = numbers(1000)
    fitted = small(name).fit(X, y)
    content = pickle.dumps(fitted)
    cells = [*X.ravel(), *fitted.model_.encoding.transform(X).ravel()]
    assert not any(cell.tobytes() in content for cell in cells if cell)  # a flag is all zeros
    assert pickle.loads(content).select(0).model_ == fitted.select(0).model_


@every_estimator
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_every_thread_and_the_next_fit_works(name, n_jobs, interruptible):
    X, y = numbers(300, classes=3)
    reports = []

    def interrupt_once(done):
        reports.append(done)
        if len(reports) == 2:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(5 * SECONDS_BETWEEN_WAKINGS)  # holds up every search, however short

    estimator = small(name, n_jobs=n_jobs).fit(X, y)
    before, params = estimator.model_, estimator.get_params()
    with pytest.raises(KeyboardInterrupt):
        estimator.set_params(verbose=interrupt_once, **ENDLESS.get(name, {})).fit(X[:, :2], y)
    assert reports[-1] < 0.5
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("gpcore")]
    assert (estimator.model_, estimator.n_features_in_) == (before, 4)
    assert estimator.set_params(**params).fit(X, y).model_ == before


@every_estimator
def test_a_time_limit_ends_a_fit_on_a_million_rows(name):
    X, y = numbers(1_000_000)
    fitted = getattr(gpcore, name)(max_time=1, random_state=0, **ENDLESS.get(name, {})).fit(X, y)
    assert fitted.score(X[:5000], y[:5000]) > 0.6


@every_estimator
def test_a_limit_that_has_already_passed_still_gives_a_model(name):
    X, y = numbers(classes=3)
    fitted = small(name, max_time=1e-9, **ENDLESS.get(name, {})).fit(X, y)
    assert fitted.predict_proba(X).sum(axis=1) == pytest.approx(1)


@every_estimator
@pytest.mark.parametrize("cap", [2, 15])
def test_the_size_cap_holds_on_random_labels(name, cap):
    X, y = numbers(200)
    fitted = small(name, max_nodes=cap).fit(X, np.random.default_rng(1).permutation(y))
    models = [fitted, *map(fitted.select, fitted.front_.index)]
    assert max(rule.n_nodes for m in models for rule in m.model_.scorers[0].rules) <= cap


@pytest.mark.parametrize("name", ENDLESS)
def test_memory_stays_flat_with_ten_times_the_evaluations(name):
    X, y = numbers(200)
    (budget,) = ENDLESS[name]
    small(name).fit(X, y)  # imports and compilation are not the fit's memory

    def peak(factor):
        tracemalloc.start()
        try:
            # Storage follows the largest tree up to the cap, so use a cap that is soon reached.
            small(name, max_nodes=31, **{budget: SMALL[name][budget] * factor}).fit(X, y)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(100) < 3 * peak(10)  # scratch arrays may double once as trees fill the cap
