"""What this machine can hold, and whether another pass is using the working folder."""

import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

from gpcore.study.orders import WORK
from gpcore.study.plan import DATA

_LOCK = WORK.parent / "lock"
# Every output is written atomically, so Snakemake's marks on unfinished ones can go too.
_LEFT_BY_A_KILL = (WORK, Path(".snakemake", "locks"), Path(".snakemake", "incomplete"))


def most_jobs(megabytes_each: int) -> int:
    """How many jobs can run at once here: one a core, as far as memory allows."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # a container's limit, or "max"
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(1, min(cores or 1, memory // 2**20 // megabytes_each - 1))


def claim_folder() -> None:
    """Mark the working folder as in use until this process ends, however it ends.

    So whoever finds no mark knows that Snakemake's locks are stale, and clears them.
    """
    descriptor = _open_lock()
    with suppress(OSError):  # on a file system without locks, `snakemake --unlock` must do
        if _lock_alone(descriptor):
            for folder in _LEFT_BY_A_KILL:
                shutil.rmtree(folder, ignore_errors=True)
            for partial in list(DATA.glob("*/runs/*/*/.*.partial.gz")):
                partial.unlink(missing_ok=True)
        fcntl.flock(descriptor, fcntl.LOCK_SH)


def is_folder_in_use() -> bool:
    descriptor = _open_lock()
    try:
        return not _lock_alone(descriptor)
    except OSError:
        return any(Path(".snakemake", "locks").glob("*"))
    finally:
        os.close(descriptor)


def _open_lock() -> int:
    _LOCK.parent.mkdir(parents=True, exist_ok=True)
    return os.open(_LOCK, os.O_RDWR | os.O_CREAT, 0o666)


def _lock_alone(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
