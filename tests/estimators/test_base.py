"""What every estimator inherits: probabilities, weights, the front, progress and files."""

import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import softmax
from sklearn.exceptions import NotFittedError

import gpcore
from tests.estimators.helpers import customers, every_estimator, numbers, small


@every_estimator
def test_probabilities_rise_with_the_score_and_beat_a_coin(name):
    fitted = small(name).fit(*numbers(200))
    X, y = numbers(1000, seed=1)
    scores, probabilities = fitted.decision_function(X), fitted.predict_proba(X)
    assert (np.diff(probabilities[scores.argsort(), 1]) >= 0).all()
    assert (probabilities.argmax(axis=1) == fitted.predict(X)).all()
    assert -np.log(probabilities[np.arange(len(y)), y]).mean() < 0.6


@every_estimator
def test_three_classes(name):
    y = np.arange(150) % 3
    X = np.eye(3)[y] + np.random.default_rng(0).normal(scale=0.1, size=(150, 3))
    labels = np.array(["c", "a", "b"])[y]
    fitted = small(name).fit(X, labels)
    assert fitted.score(X, labels) > 0.9
    assert (fitted.classes_[fitted.predict_proba(X).argmax(axis=1)] == fitted.predict(X)).all()


@every_estimator
def test_rows_of_zero_weight_leave_no_trace(name):
    X, y = numbers(90, classes=3)
    kept = (y != 1) & (np.arange(90) % 4 > 0)
    weighted = small(name).fit(np.where(kept[:, None], X, np.inf), y, sample_weight=kept)
    assert weighted.classes_.tolist() == [0, 1, 2]
    assert set(weighted.predict(X)) == {0, 2}
    probabilities = weighted.predict_proba(X)
    assert not probabilities[:, 1].any()
    assert softmax(weighted.decision_function(X), axis=1) == pytest.approx(probabilities)
    assert weighted.model_ == small(name).fit(X[kept], y[kept]).model_


@every_estimator
def test_weights_decide_between_contradictory_rows(name):
    X, y = np.tile([[-1.0], [-1.0], [1.0], [1.0]], (30, 1)), np.tile([0, 1], 60)
    agrees = (X[:, 0] > 0) == y
    for heavy, expected in ((agrees, [0, 1]), (~agrees, [1, 0])):
        fitted = small(name).fit(X, y, sample_weight=np.where(heavy, 20, 1))
        assert fitted.predict([[-1], [1]]).tolist() == expected


@every_estimator
def test_only_the_chosen_primitives_are_used(name):
    fitted = small(name, primitives=["add", "sub", "mul"]).fit(*numbers(200))
    nodes = {node for member in fitted._members for node in member.rule.tree.postfix}
    assert {node for node in nodes if isinstance(node, str)} <= {"add", "sub", "mul"}


@every_estimator
@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"primitives": ["add", "tan"]}, "Unknown primitive 'tan'. Choose from add, sub"),
        ({"primitives": []}, "primitives is empty"),
        ({"primitives": "add"}, "'primitives' parameter"),
        ({"max_nodes": 10_001}, "'max_nodes' parameter"),
        ({"max_time": 0}, "'max_time' parameter"),
        ({"n_jobs": 0}, "'n_jobs' parameter"),
        ({"class_weight": "even"}, "'class_weight' parameter"),
    ],
)
def test_a_bad_parameter_is_named(name, params, message):
    with pytest.raises(ValueError, match=message):
        small(name, **params).fit(*numbers())


@every_estimator
def test_select_gives_a_copy_of_the_listed_size(name):
    fitted = small(name).fit(*numbers(200))
    before, front = fitted.model_, fitted.front_
    assert list(front.columns) == ["size", "risk", "formula", *["form"] * (name == "GPClassifier")]
    assert [fitted.select(row).n_nodes_ for row in front.index] == front["size"].tolist()
    assert fitted.model_ is before
    with pytest.raises(IndexError, match=f"front_ has rows 0 to {len(front) - 1}"):
        fitted.select(len(front))


@every_estimator
@pytest.mark.parametrize("classes", [2, 3])
def test_the_plot_shows_every_row_of_the_front(name, classes):
    X, y = numbers(classes=classes)
    fitted = small(name).fit(X, np.array([r"$\oops$", "_b", "c"])[y])
    ax = fitted.plot_front(Figure().subplots())
    ax.figure.draw_without_rendering()
    drawn = np.concatenate([line.get_xydata() for line in ax.lines])
    assert sorted(drawn.tolist()) == sorted(fitted.front_[["size", "risk"]].to_numpy().tolist())


@every_estimator
def test_progress_rises_to_one_and_changes_nothing(name, capsys):
    X, y = numbers(classes=3)
    reports = []
    watched = small(name, verbose=reports.append, n_jobs=2).fit(X, y)
    assert reports == sorted(reports)
    assert 0 < reports[-2] < reports[-1] == 1
    capsys.readouterr()
    assert small(name).fit(X, y).model_ == watched.model_
    assert capsys.readouterr() == ("", "")
    small(name, verbose=1).fit(X, y)
    out, err = capsys.readouterr()
    assert not out
    assert f"{name}: 100% after" in err


@every_estimator
def test_load_restores_the_class_parameters_and_exports(name, tmp_path):
    X, y = customers()
    fitted = small(name, class_weight={"stays": 2.0}, max_nodes=np.int64(40)).fit(X, y)
    fitted.save(tmp_path / "model.json")
    loaded = gpcore.load(tmp_path / "model.json")
    assert type(loaded) is type(fitted)
    assert loaded.get_params() == fitted.get_params()
    assert (loaded.model_, loaded.n_nodes_) == (fitted.model_, fitted.n_nodes_)
    assert loaded.export("sql") == fitted.export("sql")
    with pytest.raises(AttributeError, match="no front"):
        loaded.select(0)


def test_parameters_that_json_cannot_hold_load_as_defaults(tmp_path):
    unsaved = {"verbose": abs, "random_state": np.random.RandomState(0), "max_time": np.inf}
    fitted = small("VicinalGPClassifier", class_weight={0: 1, 1: 3}, **unsaved).fit(*numbers())
    fitted.save(tmp_path / "model.json")
    params = gpcore.load(tmp_path / "model.json").get_params()
    assert [params[key] for key in ("class_weight", *unsaved)] == [{0: 1, 1: 3}, 0, None, None]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("VicinalGPClassifier", "load", "estimator that this gpcore lacks: 'load'"),
        ("jump_out", "jump_in", "cannot take.*jump_in"),
    ],
)
def test_a_file_from_another_estimator_is_refused(old, new, message, tmp_path):
    path = tmp_path / "model.json"
    small("VicinalGPClassifier").fit(*numbers()).save(path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        gpcore.load(path)


def test_a_loaded_model_never_mixes_up_columns_named_like_an_array(tmp_path):
    X, y = numbers()
    frame = pd.DataFrame(X).add_prefix("x")
    fitted = small("VicinalGPClassifier").fit(frame, y)
    fitted.save(tmp_path / "model.json")
    loaded = gpcore.load(tmp_path / "model.json")
    with warnings.catch_warnings(action="error"):
        for table in (X, frame, frame[frame.columns[::-1]]):
            assert (loaded.predict(table) == fitted.predict(frame)).all()


def test_prediction_is_the_same_in_blocks_and_takes_no_rows(monkeypatch):
    X, y = customers()
    fitted = small("VicinalGPClassifier").fit(X, y)
    whole = fitted.predict_proba(X)
    monkeypatch.setattr("gpcore.estimators.prediction.PREDICTION_BLOCK", 7)
    assert (fitted.predict_proba(X) == whole).all()
    assert fitted.predict_proba(X[:0]).shape == (0, 2)


def test_an_unfitted_estimator_says_so(tmp_path):
    estimator = gpcore.VicinalGPClassifier()
    for call in (estimator.export, estimator.plot_front, lambda: estimator.save(tmp_path / "m")):
        with pytest.raises(NotFittedError):
            call()
