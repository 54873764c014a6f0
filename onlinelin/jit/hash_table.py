"""An open-addressing table from 64-bit hashes, which are never 0, to numbers. It is one array of such pairs."""

from typing import Any

import numpy as np

from onlinelin.jit.compiler import jitable
from onlinelin.jit.loops import call


@jitable
def slot_of(table: Any, code: Any) -> Any:
    """Return where a hash is, or belongs."""
    mask = np.uint64(len(table) - 2)
    slot = code & mask
    while table[slot] != code and table[slot] != 0:
        slot = (slot + np.uint64(2)) & mask
    return slot


def doubled(table: np.ndarray) -> np.ndarray:
    """Return a table of twice the size, with the same pairs."""
    larger = np.zeros(2 * len(table), np.uint64)
    call(_rehash, table, larger)
    return larger


def _rehash(old: Any, new: Any) -> None:
    for slot in range(0, len(old), 2):
        if old[slot]:
            place = slot_of(new, old[slot])
            new[place] = old[slot]
            new[place + np.uint64(1)] = old[slot + 1]
