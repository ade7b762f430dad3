"""GPClassifier's fit time beside histogram boosting's, and what it gains from a second thread.

    python -m benchmarks.boosting FOLDER

FOLDER holds tables as NAME.csv.gz, each with a column `label`. Each is fitted on two random halves.
The first comparison is in CPU seconds on one core. The second is in wall seconds, for the tables
with two classes, and needs two idle cores. Fails if a target is missed or a model changes.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.suites import seconds_to_fit
from gpcore import GPClassifier
from gpcore.estimators.compiling import compile_kernels

SPLITS = 2
MOST_RATIO, LEAST_SPEED_UP = 2.0, 1.5


def measure(table: pd.DataFrame, split: int) -> dict[str, float]:
    order = np.random.default_rng(split).permutation(len(table))
    X, y = table.drop(columns="label"), table["label"]
    train, test = np.split(order, [len(order) // 2])
    rows = X.iloc[train], y.iloc[train]
    ours, boosting = (
        GPClassifier(random_state=split),
        HistGradientBoostingClassifier(random_state=0),
    )
    figures = {"seconds": seconds_to_fit(ours, *rows)}
    figures["boosting"] = seconds_to_fit(boosting, pd.get_dummies(rows[0]), rows[1])
    figures["error"] = 1 - ours.score(X.iloc[test], y.iloc[test])
    if len(ours.classes_) == 2:
        for key, n_jobs in ("one", 1), ("two", 2):
            start = time.perf_counter()
            threaded = GPClassifier(n_jobs=n_jobs, random_state=split).fit(*rows)
            figures[key] = time.perf_counter() - start
            if threaded.model_ != ours.model_:
                sys.exit("The number of threads changed a model.")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    if not (paths := sorted(parser.parse_args().folder.glob("*.csv.gz"))):
        parser.error("the folder holds no NAME.csv.gz.")
    compile_kernels(["GPClassifier"])
    results = pd.DataFrame(
        {
            path.name.removesuffix(".csv.gz"): pd.DataFrame(
                [measure(pd.read_csv(path), split) for split in range(SPLITS)]
            ).mean()
            for path in paths
        }
    ).T.reindex(columns=["error", "seconds", "boosting", "one", "two"])
    results.loc["Mean"] = results.mean()
    print("| Table | Error | Seconds | Boosting | Ratio | Speed-up on two threads |")
    print("|---" * 6 + "|")
    for name, (error, seconds, boosting, one, two) in results.iterrows():
        gain = f"{one / two:.2f}" if two > 0 else ""
        times = f"{seconds:.2f} | {boosting:.2f} | {seconds / boosting:.1f}"
        print(f"| {name} | {error:.4f} | {times} | {gain} |")
    mean = results.loc["Mean"]
    if mean.seconds > MOST_RATIO * mean.boosting or mean.one < LEAST_SPEED_UP * mean.two:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
