"""Finished runs on disk. A series' folder holds blocks, each with any number of its runs.

A block is two lines of JSON, gzipped: its cells, then their records. gzip's checksum shows damage,
and a damaged block counts as absent, so that its runs are made again.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gpcore.study.fingerprint import digest
from gpcore.study.plan import Cell
from gpcore.study.writing import writing

Records = dict[Cell, dict[str, Any]]


def write_block(folder: Path, records: Records) -> None:
    cells = list(records)
    text = f"{json.dumps(cells)}\n{json.dumps(list(records.values()))}"
    split, run = cells[0]
    with writing(folder / f"split{split}-run{run}-{digest(cells)[:8]}.jsonl.gz") as path:
        path.write_bytes(gzip.compress(text.encode(), compresslevel=4, mtime=0))


def survey(folder: Path) -> tuple[set[Cell], list[Path]]:
    """The cells that are finished, and the blocks that are damaged."""
    finished: set[Cell] = set()
    damaged = []
    for path, cells, _ in _blocks(folder):
        finished.update(cells)
        if not cells:
            damaged.append(path)
    return finished, damaged


def read_records(folder: Path) -> Records:
    found: Records = {}
    for _, cells, records in _blocks(folder):
        found.update(zip(cells, json.loads(records), strict=True))
    return found


def _blocks(folder: Path) -> Iterator[tuple[Path, list[Cell], bytes]]:
    for path in sorted(folder.glob("split*.jsonl.gz")):
        try:
            header, records = gzip.decompress(path.read_bytes()).split(b"\n")
            cells = [(split, run) for split, run in json.loads(header)]
        except (gzip.BadGzipFile, EOFError, ValueError, zlib.error):
            cells, records = [], b"[]"
        yield path, cells, records
