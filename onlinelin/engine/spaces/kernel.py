"""Weights as a sum over stored examples: f = Σ α_s K(x_s, ·). The table's columns are the store's slots."""

import math
from dataclasses import replace
from functools import cache

from onlinelin.engine.kernel.eviction import Eviction
from onlinelin.engine.kernel.store import STORE, keeper, multiply
from onlinelin.engine.rows import Row, squared_norm
from onlinelin.engine.spaces import Space
from onlinelin.engine.state import State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import Compiled, fused, jitable
from onlinelin.jit.primitives import inner

# With a tracked norm, VALUES holds f(x_s), so that ‖f‖² = Σ α_s f(x_s) can be summed afresh in O(slots).
ALPHA, VALUES = 0, 1


@jitable
def _plane_dot(state: State, k: int, plane: int, row: Row) -> float:
    return inner(state.table[k, plane], state.store.similarities, state.ledger[0].n_slots)


@jitable
def _score(state: State, k: int, row: Row) -> tuple[float, float]:
    return _plane_dot(state, k, ALPHA, row), state.store.own[0]


@jitable
def _length(state: State, k: int, row: Row, squared: float, margin: float) -> float:
    return state.store.own[1] + state.ledger[0].noise


@jitable
def _norm(state: State, k: int) -> float:
    own = state.registers[k]
    return own.norm + own.private


@jitable
def _rescale(state: State, k: int, factor: float) -> None:
    own = state.registers[k]
    for plane in range(VALUES + 1):
        for s in range(state.ledger[0].n_slots):
            state.table[k, plane, s] *= factor
    own.norm *= factor * factor
    own.private *= factor * factor


@cache
def kernel_space(value: Compiled, eviction: Eviction, tracks_norm: bool, merges: bool) -> Space:
    """`value(x·s, ‖x‖², ‖s‖², gamma, coef0)` is the kernel. With `merges`, a repeated example keeps its slot."""
    slot_of = keeper(eviction.make_room, merges)
    follow = eviction.follow

    @fused
    def prepare(state: State, row: Row) -> None:
        ledger = state.ledger[0]
        store = state.store
        gamma = ledger.gamma
        coef0 = ledger.coef0
        bias = float(ledger.constants)
        squared = squared_norm(row)
        products, itself = multiply(state, row, squared)
        for s in range(ledger.n_slots):
            store.similarities[s] = value(products[s], squared, store.norms[s], gamma, coef0) + bias
        store.own[0] = squared
        store.own[1] = value(itself, squared, squared, gamma, coef0) + bias

    @jitable
    def plane_add(state: State, k: int, plane: int, row: Row, gain: float) -> None:
        state.table[k, plane, slot_of(state, row)] += gain

    @jitable
    def add(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        plane_add(state, k, ALPHA, row, step.gain)
        follow(state, k, state.ledger[0].slot, step.gain)

    @jitable
    def add_and_track(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        own = state.registers[k]
        ledger = state.ledger[0]
        alpha = state.table[k, ALPHA]
        values = state.table[k, VALUES]
        slot = slot_of(state, row) if step.gain != 0.0 else -1
        if slot >= 0:
            values[slot] = score
        _rescale(state, k, step.keep)
        if slot >= 0:
            alpha[slot] += step.gain
            for s in range(ledger.n_slots):
                values[s] += step.gain * state.store.similarities[s]
        # Where the coefficients cancel, the sum is only as good as its rounding; the limit must see that.
        rounding = 2.0**-52 * own.radius_squared * inner(alpha, alpha, ledger.n_slots)
        own.norm = max(inner(alpha, values, ledger.n_slots), rounding)
        own.private += ledger.noise * step.gain * step.gain
        if _norm(state, k) > step.limit * step.limit:
            _rescale(state, k, step.limit / math.sqrt(_norm(state, k)))
            own.capped += 1

    plain = Space(
        planes={"alpha": 0.0, **eviction.planes},
        registers=eviction.registers,
        settings={**STORE.settings, **eviction.settings, "gamma": 0.0, "coef0": 0.0, "noise": 0.0},
        score=_score,
        apply=add,
        length=_length,
        prepare=prepare,
        is_linear=False,
        dot=_plane_dot,
        add=plane_add,
    )
    if not tracks_norm:
        return plain
    return replace(
        plain,
        planes={"alpha": 0.0, "values": 0.0},
        registers={"norm": 0.0, "private": 0.0, "capped": 0.0},
        honours=frozenset({"keep", "limit", "w_squared"}),
        apply=add_and_track,
        norm=_norm,
        dot=None,
        add=None,
    )
