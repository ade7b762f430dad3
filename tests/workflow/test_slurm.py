"""A study through `dvc repro` and the SLURM profile, on a real cluster of two nodes."""

import hashlib
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from gpcore.pipeline.slurm import status_command
from tests.study.folders import TREE, make_folder, tables
from tests.workflow.commands import ENVIRONMENT, call, snakemake
from tests.workflow.slurm import PROFILE, check_often

GP = {"estimator": "gpcore.VicinalGPClassifier", "params": {"sigma2": 0.1, "max_evaluations": 300}}


class Job(NamedTuple):
    id: str
    state: str
    name: str
    megabytes: int
    minutes: int
    node: str


def jobs(cluster):
    listing = cluster(
        "squeue", "--noheader", "--states=all", "--sort=i", "--format=%i %T %k %m %l on:%N"
    )
    return [
        Job(id, state, name.removeprefix("rule_"), megabytes(memory), minutes(limit), node[3:])
        for id, state, name, memory, limit, node in map(str.split, listing.splitlines())
    ]


def megabytes(text):
    return int(text[:-1]) * {"M": 1, "G": 1024}[text[-1]]


def minutes(text):
    hours, minutes, _ = f"0:{text}".split(":")[-3:]
    return 60 * int(hours) + int(minutes)


def running_block(cluster, study):
    while not study.done():
        for job in jobs(cluster):
            if job.name.startswith("evolve") and job.state == "RUNNING":
                return job
        time.sleep(0.3)
    pytest.fail(f"No block ran:\n{study.result()}")


@pytest.fixture
def folder(tmp_path):
    """A study of two blocks, whose data comes from a mirror that is the folder itself."""
    methods = {"tree": TREE, "gp": GP}
    folder = make_folder(tmp_path / "cluster", datasets=["clinic"], methods=methods, runs=1)
    checksum = hashlib.sha256((folder / "own.csv").read_bytes()).hexdigest()
    file = {"name": "own.csv", "url": "unused", "sha256": checksum, "skip_lines": 1}
    layout = {"columns": ["dose", "age", "ward", "class"], "text": ["ward"]}
    entry = {
        "title": "Clinic",
        "credit": "None",
        "positive": "ill",
        "files": [file],
        "layout": layout,
    }
    (folder / "config" / "datasets.yaml").write_text(json.dumps({"clinic": entry}))
    check_often(folder)
    call(folder, "git", "init")
    return folder


@pytest.mark.parametrize("cluster", ["accounting"], indirect=True)
def test_a_study_survives_a_lost_node_and_equals_a_local_run(cluster, folder, tmp_path):
    local = shutil.copytree(folder, tmp_path / "local")
    variables = {
        "PATH": f"{cluster.clients}:{ENVIRONMENT['PATH']}",
        "SNAKEMAKE_PROFILE": PROFILE,
        "GPCORE_MIRROR": str(folder),
    }
    with ThreadPoolExecutor() as pool:
        study = pool.submit(call, folder, "timeout", "600", "dvc", "repro", **variables)
        control = pool.submit(snakemake, local, "results", cores=1, GPCORE_MIRROR=str(folder))
        lost = running_block(cluster, study)
        cluster.lose(lost.node)
        # SLURM would take minutes to notice.
        cluster("scontrol", "update", f"NodeName={lost.node}", "State=DOWN", "Reason=lost")
        output = study.result()
        control.result()

    assert tables(folder / "reports" / "mini") == tables(local / "reports" / "mini")
    assert "slurm" not in (folder / "dvc.lock").read_text()
    submitted = jobs(cluster)
    rules = [job.name.partition("_")[0] for job in submitted]
    assert [*dict.fromkeys(rules)] == ["prepare", "evolve", "aggregate", "report"]  # no download
    first, second = (job for job in submitted if job.name == lost.name)
    assert (first.state, second.state) == ("NODE_FAIL", "COMPLETED")
    assert second.node != first.node
    assert "due to a node failure" in output
    assert (second.megabytes, second.minutes) == (2 * first.megabytes, 2 * first.minutes)


@pytest.mark.parametrize(
    ("cluster", "command"), [("accounting", "sacct"), ("none", "squeue")], indirect=["cluster"]
)
def test_accounting_is_preferred_where_it_answers(cluster, command, monkeypatch):
    monkeypatch.setenv("PATH", f"{cluster.clients}:{ENVIRONMENT['PATH']}")
    monkeypatch.setenv("SQUEUE_ALL", "")
    assert status_command() == command
    assert bool(os.environ["SQUEUE_ALL"]) == (command == "squeue")


@pytest.mark.parametrize(("age", "refused"), [(300, False), (60, True)])
def test_the_profile_refuses_a_cluster_on_which_a_job_could_end_unseen(
    cluster, folder, age, refused
):
    settings = cluster.clients.parent / "slurm.conf"
    settings.write_text(settings.read_text().replace("MinJobAge=3600", f"MinJobAge={age}"))
    cluster("scontrol", "reconfigure")
    command = ["snakemake", "--dry-run", "--profile", PROFILE]
    output = call(folder, *command, fails=refused, PATH=f"{cluster.clients}:{ENVIRONMENT['PATH']}")
    assert ("forgets a finished job after 60 s" in output) == refused
