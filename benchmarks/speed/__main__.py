"""Runs the benchmark, rewrites docs/speed.md's tables and plot, and prints each target.

    ./run uv pip install -e ".[benchmark]"
    ./run python -m benchmarks.speed --tables FOLDER    # or only the parts that you name

It needs two idle cores. The pipeline's parts are long, and run only when they are named.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from benchmarks.speed import (
    RELEASE,
    ROOT,
    Setup,
    Side,
    Table,
    Target,
    boosting,
    checkout,
    classes,
    operators,
    pipeline,
    rates,
    recipes,
    regular,
    runs,
    start,
)
from gpcore.engine.lanes import cpu_features

PAGE = ROOT / "docs" / "speed.md"
PARTS = {
    "evaluator": rates.measure,
    "runs": runs.measure,
    "regular": regular.measure,
    "boosting": boosting.measure,
    "classes": classes.measure,
    "start": start.measure,
    "operators": operators.measure,
    "recipes": recipes.measure,
}
PIPELINE_PARTS = {"quick": pipeline.quick, "pipeline": pipeline.overhead}


def _markdown(table: Table) -> str:
    header, *rows = table
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _write(page: Path, name: str, text: str) -> None:
    place = f"(?s)(<!-- {name} -->\n).*?(?=<!-- end -->)"
    content, count = re.subn(place, lambda mark: mark[1] + text, page.read_text("utf-8"))
    if count != 1:
        sys.exit(f"{page} must have one place marked <!-- {name} -->.")
    page.write_text(content, "utf-8")


def _machine() -> str:
    vectors = "with" if "+avx512f" in cpu_features() else "without"
    tools = ", ".join(
        f"{name} {version(name)}" for name in ("numba", "pyoperon", "gplearn", "deap")
    )
    return (
        f"The machine has {os.cpu_count()} cores of the kind that LLVM calls "
        f"`{get_host_cpu_name()}`, {vectors} 512-bit vectors.\nIt ran {tools}.\n"
    )


def _verdicts(targets: list[Target]) -> Table:
    lines = [["Figure", "Now", f"At {RELEASE}", "Target", "Verdict"]]
    for own in targets:
        before = "" if own.at_release is None else f"{own.at_release:.3g}"
        bound = f"at least {own.at_least:g}" if own.at_least else f"at most {own.at_most:g}"
        lines.append(
            [own.name, f"{own.found:.3g}", before, bound, "met" if own.is_met else "missed"]
        )
    return lines


def main() -> None:
    known = PARTS | PIPELINE_PARTS
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(known))
    parser.add_argument("--tables", type=Path, help="NAME.csv.gz files with a column `label`")
    parser.add_argument("--trial", action="store_true", help="tiny sizes, on a copy of the page")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(known):
        parser.error(f"there is no part {', '.join(unknown)}. Choose from {', '.join(known)}.")
    if "boosting" in options.parts and not (
        options.tables and any(options.tables.glob("*.csv.gz"))
    ):
        parser.error("the part `boosting` needs --tables, a folder of NAME.csv.gz files.")

    targets: list[Target] = []
    with checkout(RELEASE) as release, tempfile.TemporaryDirectory() as folder:
        page = Path(shutil.copy(PAGE, folder)) if options.trial else PAGE
        setup = Setup(Side(ROOT), Side(release), page, options.tables, options.trial)
        _write(page, "machine", _machine())
        with setup.now.pool, setup.release.pool:
            for name in options.parts:
                began = time.monotonic()
                table, own = known[name](setup)
                _write(page, name, _markdown(table))
                print(
                    f"{name}, in {time.monotonic() - began:.0f} s\n\n{_markdown(table)}", flush=True
                )
                if own:
                    print(_markdown(_verdicts(list(own))), flush=True)
                targets += own
    missed = [target.name for target in targets if not target.is_met]
    if missed and not options.trial:
        sys.exit(f"Missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
