"""Number the feature names of sentences.

A look-up in a large dict waits for memory four times in a row, which would be most of the time to tag. So for
tagging, the dict has an index beside it whose entries can be fetched ahead.
"""

import threading
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from numba import types

from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point, jitable, vector
from onlinelin.jit.cpython import OBJECT, address, list_item, list_size, object_at
from onlinelin.jit.primitives import prefetch, prefetch_address

_HASH, _ADDRESS, _NUMBER, _WORDS = range(4)  # a slot's words
_AHEAD = 12
_NO_INDEX = 0, np.zeros(_WORDS, np.intp)


class NameIndex:
    """Names, numbered in the order they were met."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._index = _NO_INDEX
        self._lock = threading.Lock()  # threads that tag at once would otherwise all build the index

    def __len__(self) -> int:
        return len(self.numbers)

    def keep(self, count: int) -> None:
        """Forget the later names."""
        if count < self._index[0]:
            self._index = _NO_INDEX
        while len(self.numbers) > count:
            self.numbers.popitem()

    def gather(self, tokens: list[Any], numbers: Any, starts: Any, *, learning: bool) -> int:
        """Write the numbers of a list of lists of names, and return their count, or −1 if one is not a plain str.

        New names are added if `learning`, and else left out.
        """
        if learning:
            return _compiled(_add_all)(self.numbers, numbers, starts, tokens)
        return _compiled(_find_all)(self._slots(), np.empty(2 * len(numbers), np.intp), numbers, starts, tokens)

    def _slots(self) -> Any:
        """Return an open-addressing table, under half full, that borrows the dict's keys."""
        with self._lock:
            indexed, slots = self._index
            count = len(self.numbers)
            if indexed < count:
                if len(slots) <= 2 * _WORDS * count:
                    indexed = 0
                    slots = np.zeros(_WORDS << (2 * count).bit_length(), np.intp)
                _compiled(_insert)(slots, count, list(islice(reversed(self.numbers), count - indexed)))
                self._index = count, slots
            return slots


def _add_all(names: Any, numbers: Any, starts: Any, tokens: Any) -> int:
    position = 0
    for t in range(list_size(tokens)):
        token = list_item(tokens, t)
        for k in range(list_size(token)):
            name = list_item(token, k)
            if cpython.type_of(name) != cpython.str_type() or position == len(numbers):
                return -1
            found = cpython.dict_get(names, name)
            number = cpython.as_int(found) if address(found) else cpython.add_name(names, name)
            if number < 0:
                return -1
            numbers[position] = number
            position += 1
        starts[t + 1] = position
    return position


@jitable
def _place(mask: int, code: int) -> int:
    return _WORDS * (code & mask)


@jitable
def _slot_of(slots: Any, mask: int, code: int, name: Any) -> int:
    """Return where the name is, or else the empty slot where it would be."""
    probe = code
    while True:
        place = _place(mask, probe)
        held = slots[place + _ADDRESS]
        if not held or (slots[place + _HASH] == code and cpython.are_equal(object_at(held), name)):
            return place
        probe += 1


def _insert(slots: Any, count: int, latest_first: Any) -> None:
    for k in range(list_size(latest_first)):
        name = list_item(latest_first, k)
        code = cpython.hash_of(name)
        place = _slot_of(slots, len(slots) // _WORDS - 1, code, name)
        slots[place + _HASH] = code
        slots[place + _ADDRESS] = address(name)
        slots[place + _NUMBER] = count - 1 - k


def _find_all(slots: Any, scratch: Any, numbers: Any, starts: Any, tokens: Any) -> int:
    total = 0
    mask = len(slots) // _WORDS - 1
    for t in range(list_size(tokens)):
        token = list_item(tokens, t)
        for k in range(list_size(token)):
            name = list_item(token, k)
            if cpython.type_of(name) != cpython.str_type() or total == len(numbers):
                return -1
            scratch[2 * total] = cpython.hash_of(name)
            scratch[2 * total + 1] = address(name)
            total += 1
        starts[t + 1] = total
    k = found = 0
    for t in range(1, len(starts)):
        while k < starts[t]:
            prefetch(slots, _place(mask, scratch[2 * min(k + 2 * _AHEAD, total - 1)]))
            soon = 2 * min(k + _AHEAD, total - 1)
            for pointer in (slots[_place(mask, scratch[soon]) + _ADDRESS], scratch[soon + 1]):
                prefetch_address(pointer)
                prefetch_address(pointer + 56)  # a short string's letters
            place = _slot_of(slots, mask, scratch[2 * k], object_at(scratch[2 * k + 1]))
            numbers[found] = slots[place + _NUMBER]
            found += slots[place + _ADDRESS] != 0
            k += 1
        starts[t] = found
    return found


@cache
def _compiled(function: Any) -> Compiled:
    words = vector(np.intp, writable=True)
    numbers = vector(np.uint32, writable=True)
    signatures = {
        _add_all: (OBJECT, numbers, words, OBJECT),
        _insert: (words, types.intp, OBJECT),
        _find_all: (words, words, numbers, words, OBJECT),
    }
    return entry_point(function, signatures[function], nogil=False)
