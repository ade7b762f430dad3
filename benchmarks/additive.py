"""GPClassifier's fit time beside gplearn's defaults and, on KDD99, gradient boosting's.

    python -m benchmarks.additive

Times are CPU seconds on one core, after compilation. Fails if GPClassifier's median fit takes over
a fifth of gplearn's, or its KDD99 fit over twice boosting's. Downloads obey GPCORE_MIRROR.
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from gpcore import GPClassifier
from gpcore.datasets.catalogue import load_catalogue
from gpcore.datasets.download import fetch
from gpcore.datasets.loading import Dataset, load_dataset

SMALL_SETS = ["glass2", "bupa", "pima", "german", "australian", "heart", "wbc", "wdbc"]
SMALL_SETS += ["ripley", "hastie", "gaussian10"]
FIRST_SEED = 1000  # of the splits: far from any study's


def load(name: str) -> Dataset:
    entry = load_catalogue()[name]
    with TemporaryDirectory() as folder:
        for file in entry.files:
            fetch(file, Path(folder, file.name))
        return load_dataset(entry, folder)


def halves(dataset: Dataset, split: int) -> list[Any]:
    """X_train, X_test, y_train and y_test."""
    return train_test_split(dataset.X, dataset.y, train_size=0.5, random_state=FIRST_SEED + split)


def seconds_to_fit(estimator: Any, X: Any, y: Any) -> float:
    with threadpool_limits(1):
        start = time.process_time()
        estimator.fit(X, y)
        return time.process_time() - start


def main() -> None:
    from gplearn.genetic import SymbolicClassifier

    GPClassifier().fit([[0], [1]], [0, 1])
    print("| Data | GPClassifier, s | Other, s | Ratio |\n|---|---|---|---|")

    def report(name: str, ours: float, theirs: float) -> float:
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.3f} |", flush=True)
        return ours / theirs

    times = []
    for name in SMALL_SETS:
        X, _, y, _ = halves(load(name), 0)
        pair = GPClassifier(random_state=0), SymbolicClassifier(random_state=0)
        times.append([seconds_to_fit(each, X.to_numpy(), y.cat.codes) for each in pair])
        report(f"{name}, against gplearn", *times[-1])
    small = report("Median, against gplearn", *map(median, zip(*times, strict=True)))

    X, y, is_test, _ = load("kdd99")
    assert is_test is not None
    large = report(
        "kdd99, against boosting",
        *(
            seconds_to_fit(kind(class_weight="balanced", random_state=0), X[~is_test], y[~is_test])
            for kind in (GPClassifier, HistGradientBoostingClassifier)
        ),
    )
    if small > 0.2 or large > 2:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
