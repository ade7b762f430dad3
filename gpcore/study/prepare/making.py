"""Making a data set's raw files and its prepared file. Each imports only what it needs."""

from pathlib import Path

from gpcore.datasets.catalogue import RawFile
from gpcore.study.errors import StudyError
from gpcore.study.plan import Data
from gpcore.study.writing import writing


def download(file: RawFile, path: Path) -> None:
    from gpcore.datasets.download import DownloadError, fetch

    try:
        fetch(file, path)
    except DownloadError as error:
        raise StudyError(str(error)) from None


def make_prepared(data: Data) -> None:
    """Write `data.prepared`, first fetching any raw file that is absent."""
    from gpcore.study.prepare.file import write_prepared

    for file, raw in zip(data.entry.files if data.entry else (), data.raw_files, strict=True):
        if not raw.exists():
            download(file, raw)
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
