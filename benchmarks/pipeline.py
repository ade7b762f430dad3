"""The pipeline's wall time on one core and on two, and the share of it outside the GP runs."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

SNAKEFILE = Path(__file__).parent.parent / "Snakefile"
STUDY = """
datasets: [wdbc_builtin]
splits: 15
runs: 8
methods:
  vrm:
    estimator: gpcore.VicinalGPClassifier
    input: normalised
    sweep: {sigma2: [0.001, 0.01, 0.1, 1]}
"""


class Pass(NamedTuple):
    seconds: float
    outside: float  # the share of the cores' time that no fit used


def run_study(cores: int) -> Pass:
    """From nothing to the report."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "timed.yaml").write_text(STUDY)
        command = [sys.executable, "-m", "snakemake", "-s", str(SNAKEFILE), f"--cores={cores}"]
        start = time.perf_counter()
        subprocess.run(
            [*command, "--quiet", "all", "--config", "study=timed.yaml"], cwd=folder, check=True
        )
        seconds = time.perf_counter() - start
        fits = pd.read_parquet(Path(folder, "reports/timed/runs.parquet")).fit_seconds.sum()
    return Pass(seconds, 1 - fits / seconds / cores)
