"""A batch of rows on the Python side of the loop, and the pass that vets it."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from onlinelin.engine.rows import is_canonical, is_finite, row_at, squared_norm
from onlinelin.engine.stage import BAD_INDICES, BAD_VALUE, Refusal, Window, refusal, refuse
from onlinelin.jit.compiler import Compiled, entry_point, vector
from onlinelin.jit.cpython import OBJECT
from onlinelin.jit.simd import LANES, copy_tile
from onlinelin.jit.unpacking import Form, form_of, unpacker

FLOAT64, FLOAT32, UINT32, UINT64 = map(np.dtype, (np.float64, np.float32, np.uint32, np.uint64))
_BLOCK_VALUES = 2**18  # a converted block stays in the cache until the loop reads it
_FEWEST_TO_TRANSPOSE = 2**14


class Batch(NamedTuple):
    """A numeric 2-D array in any order, or the contiguous arrays of a CSR matrix with unsigned indices."""

    values: Any
    indices: Any
    starts: Any
    n: int
    width: int
    is_distinct: bool = False
    """Whether each row's indices are known to be distinct and in range, though perhaps unsorted."""
    extent: Any = None
    """Only for a buffer: one row, which compiled code writes again for each round."""

    @property
    def is_sparse(self) -> bool:
        return self.indices is not None

    @property
    def entries_per_row(self) -> int:
        if self.extent is not None:
            return self.longest
        return int(self.starts[-1] - self.starts[0]) // max(self.n, 1) + 1 if self.is_sparse else self.width

    @property
    def longest(self) -> int:
        """The most entries that a row can have."""
        if self.extent is not None:
            return self.values.size
        return int(np.diff(self.starts).max(initial=0)) if self.is_sparse else self.width

    @property
    def rows_at_once(self) -> int:
        """How many rows a window should have: all, if the loop can read them in place."""
        if self.is_sparse or self.extent is not None or _is_native(self.values):
            return 2**62
        return max(64, _BLOCK_VALUES // max(self.width, 1)) // LANES * LANES

    def part(self, start: int, stop: int) -> "Batch":
        stop = min(stop, self.n)
        if self.is_sparse:
            return self._replace(starts=self.starts[start : stop + 1], n=stop - start)
        return self._replace(values=self.values[start:stop], n=stop - start)

    def window(self, start: int = 0, stop: int = 1) -> Window:
        if self.extent is not None:
            return Window(self.values, self.indices, self.starts, self.extent)
        extent = _extent(self.width, self.is_distinct)
        if self.is_sparse:
            return Window(self.values, self.indices, self.starts[start : stop + 1], extent)
        return Window(_by_row(self.values[start:stop]), None, None, extent)

    def matrix(self) -> Any:
        """Return a float64 copy or view, as a NumPy array or a SciPy CSR array."""
        if not self.is_sparse:
            return np.asarray(self.values, FLOAT64)
        from scipy.sparse import csr_array

        entries = slice(self.starts[0], self.starts[-1])
        values = self.values[entries].astype(FLOAT64)
        indices = self.indices[entries].astype(np.intp)
        starts = (self.starts - self.starts[0]).astype(np.intp)
        return csr_array((values, indices, starts), shape=(self.n, self.width))

    def first_refusal(self) -> Refusal | None:
        """Return the first row that no learner accepts, and the cause."""
        size = self.rows_at_once
        for start in range(0, self.n, size):
            stop = min(start + size, self.n)
            window = self.window(start, stop)
            if window.layout not in _scanners:
                _scanners[window.layout] = _scanner(form_of(window))
            if status := _scanners[window.layout](window, stop - start):
                return refusal(status, start)
        return None


def buffer(size: int, width: int, *, is_sparse: bool) -> Batch:
    """Return room for one row of up to `size` entries."""
    extent = np.array((width, True), np.intp)
    if is_sparse:
        return Batch(np.zeros(size), np.zeros(size, UINT32), np.zeros(2, UINT32), 1, width, True, extent)
    return Batch(np.zeros((1, size)), None, None, 1, width, True, extent)


def batch_of(window: Window, n: int) -> Batch:
    width, is_distinct = window.extent.tolist()
    values = window.values[:, :width] if window.indices is None else window.values
    return Batch(values, window.indices, window.starts, n, width, bool(is_distinct))


def sparse_batch(matrix: Any) -> Batch:
    """View a CSR matrix as a batch. A negative index becomes a huge one, which the loop refuses."""
    is_narrow = matrix.indices.itemsize == matrix.indptr.itemsize == 4
    signed, unsigned = (np.int32, UINT32) if is_narrow else (np.int64, UINT64)
    indices = np.ascontiguousarray(matrix.indices, signed).view(unsigned)
    starts = np.ascontiguousarray(matrix.indptr, signed).view(unsigned)
    values = np.ascontiguousarray(matrix.data, _loop_dtype(matrix.data))
    return Batch(values, indices, starts, len(starts) - 1, matrix.shape[-1])


@lru_cache(maxsize=16)
def _extent(width: int, is_distinct: bool) -> Any:
    return np.array((width, is_distinct), np.intp)


def _loop_dtype(array: Any) -> np.dtype[Any]:
    return FLOAT32 if array.dtype == FLOAT32 else FLOAT64


def _is_native(values: Any) -> bool:
    return values.dtype in (FLOAT64, FLOAT32) and values.flags.c_contiguous


def _by_row(values: Any) -> Any:
    """Return a contiguous matrix of floats. Frames keep columns contiguous, and NumPy turns those slowly."""
    if _is_native(values):
        return values
    dtype = _loop_dtype(values)
    is_by_column = values.dtype == dtype and values.strides[0] == values.itemsize != values.strides[1]
    if not is_by_column or len(values) % LANES or values.size < _FEWEST_TO_TRANSPOSE:
        return np.ascontiguousarray(values, dtype)
    rows = np.empty(values.shape)
    _transposer(dtype)(values, rows)
    return rows


def _transpose(columns: Any, rows: Any) -> None:
    for j in range(0, rows.shape[1], LANES):
        for i in range(0, len(rows), LANES):
            copy_tile(columns, rows, i, j)


@cache
def _transposer(dtype: np.dtype[Any]) -> Compiled:
    signature = vector(dtype).copy(ndim=2, layout="A"), vector(FLOAT64, writable=True).copy(ndim=2)
    return entry_point(_transpose, signature, nogil=True)


_scanners: dict[Any, Compiled] = {}


def _scanner(form: Form) -> Compiled:
    unpack = unpacker(form)

    def scan(pointer: Any, n: int) -> int:
        window = unpack(pointer)
        for i in range(n):
            row = row_at(window, i, 0)
            if not is_canonical(row, window):
                return refuse(i, BAD_INDICES)
            if not is_finite(squared_norm(row)):
                return refuse(i, BAD_VALUE)
        return 0

    return entry_point(scan, (OBJECT, types.intp), nogil=True)
