"""A small matrix through the one-row shortcuts, since setting up a pass would take longer than the rows do.

Like those, this holds the GIL, and declines with nothing changed whatever it cannot do.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from onlinelin.engine.batch import FLOAT64, Batch, sparse_batch
from onlinelin.engine.rows import is_finite
from onlinelin.engine.stage import IS_DISTINCT, WIDTH, Record, hand_on
from onlinelin.engine.state import Floats
from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point, integer, jitable, vector
from onlinelin.jit.cpython import OBJECT, address, has_gil, none
from onlinelin.model.one_row import REGRESSION, TASK, Shortcut, copy_values, read_lesson, unpack_shortcut

_MOST_ROWS = 128
_MOST_VALUES = 2**13
_NO_OPINIONS = np.zeros((1, 0))
_NO_INDICES = np.zeros(0, np.uint32)


def as_few(X: Any) -> Batch | None:
    """Return a small array or CSR matrix of floats as flat arrays, which nothing has checked yet."""
    if not has_gil():
        return None
    if type(X) is np.ndarray:
        if X.ndim == 2 and 0 < X.size <= _MOST_VALUES and len(X) <= _MOST_ROWS and X.dtype.kind in "biuf":
            return Batch(X.astype(FLOAT64, copy=False).ravel(), _NO_INDICES, _NO_INDICES, *X.shape)
    elif hasattr(type(X), "tocsr") and X.format == "csr" and X.ndim == 2:
        is_plain = X.data.dtype is FLOAT64 and X.indices.itemsize == X.indptr.itemsize == 4
        if is_plain and 1 < len(X.indptr) <= _MOST_ROWS + 1 and len(X.data) <= _MOST_VALUES:
            return sparse_batch(X)
    return None


def learn(shortcut: Shortcut | None, few: Batch, y: Any) -> tuple[Record, Floats, int]:
    """Return the rounds' record and targets, and how many of them were learnt."""
    numbers = np.empty(2 * few.n)
    record = Record(numbers[: few.n], np.empty(few.n, np.int32), _NO_OPINIONS)
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biufU":
        y = y.tolist()
    if shortcut is None or type(y) is not list:
        return record, numbers[few.n :], 0
    return record, numbers[few.n :], _learner()(shortcut, *few[:3], few.width, y, 1.0, numbers, record.outcomes)


def score(shortcut: Shortcut | None, few: Batch, n_outputs: int) -> Floats | None:
    scores = np.empty((few.n, n_outputs))
    return scores if shortcut and _scorer()(shortcut, *few[:3], few.width, scores) else None


@jitable
def _read(shortcut: Shortcut, values: Floats, indices: Any, starts: Any, width: int, i: int) -> int:
    """Copy row i into the buffer, and return its size or −1."""
    shortcut.extent[WIDTH] = width
    if not len(starts):
        return copy_values(values, i * width, width, shortcut.values) if width == shortcut.width[0] else -1
    start = integer(starts[i])
    size = integer(starts[i + 1]) - start
    shortcut.starts[1] = max(size, 0)
    shortcut.extent[IS_DISTINCT] = False
    if width > shortcut.width[0] or copy_values(indices, start, size, shortcut.indices) < 0:
        return -1
    return copy_values(values, start, size, shortcut.values)


@jitable
def _is_sound(shortcut: Shortcut, size: int, width: int) -> bool:
    """Return whether no stage could blame the row in the buffer."""
    squared = 0.0
    for k in range(size):
        squared += shortcut.values[k] * shortcut.values[k]
    is_sound = size >= 0 and is_finite(4.0 * squared)
    for k in range(min(size, len(shortcut.indices))):
        is_sound &= shortcut.indices[k] < (shortcut.indices[k + 1] if k + 1 < size else width)
    return is_sound


def _learn(
    pointer: Any, values: Floats, indices: Any, starts: Any, width: int, y: Any, one: Any, out: Floats, codes: Any
) -> int:
    """Return how many rows were learnt. `out` gets the scores and the targets, and `codes` the outcomes."""
    shortcut = unpack_shortcut(pointer)
    n = len(codes)
    if address(shortcut.vocabulary) != none() or cpython.list_size(y) != n:
        return 0
    for i in range(n):
        size = _read(shortcut, values, indices, starts, width, i)
        if not (_is_sound(shortcut, size, width) and read_lesson(cpython.list_item(y, i), one, shortcut)):
            return 0
        out[n + i] = shortcut.number[0] if shortcut.facts[TASK] == REGRESSION else shortcut.code[0]
    for i in range(n):
        _read(shortcut, values, indices, starts, width, i)
        read_lesson(cpython.list_item(y, i), one, shortcut)
        if hand_on(shortcut.stage, 0):
            return i
        out[i] = shortcut.record.scores[0]
        codes[i] = shortcut.record.outcomes[0]
    return n


def _score(pointer: Any, values: Floats, indices: Any, starts: Any, width: int, scores: Floats) -> bool:
    shortcut = unpack_shortcut(pointer)
    if address(shortcut.vocabulary) != none():
        return False
    for i in range(len(scores)):
        if _read(shortcut, values, indices, starts, width, i) < 0 or hand_on(shortcut.stage, 0):
            return False
        if copy_values(shortcut.record.opinions[0], 0, scores.shape[1], scores[i]) < 0:
            return False
    return True


_ROWS = (OBJECT, vector(np.float64), vector(np.uint32), vector(np.uint32), types.intp)
_OUT = vector(np.float64, writable=True)


@cache
def _learner() -> Compiled:
    return entry_point(_learn, (*_ROWS, OBJECT, OBJECT, _OUT, vector(np.int32, writable=True)), nogil=False)


@cache
def _scorer() -> Compiled:
    return entry_point(_score, (*_ROWS, _OUT.copy(ndim=2)), nogil=False)
