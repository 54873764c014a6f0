"""Compiler flags and the disk cache, decided in one place.

Numba keys its cache on one file's timestamp, and tells two closures apart only by their name. So each
compiled function is named after a digest of its code and of all that it refers to. An edit anywhere,
in this package or in a user's rule, gives a new name and so a new cache entry.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, overload, register_jitable

from onlinelin.jit.numba_private import InlineOnly, QuickCache

F = TypeVar("F", bound=Callable[..., Any])
Compiled = Callable[..., Any]

integer: Callable[[Any], int] = np.intp  # type: ignore[assignment]
"""In compiled code, a cast to a signed 64-bit integer."""

# Compiled code allocates nothing, so it needs no reference counts, which would dominate a short call.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_OWN = {**_INLINED, "pipeline_class": InlineOnly}

# Functions are filed here under their digest, so that closures pickle by name into stable cache keys.
_registry = sys.modules.setdefault(f"{__name__}_registry", ModuleType(f"{__name__}_registry"))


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
    stub = _stub(choose)
    overload(stub, jit_options={**_OWN, "fastmath": False}, strict=False)(choose)
    return stub


def instruction(define: Callable[..., Any]) -> Compiled:
    """Make a compiled function from LLVM instructions: `numba.extending.intrinsic`, with a digest."""
    defined = intrinsic(define)
    defined.digest = _digest(define)
    return defined


@global_compiler_lock
def entry_point(function: Callable[..., Any], signature: tuple[Any, ...], *, nogil: bool) -> Compiled:
    """Compile `function` for one signature, or load it from disk.

    The result skips Numba's type dispatch, which costs more than a round of learning. It checks
    nothing: the caller guarantees each argument's dtype and contiguity.
    """
    named = _filed(_copy(function), _digest(function, nogil, numba.config.BOUNDSCHECK))
    key = (named.__qualname__, signature)
    if key not in _entry_points:
        dispatcher = numba.njit(**_OPTIONS, nogil=nogil)(named)
        with suppress(RuntimeError):  # no folder can be written to
            dispatcher._cache = QuickCache(named)
        _entry_points[key] = (dispatcher, dispatcher.compile(signature))
    return _entry_points[key][1]


_entry_points: dict[Any, tuple[Any, Compiled]] = {}


@cache
def may_read(function: Any, attribute: str) -> bool:
    """Whether a user's function, or one that it calls, names an attribute. Our own are taken to."""
    return _is_own(function) or repr(attribute) in _describe(function, set())


@cache
def vector(dtype: Any, *, writable: bool = False) -> Any:
    """The Numba type of a contiguous 1-D array."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), 1, "C", readonly=not writable)


def _is_own(function: Any) -> bool:
    return function.__module__.startswith("onlinelin.")


def _register(function: F, *fastmath: str) -> F:
    is_own = _is_own(function)
    QuickCache.has_met_other_code |= not is_own
    digest = (_lasting_digest if is_own else _digest)(function, fastmath)  # a user may change what a rule refers to
    known = getattr(_registry, _name(function, digest), None)
    if known is None:
        register = register_jitable(**_OWN if is_own else _INLINED, fastmath=set(fastmath) or False)
        known = register(_filed(_copy(function), digest))
    return known


def _stub(model: Callable[..., Any]) -> Compiled:
    def stub(*args: Any) -> Any:
        raise NotImplementedError(f"{model.__name__} runs only in compiled code")

    stub.__name__ = model.__name__
    return _filed(stub, _digest(model))


def _copy(function: Any) -> Any:
    copy = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    copy.__doc__ = function.__doc__
    return copy


def _name(function: Any, digest: str) -> str:
    return f"{function.__name__.strip('<>')}_{digest}"


def _filed(function: Any, digest: str) -> Any:
    function.digest = digest
    function.__qualname__ = _name(function, digest)
    function.__module__ = _registry.__name__
    return vars(_registry).setdefault(function.__qualname__, function)


def _digest(*parts: Any) -> str:
    return hashlib.blake2b(_describe(parts, set()).encode(), digest_size=8).hexdigest()


_lasting_digest = cache(_digest)


def _describe(value: Any, seen: set[int]) -> str:
    """Text that changes whenever compiled code that refers to `value` would."""
    if isinstance(digest := getattr(value, "digest", None), str):
        return digest
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        if id(value) in seen or value.__module__.partition(".")[0] in ("numba", "numpy"):
            return value.__name__
        seen.add(id(value))
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        names = _names(value.__code__)
        used = [value.__globals__[name] for name in names if name in value.__globals__]
        modules = [vars(module) for module in cells + used if isinstance(module, ModuleType)]
        used += [members[name] for members in modules for name in names if name in members]
        return _describe((value.__code__, value.__defaults__, cells, used), seen)
    if isinstance(value, CodeType):
        return _describe((value.co_code, value.co_names, value.co_consts), seen)
    if isinstance(value, tuple | list):
        return f"({','.join(_describe(item, seen) for item in value)})"
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, ModuleType) or inspect.isclass(value):
        return f"{value.__name__}{getattr(value, '_fields', '')}"
    if value is None or isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype):
        return repr(value)
    return str(getattr(value, "__name__", type(value).__name__))


def _names(code: CodeType) -> list[str]:
    nested = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for inner in nested for name in _names(inner))]
