"""A rival in a Python of its own, which has numpy and a package that this one lacks."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpcore.study.errors import StudyError
from gpcore.study.results.rerun import rerun
from gpcore.study.results.tables import read_study, read_table
from tests.study.folders import forget_code, left_to_do, plan_of, run_here, tables, write_module
from tests.study.rivals import RIVAL, make_environment

pytestmark = pytest.mark.usefixtures("folder")

METHOD = {"estimator": "rival.Stump", "environment": "env/bin/python"}


@pytest.fixture(autouse=True)
def packages(folder):
    forget_code()
    return make_environment(folder / "env")


@pytest.mark.parametrize("keys", [{}, {"sweep": {"column": [0, 1]}, "tune": "column"}])
def test_it_gives_what_the_same_class_gives_in_gpcores_environment(keys):
    for name in ("gpcore", "sklearn"):
        assert subprocess.run(["env/bin/python", "-c", f"import {name}"], env={}).returncode
    write_module(RIVAL)
    plan = plan_of(methods={"there": METHOD | keys, "here": {"estimator": "mine.Stump"} | keys})
    runs = run_here(plan)
    differing = ["run_id", "method", "variant", "estimator", "fit_seconds"]
    there, here = (
        runs[runs["method"] == name].drop(columns=differing).reset_index(drop=True)
        for name in ("there", "here")
    )
    assert there.equals(here)
    assert there[["formula", "n_nodes", "auc"]].notna().all(axis=None)
    assert there["formula"].nunique() == len(there)  # each run's seed reached it
    assert read_table(plan.results / "history.parquet")["test_error"].count() == len(runs)
    assert read_study(plan.results)["provenance"]["environments"]["there"]["rival"] == "1.0"
    assert not any(one.differences for one in rerun(runs["run_id"][0]).runs)


def test_a_raw_table_reaches_it_with_its_categories():
    here = {"estimator": "sklearn.ensemble.HistGradientBoostingClassifier", "input": "raw"}
    here["params"] = {"min_samples_leaf": 2, "max_iter": 5}
    there = here | {"environment": sys.executable}
    runs = run_here(plan_of(methods={"here": here, "there": there}, runs=1))
    losses = runs.groupby("method")["log_loss"].agg(list)
    assert losses["here"] == losses["there"]


def test_its_runs_follow_its_packages_and_the_users_wrapper(packages):
    Path("wrapper.py").write_text("from rival import Stump\n")
    methods = {"rival": METHOD | {"estimator": "wrapper.Stump"}}
    run_here(plan_of(methods=methods))
    assert left_to_do(plan_of(methods=methods)) == 0
    Path("wrapper.py").write_text("from rival import Stump\nStump.n_nodes_ = 1\n")
    forget_code()
    assert left_to_do(plan_of(methods=methods)) == 4
    run_here(plan_of(methods=methods))
    (packages / "rival-1.0.dist-info" / "METADATA").write_text("Name: rival\nVersion: 1.1\n")
    forget_code()
    assert left_to_do(plan_of(methods=methods)) == 4


def test_its_errors_and_crashes_are_failed_runs_and_its_children_are_timed():
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    acts = ["1 / 0", "os._exit(3)", f"subprocess.run([sys.executable, '-c', {spin!r}])"]
    methods = {"rival": METHOD | {"sweep": {"act": acts}}}
    runs = run_here(plan_of(methods=methods, splits=1, runs=1, failures="record"))
    assert runs["failure"][0] == "ZeroDivisionError: division by zero"
    assert runs["failure"][1].endswith("env/bin/python ended with status 3.")
    assert runs["fit_seconds"][2] >= 0.3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"environment": "env/bin/pyton"}, "no conda file or Python 'env/bin/pyton'"),
        ({"environment": "own.csv"}, "neither a conda file .* nor a Python"),
        ({"estimator": "absent.Stump"}, "No module named 'absent'"),
        ({"params": {"colum": 1}}, "unexpected keyword argument 'colum'"),
    ],
)
def test_a_mistake_stops_the_study_before_any_run(change, message):
    with pytest.raises(StudyError, match=message):
        plan_of(methods={"rival": METHOD | change})


def test_an_environment_without_numpy_is_named(packages):
    (packages / "numpy").unlink()
    with pytest.raises(StudyError, match="Does it have numpy"):
        plan_of(methods={"rival": METHOD})


@pytest.mark.parametrize("keys", [{}, {"sweep": {"unused": [0, 1]}, "tune": "unused"}])
def test_a_method_that_draws_from_the_global_streams_follows_the_runs_seed(keys):
    write_module("""
        import random
        import numpy as np
        from sklearn.base import BaseEstimator

        class Careless(BaseEstimator):
            def __init__(self, unused=0):
                self.unused = unused

            def fit(self, X, y):
                return self

            def predict(self, X):
                return np.random.randint(2, size=len(X)) ^ random.choices([0, 1], k=len(X))
    """)
    here = {"estimator": "mine.Careless"} | keys
    plan = plan_of(methods={"here": here, "there": here | {"environment": sys.executable}})
    runs = run_here(plan)
    errors = runs.groupby("method", observed=True)["test_error"].agg(list)
    assert errors["here"] == errors["there"]
    assert len(set(errors["here"])) > 1
    first = tables(plan.results)
    shutil.rmtree("data")
    run_here(plan)
    assert tables(plan.results) == first
