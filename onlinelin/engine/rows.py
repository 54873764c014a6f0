"""Row operations. Only this file knows whether a row is dense or sparse."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from onlinelin.engine.stage import IS_DISTINCT, WIDTH, Window, at_most
from onlinelin.engine.state import FIRST, Floats
from onlinelin.jit.compiler import Compiled, by_type, fused, integer, jitable, reordered
from onlinelin.jit.primitives import prefetch, span
from onlinelin.jit.simd import dense_add, dense_dot, padded

_ENTRIES_AHEAD = 64  # how far a sparse row looks ahead for weights
_VALUES_AHEAD = 384  # and for values
_CACHED_WIDTH = 2**16  # the weights of a model this narrow stay in the cache


class Row(NamedTuple):
    values: Any
    indices: Any
    """None if the row is dense."""
    ahead: Any
    """The indices of as many entries further on, whose weights are worth prefetching; or none of them."""
    constants: int
    """How many constant features it has: none, +1, or +1 and −1."""
    number: int
    """Its place in the block."""


@by_type
def row_at(window: Any, i: Any, constants: Any) -> Any:
    def dense(window: Window, i: int, constants: int) -> Row:
        return Row(span(window.values[at_most(i, window.values)], 0, window.extent[WIDTH]), None, None, constants, i)

    def sparse(window: Window, i: int, constants: int) -> Row:
        values, indices, starts, extent = window
        last = len(starts) - 1
        own = np.uintp(min(i, last - 1))
        start = integer(starts[own])
        size = integer(starts[own + np.uintp(1)]) - start
        for k in range(start + _VALUES_AHEAD, start + _VALUES_AHEAD + size, 16):
            prefetch(indices, k)
            prefetch(values, k)
            prefetch(values, k + 8)
        looks = extent[WIDTH] > _CACHED_WIDTH and start + _ENTRIES_AHEAD + size <= integer(starts[last])
        ahead = span(indices, start + _ENTRIES_AHEAD, size if looks else 0)
        return Row(span(values, start, size), span(indices, start, size), ahead, constants, i)

    return dense if is_dense(window) else sparse


@by_type
def is_canonical(row: Any, window: Any) -> Any:
    """Whether a row's indices are known to be sound, or else rise strictly and stay under the width."""

    def sparse(row: Row, window: Window) -> bool:
        indices = row.indices
        if window.extent[IS_DISTINCT] or len(indices) == 0:
            return True
        falls = False
        for k in range(len(indices) - 1):
            falls |= indices[k + 1] <= indices[k]
        return not falls and indices[len(indices) - 1] < np.uint64(window.extent[WIDTH])

    return (lambda row, window: True) if is_dense(row) else sparse


@by_type
def column(indices: Any, k: Any) -> Any:
    if indices is types.none:
        return lambda indices, k: np.uintp(k + FIRST)
    return lambda indices, k: np.uintp(indices[k]) + np.uintp(FIRST)


@jitable
def entry(row: Row, k: int) -> tuple[Any, float]:
    """The column and value of entry k, for k in `range(-row.constants, len(row.values))`."""
    if k < 0:
        return np.uintp(-1 - k), 3.0 + 2.0 * k
    return column(row.indices, k), np.float64(row.values[k])


@by_type
def _look_ahead(row: Any, k: Any, w: Any) -> Any:
    def sparse(row: Row, k: int, w: Floats) -> None:
        if len(row.ahead):
            prefetch(w, column(row.ahead, k))

    return (lambda row, k, w: None) if is_dense(row) else sparse


def is_dense(row: Any) -> bool:
    """Return whether the Numba type of a row or a window is that of a dense one."""
    return row.types[1] is types.none


def over_row(visit: Callable[..., tuple[float, float]], *, is_first_read: bool = False) -> Compiled:
    """Turn `visit(column, value, args) -> (a, b)` into a loop `f(row, args) -> (Σa, Σb, ‖x‖²)`.

    The loop includes the constant features, and drops any sum that its caller ignores. If it is a round's
    first to read the weights, `args[0]`, it prefetches those of later rows.
    """
    visit = fused(visit)

    def build(is_sparse: bool) -> Compiled:
        def loop(row: Row, args: Any) -> tuple[float, float, float]:
            first = second = squared = other_first = other_squared = 0.0
            for k in range(len(row.values)):
                if is_first_read:
                    _look_ahead(row, k, args[0])
                value = np.float64(row.values[k])
                a, b = visit(column(row.indices, k), value, args)
                first += a
                second += b
                squared += value * value
                if is_sparse:  # two sums take turns, so that an entry need not wait for the one before
                    first, other_first, squared, other_squared = other_first, first, other_squared, squared
            for k in range(min(row.constants, FIRST)):
                a, b = visit(np.uintp(k), 1.0 - 2.0 * k, args)
                first += a
                second += b
                squared += 1.0
            return first + other_first, second, squared + other_squared

        # Vector gathers are slower than single loads, so a sparse loop keeps its order, which rules them out.
        return fused(loop) if is_sparse else reordered(loop)

    dense, sparse = build(False), build(True)

    @by_type
    def run(row: Any, args: Any) -> Any:
        return (lambda row, args: dense(row, args)) if is_dense(row) else (lambda row, args: sparse(row, args))

    return run


def first_over_row(visit: Callable[..., tuple[float, float]]) -> Compiled:
    return over_row(visit, is_first_read=True)


@first_over_row
def _dot(j: int, value: float, args: Any) -> tuple[float, float]:
    return args[0][j] * value, 0.0


@over_row
def _add(j: int, value: float, args: Any) -> tuple[float, float]:
    w, gain = args
    w[j] += gain * value
    return 0.0, 0.0


@by_type
def dot(row: Any, w: Any) -> Any:
    """w·x and ‖x‖², for a row with at most one constant feature."""

    def in_lanes(row: Row, w: Floats) -> tuple[float, float]:
        product, squared = dense_dot(row.values, span(w, FIRST, padded(len(row.values))))
        return product + w[0], squared + row.constants

    def by_entry(row: Row, w: Floats) -> tuple[float, float]:
        product, _, squared = _dot(row, (w,))
        return product, squared

    return in_lanes if is_dense(row) and w.layout == "C" else by_entry


@by_type
def add(row: Any, w: Any, gain: Any) -> Any:
    """w += gain·x, for the same rows."""

    def in_lanes(row: Row, w: Floats, gain: float) -> None:
        dense_add(row.values, span(w, FIRST, padded(len(row.values))), gain)
        w[0] += gain * row.constants

    def by_entry(row: Row, w: Floats, gain: float) -> None:
        _add(row, (w, gain))

    return in_lanes if is_dense(row) and w.layout == "C" else by_entry


@over_row
def _visit_nothing(j: int, value: float, args: None) -> tuple[float, float]:
    return 0.0, 0.0


@jitable
def squared_norm(row: Row) -> float:
    """‖x‖² without the constant features."""
    return _visit_nothing(Row(row.values, row.indices, row.ahead, 0, row.number), None)[2]


@jitable
def is_finite(value: float) -> bool:
    return abs(value) < math.inf
