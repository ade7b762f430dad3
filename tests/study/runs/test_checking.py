import pytest

from gpcore.study.errors import StudyError
from gpcore.study.plan import Plan
from gpcore.study.runs.building import build
from gpcore.study.runs.checking import check_method
from gpcore.study.settings.config import find_study
from gpcore.study.settings.study_file import load_study

SEARCH = "sklearn.model_selection.GridSearchCV"
PIPELINE = "sklearn.pipeline.Pipeline"
SVC = {"estimator": "sklearn.svm.SVC"}


@pytest.mark.parametrize(
    ("path", "params", "message"),
    [
        ("sklearn.svm.SVM", {}, "Did you mean 'sklearn.svm.SV"),
        ("sklearn.trees.DecisionTreeClassifier", {}, "Did you mean 'sklearn.tree'"),
        ("sklearn.svm.SVR", {}, "is a regressor"),
        ("sklearn.preprocessing.StandardScaler", {}, "not a scikit-learn classifier"),
        ("sklearn.svm.SVC", {"C": -1}, "'C' parameter of SVC must be"),
        ("gpcore.VicinalGPClassifier", {"sigma": 1}, "Did you mean 'sigma2'"),
        (SEARCH, {"estimator": SVC | {"params": {"gama": 1}}}, "Did you mean 'gamma'"),
        (SEARCH, {"estimator": SVC | {"param": {}}}, "Did you mean 'params'"),
        (SEARCH, {"estimator": SVC}, "param_grid"),
        (PIPELINE, {"steps": [["svm", SVC]], "smv__C": 2}, "Invalid parameter 'smv'"),
    ],
)
def test_a_mistake_in_a_method_is_named(path, params, message):
    with pytest.raises(StudyError, match=message):
        check_method("mine", path, params)


def test_a_parameter_may_reach_into_a_step_of_a_pipeline():
    params = {"steps": [["svm", SVC]], "svm__C": 2}
    check_method("mine", PIPELINE, params)
    assert build(PIPELINE, params)["svm"].C == 2


@pytest.mark.parametrize("name", ["quick", "vrm", "pgpc", "contest"])
def test_the_shipped_methods_pass(name):
    if name == "contest":
        for package in ("gplearn", "imodels", "interpret"):
            pytest.importorskip(package)
    plan = Plan(name, load_study(find_study(name)))
    variants = [own for own in plan.variants if not own.series.environment]
    assert variants
    for variant in variants:
        check_method(variant.method, variant.series.estimator, variant.series.params)
