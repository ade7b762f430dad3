"""How fast each tool evaluates trees, beside the core's limits."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import matplotlib.pyplot as plt
import numpy as np

from benchmarks.speed import PAGE, Table, against
from benchmarks.speed.evaluators import TOOLS, Batch, Evaluate, Work, random_work
from benchmarks.speed.limits import LIMITS

ROW_COUNTS = (100, 1000, 10_000, 56_800, 1_000_000)
ROUNDS = 9


def _require_agreement(evaluators: dict[str, Evaluate], batches: list[Batch]) -> None:
    agreements = defaultdict(list)
    for batch in batches:
        ours = np.array(evaluators["gpcore"](*batch))
        for name, evaluate in evaluators.items():
            for own, theirs in zip(ours, evaluate(*batch), strict=True):
                # Operon's division is not protected.
                if np.isfinite(theirs).all() and np.isfinite(own).all():
                    agreements[name].append(np.isclose(theirs, own, rtol=1e-3, atol=1e-4).mean())
    for name in evaluators:
        if not np.median(agreements[name]) >= 0.99:
            sys.exit(f"{name} does not compute what gpcore computes.")


def _evaluate_all(evaluate: Evaluate, batches: list[Batch]) -> None:
    for batch in batches:
        evaluate(*batch)


def rates(work: Work) -> dict[str, float]:
    """The best 10⁹ node-rows a second of each tool and each limit, taken in turns.

    A tool counts with whichever order of the batches suits it best.
    """
    evaluators = {name: prepare(work) for name, prepare in TOOLS.items()}
    jobs: list[tuple[str, Callable[[], object]]] = []
    for order in work.orders:
        _require_agreement(evaluators, order)
        jobs += [(name, partial(_evaluate_all, own, order)) for name, own in evaluators.items()]
    jobs += [(name, prepare(work)) for name, prepare in LIMITS.items()]
    best = {name: 0.0 for name, _ in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs:
            start = time.process_time()
            job()
            best[name] = max(best[name], work.node_rows / (time.process_time() - start) / 1e9)
    return best


def table() -> Table:
    targets = {56_800: 12, 1_000_000: 10}
    cases = [(None, 31, rows, False, targets.get(rows)) for rows in ROW_COUNTS]
    more = [
        (100, 31, 1_000_000, False, 10),
        (None, 7, 56_800, False, None),
        (None, 501, 56_800, False, 10),
        (None, 31, 56_800, True, 3),
    ]
    lines = [["Trees", "Rows", *TOOLS, "x Operon", "Target", *LIMITS]]
    measured = []
    for count, nodes, rows, functions, target in [*cases, *more]:
        n_trees = count or min(200, max(10, 200_000_000 // (nodes * rows)))
        work = random_work(n_trees, nodes, rows, functions)
        measured.append(rate := rates(work))
        ratio = rate["gpcore"] / rate["Operon"]
        lines.append(
            [
                f"{n_trees} of {nodes} nodes{', with functions' * functions}",
                f"{rows:,}",
                *(f"{rate[name]:.2f}" for name in TOOLS),
                f"{ratio:.1f}",
                against(ratio, target) if target else "",
                *("" if functions or rows < 10_000 else f"{rate[name]:.0f}" for name in LIMITS),
            ]
        )
    _plot(measured[: len(ROW_COUNTS)])
    return lines


def _plot(measured: list[dict[str, float]]) -> None:
    figure, axes = plt.subplots(figsize=(6.5, 3.6), layout="constrained")
    colours = ("#0072B2", "#D55E00", "#009E73", "#777777")
    for name, colour, marker in zip(TOOLS, colours, "osD^", strict=True):
        axes.loglog(
            ROW_COUNTS, [rate[name] for rate in measured], marker=marker, color=colour, label=name
        )
    axes.set(
        xlabel="Rows", ylabel="10⁹ nodes × rows a second", title="Trees of 31 nodes, on one core"
    )
    axes.yaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False, ncols=2)
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None})
