"""Nesterov's two sequences of weights, at a cost of O(non-zeros) a round.

The leading one is v, and the other is w = v + s·r. A round's gradient is taken at ξ, which is w moved towards v.
"""

import math
from typing import Any

from onlinelin.engine.observers import Observer
from onlinelin.engine.rows import Row, add, dot
from onlinelin.engine.spaces import Space
from onlinelin.engine.state import Floats, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import jitable

_LEADING, _LAG = 0, 1


@jitable
def _next(state: State, k: int) -> tuple[float, float]:
    """Return this round's κ and s."""
    own = state.registers[k]
    least = 1.0 / state.ledger[0].rho
    kappa = 0.5 * (least + math.sqrt(least * least + 4.0 * own.kappa * own.kappa))
    return kappa, own.s * (1.0 - least / kappa) if own.kappa else 1.0


@jitable
def _score_between(state: State, k: int, row: Row) -> tuple[float, float]:
    leading, squared = dot(row, state.table[k, _LEADING])
    return leading + _next(state, k)[1] * dot(row, state.table[k, _LAG])[0], squared


@jitable
def _apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
    own = state.registers[k]
    own.kappa, own.s = _next(state, k)
    if step.gain != 0.0:
        add(row, state.table[k, _LEADING], own.kappa * step.gain)
        add(row, state.table[k, _LAG], (1.0 - own.kappa) * step.gain / own.s)


MOMENTUM = Space(
    planes={"leading": 0.0, "lag": 0.0},
    registers={"kappa": 0.0, "s": 1.0},
    settings={"rho": 1.0},
    score=_score_between,
    apply=_apply,
    follows_every_row=True,
)


@jitable
def _score_behind(state: State, k: int, row: Row, score: float, x_squared: float) -> float:
    return score + (state.registers[k].s - _next(state, k)[1]) * dot(row, state.table[k, _LAG])[0]


def _weights_behind(planes: Floats, own: Any) -> Floats:
    return planes[_LEADING] + own["s"] * planes[_LAG]


_BEHIND = Observer(score=_score_behind, weights=_weights_behind)


def behind(space: Space) -> Observer:
    """Users see w, which the theorem is about."""
    return _BEHIND
