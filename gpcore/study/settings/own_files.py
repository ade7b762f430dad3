"""The tables of a user's own that a study file names, one by one or by a pattern."""

import glob
import re
from fnmatch import fnmatchcase
from pathlib import Path

from gpcore.study.errors import StudyError
from gpcore.study.settings.config import Config

MOST_FILES = 2000
_WHERE = "from the folder where you run the study, or from the study file"
_SUFFIXES = re.compile(r"\.\w+(\.(gz|bz2|xz|zst|zip))?\Z", re.IGNORECASE)


def own_files(item: Config, study_file: Path) -> list[tuple[str, Config]]:
    """The name and the settings of each data set that an item of `datasets` stands for."""
    how = {key: value for key, value in item.items() if key not in ("name", "glob", "skip")}
    if "replications" in item and "split" in item:
        raise StudyError(f"{study_file} gives a table `replications` and `split`. Remove one.")
    if "glob" in item:
        paths = _matches(item["glob"], study_file)
        # Where every file has the same name, as in */data.csv, the folders tell them apart.
        by_folder = not glob.has_magic(Path(item["glob"]).name) and glob.has_magic(item["glob"])
        named = [(_name(path.parent.name if by_folder else _stem(path)), path) for path in paths]
        skipped = item.get("skip", ())
        kept = [(n, path) for n, path in named if not any(fnmatchcase(n, s) for s in skipped)]
        if not kept:
            raise StudyError(f"`skip` leaves out every file of {item['glob']!r} in {study_file}.")
        return [(name, how | {"path": str(path)}) for name, path in kept]
    if "test" in item and "split" in item:
        raise StudyError(f"The data set {item['name']!r} has both `test` and `split`. Remove one.")
    found = {
        key: find_file("data file", item[key], study_file)
        for key in ("path", "test")
        if key in item
    }
    return [(item["name"], how | found)]


def find_file(what: str, name: str, study_file: Path) -> str:
    for path in (Path(name).expanduser(), study_file.parent / name):
        if path.is_file():
            return str(path)
    raise StudyError(f"There is no {what} {name!r}, named in {study_file}. Give its path {_WHERE}.")


def _matches(pattern: str, study_file: Path) -> list[Path]:
    for root in (Path(), study_file.parent):
        names = glob.glob(str(Path(pattern).expanduser()), root_dir=root, recursive=True)  # noqa: PTH207
        paths = sorted(root / name for name in names if (root / name).is_file())
        if len(paths) > MOST_FILES:
            raise StudyError(f"{pattern!r} matches {len(paths):,} files, over {MOST_FILES:,}.")
        if paths:
            return paths
    raise StudyError(f"No file matches {pattern!r}, named in {study_file}. Give it {_WHERE}.")


def _stem(path: Path) -> str:
    return _SUFFIXES.sub("", path.name)


def _name(text: str) -> str:
    return re.sub(r"^[.-]|[^\w.-]", "_", text)[:64]
