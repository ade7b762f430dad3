"""The time and tree size of each tool's whole run."""

from collections import defaultdict

import numpy as np

from benchmarks.speed import Findings, Setup, Target
from benchmarks.speed.fits import warm_up
from benchmarks.speed.searches import LABELS, ROWS, timed

SIGMA2, SEEDS = 0.1, 120  # seeds differ so much in their work that 30 leave a ratio 10% in doubt
CASES = [  # sigma², the tool, and its number of seeds
    (SIGMA2, "gpcore", SEEDS),
    (SIGMA2, "gpcore, with jump-out", 30),
    (SIGMA2, "gpcore, every row", 5),
    (SIGMA2, "Operon", 3),
    (SIGMA2, "DEAP", 2),
    (SIGMA2, "gplearn", 1),
    (0, "gpcore", 30),
    (0, "Operon", 30),
    (0, "DEAP", 2),
    (0, "gplearn", 1),
]


def measure(setup: Setup) -> Findings:
    cases = (
        [(0, name, 1) for name in ("Operon", "DEAP", "gplearn")] + CASES[:4]
        if setup.trial
        else CASES
    )
    warm_up(setup, "VicinalGPClassifier", (ROWS, LABELS), sigma2=SIGMA2, record_history=True)
    setup.now(timed, "Operon", 0, 0)  # imports it
    setup.now(timed, "gpcore, with jump-out", SIGMA2, 0)  # compiles what it adds
    found, earlier = defaultdict(list), []
    for seed in range(1 if setup.trial else SEEDS):
        earlier.append(setup.release(timed, "gpcore", SIGMA2, seed)[0])
        for sigma2, name, count in cases:
            if seed % (SEEDS // count) == 0:  # a slow tool's few runs are spread among the others
                found[sigma2, name].append(setup.now(timed, name, sigma2, seed))
    seconds = {case: np.median([own for own, _ in runs]) for case, runs in found.items()}

    lines = [["Risk", "Tool", "Seeds", "Seconds", "Mean nodes", "x Operon"]]
    for (sigma2, name), runs in found.items():
        own, size = seconds[sigma2, name], np.mean([size for _, size in runs])
        figures = f"{own:.3g}", f"{size:.0f}", f"{seconds[sigma2, 'Operon'] / own:.3g}"
        lines.append(["VRM" if sigma2 else "ERM", name, str(len(runs)), *figures])
    gain = float(np.median(earlier) / seconds[SIGMA2, "gpcore"])
    return Findings(lines, [Target("A VRM run on WDBC, x the release's speed", gain, 1.5)])
