"""A batch of rows on the Python side of the loop, and the passes that vet it."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from onlinelin.engine.rows import is_canonical, is_finite, row_at, squared_norm
from onlinelin.engine.state import BAD_INDICES, BAD_VALUE, CAUSES
from onlinelin.jit.compiler import Compiled, entry_point, integer, vector
from onlinelin.jit.simd import copy_tile

FLOAT64, FLOAT32, UINT32 = np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.uint32)
_BLOCK_VALUES = 2**18  # a converted block stays in the cache until the loop reads it

Layout = tuple[np.dtype[Any], np.dtype[Any] | None]
"""The dtypes of the values, and of the indices unless the rows are dense."""


class Batch(NamedTuple):
    """A numeric 2-D array in any order, or the contiguous arrays of a CSR matrix with unsigned indices."""

    values: Any
    indices: Any
    starts: Any
    n: int
    width: int
    distinct: bool = False
    """Whether each row's indices are known to be distinct and in range, though perhaps unsorted."""

    @property
    def layout(self) -> Layout:
        return loop_dtype(self.values), None if self.indices is None else self.indices.dtype

    @property
    def n_entries(self) -> int:
        return self.n * self.width if self.indices is None else int(self.starts[-1] - self.starts[0])

    def part(self, start: int, stop: int) -> "Batch":
        stop = min(stop, self.n)
        if self.indices is None:
            return Batch(self.values[start:stop], None, None, stop - start, self.width)
        return Batch(self.values, self.indices, self.starts[start : stop + 1], stop - start, *self[4:])

    def arrays(self) -> tuple[Any, Any, Any, bool]:
        """The loop's arguments."""
        values = np.ascontiguousarray(self.values, loop_dtype(self.values)).reshape(-1)
        return values, self.indices, self.starts, self.distinct

    def blocks(self) -> Iterator[tuple[int, "Batch"]]:
        """The whole batch if the loop can read it in place, else small parts, each with its first row.

        A part is valid only until the next is asked for.
        """
        values = self.values
        is_native = values.dtype == loop_dtype(values)
        if is_native and values.flags.c_contiguous:
            yield 0, self
            return
        size = max(64, _BLOCK_VALUES // max(self.width, 1)) // 8 * 8
        is_by_column = is_native and values.strides[0] == values.itemsize and self.n > size
        rows = np.empty((size, self.width)) if is_by_column else None
        for start in range(0, self.n, size):
            part = self.part(start, start + size)
            if rows is not None and part.n == size:
                _transposer(values.dtype)(part.values, rows)
                part = Batch(rows, None, None, size, self.width)
            yield start, part

    def matrix(self) -> Any:
        """A float64 copy or view, as a NumPy array or a SciPy CSR array."""
        if self.indices is None:
            return np.asarray(self.values, FLOAT64)
        from scipy.sparse import csr_array

        entries = slice(self.starts[0], self.starts[-1])
        parts = self.values[entries].astype(FLOAT64), self.indices[entries].astype(np.intp)
        return csr_array((*parts, (self.starts - self.starts[0]).astype(np.intp)), shape=(self.n, self.width))

    def first_refusal(self) -> tuple[int, int] | None:
        """The first row that no learner accepts, and the cause."""
        for start, block in self.blocks():
            if status := _scanner(block.layout)(*block.arrays(), block.n, block.width):
                return refusal(status, start)
        return None

    def folded(self, width: int) -> "Batch":
        """The same vetted rows, with all features from `width` on merged into one of the same norm."""
        from scipy.sparse import csr_array

        rows = sparse_batch(csr_array(self.matrix())) if self.indices is None else self
        entries = slice(rows.starts[0], rows.starts[-1])
        values, indices = rows.values[entries].copy(), rows.indices[entries].copy()
        starts = rows.starts - rows.starts[0]
        folder(rows.layout)(values, indices, starts, rows.n, width)
        return Batch(values, indices, starts, rows.n, width, distinct=True)


def loop_dtype(array: Any) -> np.dtype[Any]:
    return FLOAT32 if array.dtype == FLOAT32 else FLOAT64


def sparse_batch(matrix: Any) -> Batch:
    """View a CSR matrix as a batch. A negative index becomes a huge one, which the loop refuses."""
    unsigned = UINT32 if matrix.indices.itemsize == matrix.indptr.itemsize == 4 else np.dtype(np.uint64)
    indices, starts = (
        np.ascontiguousarray(array, f"i{unsigned.itemsize}").view(unsigned) for array in (matrix.indices, matrix.indptr)
    )
    values = np.ascontiguousarray(matrix.data, loop_dtype(matrix.data))
    return Batch(values, indices, starts, len(starts) - 1, matrix.shape[-1])


def refusal(status: int, first_row: int) -> tuple[int, int]:
    row, cause = divmod(-status, CAUSES)
    return first_row + row, cause


def array_types(layout: Layout, *, writable: bool = False) -> tuple[Any, Any, Any]:
    index = types.none if layout[1] is None else vector(layout[1], writable=writable)
    return vector(layout[0], writable=writable), index, index


def _transpose(columns: Any, rows: Any) -> None:
    for j in range(0, rows.shape[1], 8):
        for i in range(0, len(rows), 8):
            copy_tile(columns, rows, i, j)


@cache
def _transposer(dtype: np.dtype[Any]) -> Compiled:
    """Data frames keep each column contiguous, and NumPy turns those into rows one value at a time."""
    signature = vector(dtype).copy(ndim=2, layout="A"), vector(FLOAT64, writable=True).copy(ndim=2)
    return entry_point(_transpose, signature, nogil=True)


def _scan(values: Any, indices: Any, starts: Any, distinct: bool, n: int, width: int) -> int:
    for i in range(n):
        row = row_at(values, indices, starts, i, width, 0)
        if not (distinct or is_canonical(row.indices, width)):
            return -(i * CAUSES + BAD_INDICES)
        if not is_finite(squared_norm(row)):
            return -(i * CAUSES + BAD_VALUE)
    return 0


@cache
def _scanner(layout: Layout) -> Compiled:
    return entry_point(_scan, (*array_types(layout), types.boolean, types.intp, types.intp), nogil=True)


def _fold(values: Any, indices: Any, starts: Any, n: int, width: int) -> None:
    source = target = integer(starts[0])
    for i in range(n):
        unseen = 0.0
        for position in range(source, integer(starts[i + 1])):
            if indices[position] < width:
                values[target], indices[target] = values[position], indices[position]
                target += 1
            else:
                unseen += np.float64(values[position]) ** 2
        if unseen != 0.0:
            values[target], indices[target] = math.sqrt(unseen), width
            target += 1
        source = integer(starts[i + 1])
        starts[i + 1] = target


@cache
def folder(layout: Layout) -> Compiled:
    return entry_point(_fold, (*array_types(layout, writable=True), types.intp, types.intp), nogil=False)
