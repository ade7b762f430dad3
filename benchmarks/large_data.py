"""PGPC's fit time on KDD99 against a tenth of its rows, and the memory of the study's jobs.

    ./run python -m benchmarks.large_data

It downloads KDD99, or takes it from GPCORE_MIRROR, and fails if a target is missed.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import peak_megabytes
from benchmarks.speed import ROOT
from benchmarks.speed.pipeline import snakemake
from gpcore import CoevolutionGPClassifier
from gpcore.datasets.catalogue import load_catalogue
from gpcore.datasets.loading import load_dataset

SEEDS = 7


def largest_job_megabytes(folder: str) -> float:
    """Over one seed of every method of the `pgpc` study."""
    config = ["--config", "study=pgpc", "runs=1", "datasets=kdd99"]
    snakemake(ROOT, Path(folder), "--cores=2", *config)
    return peak_megabytes(resource.getrusage(resource.RUSAGE_CHILDREN))


def fit_seconds(raw_folder: Path) -> list[float]:
    """The median on all the training rows, and on every tenth."""
    data = load_dataset(load_catalogue()["kdd99"], raw_folder)
    assert data.is_test is not None
    X, y = data.X[~data.is_test], data.y[~data.is_test]
    tables = (X, y), (X[::10].copy(), y[::10].copy())
    seconds = np.zeros((SEEDS, 2))
    for seed, table in np.ndindex(seconds.shape):
        start = time.process_time()
        CoevolutionGPClassifier(random_state=seed).fit(*tables[table])
        seconds[seed, table] = time.process_time() - start
    return list(np.median(seconds, axis=0))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        megabytes = largest_job_megabytes(folder)
        whole, tenth = fit_seconds(next(Path(folder).glob("data/pgpc/raw/kdd99-*")))
    print(f"PGPC: {whole:.3f} s on all rows, {tenth:.3f} s on a tenth ({whole / tenth:.2f} x)")
    print(f"Largest job: {megabytes:.0f} MB")
    if whole > 2 * tenth or megabytes > 1500:
        sys.exit("The targets are 2 x and 1,500 MB.")


if __name__ == "__main__":
    main()
