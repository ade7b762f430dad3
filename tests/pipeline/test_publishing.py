import subprocess
from pathlib import Path

import pytest

from gpcore.pipeline.publishing import outdated, publish
from gpcore.pipeline.staleness import give_up
from gpcore.pipeline.studies import destination
from tests.study.folders import forget_code

pytestmark = pytest.mark.usefixtures("folder")

SOURCE, COPY = Path("report/README.md"), Path("out/README.md")


def write(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(str(name))


def test_publishing_removes_old_figures_and_keeps_a_users_own_files():
    write(SOURCE, "report/figures/new.svg", "out/figures/old.svg", "out/notes.txt")
    publish(SOURCE, COPY)
    assert {p.name for p in Path("out").rglob("*.*")} == {"README.md", "new.svg", "notes.txt"}
    assert not outdated(SOURCE, COPY)
    write("out/figures/new.svg")
    assert outdated(SOURCE, COPY)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_into_a_cache_is_replaced_and_not_written_through(link):
    write(SOURCE, "cache/object", "out/notes.txt")
    Path("cache/object").chmod(0o444)
    link(COPY, Path("cache/object").resolve())
    forget_code()
    give_up(COPY)
    publish(SOURCE, COPY)
    assert (Path("cache/object").read_text(), COPY.read_text()) == ("cache/object", str(SOURCE))


def test_a_trial_never_replaces_a_report_that_git_tracks():
    write("reports/vrm/README.md")
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert destination(Path("reports/vrm"), is_trial=True) == Path("reports/vrm")
    subprocess.run(["git", "add", "reports"], check=True)
    assert destination(Path("reports/vrm"), is_trial=True) == Path("reports/vrm.trial")
    assert destination(Path("reports/vrm"), is_trial=False) == Path("reports/vrm")
