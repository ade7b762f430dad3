"""The pipeline's wall time on one core and on two, and where it goes."""

import re
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.speed import Table, against

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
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


class Pass(NamedTuple):
    """Wall seconds. Those of the fits and the scoring are CPU seconds, divided among the cores."""

    total: float
    before: float  # the first run
    fits: float
    scoring: float  # splitting, testing and saving
    after: float  # the last run


def run_study(cores: int) -> Pass:
    """From nothing to the report."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "timed.yaml").write_text(STUDY)
        command = [sys.executable, "-m", "snakemake", "-s", str(SNAKEFILE), f"--cores={cores}"]
        start = time.time()
        subprocess.run(
            [*command, "--quiet", "all", "--config", "study=timed.yaml"], cwd=folder, check=True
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


def table() -> Table:
    one, two, two_again, one_again = map(run_study, (1, 2, 2, 1))  # evens out the machine's drift
    pairs = (one, one_again), (two, two_again)
    passes = [Pass(*np.mean(pair, axis=0)) for pair in pairs]
    ratio = passes[0].total / passes[1].total
    outside = [1 - own.fits / own.total for own in passes]
    parts = {
        "Before the first run": [own.before for own in passes],
        "Fits": [own.fits for own in passes],
        "Splitting, testing and saving": [own.scoring for own in passes],
        "Later jobs' imports, Snakemake and idle cores": [p.total - sum(p[1:]) for p in passes],
        "Tables and report": [own.after for own in passes],
        "In all": [own.total for own in passes],
    }
    verdict = "met" if max(outside) < 0.1 else "missed"
    return [
        ["Part", "One core", "Two cores", "Target"],
        *([name, *(f"{value:.0f} s" for value in values), ""] for name, values in parts.items()),
        ["Each pass", *(f"{a.total:.0f} s, {b.total:.0f} s" for a, b in pairs), ""],
        ["Speed-up", "", f"{ratio:.2f}", against(ratio, 1.8)],
        ["Outside GP runs", *(f"{share:.0%}" for share in outside), f"10%: {verdict}"],
    ]
