"""Copying a study's tables and report from their keyed folders to reports/STUDY."""

import filecmp
import json
import shutil
import subprocess
from pathlib import Path

from gpcore.study.errors import reading
from gpcore.study.plan import REPORTS, Plan
from gpcore.study.writing import writing

OWN_FOLDERS = ("figures", "plots", "tables")


def destination(study: str, is_trial: bool) -> Path:
    """A pass altered on the command line never replaces a report that is committed to git."""
    folder = REPORTS / study
    if is_trial and shutil.which("git"):
        command = ["git", "ls-files", "--error-unmatch", "--", str(folder / "README.md")]
        if subprocess.run(command, capture_output=True).returncode == 0:
            return REPORTS / f"{study}.trial"
    return folder


def is_published(results: Path, report: Path, folder: Path) -> bool:
    return not _outdated(results, report, folder)


def publish(results: Path, report: Path, folder: Path) -> None:
    for copy, source in _outdated(results, report, folder).items():
        if source is None:
            copy.unlink()
        else:
            with writing(copy) as temporary:
                shutil.copyfile(source, temporary)


def published_plan(folder: Path) -> Plan:
    """The plan of the pass that a folder of reports/ shows, with today's code and data."""
    with reading(folder / "study.json") as path:
        study = json.loads(path.read_text(encoding="utf-8"))
    return Plan(study["name"], study["config"])


def _outdated(results: Path, report: Path, folder: Path) -> dict[Path, Path | None]:
    """Each file of `folder` that is wrong, with its source, or None if it should not exist."""
    wanted: dict[Path, Path | None] = {
        file: None for name in OWN_FOLDERS for file in _files(folder / name)
    }
    for root in (results, report):
        wanted |= {folder / file.relative_to(root): file for file in _files(root)}
    return {
        copy: source
        for copy, source in wanted.items()
        if not (source and copy.is_file() and filecmp.cmp(source, copy, shallow=False))
    }


def _files(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.rglob("[!.]*")) if file.is_file()]
