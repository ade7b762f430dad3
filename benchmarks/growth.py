"""Each estimator's fit time and peak memory with ten times the rows, columns, classes or levels.

    python -m benchmarks.growth

Each fit has a process of its own, after compilation. Fails if a cost grows over twice as fast as
the table does.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import peak_megabytes

BASE = {"rows": 10_000, "columns": 20, "classes": 3, "levels": 50}
ESTIMATORS: dict[str, dict[str, Any]] = {
    "GPClassifier": {},
    "VicinalGPClassifier": {"sigma2": 0.1},
    "CoevolutionGPClassifier": {},
    "SubsetGPClassifier": {},
}
FACTOR = 10


def table(rows: int, columns: int, classes: int, levels: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Classes are slices of a noisy score with an interaction."""
    random = np.random.default_rng(0)
    numbers, codes = random.normal(size=(rows, columns)), random.integers(levels, size=rows)
    score = numbers[:, 0] * numbers[:, 1] + np.abs(numbers[:, 2:6]).sum(axis=1) + (codes % 5 == 0)
    y = pd.qcut(score + random.logistic(0, 0.2, rows), classes, labels=False)
    return pd.DataFrame(numbers).add_prefix("x").assign(kind=pd.Categorical(codes)), y


def measure(name: str, rows: int, columns: int, classes: int, levels: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    import gpcore
    from benchmarks.suites import seconds_to_fit
    from gpcore.estimators.compiling import compile_kernels

    X, y = table(rows, columns, classes, levels)
    compile_kernels([name])
    seconds = seconds_to_fit(getattr(gpcore, name)(**ESTIMATORS[name], random_state=0), X, y)
    return seconds, peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))


def main() -> None:
    shapes = [BASE, *(BASE | {key: FACTOR * value} for key, value in BASE.items())]
    print(f"| Estimator | Base | {' | '.join(f'{FACTOR} x {key}' for key in BASE)} |")
    print("|---" * (len(shapes) + 1) + "|")
    growth = 0.0
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in ESTIMATORS:
            pool.submit(measure, name, 100, 6, 2, 2).result()  # compiles
            costs = [pool.submit(measure, name, **shape).result() for shape in shapes]
            cells = (f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in costs)
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
            growth = max(growth, *(cost[i] / costs[0][i] for cost in costs for i in (0, 1)))
    if growth > 2 * FACTOR:
        sys.exit(f"A cost grew {growth:.0f} times.")


if __name__ == "__main__":
    main()
