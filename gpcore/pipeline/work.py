"""What the job of each rule does.

The study and the job's wildcards are JSON on standard input. Warnings and tracebacks go to the log,
and what a user can put right also to the terminal. A job that runs by itself, as on a cluster, has
only the imports of its own rule.
"""

import json
import logging
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gpcore.pipeline import fork_server
from gpcore.pipeline.jobs import cells_of, survey
from gpcore.pipeline.staleness import ORIGIN, origin
from gpcore.study.errors import StudyError, exiting
from gpcore.study.plan import Plan
from gpcore.study.prepare.making import make_prepared, make_raw
from gpcore.study.settings.config import Config
from gpcore.study.writing import writing

# With what matplotlib imports only as it saves a figure.
DRAWING = (
    "gpcore.report.assemble",
    "matplotlib.backends.backend_svg",
    "matplotlib.backends.backend_pdf",
    "fontTools.subset",
)


def run(rule: str, output: Path, config: Config, wildcards: dict[str, str], root: str = "") -> None:
    """Make `output`, unless new code or data would be filed under the key of the old."""
    key, dataset = wildcards["key"], wildcards.get("dataset", "")
    plan = Plan(wildcards["study"], config, only=dataset, root=Path(root))
    if not plan.has(key, dataset):
        raise StudyError(f"The code or data of {output} has changed. Run the study again.")
    match rule:
        case "download":
            make_raw(plan.data[dataset], output)
        case "prepare":
            make_prepared(plan.data[dataset])
        case "tune" | "evolve":
            from gpcore.study.runs.performing import make_block

            make_block(output, plan, plan.variants_of(key), cells_of(output.name))
        case "aggregate":
            from gpcore.study.results.aggregate import aggregate

            fork_server.preload(*DRAWING)  # on a core that the last runs have left idle
            aggregate(plan)
            with writing(plan.results / ORIGIN) as path:
                path.write_text(origin(*survey(plan)[0]), encoding="ascii")
        case "report":
            from gpcore.report import write_report
            from gpcore.study.results.stored import StoredModels

            with TemporaryDirectory(prefix=".", dir=output.parent) as scratch:
                write_report(plan.results, Path(scratch, key), StoredModels(plan))
                shutil.copyfile(plan.results / ORIGIN, Path(scratch, key, ORIGIN))
                Path(scratch, key).rename(output)


def main(rule: str, output: str, log: str) -> None:
    logging.basicConfig(filename=log, format="%(asctime)s %(message)s", encoding="utf-8")
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk is reported once, by the write that matters
    logging.getLogger("gpcore").setLevel(logging.INFO)
    try:
        run(rule, Path(output), **json.load(sys.stdin))
    except Exception as error:
        logging.exception("The job failed.")
        sys.exit(
            f"Error: {error if isinstance(error, StudyError) else repr(error)}\nThe log is {log}"
        )


@exiting()
def check() -> None:
    """Import all that the study names, which spares Snakemake's own process those imports."""
    from gpcore.study.runs.checking import check_imports

    study = json.load(sys.stdin)
    check_imports(Plan(study["name"], study["config"]))
