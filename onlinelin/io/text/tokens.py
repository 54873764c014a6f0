"""Finding tokens in a block of text, several bytes at a time.

A block ends in a line break, at which every search stops, and then in `PADDING`, which a wide read may overlap.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from onlinelin.jit.compiler import instruction, integer, jitable
from onlinelin.jit.loads import emit_load

NEWLINE, RETURN, SPACE, TAB, HASH, COLON, BAR, QUOTE, CARET = b"\n\r \t#:|'^"
_WINDOW = 32
PADDING = bytes(_WINDOW)
TEXT_END = -len(PADDING)


@instruction
def _matches(typing: Any, data: Any, position: Any, codes: Any) -> Any:
    """A bit for each byte of the window that is one of a tuple of codes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, lanes = ir.VectorType(ir.IntType(8), _WINDOW), ir.VectorType(ir.IntType(32), _WINDOW)(None)
        window, found = emit_load(kind, context, builder, signature, args), ir.VectorType(ir.IntType(1), _WINDOW)(None)
        for place in range(len(codes)):
            code = builder.trunc(builder.extract_value(args[2], place), kind.element)
            first = builder.insert_element(kind(ir.Undefined), code, ir.IntType(32)(0))
            found = builder.or_(found, builder.icmp_unsigned("==", window, builder.shuffle_vector(first, first, lanes)))
        return builder.zext(builder.bitcast(found, ir.IntType(_WINDOW)), ir.IntType(64))

    return types.uint64(data, types.intp, codes), emit


@instruction
def trailing_zeros(typing: Any, word: Any) -> Any:
    return types.intp(types.uint64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


@instruction
def _ones(typing: Any, word: Any) -> Any:
    return types.intp(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@jitable
def byte(data: Any, position: int) -> int:
    return integer(data[np.uintp(position)])


@jitable
def _among(data: Any, position: int, codes: Any) -> Any:
    byte(data, position + _WINDOW - 1)
    return _matches(data, position, codes)


@jitable
def find(data: Any, position: int, codes: Any) -> int:
    """Where the next of these bytes is."""
    while not _among(data, position, codes):
        position += _WINDOW
    return position + trailing_zeros(_among(data, position, codes))


@jitable
def count(data: Any, codes: Any) -> int:
    total = 0
    for position in range(0, len(data) + TEXT_END, _WINDOW):
        total += _ones(_among(data, position, codes))
    return total


@jitable
def is_break(code: int) -> bool:
    return code == NEWLINE or code == RETURN


@jitable
def skip_blanks(data: Any, position: int) -> int:
    while byte(data, position) == SPACE or byte(data, position) == TAB:
        position += 1
    return position


@jitable
def next_line(data: Any, position: int) -> int:
    position = find(data, position, (NEWLINE, RETURN))
    return position + 1 + (byte(data, position) == RETURN and byte(data, position + 1) == NEWLINE)


@jitable
def token_end(data: Any, position: int, closer: int) -> int:
    """Finding this first lets the processor start on the next token while it still reads this one."""
    return find(data, position, (SPACE, TAB, NEWLINE, RETURN, closer))
