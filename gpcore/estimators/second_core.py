"""While a first fit compiles its early kernels, have another process compile its later ones.

numba compiles one function at a time in a process, so a thread would not do. The two share only
the cache of compiled code, and the fit compiles for itself whatever it does not find there.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from joblib import cpu_count

from gpcore.engine import code_cache

_REHEARSE = "import gc; gc.disable(); from gpcore.search import rehearsals; rehearsals.{}()"


@contextmanager
def compiling_ahead(rehearsal: str | None) -> Iterator[None]:
    """Run this function of `search.rehearsals` if the block has to compile, and no longer."""
    started: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        # Inside another program, such as a frozen one, `sys.executable` is that program.
        is_python = Path(sys.executable or "").name.lower().startswith("python")
        if rehearsal and not started and is_python and _has_spare_core():
            with suppress(OSError):
                started.append(_start(rehearsal))

    code_cache.listeners.append(start)
    try:
        yield
    finally:
        code_cache.listeners.remove(start)
        for process in started:
            process.kill()
            process.wait()


def _has_spare_core() -> bool:
    """Snakemake, joblib and clusters use the variable to hold each of their workers to one."""
    return os.environ.get("OMP_NUM_THREADS") != "1" and cpu_count() > 1


def _start(rehearsal: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _REHEARSE.format(rehearsal)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
