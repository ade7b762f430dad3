import subprocess
from pathlib import Path

import pytest

from gpcore.study.publish import destination, is_published, publish

pytestmark = pytest.mark.usefixtures("folder")


def write(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)


def test_publishing_removes_old_figures_and_keeps_a_users_own_files():
    write("results/study.json", "report/figures/new.svg", "out/figures/old.svg", "out/notes.txt")
    folders = Path("results"), Path("report"), Path("out")
    assert not is_published(*folders)
    publish(*folders)
    assert is_published(*folders)
    assert {p.name for p in Path("out").rglob("*.*")} == {"study.json", "new.svg", "notes.txt"}


def test_a_trial_never_replaces_a_report_that_git_tracks():
    write("reports/vrm/README.md")
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert destination("vrm", is_trial=True) == Path("reports/vrm")
    subprocess.run(["git", "add", "reports"], check=True)
    assert destination("vrm", is_trial=True) == Path("reports/vrm.trial")
    assert destination("vrm", is_trial=False) == Path("reports/vrm")
