"""Weights with a covariance Q, which starts diagonal: a step moves along Qx and shrinks Q."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from onlinelin.engine.rows import Row, entry, over_row
from onlinelin.engine.spaces import Space
from onlinelin.engine.spaces.euclidean import no_scale, plain_score
from onlinelin.engine.state import FIRST, Floats, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.primitives import span
from onlinelin.jit.simd import dense_add, dense_dot

WEIGHTS, VARIANCES = 0, 1
_SETTINGS = {
    "passive_above": math.inf,  # xᵀQx is costly, and is not computed for a larger margin
    "prior": 1.0,  # a feature's first variance
    "constant_prior": 1.0,
    "drift": 0.0,  # what a diagonal variance regains whenever its feature is met
}


@over_row
def _variance(j: int, value: float, variances: Floats) -> tuple[float, float]:
    return variances[j] * value * value, 0.0


@over_row
def _shrink(j: int, value: float, args: Any) -> tuple[float, float]:
    w, variances, gain, precision, total, damping, drift = args
    direction = variances[j] * value
    w[j] += gain * direction
    # The diagonal of Q − β·Qx(Qx)ᵀ, in a form that rounding cannot take to zero or below.
    others = total - direction * value
    old = variances[j]
    new = old * ((1.0 + precision * (others if others > 0.0 else 0.0)) * damping) + drift
    variances[j] = new if value != 0.0 else old
    return 0.0, 0.0


@jitable
def _diagonal_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    return 0.0 if margin > state.ledger[0].passive_above else _variance(row, state.table[k, VARIANCES])[0]


@jitable
def _diagonal_apply(state: State, k: int, row: Row, step: Step, score: float, variance: float) -> None:
    planes = state.table[k]
    damping = 1.0 / (1.0 + step.precision * variance)
    drift = state.ledger[0].drift
    _shrink(row, (planes[WEIGHTS], planes[VARIANCES], step.gain, step.precision, variance, damping, drift))


def _first_variances(state: State, outputs: slice, columns: slice) -> None:
    ledger = state.ledger[0]
    state.table[outputs, VARIANCES, columns] = ledger["prior"]
    state.table[outputs, VARIANCES, columns.start : FIRST] = ledger["constant_prior"]


DIAGONAL = Space(
    planes={"weights": 0.0, "variances": 0.0},
    settings=_SETTINGS,
    initialise=_first_variances,
    honours=frozenset({"precision"}),
    score=plain_score,
    apply=_diagonal_apply,
    length=_diagonal_length,
    scale=no_scale,
    is_second_order=True,
)


@jitable
def _reach(state: State, k: int, row: Row) -> int:
    """Return the column past which S is still diagonal. Unlike the width, it does not depend on batching."""
    reach = max(int(state.registers[k].reach), FIRST)
    for position in range(len(row.values)):
        reach = max(reach, integer(entry(row, position)[0]) + 1)
    return reach


@jitable
def first_root(state: State) -> int:
    """Return the plane that holds row 0 of S. The others follow it."""
    return state.table.shape[1] - state.table.shape[2]


@jitable
def _full_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    """Return xᵀQx, and leave Sᵀx in the scratch space."""
    if margin > state.ledger[0].passive_above:
        return 0.0
    reach = _reach(state, k, row)
    root = first_root(state)
    projection = span(state.scratch[k], 0, reach)
    for j in range(reach):
        projection[j] = 0.0
    for position in range(-row.constants, len(row.values)):
        j, value = entry(row, position)
        if value != 0.0:
            dense_add(span(state.table[k, root + integer(j)], 0, reach), projection, value)
    return dense_dot(projection, projection)[1]


@jitable
def move_along(
    state: State, k: int, projection: Floats, n_moved: int, gain: float, precision: float, variance: float
) -> None:
    """w += gain·Qx and Q⁻¹ += precision·xxᵀ for the first columns, given the projection Sᵀx."""
    w = state.table[k, WEIGHTS]
    root = first_root(state)
    growth = 1.0 + precision * variance
    shrink = precision / (growth + math.sqrt(growth))
    for j in range(n_moved):
        own = state.table[k, root + j]
        direction = dense_dot(projection, own)[0]
        w[j] += gain * direction
        dense_add(projection, own, -shrink * direction)


@jitable
def _full_apply(state: State, k: int, row: Row, step: Step, score: float, variance: float) -> None:
    reach = _reach(state, k, row)
    state.registers[k].reach = reach
    # Only a view that has given up makes a dense row with no columns, and it will never use its old ones again.
    n_moved = FIRST if row.indices is None and not len(row.values) else reach
    move_along(state, k, span(state.scratch[k], 0, reach), n_moved, step.gain, step.precision, variance)


def _first_roots(state: State, outputs: slice, columns: slice) -> None:
    ledger = state.ledger[0]
    diagonal = np.arange(state.table.shape[2])[columns]
    variances = np.where(diagonal < FIRST, ledger["constant_prior"], ledger["prior"])
    state.table[outputs, first_root(state) + diagonal, diagonal] = np.sqrt(variances)


def _reaches_are_in_range(state: State) -> bool:
    reach = state.registers["reach"]
    return bool(((reach >= 0) & (reach <= FIRST + state.ledger["width"])).all())


FULL = replace(
    DIAGONAL,
    planes={"weights": 0.0},
    square="root",
    registers={"reach": 0.0},
    has_scratch=True,
    initialise=_first_roots,
    is_sound=_reaches_are_in_range,
    apply=_full_apply,
    length=_full_length,
)
"""Q is kept as a square root S, with Q = SSᵀ (Potter's form), so it stays positive semidefinite on unscaled columns."""
