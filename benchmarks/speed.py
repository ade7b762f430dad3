"""gpcore beside Operon, gplearn and DEAP, in one run. It rewrites the tables of docs/speed.md.

    ./run uv pip install -e ".[benchmark]"
    ./run python -m benchmarks.speed            # or only some of: evaluator runs start pipeline

It takes about eight minutes, and needs an otherwise idle machine.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import limits, pipeline
from benchmarks.evaluators import TOOLS, Work, random_work

PAGE = Path(__file__).parent.parent / "docs" / "speed.md"
ROW_COUNTS = (100, 1000, 10_000, 56_800, 1_000_000)
ROUNDS = 7

Table = list[list[str]]


def _against(ratio: float, target: float) -> str:
    return f"{target:g} x: {'met' if ratio >= target else 'missed'}"


def rates(work: Work) -> dict[str, float]:
    """Each tool's best 10⁹ node-rows a second, in turns, once their outputs agree."""
    evaluators = {name: prepare(work) for name, prepare in TOOLS.items()}
    ours = np.array(evaluators["gpcore"]())
    for name, evaluate in evaluators.items():
        theirs = np.array(evaluate())
        # Operon's division is not protected, and a row that divides by zero may come out finite.
        comparable = np.isfinite(theirs).all(axis=1) & np.isfinite(ours).all(axis=1)
        agreement = np.isclose(theirs, ours, rtol=1e-3, atol=1e-4)[comparable].mean(axis=1)
        if np.median(agreement) < 0.99:
            sys.exit(f"{name} does not compute what gpcore computes.")
    best = dict.fromkeys(evaluators, 0.0)
    for _ in range(ROUNDS):
        for name, evaluate in evaluators.items():
            start = time.perf_counter()
            evaluate()
            best[name] = max(best[name], work.node_rows / (time.perf_counter() - start) / 1e9)
    return best


def evaluator_table() -> Table:
    cases = [(31, rows, False, 12 if rows == 56_800 else None) for rows in ROW_COUNTS]
    cases += [(7, 56_800, False, None), (501, 56_800, False, 10), (31, 56_800, True, 3)]
    table = [["Trees", "Rows", *TOOLS, "x Operon", "Target", "Divider's limit"]]
    measured = []
    for nodes, rows, functions, target in cases:
        work = random_work(min(200, max(10, 200_000_000 // (nodes * rows))), nodes, rows, functions)
        measured.append(rate := rates(work))
        ratio = rate["gpcore"] / rate["Operon"]
        ceiling = f"{limits.divider_limit(work) / 1e9:.0f}"
        table.append(
            [
                f"{nodes} nodes{', with functions' * functions}",
                f"{rows:,}",
                *(f"{value:.2f}" for value in rate.values()),
                f"{ratio:.1f}",
                _against(ratio, target) if target else "",
                "" if functions or rows < 10_000 else ceiling,
            ]
        )
    _plot(measured[: len(ROW_COUNTS)])
    return table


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


def _python(*arguments: object, **environment: str) -> str:
    # Through a shell that stays, since a child's peak memory starts from its parent's.
    command = ["sh", "-c", '"$@" || exit', "sh", sys.executable, *map(str, arguments)]
    environment |= {"OMP_NUM_THREADS": "1"}
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def runs_table() -> Table:
    cases = [
        (0.1, "Operon", 3, None),
        (0.1, "gpcore, every row", 5, 7),
        (0.1, "gpcore", 9, 25),
        (0.1, "gpcore, with jump-out", 9, None),
        (0.1, "gplearn", 1, None),
        (0.1, "DEAP", 1, None),
        (0, "Operon", 9, None),
        (0, "gpcore", 9, 1.5),
        (0, "gplearn", 1, None),
        (0, "DEAP", 1, None),
    ]
    found = {
        (sigma2, name): json.loads(_python("-m", "benchmarks.runs", name, sigma2, repeats))
        for sigma2, name, repeats, _ in cases
    }
    table = [
        ["Risk", "Tool", "Seconds", "Mean nodes", "Peak MB", "x Operon", "x gplearn", "Target"]
    ]
    for sigma2, name, _, target in cases:
        own = found[sigma2, name]
        ratios = [found[sigma2, peer]["seconds"] / own["seconds"] for peer in ("Operon", "gplearn")]
        verdict = _against(ratios[0], target) if target else ""
        if sigma2 and name == "gpcore":
            verdict += f"; gplearn {_against(ratios[1], 75)}"
        figures = f"{own['seconds']:.3g}", f"{own['size']:.0f}", f"{own['megabytes']:.0f}"
        table.append(
            ["VRM" if sigma2 else "ERM", name, *figures, *(f"{r:.3g}" for r in ratios), verdict]
        )
    return table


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


def start_table() -> Table:
    table = [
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
            first, later = (_python("-c", code, NUMBA_CACHE_DIR=cache).split() for _ in range(2))
        cold, warm = float(first[0]), float(later[1])
        verdict = f"30 s and 2 s: {'met' if cold < 30 and warm < 2 else 'missed'}"
        table.append([f"`{name}`", f"{cold:.1f} s", f"{warm:.2f} s", verdict])
    return table


def pipeline_table() -> Table:
    one, two = pipeline.run_study(1), pipeline.run_study(2)
    ratio = one.seconds / two.seconds
    return [
        ["Cores", "Seconds", "Outside GP runs", "Speed-up", "Target"],
        ["1", f"{one.seconds:.0f}", f"{one.outside:.0%}", "", ""],
        ["2", f"{two.seconds:.0f}", f"{two.outside:.0%}", f"{ratio:.2f}", _against(ratio, 1.8)],
    ]


TABLES = {
    "evaluator": evaluator_table,
    "runs": runs_table,
    "start": start_table,
    "pipeline": pipeline_table,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(TABLES):
        sys.exit(f"No such benchmark: {', '.join(unknown)}. Choose from {', '.join(TABLES)}.")
    np.seterr(all="ignore")
    for name in names or TABLES:
        header, *rows = TABLES[name]()
        text = "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
        print(text, end="\n\n", flush=True)
        place = f"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
        PAGE.write_text(re.sub(place, f"{text}\n", PAGE.read_text("utf-8"), count=1), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
