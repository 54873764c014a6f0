"""Row operations. Only this file knows whether a row is dense or sparse."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types

from onlinelin.engine.compiler import Compiled, by_type, fused, jitable, reordered
from onlinelin.engine.primitives import prefetch, span
from onlinelin.engine.state import FIRST, Floats

_BYTES_AHEAD = 4096
_ENTRIES_AHEAD = 48


class Row(NamedTuple):
    values: Any
    indices: Any
    constants: int
    number: int


@by_type
def row_at(values: Any, indices: Any, starts: Any, i: Any, width: Any, constants: Any) -> Any:
    def dense(values: Any, indices: Any, starts: Any, i: int, width: int, constants: int) -> Row:
        return Row(span(values, i * width, width), None, constants, i)

    def sparse(values: Any, indices: Any, starts: Any, i: int, width: int, constants: int) -> Row:
        start = np.intp(starts[i])
        size = np.intp(starts[i + 1]) - start
        return Row(span(values, start, size), span(indices, start, size), constants, i)

    return dense if indices is types.none else sparse


@by_type
def fills(values: Any, indices: Any, n: Any, width: Any) -> Any:
    """Whether the values make `n` rows of this width."""
    if indices is types.none:
        return lambda values, indices, n, width: len(values) == n * width
    return lambda values, indices, n, width: True


@by_type
def is_canonical(indices: Any, width: Any) -> Any:
    """Whether a row's indices rise strictly and stay under the width."""

    def sparse(indices: Any, width: int) -> bool:
        if len(indices) == 0:
            return True
        falls = False
        for k in range(len(indices) - 1):
            falls |= indices[k + 1] <= indices[k]
        return not falls and indices[len(indices) - 1] < np.uint64(width)

    return (lambda indices, width: True) if indices is types.none else sparse


@by_type
def column(indices: Any, k: Any) -> Any:
    if indices is types.none:
        return lambda indices, k: np.uintp(k + FIRST)
    return lambda indices, k: np.uintp(indices[k]) + np.uintp(FIRST)


@by_type
def look_ahead(values: Any, indices: Any, row: Any, start: Any, w: Any) -> Any:
    """Ask for the memory that later rows will need: their values, or if sparse, their weights."""
    per_line, ahead = 512 // values.dtype.bitwidth, 8 * _BYTES_AHEAD // values.dtype.bitwidth

    def dense(values: Any, indices: Any, row: Row, start: Any, w: Floats) -> None:
        for k in range(0, min(len(row.values), ahead), per_line):
            prefetch(row.values, max(len(row.values), ahead) + k)

    def sparse(values: Any, indices: Any, row: Row, start: Any, w: Floats) -> None:
        prefetch(row.values, ahead)
        if len(w) > 2**17:
            first = np.intp(start[row.number]) + _ENTRIES_AHEAD
            for k in range(first, min(first + len(row.values), len(indices))):
                prefetch(w, column(indices, np.uintp(k)))

    return dense if indices is types.none else sparse


@jitable
def entry(row: Row, k: int) -> tuple[Any, float]:
    """The column and value of entry k, for k in `range(-row.constants, len(row.values))`."""
    if k < 0:
        return np.uintp(-1 - k), 3.0 + 2.0 * k
    return column(row.indices, k), np.float64(row.values[k])


def over_row(visit: Callable[..., tuple[float, float]]) -> Compiled:
    """Turn `visit(column, value, args) -> (a, b)` into a loop `f(row, args) -> (Σa, Σb, ‖x‖²)`.

    The loop vectorises, includes the constant features, and drops any sum that its caller ignores.
    """
    visit = fused(visit)

    def loop(row: Row, args: Any) -> tuple[float, float, float]:
        first = second = squared = 0.0
        for k in range(len(row.values)):
            value = np.float64(row.values[k])
            a, b = visit(column(row.indices, k), value, args)
            first += a
            second += b
            squared += value * value
        for k in range(min(row.constants, FIRST)):
            a, b = visit(np.uintp(k), 1.0 - 2.0 * k, args)
            first += a
            second += b
            squared += 1.0
        return first, second, squared

    return reordered(loop)


@over_row
def dot(j: int, value: float, w: Floats) -> tuple[float, float]:
    return w[j] * value, 0.0


@over_row
def add(j: int, value: float, args: Any) -> tuple[float, float]:
    w, gain = args
    w[j] += gain * value
    return 0.0, 0.0


@over_row
def _visit_nothing(j: int, value: float, args: None) -> tuple[float, float]:
    return 0.0, 0.0


@jitable
def squared_norm(row: Row) -> float:
    """‖x‖² without the constant features."""
    return _visit_nothing(Row(row.values, row.indices, 0, row.number), None)[2]


@jitable
def is_finite(value: float) -> bool:
    return abs(value) < math.inf
