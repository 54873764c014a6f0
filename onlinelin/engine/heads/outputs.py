"""A row's scores for all the outputs, and the highest of them."""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import types

from onlinelin.engine.rows import Row, column, is_dense, squared_norm
from onlinelin.engine.spaces import Space
from onlinelin.engine.state import FIRST, Floats, State
from onlinelin.jit.compiler import Compiled, by_type, entry_point, integer, jitable, vector
from onlinelin.jit.primitives import prefetch, span
from onlinelin.jit.simd import LANES, sparse_dots


@cache
def scorer(space: Space) -> Compiled:
    """`score(state, row, n, out)` writes the scores of the first n ≥ 1 outputs, and returns the plain ‖x‖²."""
    score = space.score
    scale: Any = space.scale

    def in_turn(state: State, row: Row, n: int, out: Floats) -> float:
        out[0], squared = score(state, 0, row)
        for k in range(1, n):
            out[k] = score(state, k, row)[0]
        return squared

    def together(state: State, row: Row, n: int, out: Floats) -> float:
        """A feature's weights for all the outputs lie side by side, so eight are scored at once."""
        table = state.table
        for first in range(0, n, LANES):
            last = min(first + LANES, n) - 1
            for k in range(len(row.ahead)):
                prefetch(table[last, 0], column(row.ahead, k))
            sparse_dots(row.values, row.indices, table[first:, 0, FIRST:], span(out, first, last + 1 - first))
        for k in range(n):
            out[k] = scale(state, k) * (out[k] + table[k, 0, 0])
        return squared_norm(row) + row.constants

    @by_type
    def score_outputs(state: Any, row: Any, n: Any, out: Any) -> Any:
        return together if scale and state.types[0].layout == "F" and not is_dense(row) else in_turn

    return score_outputs


@jitable
def best(scores: Floats, n_classes: int, excluded: int) -> int:
    """Return the first class with the highest score, or −1 if there is none."""
    found = integer(excluded == 0)
    highest = -math.inf
    for k in range(n_classes):
        score = scores[k] + (-math.inf if k == excluded else 0.0)
        found ^= (found ^ k) & -integer(score > highest)  # LLVM would make a branch of a plain choice
        highest = score if score > highest else highest
    return found if found < n_classes else -1


def _best_of_each(scores: Floats, n_classes: int, out: Any) -> None:
    for i in range(len(out)):
        out[i] = best(span(scores, i * n_classes, n_classes), n_classes, -1)


@cache
def _chooser() -> Compiled:
    return entry_point(_best_of_each, (vector(np.float64), types.intp, vector(np.intp, writable=True)), nogil=True)


def best_of_each(scores: Floats) -> Any:
    """`scores.argmax(axis=1)`, which is slow on short rows; −1 if they are empty."""
    out = np.empty(len(scores), np.intp)
    _chooser()(np.ascontiguousarray(scores, np.float64).reshape(-1), scores.shape[1], out)
    return out
