"""Turns a study's result files into what a person reads."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpcore.report.results import Refit


def write_report(results_dir: str | Path, out_dir: str | Path, refit: "Refit") -> None:
    """Write report.html, README.md, metrics.json and their folders into `out_dir`.

    `refit(run_id)` gives that run's fitted estimator and its training rows and labels.
    """
    # Imported late, so that reading this package's schema costs the workflow nothing.
    from gpcore.report.assemble import write_files

    write_files(Path(results_dir), Path(out_dir), refit)
