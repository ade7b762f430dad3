"""Making a data set's raw files and its prepared file. Each imports only what it needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpcore.study.errors import StudyError
from gpcore.study.plan import Data
from gpcore.study.writing import writing

if TYPE_CHECKING:
    from gpcore.study.prepare.file import Prepared


def make_raw(data: Data, path: Path) -> None:
    """Download `path`, which is one of `data.raw_files`, unless a true copy is there."""
    from gpcore.datasets.checksums import find_fault
    from gpcore.datasets.download import DownloadError, fetch

    assert data.entry
    file = data.entry.files[data.raw_files.index(path)]
    try:
        if not path.exists() or find_fault(file, path):
            fetch(file, path)
    except DownloadError as error:
        raise StudyError(str(error)) from None


def make_prepared(data: Data) -> None:
    """Write `data.prepared`, first fetching any raw file that is absent."""
    from gpcore.study.prepare.file import write_prepared

    for raw in data.raw_files:
        if not raw.exists():
            make_raw(data, raw)
    try:
        prepared = _replications(data, data.design) if data.design else _table(data)
    except ValueError as error:
        raise StudyError(f"Could not prepare the data set {data.name}: {error}") from None
    with writing(data.prepared) as path:
        write_prepared(prepared, path)


def _table(data: Data) -> "Prepared":
    if data.entry:
        from gpcore.study.prepare.catalogued import prepare_entry

        return prepare_entry(data.entry, data.raw_folder)
    from gpcore.study.prepare.own import prepare_file

    assert data.file
    return prepare_file(data.file, data.checksum)


def _replications(data: Data, design: dict[str, Any]) -> "Prepared":
    from gpcore.study.prepare.replications import cut, generate

    if data.entry and data.entry.sample:
        return generate(data.entry, design)
    return cut(_table(data), design)
