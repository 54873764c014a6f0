"""Spaces: what the weights, the score and the norms mean, and so how a step is carried out."""

from collections.abc import Callable
from typing import Any, NamedTuple

from onlinelin.engine.rows import Row
from onlinelin.engine.state import State
from onlinelin.jit.compiler import Compiled, jitable


@jitable
def nothing_to_prepare(state: State, row: Row) -> None:
    pass


@jitable
def plain_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    return squared + state.ledger[0].noise


@jitable
def no_norm(state: State, k: int) -> float:
    return 0.0


class Space(NamedTuple):
    """Compiled functions of the state, an output k and a row."""

    score: Compiled
    """(state, k, row) -> the score, and the plain ‖x‖², which is finite only if the row is."""
    apply: Compiled
    """(state, k, row, step, score, x_squared): carry out a step whose gain already has the label's sign."""
    length: Compiled = plain_length
    """(state, k, row, plain ‖x‖², margin) -> `Round.x_squared`."""
    norm: Compiled = no_norm
    """(state, k) -> `Round.w_squared`."""
    prepare: Compiled = nothing_to_prepare
    """(state, row): work that all outputs share."""
    dot: Any = None
    """(state, k, plane, row) -> the score of another plane of weights, for an observer."""
    add: Any = None
    """(state, k, plane, row, gain): add the row to another plane, for an observer."""
    planes: int = 1
    """How many planes of the table it uses; 0 means one for each column, and two more."""
    is_second_order: bool = False
    initialise: Callable[[State, slice, slice], None] | None = None
    """(state, outputs, columns), in Python: fill a new part of the table, which starts as zeros."""
