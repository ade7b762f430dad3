"""Removing what no study of the working folder uses any more."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gpcore.pipeline.publishing import report_folder
from gpcore.study.errors import StudyError
from gpcore.study.plan import DATA, REPORTS, Plan
from gpcore.study.runs.blocks import find_runs
from gpcore.study.settings.config import read_config
from gpcore.study.settings.study_file import load_study


class Stale(NamedTuple):
    path: Path
    size: int  # bytes


def prune(preview: bool) -> list[Stale]:
    """List what is stale under data/, and delete it unless this is a `preview`.

    A study keeps what its file in config/studies needs, and what its latest report needs, with the
    present code and data. A folder that has neither is left alone.
    """
    if not preview and any(Path(".snakemake", "locks").glob("*")):
        raise StudyError(
            "A study is running in this folder. Prune when it has finished or, if it was killed, "
            "after `snakemake --unlock`."
        )
    stale = [item for folder in sorted(DATA.glob("*/runs")) for item in _stale(folder.parent)]
    for path, _ in () if preview else stale:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    return stale


def _stale(folder: Path) -> list[Stale]:
    used: set[Path] = set()
    for plan in _plans(folder.name):
        used |= {plan.results, report_folder(plan)}
        keys = {variant.series.key for variant in plan.variants + plan.tunings}
        for data in plan.data.values():
            runs = find_runs(data.runs_folder, plan.keeping)
            used |= {data.raw_folder, data.prepared}
            used |= {block.path for (key, _), block in runs.items() if key in keys}
    above = {parent for path in used for parent in path.parents}

    def unused(parent: Path) -> Iterator[Path]:
        for path in sorted(set(parent.glob("*")) - used):
            yield from unused(path) if path in above else [path]

    parts = ("raw", "prepared", "runs", "results", "report") if used else ()
    return [Stale(path, _size(path)) for part in parts for path in unused(folder / part)]


def _plans(study: str) -> list[Plan]:
    folders = REPORTS / study, REPORTS / f"{study}.trial"
    plans = [Plan.published(folder) for folder in folders if (folder / "study.json").exists()]
    file = Path("config", "studies", f"{study}.yaml")
    if file.exists():
        plans.append(Plan(study, load_study(file)))
        chosen, changes = read_config()
        if chosen == study:
            plans.append(Plan(study, load_study(file, **changes)))
    return plans


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
