"""What DVC needs to know of a study: a small file for each stage, which changes with its work."""

import json
import os
from contextlib import suppress
from pathlib import Path

from gpcore.pipeline.staleness import origin
from gpcore.pipeline.studies import read_plan
from gpcore.study.errors import StudyError
from gpcore.study.fingerprint import digest
from gpcore.study.plan import DATA, REPORTS
from gpcore.study.runs.blocks import find_blocks
from gpcore.study.settings.config import find_study, read_config
from gpcore.study.writing import writing


def write_keys(check: bool) -> None:
    """Write data/STUDY/keys for the chosen study, or only `check` that they are as written."""
    study, changes = read_config()
    plan = read_plan(find_study(study), changes)
    home, (predictions, _, metrics) = plan.home, plan.keeping
    series = {f"{v.series.key} {v.splits} {v.runs}" for v in plan.variants + plan.tunings}
    # Code that no key covers shows in the blocks that an edit to it has made stale.
    blocks = (block for data in plan.data.values() for block in find_blocks(data.runs_folder))
    stale = [b.path.as_posix() for b in blocks if b.edited and plan.by_key.keys() & set(b.keys)]
    keys = {
        "prepare": sorted(data.prepared.name for data in plan.data.values()),
        # Metrics count, since runs that have kept no predictions must be done again for a new one.
        "evolve": {
            "series": sorted(series),
            "predictions": predictions,
            "metrics": metrics,
            "stale": stale,
        },
        "report": [plan.results.name, plan.report.name, *stale],
    }
    for stage, content in keys.items():
        file, text = home / "keys" / f"{stage}.json", json.dumps({stage: digest(content)}) + "\n"
        if not check:
            with writing(file) as path:
                path.write_text(text, encoding="utf-8")
        elif not (file.exists() and file.read_text(encoding="utf-8") == text):
            raise StudyError("The study has changed since this pass began. Run it again.")
    (home / "raw").mkdir(exist_ok=True)  # DVC wants it even of a study with no downloads


def write_checksum(kind: str) -> None:
    """Of the files in the chosen study's folder of that kind, for the next stage to depend on."""
    folder = DATA / find_study(read_config()[0]).stem / kind
    files = filter(Path.is_file, folder.rglob("[!.]*.parquet"))
    with writing(folder.with_suffix(".json")) as path:
        path.write_text(json.dumps({kind: origin(*files).strip()}) + "\n", encoding="ascii")


def keep_outputs() -> None:
    """Change a date in each of DVC's outputs, so that choosing another study does not remove it.

    `dvc checkout`, `pull` and `exp run` remove what dvc.yaml no longer lists, unless it changed.
    """
    outputs = [*DATA.glob("*/*"), *REPORTS.glob("*/*.parquet"), *REPORTS.glob("*/report.html")]
    for output in outputs:
        file = next((own for own in (output, *output.rglob("[!.]*")) if own.is_file()), None)
        with suppress(OSError):  # it may be a link to a colleague's file in a shared cache
            if file:
                os.utime(file, (file.stat().st_mtime - 2,) * 2)
