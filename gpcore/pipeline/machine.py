"""What this machine, or the allocation that this process is in, can hold."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from joblib import cpu_count


def most_jobs(megabytes_each: int) -> int:
    """How many jobs can run at once here: one a core, as far as memory allows."""
    # joblib knows of affinity and a container's quota. SLURM may allot cores without either.
    cores = min(cpu_count(), int(os.environ.get("SLURM_CPUS_ON_NODE", cpu_count())))
    return max(1, min(cores, min(_memory_limits()) // 2**20 // megabytes_each - 1))


def _memory_limits(root: Path = Path("/")) -> Iterator[int]:
    """In bytes: the machine's, SLURM's, and those of this process's cgroup and all above it."""
    yield os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    names = "MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"
    node, each, cpus = (int(os.environ.get(f"SLURM_{name}", 0)) for name in names)
    if megabytes := node or each * cpus:
        yield megabytes * 2**20
    lines = root / "proc/self/cgroup"
    for line in lines.read_text().splitlines() if lines.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # version 1, or 2
        for group in (own := Path(path.lstrip("/")), *own.parents):
            with suppress(OSError, ValueError):  # not mounted here, or "max"
                yield int((root / "sys/fs/cgroup" / controllers / group / name).read_text())
