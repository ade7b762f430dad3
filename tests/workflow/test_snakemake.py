"""Whole passes of the real Snakemake over a miniature study, undisturbed and with faults."""

import http.server
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile

import psutil
import pytest

from gpcore.study.results.tables import read_table
from tests.study.folders import (
    OWN,
    TREE,
    VRM,
    blocks,
    make_folder,
    tables,
    write_own_table,
    write_study,
)
from tests.workflow.commands import call, environment, rules_run, snakemake

STUDY = {
    "datasets": [OWN],
    "methods": {"vrm": VRM, "tree": TREE},
    "comparisons": [["vrm", "tree"]],
}
FLAKY = {"flaky": {"estimator": "mine.Flaky"}, "tree": TREE}
FLAKY_SOURCE = """
import os
from sklearn.tree import DecisionTreeClassifier

class Flaky(DecisionTreeClassifier):
    def fit(self, X, y):
        if os.path.exists("outage"):
            raise FileExistsError("outage")
        return super().fit(X, y)
"""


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
    assert len(read_table(report / "runs.parquet")) == 3 * 2 * 2
    study = json.loads((report / "study.json").read_text())
    checksum = sha256((undisturbed[0] / "own.csv").read_bytes()).hexdigest()
    assert study["datasets"]["own"]["checksum"] == checksum
    assert study["provenance"]["cpu"]
    assert study["provenance"]["gpcore_commit"]
    assert "numba" in study["provenance"]["packages"]


def test_a_local_pass_does_not_poll_for_a_rate_limit(finished):
    (finished / "reports" / "mini" / "README.md").unlink()
    output = snakemake(finished, "--max-jobs-per-timespan", "1/20s")
    assert rules_run(output) == ["publish", "all"]
    assert "rate limit reached" not in output


def test_a_second_call_does_nothing_and_the_graph_still_shows_every_rule(undisturbed):
    assert "Nothing to be done" in snakemake(undisturbed[0])
    graph = call(undisturbed[0], "snakemake", "--rulegraph")
    rules = {"prepare", "tune", "evolve", "aggregate", "report", "publish", "all"}
    assert set(re.findall(r'label = "(\w+)"', graph)) == rules


def test_snakemakes_own_report_has_the_studys_figures(finished):
    call(finished, "snakemake", "--report", "report.zip")
    names = {Path(name).name for name in ZipFile(finished / "report.zip").namelist()}
    figures = {path.name for path in finished.glob("reports/mini/figures/*.svg")}
    assert figures
    assert figures <= names


def test_forcing_evolves_again_and_reaches_the_published_tables(finished, expected):
    for block in blocks(finished):
        os.utime(finished / block)  # newer than the tables, as after a pull
    assert "Nothing to be done" in snakemake(finished, "--dry-run")
    before = read_table(finished / "reports/mini/runs.parquet")["fit_seconds"]
    rules = rules_run(snakemake(finished, "results", "--forcerun", "evolve"))
    assert rules.count("evolve") == sum("tuning" not in path.name for path in blocks(finished))
    assert not read_table(finished / "reports/mini/runs.parquet")["fit_seconds"].equals(before)
    assert tables(finished / "reports" / "mini") == expected


def test_runs_that_one_call_did_again_reach_the_tables_and_the_report_in_later_calls(tmp_path):
    folder = make_folder(tmp_path / "study", methods=FLAKY, failures="record")
    (folder / "mine.py").write_text(FLAKY_SOURCE)
    (folder / "outage").touch()
    snakemake(folder)
    report = folder / "reports" / "mini"
    assert "FileExistsError" in (report / "README.md").read_text()
    (folder / "outage").unlink()
    assert (
        rules_run(snakemake(folder, "--until", "evolve", "--forcerun", "evolve")) == ["evolve"] * 2
    )
    os.utime(next(folder.glob("data/mini/results/*/runs.parquet")), (2**32,) * 2)
    assert "evolve" not in rules_run(snakemake(folder, "results"))
    assert read_table(report / "runs.parquet")["failure"].isna().all()
    assert "aggregate" not in rules_run(snakemake(folder))
    assert "FileExistsError" not in (report / "README.md").read_text()
    assert "Nothing to be done" in snakemake(folder)


def test_a_folder_of_the_report_and_files_in_one_are_targets(finished):
    shutil.rmtree(finished / ".snakemake")
    report = finished / "reports" / "mini"
    files = [*sorted(report.glob("tables/*")), *sorted(report.glob("figures/*"))[:2]]
    before = [file.read_bytes() for file in files]
    for file in files:
        file.write_text("stale")
    targets = [report / "tables", *files[-2:]]
    targets = [str(path.relative_to(finished)) for path in targets]
    assert sorted(rules_run(snakemake(finished, *targets))) == [*["publish"] * 2, "publish_folder"]
    assert [file.read_bytes() for file in files] == before
    assert "Nothing to be done" in snakemake(finished, *targets)


def test_a_dry_run_lists_the_runs_of_a_table_that_was_edited(finished):
    write_own_table(finished, seed=1)
    assert {"prepare", "evolve"} <= set(rules_run(snakemake(finished, "--dry-run")))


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
    assert tables(finished / "reports" / "mini") == expected
    after = blocks(finished)
    assert all(after[path] == before[path] for path in others)


def test_the_manuals_own_rule_never_reads_stale_results(tmp_path):
    folder = make_folder(tmp_path / "study")
    page = (Path(__file__).parents[2] / "docs" / "pipeline.md").read_text(encoding="utf-8")
    with (folder / "Snakefile").open("a") as file:
        file.write(page.split("```snakemake\n")[1].split("```")[0].replace("/quick/", "/mini/"))

    def rows_after(*arguments):
        output = snakemake(folder, "errors.csv", *arguments)
        return len((folder / "errors.csv").read_text().splitlines()) - 1, set(rules_run(output))

    assert rows_after()[0] == 4
    first = blocks(folder)
    write_study(folder, runs=3)
    assert rows_after()[0] == 6
    assert first.items() < blocks(folder).items()
    # These tables exist already, and are older than the copies. Snakemake's records are gone too.
    write_study(folder, runs=2)
    shutil.rmtree(folder / ".snakemake")
    assert rows_after() == (4, {"publish", "errors"})
    assert "evolve" in snakemake(folder, "--dry-run", "errors.csv", "--config", "seed=2")


def test_a_method_that_raises_costs_no_other_its_runs_and_can_be_counted(tmp_path):
    methods = {"broken": {"estimator": "mine.Broken"}, "tree": TREE}
    folder = make_folder(tmp_path / "study", methods=methods)
    (folder / "mine.py").write_text(
        "from sklearn.svm import SVC\nclass Broken(SVC):\n    def fit(self, X, y): 1 / 0\n"
    )
    output = snakemake(folder, "--keep-going", fails=True)
    assert "The method broken failed on the data set own." in output
    assert "1 / 0" in (folder / re.search(r"The log is (\S+)", output)[1]).read_text()
    saved = blocks(folder)
    assert [path.parts[4] for path in saved] == ["tree"]
    snakemake(folder, "--config", "failures=record")
    assert saved.items() < blocks(folder).items()
    assert "ZeroDivisionError" in (folder / "reports/mini/README.md").read_text()


def test_splits_that_only_the_rows_can_count(tmp_path):
    splitter = {"estimator": "sklearn.model_selection.LeaveOneGroupOut"}
    keys = {"datasets": [OWN | {"group": "ward"}], "splitter": splitter, "splits": 9, "runs": 1}
    folder = make_folder(tmp_path / "study", **keys)
    snakemake(folder, "results")
    assert read_table(folder / "reports/mini/runs.parquet")["n_test"].sum() == 61
    assert "Nothing to be done" in snakemake(folder, "results")


def kill_when(folder, has_come):
    command = ["snakemake", "--cores", "1", "results", "--rerun-incomplete"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=folder, env=environment(folder), **quiet) as main:
        while not has_come():
            assert main.poll() is None, "the pass ended before the moment came"
            time.sleep(0.005)
        main.suspend()
        for process in (*main.children(recursive=True), main):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def test_one_core_and_two_kills_give_the_results_of_an_undisturbed_pass(tmp_path, expected):
    folder = make_folder(tmp_path / "killed", **STUDY)
    kill_when(folder, lambda: len(blocks(folder)) == 2)
    in_flight = max(blocks(folder), key=lambda path: (folder / path).stat().st_mtime_ns)
    saved = {path: content for path, content in blocks(folder).items() if path != in_flight}
    snakemake(folder, "--unlock")
    kill_when(folder, lambda: any(folder.glob("logs/*/aggregate/*")))
    snakemake(folder, "--unlock")
    assert "evolve" not in rules_run(snakemake(folder, "results", "--rerun-incomplete", cores=1))
    assert saved.items() <= blocks(folder).items()
    assert tables(folder / "reports" / "mini") == expected


def test_a_deleted_data_set_is_prepared_again_and_its_runs_are_kept(finished, expected):
    shutil.rmtree(finished / "data" / "mini" / "prepared")
    before = blocks(finished)
    assert "prepare" in rules_run(snakemake(finished, "results"))
    assert blocks(finished) == before
    assert tables(finished / "reports" / "mini") == expected


def test_a_write_that_fails_names_the_file_and_leaves_no_part_of_it(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    folder = make_folder(tmp_path / "study", datasets=["ripley"])
    output = snakemake(folder, "--until", "prepare", fails=True, before=limit_file_size)
    assert "Could not write data/mini/prepared/ripley-" in output
    assert not any(path.is_file() for path in folder.glob("data/**/*"))


def test_a_row_run_again_for_another_cpu_gives_the_same_formula(finished):
    runs = read_table(finished / "reports" / "mini" / "runs.parquet")
    row = runs[runs["method"] == "vrm"].sort_values("n_nodes").iloc[-1]
    shutil.rmtree(finished / "data")
    output = call(finished, "gpcore", "rerun", row["run_id"], NUMBA_CPU_NAME="generic")
    assert row["formula"] in output
    assert "The same as its record" in output
    assert "has changed" not in output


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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the fork server")
def test_the_jobs_of_a_local_pass_share_their_imports(tmp_path):
    folder = make_folder(tmp_path / "study", methods={"own": {"estimator": "mine.Telling"}})
    (folder / "mine.py").write_text(
        "import sys\nfrom sklearn.svm import SVC\nclass Telling(SVC):\n"
        "    def fit(self, X, y): raise KeyError('gpcore.study.results.aggregate' in sys.modules)\n"
    )
    assert "raised KeyError: True" in snakemake(folder, fails=True)


@pytest.mark.parametrize(
    "stream", ["open('notes', 'ab')", "Popen('cat >> notes', shell=True, stdin=PIPE).stdin"]
)
def test_what_a_method_leaves_in_a_buffer_is_written(tmp_path, stream):
    folder = make_folder(tmp_path / "study", methods={"own": {"estimator": "mine.Noting"}})
    (folder / "mine.py").write_text(
        "from subprocess import PIPE, Popen\nfrom sklearn.svm import SVC\n"
        f"NOTES = {stream}\nclass Noting(SVC):\n"
        "    def fit(self, X, y):\n"
        "        NOTES.write(b'fit ')\n"
        "        return super().fit(X, y)\n"
    )
    snakemake(folder, "--until", "evolve")
    assert (folder / "notes").read_text() == "fit " * 4


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux's CPU affinity")
def test_no_more_jobs_run_at_once_than_the_machine_has_cores(tmp_path):
    def keep_one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    folder = make_folder(tmp_path / "study", datasets=["ripley", "hastie"])
    output = snakemake(folder, "--until", "prepare", cores=32, before=keep_one_core)
    events = [line[0] for line in output.splitlines() if line.startswith(("localr", "Finished j"))]
    assert events == ["l", "F"] * 2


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
        server.is_mended = False
        snakemake(folder, "--until", "download", "--forcerun", "download", GPCORE_MIRROR=mirror)
        server.shutdown()
    assert [path.read_bytes() for path in folder.glob("data/mini/raw/*/*")] == [Mirror.table] * 3
    assert all(f"Error: Could not fetch {name} " in output for name in faults)
    assert left == []
    assert len(read_table(folder / "reports/mini" / "runs.parquet")) == 3 * 2 * 2
    assert mirror not in (folder / "reports/mini" / "study.json").read_text()
