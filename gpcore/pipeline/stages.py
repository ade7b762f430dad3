"""What DVC needs to know of a study: a small file for each stage, which changes with its work."""

import json
import os
from contextlib import suppress

from gpcore.pipeline.studies import read_plan
from gpcore.study.errors import StudyError
from gpcore.study.plan import DATA, REPORTS
from gpcore.study.settings.config import find_study, read_config
from gpcore.study.writing import writing


def write_keys(check: bool) -> None:
    """Write data/STUDY/keys for the chosen study, or only `check` that they are as written."""
    study, changes = read_config()
    plan = read_plan(find_study(study), changes)
    home, (predictions, _, metrics) = DATA / plan.name, plan.keeping
    series = {f"{v.series.key} {v.splits} {v.runs}" for v in plan.variants + plan.tunings}
    keys = {
        "prepare": sorted(data.prepared.name for data in plan.data.values()),
        # Metrics count, since runs that have kept no predictions must be done again for a new one.
        "evolve": {"series": sorted(series), "predictions": predictions, "metrics": metrics},
        "report": [plan.results.name, plan.report.name],
    }
    for stage, content in keys.items():
        file, text = home / "keys" / f"{stage}.json", json.dumps(content, indent=1) + "\n"
        if not check:
            with writing(file) as path:
                path.write_text(text, encoding="utf-8")
        elif not (file.exists() and file.read_text(encoding="utf-8") == text):
            raise StudyError("The study has changed since this pass began. Run it again.")
    (home / "raw").mkdir(exist_ok=True)  # DVC wants it even of a study with no downloads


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
