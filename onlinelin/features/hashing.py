"""The hashing trick, with a function that is the same in every process and version."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from onlinelin.data.columns import Columns, as_rows
from onlinelin.data.named_rows import NamedRows
from onlinelin.engine.batch import Batch, array_types
from onlinelin.errors import InputError
from onlinelin.features.transform import Transform
from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point, jitable, vector
from onlinelin.jit.cpython import OBJECT, failed
from onlinelin.jit.primitives import FNV_START, fnv, scramble

_WORDS = vector(np.uint64, writable=True)
_ROWS = array_types((np.dtype(np.float64), np.dtype(np.uint32)), writable=True)


@jitable
def _code(name: Any) -> tuple[Any, bool]:
    """FNV-1a of a string's UTF-8, or an integer itself; and whether the name is either."""
    letters, size = cpython.utf8(name)
    if size < 0:
        failed()
        number = cpython.as_index(name)
        return np.uint64(number), not failed()
    code = np.uint64(FNV_START)
    for position in range(size):
        code = fnv(code, letters[position])
    return code, True


def _name_codes(names: Any, codes: Any) -> int:
    for position in range(len(codes)):
        codes[position], is_sound = _code(cpython.list_item(names, position))
        if not is_sound:
            return position
    return -1


@jitable
def _put(values: Any, indices: Any, first: int, end: int, seen: Any, index: Any, value: float) -> int:
    """Append an entry to the row that starts at `first`, or add it to the one in its column. Return the new end.

    `seen` is a small open-addressing table of positions plus one; those of earlier rows count as empty.
    """
    mask = np.uint64(len(seen) - 1)
    slot = index & mask
    while seen[slot] > first:
        if indices[seen[slot] - 1] == index:
            values[seen[slot] - 1] += value
            return end
        slot = (slot + np.uint64(1)) & mask
    values[end], indices[end], seen[slot] = value, index, end + 1
    return end + 1


def _hash_dicts(rows: Any, mask: int, seen: Any, values: Any, indices: Any, starts: Any) -> bool:
    end = 0
    for i in range(cpython.list_size(rows)):
        row, first = cpython.list_item(rows, i), end
        found, cursor, name, number = cpython.next_item(row, 0)
        while found:
            code, is_sound = _code(name)
            value = cpython.as_float(number)
            if not is_sound or (value == -1.0 and failed()) or end == len(values):
                return False
            end = _put(values, indices, first, end, seen, scramble(code) & np.uint64(mask), value)
            found, cursor, name, number = cpython.next_item(row, cursor)
        starts[i + 1] = end
    return True


def _hash_entries(
    codes: Any, given: Any, bounds: Any, mask: int, seen: Any, values: Any, indices: Any, starts: Any
) -> None:
    end = 0
    for i in range(len(starts) - 1):
        first = end
        for k in range(bounds[i], bounds[i + 1]):
            end = _put(values, indices, first, end, seen, scramble(codes[k]) & np.uint64(mask), given[k])
        starts[i + 1] = end


@cache
def _compiled(function: Any) -> Compiled:
    output = (types.intp, vector(np.intp, writable=True), *_ROWS)
    signatures = {
        _name_codes: (OBJECT, _WORDS),
        _hash_dicts: (OBJECT, *output),
        _hash_entries: (vector(np.uint64), vector(np.float64), vector(np.intp), *output),
    }
    return entry_point(function, signatures[function], nogil=function is _hash_entries)


def _output(n: int, entries: int, longest: int) -> tuple[Any, ...]:
    return (
        np.zeros(2 << longest.bit_length(), np.intp),
        np.empty(entries),
        np.empty(entries, np.uint32),
        np.zeros(n + 1, np.uint32),
    )


class Hasher(Transform):
    """Send each feature to one of 2^bits columns, so that a model's size is fixed. Features that collide add up.

    The column is the low bits of SplitMix64's finaliser, applied to an integer index, or to the 64-bit FNV-1a
    hash of a name's UTF-8. Values keep their signs, so the Winnows can follow it.

    Args:
        bits: From 1 to 28.
    """

    bits: int = 20

    def transform_one(self, x: Any) -> Any:
        """A CSR row."""
        return self._one(x).matrix()

    def transform_many(self, X: Any) -> Any:
        """A CSR array."""
        return self._many(X).matrix()

    def _learn_many(self, X: Any) -> tuple[Batch, None]:
        return self._many(X), None

    def _one(self, x: Any) -> Batch:
        return self._from_dicts([x], len(x), len(x)) if type(x) is dict else self._many(as_rows(x))

    def _many(self, X: Any) -> Batch:
        if isinstance(X, list) and set(map(type, X)) <= {dict}:
            sizes = list(map(len, X))
            return self._from_dicts(X, sum(sizes), max(sizes, default=0))
        from scipy.sparse import csr_array

        if isinstance(X, NamedRows) and X.texts is None:
            matrix, names = X.matrix, X.names[: X.shape[1]]
        elif hasattr(X, "tocsr"):
            matrix, names = X, None
        else:
            columns = Columns()
            matrix, names = (
                columns.batch(X, None, learning=True).matrix(),
                list(columns.names) if columns.is_named else None,
            )
        matrix = csr_array(matrix)
        matrix.check_format()
        codes = matrix.indices.astype(np.uint64) if names is None else _codes_of(names)[matrix.indices]
        bounds = matrix.indptr.astype(np.intp)
        seen, *arrays = _output(len(bounds) - 1, len(codes), int(np.diff(bounds).max(initial=0)))
        _compiled(_hash_entries)(
            codes, np.ascontiguousarray(matrix.data, np.float64), bounds, 2**self.bits - 1, seen, *arrays
        )
        return Batch._make((*arrays, len(bounds) - 1, 2**self.bits, True))

    def _from_dicts(self, rows: list[dict[Any, Any]], entries: int, longest: int) -> Batch:
        seen, values, indices, starts = _output(len(rows), entries, longest)
        if not _compiled(_hash_dicts)(rows, 2**self.bits - 1, seen, values, indices, starts):
            Columns().batch(rows, None, learning=True)  # names a value that is not a number
            for row, features in enumerate(rows):
                _codes_of(list(features), row)
        return Batch(values, indices, starts, len(rows), 2**self.bits, True)

    def _check(self) -> None:
        self._require_count("bits", 1, 28)


def _codes_of(names: list[Any], row: int | None = None) -> Any:
    codes = np.empty(len(names), np.uint64)
    if (position := _compiled(_name_codes)(names, codes)) >= 0:
        raise InputError(f"only valid strings and integers can be hashed, not the name {names[position]!r:.60}", row)
    return codes
