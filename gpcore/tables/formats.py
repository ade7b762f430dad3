"""Which reader opens a file, by its suffix."""

from collections.abc import Sequence
from pathlib import Path

from gpcore.tables.cells import Note, TableError
from gpcore.tables.source import Source
from gpcore.tables.text import open_text

WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
_STATA = ".dta"
_OTHER_FORMATS = {
    "an Excel 97 or binary workbook": ".xls .xlsb",
    "an OpenDocument spreadsheet": ".ods",
    "a Numbers spreadsheet": ".numbers",
    "an SPSS file": ".sav .zsav .por",
    "a SAS file": ".sas7bdat .xpt",
    "an R file": ".rds .rda .rdata",
    "a MATLAB file": ".mat",
    "a NumPy file": ".npy .npz",
    "a Python pickle": ".pkl .pickle",
    "a Feather or Arrow file": ".feather .arrow",
    "an ORC file": ".orc",
    "an Avro file": ".avro",
    "an HDF5 file": ".h5 .hdf5",
    "a database": ".db .sqlite .sqlite3 .duckdb .mdb .accdb .dbf",
    "a JSON file": ".json .jsonl .ndjson",
    "an XML or HTML file": ".xml .html .htm",
    "a PDF or Word document": ".pdf .doc .docx",
    "a compressed archive": ".zip .bz2 .xz .zst .7z .rar .tar .tgz",
}
_UNSUPPORTED = {suffix: name for name, own in _OTHER_FORMATS.items() for suffix in own.split()}


def open_source(
    path: Path, sheet: str | None, encoding: str | None, expected: Sequence[str], note: Note
) -> Source:
    """`expected` are names that the header should have, if any are known."""
    suffix = path.suffix.lower()
    if not path.exists():
        raise TableError("there is no such file.")
    if not path.is_file():
        raise TableError("this is a folder or a pipe, and a table must be a file.")
    inner = Path(path.stem).suffix.lower()
    if suffix == ".gz" and inner in (*WORKBOOKS, *_PARQUET, _STATA, *_UNSUPPORTED):
        raise TableError(f"{inner}.gz files cannot be read. Only CSV and TSV may be compressed.")
    if suffix in _UNSUPPORTED:
        raise TableError(
            f"{suffix} files cannot be read: it is {_UNSUPPORTED[suffix]}. "
            "Save it as CSV, TSV, xlsx or Parquet."
        )
    if suffix in WORKBOOKS:
        from gpcore.tables.workbook import open_workbook

        return open_workbook(path, sheet, expected, note)
    if sheet is not None:
        raise TableError("only an xlsx file has sheets to choose from.")
    if suffix in (*_PARQUET, _STATA):
        from gpcore.tables.typed import open_parquet, open_stata

        return open_stata(path) if suffix == _STATA else open_parquet(path)
    return open_text(path, encoding, expected, note)
