"""Spaces: what the weights, the score and the norms mean, and so how a step is carried out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from onlinelin.engine.rows import Row
from onlinelin.engine.state import Floats, Part, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import Compiled, jitable


@jitable
def _nothing_to_prepare(state: State, row: Row) -> None:
    pass


@jitable
def plain_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    return squared


@jitable
def no_norm(state: State, k: int) -> float:
    return 0.0


@jitable
def always_finite(state: State, k: int, row: Row, step: Step) -> bool:
    return True


@dataclass(frozen=True, eq=False, kw_only=True)
class Space(Part):
    """Compiled functions of the state, an output k and a row. Its first plane is the one that scores a row."""

    score: Compiled
    """(state, k, row) -> the score, and the plain ‖x‖², which is finite only if the row is."""
    apply: Compiled
    """(state, k, row, step, score, x_squared): carry out a step whose gain already has the label's sign."""
    length: Compiled = plain_length
    """(state, k, row, plain ‖x‖², margin) -> `Round.x_squared`."""
    norm: Compiled = no_norm
    """(state, k) -> `Round.w_squared`."""
    residual: Compiled = no_norm
    """(state, k) -> `Round.x_outside`, after `length`."""
    prepare: Compiled = _nothing_to_prepare
    """(state, row): work that all outputs share."""
    stays_finite: Compiled = always_finite
    """(state, k, row, step) -> whether `apply` would, where the size of the step does not show that."""
    weights: Callable[[Floats, Any], Floats] = lambda planes, registers: planes[0]
    """(an output's planes, its registers), in Python -> its weights."""
    scale: Compiled | None = None
    """(state, k) -> a factor, if the score is just that times the row's product with the first plane."""
    dot: Compiled | None = None
    """(state, k, plane, row) -> the score of another plane of weights, for an observer."""
    add: Compiled | None = None
    """(state, k, plane, row, gain): add the row to another plane, for an observer."""
    is_linear: bool = True
    """Whether the score is the row's product with `weights`, less any setting named `threshold`."""
    is_second_order: bool = False
    follows_every_row: bool = False
    """Whether `apply` must be called even for a step that does nothing."""
    honours: frozenset[str] = frozenset()
