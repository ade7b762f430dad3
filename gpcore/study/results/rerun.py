"""Doing one run of a finished study again, by its `run_id`."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from gpcore.study.errors import StudyError
from gpcore.study.plan import REPORTS, Plan
from gpcore.study.prepare.making import make_prepared
from gpcore.study.results.rows import run_row
from gpcore.study.results.tables import make_table, read_study, read_table
from gpcore.study.runs.fitting import fit
from gpcore.study.runs.metrics import score
from gpcore.study.runs.performing import load_prepared, perform
from gpcore.study.runs.splits import ScoredSplit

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
        self._runs = {
            plan.run_id(v, c): (v.series, c) for v in plan.variants for c in plan.cells(v)
        }

    def __call__(self, run_id: str) -> tuple[Any, Any, Any]:
        series, cell = self._runs[run_id]
        split = ScoredSplit(load_prepared(series), series, cell[0])
        return fit(series, split, cell)[0], split.X_train, split.y_train


def rerun(run_id: str) -> Rerun:
    """Repeat a row of any reports/*/runs.parquet, fetching and preparing its data if need be."""
    sys.path.insert(0, str(Path.cwd()))  # as in the pipeline's jobs, for a method of one's own
    folder, found = _find_row(run_id)
    study = read_study(folder)
    plan = Plan(study["name"], study["config"])
    place, cell = (found["dataset"], found["variant"]), (int(found["split"]), int(found["run"]))
    variant = next(v for v in plan.variants if (v.series.dataset, v.name) == place)
    series, metrics = variant.series, plan.keeping.metrics
    if not Path(series.prepared).exists():
        make_prepared(plan.data[series.dataset])
    split = ScoredSplit(load_prepared(series), series, cell[0])
    record = perform(series, split, cell)
    record |= score(metrics, record["predictions"], split.data)
    rows = [found, run_row(plan, variant, cell, record, None)]
    recorded, repeated = make_table("runs", rows, metrics).to_pylist()
    differences = [c for c in repeated if c not in NOT_COMPARED and repeated[c] != recorded[c]]
    return Rerun(plan.name, recorded, repeated, differences, repeated["run_id"] == run_id)


def _find_row(run_id: str) -> tuple[Path, dict[str, Any]]:
    for path in sorted(REPORTS.glob("*/runs.parquet")):
        runs = read_table(path)
        found = runs[runs["run_id"] == run_id].astype(object)
        if len(found):
            return path.parent, found.where(found.notna(), None).to_dict("records")[0]
    raise StudyError(
        f"No run has the id {run_id!r}. Take one from the run_id column of "
        "reports/STUDY/runs.parquet, and call this in the folder that holds reports/."
    )
