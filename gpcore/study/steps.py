"""What each job does, given the task in its order. Each imports only what it needs."""

import logging
import shutil
import time
from pathlib import Path
from typing import Any

from gpcore.study.config import Config
from gpcore.study.errors import StudyError
from gpcore.study.plan import Data, Plan, Series
from gpcore.study.writing import cannot_write, writing

log = logging.getLogger("gpcore.study")


def check(methods: list[Any]) -> None:
    from gpcore.study.checking import check_method

    for method in methods:
        check_method(*method)


def download(file: dict[str, Any], output: str) -> None:
    from gpcore.datasets.catalogue import RawFile
    from gpcore.datasets.download import DownloadError, fetch

    try:
        fetch(RawFile(**file), output)
    except DownloadError as error:
        raise StudyError(str(error)) from None


def prepare(study: str, config: Config, dataset: str, output: str) -> None:
    data = Plan(study, config).data[dataset]
    _require_unchanged(data.prepared == Path(output), f"The data set {dataset}, or its code,")
    prepare_data(data)


def prepare_data(data: Data) -> None:
    from gpcore.study.prepare.file import write_prepared

    try:
        if data.entry:
            from gpcore.study.prepare.catalogued import prepare_entry

            prepared = prepare_entry(data.entry, data.raw_folder)
        elif data.file:
            from gpcore.study.prepare.own import prepare_file

            prepared = prepare_file(data.file, data.checksum)
    except ValueError as error:
        raise StudyError(f"Could not prepare the data set {data.name}: {error}") from None
    with writing(data.prepared) as path:
        write_prepared(prepared, path)


def run_batch(works: list[dict[str, Any]]) -> None:
    """Runs or tunings. With no cells, it only compiles."""
    from gpcore.study.batch import Runner

    runner = Runner()
    for work in works:
        series, start = Series(**work["series"]), time.process_time()
        _require_unchanged(series.key == work["key"], f"The code that {series.estimator} runs")
        if not work["cells"]:
            runner.rehearse(series)
        count = runner.complete(series, [(split, run) for split, run in work["cells"]])
        log.info("%d runs in %.1f s: %s", count, time.process_time() - start, series.folder)


def aggregate(study: str, config: Config, output: str) -> None:
    from gpcore.study.aggregate import aggregate

    plan = Plan(study, config)
    _require_unchanged(plan.results == Path(output), "The study's code or data")
    aggregate(plan)


def report(study: str, config: Config, results: str, output: str) -> None:
    from gpcore.report import write_report
    from gpcore.study.rerun import Refitter

    plan, folder = Plan(study, config), Path(output)
    _require_unchanged(plan.report == folder, "The study's code or data")
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir(parents=True)
        write_report(Path(results), partial, Refitter(plan))
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
    except OSError as error:
        raise cannot_write(folder, error) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def publish(results: str, report: str, output: str) -> None:
    from gpcore.study.publish import publish

    publish(Path(results), Path(report), Path(output))
    print(f"The report is {Path(output, 'report.html')}")


def _require_unchanged(unchanged: bool, what: str) -> None:
    """Otherwise the job would file what new code makes under the old code's key."""
    if not unchanged:
        raise StudyError(f"{what} has changed since this pass began. Run the study again.")


STEPS: dict[str, Any] = {
    "check": check,
    "download": download,
    "prepare": prepare,
    "compile": run_batch,
    "tune": run_batch,
    "evolve": run_batch,
    "aggregate": aggregate,
    "report": report,
    "publish": publish,
}
