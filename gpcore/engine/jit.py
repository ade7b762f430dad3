"""How kernels are compiled and cached.

A kernel may call kernels of the engine and of its own folder. It allocates nothing: callers pass
in its scratch arrays, so numba counts no references in the hot loops.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that other kernels call."""
    return numba.njit(**_OPTIONS)(function)


def view(function: Function) -> Function:
    """A kernel that returns part of an array. Without reference counts, it must be inlined."""
    return numba.njit(**_OPTIONS, inline="always")(function)


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    dispatcher: Any = kernel(function)
    dispatcher._cache = _SourceKeyedCache(function)
    return dispatcher


@cache
def _source_digest(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class _FilePerKey(IndexDataCacheFile):
    """One file for each (sources, signature, CPU), written atomically.

    numba's own cache misses edits to a callee in another file, and its shared index can pair one
    CPU's key with another's code when cluster nodes write it at once.
    """

    def __init__(self, folder: str, function: Callable[..., Any]) -> None:
        super().__init__(folder, function.__name__, None)
        self._stem = f"{function.__module__}.{function.__name__}"
        self._sources = _source_digest(Path(function.__code__.co_filename).parent)

    def _name(self, key: Any) -> str:
        signature, cpu = key[:2]
        identity = (self._sources, str(signature), cpu, numba.__version__, sys.version)
        return f"{self._stem}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:24]}.nbc"

    def load(self, key: Any) -> Any:
        try:
            return self._load_data(self._name(key))
        except OSError:
            return None

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)


class _SourceKeyedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _FilePerKey(self._cache_path, function)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = super().load_overload(sig, target_context)
        if compiled is None:
            _announce_compilation()
        return compiled


@cache
def _announce_compilation() -> None:
    print("gpcore: compiling for this CPU; later fits start at once.", file=sys.stderr, flush=True)
