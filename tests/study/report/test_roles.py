import pytest

from gpcore.study.config import find_study, load_study
from gpcore.study.errors import StudyError
from gpcore.study.report.roles import check_roles

METHODS = {
    "plain": {"sweep": {}, "tune": None},
    "swept": {"sweep": {"sigma2": [0.1, 1]}, "tune": None},
}


@pytest.mark.parametrize("name", ["quick", "vrm", "pgpc", "contest"])
def test_the_shipped_studies_name_only_what_they_run(name):
    study = load_study(find_study(name))
    contest, vicinal = (study["report"].get(key, {}) for key in ("contest", "vicinal"))
    grouped = [name for group in contest.get("groups", []) for name in group["datasets"]]
    assert grouped in ([], study["datasets"])
    assert {*contest.get("held_out", []), *vicinal.get("histograms", [])} <= set(study["datasets"])


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"contest": {"method": "plian"}}, "report.contest.method of s.yaml. Did you mean 'plain'"),
        ({"coevolution": {"archives": ["plain", "swept"]}}, "'swept' must be tuned or have no"),
        ({"vicinal": {"vrm": "swept"}}, "must have `tune: sigma2`"),
        ({"vicinal": {"stages": ["plain"]}}, "must sweep sigma2"),
    ],
)
def test_a_method_that_cannot_play_its_role_is_refused(report, message):
    with pytest.raises(StudyError, match=message):
        check_roles(report, METHODS, "s.yaml")
