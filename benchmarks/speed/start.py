"""What a user waits for in the first fit, with and without compiled code on disk."""

import tempfile

from benchmarks.speed import Table, python

_FIRST_FIT = """
import time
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


def table() -> Table:
    lines = [
        [
            "Estimator",
            "First fit after an install",
            "A later process, over the fit itself",
            "Target",
        ]
    ]
    for name in "VicinalGPClassifier", "CoevolutionGPClassifier", "GPClassifier":
        code = _FIRST_FIT.format(name=name, arguments="0.1, " * name.startswith("Vicinal"))
        with tempfile.TemporaryDirectory() as cache:
            first, later = (python("-c", code, NUMBA_CACHE_DIR=cache).split() for _ in range(2))
        cold, warm = float(first[0]), float(later[1])
        verdict = f"30 s and 2 s: {'met' if cold < 30 and warm < 2 else 'missed'}"
        lines.append([f"`{name}`", f"{cold:.1f} s", f"{warm:.2f} s", verdict])
    return lines
