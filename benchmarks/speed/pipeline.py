"""The pipeline's wall time and where it goes, beside that of the last release."""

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

from benchmarks.speed import RELEASE, Findings, Setup, Target, checkout, python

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


def run_study(sources: Path, cores: int, *settings: str) -> Pass:
    """From nothing but the compiled kernels to the report."""
    python("-P", "-c", _COMPILING, PYTHONPATH=str(sources))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "timed.yaml").write_text(STUDY)
        start = time.time()
        snakemake(
            sources, Path(folder), f"--cores={cores}", "--config", "study=timed.yaml", *settings
        )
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


def overhead(setup: Setup) -> Findings:
    settings = ["runs=1"] if setup.trial else []
    now, before = (run_study(side.sources, 2, *settings) for side in (setup.now, setup.release))
    parts = {
        "Before the first run": now.before,
        "Fits": now.fits,
        "Splitting, testing and saving": now.scoring,
        "Starting later jobs, Snakemake and idle cores": now.total - sum(now[1:]),
        "Tables and report": now.after,
        "In all": now.total,
    }
    lines = [[name, f"{own:.0f} s", f"{own / now.total:.0%}"] for name, own in parts.items()]
    share, earlier = (own.overhead / own.total for own in (now, before))
    target = Target("A study's time outside its runs", share, at_most=0.12, at_release=earlier)
    return Findings([["Part", "Time", "Share"], *lines], [target])


def quick(setup: Setup) -> Findings:
    """In fresh copies of the last commit and of the release."""
    seconds = []
    for commit in "HEAD", RELEASE:
        with checkout(commit) as own:
            seconds.append(snakemake(own, own, "--cores=2", *["--dry-run"] * setup.trial))
    target = Target("The quick study, x the release's time", seconds[0] / seconds[1], at_most=0.4)
    return Findings([["Pass", "Wall time"], ["The quick study", f"{seconds[0]:.0f} s"]], [target])
