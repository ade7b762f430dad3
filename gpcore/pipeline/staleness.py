"""Telling Snakemake that a file is stale. Dates cannot, since git and DVC set them as they please.

A key decides all of a run but its time, and whatever its method reads for itself. So the tables and
the report keep a checksum of their blocks, and fall behind when any of those is made again.
"""

import os
import shutil
import stat
import time
from functools import cache
from pathlib import Path

from gpcore.study.fingerprint import digest, file_checksum
from gpcore.study.plan import NOTES
from gpcore.study.writing import writing

ORIGIN = "blocks.txt"


@cache
def origin(*blocks: Path) -> str:
    return digest(sorted(map(file_checksum, blocks))) + "\n"


@cache
def is_behind(folder: Path, *blocks: Path) -> bool:
    """Whether the tables or the report in `folder` were made of other blocks than these."""
    file = folder / ORIGIN
    return not file.exists() or file.read_text(encoding="ascii") != origin(*blocks)


@cache
def stamp() -> Path:
    """A file written just now. A job that takes it as an input, and not an ancient one, is run."""
    NOTES.mkdir(parents=True, exist_ok=True)
    (NOTES / "stamp").write_text(str(time.time_ns()))  # Snakemake would pass over the same content
    return NOTES / "stamp"


def give_up(output: Path) -> None:
    """Leave a stale file older than the stamp, and such that Snakemake will replace it."""
    if output.is_file() and not output.is_symlink() and not output.stat().st_mode & stat.S_IWUSR:
        with writing(output) as temporary:  # a hard link into DVC's cache
            shutil.copyfile(output, temporary)
    if output.exists() and output.lstat().st_mtime >= stamp().stat().st_mtime:
        os.utime(output, (1, 1), follow_symlinks=False)
