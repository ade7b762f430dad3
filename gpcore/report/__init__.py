"""Turns a study's result files into what a person reads."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpcore.report.sections.models import Recall


def write_report(results_dir: str | Path, out_dir: str | Path, recall: "Recall") -> None:
    """Write report.html, README.md, metrics.json and their folders into `out_dir`.

    `recall(run_id)` gives that run's model and training rows, for its decision boundary.
    """
    # Imported late, so that reading this package's schema costs the workflow nothing.
    from gpcore.report.assemble import write_files

    write_files(Path(results_dir), Path(out_dir), recall)
