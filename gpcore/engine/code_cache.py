"""Machine code on disk: one file for each entry, signature, version of the sources and CPU.

numba's own cache misses edits to a callee in another file, is not read where it cannot be written,
and has a shared index that can pair one CPU's key with another's code when cluster nodes write it
at once.
"""

import hashlib
import os
import pickle
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from gpcore.engine.compiler import identity

ADVICE = "Set NUMBA_CACHE_DIR to a folder that can be written, or every run compiles again."
LONGEST_WAIT = 30  # seconds, for another process's compiling; that one may have been suspended

losses: list[str] = []  # why this process could not keep code that it compiled
listeners: list[Callable[[], None]] = []  # each is called when code is wanted that is not on disk


class Folders(NamedTuple):
    read: list[Path]
    write: Path | None


@cache
def folders(sources: Path) -> Folders:
    """Code goes to the first folder that can be written. Those before it are read as well."""
    options = [sources / "__pycache__", Path(user_cache_dir("numba", False), "gpcore")]
    if chosen := numba.config.CACHE_DIR:  # type: ignore[attr-defined]
        options.insert(0, Path(chosen, "gpcore").absolute())
    for count, folder in enumerate(options, 1):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return Folders(options[:count], folder)
    return Folders(options, None)


class CodeCache(NullCache):
    """A file starts with its checksum, as damaged code would crash or compute something else."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._sources = function, Path(function.__code__.co_filename).parent

    def _name(self, signature: Any, context: Any) -> str:
        platform = context.codegen().magic_tuple(), numba.__version__, sys.version
        digest = hashlib.sha256(repr(platform).encode()).hexdigest()
        return f"{identity(self._function, tuple(signature))}-{digest[:12]}.nbc"

    @contextmanager
    def turn(self, signature: Any, context: Any) -> Iterator[None]:
        """Wait while another process compiles this code, and have others wait during the block.

        It only spares work, so where a lock cannot be had, the block runs without one.
        """
        (read, write), name = folders(self._sources), self._name(signature, context)
        with ExitStack() as stack:
            if write and not any(os.access(folder / name, os.R_OK) for folder in read):
                from filelock import FileLock

                for listener in tuple(listeners):
                    listener()
                with suppress(OSError, NotImplementedError):  # a time-out is an OSError
                    lock = write / f"{name}.lock"
                    stack.enter_context(FileLock(lock).acquire(LONGEST_WAIT, 0.02))
                    stack.callback(_remove, lock)
            yield

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        read, write = folders(self._sources)
        for folder in read:
            with suppress(OSError):
                content = (folder / self._name(sig, target_context)).read_bytes()
                checksum, code = content[:32], content[32:]
                if hashlib.sha256(code).digest() == checksum:
                    return CompileResult._rebuild(target_context, *pickle.loads(code))
        if write:
            _tell("compiling for this CPU; later fits start at once.")
        else:
            losses.append("no folder for it can be written")
            _tell(f"compiling for this CPU, with nowhere to keep the code. {ADVICE}")
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if folder := folders(self._sources).write:
            code, draft = dumps(cres._reduce()), folder / f"{uuid.uuid4().hex}.tmp"
            try:
                draft.write_bytes(hashlib.sha256(code).digest() + code)
                draft.replace(folder / self._name(sig, cres.target_context))
            except OSError as error:
                losses.append(str(error.strerror))
                _tell(f"cannot keep the compiled code ({error.strerror}). {ADVICE}")
                _remove(draft)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@cache
def _tell(message: str) -> None:
    with suppress(OSError):  # the log may be on the same full disk
        print(f"gpcore: {message}", file=sys.stderr, flush=True)
