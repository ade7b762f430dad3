"""`with_threshold`, in the estimators, their files and `gpcore predict`."""

import io
import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gpcore
from gpcore.model.file import save_model
from tests.cli.commands import run
from tests.estimators.helpers import every_estimator, numbers, small
from tests.model.export.printed import value_of

X, y = numbers()
X = pd.DataFrame(X, columns=list("abcd"))


@pytest.fixture(scope="module")
def fitted():
    noisy = np.where(np.arange(len(y)) % 7, y, 1 - y)  # so that some probabilities are middling
    return small("VicinalGPClassifier").fit(X, np.where(noisy, "good", "bad"))


@every_estimator
def test_a_threshold_moves_labels_and_no_probability(name, tmp_path):
    model = small(name).fit(X, y)
    probabilities = model.predict_proba(X)
    threshold = probabilities[:, 1].max()  # which no row is above
    moved = model.with_threshold(min(threshold, 0.999))
    moved.save(tmp_path / "model.json")
    for copy in (moved, gpcore.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(moved))):
        assert (copy.predict(X) == (probabilities[:, 1] > min(threshold, 0.999))).all()
        assert (copy.predict_proba(X) == probabilities).all()
    assert (model.predict(X) == (probabilities[:, 1] > 0.5)).all()
    assert (model.predict(X) != moved.predict(X)).any()


@pytest.mark.parametrize("name", ["VicinalGPClassifier", "CoevolutionGPClassifier"])
@pytest.mark.parametrize(("threshold", "label"), [(1e-300, 1), (1 - 1e-16, 0)])
def test_a_threshold_that_no_probability_can_cross_gives_a_warning(name, threshold, label, recwarn):
    model = small(name).fit(X, y)
    assert set(model.with_threshold(0.49).predict(X)) == {0, 1}
    assert not recwarn
    with pytest.warns(UserWarning, match=f"every row is predicted {label}"):
        assert set(model.with_threshold(threshold).predict(X)) == {label}


def test_select_keeps_it_and_the_front_shows_it(fitted):
    moved = fitted.with_threshold(0.2)
    for row, formula in enumerate(moved.front_.formula):
        chosen = moved.select(row)
        says_good = chosen.predict(X) == "good"
        assert (says_good == (chosen.predict_proba(X)[:, 1] > 0.2)).all()
        assert (value_of(formula, X) == says_good).all()


@pytest.mark.parametrize("classes", [("bad", "good"), ("good", "bad")])
def test_it_speaks_of_the_second_sorted_class_whichever_is_positive(fitted, classes, tmp_path):
    path = tmp_path / "model.json"
    save_model(replace(fitted.model_, classes=classes), path, estimator="GPClassifier", params={})
    model = gpcore.load(path)
    moved = model.with_threshold(0.7)
    wanted = np.where(model.predict_proba(X)[:, 1] > 0.7, "good", "bad")
    assert (moved.predict(X) == wanted).all()
    assert (wanted != model.predict(X)).any()
    assert (moved.predict_proba(X) == model.predict_proba(X)).all()
    moved.save(path)
    assert json.loads(path.read_text())["threshold"] == (0.7 if classes[1] == "good" else 0.3)
    X.to_csv(tmp_path / "rows.csv", index=False)
    printed = pd.read_csv(io.StringIO(run("predict", path, tmp_path / "rows.csv").stdout))
    assert (printed.prediction == wanted).all()


@pytest.mark.parametrize("threshold", [0, 1, 17, -0.1, np.nan, "0.3", None, True])
def test_what_is_no_probability_is_refused(fitted, threshold, tmp_path):
    with pytest.raises(ValueError, match="above 0 and below 1"):
        fitted.with_threshold(threshold)
    fitted.save(path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"threshold": threshold}))
    with pytest.raises(ValueError, match=r"threshold must be|NaN"):
        gpcore.load(path)


def test_more_than_two_classes_are_refused():
    model = small("SubsetGPClassifier").fit(*numbers(classes=3))
    with pytest.raises(ValueError, match="needs two classes, but this model has 3"):
        model.with_threshold(0.3)
