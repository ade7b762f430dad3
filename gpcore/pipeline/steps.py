"""What the job of each rule does. Each imports only what it needs, as imports take seconds."""

import logging
import shutil
import time
from pathlib import Path
from typing import Any

from gpcore.study.errors import StudyError
from gpcore.study.writing import cannot_write

_LOG = logging.getLogger(__name__)


def download(file: dict[str, Any], output: str) -> None:
    from gpcore.datasets.catalogue import RawFile
    from gpcore.study.prepare.making import download

    download(RawFile(**file), Path(output))


def prepare(study: str, dataset: str, file: dict[str, Any] | None, output: str) -> None:
    from gpcore.study.plan import Data
    from gpcore.study.prepare.making import make_prepared
    from gpcore.study.settings.config import read_catalogue

    data = Data.named(study, dataset, file, {} if file else read_catalogue())
    _require_unchanged(data.prepared == Path(output), f"The data set {dataset}, or its code,")
    make_prepared(data)


def evolve(
    method: str,
    series: dict[str, dict[str, Any]],
    cells: list[list[int]],
    keeping: list[Any],
    record_failures: bool,
    output: str,
) -> None:
    """`series` are the settings of each series of the block, by its key."""
    from gpcore.study.plan import Keeping, Series
    from gpcore.study.runs.performing import make_block

    start, each = time.process_time(), [Series(**settings) for settings in series.values()]
    _require_unchanged([one.key for one in each] == list(series), f"The code of {method}")
    wanted = [(split, run) for split, run in cells]
    try:
        make_block(Path(output), each, wanted, Keeping(*keeping), record_failures)
    except StudyError as error:
        place = f"The method {method} failed on the data set {each[0].dataset}."
        raise StudyError(f"{place} {error}") from error
    _LOG.info("%d runs in %.2f s", len(each) * len(cells), time.process_time() - start)


tune = evolve  # a series says which of the two it is


def aggregate(study: str, config: dict[str, Any], output: str) -> None:
    from gpcore.study.plan import Plan
    from gpcore.study.results.aggregate import aggregate

    plan = Plan(study, config)
    _require_unchanged(plan.results == Path(output).parent, "The study's code or data")
    aggregate(plan)


def report(study: str, config: dict[str, Any], output: str) -> None:
    from gpcore.pipeline.publishing import report_folder, write_means
    from gpcore.report import write_report
    from gpcore.study.plan import Plan
    from gpcore.study.results.rerun import Refitter

    plan, folder = Plan(study, config), Path(output)
    _require_unchanged(report_folder(plan) == folder, "The study's code or data")
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir(parents=True)
        write_report(plan.results, partial, Refitter(plan))
        write_means(partial)
        partial.rename(folder)
    except OSError as error:
        raise cannot_write(folder, error) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def publish(source: str, output: str) -> None:
    from gpcore.pipeline.publishing import publish

    publish(Path(source), Path(output))
    if Path(output).name == "report.html":
        print(f"The report is {output}")


def _require_unchanged(unchanged: bool, what: str) -> None:
    """Otherwise the job would file what new code makes under the old code's key."""
    if not unchanged:
        raise StudyError(f"{what} has changed since this pass began. Run the study again.")
