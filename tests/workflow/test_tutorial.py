"""docs/tutorial.md, as it is written, on this machine and through SLURM."""

import re
from pathlib import Path

import pytest

from gpcore.study.results.tables import read_table
from tests.study.folders import tables
from tests.workflow.commands import ENVIRONMENT, call
from tests.workflow.slurm import check_often

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
*SETTING_UP, RUNNING = re.findall(r"^```sh\n(.*?)^```", PAGE, re.S | re.M)
REPORT = Path("lexicase-study", "reports", "lexicase")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("tutorial")
    call(home, "sh", "-ec", "".join(SETTING_UP) + RUNNING)
    return home


def test_it_ends_in_a_report_with_tests_and_convergence_plots(home):
    runs = read_table(home / REPORT / "runs.parquet")
    assert len(runs) == 2 * 3 * 5 * 3
    assert runs.groupby(["dataset", "method"])["f1_macro"].mean().min() > 0.7
    formulas = runs.groupby("method")["formula"].sum()
    assert formulas.nunique() == 3
    assert formulas.str.contains("exp").to_dict() == {
        "baseline": False,
        "lexicase": False,
        "softplus": True,
    }
    page = (home / REPORT / "report.html").read_text()
    assert "corrected" in page
    assert any((home / REPORT / "figures").glob("convergence*"))


def test_the_operator_is_found_when_a_run_is_repeated(home):
    runs = read_table(home / REPORT / "runs.parquet")
    run_id = runs["run_id"][runs["method"] == "lexicase"].iloc[-1]
    assert "The same as its record" in call(home / REPORT.parts[0], "gpcore", "rerun", run_id)


def test_it_gives_the_same_through_slurm(home, cluster, tmp_path):
    call(tmp_path, "sh", "-ec", "".join(SETTING_UP))
    folder = tmp_path / REPORT.parts[0]
    check_often(folder)
    command = re.search(r"`(snakemake --profile \S+)`", PAGE)[1].split()
    call(folder, "timeout", "600", *command, PATH=f"{cluster.clients}:{ENVIRONMENT['PATH']}")
    assert "rule_evolve" in cluster("squeue", "--states=all", "--format=%k")
    assert tables(tmp_path / REPORT) == tables(home / REPORT)
