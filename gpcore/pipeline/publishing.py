"""Copying a study's tables and report from their keyed folders to fixed names in reports/."""

import filecmp
import json
import os
import re
import shutil
import stat
import statistics
import subprocess
import time
from pathlib import Path

from gpcore.study.errors import StudyError
from gpcore.study.fingerprint import PACKAGE_PARENT, digest, file_checksum, fingerprint
from gpcore.study.plan import DATA, REPORTS, Plan
from gpcore.study.writing import writing

TABLES = [f"{name}.parquet" for name in ("runs", "fronts", "history", "tuning", "predictions")]
RESULT_FILES = [*TABLES, "study.json"]
REPORT_FILES = ["README.md", "metrics.json", "plots/scores.csv", "report.html"]
FOLDERS = ["figures", "means", "tables"]  # go with README.md, as only a report knows their files
STAMPS = Path(".snakemake", "gpcore")


def report_folder(plan: Plan) -> Path:
    files = sorted((PACKAGE_PARENT / "gpcore" / "report").rglob("[!.]*.*"))
    templates = [file_checksum(file) for file in files if file.suffix not in (".py", ".pyc")]
    code = fingerprint("gpcore.report", __name__)
    return DATA / plan.name / "report" / digest(plan.results.name, code, templates)


def destination(study: str, is_trial: bool) -> Path:
    """A pass altered on the command line never replaces a report that is committed to git."""
    folder = REPORTS / study
    if is_trial and shutil.which("git"):
        command = ["git", "ls-files", "--error-unmatch", "--", str(folder / "README.md")]
        if subprocess.run(command, capture_output=True).returncode == 0:
            return REPORTS / f"{study}.trial"
    return folder


def publish(source: Path, copy: Path) -> None:
    if not source.exists():
        raise StudyError(f"The study's report has no file that could become {copy}.")
    for own, original in _outdated(source, copy).items():
        if original is None:
            own.unlink()
        else:
            with writing(own) as temporary:
                shutil.copyfile(original, temporary)


def stamp(source: Path, copy: Path) -> Path:
    """A file that is newer than `copy` just when that differs from `source`.

    A fixed name says nothing of its content, and git and DVC set its date as they please. As an
    input of the copy, the stamp tells Snakemake what a comparison of the bytes shows.
    """
    path = STAMPS / copy
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(str(time.time_ns()))  # Snakemake would pass over the same content
    if not _outdated(source, copy):
        os.utime(path, (0, 0))
    elif copy.exists() and copy.lstat().st_mtime >= path.stat().st_mtime:  # by another clock
        os.utime(copy, (1, 1), follow_symlinks=False)
    if copy.is_file() and not copy.is_symlink() and not copy.stat().st_mode & stat.S_IWUSR:
        # DVC's hard links are read-only, and Snakemake would refuse to replace one.
        with writing(copy) as temporary:
            shutil.copyfile(copy, temporary)
            os.utime(temporary, (copy.stat().st_mtime,) * 2)
    return path


def write_means(report: Path) -> None:
    """A small file for each method, with its mean over the data sets: a row of `dvc metrics`."""
    metrics = json.loads((report / "metrics.json").read_text(encoding="utf-8"))
    scores: dict[str, dict[str, list[float]]] = {}
    for metric in metrics.keys() - {"format"}:
        for by_method in metrics[metric].values():
            for method, value in by_method.items():
                scores.setdefault(method, {}).setdefault(metric, []).append(value)
    (report / "means").mkdir()
    for method, own in scores.items():
        means = {name: round(statistics.fmean(own[name]), 6) for name in metrics if name in own}
        name = re.sub(r"[^\w.=-]+", "_", method.removesuffix("]"))
        if len(name) > 80 or (report / "means" / f"{name}.json").exists():
            name = f"{name[:70]}-{digest(method)[:8]}"
        text = json.dumps({"datasets": max(map(len, own.values()))} | means)
        (report / "means" / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def _outdated(source: Path, copy: Path) -> dict[Path, Path | None]:
    """Each copy that is wrong, with its source, or None if it should not exist."""
    wanted: dict[Path, Path | None] = {copy: source}
    for name in FOLDERS if copy.name == "README.md" else ():
        wanted |= dict.fromkeys(_files(copy.parent / name))
        originals = _files(source.parent / name)
        wanted |= {copy.parent / file.relative_to(source.parent): file for file in originals}
    return {own: original for own, original in wanted.items() if not _same(own, original)}


def _same(copy: Path, source: Path | None) -> bool:
    return bool(source and source.is_file() and copy.is_file() and filecmp.cmp(source, copy, False))


def _files(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.rglob("[!.]*")) if file.is_file()]
