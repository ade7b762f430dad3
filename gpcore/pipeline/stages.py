"""What DVC needs to know of a study: a small file for each stage, which changes with its work."""

import json
import os
from contextlib import suppress
from pathlib import Path

import yaml

from gpcore.pipeline.staleness import origin
from gpcore.pipeline.studies import read_plan
from gpcore.study.errors import StudyError
from gpcore.study.fingerprint import digest
from gpcore.study.plan import DATA, REPORTS, Plan
from gpcore.study.runs.blocks import find_blocks
from gpcore.study.settings.config import find_study, read_config, study_files
from gpcore.study.settings.study_file import load_study
from gpcore.study.writing import writing


def write_keys(check: bool) -> None:
    """Write data/STUDY/keys for the chosen study, or only `check` that they are as written."""
    study, changes = read_config()
    plan = read_plan(find_study(study), changes)
    for stage, key in stage_keys(plan).items():
        file, text = plan.home / "keys" / f"{stage}.json", json.dumps({stage: key}) + "\n"
        if not check:
            with writing(file) as path:
                path.write_text(text, encoding="utf-8")
        elif not (file.exists() and file.read_text(encoding="utf-8") == text):
            raise StudyError("The study has changed since this pass began. Run it again.")
    (plan.home / "raw").mkdir(exist_ok=True)  # DVC wants it even of a study with no downloads


def stage_keys(plan: Plan) -> dict[str, str]:
    """A hash of all that decides each stage, in their order."""
    predictions, _, metrics = plan.keeping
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
    return {stage: digest(content) for stage, content in keys.items()}


def stages_behind() -> dict[str, list[str]]:
    """For each study that dvc.lock records, the stages whose keys have changed since."""
    recorded = yaml.safe_load(Path("dvc.lock").read_bytes())["stages"]
    behind, (study, changes) = {}, read_config()
    for name in sorted({stage.partition("@")[2] for stage in recorded} & study_files().keys()):
        plan = Plan(name, load_study(find_study(name), **(changes if name == study else {})))
        behind[name] = [
            stage
            for stage, key in stage_keys(plan).items()
            if {stage: key} not in recorded.get(f"{stage}@{name}", {}).get("params", {}).values()
        ]
    return behind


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
