"""GPClassifier's fit time beside histogram boosting's, and what it gains from a second thread."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.speed import Findings, Setup, Target
from benchmarks.speed.fits import fit, require_one_model, warm_up
from benchmarks.suites import seconds_to_fit

NAME, SPLITS = "GPClassifier", 2


def _halves(path: Path, split: int) -> list[tuple[pd.DataFrame, pd.Series]]:
    table = pd.read_csv(path)
    order = np.random.default_rng(split).permutation(len(table))
    X, y = table.drop(columns="label"), table["label"]
    return [(X.iloc[rows], y.iloc[rows]) for rows in np.split(order, [len(order) // 2])]


def _figures(setup: Setup, path: Path, split: int) -> dict[str, float]:
    (X, y), _ = halves = _halves(path, split)
    boosting = HistGradientBoostingClassifier(random_state=0)
    figures = {"boosting": seconds_to_fit(boosting, pd.get_dummies(X), y)}
    for key, side in ("now", setup.now), ("release", setup.release):
        one = side(fit, NAME, *halves, random_state=split)
        figures |= {f"{key} seconds": one.seconds, f"{key} error": one.error or 0.0}
        if y.nunique() == 2:
            two = side(fit, NAME, halves[0], random_state=split, n_jobs=2)
            require_one_model(one, two)
            figures |= {f"{key} one": one.wall, f"{key} two": two.wall}
    return figures


def measure(setup: Setup) -> Findings:
    assert setup.tables
    paths, splits = sorted(setup.tables.glob("*.csv.gz")), range(1 if setup.trial else SPLITS)
    paths = paths[:1] if setup.trial else paths
    warm_up(setup, NAME, _halves(paths[0], 0)[0])
    results = pd.DataFrame(
        {
            path.name.removesuffix(".csv.gz"): pd.DataFrame(
                [_figures(setup, path, split) for split in splits]
            ).mean()
            for path in paths
        }
    ).T
    results.loc["Mean"] = results.mean()
    for key in "now", "release":
        results[f"{key} ratio"] = results[f"{key} seconds"] / results["boosting"]
        results[f"{key} gain"] = results.get(f"{key} one", np.nan) / results.get(
            f"{key} two", np.nan
        )

    lines = [["Table", "Test error", "Seconds", "Boosting", "Ratio", "Speed-up on two threads"]]
    for name, own in results.iterrows():
        times = f"{own['now seconds']:.2f}", f"{own['boosting']:.2f}", f"{own['now ratio']:.1f}"
        gain = f"{own['now gain']:.2f}" if own["now gain"] > 0 else ""
        lines.append([str(name), f"{own['now error']:.4f}", *times, gain])
    mean = results.loc["Mean"]
    targets = [
        Target(
            "GPClassifier, x boosting's time",
            mean["now ratio"],
            at_most=2,
            at_release=mean["release ratio"],
        ),
        Target(
            "GPClassifier, gain from two threads",
            mean["now gain"],
            1.5,
            at_release=mean["release gain"],
        ),
        Target("GPClassifier, mean test error", mean["now error"], at_most=mean["release error"]),
    ]
    return Findings(lines, targets)
