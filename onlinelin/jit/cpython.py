"""Read dicts and lists from compiled code, through CPython's stable C API.

Turning a dict into arrays in Python costs several times the round that follows. These functions hold
the GIL, and leave no Python exception pending.
"""

from functools import cache, partial
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, unbox

from onlinelin.jit.compiler import Compiled, entry_point, instruction, jitable, vector


class ObjectPointer(types.Opaque):
    """The Numba type of an argument that arrives as a bare `PyObject *`."""


OBJECT = ObjectPointer("object_pointer")
register_model(ObjectPointer)(models.OpaqueModel)
unbox(ObjectPointer)(lambda kind, pointer, context: NativeValue(pointer))

list_size = types.ExternalFunction("PyList_Size", types.intp(OBJECT))
list_item = types.ExternalFunction("PyList_GetItem", OBJECT(OBJECT, types.intp))
_set_list_item = types.ExternalFunction("PyList_SetItem", types.intc(OBJECT, types.intp, OBJECT))
_dict_size = types.ExternalFunction("PyDict_Size", types.intp(OBJECT))
dict_get = types.ExternalFunction("PyDict_GetItem", OBJECT(OBJECT, OBJECT))
dict_set = types.ExternalFunction("PyDict_SetItem", types.intc(OBJECT, OBJECT, OBJECT))
as_float = types.ExternalFunction("PyFloat_AsDouble", types.float64(OBJECT))
_as_int = types.ExternalFunction("PyLong_AsSsize_t", types.intp(OBJECT))
as_index = types.ExternalFunction("PyLong_AsLongLong", types.int64(OBJECT))
_new_int = types.ExternalFunction("PyLong_FromSsize_t", OBJECT(types.intp))
_retain = types.ExternalFunction("Py_IncRef", types.void(OBJECT))
release = types.ExternalFunction("Py_DecRef", types.void(OBJECT))
hash_of = types.ExternalFunction("PyObject_Hash", types.intp(OBJECT))
_compare = types.ExternalFunction("PyObject_RichCompareBool", types.intc(OBJECT, OBJECT, types.intc))
_error = types.ExternalFunction("PyErr_Occurred", OBJECT())
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())

_EQUALS = 2  # Py_EQ
_RECENT_KEYS = 2048


@instruction
def address(typing: Any, pointer: Any) -> Any:
    return types.intp(OBJECT), lambda _, builder, __, args: builder.ptrtoint(args[0], cgutils.intp_t)


@instruction
def object_at(typing: Any, number: Any) -> Any:
    return OBJECT(types.intp), lambda _, builder, __, args: builder.inttoptr(args[0], cgutils.voidptr_t)


@instruction
def next_item(typing: Any, mapping: Any, cursor: Any) -> Any:
    """`PyDict_Next` as (found, next cursor, key, value)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        place = cgutils.alloca_once_value(builder, args[1])
        key, value = (cgutils.alloca_once(builder, python.pyobj) for _ in range(2))
        kind = cgutils.ir.FunctionType(cgutils.int32_t, [python.pyobj, place.type, key.type, value.type])
        call = cgutils.get_or_insert_function(builder.module, kind, "PyDict_Next")
        found = cgutils.is_not_null(builder, builder.call(call, [args[0], place, key, value]))
        return context.make_tuple(builder, signature.return_type, [found, *map(builder.load, (place, key, value))])

    return types.Tuple((types.boolean, types.intp, OBJECT, OBJECT))(OBJECT, types.intp), emit


@instruction
def utf8(typing: Any, text: Any) -> Any:
    """A string's UTF-8 bytes and their count, which is −1, with an exception set, if it has none."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_sound, letters, size = context.get_python_api(builder).string_as_string_and_size(args[0])
        return context.make_tuple(
            builder, signature.return_type, [letters, builder.select(is_sound, size, size.type(-1))]
        )

    return types.Tuple((types.CPointer(types.uint8), types.intp))(OBJECT), emit


@jitable
def failed() -> bool:
    """Whether the last call raised. The exception is dropped: Python code finds the cause again."""
    if address(_error()) == 0:
        return False
    _clear_error()
    return True


@jitable
def are_equal(first: Any, second: Any) -> bool:
    outcome = _compare(first, second, _EQUALS)
    if outcome < 0:
        failed()
    return outcome > 0


@jitable
def number_of(names: Any, name: Any, grow: bool) -> int:
    """A name's number in a dict of names. A new one gets the next number if `grow`, else −1, as on failure."""
    found = dict_get(names, name)
    if address(found):
        return _as_int(found)
    if not grow:
        return -1
    size = _dict_size(names)
    number = _new_int(size)
    dict_set(names, name, number)
    release(number)
    return -1 if failed() else size


class RecentKeys:
    """The key last met at each position of a row, and its column.

    Rows often hold the very same key objects in the same order, which then need no look-up.
    """

    def __init__(self) -> None:
        self.keys: list[Any] = [None] * _RECENT_KEYS
        """Held so that no other object can take their addresses."""
        self.columns = np.zeros(2 * _RECENT_KEYS, np.intp)
        """Each key's address, then its column."""


@jitable
def _remember(keys: Any, columns: Any, place: int, name: Any, column: int) -> None:
    columns[2 * place], columns[2 * place + 1] = address(name), column
    _retain(name)
    _set_list_item(keys, place, name)


def _gather_dicts(
    names: Any, recent_keys: Any, recent_columns: Any, grow: bool, values: Any, indices: Any, starts: Any, rows: Any
) -> int:
    known = _dict_size(names)
    position, most_unseen = 0, 0
    for i in range(list_size(rows)):
        row, cursor, unseen, first = list_item(rows, i), 0, 0, position
        credit = 1  # each hit earns one more key remembered, so rows whose keys always change pay for one
        while True:
            found, cursor, name, number = next_item(row, cursor)
            if not found:
                break
            value, place = as_float(number), position - first
            if (value == -1.0 and failed()) or position == len(values):
                return -1
            if place < _RECENT_KEYS and recent_columns[2 * place] == address(name):
                index = recent_columns[2 * place + 1]
                credit += 1
            else:
                index = number_of(names, name, grow)
                if index < 0:
                    index = known + unseen
                    unseen += 1
                elif credit and place < _RECENT_KEYS:
                    _remember(recent_keys, recent_columns, place, name, index)
                    credit -= 1
            values[position], indices[position] = value, index
            position += 1
        starts[i + 1] = position
        most_unseen = max(most_unseen, unseen)
    return _dict_size(names) - known + most_unseen


@cache
def _dict_gatherer() -> Compiled:
    values, index, columns = (vector(dtype, writable=True) for dtype in (np.float64, np.uint32, np.intp))
    signature = (OBJECT, OBJECT, columns, types.boolean, values, index, index, OBJECT)
    return entry_point(_gather_dicts, signature, nogil=False)


def dict_gatherer(names: dict[Any, int], recent: RecentKeys, grow: bool) -> Compiled:
    """`gather(values, indices, starts, rows)` writes a list of dicts as CSR arrays.

    It returns how many columns the rows need beyond the names known before, or −1 if a value is not a
    number or the arrays are too short. Without `grow`, each row numbers its unseen names from `len(names)`.
    """
    return partial(_dict_gatherer(), names, recent.keys, recent.columns, grow)


def _gather_list(values: Any, numbers: Any) -> bool:
    if list_size(numbers) != len(values):
        return False
    for position in range(len(values)):
        values[position] = as_float(list_item(numbers, position))
        if values[position] == -1.0 and failed():
            return False
    return True


@cache
def list_gatherer() -> Compiled:
    """`gather(values, numbers)` copies a list of as many numbers into an array, and says whether it could."""
    return entry_point(_gather_list, (vector(np.float64, writable=True), OBJECT), nogil=False)
