import pytest

from gpcore.study.errors import StudyError
from gpcore.study.results.rerun import rerun
from tests.study.folders import plan_of, run_here, write_own_table

pytestmark = pytest.mark.usefixtures("folder")


def test_a_rerun_agrees_until_the_data_changes(folder):
    run_id = run_here(plan_of())["run_id"].iloc[-1]
    assert (rerun(run_id).runs[0].differences, rerun(run_id).unchanged) == ([], True)
    write_own_table(folder, seed=1)
    assert rerun(run_id).runs[0].differences
    assert not rerun(run_id).unchanged


def test_an_unknown_id_says_where_to_find_one():
    with pytest.raises(StudyError, match="run_id column"):
        rerun("r0")
