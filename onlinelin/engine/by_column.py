"""Scores of a matrix whose columns are contiguous, as a data frame's are. Turning it into rows would take longer."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from onlinelin.engine.state import Floats
from onlinelin.jit.compiler import Compiled, entry_point, fused, vector
from onlinelin.jit.primitives import use_widest_vectors

_FEWEST_VALUES = 2**14
_BLOCK = 2048  # rows, whose scores stay in the cache while every column passes
_MOST_OUTPUTS = 32


def suits(values: Any, n_outputs: int) -> bool:
    is_by_column = values.ndim == 2 and values.flags.f_contiguous and not values.flags.c_contiguous
    is_float = values.dtype in (np.float64, np.float32)
    return is_by_column and is_float and values.size >= _FEWEST_VALUES and 0 < n_outputs <= _MOST_OUTPUTS


def linear_scores(values: Any, weights: Floats, offsets: Floats) -> Floats | None:
    """Return `values @ weights.T + offsets`; or None if a row is not finite, or is too near a tie to be sure of."""
    n, width = values.shape
    padded = np.zeros((len(weights), width + 3))
    padded[:, :width] = weights
    scores = np.empty((n, len(weights)))
    with np.errstate(all="ignore"):
        doubt = 1e-26 * np.square(weights).sum()
    room = np.empty((len(weights) + 1, _BLOCK + 8))
    return scores if _sweeper(values.dtype)(values.T, padded, offsets, doubt, room, scores) else None


@fused
def _add_four(columns: Any, j: int, start: int, size: int, w: Floats, total: Floats, squares: Floats) -> None:
    """Add columns j to j + 3, and unless `squares` is empty, their squares. Past the last one, it is met again."""
    last = len(columns) - 1
    a = columns[j, start:]
    b = columns[min(j + 1, last), start:]
    c = columns[min(j + 2, last), start:]
    d = columns[min(j + 3, last), start:]
    wa, wb, wc, wd = w[j], w[j + 1], w[j + 2], w[j + 3]
    for i in range(len(squares)):
        total[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
        squares[i] += np.float64(a[i]) ** 2 + np.float64(b[i]) ** 2 + np.float64(c[i]) ** 2 + np.float64(d[i]) ** 2
    for i in range(len(squares), size):
        total[np.uintp(i)] += wa * a[np.uintp(i)] + wb * b[np.uintp(i)] + wc * c[np.uintp(i)] + wd * d[np.uintp(i)]


def _sweep(columns: Any, weights: Floats, offsets: Floats, doubt: float, room: Floats, scores: Floats) -> bool:
    use_widest_vectors()
    n_outputs = len(weights)
    squares = room[n_outputs]
    for start in range(0, len(scores), _BLOCK):
        size = min(_BLOCK, len(scores) - start)
        for k in range(n_outputs + 1):
            for i in range(size):
                room[k, i] = offsets[k] if k < n_outputs else 1.0
        for j in range(0, len(columns), 4):
            for k in range(n_outputs):
                _add_four(columns, j, start, size, weights[k], room[k], squares[: 0 if k else size])
        is_sure = True
        for k in range(n_outputs):
            for i in range(size):
                score = scores[np.uintp(start + i), k] = room[k, i]
                is_sure &= (doubt * squares[i] < score * score) & (score * score + squares[i] < 1e300)
        if not is_sure:
            return False
    return True


@cache
def _sweeper(dtype: np.dtype[Any]) -> Compiled:
    matrix = vector(np.float64, writable=True).copy(ndim=2)
    signature = (vector(dtype).copy(ndim=2), matrix, vector(np.float64), types.float64, matrix, matrix)
    return entry_point(_sweep, signature, nogil=True)
