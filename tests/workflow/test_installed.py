"""gpcore installed from a wheel and from a git URL, running a study far from any checkout."""

import json
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from gpcore.study.results.tables import read_table
from tests.study.folders import TREE, write_study
from tests.workflow.commands import ENVIRONMENT, call, rules_run

ROOT = Path(__file__).parents[2]
GP = {"estimator": "gpcore.SubsetGPClassifier", "params": {"generations": 3}}

pytestmark = pytest.mark.skipif(
    not (shutil.which("uv", path=ENVIRONMENT["PATH"]) and (ROOT / ".git").exists()),
    reason="needs uv and a git checkout",
)


@pytest.fixture
def source(tmp_path):
    """A repository that holds the working tree as it is now."""
    source = tmp_path / "source"
    for name in call(ROOT, "git", "ls-files", "-co", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    call(source, "git", "init")
    call(source, "git", "add", ".")
    call(source, "git", "commit", "-m", "Everything")
    return source


def install(requirement, root):
    """Make an environment of gpcore alone that borrows this one's other packages. Give its PATH."""
    prefix = root / "environment"
    venv.create(prefix, symlinks=True)
    python = prefix / "bin" / "python"
    cache = f"--cache-dir={root / 'uv'}"
    call(root, "uv", "pip", "install", "--no-deps", cache, f"--python={python}", requirement)
    (packages,) = prefix.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for name in ("snakemake", "dvc"):
        script = prefix / "bin" / name
        script.write_text(f'#!/bin/sh\nexec "{python}" -m {name} "$@"\n')
        script.chmod(0o755)
    return f"{prefix / 'bin'}:{ENVIRONMENT['PATH']}"


def start_study(requirement, source, methods):
    """The folder that the installed `gpcore init` makes, and a way to run commands in it."""
    root = source.parent
    variables = {"PATH": install(requirement, root), "PYTHONPATH": ""}
    shutil.rmtree(source)
    call(root, "gpcore", "init", "my study", **variables)
    folder = root / "my study"
    write_study(folder, datasets=["ripley"], methods=methods, runs=1)
    settings = folder / "config" / "config.yaml"
    settings.write_text(settings.read_text().replace("study: quick", "study: mini"))

    def run(*command):
        return call(folder, *command, **variables)

    assert str(root) in run("python", "-c", "from gpcore.shipped import SHIPPED; print(SHIPPED)")
    return folder, run


def test_from_a_wheel(source, tmp_path):
    call(source, "uv", "build", f"--python={sys.executable}", f"--out-dir={tmp_path}")
    commit = call(source, "git", "rev-parse", "HEAD").strip()
    (wheel,) = tmp_path.glob("*.whl")
    folder, run = start_study(str(wheel), source, {"tree": TREE, "gp": GP})
    shipped = sorted(path.name for path in ROOT.glob("config/studies/*"))
    assert all((folder / "config" / "studies" / name).exists() for name in shipped)

    run("snakemake", "--cores", "32")
    runs = read_table(folder / "reports" / "mini" / "runs.parquet")
    assert runs["method"].value_counts().to_dict() == {"tree": 2, "gp": 2}
    study = json.loads((folder / "reports" / "mini" / "study.json").read_text())
    assert study["provenance"]["gpcore_commit"] == commit
    assert not rules_run(run("dvc", "repro"))
    assert "reports/mini/report.html" in (folder / "dvc.lock").read_text()


def test_from_a_git_url(source):
    folder, run = start_study(f"git+{source.as_uri()}", source, {"tree": TREE})
    assert "evolve" in rules_run(run("dvc", "repro"))
    assert "Ripley" in (folder / "reports" / "mini" / "report.html").read_text()
    assert "Nothing to be done" in run("snakemake", "--cores", "32")
    untracked = run("git", "status", "--porcelain", "--untracked-files=all")
    assert "reports/mini/metrics.json" in untracked
    assert "data/" not in untracked
