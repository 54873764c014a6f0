"""Plain weight vectors, with a lazy scale for rules that shrink them."""

import math
from functools import cache
from typing import Any

from onlinelin.engine.rows import Row, add, dot, over_row
from onlinelin.engine.spaces import Space, no_norm
from onlinelin.engine.state import FIRST, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import Compiled, jitable


@jitable
def plane_dot(state: State, k: int, plane: int, row: Row) -> float:
    return dot(row, state.table[k, plane])[0]


@jitable
def plane_add(state: State, k: int, plane: int, row: Row, gain: float) -> None:
    add(row, state.table[k, plane], gain)


@jitable
def plain_score(state: State, k: int, row: Row) -> tuple[float, float]:
    return dot(row, state.table[k, 0])


@jitable
def _add(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
    add(row, state.table[k, 0], step.gain)


PLAIN = Space(plain_score, _add, dot=plane_dot, add=plane_add)


@jitable
def _scaled_score(state: State, k: int, row: Row) -> tuple[float, float]:
    score, squared = dot(row, state.table[k, 0])
    return state.registers[k].scale * score, squared


PRODUCTS = (plain_score, _scaled_score)
"""The scores that are `scale` times the row's product with plane 0."""


@jitable
def tracked_norm(state: State, k: int) -> float:
    own = state.registers[k]
    return own.scale * own.scale * (own.norm + own.private)


@jitable
def cap(own: Any, norm: float, limit: float) -> None:
    """Scale weights of this squared norm down to the limit."""
    if norm > limit * limit:
        own.scale *= limit / math.sqrt(norm)
        own.capped += 1


@jitable
def _fold(state: State, k: int) -> None:
    """Move the scale into the table, and sum the norm afresh, in an order that growth cannot change."""
    own, w = state.registers[k], state.table[k, 0]
    scale, norm = own.scale, 0.0
    for j in range(FIRST + state.ledger[0].width):
        if w[j] != 0.0:
            w[j] *= scale
            norm += w[j] * w[j]
    own.norm = own.peak = norm
    own.private *= scale * scale
    own.scale = 1.0


def _scaled(move: Compiled, tracks_norm: bool, planes: int) -> Space:
    @jitable
    def apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        own = state.registers[k]
        own.scale *= step.keep
        if not 1e-30 <= abs(own.scale) <= 1e30:
            _fold(state, k)
        gain = step.gain / own.scale
        if gain != 0.0:
            move(row, state.table[k], gain, step.precision)
        if tracks_norm:
            noise = state.ledger[0].noise
            own.norm += gain * (2.0 * step.keep * score / own.scale + gain * (x_squared - noise))
            own.private += noise * gain * gain
            own.peak = max(own.peak, own.norm)
            # A running norm far under its peak has lost its digits to cancellation.
            if own.norm < 1e-4 * own.peak:
                _fold(state, k)
            cap(own, tracked_norm(state, k), step.limit)

    return Space(_scaled_score, apply, norm=tracked_norm if tracks_norm else no_norm, planes=planes)


@jitable
def _move(row: Row, planes: Any, gain: float, precision: float) -> None:
    add(row, planes[0], gain)


@cache
def scaled(tracks_norm: bool) -> Space:
    """w = scale·v, so that shrinking w costs O(1); ‖w‖² is a running value if the rule needs it."""
    return _scaled(_move, tracks_norm, planes=1)


@over_row
def _adapt(j: int, value: float, args: Any) -> tuple[float, float]:
    w, history, gain, precision = args
    total = history[j] + precision * value * value
    history[j] = total
    w[j] += gain * value / math.sqrt(total) if total > 0.0 else 0.0
    return 0.0, 0.0


@jitable
def _move_adaptively(row: Row, planes: Any, gain: float, precision: float) -> None:
    _adapt(row, (planes[0], planes[1], gain, precision))


ADAGRAD = _scaled(_move_adaptively, tracks_norm=False, planes=2)
