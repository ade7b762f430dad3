"""Removing what no study of the working folder uses any more."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from gpcore.study.errors import StudyError
from gpcore.study.plan import DATA, REPORTS, Plan
from gpcore.study.results.tables import read_study
from gpcore.study.runs.blocks import find_runs
from gpcore.study.settings.config import read_config
from gpcore.study.settings.study_file import load_study


def prune(preview: bool) -> dict[Path, int]:
    """The bytes of each stale path under data/, which is deleted unless this is a `preview`.

    A study keeps what its file in config/studies needs, and what its latest report needs, with the
    present code and data. A folder that has neither is left alone.
    """
    if not preview and any(Path(".snakemake", "locks").glob("*")):
        raise StudyError(
            "A study is running in this folder. Prune when it has finished or, if it was killed, "
            "after `snakemake --unlock`."
        )
    used = {path for runs in DATA.glob("*/runs") for path in _used(runs.parent.name)}
    above = {parent for path in used for parent in path.parents}
    kinds = "raw", "prepared", "runs", "results", "report"
    keyed = {DATA / path.parts[1] / kind for path in used for kind in kinds}
    keyed |= {folder for folder in above if len(folder.parts) > 3}
    stale = sorted({path for folder in keyed for path in folder.glob("*")} - used - above)
    sizes = {p: sum(f.stat().st_size for f in (p, *p.rglob("*")) if f.is_file()) for p in stale}
    for path in () if preview else stale:
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    return sizes


def _used(study: str) -> Iterator[Path]:
    folders = REPORTS / study, REPORTS / f"{study}.trial"
    published = [read_study(folder) for folder in folders if (folder / "study.json").exists()]
    plans = [Plan(own["name"], own["config"]) for own in published]
    if (file := Path("config", "studies", f"{study}.yaml")).exists():
        chosen, changes = read_config()
        plans.append(Plan(study, load_study(file)))
        plans += [Plan(study, load_study(file, **changes))] if chosen == study else []
    for plan in plans:
        yield from (plan.results, plan.report)
        for data in plan.data.values():
            yield from (data.raw_folder, data.prepared)
            runs = find_runs(data.runs_folder, plan.keeping)
            yield from {block.path for (key, _), block in runs.items() if key in plan.by_key}
