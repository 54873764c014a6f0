"""A stage is one learner's or view's share of a pass, as compiled code sees it.

Stages form a chain. For each row a stage proposes, calls the next stage, and commits only if that one accepted.
So several learners share one pass, and a row is learnt by all of them or by none.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils

from onlinelin.engine.state import Floats
from onlinelin.jit.compiler import Compiled, instruction, jitable, routine
from onlinelin.jit.cpython import OBJECT, address, none
from onlinelin.jit.unpacking import INDEX_VECTOR, OPAQUE, Form, item, unpacker

# A round's outcome is (guess + 1)·GUESS + UPDATE + MISTAKE.
MISTAKE, UPDATE, GUESS = 1, 2, 4

# A stage answers 0, or −(row·CAUSES + cause) on reaching a row that it refuses.
BAD_VALUE, BAD_INDICES, NO_ROOM, DIVERGED, UNHONOURED = 1, 2, 3, 4, 5
CAUSES = 8

WIDTH, IS_DISTINCT = 0, 1
_SIGNATURE = types.intp(OBJECT, types.intp, types.intp)


class Window(NamedTuple):
    """Some rows: a contiguous matrix, or the arrays of a CSR one. A single row stands for all."""

    values: Any
    indices: Any
    starts: Any
    extent: Any
    """The WIDTH, and whether each row's indices are known to be in range and distinct (IS_DISTINCT)."""

    @property
    def layout(self) -> tuple[Any, ...]:
        """The dtypes, which are all that tells its form from another window's."""
        if self.indices is None:
            return (self.values.dtype,)
        return self.values.dtype, self.indices.dtype, self.starts.dtype


class Lesson(NamedTuple):
    """The labels, as codes or numbers, and the importance weights. A single entry stands for all."""

    targets: Any
    weights: Floats


class Record(NamedTuple):
    """Where a learning stage writes each round. A single entry takes them all."""

    scores: Floats
    outcomes: Any
    opinions: Floats
    """Each output's score before the update, for as many outputs as there are columns."""


class Stage(NamedTuple):
    entry: Any
    """The address of its compiled function, `f(stage, start, stop)`."""
    following: Any
    """The next stage, or None."""
    state: Any
    window: Window
    lesson: Lesson | None
    output: Any
    """A learning machine's `Record`, a scoring machine's matrix, or a view's `Window`."""


class Program(NamedTuple):
    call: Compiled
    entry: Any


class Refusal(NamedTuple):
    row: int
    cause: int


def program(build: Callable[[Compiled], Compiled], *forms: Form) -> Program:
    """Compile `build(unpack)`, for a stage whose state, window, lesson and output have these forms."""
    compiled = routine(build(unpacker((Stage, (INDEX_VECTOR, OPAQUE, *forms)))), _SIGNATURE)
    return Program(compiled.call, np.array([compiled.address], np.intp))


def refusal(status: int, first_row: int) -> Refusal:
    row, cause = divmod(-status, CAUSES)
    return Refusal(first_row + row, cause)


@jitable
def refuse(row: int, cause: int) -> int:
    return -(row * CAUSES + cause)


@jitable
def at_most(i: int, array: Any) -> Any:
    """Return the entry of `array` that serves row i."""
    return np.uintp(min(i, len(array) - 1))


@instruction
def _call(typing: Any, entry: Any, stage: Any, start: Any, stop: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention = context.call_conv
        kind = convention.get_function_type(types.intp, _SIGNATURE.args)
        function = builder.inttoptr(args[0], kind.as_pointer())
        status, result = convention.call_function(builder, function, types.intp, _SIGNATURE.args, args[1:])
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.intp(types.intp, *_SIGNATURE.args), emit


_unpack_entry = unpacker(INDEX_VECTOR)


@jitable
def hand_on(stage: Any, i: int) -> int:
    """Give row i to a stage, if there is one, and return its answer."""
    if address(stage) == none():
        return 0
    return _call(_unpack_entry(item(stage, 0))[0], stage, i, i + 1)
