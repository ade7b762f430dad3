"""The SHA-256 of a raw file: of its bytes, its decompressed content, or the values in it."""

import gzip
import hashlib
import zlib
from pathlib import Path

from gpcore.datasets.catalogue import RawFile


def checksum(file: RawFile, path: Path) -> str:
    """The checksum of the copy of `file` at `path`, of the kind that the catalogue asks for."""
    if file.checksum_of == "values":
        lines = path.read_bytes().splitlines()[file.skip_lines :]
        rows = [b" ".join(map(_plain, line.split())) for line in lines if line.strip()]
        return hashlib.sha256(b"\n".join(rows)).hexdigest()
    with gzip.open(path) if file.checksum_of == "decompressed" else path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def find_fault(file: RawFile, path: Path) -> str | None:
    """Why `path` is not a true copy of `file`, or None if it is."""
    try:
        found = checksum(file, path)
        if found == file.sha256:
            return None
        fault = f"its checksum is {found}, but the catalogue has {file.sha256}"
    except (gzip.BadGzipFile, EOFError, zlib.error):
        fault = "it is not a complete gzip file"
    with path.open("rb") as content:
        is_page = content.read(200).lstrip().lower().startswith((b"<!doctype html", b"<html"))
    return "it is an HTML page, perhaps a proxy's or a login's, not the data" if is_page else fault


def _plain(value: bytes) -> bytes:
    """One spelling for each number, so that 0.50 and .5 count as the same."""
    try:
        return repr(float(value)).encode()
    except ValueError:
        return value
