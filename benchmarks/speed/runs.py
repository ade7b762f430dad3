"""The time, tree size and memory of each tool's whole run."""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.speed import RELEASE, ROOT, Table, against, checkout, python

EARLIER = f"gpcore at {RELEASE}"
TURNS = 3  # tools take turns, so that a slow spell of the machine falls on all of them
CASES = [  # sigma², the tool, its runs in a turn, and its target against Operon
    (0.1, "Operon", 2, None),
    (0.1, "gpcore, every row", 4, 7),
    (0.1, "gpcore", 10, 25),
    (0.1, EARLIER, 10, None),
    (0.1, "gpcore, with jump-out", 10, None),
    (0.1, "gplearn", 1, None),
    (0.1, "DEAP", 1, None),
    (0, "Operon", 10, None),
    (0, "gpcore", 10, 1.5),
    (0, "gplearn", 1, None),
    (0, "DEAP", 1, None),
]


def _measure(earlier: Path) -> dict[tuple[float, str, str], list[float]]:
    found: dict[tuple[float, str, str], list[float]] = defaultdict(list)
    for turn in range(TURNS):
        for sigma2, name, count, _ in CASES:
            seeds = range(turn * count, (turn + 1) * count)
            path = os.pathsep.join([str(earlier)] * (name == EARLIER) + [str(ROOT), *sys.path])
            command = "-P", "-m", "benchmarks.speed.searches", name, sigma2, *seeds
            for figure, values in json.loads(python(*command, PYTHONPATH=path)).items():
                found[sigma2, name, figure] += values
    return found


def table() -> Table:
    with checkout(RELEASE) as earlier:
        found = _measure(earlier)
    lines = [
        ["Risk", "Tool", "Seconds", "Mean nodes", "Peak MB", "x Operon", "x gplearn", "Target"]
    ]
    for sigma2, name, _, target in CASES:
        own, *peers = (np.median(found[sigma2, n, "seconds"]) for n in (name, "Operon", "gplearn"))
        ratios = np.divide(peers, own)
        verdict = against(ratios[0], target) if target else ""
        if sigma2 and name == "gpcore":
            verdict += f"; gplearn {against(ratios[1], 75)}"
            gain = float(np.median(found[sigma2, EARLIER, "seconds"]) / own)
            verdict += f"; {gain:.2f} x 7fe9cb7, against {against(gain, 1.7)}"
        size, peak = np.mean(found[sigma2, name, "sizes"]), max(found[sigma2, name, "megabytes"])
        figures = f"{own:.3g}", f"{size:.0f}", f"{peak:.0f}", *(f"{r:.3g}" for r in ratios)
        lines.append(["VRM" if sigma2 else "ERM", name, *figures, verdict])
    return lines
