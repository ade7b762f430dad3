"""`python -m gpcore.pipeline.publishing SOURCE COPY`: give a keyed file its name in reports/."""

import filecmp
import os
import shutil
import stat
import sys
import time
from pathlib import Path

from gpcore.study.errors import exiting
from gpcore.study.syntax import NOTES
from gpcore.study.writing import writing

TABLES = [f"{name}.parquet" for name in ("runs", "fronts", "history", "tuning", "predictions")]
RESULT_FILES = [*TABLES, "study.json"]
REPORT_FILES = ["README.md", "metrics.json", "plots/scores.csv", "report.html"]
FOLDERS = ["figures", "means", "tables"]  # go with README.md, as only a report knows their files


@exiting()
def publish(source: Path, copy: Path) -> None:
    if not source.exists():
        sys.exit(f"Error: The study's report has no file that could become {copy}.")
    for own, original in _outdated(source, copy):
        if original.exists():
            with writing(own) as temporary:
                shutil.copyfile(original, temporary)
        else:
            own.unlink()
    if copy.name == "report.html":
        print(f"The report is {copy}")


def stamp(source: Path, copy: Path) -> Path:
    """A file that is newer than `copy` just when that differs from `source`.

    A fixed name says nothing of its content, and git and DVC set its date as they please. As an
    input of the copy, the stamp tells Snakemake what a comparison of the bytes shows.
    """
    path = NOTES / copy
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


def _outdated(source: Path, copy: Path) -> list[tuple[Path, Path]]:
    """Each copy that is wrong, with its original, which may not exist."""
    pairs = {(copy, source)} | {
        (copy.parent / file.relative_to(root), source.parent / file.relative_to(root))
        for name in (FOLDERS if copy.name == "README.md" else ())
        for root in (copy.parent, source.parent)
        for file in filter(Path.is_file, root.glob(f"{name}/**/[!.]*"))
    }
    return [p for p in pairs if not (all(map(Path.is_file, p)) and filecmp.cmp(*p, shallow=False))]


if __name__ == "__main__":
    publish(*map(Path, sys.argv[1:]))
