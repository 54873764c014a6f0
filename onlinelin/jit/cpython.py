"""Python's own objects in compiled code, through CPython's stable C API.

Turning a dict into arrays in Python costs several times the round that follows. These functions need the GIL.
Callers pass them only objects that `is_plain` accepts. So no Python code runs, no other thread can come between
two calls, and no exception of the user's is lost.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, box, models, register_model, unbox

from onlinelin.jit.compiler import instruction, jitable


class ObjectPointer(types.Opaque):
    """The Numba type of a bare `PyObject *`. One that is returned to Python must be a new reference."""


has_gil: Callable[[], bool] = getattr(sys, "_is_gil_enabled", lambda: True)

OBJECT = ObjectPointer("object_pointer")
register_model(ObjectPointer)(models.OpaqueModel)
unbox(ObjectPointer)(lambda kind, pointer, context: NativeValue(pointer))
box(ObjectPointer)(lambda kind, pointer, context: pointer)

list_size = types.ExternalFunction("PyList_Size", types.intp(OBJECT))
list_item = types.ExternalFunction("PyList_GetItem", OBJECT(OBJECT, types.intp))
set_list_item = types.ExternalFunction("PyList_SetItem", types.intc(OBJECT, types.intp, OBJECT))
dict_size = types.ExternalFunction("PyDict_Size", types.intp(OBJECT))
dict_get = types.ExternalFunction("PyDict_GetItem", OBJECT(OBJECT, OBJECT))
dict_set = types.ExternalFunction("PyDict_SetItem", types.intc(OBJECT, OBJECT, OBJECT))
as_int = types.ExternalFunction("PyLong_AsSsize_t", types.intp(OBJECT))
new_int = types.ExternalFunction("PyLong_FromSsize_t", OBJECT(types.intp))
new_float = types.ExternalFunction("PyFloat_FromDouble", OBJECT(types.float64))
text_length = types.ExternalFunction("PyUnicode_GetLength", types.intp(OBJECT))
retain = types.ExternalFunction("Py_IncRef", types.void(OBJECT))
release = types.ExternalFunction("Py_DecRef", types.void(OBJECT))
hash_of = types.ExternalFunction("PyObject_Hash", types.intp(OBJECT))
_as_float = types.ExternalFunction("PyFloat_AsDouble", types.float64(OBJECT))
_tuple_size = types.ExternalFunction("PyTuple_Size", types.intp(OBJECT))
_tuple_item = types.ExternalFunction("PyTuple_GetItem", OBJECT(OBJECT, types.intp))
_type_flags = types.ExternalFunction("PyType_GetFlags", types.intc(OBJECT))
_compare = types.ExternalFunction("PyObject_RichCompareBool", types.intc(OBJECT, OBJECT, types.intc))
_error = types.ExternalFunction("PyErr_Occurred", OBJECT())
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())

_EQUALS = 2  # Py_EQ
_TUPLE_SUBCLASS = 1 << 26  # Py_TPFLAGS_TUPLE_SUBCLASS
HEADER = object.__basicsize__
"""The bytes before an object's own fields. Its type is the last word of them."""

NUMBER_TYPES = (float, int, np.float64, bool, np.float32, np.int64, np.int32, np.uint8, np.bool_)
"""The types of number that compiled code reads."""


@instruction
def address(typing: Any, pointer: Any) -> Any:
    return types.intp(OBJECT), lambda _, builder, __, args: builder.ptrtoint(args[0], cgutils.intp_t)


@instruction
def object_at(typing: Any, number: Any) -> Any:
    return OBJECT(types.intp), lambda _, builder, __, args: builder.inttoptr(args[0], cgutils.voidptr_t)


def emit_field(builder: Any, pointer: Any, offset: int, kind: Any) -> Any:
    """Emit a load of the field that lies `offset` bytes into a C structure."""
    return builder.load(cgutils.pointer_add(builder, pointer, offset, kind.as_pointer()))


@instruction
def type_of(typing: Any, pointer: Any) -> Any:
    """The address of an object's type."""
    return types.intp(OBJECT), lambda _, builder, __, args: emit_field(builder, args[0], HEADER - 8, cgutils.intp_t)


@instruction
def float_value(typing: Any, pointer: Any) -> Any:
    """The value of an object that is known to be a float."""
    double = cgutils.ir.DoubleType()
    return types.float64(OBJECT), lambda _, builder, __, args: emit_field(builder, args[0], HEADER, double)


def _symbol(name: str) -> Any:
    """Make a compiled function that gives the address of one of CPython's own objects."""

    def symbol(typing: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.ptrtoint(context.get_python_api(builder).get_c_object(name), cgutils.intp_t)

        return types.intp(), emit

    return instruction(symbol)


float_type = _symbol("PyFloat_Type")
int_type = _symbol("PyLong_Type")
str_type = _symbol("PyUnicode_Type")
dict_type = _symbol("PyDict_Type")
list_type = _symbol("PyList_Type")
_tuple_type = _symbol("PyTuple_Type")
none = _symbol("_Py_NoneStruct")
not_implemented = _symbol("_Py_NotImplementedStruct")


@instruction
def next_item(typing: Any, mapping: Any, cursor: Any) -> Any:
    """`PyDict_Next` as (found, next cursor, key, value)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        place = cgutils.alloca_once_value(builder, args[1])
        key = cgutils.alloca_once(builder, python.pyobj)
        value = cgutils.alloca_once(builder, python.pyobj)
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
        size = builder.select(is_sound, size, size.type(-1))
        return context.make_tuple(builder, signature.return_type, [letters, size])

    return types.Tuple((types.CPointer(types.uint8), types.intp))(OBJECT), emit


@jitable
def failed() -> bool:
    """Return whether the last call raised. The exception is dropped, and Python code finds the cause again."""
    if address(_error()) == 0:
        return False
    _clear_error()
    return True


@jitable
def is_among(kind: int, kinds: Any) -> bool:
    """Return whether the address of a type is in an array of them."""
    for other in kinds:  # noqa: SIM110
        if kind == other:
            return True
    return False


@jitable
def number(value: Any, number_types: Any) -> float:
    """Return a number of one of these types as a float. Anything else gives NaN."""
    if type_of(value) == float_type():
        return float_value(value)
    if not is_among(type_of(value), number_types):
        return np.nan
    result = _as_float(value)
    return np.nan if result == -1.0 and failed() else result


@jitable
def is_plain(name: Any) -> bool:
    """Return whether an object is a str, an int, or a tuple of those, and not of a subclass."""
    kind = type_of(name)
    if kind != _tuple_type():
        return kind == str_type() or kind == int_type()
    for position in range(_tuple_size(name)):
        kind = type_of(_tuple_item(name, position))
        if kind != str_type() and kind != int_type():
            return False
    return True


@jitable
def is_tuple(value: Any) -> bool:
    """Return whether an object is a tuple or a named tuple."""
    return _type_flags(object_at(type_of(value))) & _TUPLE_SUBCLASS != 0


@jitable
def are_equal(first: Any, second: Any) -> bool:
    return _compare(first, second, _EQUALS) > 0


@jitable
def add_name(numbers: Any, name: Any) -> int:
    """Give a name the next number in a dict, and return that; or −1 if memory has run out."""
    size = dict_size(numbers)
    boxed = new_int(size)
    if address(boxed):
        dict_set(numbers, name, boxed)
        release(boxed)
    return -1 if failed() else size


def addresses_of(kinds: tuple[type, ...]) -> Any:
    return np.array([id(kind) for kind in kinds], np.intp)
