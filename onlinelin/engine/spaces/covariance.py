"""Weights with a covariance Q, which starts as the identity: a step moves along Qx and shrinks Q."""

import math
from typing import Any

import numpy as np

from onlinelin.engine.rows import Row, entry, over_row
from onlinelin.engine.spaces import Space
from onlinelin.engine.spaces.euclidean import plain_score
from onlinelin.engine.state import FIRST, Floats, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.primitives import accumulate, inner


@over_row
def _variance(j: int, value: float, variances: Floats) -> tuple[float, float]:
    return variances[j] * value * value, 0.0


@over_row
def _shrink(j: int, value: float, args: Any) -> tuple[float, float]:
    w, variances, gain, precision, total, damping = args
    direction = variances[j] * value
    w[j] += gain * direction
    # The diagonal of Q − β·Qx(Qx)ᵀ, in a form that rounding cannot take to zero or below.
    others = total - direction * value
    variances[j] *= (1.0 + precision * (others if others > 0.0 else 0.0)) * damping if value != 0.0 else 1.0
    return 0.0, 0.0


@jitable
def _diagonal_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    return 0.0 if margin > state.ledger[0].passive_above else _variance(row, state.table[k, 1])[0]


@jitable
def _diagonal_apply(state: State, k: int, row: Row, step: Step, score: float, variance: float) -> None:
    damping = 1.0 / (1.0 + step.precision * variance)
    _shrink(row, (state.table[k, 0], state.table[k, 1], step.gain, step.precision, variance, damping))


def _unit_variances(state: State, outputs: slice, columns: slice) -> None:
    state.table[outputs, 1, columns] = 1.0


DIAGONAL = Space(
    plain_score, _diagonal_apply, _diagonal_length, planes=2, is_second_order=True, initialise=_unit_variances
)

# A full Q is kept as a square root S, with Q = SSᵀ (Potter's form), so it stays positive semidefinite on
# unscaled columns. Plane PROJECTION is scratch space for Sᵀx, and row j of S is plane ROOT + j.
PROJECTION, ROOT = 1, 2


@jitable
def _reach(state: State, k: int, row: Row) -> int:
    """Past this column S is still the identity. Unlike the width, it does not depend on batching."""
    reach = max(int(state.registers[k].reach), FIRST)
    for position in range(len(row.values)):
        reach = max(reach, integer(entry(row, position)[0]) + 1)
    return reach


@jitable
def _full_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    if margin > state.ledger[0].passive_above:
        return 0.0
    reach, projection = _reach(state, k, row), state.table[k, PROJECTION]
    for j in range(reach):
        projection[j] = 0.0
    for position in range(-row.constants, len(row.values)):
        j, value = entry(row, position)
        if value != 0.0:
            accumulate(projection, value, state.table[k, ROOT + integer(j)], reach)
    return inner(projection, projection, reach)


@jitable
def _full_apply(state: State, k: int, row: Row, step: Step, score: float, variance: float) -> None:
    reach, w, projection = _reach(state, k, row), state.table[k, 0], state.table[k, PROJECTION]
    state.registers[k].reach = reach
    growth = 1.0 + step.precision * variance
    shrink = step.precision / (growth + math.sqrt(growth))
    for j in range(reach):
        root = state.table[k, ROOT + j]
        direction = inner(root, projection, reach)
        if direction != 0.0:
            w[j] += step.gain * direction
            accumulate(root, -shrink * direction, projection, reach)


def _identity(state: State, outputs: slice, columns: slice) -> None:
    diagonal = np.arange(state.table.shape[2])[columns]
    state.table[outputs, ROOT + diagonal, diagonal] = 1.0


FULL = Space(plain_score, _full_apply, _full_length, planes=0, is_second_order=True, initialise=_identity)
