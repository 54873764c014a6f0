"""Every use of Numba's private parts. They only spare compiling, so if they move, a start is slower and no more.

Numba's public cache is not used. It trusts a damaged file, misses edits to other files, and sets up the whole
compiler before it loads a function, which doubles the time to a first example.
"""

import dis
import functools
import gc
import pickle
from contextlib import suppress
from types import CodeType
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.compiler import Compiler

from onlinelin.jit import cache


class LeanCompiler(Compiler):
    """Leaves out Numba's passes that would find nothing to do."""

    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        with suppress(AttributeError):
            idle = {"NopythonRewrites"}  # it is for expressions that allocate arrays
            if not any(isinstance(constant, CodeType) for constant in self.state.func_id.code.co_consts):
                idle.add("InlineClosureLikes")
            for pipeline in pipelines:
                pipeline.passes[:] = [step for step in pipeline.passes if step[0].__name__ not in idle]
        return pipelines


class HelperCompiler(LeanCompiler):
    """Compiles a function that only runs inlined into others, and so needs no machine code of its own."""

    def compile_extra(self, func: Any) -> Any:
        with suppress(Exception):
            library = _helper_library()(self.state.targetctx.codegen(), func.__qualname__)
            library.has_loop = any("BACKWARD" in step.opname for step in dis.get_instructions(func))
            self.state.library = library
        return super().compile_extra(func)


def compile_through_cache(dispatcher: Any, signature: Any, key: str, *, has_foreign_code: bool) -> Any:
    """Return the dispatcher's `CompileResult`, from disk if it is there. A user's code may need Numba set up."""
    name = dispatcher.py_func.__name__
    try:
        from numba.core.compiler import CompileResult
        from numba.core.compiler_lock import global_compiler_lock
        from numba.core.serialize import dumps

        context = dispatcher.targetctx
        key = repr((key, context.codegen().magic_tuple()))  # this names the processor
        if code := cache.read(name, key):
            with global_compiler_lock:
                if has_foreign_code:
                    context.refresh()
                return CompileResult._rebuild(context, *pickle.loads(code))
    except Exception:
        return _compile(dispatcher, signature)
    result = _compile(dispatcher, signature)
    with suppress(Exception), global_compiler_lock:
        if not result.library.has_dynamic_globals:  # those are addresses in this process
            cache.write(name, key, dumps(result._reduce()))
    return result


def _compile(dispatcher: Any, signature: Any) -> Any:
    was_collecting = gc.isenabled()
    gc.disable()  # the compiler makes millions of objects, and each collection would walk through them again
    try:
        dispatcher.compile(signature)
    finally:
        if was_collecting:
            gc.enable()
    return dispatcher.overloads[dispatcher.signatures[0]]


@functools.cache
def _helper_library() -> type:
    from numba.core.codegen import JITCodeLibrary

    class HelperLibrary(JITCodeLibrary):
        """Leaves optimising to the callers, unless there is a loop: some vectorise only before they are inlined."""

        has_loop: bool
        _final_module: Any

        def _optimize_functions(self, module: Any) -> None:
            with suppress(AttributeError):
                if not self.has_loop:
                    passes = binding.create_new_module_pass_manager()
                    passes.add_sroa_pass()  # these two make it small, and so quick to copy into its callers
                    passes.add_simplify_cfg_pass()
                    passes.run(module, self.codegen._pass_builder())
                    return
            super()._optimize_functions(module)

        def _optimize_final_module(self) -> None:
            if self.has_loop:
                super()._optimize_final_module()

        def _finalize_final_module(self) -> None:
            """Keep the code for callers to link, and give LLVM's back end only the variables that Numba will set."""
            with suppress(AttributeError):
                stub = self.create_ir_module(self.name)
                for variable in self._final_module.global_variables:
                    if variable.linkage == binding.Linkage.common:
                        twin = ir.GlobalVariable(stub, cgutils.voidptr_t, variable.name)
                        twin.linkage = "common"
                        twin.initializer = cgutils.voidptr_t(None)
                self._finalized = True
                self._get_module_for_linking()
                self._final_module = binding.parse_assembly(str(stub))
            super()._finalize_final_module()

    return HelperLibrary
