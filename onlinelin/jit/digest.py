"""Name a function by its code and all that it refers to, so that any edit gives a new name."""

import enum
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

_PLAIN = (int, float, complex, str, bytes, np.generic, np.dtype, numba.types.Type)


def digest(*parts: object) -> str:
    return hashlib.blake2b(_describe(parts, set()).encode(), digest_size=8).hexdigest()


def names_in(function: Any) -> set[str]:
    """Return the globals and attributes that a function names, with those of the functions that it calls."""
    names: set[str] = set()
    waiting = [function]
    seen = set()
    while waiting:
        function = getattr(waiting[-1], "py_func", waiting[-1])
        waiting.pop()
        if isinstance(function, FunctionType) and function not in seen and not _is_library(function):
            seen.add(function)
            names.update(_names(function.__code__))
            waiting += _referents(function)
    return names


def _describe(value: Any, seen: set[int]) -> str:
    """Return text that changes whenever compiled code that refers to `value` would."""
    if isinstance(known := getattr(value, "digest", None), str):
        return known
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        if id(value) in seen or _is_library(value):
            return value.__name__
        seen.add(id(value))
        return _describe((value.__code__, value.__defaults__, list(_referents(value))), seen)
    if isinstance(value, CodeType):
        return _describe((value.co_code, value.co_names, value.co_consts), seen)
    if isinstance(value, tuple | list):
        return f"{getattr(value, '_fields', '')}({','.join(_describe(item, seen) for item in value)})"
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    if isinstance(value, np.ndarray):
        return repr((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, enum.EnumMeta):
        return repr(list(value))
    if isinstance(value, ModuleType) or inspect.isclass(value):
        return f"{value.__name__}{getattr(value, '_fields', '')}"
    if value is None or isinstance(value, (*_PLAIN, enum.Enum)):
        return repr(value)
    if hasattr(value, "__wrapped__"):
        return _describe(value.__wrapped__, seen)
    return str(getattr(value, "__name__", type(value).__name__))


def _is_library(function: FunctionType) -> bool:
    return (function.__module__ or "").partition(".")[0] in ("numba", "numpy")


def _referents(function: FunctionType) -> Iterator[Any]:
    """Yield what a function closes over, the globals that it names, and what it may name inside modules."""
    names = _names(function.__code__)
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    values += [function.__globals__[name] for name in names if name in function.__globals__]
    modules = set()
    for value in values:  # the list grows as modules are opened
        yield value
        if isinstance(value, ModuleType) and value not in modules:
            modules.add(value)
            members = vars(value)
            values += [members[name] for name in names if name in members]


def _names(code: CodeType) -> list[str]:
    nested = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for inner in nested for name in _names(inner))]
