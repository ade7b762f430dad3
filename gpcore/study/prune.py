"""Removing what no study of the working folder uses any more."""

import shutil
from pathlib import Path
from typing import NamedTuple

from gpcore.study.config import load_study, read_settings
from gpcore.study.errors import StudyError
from gpcore.study.machine import is_folder_in_use
from gpcore.study.plan import DATA, REPORTS, Plan
from gpcore.study.publish import published_plan

KEYED = ("raw/*", "prepared/*", "runs/*/*", "results/*", "report/*")


class Stale(NamedTuple):
    path: Path
    size: int  # bytes


def prune(preview: bool) -> list[Stale]:
    """List what is stale under data/, and delete it unless this is a `preview`.

    A study keeps what its file in config/studies needs, and what its latest report needs, with the
    present code and data. A folder that has neither is left alone.
    """
    if not preview and is_folder_in_use():
        raise StudyError("A study is running in this folder. Prune when it has finished.")
    stale = [item for folder in sorted(DATA.glob("*/runs")) for item in _stale(folder.parent)]
    for path, _ in () if preview else stale:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    return stale


def _stale(folder: Path) -> list[Stale]:
    plans = _plans(folder.name)
    used = set()
    for plan in plans:
        used |= {plan.results, plan.report}
        used |= {path for data in plan.data.values() for path in (data.raw_folder, data.prepared)}
        used |= {variant.series.folder for variant in plan.variants + plan.tunings}
    paths = sorted(path for pattern in KEYED for path in folder.glob(pattern)) if plans else []
    return [Stale(path, _size(path)) for path in paths if path not in used]


def _plans(study: str) -> list[Plan]:
    folders = REPORTS / study, REPORTS / f"{study}.trial"
    plans = [published_plan(folder) for folder in folders if (folder / "study.json").exists()]
    file = Path("config", "studies", f"{study}.yaml")
    if file.exists():
        plans.append(Plan(study, load_study(file)))
        settings = read_settings({})
        if settings.pop("study") == study:
            plans.append(Plan(study, load_study(file, **settings)))
    return plans


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
