"""A kernel space that stores an example only if it is far from the span of those already stored.

With the stored examples' Gram matrix LLᵀ, the rows of L⁻¹ are an orthonormal basis of that span. A new example adds
one row, and changes none.
"""

import math
from dataclasses import replace
from functools import cache

from onlinelin.engine.kernel.eviction import NEVER
from onlinelin.engine.kernel.store import keeper
from onlinelin.engine.rows import Row
from onlinelin.engine.spaces import Space
from onlinelin.engine.spaces.kernel import ALPHA
from onlinelin.engine.state import Floats, State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import jitable
from onlinelin.jit.primitives import accumulate, inner

_BASIS = 1
_ROUNDING = 1e-10  # of K(x, x): a squared distance under this is none

_slot_of = keeper(NEVER.make_room, merges=False)


@jitable
def _project(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    """Return K(x, x), and leave x's coordinates in the scratch space, unless the margin is too large to matter."""
    n_slots = state.ledger[0].n_slots
    if margin <= state.ledger[0].passive_above:
        for s in range(n_slots):
            state.scratch[k, s] = inner(state.table[0, _BASIS + s], state.store.similarities, s + 1)
        state.scratch[k, n_slots] = 0.0  # another output may store x before this one has its turn
    return state.store.own[1]


@jitable
def _squared_distance(state: State, k: int) -> float:
    itself = state.store.own[1]
    distance = itself - inner(state.scratch[k], state.scratch[k], state.ledger[0].n_slots)
    return distance if distance > _ROUNDING * itself else 0.0


@jitable
def _add_projection(state: State, k: int, target: Floats, gain: float, n_slots: int) -> None:
    for s in range(n_slots):
        accumulate(target, gain * state.scratch[k, s], state.table[0, _BASIS + s], s + 1)


@jitable
def _apply(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
    ledger = state.ledger[0]
    is_mistake = step.gain * score <= 0.0
    is_stored = ledger.slot_round == ledger.n_seen + 1
    distance = math.sqrt(_squared_distance(state, k))
    if is_mistake and not is_stored and distance > ledger.tolerance and not 0 < ledger.budget <= ledger.n_slots:
        slot = _slot_of(state, row)
        _add_projection(state, k, state.table[0, _BASIS + slot], -1.0 / distance, slot)
        state.table[0, _BASIS + slot, slot] = 1.0 / distance
        is_stored = True
    if is_mistake and is_stored:
        state.table[k, ALPHA, ledger.slot] += step.gain
    else:
        _add_projection(state, k, state.table[k, ALPHA], step.gain, ledger.n_slots)


@cache
def projecting(kernel: Space) -> Space:
    return replace(
        kernel,
        square="basis",
        settings={**kernel.settings, "tolerance": 0.0, "passive_above": 0.0},
        has_scratch=True,
        length=_project,
        residual=_squared_distance,
        apply=_apply,
        dot=None,
        add=None,
    )
