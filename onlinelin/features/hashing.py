"""The hashing trick, with a function that is the same in every process and version."""

from functools import cache
from typing import Annotated, Any

import numpy as np
from numba import types

from onlinelin.data import matrices
from onlinelin.data.columns import Columns
from onlinelin.data.gathering import NUMBER_TYPES, plain_row
from onlinelin.data.inputs import Example, Examples, Kind, Rows, as_rows, kind_of, repeatable
from onlinelin.data.vocabulary import Name, plain_name
from onlinelin.engine.batch import Batch
from onlinelin.engine.rows import is_finite
from onlinelin.errors import InputError
from onlinelin.features.transform import Transform
from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point, jitable, vector
from onlinelin.jit.cpython import OBJECT, failed
from onlinelin.jit.primitives import FNV_START, fnv, scramble
from onlinelin.model.call import Call
from onlinelin.model.parameters import Range

_as_index = types.ExternalFunction("PyLong_AsLongLong", types.int64(OBJECT))


_NO_GROUPS = np.zeros(0, np.uint64)
_SEPARATORS = (ord("="), ord("^"))  # between a table's column and its value, or a namespace and its feature


@jitable
def _group_of(code: Any, groups: Any) -> int:
    """Return the number, from 1, of the group with this code; or 0."""
    for number in range(len(groups)):
        if groups[number] == code:
            return number + 1
    return 0


@jitable
def _column(code: Any, group: int, bits: int) -> Any:
    """Return a code's column, with its group above the bits."""
    return scramble(code) & np.uint64(2**bits - 1) | np.uint64(group << bits)


@jitable
def _code(name: Any, groups: Any) -> tuple[Any, int, bool]:
    """Return FNV-1a of a string's UTF-8, or an integer itself; its group; and whether the name is either."""
    kind = cpython.type_of(name)
    if kind == cpython.int_type():
        code = np.uint64(_as_index(name))
        return code, _group_of(code, groups), not failed()
    if kind != cpython.str_type():
        return np.uint64(0), 0, False
    letters, size = cpython.utf8(name)
    code = np.uint64(FNV_START)
    group = 0
    for position in range(size):
        if len(groups) and not group and letters[position] in _SEPARATORS:
            group = _group_of(code, groups)
        code = fnv(code, letters[position])
    return code, group or _group_of(code, groups), size >= 0 or not failed()


def _name_codes(names: Any, groups: Any, bits: int, codes: Any) -> int:
    """Write each name's column; or with no bits, its code. Return the place of a name that has none, or −1."""
    for position in range(len(codes)):
        code, group, is_sound = _code(cpython.list_item(names, position), groups)
        if not is_sound:
            return position
        codes[position] = _column(code, group, bits) if bits else code
    return -1


@jitable
def put_merged(values: Any, indices: Any, first: int, end: int, seen: Any, index: Any, value: float) -> int:
    """Append an entry to the row that starts at `first`, or add it to the one in its column. Return the new end.

    `seen` is a small open-addressing table of positions plus one; those of earlier rows count as empty.
    """
    mask = np.uint64(len(seen) - 1)
    slot = np.uint64(index) & mask
    while seen[slot] > first:
        position = np.uintp(seen[slot] - 1)
        if indices[position] == index:
            values[position] += value
            return end
        slot = (slot + np.uint64(1)) & mask
    values[np.uintp(end)] = value
    indices[np.uintp(end)] = index
    seen[slot] = end + 1
    return end + 1


def _hash_dicts(
    rows: Any, number_types: Any, groups: Any, bits: int, seen: Any, values: Any, indices: Any, starts: Any
) -> bool:
    end = 0
    for i in range(len(starts) - 1):
        row = cpython.list_item(rows, i)
        first = end
        size = cpython.dict_size(row)
        if first + size > len(values) or size >= len(seen):
            return False
        cursor = 0
        for _ in range(size):
            _, cursor, name, number = cpython.next_item(row, cursor)
            code, group, is_sound = _code(name, groups)
            value = cpython.number(number, number_types)
            if not (is_sound and is_finite(value)):
                return False
            end = put_merged(values, indices, first, end, seen, _column(code, group, bits), value)
        starts[i + 1] = end
    return True


def _hash_entries(
    codes: Any, given: Any, bounds: Any, groups: Any, bits: int, seen: Any, values: Any, indices: Any, starts: Any
) -> None:
    """With no bits, the codes are columns already."""
    end = 0
    for i in range(len(starts) - 1):
        first = end
        for k in range(bounds[i], bounds[i + 1]):
            column = _column(codes[k], _group_of(codes[k], groups), bits) if bits else codes[k]
            end = put_merged(values, indices, first, end, seen, column, given[k])
        starts[i + 1] = end


@cache
def _compiled(function: Any) -> Compiled:
    unsigned = vector(np.uint32, writable=True)
    layout = (vector(np.uint64), types.intp)
    output = (*layout, vector(np.intp, writable=True), vector(np.float64, writable=True), unsigned, unsigned)
    signatures = {
        _name_codes: (OBJECT, *layout, vector(np.uint64, writable=True)),
        _hash_dicts: (OBJECT, vector(np.intp), *output),
        _hash_entries: (vector(np.uint64), vector(np.float64), vector(np.intp), *output),
    }
    return entry_point(function, signatures[function], nogil=function is _hash_entries)


def room_to_merge(n: int, entries: int, longest: int) -> tuple[Any, Any, Any, Any]:
    """Return the table for `put_merged`, and the values, indices and starts of n rows."""
    seen = np.zeros(2 << longest.bit_length(), np.intp)
    return seen, np.empty(entries), np.empty(entries, np.uint32), np.zeros(n + 1, np.uint32)


class Hasher(Transform):
    """Send each feature to one of 2^bits columns, so that a model's size is fixed. Features that collide add up.

    The column is the low bits of SplitMix64's finaliser, applied to an integer index, or to the 64-bit FNV-1a
    hash of a name's UTF-8. Values keep their signs, so the Winnows can follow it.

    Args:
        bits: From 1 to 28.
    """

    bits: Annotated[int, Range(at_least=1, at_most=28)] = 20

    _groups = _NO_GROUPS
    """For `Crosses`: the codes of the columns whose features carry their column's number above the bits."""

    def transform_one(self, x: Example) -> Any:
        """Return a CSR row."""
        return self._one(x, None).public()

    def transform_many(self, X: Examples) -> Any:
        """Return a CSR array."""
        return self._hashed(repeatable(X)).public()

    @property
    def _width(self) -> int:
        return (len(self._groups) + 1) << self.bits

    def _one(self, x: Example, call: Call | None) -> Rows:
        return self._from_dicts([x], len(x), len(x)) if type(x) is dict else self._hashed(as_rows(x))

    def _many(self, X: Examples, call: Call) -> Rows:
        return self._hashed(X)

    def _hashed(self, X: Examples) -> Rows:
        kind = kind_of(X)
        if kind is Kind.LIST and set(map(type, X := list(X))) <= {dict}:
            sizes = list(map(len, X))
            return self._from_dicts(X, sum(sizes), max(sizes, default=0))
        if kind is Kind.SPARSE:
            return self._from_batch(_checked(X), None)
        if kind is Kind.NAMED and X.texts is None:
            return self._from_batch(_checked(X.matrix), X.names)
        rows = X if kind is Kind.ROWS else Columns().convert(X, None, learning=True)
        batch = rows.batch
        if not (batch.is_sparse and batch.is_distinct and batch.starts[0] == 0):
            batch = _checked(batch.matrix())
        if rows.vocabulary is None:
            return self._from_batch(batch, None)
        names = rows.vocabulary.names
        return self._from_batch(batch, [*names, *rows.unseen] if rows.unseen else names)

    def _from_batch(self, batch: Batch, names: list[Name] | None) -> Rows:
        indices = batch.indices[: batch.starts[-1]]
        bits = 0
        if names is None:
            codes = indices.astype(np.uint64)
            bits = self.bits
        elif len(indices) < batch.width:
            codes = codes_of(list(map(names.__getitem__, indices.tolist())), self._groups, self.bits)
        else:
            codes = codes_of(names[: batch.width], self._groups, self.bits)[indices]
        seen, *arrays = room_to_merge(batch.n, len(codes), batch.longest)
        values = np.ascontiguousarray(batch.values, np.float64)
        _compiled(_hash_entries)(codes, values, batch.starts.astype(np.intp), self._groups, bits, seen, *arrays)
        return Rows(Batch._make((*arrays, batch.n, self._width, True, None)))

    def _from_dicts(self, rows: list[dict[Any, Any]], entries: int, longest: int) -> Rows:
        seen, values, indices, starts = room_to_merge(len(rows), entries, longest)
        if _compiled(_hash_dicts)(rows, NUMBER_TYPES, self._groups, self.bits, seen, values, indices, starts):
            return Rows(Batch(values, indices, starts, len(rows), self._width, True))
        plain = [
            {_hashable(name, number): value for name, value in plain_row(row, number).items()}
            for number, row in enumerate(rows)
        ]
        sizes = list(map(len, plain))
        return self._from_dicts(plain, sum(sizes), max(sizes))


def _checked(matrix: Any) -> Batch:
    """Return a matrix as sparse rows whose indices are all in range."""
    from scipy.sparse import csr_array

    batch = matrices.from_sparse(csr_array(matrix))
    if batch.starts[-1] and batch.indices[: batch.starts[-1]].max() >= batch.width:
        matrices.canonical(batch)  # this names the row
    return batch


def _hashable(name: Any, row: int | None) -> str | int:
    plain = plain_name(name, row)
    plain = int(plain) if isinstance(plain, bool) else plain
    if _compiled(_name_codes)([plain], _NO_GROUPS, 0, np.empty(1, np.uint64)) >= 0:
        raise InputError(f"only valid strings and integers can be hashed, not the name {name!r:.60}", row)
    return plain  # type: ignore[return-value]


def codes_of(names: list[Any], groups: Any = _NO_GROUPS, bits: int = 0) -> Any:
    """Return each name's column; or with no bits, its code."""
    codes = np.empty(len(names), np.uint64)
    if _compiled(_name_codes)(names, groups, bits, codes) >= 0:
        _compiled(_name_codes)([_hashable(name, None) for name in names], groups, bits, codes)
    return codes
