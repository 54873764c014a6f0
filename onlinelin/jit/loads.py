"""Reading and writing several bytes of an array at once, wherever they start."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from onlinelin.jit.compiler import instruction, jitable


def _pointer(kind: Any, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    start = builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])
    return builder.bitcast(start, kind.as_pointer())


def emit_load(kind: Any, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Emit a load of one `kind` from the array `args[0]`, at the byte `args[1]`."""
    return builder.load(_pointer(kind, context, builder, signature, args), align=1, typ=kind)


@instruction
def _word(typing: Any, data: Any, position: Any) -> Any:
    return types.uint64(data, types.intp), lambda *call: emit_load(ir.IntType(64), *call)


@jitable
def word_at(data: Any, position: int) -> Any:
    """Eight bytes, with the first lowest."""
    data[np.uintp(position + 7)]  # free, unless bounds are being checked
    return _word(data, position)


@instruction
def _store(typing: Any, data: Any, position: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _pointer(ir.IntType(64), context, builder, signature, args), align=1)
        return context.get_dummy_value()

    return types.none(data, types.intp, types.uint64), emit


@jitable
def put_word(data: Any, position: int, word: Any) -> None:
    data[np.uintp(position + 7)]
    _store(data, position, word)
