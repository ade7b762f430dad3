"""Regular GP, which scores every tree on every row, on the coevolution paper's two tables."""

from typing import Any

import numpy as np

from benchmarks.speed import Findings, Setup, Side, Target
from benchmarks.speed.fits import Fit, fit, require_one_model, warm_up
from benchmarks.suites import load

NAME = "SubsetGPClassifier"
SEEDS, RELEASE_SEEDS = 6, 3
RELEASE_GENERATIONS_ON_KDD99 = 30  # enough to see what threads give it; all 500 take too long


def _training_rows(name: str) -> tuple[Any, Any]:
    X, y, is_test, _ = load(name)
    rows = np.arange(len(y)) % 4 > 0 if is_test is None else ~is_test
    return X[rows], y[rows]


def measure(setup: Setup) -> Findings:
    adult, kdd99 = _training_rows("adult"), _training_rows("kdd99")
    seeds, generations = (1, 3) if setup.trial else (SEEDS, 500)
    warm_up(setup, NAME, adult, sampling="full", generations=2)

    def run(side: Side, rows: tuple[Any, Any], seed: int, **options: int) -> Fit:
        options.setdefault("generations", generations)
        return side(fit, NAME, rows, sampling="full", random_state=seed, **options)

    lines = [["Table", "Rows", "One thread", "Two threads", "Speed-up"]]
    earlier, walls = [], {}
    for title, rows in ("Adult", adult), ("KDD99", kdd99):
        pairs = []
        for seed in range(seeds):
            pairs.append([run(setup.now, rows, seed, n_jobs=n_jobs) for n_jobs in (1, 2)])
            require_one_model(*pairs[-1])
            if rows is adult and seed < RELEASE_SEEDS:
                earlier.append(run(setup.release, rows, seed).wall)
        one, two = walls[title] = np.mean([[own.wall for own in pair] for pair in pairs], axis=0)
        lines.append(
            [title, f"{len(rows[1]):,}", f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}"]
        )

    few = min(generations, RELEASE_GENERATIONS_ON_KDD99)
    before = [run(setup.release, kdd99, 0, generations=few, n_jobs=n).wall for n in (1, 2)]
    targets = [
        Target(
            "Regular on Adult, x the release's speed", np.mean(earlier) / walls["Adult"][0], 1.5
        ),
        Target(
            "Regular on KDD99, gain from two threads",
            np.divide(*walls["KDD99"]),
            1.5,
            at_release=before[0] / before[1],
        ),
    ]
    return Findings(lines, targets)
