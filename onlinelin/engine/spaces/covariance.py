"""Weights with a covariance Q, which starts as the identity: a step moves along Qx and shrinks Q."""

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
from onlinelin.jit.primitives import accumulate, inner

WEIGHTS, VARIANCES = 0, 1
ROOT = 1  # row j of the square root is plane ROOT + j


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
    return 0.0 if margin > state.ledger[0].passive_above else _variance(row, state.table[k, VARIANCES])[0]


@jitable
def _diagonal_apply(state: State, k: int, row: Row, step: Step, score: float, variance: float) -> None:
    planes = state.table[k]
    damping = 1.0 / (1.0 + step.precision * variance)
    _shrink(row, (planes[WEIGHTS], planes[VARIANCES], step.gain, step.precision, variance, damping))


DIAGONAL = Space(
    planes={"weights": 0.0, "variances": 1.0},
    settings={"passive_above": math.inf},  # xᵀQx is costly, and is not computed for a larger margin
    honours=frozenset({"precision"}),
    score=plain_score,
    apply=_diagonal_apply,
    length=_diagonal_length,
    scale=no_scale,
    is_second_order=True,
)


@jitable
def _reach(state: State, k: int, row: Row) -> int:
    """Return the column past which S is still the identity. Unlike the width, it does not depend on batching."""
    reach = max(int(state.registers[k].reach), FIRST)
    for position in range(len(row.values)):
        reach = max(reach, integer(entry(row, position)[0]) + 1)
    return reach


@jitable
def _full_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    """Return xᵀQx, and leave Sᵀx in the scratch space."""
    if margin > state.ledger[0].passive_above:
        return 0.0
    reach = _reach(state, k, row)
    projection = state.scratch[k]
    for j in range(reach):
        projection[j] = 0.0
    for position in range(-row.constants, len(row.values)):
        j, value = entry(row, position)
        if value != 0.0:
            accumulate(projection, value, state.table[k, ROOT + integer(j)], reach)
    return inner(projection, projection, reach)


@jitable
def _full_apply(state: State, k: int, row: Row, step: Step, score: float, variance: float) -> None:
    reach = _reach(state, k, row)
    state.registers[k].reach = reach
    w = state.table[k, WEIGHTS]
    projection = state.scratch[k]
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


def _reaches_are_in_range(state: State) -> bool:
    reach = state.registers["reach"]
    return bool(((reach >= 0) & (reach <= FIRST + state.ledger["width"])).all())


FULL = replace(
    DIAGONAL,
    planes={"weights": 0.0},
    square="root",
    registers={"reach": 0.0},
    has_scratch=True,
    initialise=_identity,
    is_sound=_reaches_are_in_range,
    apply=_full_apply,
    length=_full_length,
)
"""Q is kept as a square root S, with Q = SSᵀ (Potter's form), so it stays positive semidefinite on unscaled columns."""
