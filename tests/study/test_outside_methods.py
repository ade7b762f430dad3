"""What a class from outside gpcore gets into the tables."""

import json
from pathlib import Path

import pytest

from gpcore.report import write_report
from gpcore.study.errors import StudyError
from gpcore.study.results.stored import StoredModels
from gpcore.study.results.tables import read_table
from tests.study.folders import plan_of, run_here, write_module

pytestmark = pytest.mark.usefixtures("folder")

MINE = """
    import hypothesis
    import numpy as np
    from gpcore import SubsetGPClassifier
    from sklearn.dummy import DummyClassifier

    class Outsider(DummyClassifier):
        def fit(self, X, y):
            self.n_nodes_, self.n_evaluations_, self.formula_ = 7, 300, "a + b > 0"
            self.history_ = {"generation": [1, 2], "evaluations": [100, 200], "diversity": [1, 0.5]}
            return super().fit(X, y)

        def staged_predict(self, X):
            return np.zeros(len(X)), np.ones(len(X))

    class Unreadable(Outsider):
        def fit(self, X, y):
            super().fit(X, y).history_ = {"loss": 0.5}
            return self

    class Same(SubsetGPClassifier):
        pass

    class Contrary(SubsetGPClassifier):
        def predict(self, X):
            return 1 - super().predict(X)
"""
PARAMS = {"generations": 5}


def test_size_cost_formula_history_and_packages_are_recorded():
    write_module(MINE)
    plan = plan_of(methods={"own": {"estimator": "mine.Outsider"}}, splits=1, runs=1)
    (row,) = run_here(plan)[["n_nodes", "evaluations", "formula"]].to_numpy().tolist()
    assert row == [7, 300, "a + b > 0"]
    history = read_table(plan.results / "history.parquet")
    assert history[["step", "evaluations", "diversity"]].to_numpy().tolist() == [
        [1, 100, 1],
        [2, 200, 0.5],
    ]
    assert history["test_error"].sum() == pytest.approx(1)
    study = json.loads((plan.results / "study.json").read_text())
    assert study["inputs"] == {"own": "standardised"}
    assert "hypothesis" in study["provenance"]["packages"]


def test_a_history_that_is_no_table_costs_no_run():
    write_module(MINE)
    with pytest.warns(UserWarning, match="history_ is no table"):
        runs = run_here(plan_of(methods={"own": {"estimator": "mine.Unreadable"}}))
    assert runs["test_error"].notna().all()


def test_a_subclass_gets_its_parents_input_and_is_judged_by_its_own_predictions():
    write_module(MINE)
    paths = ("gpcore.SubsetGPClassifier", "mine.Same", "mine.Contrary")
    runs = run_here(
        plan_of(methods={path: {"estimator": path, "params": PARAMS} for path in paths})
    )
    parent, same, contrary = (runs[runs["method"] == path].reset_index() for path in paths)
    assert same[["formula", "test_error"]].equals(parent[["formula", "test_error"]])
    assert contrary["test_error"].tolist() == pytest.approx(1 - parent["test_error"])
    assert contrary["formula"].isna().all()


@pytest.mark.parametrize("target", ["outcome", "grade"])
def test_a_history_ends_at_the_runs_own_figures(folder, target):
    header, *rows = (folder / "own.csv").read_text().splitlines()
    graded = [f"{header},grade", *(f"{row},{'abc'[n % 3]}" for n, row in enumerate(rows))]
    (folder / "own.csv").write_text("\n".join(graded))
    params = {
        "GPClassifier": {},
        "SubsetGPClassifier": PARAMS,
        "CoevolutionGPClassifier": PARAMS,
        "VicinalGPClassifier": {"sigma2": 0.1, "max_evaluations": 300},
    }
    methods = {
        name: {"estimator": f"gpcore.{name}", "params": own | {"record_history": True}}
        for name, own in params.items()
    }
    data = {"name": "own", "path": "own.csv", "target": target}
    plan = plan_of(datasets=[data], methods=methods, splits=1, runs=1)
    runs, history = run_here(plan), read_table(plan.results / "history.parquet")
    last = history[history["class"].isna()].groupby("run_id", sort=False).last()
    for name in ("train_error", "test_error", "n_nodes", "evaluations"):
        assert last[name].tolist() == pytest.approx(runs[name].tolist()), name


def test_a_subclass_gets_its_parents_figures_and_each_variant_its_label():
    write_module("from gpcore import VicinalGPClassifier\nclass Mine(VicinalGPClassifier): pass")
    method = {"estimator": "mine.Mine", "params": {"max_evaluations": 200}}
    method |= {"sweep": {"sigma2": [0, 0.1]}, "labels": {"sigma2=0": "Plain risk"}}
    plan = plan_of(datasets=["ripley"], methods={"own": method}, splits=1, runs=1)
    run_here(plan)
    write_report(plan.results, "out", StoredModels(plan))
    for name in ("fronts", "boundaries"):
        assert "Plain risk" in Path("out", "figures", f"{name}.svg").read_text()
    header = Path("out/tables/test_error.csv").read_text().splitlines()[0]
    assert header.startswith("Data set,Plain risk,own (sigma2=0.1)")
    with pytest.raises(StudyError, match=r"Did you mean 'sigma2=0\.1'"):
        plan_of(methods={"own": method | {"labels": {"sigma2=0.10": "Vicinal"}}})


@pytest.mark.parametrize("given", ["raw", "standardised"])
def test_a_stored_model_makes_the_errors_that_its_run_recorded(given):
    method = {"estimator": "gpcore.VicinalGPClassifier", "input": given}
    method["params"] = {"sigma2": 0, "max_evaluations": 300}
    plan = plan_of(datasets=["ripley"], methods={"own": method}, splits=2, runs=1)
    run = run_here(plan).iloc[-1]
    predict, X, y = StoredModels(plan)(run["run_id"])
    assert (predict(X) != y).mean() == pytest.approx(run["train_error"])
