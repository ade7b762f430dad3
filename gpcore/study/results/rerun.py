"""Doing runs of a finished study again: one by its `run_id`, or a method's on a data set."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from gpcore.study.errors import StudyError, unknown
from gpcore.study.plan import REPORTS, Cell, Plan, Series
from gpcore.study.prepare.making import make_prepared
from gpcore.study.results.rows import run_row
from gpcore.study.results.tables import make_table, read_study, read_table
from gpcore.study.runs.metrics import score
from gpcore.study.runs.performing import failed, load_prepared, perform
from gpcore.study.runs.remote import close_workers
from gpcore.study.runs.splits import ScoredSplit

NOT_COMPARED = ("run_id", "fit_seconds")


class Repeat(NamedTuple):
    recorded: dict[str, Any]  # the row of runs.parquet
    repeated: dict[str, Any]  # the same columns, from this run
    differences: list[str]  # the columns that differ, times aside


class Rerun(NamedTuple):
    study: str
    metrics: list[str]
    runs: list[Repeat]

    @property
    def unchanged(self) -> bool:
        """Whether the keys of code, packages and data are those of the recorded rows."""
        return all(run.recorded["run_id"] == run.repeated["run_id"] for run in self.runs)


def rerun(run_id: str, study: str | None = None) -> Rerun:
    """Repeat a row of runs.parquet."""
    for folder in _folders(study):
        runs = read_table(folder / "runs.parquet")
        if len(found := runs[runs["run_id"] == run_id]):
            return _repeat(folder, found, tunes=False)
    raise StudyError(
        f"No run has the id {run_id!r}. Take one from the run_id column of "
        "reports/STUDY/runs.parquet, and call this in the folder that holds reports/."
    )


def rerun_score(dataset: str, method: str, study: str | None = None) -> Rerun:
    """Repeat all that is behind the scores of a method, or of one variant, on a data set."""
    tables = {folder: read_table(folder / "runs.parquet") for folder in _folders(study)}
    if not tables:
        raise StudyError("No study has results here. Call this in the folder that holds reports/.")
    everything = pd.concat(tables.values(), keys=range(len(tables)))
    here = everything[everything["dataset"] == dataset]
    if here.empty:
        raise unknown("data set", dataset, everything["dataset"].unique())
    whole = (here["method"] == method) & here["chosen"].fillna(True)
    if (found := here[whole if whole.any() else here["variant"] == method]).empty:
        raise unknown(
            "method", method, {*here["method"], *here["variant"]}, f"the runs on {dataset}"
        )
    folders = [list(tables)[number] for number in found.index.unique(0)]
    if len(folders) > 1:
        names = ", ".join(folder.name for folder in folders)
        raise StudyError(f"Several studies ran {method} on {dataset}: {names}. Add --study.")
    return _repeat(folders[0], found, tunes=whole.any())


def _folders(study: str | None) -> list[Path]:
    """The folders of results: that of a study's name or path, or all in reports/."""
    found = {path.parent.name: path.parent for path in sorted(REPORTS.glob("*/runs.parquet"))}
    if study is None:
        return list(found.values())
    if not ((folder := found.get(study, Path(study))) / "runs.parquet").exists():
        raise unknown("study", study, found, "reports/")
    return [folder]


def _repeat(folder: Path, rows: pd.DataFrame, tunes: bool) -> Rerun:
    """Rows of one method and data set, which is fetched and prepared if need be."""
    sys.path.insert(0, str(Path.cwd()))  # as in the pipeline's jobs, for a method of one's own
    study, (dataset, method) = read_study(folder), rows[["dataset", "method"]].iloc[0]
    config = study["config"] | {"methods": {method: study["config"]["methods"][method]}}
    root = folder.parents[1] if folder.parent.name == REPORTS.name else Path()
    plan = Plan(study["name"], config, only=dataset, root=root)
    if not plan.data[dataset].prepared.exists():
        make_prepared(plan.data[dataset])
    variants, metrics = {own.name: own for own in plan.variants}, plan.keeping.metrics
    data, repeats = load_prepared(plan.variants[0].series), []
    for number, group in rows.astype(object).where(rows.notna(), None).groupby("split"):
        split, choice = ScoredSplit(data, plan.variants[0].series, number), None
        if tunes and plan.tunings:
            choice = _attempt(plan.tunings[0].series, split, (number, 0))
        for found in group.to_dict("records"):
            variant, cell = variants[found["variant"]], (number, found["run"])
            record = _attempt(variant.series, split, cell)
            if "predictions" in record:
                record |= score(metrics, record["predictions"], data)
            row = run_row(plan, variant, cell, record, choice)
            row |= {} if choice else {"chosen": found["chosen"]}
            was, now = make_table("runs", [found, row], metrics).to_pylist()
            differences = [
                name for name in now if name not in NOT_COMPARED and now[name] != was[name]
            ]
            repeats.append(Repeat(was, now, differences))
    close_workers()
    return Rerun(plan.name, config["metrics"], repeats)


def _attempt(series: Series, split: ScoredSplit, cell: Cell) -> dict[str, Any]:
    try:
        return perform(series, split, cell)
    except StudyError:
        raise
    except Exception as error:  # which may be what was recorded
        return failed(series, cell, error)
