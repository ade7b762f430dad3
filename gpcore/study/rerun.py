"""Doing one run of a finished study again, by its `run_id`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from gpcore.study.aggregate import run_row
from gpcore.study.batch import Runner
from gpcore.study.errors import StudyError
from gpcore.study.plan import REPORTS, Plan, Variant
from gpcore.study.publish import published_plan
from gpcore.study.results.tables import make_table, read_table
from gpcore.study.run.fitting import fit
from gpcore.study.steps import download, prepare_data

NOT_COMPARED = ("run_id", "chosen", "fit_seconds")


class Rerun(NamedTuple):
    study: str
    recorded: dict[str, Any]  # the row of runs.parquet
    repeated: dict[str, Any]  # the same columns, from this run
    differences: list[str]  # the columns that differ, times aside
    unchanged: bool  # whether code, packages and data are those that made the recorded row


class Refitter:
    """`refit(run_id)` gives a run's fitted estimator, with the rows as it saw them."""

    def __init__(self, plan: Plan) -> None:
        self._runs = {v.run_id(cell): (v.series, cell) for v in plan.variants for cell in v.cells}
        self._runner = Runner()

    def __call__(self, run_id: str) -> tuple[Any, Any, Any]:
        series, cell = self._runs[run_id]
        split = self._runner.split(series, cell[0])
        return fit(series, split, cell)[0], split.X_train, split.y_train


def rerun(run_id: str) -> Rerun:
    """Repeat a row of any reports/*/runs.parquet, fetching and preparing its data if need be."""
    folder, recorded = _find_row(run_id)
    plan = published_plan(folder)
    place = recorded["dataset"], recorded["variant"]
    variant = next(v for v in plan.variants if (v.series.dataset, v.name) == place)
    _provide_data(plan, variant)
    cell = recorded["split"], recorded["run"]
    row = run_row(variant, cell, Runner().perform(variant.series, cell))
    repeated = make_table("runs", [row | {"chosen": recorded["chosen"]}]).to_pylist()[0]
    differences = [c for c in repeated if c not in NOT_COMPARED and repeated[c] != recorded.get(c)]
    return Rerun(plan.name, recorded, repeated, differences, repeated["run_id"] == run_id)


def _find_row(run_id: str) -> tuple[Path, dict[str, Any]]:
    for path in sorted(REPORTS.glob("*/runs.parquet")):
        runs = read_table(path)
        found = runs[runs["run_id"] == run_id].astype(object)
        if len(found):
            row = found.where(found.notna(), None).to_dict("records")[0]
            return path.parent, make_table("runs", [row]).to_pylist()[0]
    raise StudyError(
        f"No run has the id {run_id!r}. Take one from the run_id column of "
        "reports/STUDY/runs.parquet, and call this in the folder that holds reports/."
    )


def _provide_data(plan: Plan, variant: Variant) -> None:
    data = plan.data[variant.series.dataset]
    if data.prepared.exists():
        return
    for file, path in zip(data.entry.files if data.entry else (), data.raw_files, strict=True):
        if not path.exists():
            download(asdict(file), str(path))
    prepare_data(data)
