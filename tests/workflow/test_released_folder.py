"""A folder that release 0.1.0's `gpcore init` made, run by this gpcore."""

import shutil
from pathlib import Path

import pytest

from gpcore.pipeline.studies import read_plan
from gpcore.study.results.tables import read_table
from tests.study.folders import write_own_table, write_study
from tests.workflow.commands import call, snakemake


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(
        Path(__file__).parent / "fixtures" / "init-0.1.0.tar.gz", tmp_path / "old"
    )
    return tmp_path / "old"


def test_its_snakefile_and_dvc_stages_run_a_study(folder):
    write_study(folder)
    write_own_table(folder)
    settings = folder / "config" / "config.yaml"
    settings.write_text(settings.read_text().replace("study: quick", "study: mini"))
    call(folder, "git", "init")
    call(folder, "dvc", "repro")
    assert len(read_table(folder / "reports" / "mini" / "runs.parquet")) == 4
    assert "study@mini" in (folder / "dvc.lock").read_text()
    assert "Nothing to be done" in snakemake(folder)


@pytest.mark.parametrize("name", ["quick", "vrm", "pgpc", "contest"])
def test_its_study_files_are_valid(folder, monkeypatch, name):
    if name == "contest":
        pytest.importorskip("gplearn")
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    assert read_plan(Path("config", "studies", f"{name}.yaml"), {}).variants
