"""`python -m gpcore.pipeline.publishing SOURCE COPY`: give a keyed file its name in reports/."""

import filecmp
import shutil
import sys
from pathlib import Path

from gpcore.study.errors import StudyError, exiting
from gpcore.study.writing import writing

TABLES = [f"{name}.parquet" for name in ("runs", "fronts", "history", "tuning", "predictions")]
RESULT_FILES = [*TABLES, "study.json"]
REPORT_FILES = ["README.md", "metrics.json", "report.html"]
FOLDERS = ["figures", "means", "plots", "tables"]  # only a report knows their files


@exiting()
def publish(source: Path, copy: Path) -> None:
    if not source.exists():
        raise StudyError(f"The study's report has no file that could become {copy}.")
    for own, original in outdated(source, copy):
        if original.exists():
            with writing(own) as temporary:
                shutil.copyfile(original, temporary)
        else:
            own.unlink()
    if copy.name == "report.html":
        print(f"The report is {copy}")


def outdated(source: Path, copy: Path) -> list[tuple[Path, Path]]:
    """Each wrong copy, with its original, which may not exist. The folders go with README.md."""
    folders = [name for name in FOLDERS if copy.name in (name, "README.md")]
    pairs = (set() if copy.name in folders else {(copy, source)}) | {
        (copy.parent / file.relative_to(root), source.parent / file.relative_to(root))
        for name in folders
        for root in (copy.parent, source.parent)
        for file in filter(Path.is_file, root.glob(f"{name}/**/[!.]*"))
    }
    return [p for p in pairs if not (all(map(Path.is_file, p)) and filecmp.cmp(*p, shallow=False))]


if __name__ == "__main__":
    publish(*map(Path, sys.argv[1:]))
