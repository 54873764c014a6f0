"""What compiled code knows of a feature's name, in 32 bits: its kind, and above that a hash of it."""

from functools import cache
from typing import Any

import numpy as np

from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point, jitable, vector
from onlinelin.jit.primitives import FNV_START, fnv, scramble

# Whether a feature only says that something is present, so that its size is not to be standardised.
AMOUNT, MAYBE_INDICATOR, INDICATOR = range(3)
KIND = 3
"""The bits of a mark that hold its kind."""
NO_MARKS = np.zeros(0, np.uint32)
_EQUALS_SIGN = ord("=")
_LOWER_CASE = 0x20  # so that a header in capitals gives the same hashes


@jitable
def mark_of(name: Any) -> Any:
    """Text that holds "=" may be an indicator. An integer is its own hash, so that such names sort as positions do."""
    if cpython.type_of(name) == cpython.int_type():
        return np.uint32(cpython.hash_of(name) << 2)
    code = np.uint64(FNV_START)
    kind = AMOUNT
    if cpython.type_of(name) == cpython.str_type():
        letters, size = cpython.utf8(name)
        if size < 0:
            cpython.failed()
        for position in range(size):
            code = fnv(code, letters[position] | _LOWER_CASE)
            kind |= letters[position] == _EQUALS_SIGN
    return np.uint32(scramble(code) >> np.uint64(34) << np.uint64(2) | np.uint64(kind))


def write_marks(names: list[Any], marks: np.ndarray) -> None:
    """Give each name its mark. One that is known to be an indicator stays so."""
    _writer()(names, marks)


@cache
def _writer() -> Compiled:
    return entry_point(_write_marks, (cpython.OBJECT, vector(np.uint32, writable=True)), nogil=False)


def _write_marks(names: Any, marks: Any) -> None:
    for position in range(min(len(marks), cpython.list_size(names))):
        mark = mark_of(cpython.list_item(names, position))
        marks[position] = mark & ~KIND | INDICATOR if marks[position] & KIND == INDICATOR else mark
