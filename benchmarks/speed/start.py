"""What a user waits for in the first fit, beside release 7fe9cb7, which comes from git."""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks.speed import RELEASE, ROOT, Table, checkout, python

ESTIMATORS = "GPClassifier", "VicinalGPClassifier", "CoevolutionGPClassifier", "SubsetGPClassifier"
TURNS, TARGET = 3, 0.4

_FIRST_FIT = """
import sys, time
sys.path.insert(0, sys.argv[1])
from sklearn.datasets import load_breast_cancer
data = load_breast_cancer(return_X_y=True)
times = []
for _ in range(2):
    start = time.perf_counter()
    from gpcore import {name}
    {name}({arguments}random_state=0).fit(*data)
    times.append(time.perf_counter() - start)
print(times[0], times[0] - times[1])
"""


def _waits(name: str, sources: Path) -> tuple[float, float]:
    """The first fit's seconds on two cores, and what a later process adds to a fit."""
    code = _FIRST_FIT.format(name=name, arguments="0.1, " * name.startswith("Vicinal"))
    with tempfile.TemporaryDirectory() as cache:
        variables = {"NUMBA_CACHE_DIR": cache, "OMP_NUM_THREADS": "2"}
        first, later = (python("-c", code, sources, **variables) for _ in range(2))
    return float(first.split()[0]), float(later.split()[1])


def table() -> Table:
    first, later = "First fit after an install", "A later process, over the fit itself"
    lines = [["Estimator", first, f"At {RELEASE}", "Ratio", "Target", later]]
    with checkout(RELEASE) as release:
        for name in ESTIMATORS:
            turns = [(*_waits(name, ROOT), *_waits(name, release)) for _ in range(TURNS)]
            cold, warm, old, _ = map(median, zip(*turns, strict=True))
            verdict = f"{TARGET}: {'met' if cold <= TARGET * old else 'missed'}"
            figures = f"{cold:.1f} s", f"{old:.1f} s", f"{cold / old:.2f}", verdict, f"{warm:.2f} s"
            lines.append([f"`{name}`", *figures])
    return lines
