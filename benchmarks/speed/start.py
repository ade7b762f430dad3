"""What a user waits for in the first fit after an install."""

import compileall
import shutil
import tempfile
from pathlib import Path

from benchmarks.speed import Findings, Setup, Target, python

ESTIMATORS = "GPClassifier", "VicinalGPClassifier", "CoevolutionGPClassifier", "SubsetGPClassifier"

_FIRST_FIT = """
import time
from sklearn.datasets import load_breast_cancer
data = load_breast_cancer(return_X_y=True)
start = time.perf_counter()
from gpcore import {name}
{name}({arguments}random_state=0).fit(*data)
print(time.perf_counter() - start)
"""


def _waits(name: str, sources: Path, count: int) -> list[float]:
    """The seconds of a fit on two cores in each of `count` processes, from no compiled code."""
    code = _FIRST_FIT.format(name=name, arguments="0.1, " * name.startswith("Vicinal"))
    with tempfile.TemporaryDirectory() as folder:
        # A copy, since code that lies beside the sources would be used.
        shutil.copytree(
            sources / "gpcore", Path(folder, "gpcore"), ignore=shutil.ignore_patterns("__pycache__")
        )
        compileall.compile_dir(folder, quiet=1)
        variables = {
            "NUMBA_CACHE_DIR": f"{folder}/cache",
            "OMP_NUM_THREADS": "2",
            "PYTHONPATH": folder,
        }
        return [float(python("-P", "-c", code, **variables)) for _ in range(count)]


def measure(setup: Setup) -> Findings:
    lines, targets = [["Estimator", "The first fit after an install", "A later process"]], []
    for name in ESTIMATORS[-1:] if setup.trial else ESTIMATORS:
        first, later = _waits(name, setup.now.sources, 2)
        (before,) = _waits(name, setup.release.sources, 1)
        lines.append([f"`{name}`", f"{first:.1f} s", f"{later:.1f} s"])
        targets.append(
            Target(f"{name}'s first fit, seconds", first, at_most=before, at_release=before)
        )
    return Findings(lines, targets)
