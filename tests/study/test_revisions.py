"""gpcore's own code is keyed by declared revisions, which its pinned results keep true."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpcore.study.fingerprint import ESTIMATORS, REVISIONS
from tests.study.folders import TREE, VRM, plan_of, run_here
from tests.study.pins import PARTS, fault

ROOT = Path(__file__).parents[2]
COUNT_RUNS = """
from pathlib import Path
from gpcore.pipeline.jobs import survey
from gpcore.study.plan import Plan
from gpcore.study.settings.study_file import load_study
left = survey(Plan("mini", load_study(Path("config/studies/mini.yaml"))))[1]
print(*sorted({variant.method for variants, *_ in left for variant in variants}))
"""


def test_every_revision_and_every_estimator_is_pinned():
    assert set(ESTIMATORS) < PARTS.keys() == REVISIONS.keys()


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.usefixtures("folder")
def test_results_are_those_of_the_declared_revision(part):
    if part == "downloads" and not next(PARTS[part](), None):
        pytest.skip("GPCORE_MIRROR names no folder of raw files")
    assert fault(part) is None


def test_an_edit_to_gpcore_redoes_runs_only_if_it_changes_a_result(folder, tmp_path_factory):
    run_here(plan_of(methods={"tree": TREE, "vrm": VRM}, splits=1, runs=1))
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("gpcore", "config", "workflow", "tests/study"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))

    def python(*arguments):
        variables = os.environ | {"PYTHONPATH": str(copy)}
        command = [sys.executable, *arguments]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    def edit(name, old, new):
        source = (copy / "gpcore" / name).read_text()
        assert old in source
        (copy / "gpcore" / name).write_text(source.replace(old, new))

    edit("study/runs/seeds.py", "purpose", "use")
    edit("search/pcgp.py", "\ndef ", "\nUNUSED = 1\n\n\ndef ")
    edit("__init__.py", '__version__ = "', '__version__ = "9')
    assert python("-c", COUNT_RUNS).stdout == "\n"

    edit("study/runs/seeds.py", ">> 1", ">> 2")
    assert "results of runs are not" in python("-m", "tests.study.pins", "--check", "runs").stderr
    assert python("-m", "tests.study.pins", "runs").returncode == 0
    raised = json.loads((copy / "gpcore/study/revisions.json").read_bytes())
    assert raised == REVISIONS | {"runs": REVISIONS["runs"] + 1}
    assert python("-m", "tests.study.pins", "--check", "runs").returncode == 0
    assert python("-c", COUNT_RUNS).stdout == "tree vrm\n"
