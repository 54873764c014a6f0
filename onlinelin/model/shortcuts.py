"""The quick way from one example to the loop.

A shortcut is `f(x, a, b)`, where a and b are the loop's last two arguments. It serves one type of example
on one allocation of the state. Whatever it cannot do, it reports by raising KeyError or by passing on
the loop's refusal, with nothing changed; the general path then does the job or explains the fault.
"""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from onlinelin.data.columns import Columns
from onlinelin.engine.batch import FLOAT64, UINT32, Batch, Layout, folder, loop_dtype
from onlinelin.engine.machine import Machine
from onlinelin.jit.compiler import Compiled
from onlinelin.jit.cpython import list_gatherer

Shortcut = Callable[[Any, Any, Any], Any]
Bind = Callable[[Layout], Compiled]
_NAMED: Layout = (FLOAT64, UINT32)


class _Buffers(threading.local):
    """Each thread's own, so that threads can predict from one model."""

    def __init__(self) -> None:
        self.reserve(256)

    def reserve(self, size: int) -> None:
        self.arrays = np.empty(size), np.empty(size, UINT32), np.zeros(2, UINT32)


_buffers = _Buffers()


def make(x: Any, columns: Columns, machine: Machine, bind: Bind, *, learning: bool) -> Shortcut | None:
    """A shortcut for examples like `x`, which the general path has just accepted."""
    if machine.design.gram is not None or columns.is_named is None:
        return None
    if type(x) is dict:
        return _for_dicts(columns, machine, bind(_NAMED), learning)
    if type(x) is Batch:
        return _for_batches(cache(bind), machine)
    if type(x) is list:
        return _for_lists(bind((FLOAT64, None)))
    if type(x) in (np.ndarray, np.memmap):
        return _for_arrays(cache(bind), loop_dtype(x))
    if hasattr(x, "tocsr") and x.format == "csr":
        return _for_sparse_rows(cache(bind), machine)
    return None


def _for_arrays(bind: Bind, usual: np.dtype[Any]) -> Shortcut:
    loop, contiguous = bind((usual, None)), (usual.itemsize,)

    def shortcut(x: Any, a: Any, b: Any) -> Any:
        if x.dtype is usual and x.strides == contiguous:
            return loop(x, None, None, False, a, b)
        if x.ndim != 1 or x.dtype.kind not in "biuf":
            raise KeyError
        dtype = loop_dtype(x)
        return bind((dtype, None))(np.ascontiguousarray(x, dtype), None, None, False, a, b)

    return shortcut


def _for_lists(loop: Compiled) -> Shortcut:
    gather, empty = list_gatherer(), np.empty

    def shortcut(x: list[Any], a: Any, b: Any) -> Any:
        values = empty(len(x))
        if not gather(values, x):
            raise KeyError
        return loop(values, None, None, False, a, b)

    return shortcut


def _for_batches(bind: Bind, machine: Machine) -> Shortcut:
    """For one sparse row that the library itself has made."""

    def shortcut(x: Batch, a: Any, b: Any) -> Any:
        if x.width > machine.width:
            raise KeyError
        return bind((x.values.dtype, x.indices.dtype))(x.values, x.indices, x.starts, x.distinct, a, b)

    return shortcut


def _for_sparse_rows(bind: Bind, machine: Machine) -> Shortcut:
    def shortcut(x: Any, a: Any, b: Any) -> Any:
        values, indices, starts = x.data, x.indices, x.indptr
        step = (indices.itemsize,)
        if not (
            starts.tolist() == [0, len(values)]
            and len(indices) == len(values)
            and values.dtype == loop_dtype(values)
            and values.flags.c_contiguous
            and indices.strides == starts.strides == step == (starts.itemsize,)
            and x.shape[-1] <= machine.width
        ):
            raise KeyError
        return bind((values.dtype, _UNSIGNED[indices.dtype]))(values, indices, starts, False, a, b)

    return shortcut


_UNSIGNED: dict[Any, Any] = {np.dtype(np.int32): UINT32, np.dtype(np.int64): np.dtype(np.uint64)}


def _for_dicts(columns: Columns, machine: Machine, loop: Compiled, learning: bool) -> Shortcut:
    gather, names, is_fixed = columns.gatherer(learning=learning), columns.names, columns.is_fixed

    def shortcut(x: dict[Any, Any], a: Any, b: Any) -> Any:
        values, indices, starts = _buffers.arrays
        known = len(names)
        beyond = gather(values, indices, starts, [x])
        if not beyond:
            return loop(values, indices, starts, True, a, b)
        if beyond < 0:
            _buffers.reserve(max(len(values), 2 * len(x)))
        elif is_fixed:
            if known + beyond <= machine.width:
                result = loop(values, indices, starts, True, a, b)
                if not learning or result >= 0:
                    return result
        elif not learning:
            folder(_NAMED)(values, indices, starts, 1, known)
            return loop(values, indices, starts, True, a, b)
        elif machine.resize(known + beyond):
            result = loop(values, indices, starts, True, a, b)
            if result >= 0:
                return result
            machine.resize(known)
        if learning:
            columns.forget_names(known)
        raise KeyError

    return shortcut
