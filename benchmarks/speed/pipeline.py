"""The pipeline's wall time and where it goes, beside that of release 7fe9cb7."""

import os
import re
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.speed import RELEASE, ROOT, Table, against, checkout, python

REPEATS = 3  # on two cores, by turns with the release
STUDY = """
datasets: [wdbc_builtin]
splits: 15
runs: 30
methods:
  vrm:
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: {sigma2: [0.001, 0.01, 0.1, 1]}
"""
_COMPILING = """
from gpcore import VicinalGPClassifier
VicinalGPClassifier(0.1, max_evaluations=200).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
"""


class Pass(NamedTuple):
    """Wall seconds. Those of the fits and the scoring are CPU seconds, divided among the cores."""

    total: float
    before: float  # the first run
    fits: float
    scoring: float  # splitting, testing and saving
    after: float  # the last run

    @property
    def overhead(self) -> float:
        return self.total - self.fits


def snakemake(sources: Path, folder: Path, *arguments: str) -> float:
    """The wall seconds of a pass in `folder`, by the gpcore in `sources`."""
    command = [sys.executable, "-m", "snakemake", "-s", str(sources / "Snakefile"), "--quiet=all"]
    environment, start = os.environ | {"PYTHONPATH": str(sources)}, time.perf_counter()
    subprocess.run(
        [*command, *arguments], cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - start


def run_study(sources: Path, cores: int) -> Pass:
    """From nothing but the compiled kernels to the report."""
    python("-P", "-c", _COMPILING, PYTHONPATH=str(sources))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "timed.yaml").write_text(STUDY)
        start = time.time()
        snakemake(sources, Path(folder), f"--cores={cores}", "--config", "study=timed.yaml")
        end = time.time()
        fits = pd.read_parquet(Path(folder, "reports/timed/runs.parquet")).fit_seconds.sum()
        logs = "".join(log.read_text() for log in Path(folder).glob("logs/timed/evolve/**/*.log"))
    batches = [
        (datetime.fromisoformat(moment).timestamp(), float(seconds))
        for moment, seconds in re.findall(r"(.+) \d+ runs in (\S+) s", logs)
    ]
    first, last = min(at - seconds for at, seconds in batches), max(at for at, _ in batches)
    scoring = sum(seconds for _, seconds in batches) - fits
    return Pass(end - start, first - start, fits / cores, scoring / cores, end - last)


def table() -> Table:
    with checkout(RELEASE) as release:
        pairs = [(run_study(ROOT, 2), run_study(release, 2)) for _ in range(REPEATS)]
    repeated = [[run_study(ROOT, 1)], *map(list, zip(*pairs, strict=True))]
    overheads = [sorted(own.overhead for own in column) for column in repeated]
    passes = [sorted(own, key=lambda one: one.overhead)[len(own) // 2] for own in repeated]
    ratio = passes[0].total / passes[1].total
    outside = [own.overhead / own.total for own in passes]
    parts = {
        "Before the first run": [own.before for own in passes],
        "Fits": [own.fits for own in passes],
        "Splitting, testing and saving": [own.scoring for own in passes],
        "Later jobs' imports, Snakemake and idle cores": [p.total - sum(p[1:]) for p in passes],
        "Tables and report": [own.after for own in passes],
        "In all": [own.total for own in passes],
    }
    verdict = "met" if max(outside[:2]) < 0.1 else "missed"
    growth = "met" if passes[1].overhead <= passes[2].overhead else "missed"
    each = [", ".join(f"{seconds:.0f}" for seconds in own) + " s" for own in overheads]
    return [
        ["Part", "One core", "Two cores", f"Two cores, at {RELEASE}", "Target"],
        *([name, *(f"{value:.0f} s" for value in values), ""] for name, values in parts.items()),
        ["Overhead, in each pass", *each, f"No more than at {RELEASE}: {growth}"],
        ["Speed-up", "", f"{ratio:.2f}", "", against(ratio, 1.8)],
        ["Outside GP runs", *(f"{share:.0%}" for share in outside), f"10%: {verdict}"],
    ]


def first_passes() -> Table:
    """In fresh copies of the last commit and of the release."""
    seconds = []
    for commit in "HEAD", RELEASE:
        with checkout(commit) as own:
            quick = snakemake(own, own, "--cores=32")
            dry = [snakemake(own, own, "--dry-run", "--config", "study=vrm") for _ in range(3)]
            seconds.append((quick, min(dry)))
    lines = [["Pass", "Seconds", f"At {RELEASE}", "Ratio", "Target"]]
    targets = {"The quick study, with compiling": 0.5, "A dry run of `vrm`": 2}
    for (name, target), new, old in zip(targets.items(), *seconds, strict=True):
        verdict = f"{target}: {'met' if new <= target * old else 'missed'}"
        lines.append([name, f"{new:.1f}", f"{old:.1f}", f"{new / old:.2f}", verdict])
    return lines
