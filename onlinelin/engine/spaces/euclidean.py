"""Plain weight vectors, with a lazy scale for rules that shrink them."""

import math
from dataclasses import replace
from typing import Any

from onlinelin.engine.rows import Row, add, dot
from onlinelin.engine.spaces import Space
from onlinelin.engine.state import FIRST, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import jitable


@jitable
def _plane_dot(state: State, k: int, plane: int, row: Row) -> float:
    return dot(row, state.table[k, plane])[0]


@jitable
def _plane_add(state: State, k: int, plane: int, row: Row, gain: float) -> None:
    add(row, state.table[k, plane], gain)


@jitable
def plain_score(state: State, k: int, row: Row) -> tuple[float, float]:
    return dot(row, state.table[k, 0])


@jitable
def no_scale(state: State, k: int) -> float:
    return 1.0


@jitable
def _add(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
    add(row, state.table[k, 0], step.gain)


PLAIN = Space(planes={"weights": 0.0}, score=plain_score, apply=_add, scale=no_scale, dot=_plane_dot, add=_plane_add)


@jitable
def _scale(state: State, k: int) -> float:
    return state.registers[k].scale


@jitable
def _scaled_score(state: State, k: int, row: Row) -> tuple[float, float]:
    score, squared = dot(row, state.table[k, 0])
    return state.registers[k].scale * score, squared


@jitable
def _fold(state: State, k: int) -> float:
    """Move the scale into the table, and return the squared norm, summed in an order that growth cannot change."""
    w = state.table[k, 0]
    scale = state.registers[k].scale
    norm = 0.0
    for j in range(FIRST + state.ledger[0].width):
        if w[j] != 0.0:
            w[j] *= scale
            norm += w[j] * w[j]
    state.registers[k].scale = 1.0
    return norm


@jitable
def _is_extreme(scale: float) -> bool:
    return not 1e-30 <= abs(scale) <= 1e30


@jitable
def shrink(state: State, k: int, keep: float) -> None:
    own = state.registers[k]
    own.scale *= keep
    if _is_extreme(own.scale):
        _fold(state, k)


@jitable
def _shrink_and_add(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
    shrink(state, k, step.keep)
    if step.gain != 0.0:
        add(row, state.table[k, 0], step.gain / state.registers[k].scale)


SCALED = Space(
    planes={"weights": 0.0},
    registers={"scale": 1.0},
    honours=frozenset({"keep"}),
    score=_scaled_score,
    apply=_shrink_and_add,
    scale=_scale,
    weights=lambda planes, own: planes[0] * own["scale"],
)
"""w = scale·v, so that shrinking w costs O(1)."""


@jitable
def noisy_length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    return squared + state.ledger[0].noise


@jitable
def _tracked_norm(state: State, k: int) -> float:
    own = state.registers[k]
    return own.scale * own.scale * (own.norm + own.private)


@jitable
def cap(own: Any, norm: float, limit: float) -> None:
    """Scale weights of this squared norm down to the limit."""
    if norm > limit * limit:
        own.scale *= limit / math.sqrt(norm)
        own.capped += 1


@jitable
def _fold_norm(state: State, k: int) -> None:
    own = state.registers[k]
    own.private *= own.scale * own.scale
    own.norm = own.peak = _fold(state, k)


@jitable
def _add_and_track(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
    own = state.registers[k]
    own.scale *= step.keep
    if _is_extreme(own.scale):
        _fold_norm(state, k)
    gain = step.gain / own.scale
    if gain != 0.0:
        add(row, state.table[k, 0], gain)
    noise = state.ledger[0].noise
    own.norm += gain * (2.0 * step.keep * score / own.scale + gain * (x_squared - noise))
    own.private += noise * gain * gain
    own.peak = max(own.peak, own.norm)
    if own.norm < 1e-4 * own.peak:  # it has lost its digits to cancellation
        _fold_norm(state, k)
    cap(own, _tracked_norm(state, k), step.limit)


NORMED = replace(
    SCALED,
    registers={
        "scale": 1.0,
        "norm": 0.0,  # ‖v‖²
        "peak": 0.0,  # the largest `norm` since it was last summed afresh
        "private": 0.0,  # what each round's own feature √noise has added to it
        "capped": 0.0,  # how often a limit has acted
    },
    settings={"noise": 0.0},
    honours=frozenset({"keep", "limit", "w_squared"}),
    apply=_add_and_track,
    length=noisy_length,
    norm=_tracked_norm,
)
"""The same, with ‖w‖² as a running value."""


def simplest_for(needs: frozenset[str]) -> Space:
    """Return the fastest of these spaces that honours the fields needed, or else the one that honours most."""
    return next((space for space in (PLAIN, SCALED) if needs <= space.honours), NORMED)
