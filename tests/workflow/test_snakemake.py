"""Whole passes of the real Snakemake over a miniature study, undisturbed and with faults."""

import http.server
import json
import os
import resource
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from hashlib import sha256

import psutil
import pytest

from gpcore.study.results.tables import read_table
from tests.study.folders import OWN, TREE, VRM, blocks, make_folder, tables, write_study
from tests.workflow.commands import call, environment, results_of, rules_run, snakemake

# The overstated `seconds` spreads these few runs over several jobs.
STUDY = {
    "datasets": ["ripley", OWN],
    "methods": {"vrm": VRM, "tree": TREE | {"seconds": 3}},
    "comparisons": [["vrm", "tree"]],
}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = make_folder(tmp_path_factory.mktemp("a study's $folder"), **STUDY)
    return folder, snakemake(folder, cores=32)


@pytest.fixture
def finished(undisturbed, tmp_path):
    return shutil.copytree(undisturbed[0], tmp_path / "copy")


@pytest.fixture
def expected(undisturbed):
    return tables(undisturbed[0] / "reports" / "mini")


def test_a_pass_ends_in_a_report_and_its_tables(undisturbed):
    report = undisturbed[0] / "reports" / "mini"
    assert "reports/mini/report.html" in undisturbed[1]
    assert "</html>" in (report / "report.html").read_text()
    assert len(read_table(report / "runs.parquet")) == 2 * 3 * 2 * 2
    study = json.loads((report / "study.json").read_text())
    checksum = sha256((undisturbed[0] / "own.csv").read_bytes()).hexdigest()
    assert study["datasets"]["own"]["checksum"] == checksum
    assert study["provenance"]["cpu"]
    assert "numba" in study["provenance"]["packages"]


def test_a_local_pass_does_not_poll_for_a_rate_limit(finished):
    (finished / "reports" / "mini" / "README.md").unlink()
    output = snakemake(finished, "--verbose")
    assert "Resources before job selection" in output
    assert "Submitting maximum" not in output


def test_a_second_call_does_nothing(undisturbed):
    assert "Nothing to be done" in snakemake(undisturbed[0])


def test_a_damaged_copy_in_reports_is_replaced_without_other_work(finished, expected):
    (finished / "reports" / "mini" / "runs.parquet").write_text("damaged")
    assert rules_run(snakemake(finished)) == ["publish", "all"]
    assert tables(finished / "reports" / "mini") == expected


def test_deleted_and_truncated_blocks_are_made_again_and_no_others(finished, expected):
    before = blocks(finished)
    deleted, truncated, *others = before
    (finished / deleted).unlink()
    (finished / truncated).write_bytes(before[truncated][:-9])
    output = snakemake(finished, "results")
    assert f"{truncated} is damaged" in output
    assert "aggregate" in rules_run(output)
    assert tables(results_of(finished)) == expected
    after = blocks(finished)
    assert all(after[path] == before[path] for path in others)


def kill_when(folder, has_come):
    command = ["snakemake", "--cores", "1", "results"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=folder, env=environment(folder), **quiet) as main:
        while not has_come():
            assert main.poll() is None, "the pass ended before the moment came"
            time.sleep(0.005)
        main.suspend()
        for process in (*main.children(recursive=True), main):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def test_one_core_and_three_kills_give_the_results_of_an_undisturbed_pass(tmp_path, expected):
    folder = make_folder(tmp_path / "killed", **STUDY)
    saved = {}
    for moment in ("data/mini/prepared/*.parquet", "data/*/runs/*/*/*.jsonl.gz", "logs/*/agg*/*"):
        kill_when(folder, lambda moment=moment: any(folder.glob(moment)))
        assert any(folder.glob(".snakemake/locks/*"))
        assert saved.items() <= blocks(folder).items()
        saved = blocks(folder)
    assert "evolve" not in rules_run(snakemake(folder, "results", cores=1))
    assert tables(results_of(folder)) == expected


def test_a_write_that_fails_names_the_file_and_leaves_no_part_of_it(finished, expected):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (prepared,) = finished.glob("data/mini/prepared/ripley*")
    prepared.unlink()
    before = blocks(finished)
    output = snakemake(finished, "results", fails=True, before=limit_file_size)
    assert f"Could not write {prepared.relative_to(finished)}" in output
    assert [path.name[:3] for path in prepared.parent.iterdir()] == ["own"]
    snakemake(finished, "results")
    assert blocks(finished) == before
    assert tables(results_of(finished)) == expected


def test_a_row_run_again_for_another_cpu_gives_the_same_formula(finished):
    runs = read_table(finished / "reports" / "mini" / "runs.parquet")
    row = runs[runs["method"] == "vrm"].sort_values("n_nodes").iloc[-1]
    shutil.rmtree(finished / "data")
    script = "import sys, json, gpcore.study.rerun as r; print(json.dumps(r.rerun(sys.argv[1])))"
    output = call(finished, sys.executable, "-c", script, row["run_id"], NUMBA_CPU_NAME="generic")
    _, _, repeated, differences, unchanged = json.loads(output.splitlines()[-1])
    assert repeated["formula"] == row["formula"]
    assert (differences, unchanged) == ([], True)


@pytest.mark.parametrize(
    ("setting", "advice"),
    [("run=3", "Did you mean 'runs'?"), ("study=typo", "Did you mean 'max_depth'?")],
)
def test_a_mistake_stops_the_pass_before_any_job(tmp_path, setting, advice):
    folder = make_folder(tmp_path / "study")
    write_study(folder, "typo", methods={"tree": TREE | {"params": {"max_dept": 2}}})
    output = snakemake(folder, "--config", setting, fails=True)
    assert advice in output
    assert "Traceback" not in output
    assert not (folder / "data").exists()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux's CPU affinity")
def test_no_more_jobs_run_at_once_than_the_machine_has_cores(tmp_path):
    def keep_one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    folder = make_folder(tmp_path / "study", datasets=["ripley", "hastie"])
    output = snakemake(folder, "--until", "prepare", cores=32, before=keep_one_core)
    events = [line[0] for line in output.splitlines() if line.startswith(("localr", "Finished j"))]
    assert events == ["l", "F", "l", "F"]


class Mirror(http.server.BaseHTTPRequestHandler):
    """Serves one table under any name, with the fault that the name says until it is mended."""

    table = "".join(f"{row % 7},{row % 5},{row % 2}\n" for row in range(40)).encode()

    def do_GET(self):
        fault = None if self.server.is_mended else self.path.strip("/")
        body = b"<html><body>Please sign in</body></html>" if fault == "html" else self.table
        self.send_response(500 if fault == "broken" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:50] if fault == "short" else body)

    def log_message(self, *arguments):
        pass


def test_bad_downloads_are_named_and_leave_nothing_and_the_next_call_finishes(tmp_path):
    faults = ["short", "broken", "html"]
    folder = make_folder(tmp_path / "study", datasets=faults)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        mirror = f"http://127.0.0.1:{server.server_port}"
        checksum = sha256(Mirror.table).hexdigest()
        entry = {
            "title": "A table",
            "credit": "Made up",
            "layout": {"columns": ["a", "b", "class"]},
        }
        catalogue = {
            name: entry | {"files": [{"name": name, "url": "unused", "sha256": checksum}]}
            for name in faults
        }
        (folder / "config" / "datasets.yaml").write_text(json.dumps(catalogue))
        server.is_mended = False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        output = snakemake(folder, "results", "--keep-going", fails=True, GPCORE_MIRROR=mirror)
        left = [path for path in folder.glob("data/**/*") if path.is_file()]
        server.is_mended = True
        snakemake(folder, "results", GPCORE_MIRROR=mirror)
        server.shutdown()
    assert all(f"Error: Could not fetch {name} " in output for name in faults)
    assert left == []
    assert len(read_table(results_of(folder) / "runs.parquet")) == 3 * 2 * 2
    assert mirror not in (results_of(folder) / "study.json").read_text()
