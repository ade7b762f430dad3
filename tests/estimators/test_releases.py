"""Model files and pickles that each release wrote, with what it predicted for `rows.csv`."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpcore
from tests.cli.commands import run

FIXTURES = Path(__file__).parent / "fixtures"
RECORDED = {
    path.parent / stem: recorded
    for path in sorted(FIXTURES.glob("*/recorded.json"))
    for stem, recorded in json.loads(path.read_text()).items()
}

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
every_model = pytest.mark.parametrize("stem", RECORDED, ids=lambda s: f"{s.parent.name}/{s.name}")


def rows_for(stem):
    return pd.read_csv(stem.parent / "rows.csv", parse_dates=["joined"])


def assert_as_recorded(estimator, stem):
    recorded = RECORDED[stem]
    assert type(estimator).__name__ == stem.name.partition("-")[0]
    assert estimator.classes_.tolist() == recorded["classes"]
    assert estimator.n_nodes_ == recorded["n_nodes"]
    assert estimator.predict(rows_for(stem)).tolist() == recorded["labels"]
    np.testing.assert_allclose(
        estimator.decision_function(rows_for(stem)), recorded["scores"], rtol=1e-12
    )
    np.testing.assert_allclose(
        estimator.predict_proba(rows_for(stem)), recorded["probabilities"], rtol=1e-12
    )


@every_model
def test_a_model_file_predicts_as_it_did(stem):
    path = stem.with_suffix(".json")
    assert_as_recorded(gpcore.load(path), stem)
    printed = pd.read_csv(io.StringIO(run("predict", path, stem.parent / "rows.csv").stdout))
    assert printed.pop("prediction").tolist() == RECORDED[stem]["labels"]
    np.testing.assert_allclose(printed, RECORDED[stem]["probabilities"], rtol=1e-9)


@every_model
def test_a_pickle_opens_whole(stem, tmp_path):
    estimator, recorded = pickle.loads(stem.with_suffix(".pickle").read_bytes()), RECORDED[stem]
    assert_as_recorded(estimator, stem)
    assert estimator.front_[["size", "risk"]].to_numpy().tolist() == recorded["front"]
    assert estimator.select(0).predict(rows_for(stem)).tolist() == recorded["first_labels"]
    assert len(getattr(estimator, "history_", ())) == recorded["history"]
    if "first_stage" in recorded:
        assert next(estimator.staged_predict(rows_for(stem))).tolist() == recorded["first_stage"]

    from_file = gpcore.load(stem.with_suffix(".json"))
    assert estimator.get_params() == from_file.get_params()
    assert estimator.export("sql") == from_file.export("sql")
    estimator.save(tmp_path / "again.json")
    assert_as_recorded(gpcore.load(tmp_path / "again.json"), stem)


@every_model
def test_an_old_pickle_explains_itself_and_takes_a_cut_off(stem):
    estimator = pickle.loads(stem.with_suffix(".pickle").read_bytes())
    table, scores = estimator.explain(rows_for(stem)), np.array(RECORDED[stem]["scores"])
    if scores.ndim == 1:
        probabilities = np.array(RECORDED[stem]["probabilities"])[:, 1]
        cut = probabilities.mean()
        wanted = probabilities > cut
        assert (
            estimator.with_threshold(cut).predict(rows_for(stem)) == estimator.classes_[1 * wanted]
        ).all()
    else:
        table, scores = table[estimator.classes_[0]], scores[:, 0]
    np.testing.assert_allclose(table.sum(axis=1), scores, atol=1e-9)


def test_a_model_from_the_command_line_with_its_positive_class_first():
    stem = FIXTURES / "version1" / "command"
    recorded = pd.read_csv(stem.parent / "command.csv")
    printed = run("predict", stem.parent / "command.json", stem.parent / "rows.csv").stdout
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed)), recorded, rtol=1e-9)
    estimator = gpcore.load(stem.parent / "command.json")
    assert estimator.predict(rows_for(stem)).tolist() == recorded.prediction.tolist()
    columns = [f"probability_{label}" for label in estimator.classes_]
    np.testing.assert_allclose(
        estimator.predict_proba(rows_for(stem)), recorded[columns], rtol=1e-9
    )
