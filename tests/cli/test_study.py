"""`gpcore init`, `rerun` and `prune`. workflow/test_installed.py runs a folder from init."""

import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from gpcore.cli import app
from tests.study.folders import TREE, plan_of, run_here, write_own_table


def gpcore(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(autouse=True)
def _work_in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_own_table(tmp_path)


def test_init_adds_what_is_missing_and_overwrites_nothing():
    assert gpcore("init", "a/study").exit_code == 0
    settings, stages = Path("a/study/config/config.yaml"), Path("a/study/dvc.yaml")
    settings.write_text("study: mine\n")
    stages.unlink()
    again = gpcore("init", "a/study")
    assert again.exit_code == 0
    assert again.stderr.count("kept your") == 1
    assert f"kept your {settings}" in again.stderr
    assert settings.read_text() == "study: mine\n"
    assert stages.exists()


def test_init_makes_a_repository_unless_it_is_inside_one():
    gpcore("init", "outer")
    gpcore("init", "outer/inner")
    assert Path("outer/.git").is_dir()
    assert not Path("outer/inner/.git").exists()


def test_init_refuses_a_file():
    before = Path("own.csv").read_bytes()
    result = gpcore("init", "own.csv")
    assert result.exit_code == 1
    assert "own.csv is a file" in result.stderr
    assert Path("own.csv").read_bytes() == before


@pytest.mark.parametrize("command", [["init", "study"], ["rerun", "1"], ["prune"], ["keys"]])
def test_without_the_pipeline_extra(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "snakemake", None)
    result = gpcore(*command)
    assert result.exit_code == 1
    assert "need snakemake" in result.stderr
    assert "[pipeline]" in result.stderr
    assert not Path("study").exists()


def test_rerun_succeeds_only_if_the_record_is_repeated():
    runs = run_here(plan_of())
    run_id = runs["run_id"][0]
    same = gpcore("rerun", run_id)
    assert same.exit_code == 0
    assert str(runs["test_error"][0]) in same.stdout

    table = pq.read_table("reports/mini/runs.parquet")
    column = table.schema.get_field_index("n_train")
    altered = table.set_column(column, table.field(column), [[12345] * len(table)])
    pq.write_table(altered, "reports/mini/runs.parquet")
    different = gpcore("rerun", run_id)
    assert different.exit_code == 1
    assert different.stderr.split()[-3:] == ["n_train", "12345", "30"]
    assert "No run has the id 'nothing'" in gpcore("rerun", "nothing").stderr


def test_rerun_checks_a_score_with_its_tuning():
    tuned = TREE | {"sweep": {"max_depth": [1, 9]}, "tune": "max_depth"}
    runs = run_here(plan_of(methods={"tree": TREE, "tuned": tuned}))
    chosen = runs[runs["chosen"] & (runs["method"] == "tuned")]
    score = f"{chosen.groupby('split')['test_error'].median().mean():.6g}"
    cell = "rerun", "--dataset", "own", "--method"
    same = gpcore(*cell, "tuned")
    assert same.stdout.splitlines()[1].split() == ["tuned", "test_error", score, score]
    assert "in each of 4 runs" in same.stderr
    assert "in each of 4 runs" in gpcore(*cell, "tuned[max_depth=9]").stderr
    assert "Did you mean 'tuned'" in gpcore(*cell, "tunde").stderr
    assert "both --dataset and --method" in gpcore(*cell[:3]).stderr

    table = pq.read_table("reports/mini/runs.parquet")
    column = table.schema.get_field_index("chosen")
    flipped = table.set_column(column, table.field(column), [list(~runs["chosen"])])
    pq.write_table(flipped, "reports/mini/runs.parquet")
    assert gpcore(*cell, "tuned").stderr.split()[-3:] == ["chosen", "True", "False"]

    run_here(plan_of("other", methods={"tuned": TREE}))
    assert "mini, other. Add --study" in gpcore(*cell, "tuned").stderr
    assert gpcore(*cell, "tuned", "--study", "other").exit_code == 0


def test_keys_notice_a_study_that_was_edited_after_they_were_written():
    plan_of()
    Path("config/config.yaml").write_text("study: mini\n")
    assert gpcore("keys").exit_code == gpcore("keys", "--check").exit_code == 0
    plan_of(title="Another")
    assert "has changed since" in gpcore("keys", "--check").stderr


def test_prune_deletes_only_when_told_to():
    run_here(plan_of())
    assert "Nothing" in gpcore("prune").stderr
    (old,) = Path("data").glob("mini/runs/*/*/*")
    run_here(plan_of(methods={"tree": TREE | {"params": {"max_depth": 1}}}))
    assert str(old) in gpcore("prune").stdout
    assert old.exists()
    assert str(old) in gpcore("prune", "--delete").stdout
    assert not old.exists()
