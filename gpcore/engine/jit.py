"""The decorators that make kernels, and when each is compiled.

A kernel may call kernels of the engine and of its own folder. It allocates nothing: callers pass
in its scratch arrays, so numba counts no references in the hot loops.
"""

import gc
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from typing import Any, TypeVar, cast

from numba import typeof
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.typing import make_concrete_template

from gpcore.engine.code_cache import CodeCache
from gpcore.engine.compiler import EntryCompiler, MergedCompiler, SubroutineCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """A function that other kernels call. It becomes part of each entry that reaches it."""
    return cast(Function, _Kernel(function, {}, _OPTIONS, MergedCompiler))


def subroutine(function: Function) -> Function:
    """A kernel that is never inlined. LLVM would optimise its loops again in each caller."""
    return cast(Function, _Kernel(function, {}, _OPTIONS, SubroutineCompiler))


def entry(function: Function) -> Function:
    """A top-level function with machine code of its own, which is kept on disk if possible.

    It suits what Python calls, and a large kernel that several entries share.
    """
    dispatcher: Any = _Entry(function, {}, _OPTIONS, EntryCompiler)
    dispatcher._cache = CodeCache(function)
    return dispatcher


def bound(function: Any, *arguments: Any) -> Callable[..., Any]:
    """An entry for arguments of just the types of these, which it takes on trust.

    numba finds the type of a named tuple anew in each call, which can take longer than the kernel.
    """
    signature = tuple(map(typeof, arguments))
    compiled = function.overloads.get(signature)  # `compile` would look on the disk first
    return compiled.entry_point if compiled else function.compile(signature)


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Type a call from a kernel. numba would compile the callee again for each literal."""
        parameters, args = self.fold_argument_types(args, kws)
        args = tuple(map(types.unliteral, args))
        self.compile(args)
        compiled: Any = self.overloads[args]
        name, signature = self.py_func.__name__, compiled.signature
        return make_concrete_template(name, name, [signature]), parameters, args, {}

    def compile(self, sig: Any) -> Any:
        """With Python's collector paused: it finds little here, and takes a fifth of the time."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(sig)
        finally:
            if was_collecting:
                gc.enable()


class _Kernel(_Dispatcher):
    """Has no machine code. A call from Python, as in a test, goes to an entry made for it."""

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled

    def _compile_for_args(self, *args: Any) -> Any:
        return self._callable

    @cached_property
    def _callable(self) -> Any:
        return _Dispatcher(self.py_func, {}, _OPTIONS, EntryCompiler)


class _Entry(_Dispatcher):
    _cache: Any

    def compile(self, sig: Any) -> Any:
        # numba's lock comes first, or two threads could each hold what the other needs.
        with global_compiler_lock, self._cache.turn(sig, self.targetctx):
            return super().compile(sig)

    def add_overload(self, compiled: Any) -> None:
        """Have any caller that comes from the cache load this entry first."""
        super().add_overload(compiled)
        where = self.py_func.__module__, self.py_func.__name__
        compiled.library.loader = partial(_load, *where, tuple(compiled.signature.args))


def _load(module: str, name: str, signature: Any) -> None:
    getattr(import_module(module), name).compile(signature)
