"""Products of columns, hashed. A first step hashes the names, and a view then expands one row at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Annotated, Any, NamedTuple

import numpy as np
from numba import types

from onlinelin.data.inputs import Example, Examples, Rows, repeatable
from onlinelin.data.vocabulary import Name
from onlinelin.engine.batch import Batch, buffer
from onlinelin.engine.rows import Row, column
from onlinelin.engine.stage import NO_ROOM, Window
from onlinelin.engine.state import FIRST, State
from onlinelin.engine.views import View, ViewMachine, finish
from onlinelin.errors import InputError, require
from onlinelin.features.hashing import Hasher, codes_of, put_merged
from onlinelin.features.transform import Transform
from onlinelin.features.view import ViewTransform
from onlinelin.jit.compiler import Compiled, entry_point, integer, jitable, vector
from onlinelin.jit.primitives import scramble
from onlinelin.limits import MAX_CROSSED
from onlinelin.model.parameters import Range

_MOST_COLUMNS = 255
_INDEX_BITS = 28  # for a feature's hash and its column's number together
_SHORTCUT_ROOM = 4096  # a longer row takes the general path
_END = -1


class _Tables(NamedTuple):
    crosses: Any
    """Three column numbers for each cross, in order. A pair's third is 0."""
    seen: Any
    """For `put_merged`. It is empty between rows."""
    firsts: Any
    """For each column, the row's first entry."""
    nexts: Any
    """For each entry, the next one of its column."""


@jitable
def _index(row: Row, k: int) -> int:
    return integer(column(row.indices, k)) - FIRST


@jitable
def _write(state: State, row: Row, width: int, out: Window) -> int:
    crosses, seen, firsts, nexts = state.store
    ledger = state.ledger[0]
    shift = integer(ledger.name_bits)
    mask = np.uint64(2 ** integer(ledger.bits) - 1)
    room = min(len(out.values), len(seen) // 2)
    if len(row.values) > min(room, len(nexts)):
        return NO_ROOM
    for number in range(len(firsts)):
        firsts[number] = _END
    end = 0
    for k in range(len(row.values) - 1, -1, -1):
        number = _index(row, k) >> shift
        nexts[k] = firsts[number]
        firsts[number] = k
    for k in range(len(row.values)):
        own = np.uint64(_index(row, k) & (2**shift - 1)) & mask
        end = put_merged(out.values, out.indices, 0, end, seen, own, np.float64(row.values[k]))
    for at in range(0, len(crosses), 3):
        end = _put_cross(state.store, at, row, out, end, room, mask)
    _empty(seen, out.indices, end)
    finish(out, end, integer(mask) + 1)
    return NO_ROOM if end >= room else 0


@jitable
def _put_cross(tables: _Tables, at: int, row: Row, out: Window, end: int, room: int, mask: Any) -> int:
    """Append the products of the cross that starts at `crosses[at]`, and return the row's new end."""
    crosses, seen, firsts, nexts = tables
    a, b, c = crosses[at], crosses[at + 1], crosses[at + 2]
    i = firsts[a]
    while i != _END:
        j = i if b == a else firsts[b]
        while j != _END and end < room:
            code = _pair_code(_index(row, i), _index(row, j))
            value = np.float64(row.values[i]) * row.values[j]
            k = _END
            if c:
                k = j if c == b else firsts[c]
            else:
                end = put_merged(out.values, out.indices, 0, end, seen, scramble(code) & mask, value)
            while k != _END and end < room:
                place = scramble(code + scramble(np.uint64(_index(row, k)))) & mask
                end = put_merged(out.values, out.indices, 0, end, seen, place, value * row.values[k])
                k = nexts[k]
            j = nexts[j]
        i = nexts[i]
    return end


@jitable
def _pair_code(first: int, second: int) -> Any:
    """A sum, so that the order of a row's entries does not matter."""
    return scramble(np.uint64(first)) + scramble(np.uint64(second))


@jitable
def _empty(seen: Any, indices: Any, end: int) -> None:
    mask = len(seen) - 1
    for position in range(end):
        slot = integer(indices[position]) & mask
        while seen[slot]:
            seen[slot] = 0
            slot = (slot + 1) & mask


def _count_entries(indices: Any, starts: Any, shift: int, crosses: Any, counts: Any, sizes: Any) -> None:
    """Write the most entries that each row can expand to."""
    for row in range(len(sizes)):
        counts[:] = 0.0
        for k in range(starts[row], starts[row + 1]):
            counts[indices[k] >> shift] += 1.0
        counts[0] = 1.0
        sizes[row] = starts[row + 1] - starts[row]
        for at in range(0, len(crosses), 3):
            sizes[row] += counts[crosses[at]] * counts[crosses[at + 1]] * counts[crosses[at + 2]]


@cache
def _counter() -> Compiled:
    sums = vector(np.float64, writable=True)
    signature = (vector(np.uint32), vector(np.uint32), types.intp, vector(np.intp), sums, sums)
    return entry_point(_count_entries, signature, nogil=True)


_CROSSED = View(ledger={"bits": 0.0, "name_bits": 0.0}, write=_write)


class _Expansion(ViewTransform):
    """Its rows come from a `Hasher` that has put each feature's column above `name_bits`."""

    crosses: tuple[int, ...]
    name_bits: int
    bits: int

    _is_by_column = True

    def _view(self) -> tuple[View, dict[str, float]]:
        return _CROSSED, {"bits": self.bits, "name_bits": self.name_bits}

    def _room_for(self, rows: Rows, machine: ViewMachine, is_learning: bool) -> Batch:
        return buffer(self._most_entries(rows.batch), 2**self.bits, is_sparse=True)

    def _tables(self, rows: Rows, machine: ViewMachine, out: Batch) -> Callable[[], Any]:
        seen = np.zeros(2 << len(out.values).bit_length(), np.int32)
        firsts = np.empty(max(self.crosses) + 1, np.intp)
        tables = _Tables(np.array(self.crosses, np.intp), seen, firsts, np.empty(rows.batch.longest + 1, np.intp))
        return lambda: tables

    def _most_entries(self, batch: Batch) -> int:
        sizes = np.zeros(batch.n)
        counts = np.empty(max(self.crosses) + 1)
        _counter()(batch.indices, batch.starts, self.name_bits, np.array(self.crosses, np.intp), counts, sizes)
        most = int(sizes.max(initial=0))
        if most > MAX_CROSSED:
            cause = f"the crosses of this row make {most:,} features, past the limit of {MAX_CROSSED:,}"
            raise InputError(cause, int(sizes.argmax()))
        return most + 1 if batch.extent is None else _SHORTCUT_ROOM


class Crosses(Transform):
    """Hash the features as `Hasher` does, and add the products of those in some pairs or triples of columns.

    Args:
        columns: The pairs or triples, as in `[("app", "channel")]`.
        bits: There are 2^bits columns, for the features and their products alike. Those that collide add up.

    A feature is in the column `app` if it is named "app", "app=…" as a `Table` names a category or a word, or "app^…"
    as in a Vowpal Wabbit namespace. An array's columns are its positions. A column crossed with itself gives each
    pair of its features once. In a pipeline the products are made for one row at a time.

    >>> Crosses([("app", "os")]).transform_one({"app=3": 1, "os=13": 1, "os=19": 2, "hour": 5}).data
    array([1., 1., 2., 5., 1., 2.])
    """

    columns: Sequence[Sequence[Name]]
    bits: Annotated[int, Range(at_least=1, at_most=28)] = 20

    def __post_init__(self) -> None:
        is_sound = isinstance(self.columns, Sequence) and len(self.columns) > 0 and all(map(_is_cross, self.columns))
        require(is_sound, f"columns must be a list of pairs or triples of names, not {self.columns!r:.60}")
        self.columns = tuple(map(tuple, self.columns))
        super().__post_init__()
        names = list(dict.fromkeys(chain.from_iterable(self.columns)))
        require(len(names) <= _MOST_COLUMNS, f"up to {_MOST_COLUMNS} columns can be crossed, not {len(names):,}")
        numbered = dict.fromkeys(tuple(sorted(names.index(name) + 1 for name in cross)) for cross in self.columns)
        crosses = tuple(chain.from_iterable((*cross, 0)[:3] for cross in numbered))
        self._hasher = Hasher(_INDEX_BITS - len(names).bit_length())
        self._hasher._groups = codes_of(names)
        self._expansion = _Expansion(crosses, self._hasher.bits, self.bits)

    def transform_one(self, x: Example) -> Any:
        """Return a CSR row."""
        return self._expansion.transform_many(self._hasher._one(x, None))

    def transform_many(self, X: Examples) -> Any:
        """Return a CSR array."""
        return self._expansion.transform_many(self._hasher._hashed(repeatable(X)))

    def _stages(self) -> tuple[Transform, ...]:
        return self._hasher, self._expansion

    def _snapshot(self) -> dict[str, Any]:
        return self._expansion._snapshot()

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        self._expansion._restore(snapshot)


def _is_cross(names: object) -> bool:
    return isinstance(names, tuple | list) and len(names) in (2, 3) and all(type(name) in (str, int) for name in names)
