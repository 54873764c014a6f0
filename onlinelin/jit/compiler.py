"""Compiler flags, decided in one place, and the ways to make a function compiled.

Numba tells two closures apart only by their name. So each function is renamed after a digest of its code and
of all that it refers to. An edit anywhere, in this package or in a user's rule, gives a new cache entry.
"""

import sys
import threading
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic, overload, register_jitable

from onlinelin.jit.digest import digest
from onlinelin.jit.numba_private import HelperCompiler, LeanCompiler, compile_through_cache

F = TypeVar("F", bound=Callable[..., Any])
Compiled = Callable[..., Any]

integer: Callable[[Any], int] = np.intp  # type: ignore[assignment]
"""In compiled code, a cast to a signed 64-bit integer."""

# Compiled code allocates nothing, so it needs no reference counts, which would dominate a short call.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": LeanCompiler}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "pipeline_class": HelperCompiler}

# Functions are filed here under their digest, so that equal closures are compiled once, and pickle by name.
_registry = sys.modules.setdefault(f"{__name__}_registry", ModuleType(f"{__name__}_registry"))
_results: dict[tuple[str, Any], Any] = {}
_foreign_functions: set[str] = set()
_lock = threading.RLock()


class Routine(NamedTuple):
    """A compiled function that both Python and other compiled functions can call."""

    call: Compiled
    address: int


def jitable(function: F) -> F:
    """Make a function callable from compiled code, with strict IEEE arithmetic."""
    return _register(function)


def fused(function: F) -> F:
    """Like `jitable`, but a product and a sum may become one instruction."""
    return _register(function, "contract")


def reordered(function: F) -> F:
    """Like `fused`, and sums may be reordered into vector lanes. NaN and infinity still propagate."""
    return _register(function, "contract", "reassoc", "nsz")


def by_type(choose: Callable[..., Callable[..., Any]]) -> Compiled:
    """Make a compiled function whose body `choose` picks from the Numba types of the arguments."""

    def stub(*args: Any) -> Any:
        raise NotImplementedError(f"{choose.__name__} runs only in compiled code")

    stub.__name__ = choose.__name__
    with _lock:
        filed = _filed(stub, digest(choose))
        if filed is stub:
            overload(stub, jit_options={**_INLINED, "fastmath": False}, strict=False)(choose)
    return filed


def instruction(define: Callable[..., Any]) -> Compiled:
    """Make a compiled function from LLVM instructions: `numba.extending.intrinsic`, with a digest."""
    defined = intrinsic(define)
    defined.digest = digest(define)
    return defined


def entry_point(function: Compiled, signature: Any, *, nogil: bool) -> Compiled:
    """Compile `function` for one signature, or load it from disk.

    The result skips Numba's type dispatch, which costs more than a round of learning. So it checks nothing.
    """
    return _compile(function, signature, nogil).entry_point


def routine(function: Compiled, signature: Any) -> Routine:
    """Like `entry_point`, with the address of the machine code. A call from Python releases the GIL."""
    result = _compile(function, signature, nogil=True)
    return Routine(result.entry_point, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@cache
def vector(dtype: Any, *, writable: bool = False) -> Any:
    """Return the Numba type of a contiguous 1-D array."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), 1, "C", readonly=not writable)


def is_built_in(function: Any) -> bool:
    return function.__module__.startswith("onlinelin.")


def _compile(function: Compiled, signature: Any, nogil: bool) -> Any:
    with _lock:
        named = _filed(_copy(function), digest(function, nogil))
        key = (named.__qualname__, signature)
        if key not in _results:
            dispatcher = numba.njit(**_OPTIONS, nogil=nogil)(named)
            has_foreign_code = bool(_foreign_functions)
            _results[key] = compile_through_cache(dispatcher, signature, repr(key), has_foreign_code=has_foreign_code)
        return _results[key]


def _register(function: F, *fastmath: str) -> F:
    with _lock:
        if is_built_in(function):
            code = _lasting_digest(function, fastmath)
        else:  # a user may change what a rule refers to
            code = digest(function, fastmath)
            _foreign_functions.add(code)
        known = getattr(_registry, _name(function, code), None)
        if known is None:
            register = register_jitable(**_INLINED, fastmath=set(fastmath) or False)
            known = register(_filed(_copy(function), code))
        return known


_lasting_digest = cache(digest)


def _copy(function: Any) -> Any:
    copy = FunctionType(
        function.__code__, function.__globals__, function.__name__, function.__defaults__, function.__closure__
    )
    copy.__doc__ = function.__doc__
    return copy


def _name(function: Any, code: str) -> str:
    return f"{function.__name__.strip('<>')}_{code}"


def _filed(function: Any, code: str) -> Any:
    function.digest = code
    function.__qualname__ = _name(function, code)
    function.__module__ = _registry.__name__
    return vars(_registry).setdefault(function.__qualname__, function)
