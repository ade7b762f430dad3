"""Which of the user's files a process runs, however it comes to them, and its CPU time.

A rival's environment imports this too, so it keeps to the standard library of Python 3.8.
"""

from __future__ import annotations

import os
import re
import resource
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_SOURCE = re.compile(r"\.(py|pyx|so|dylib|sh|jl|r|m|c|cc|cpp|h|hpp|f90|rs|go|java|jar|js)$", re.I)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/opt", "/System", sys.base_prefix)
_PACKAGE = Path(__file__).parents[2]
_STARTS = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.system")
_watchers: list[Watcher] = []


class Watcher:
    """Notes the user's code as this process runs it, from now until another watcher is made."""

    def __init__(self) -> None:
        self._start, self._children = time.time_ns(), _ended_children_seconds()
        self._dates: dict[Path, int] = {}
        self._written: set[Path] = set()
        if not _watchers:
            sys.addaudithook(_audit)  # which cannot be removed
        _watchers[:] = [self]

    def files(self, has_own_code: bool = False) -> dict[str, bool]:
        """Each file that ran, and whether it is still as it was then.

        What a child process runs cannot be seen. So if code of the user's may have started one,
        every source file of the working folder counts.
        """
        dates = dict(self._dates)
        if (dates or has_own_code) and (has_child() or _ended_children_seconds() > self._children):
            dates = {**dict.fromkeys(source_files(), self._start), **dates}
        return {
            str(path): path.stat().st_mtime_ns <= date
            for path, date in dates.items()
            if path not in self._written and path.is_file()
        }

    def ran(self, name: Any) -> None:
        path = Path.cwd() / os.fsdecode(name)
        if path not in self._dates and _is_users(path):
            date = path.stat().st_mtime_ns
            if date < self._start or Path.cwd() in path.parents:  # or it is scratch
                self._dates[path] = date

    def started(self, command: Any) -> None:
        """A program counts, and a script with those beside it."""
        parts = command if isinstance(command, (list, tuple)) else [command]
        parts = [os.fsdecode(part) for part in parts]
        for word in {*parts, *re.findall(r"[^\s'\";&|()=]+", " ".join(parts))}:
            with suppress(OSError, ValueError):
                if _SOURCE.search(word) and Path(word).is_file():
                    for file in Path(word).parent.iterdir():
                        if _SOURCE.search(file.name):
                            self.ran(file)
                elif program := shutil.which(word):
                    self.ran(program)

    def opened(self, name: Any, flags: int) -> None:
        if _SOURCE.search(os.fsdecode(name)):
            if flags & (os.O_WRONLY | os.O_RDWR):
                self._written.add(Path.cwd() / os.fsdecode(name))
            else:
                self.ran(name)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("exec", "open", "import", "ctypes.dlopen", *_STARTS):
        return
    with suppress(AttributeError, OSError, TypeError, ValueError):  # it names no file
        if event == "exec":
            _watchers[0].ran(arguments[0].co_filename)
        elif event == "open":
            _watchers[0].opened(arguments[0], arguments[2])
        elif event in _STARTS:
            _watchers[0].started(arguments[0 if event == "os.system" else 1])
        else:  # a compiled module or library
            _watchers[0].ran(arguments[1 if event == "import" else 0])


def _is_users(path: Path) -> bool:
    """Whether it is a file, and neither gpcore's, the system's nor an installed package's."""
    above = set(Path(os.path.normpath(path)).parents)  # numba opens a kernel's source by "../"
    if _PACKAGE in above or {"site-packages", "dist-packages"} & set(path.parts):
        return False
    if Path.cwd() not in above and above & set(map(Path, _SYSTEM)):
        return False
    return path.is_file() and not any(map(_is_environment, above - {*(Path.cwd() / "x").parents}))


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def source_files(folder: Path | None = None) -> Iterator[Path]:
    """The user's source files in the working folder, in any language."""
    for path in sorted((folder or Path.cwd()).glob("[!.]*")):
        if not path.is_dir():
            if _SOURCE.search(path.name) and path.is_file():
                yield path
        elif not (path == _PACKAGE or path.is_symlink() or _is_environment(path)):
            yield from source_files(path)


def has_child() -> bool:
    """Whether a child process is alive, or has not been waited for."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    except AttributeError:  # macOS before Python 3.13
        pass
    return True


def own_seconds() -> float:
    """The CPU time of this process, and of its children that have ended."""
    return time.process_time() + _ended_children_seconds()


def _ended_children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
