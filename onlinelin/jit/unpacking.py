"""Read NumPy arrays, and named tuples of them, in place.

Numba unboxes each array of each argument at every call, which costs more than a round of learning. Here compiled
code is given one pointer to a tuple, and reads the arrays' own headers. That needs no GIL, and as the tuple holds
its arrays, nothing that it leads to can be freed while it is in use.
"""

from collections.abc import Hashable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils

from onlinelin.jit.compiler import Compiled, instruction
from onlinelin.jit.cpython import HEADER, OBJECT, emit_field
from onlinelin.jit.digest import digest

Form = Hashable
"""All that compiled code assumes about a value: its classes, dtypes, dimensions and order."""
OPAQUE: Form = "object"

# The fields of PyArrayObject and PyArray_Descr, which NumPy keeps in place.
_DATA, _N_DIMENSIONS, _SHAPE, _STRIDES, _BASE, _DESCRIPTOR = range(HEADER, HEADER + 48, 8)
_TYPE_LETTER = HEADER + 9
_BYTE_ORDER = HEADER + 10
_WORDS = cgutils.intp_t.as_pointer()


def form_of(value: object) -> Form:
    """Return the form of an array, of None, or of a named tuple of such values. Anything else is opaque."""
    if type(value) is np.ndarray:
        flags = value.flags
        return value.dtype, value.ndim, "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
    if isinstance(value, tuple):
        return type(value), tuple(map(form_of, value))
    return None if value is None else OPAQUE


@cache
def unpacker(form: Form) -> Compiled:
    """Make the compiled function that turns a pointer to a value of this form into that value."""
    kind = _numba_type(form)

    def unpack(typing: Any, pointer: Any) -> Any:
        return kind(OBJECT), lambda context, builder, _, args: _emit_value(context, builder, kind, args[0])

    unpack_form: Any = instruction(unpack)
    unpack_form.digest = digest(unpack, form)  # the type of a named tuple does not spell out its fields
    return unpack_form


@instruction
def item(typing: Any, pointer: Any, position: Any) -> Any:
    """An item of a tuple."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = cgutils.pointer_add(builder, args[0], tuple.__basicsize__, cgutils.voidptr_t.as_pointer())
        return builder.load(builder.gep(items, [args[1]]))

    return OBJECT(OBJECT, types.intp), emit


@instruction
def vector_letter(typing: Any, pointer: Any) -> Any:
    """The code of `dtype.char` for a 1-D array in the native byte order, and 0 for any other array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        byte = cgutils.int8_t
        descriptor = emit_field(builder, args[0], _DESCRIPTOR, cgutils.voidptr_t)
        dimensions = emit_field(builder, args[0], _N_DIMENSIONS, cgutils.int32_t)
        is_vector = builder.icmp_signed("==", dimensions, cgutils.int32_t(1))
        is_native = builder.icmp_signed("!=", emit_field(builder, descriptor, _BYTE_ORDER, byte), byte(ord(">")))
        letter = emit_field(builder, descriptor, _TYPE_LETTER, byte)
        return builder.select(builder.and_(is_vector, is_native), letter, byte(0))

    return types.uint8(OBJECT), emit


def _numba_type(form: Any) -> Any:
    if form is None or form == OPAQUE:
        return types.none if form is None else OBJECT
    if isinstance(form[0], type):
        return types.NamedTuple(list(map(_numba_type, form[1])), form[0])
    dtype, dimensions, order = form
    return types.Array(numba.from_dtype(dtype), dimensions, order)


def _emit_value(context: Any, builder: Any, kind: Any, pointer: Any) -> Any:
    if isinstance(kind, types.Array):
        return _emit_array(context, builder, kind, pointer)
    if isinstance(kind, types.BaseTuple):
        offsets = (tuple.__basicsize__ + 8 * position for position in range(len(kind)))
        items = [emit_field(builder, pointer, offset, cgutils.voidptr_t) for offset in offsets]
        values = [_emit_value(context, builder, own, item) for own, item in zip(kind, items, strict=True)]
        return context.make_tuple(builder, kind, values)
    return pointer if kind == OBJECT else context.get_dummy_value()


def _emit_array(context: Any, builder: Any, kind: Any, pointer: Any) -> Any:
    def words(offset: int) -> list[Any]:
        first = emit_field(builder, pointer, offset, _WORDS)
        return [builder.load(builder.gep(first, [cgutils.intp_t(axis)])) for axis in range(kind.ndim)]

    array = context.make_array(kind)(context, builder)
    size = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    strides = words(_STRIDES)
    if kind.layout != "A":  # NumPy gives any stride to an axis of length 1
        strides[-1 if kind.layout == "C" else 0] = size
    data = emit_field(builder, pointer, _DATA, array.data.type)
    context.populate_array(array, data=data, shape=words(_SHAPE), strides=strides, itemsize=size, meminfo=None)
    return array._getvalue()


INDEX_VECTOR: Form = (np.dtype(np.intp), 1, "C")
