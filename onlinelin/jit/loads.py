"""Reading several bytes of an array at once, wherever they start."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from onlinelin.jit.compiler import instruction, jitable


def emit_load(kind: Any, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Emit a load of one `kind` from the array `args[0]`, at the byte `args[1]`."""
    start = builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])
    return builder.load(builder.bitcast(start, kind.as_pointer()), align=1, typ=kind)


@instruction
def _word(typing: Any, data: Any, position: Any) -> Any:
    return types.uint64(data, types.intp), lambda *call: emit_load(ir.IntType(64), *call)


@jitable
def word_at(data: Any, position: int) -> Any:
    """Eight bytes, with the first lowest."""
    data[np.uintp(position + 7)]  # free, unless bounds are being checked
    return _word(data, position)
