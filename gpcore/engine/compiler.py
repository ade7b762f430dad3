"""numba's compiler, rearranged so that each function is optimised and made machine code once.

Left alone, numba does both for every kernel, with a wrapper for Python, and then again inside
each of its callers. Here a kernel stops at LLVM's intermediate code. An entry takes in the kernels
that it reaches, and calls other entries by name.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, compile_result
from numba.core.compiler_machinery import FunctionPass, LoweringPass, PassManager, register_pass
from numba.core.funcdesc import PythonFunctionDescriptor
from numba.core.itanium_mangler import mangle
from numba.core.typing import signature

from gpcore.engine.lowering import Lowering, builtin_signature


@cache
def _source_digest(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def identity(function: Callable[..., Any], arguments: tuple[Any, ...]) -> str:
    """A name for a function's code that is the same in every process, until a source changes."""
    sources = _source_digest(Path(function.__code__.co_filename).parent)
    digest = hashlib.sha256(f"{sources}{arguments}".encode()).hexdigest()
    return f"{function.__module__}.{function.__qualname__}.{digest[:16]}"


def _pass_builder(library: Any, level: int) -> Any:
    options = llvm.create_pipeline_tuning_options(level)
    options.loop_vectorization, options.slp_vectorization = True, False
    return llvm.create_pass_builder(library.codegen._tm, options)


class _MergedCode(JITCodeLibrary):
    """A kernel's intermediate code, without that of its callees."""

    def _optimize_functions(self, module: Any) -> None:
        """Only move variables into registers, which leaves far less to copy into callers."""
        module.data_layout = self.codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, _pass_builder(self, 1))

    def finalize(self) -> None:
        self._finalized = True


class _EntryCode(_MergedCode):
    """An entry's machine code, with the kernels that it reaches."""

    loader: Callable[[], None]  # puts this code into another process
    _exported: tuple[str, ...]

    def executable(self, lower: Lowering) -> Any:
        """The function for Python to call."""
        context, description = lower.context, lower.fndesc
        body, wrapper = description.mangled_name, description.llvm_cpython_wrapper_name
        self._exported = body, wrapper, context.get_env_name(description)
        self.enable_object_caching()
        lower.create_cpython_wrapper(release_gil=True)
        return context.get_executable(self, description, lower.env)

    def finalize(self) -> None:
        self.codegen._check_llvm_bugs()
        module = self._final_module
        for callee in dict.fromkeys(_callees(self)):
            if hasattr(callee, "loader"):
                self._reload_init.add(callee.loader)
            else:
                module.link_in(callee._get_module_for_linking(), preserve=True)
        for symbol in (*module.functions, *module.global_variables):
            if not symbol.is_declaration and symbol.name not in self._exported:
                symbol.linkage = "internal"
        self._optimize_final_module()
        self._finalize_final_module()

    def _optimize_final_module(self) -> None:
        builder = _pass_builder(self, 3)
        builder.getModulePassManager().run(self._final_module, builder)

    def _verify_declare_only_symbols(self) -> None:
        """Other entries are only declared."""

    def serialize_using_object_code(self) -> Any:
        """numba adds intermediate code, for callers to copy. They need only the symbols' names."""
        names = "".join(f'@"{name}" = global i8 0\n' for name in self._exported)
        stub = llvm.parse_assembly(names).as_bitcode()
        return self.name, "object", (self._get_compiled_object(), stub)


def _callees(code: Any) -> Iterator[Any]:
    """Through kernels, as far as other entries and numba's own functions."""
    for callee in dict.fromkeys(code._linking_libraries):
        yield callee
        if type(callee) is _MergedCode:
            yield from _callees(callee)


@cache
class _Resolver:
    """A typing context that remembers. numba tries every template again for each `i + 1`."""

    def __init__(self, context: Any) -> None:
        self._context, self._calls = context, cache(self._resolve)
        self.resolve_setitem = cache(context.resolve_setitem)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        return self._calls(function, tuple(arguments), tuple(dict(keywords).items()))

    def _resolve(self, function: Any, arguments: Any, keywords: Any) -> Any:
        known = not keywords and builtin_signature(self._context, function, arguments)
        return known or self._context.resolve_function_type(function, arguments, dict(keywords))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Typing(FunctionPass):
    """numba's own refuses to return part of an array, which is safe where nothing is allocated."""

    _name = "gpcore_typing"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        resolver = _Resolver(state.typingctx)
        state.typemap, state.return_type, state.calltypes, _ = typed_passes.type_inference_stage(
            resolver, state.targetctx, state.func_ir, state.args, state.return_type
        )
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(LoweringPass):
    _name = "gpcore_lowering"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        context, is_entry = state.targetctx, isinstance(state.pipeline, EntryCompiler)
        function, name = state.func_id.func, state.func_id.unique_name
        if is_entry and not function.__closure__:
            name = identity(function, state.args)
        description = PythonFunctionDescriptor.from_specialized_function(
            *(state.func_ir, state.typemap, state.return_type, state.calltypes),
            mangler=lambda prefix, *_, **__: mangle(prefix, (), abi_tags=[name]),
            inline=False,
            noalias=False,
            abi_tags=(),
        )
        key = code = (_EntryCode if is_entry else _MergedCode)(context.codegen(), name)
        with context.push_code_library(code):
            lower = Lowering(context, code, description, state.func_ir, state.metadata)
            lower.lower()
            if isinstance(state.pipeline, SubroutineCompiler):
                code.get_function(description.mangled_name).add_function_attribute("noinline")
            if isinstance(code, _EntryCode):
                key = code.executable(lower)
        context.insert_user_function(key, description, [code])
        state.cr = compile_result(
            typing_context=state.typingctx,
            target_context=context,
            entry_point=key,
            library=code,
            signature=signature(state.return_type, *state.args),
            objectmode=False,
            lifted=(),
            fndesc=description,
            environment=lower.env,
            metadata=state.metadata,
            reload_init=list(code._reload_init),
        )
        return True


# Of numba's passes, those that code without closures, objects or array expressions needs.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.GenericRewrites,
    untyped_passes.DeadBranchPrune,
    untyped_passes.ReconstructSSA,
    _Typing,
    typed_passes.PreLowerStripPhis,
    _Lowering,
)


class MergedCompiler(CompilerBase):
    """Stops at intermediate code."""

    def define_pipelines(self) -> list[PassManager]:
        passes = PassManager("gpcore")
        for step in _PASSES:
            passes.add_pass(step)
        passes.finalize()
        return [passes]


class SubroutineCompiler(MergedCompiler):
    """No caller gets a copy of the code, not even an entry's wrapper for Python."""


class EntryCompiler(SubroutineCompiler):
    """Goes on to machine code that Python can call."""
