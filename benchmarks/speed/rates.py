"""How fast each tool evaluates trees."""

import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from benchmarks.speed import Findings, Setup, Target
from benchmarks.speed.evaluators import TOOLS, Work, random_work, rate

ROW_COUNTS = (100, 1000, 10_000, 56_800, 1_000_000)
CASES = [  # a tree's nodes, the rows, and whether there are functions
    *((31, rows, False) for rows in ROW_COUNTS),
    (7, 56_800, False),
    (501, 56_800, False),
    (31, 56_800, True),
]
ROUNDS = 5


@np.errstate(all="ignore")
def _require_agreement(work: Work) -> None:
    evaluators, agreements = {name: own(work) for name, own in TOOLS.items()}, defaultdict(list)
    for batch in work.orders[0][:10]:
        ours = np.array(evaluators["gpcore"](*batch))
        for name, evaluate in evaluators.items():
            for own, theirs in zip(ours, evaluate(*batch), strict=True):
                # Operon's division is not protected.
                if np.isfinite(theirs).all() and np.isfinite(own).all():
                    agreements[name].append(np.isclose(theirs, own, rtol=1e-3, atol=1e-4).mean())
    for name in evaluators:
        if not np.median(agreements[name]) >= 0.99:
            sys.exit(f"{name} does not compute what gpcore computes.")


def measure(setup: Setup) -> Findings:
    lines, measured, targets = [["Trees", "Rows", *TOOLS, "x Operon"]], [], []
    for nodes, rows, functions in CASES:
        rows = 100 if setup.trial else rows
        n_trees = min(200, max(10, 200_000_000 // (nodes * rows)))
        shape = n_trees, nodes, rows, functions
        _require_agreement(random_work(*shape))
        best, before = dict.fromkeys(TOOLS, 0.0), 0.0
        for _ in range(1 if setup.trial else ROUNDS):
            best = {tool: max(best[tool], setup.now(rate, tool, *shape)) for tool in TOOLS}
            before = max(before, setup.release(rate, "gpcore", *shape)) if functions else 0.0
        measured.append(best)
        ratio = best["gpcore"] / best["Operon"]
        trees = f"{n_trees} of {nodes} nodes{', with functions' * functions}"
        lines.append([trees, f"{rows:,}", *(f"{own:.2f}" for own in best.values()), f"{ratio:.1f}"])
        if functions:
            name = "The evaluator with functions, x Operon"
            targets.append(Target(name, ratio, 7, at_release=before / best["Operon"]))
    _plot(measured[: len(ROW_COUNTS)], setup.page.with_suffix(".svg"))
    return Findings(lines, targets)


def _plot(measured: list[dict[str, float]], path: Path) -> None:
    figure, axes = plt.subplots(figsize=(6.5, 3.6), layout="constrained")
    colours = ("#0072B2", "#D55E00", "#009E73", "#777777")
    for name, colour, marker in zip(TOOLS, colours, "osD^", strict=True):
        axes.loglog(
            ROW_COUNTS, [own[name] for own in measured], marker=marker, color=colour, label=name
        )
    axes.set(
        xlabel="Rows", ylabel="10⁹ nodes × rows a second", title="Trees of 31 nodes, on one core"
    )
    axes.yaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False, ncols=2)
    figure.savefig(path, metadata={"Date": None})
