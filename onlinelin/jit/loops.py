"""Calling a loop that is compiled for the types of its first arguments."""

from collections.abc import Hashable
from typing import Any

import numba

from onlinelin.jit.compiler import Compiled, entry_point

_loops: dict[tuple[Compiled, Hashable], Compiled] = {}


def call(function: Compiled, *arguments: Any, variant: Hashable = None) -> Any:
    """Run a function compiled, without the GIL. Its arguments must have the same types whenever the variant is."""
    key = (function, variant)
    if key not in _loops:
        _loops[key] = entry_point(function, tuple(map(numba.typeof, arguments)), nogil=True)
    return _loops[key](*arguments)
