"""Dicts as sparse rows. Compiled code reads the plain ones, and Python makes the others plain or refuses them."""

import numbers
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from onlinelin.data.vocabulary import Name, RecentKeys, Vocabulary, plain_name
from onlinelin.engine.batch import UINT32, Batch
from onlinelin.engine.rows import is_finite
from onlinelin.errors import InputError
from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point, integer, jitable
from onlinelin.jit.cpython import OBJECT, address
from onlinelin.jit.unpacking import Form, form_of, unpacker

_KEY_TYPES = cpython.addresses_of((*cpython.NUMBER_TYPES, type(None), np.str_))
NUMBER_TYPES = cpython.addresses_of(cpython.NUMBER_TYPES)
USE_TABLE = "; for text, categories, dates and missing cells, use Pipeline(features.Table(), learner)"


class Lookup(NamedTuple):
    """What compiled code needs to find the columns of a dict's keys."""

    numbers: Any
    """The dict from names to columns."""
    recent_keys: Any
    recent_columns: Any
    unseen: Any
    """Scratch: the addresses of a row's new keys."""
    key_types: Any
    """Types beyond the plain ones that can be looked up without running Python code."""
    number_types: Any


def lookup(numbers: dict[Name, int] | None, recent: RecentKeys, longest: int) -> Lookup:
    return Lookup(numbers, recent.keys, recent.columns, np.empty(longest, np.intp), _KEY_TYPES, NUMBER_TYPES)


@jitable
def can_look_up(key: Any, names: Lookup) -> bool:
    return cpython.is_plain(key) or cpython.is_among(cpython.type_of(key), names.key_types)


@jitable
def _remember(names: Lookup, position: int, name: Any, column: int) -> None:
    names.recent_columns[2 * position] = address(name)
    names.recent_columns[2 * position + 1] = column
    cpython.retain(name)
    cpython.set_list_item(names.recent_keys, position, name)


@jitable
def gather_row(row: Any, names: Lookup, values: Any, indices: Any, first: int) -> tuple[int, int]:
    """Write a dict's entries from `first` on. Return where they end, or −1 to decline, and how many keys are new.

    New keys get the next columns, but are not added.
    """
    size = cpython.dict_size(row)
    if size > len(names.unseen) or first + size > len(values):
        return -1, 0
    known = cpython.dict_size(names.numbers)
    n_recent = len(names.recent_columns) // 2
    n_unseen = cursor = 0
    credit = 1  # each hit earns one more key remembered, so rows whose keys always change pay for one
    for position in range(size):
        _, cursor, name, number = cpython.next_item(row, cursor)
        value = cpython.number(number, names.number_types)
        if not is_finite(value):
            return -1, 0
        if position < n_recent and names.recent_columns[2 * position] == address(name):
            column = names.recent_columns[2 * position + 1]
            credit += 1
        else:
            if not can_look_up(name, names):
                return -1, 0
            found = cpython.dict_get(names.numbers, name)
            if address(found):
                column = cpython.as_int(found)
                if credit and position < n_recent:
                    _remember(names, position, name, column)
                    credit -= 1
            elif cpython.is_plain(name):
                names.unseen[n_unseen] = address(name)
                column = known + n_unseen
                n_unseen += 1
            else:
                return -1, 0
        values[np.uintp(first + position)] = value
        indices[np.uintp(first + position)] = column
    return first + size, n_unseen


@jitable
def add_unseen(names: Lookup, count: int) -> bool:
    for position in range(count):
        if cpython.add_name(names.numbers, cpython.object_at(names.unseen[position])) < 0:
            return False
    return True


class _Job(NamedTuple):
    names: Lookup
    rows: Any
    values: Any
    indices: Any
    starts: Any
    most_unseen: Any


@cache
def _gatherer(form: Form) -> Compiled:
    unpack = unpacker(form)

    def gather(pointer: Any, start: int, stop: int, learning: bool) -> int:
        """Return the first row that is declined, or `stop`."""
        names, rows, values, indices, starts, most_unseen = unpack(pointer)
        for i in range(start, stop):
            row = cpython.list_item(rows, i)
            if cpython.type_of(row) != cpython.dict_type():
                return i
            end, n_unseen = gather_row(row, names, values, indices, integer(starts[i]))
            if end < 0 or (learning and not add_unseen(names, n_unseen)):
                return i
            starts[i + 1] = end
            most_unseen[0] = max(most_unseen[0], 0 if learning else n_unseen)
        return stop

    return entry_point(gather, (OBJECT, types.intp, types.intp, types.boolean), nogil=False)


_ROWS_AT_ONCE = 2**12  # between these, other threads run and Ctrl-C is heard


def gather(rows: list[Any], vocabulary: Vocabulary, *, learning: bool) -> Batch:
    """Return mappings as a batch. Unless `learning`, each row numbers its unseen names from the next free column."""
    rows = list(rows)  # another thread may change the caller's
    if set(map(type, rows)) != {dict}:
        rows = [plain_row(row, number) for number, row in enumerate(rows)]
    sizes = list(map(len, rows))
    longest = max(sizes)
    total = sum(sizes)
    names = lookup(vocabulary.numbers, RecentKeys(longest), longest)
    job = _Job(names, rows, np.empty(total), np.empty(total, UINT32), np.zeros(len(rows) + 1, UINT32), np.zeros(1, int))
    gather_some = _gatherer(form_of(job))
    start = 0
    while start < len(rows):
        stop = min(start + _ROWS_AT_ONCE, len(rows))
        start = gather_some(job, start, stop, learning)
        if start < stop:
            _gather_slowly(job, start, vocabulary, learning)
            start += 1
    width = len(vocabulary) + int(job.most_unseen[0])
    return Batch(job.values, job.indices, job.starts, len(rows), width, is_distinct=True)


def _gather_slowly(job: _Job, number: int, vocabulary: Vocabulary, learning: bool) -> None:
    row = plain_row(job.rows[number], number)
    known = len(vocabulary)
    unseen = {name: known + rank for rank, name in enumerate(name for name in row if name not in vocabulary.numbers)}
    first = int(job.starts[number])
    entries = slice(first, first + len(row))
    job.values[entries] = list(row.values())
    job.indices[entries] = [unseen[name] if name in unseen else vocabulary.numbers[name] for name in row]
    job.starts[number + 1] = entries.stop
    if learning:
        vocabulary.numbers.update(unseen)
    else:
        job.most_unseen[0] = max(job.most_unseen[0], len(unseen))


def plain_row(row: Any, number: int = 0) -> dict[Name, float]:
    """Return a mapping as a dict from plain names to finite floats, or say what is wrong with it."""
    if not isinstance(row, Mapping):
        raise InputError(f"the first row is a dict, but this one is a {type(row).__name__}", number)
    plain = {plain_name(name, number): as_number(value, name, number) for name, value in row.items()}
    if len(plain) < len(row):
        raise InputError(f"two of the keys {list(row)!r:.100} stand for one name", number)
    return plain


def as_number(value: Any, name: Any, row: int) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if not isinstance(value, numbers.Real | Decimal | np.bool_) or isinstance(value, np.timedelta64):
        raise InputError(f"feature {name!r} is {value!r:.60}, which is not a real number{USE_TABLE}", row)
    try:
        number = float(value)
    except OverflowError:
        number = np.inf
    except (TypeError, ValueError):
        raise InputError(f"feature {name!r} is {value!r:.60}, which is not a real number", row) from None
    if not abs(number) < np.inf:
        raise InputError(f"feature {name!r} is {f'NaN{USE_TABLE}' if number != number else 'infinite'}", row)
    return number
