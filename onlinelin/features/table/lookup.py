"""A compiled memory of which feature each text of a column is. It knows a text by a 64-bit hash of its bytes."""

from typing import Any, NamedTuple

import numpy as np

from onlinelin.jit.compiler import integer
from onlinelin.jit.hash_table import doubled, slot_of
from onlinelin.jit.loads import word_at
from onlinelin.jit.loops import call
from onlinelin.jit.primitives import prefetch, scramble

NO_FEATURE = -1
FIRST_GROUP = -2
"""A cell's code is a feature's number, NO_FEATURE, or FIRST_GROUP less the number of a group of features."""
UNRESOLVED = 2**31 - 1
_AHEAD = 16


class Misses(NamedTuple):
    """The distinct texts that a look-up could not answer."""

    rows: np.ndarray
    hashes: np.ndarray


def _hash_texts(data: Any, starts: Any, hashes: Any) -> None:
    for row in range(len(hashes)):
        position = integer(starts[row])
        end = integer(starts[row + 1])
        code = np.uint64(0)
        while end - position >= 8:
            code = scramble(code ^ word_at(data, position))
            position += 8
        marker = np.uint64(1) << np.uint64(8 * (end - position))
        word = np.uint64(0)
        if position + 8 <= len(data):
            word = word_at(data, position) & (marker - np.uint64(1))
        else:
            for k in range(end - position):
                word |= np.uint64(data[position + k]) << np.uint64(8 * k)
        code = scramble(code ^ (word | marker))
        hashes[row] = code | np.uint64(code == 0)


def hash_texts(data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return a hash, which is never 0, of each text of a column."""
    hashes = np.empty(len(starts) - 1, np.uint64)
    call(_hash_texts, _read_only(data), _read_only(starts), hashes, variant=starts.dtype)
    return hashes


def _look_up(table: Any, room: int, hashes: Any, start: int, codes: Any, first: int, missed: Any) -> tuple[int, ...]:
    """Return the row that was reached before the room ran out, the room left, and how many rows were missed."""
    n_missed = 0
    for row in range(start, len(hashes)):
        prefetch(table, integer(hashes[min(row + _AHEAD, len(hashes) - 1)]) & (len(table) - 2))
        slot = slot_of(table, hashes[row])
        code = integer(table[slot + np.uint64(1)])
        if table[slot] == 0 or code == UNRESOLVED:
            if room == 0:
                return row, room, n_missed
            room -= table[slot] == 0
            code = FIRST_GROUP - first - n_missed
            table[slot] = hashes[row]
            table[slot + np.uint64(1)] = code
            missed[n_missed] = row
            n_missed += 1
        codes[row] = code
    return len(hashes), room, n_missed


def _store(table: Any, hashes: Any, codes: Any) -> None:
    for k in range(len(hashes)):
        slot = slot_of(table, hashes[k])
        table[slot] = hashes[k]
        table[slot + np.uint64(1)] = codes[k]


class TextMemory:
    """One thread uses it at a time. After `look_up`, it is sound again only once each miss has been stored."""

    def __init__(self) -> None:
        self.size = 0
        self._table = np.zeros(2**8, np.uint64)

    def look_up(self, hashes: np.ndarray, codes: np.ndarray, first_group: int) -> Misses:
        """Write each text's code. The distinct ones that it does not know are groups, from `first_group` on."""
        missed = np.empty(len(hashes), np.intp)
        n_missed = 0
        row = 0
        while True:
            most = len(self._table) // 6  # a third of the slots
            first = first_group + n_missed
            row, room, more = call(
                _look_up, self._table, most - self.size, hashes, row, codes, first, missed[n_missed:]
            )
            self.size = most - room
            n_missed += more
            if row == len(hashes):
                rows = missed[:n_missed].copy()
                return Misses(rows, hashes[rows])
            self._table = doubled(self._table)

    def store(self, hashes: np.ndarray, codes: np.ndarray) -> None:
        call(_store, self._table, hashes, codes.astype(np.int64))


def _read_only(array: np.ndarray) -> np.ndarray:
    """Arrow's buffers may or may not be writable, and compiled code is made for one type."""
    view = array.view()
    view.flags.writeable = False
    return view
