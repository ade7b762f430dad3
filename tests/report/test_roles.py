import pytest

from gpcore.report.roles import check_roles, check_sections
from gpcore.study.errors import StudyError
from gpcore.study.settings.config import find_study
from gpcore.study.settings.study_file import load_study

METHODS = {
    "plain": {"sweep": {}, "tune": None, "params": {"sigma2": "cv"}, "overrides": {}},
    "swept": {"sweep": {"sigma2": [0.1, 1]}, "tune": None},
}


@pytest.mark.parametrize("name", ["quick", "vrm", "pgpc", "contest", "laws"])
def test_the_shipped_studies_name_only_what_they_run(name):
    study = load_study(find_study(name))
    contest, vicinal = (study["report"].get(key, {}) for key in ("contest", "vicinal"))
    grouped = [name for group in contest.get("groups", []) for name in group["datasets"]]
    assert sorted(grouped) in ([], sorted(study["datasets"]))
    assert {*contest.get("held_out", []), *vicinal.get("histograms", [])} <= set(study["datasets"])


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"contest": {"method": "plian"}}, "report.contest.method of s.yaml. Did you mean 'plain'"),
        ({"coevolution": {"archives": ["plain", "swept"]}}, "'swept' must be tuned or have no"),
        ({"vicinal": {"vrm": "swept"}}, "must have `tune: sigma2`"),
        ({"vicinal": {"vrm": "plain"}}, "must set sigma2 to a number above 0"),
        ({"vicinal": {"stages": ["plain"]}}, "must sweep sigma2"),
    ],
)
def test_a_method_that_cannot_play_its_role_is_refused(report, message):
    with pytest.raises(StudyError, match=message):
        check_roles(report, METHODS, "s.yaml")


def check_speed_up(**settings):
    plain = {"estimator": "E", "input": "raw", "params": {}, "sweep": {}, "overrides": {}}
    methods = {"vrm": plain | METHODS["swept"] | {"tune": "sigma2"}, "other": plain | settings}
    check_roles({"vicinal": {"speed_ups": ["other"], "vrm": "vrm"}}, methods, "s.yaml")


@pytest.mark.parametrize(
    ("good", "fault", "message"),
    [
        ({"params": {"sigma2": 0.1}}, {"params": {}}, "must set sigma2"),
        ({"params": {"sigma2": 0.1}}, {"params": {"sigma2": "cv"}}, "has: 0.1, 1"),
        ({"params": {"sigma2": 1.0}}, {"input": "normalised"}, "same `estimator` and `input`"),
        ({"params": {"sigma2": 1}}, {"sweep": {"jump_out": [4, 8]}}, "sweep nothing but sigma2"),
        ({"sweep": {"sigma2": [1, 0.1]}}, {"sweep": {"sigma2": [1, 2]}}, "use only values"),
        (
            {"params": {"sigma2": 1}, "overrides": {"a": {"params": {"sigma2": 0.1}}, "b": {}}},
            {"overrides": {"a": {"params": {"sigma2": 0.3}}}},
            "use only values",
        ),
    ],
)
def test_a_speed_up_must_have_runs_of_vrm_to_be_compared_with(good, fault, message):
    check_speed_up(**good)
    with pytest.raises(StudyError, match=message):
        check_speed_up(**good | fault)


def test_a_showcase_needs_a_data_set_that_its_methods_run_on():
    study = {"methods": {"plain": METHODS["plain"] | {"datasets": ["ripley"]}}}
    study["report"] = {"showcase": {"dataset": "riply", "methods": ["plain"]}}
    with pytest.raises(StudyError, match="Did you mean 'ripley'"):
        check_sections(study, "s.yaml")
