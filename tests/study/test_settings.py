import subprocess
import sys
from pathlib import Path

import pytest

from gpcore.study.errors import StudyError
from gpcore.study.plan import Plan
from gpcore.study.runs.checking import check_method
from gpcore.study.settings.config import find_study, read_config
from gpcore.study.settings.study_file import load_study
from tests.study.folders import OWN, TREE, plan_of, write_study

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"split": 3}, "Unknown key 'split' .* Did you mean 'splits'"),
        ({"runs": 0}, "under runs: 0 is less than the minimum"),
        ({"datasets": ["wbdc"]}, "Unknown data set 'wbdc' .* Did you mean 'w"),
        ({"datasets": ["wbc", "wbc"]}, "'wbc' twice"),
        ({"datasets": [OWN | {"path": "absent.csv"}]}, "no data file 'absent.csv'"),
        ({"datasets": [OWN | {"name": "../up"}]}, "'../up' is not a name"),
        ({"datasets": [{"name": "a", "path": "own.csv", "taget": "y"}]}, "Did you mean 'target'"),
        ({"methods": {"a; rm x": TREE}}, "'a; rm x' is not a name"),
        ({"methods": {"tree": {"estimater": "a.B"}}}, "methods.tree. Did you mean 'estimator'"),
        ({"methods": {"tree": {"estimator": "SVC"}}}, "'SVC' is not an import path"),
        ({"methods": {"tree": TREE | {"input": "normalized"}}}, "Did you mean 'normalised'"),
        ({"methods": {"tree": TREE | {"tune": "max_depth"}}}, "needs a sweep"),
        ({"methods": {"tree": TREE | {"sweep": {"max_features": [1]}}}}, "both sweep and params"),
        ({"methods": {"tree": TREE | {"overrides": {"kdd": {}}}}}, "Did you mean 'kdd99'"),
        ({"comparisons": [["tree", "tre"]]}, "Unknown method 'tre'"),
        ({"comparisons": [["tree", "tree[max_depth=2]"]]}, "Unknown method 'tree\\["),
        ({"datasets": [{"glob": "*.tsv", "target": "y"}]}, "No file matches"),
        ({"datasets": [{"glob": "*.csv", "target": "y", "name": "a"}]}, "goes with `glob`"),
        ({"datasets": [OWN | {"test": "own.csv", "split": 0.2}]}, "both `test` and `split`"),
        ({"splitter": {"estimator": "sklearn.model_selection.KFolds"}}, "mean '.*KFold'"),
        ({"splitter": TREE}, "not a scikit-learn splitter"),
        ({"metrics": ["f1_makro"]}, "Did you mean 'f1_macro'"),
        ({"metrics": ["absent.cost"]}, "needs absent.py in the working folder"),
        ({"metrics": ["sklearn.metrics.cost"]}, "Correct the metric sklearn.metrics.cost"),
        ({"metrics": ["test_eror"]}, "Did you mean 'test_error'"),
        ({"report": {"contst": {}}}, "Did you mean 'contest'"),
        ({"report": {"contest": {"method": "tre"}}}, "Did you mean 'tree'"),
    ],
)
def test_a_mistake_in_a_study_is_named(keys, message):
    with pytest.raises(StudyError, match=message):
        plan_of(**keys)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"runs: 1\nruns: 2\n", "Line 2 .* repeats a key"),
        (b"runs: [1\n", "is not valid"),
        (b"title: caf\xe9\n", "not UTF-8"),
        (b"", "not of type 'object'"),
    ],
)
def test_a_file_that_is_no_study_is_refused(content, message):
    Path("bad.yaml").write_bytes(content)
    with pytest.raises(StudyError, match=message):
        load_study(Path("bad.yaml"))


def test_scientific_notation_is_a_number():
    method = "{estimator: sklearn.svm.SVC, sweep: {C: [1e-3, 1E2]}}"
    Path("svm.yaml").write_text(f"datasets: [wbc]\nmethods:\n  svm: {method}\n")
    assert load_study(find_study("svm.yaml"))["methods"]["svm"]["sweep"] == {"C": [0.001, 100]}


def test_an_unknown_study_or_setting_gets_a_suggestion():
    with pytest.raises(StudyError, match="Did you mean 'quick'"):
        find_study("quik")
    with pytest.raises(StudyError, match=r"in --config\. Did you mean 'datasets'"):
        read_config({"dataset": "wbc"})


@pytest.mark.parametrize(("runs", "expected"), [(3, [3, 3, 2]), (50, [50, 40, 2])])
def test_fewer_runs_cap_every_method_and_more_raise_only_the_study(runs, expected):
    methods = {"usual": TREE, "many": TREE | {"runs": 40}, "few": TREE | {"runs": 2}}
    study = load_study(write_study(runs=30, methods=methods), runs=runs)
    assert [method["runs"] for method in study["methods"].values()] == expected


def test_choosing_data_sets_drops_the_methods_left_with_none():
    methods = {"usual": TREE, "special": TREE | {"datasets": ["heart"]}}
    path = write_study(methods=methods, comparisons=[["usual", "special"]])
    study = load_study(path, datasets="wbc, ripley")
    assert {name: m["datasets"] for name, m in study["methods"].items()} == {
        "usual": ["wbc", "ripley"]
    }
    assert (study["comparisons"], study["files"]) == ([], {})


def test_the_shipped_studies_are_planned_without_a_numerical_library():
    script = """
import sys
import gpcore.pipeline.studies
from gpcore.pipeline.jobs import blocks_of
from gpcore.study.plan import Plan
from gpcore.study.settings.config import find_study
from gpcore.study.settings.study_file import load_study
for name in ("quick", "vrm", "pgpc"):
    assert blocks_of(Plan(name, load_study(find_study(name))), 2)[1]
print(*{"numpy", "pandas", "numba", "sklearn", "pyarrow"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_example_in_the_docs_is_a_valid_study():
    page = (Path(__file__).parents[2] / "docs" / "studies.md").read_text(encoding="utf-8")
    Path("example.yaml").write_text(page.split("```yaml\n")[1].split("```")[0])
    variants = Plan("example", load_study(Path("example.yaml"))).variants
    assert len(variants) == 2 * 6
    for variant in variants:
        check_method(variant.method, variant.series.estimator, variant.series.params)
