"""Making a data set's raw files and its prepared file. Each imports only what it needs."""

from pathlib import Path

from gpcore.study.errors import StudyError
from gpcore.study.plan import Data
from gpcore.study.writing import writing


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
        if data.entry:
            from gpcore.study.prepare.catalogued import prepare_entry

            prepared = prepare_entry(data.entry, data.raw_folder)
        elif data.file:
            from gpcore.study.prepare.own import prepare_file

            prepared = prepare_file(data.file, data.checksum)
    except ValueError as error:
        raise StudyError(f"Could not prepare the data set {data.name}: {error}") from None
    with writing(data.prepared) as path:
        write_prepared(prepared, path)
