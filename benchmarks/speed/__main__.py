"""Runs the benchmark, and rewrites the tables and the plot of docs/speed.md.

    ./run uv pip install -e ".[benchmark]"
    ./run python -m benchmarks.speed    # or only some of the names in TABLES

It takes about 45 minutes, and needs an otherwise idle machine.
"""

import re
import sys

import numpy as np

from benchmarks.speed import PAGE, operators, pipeline, profile, rates, recipes, runs, start

TABLES = {
    "evaluator": rates.table,
    "runs": runs.table,
    "profile": profile.table,
    "operators": operators.table,
    "recipes": recipes.table,
    "start": start.table,
    "pipeline": pipeline.table,
    "passes": pipeline.first_passes,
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
