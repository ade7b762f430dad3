from pathlib import Path

import pytest

from gpcore.pipeline.prune import prune
from gpcore.study.errors import StudyError
from tests.study.folders import left_to_do, plan_of, run_here

pytestmark = pytest.mark.usefixtures("folder")


def test_only_what_no_study_uses_goes_and_only_when_asked():
    old, other = plan_of(), plan_of("other")
    run_here(old)
    run_here(other)
    new = plan_of(seed=2)
    assert prune(preview=True) == {}  # the latest report still shows the old seed
    run_here(new)
    stale = {old.results, Path("data/mini/runs/own/tree", old.variants[0].series.key)}
    assert {path for path, size in prune(preview=True).items() if size > 0} == stale
    assert all(path.exists() for path in stale)
    prune(preview=False)
    assert not any(path.exists() for path in stale)
    assert left_to_do(new) == left_to_do(other) == 0


def test_a_study_whose_settings_are_unknown_is_left_alone():
    Path("data/lost/runs/wbc/0123").mkdir(parents=True)
    assert prune(preview=False) == {}


def test_nothing_is_pruned_while_a_study_runs():
    run_here(plan_of())
    Path(".snakemake/locks").mkdir()
    Path(".snakemake/locks/0.output.lock").touch()
    with pytest.raises(StudyError, match="is running"):
        prune(preview=False)
