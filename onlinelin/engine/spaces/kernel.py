"""Weights as a sum over stored examples: f = Σ α_s K(x_s, ·). The table's columns are the store's slots."""

import math
from functools import cache

from onlinelin.engine.kernel.store import keep_example, multiply
from onlinelin.engine.rows import Row, squared_norm
from onlinelin.engine.spaces import Space, no_norm
from onlinelin.engine.state import State
from onlinelin.engine.step import Step
from onlinelin.jit.compiler import Compiled, fused, jitable
from onlinelin.jit.primitives import inner

# With a tracked norm, this plane holds f(x_s), so that ‖f‖² = Σ α_s f(x_s) can be summed afresh in O(slots).
VALUES = 1


@jitable
def _plane_dot(state: State, k: int, plane: int, row: Row) -> float:
    return inner(state.table[k, plane], state.store.similarities, state.ledger[0].n_slots)


@jitable
def _score(state: State, k: int, row: Row) -> tuple[float, float]:
    return _plane_dot(state, k, 0, row), state.store.own[0]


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
def kernel_space(value: Compiled, tracks_norm: bool, merges: bool) -> Space:
    """`value(x·s, ‖x‖², ‖s‖², gamma, coef0)` is the kernel. With `merges`, a repeated example keeps its slot."""

    @fused
    def prepare(state: State, row: Row) -> None:
        ledger, store = state.ledger[0], state.store
        similarities, norms = store.similarities, store.norms
        gamma, coef0, bias = ledger.gamma, ledger.coef0, float(ledger.constants)
        squared = squared_norm(row)
        products, itself = multiply(state, row, squared)
        for s in range(ledger.n_slots):
            similarities[s] = value(products[s], squared, norms[s], gamma, coef0) + bias
        store.own[0] = squared
        store.own[1] = value(itself, squared, squared, gamma, coef0) + bias

    @jitable
    def plane_add(state: State, k: int, plane: int, row: Row, gain: float) -> None:
        state.table[k, plane, keep_example(state, row, merges)] += gain

    @jitable
    def add(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        if step.gain != 0.0:
            plane_add(state, k, 0, row, step.gain)

    @jitable
    def add_and_track(state: State, k: int, row: Row, step: Step, score: float, x_squared: float) -> None:
        own, ledger = state.registers[k], state.ledger[0]
        alpha, values, similarities = state.table[k, 0], state.table[k, VALUES], state.store.similarities
        slot = keep_example(state, row, merges)
        values[slot] = score
        _rescale(state, k, step.keep)
        alpha[slot] += step.gain
        for s in range(ledger.n_slots):
            values[s] += step.gain * similarities[s]
        # Where the coefficients cancel, the sum is only as good as its rounding; the limit must see that.
        rounding = 2.0**-52 * own.radius_squared * inner(alpha, alpha, ledger.n_slots)
        own.norm = max(inner(alpha, values, ledger.n_slots), rounding)
        own.private += ledger.noise * step.gain * step.gain
        if _norm(state, k) > step.limit * step.limit:
            _rescale(state, k, step.limit / math.sqrt(_norm(state, k)))
            own.capped += 1

    if tracks_norm:
        return Space(_score, add_and_track, _length, _norm, prepare, planes=2)
    return Space(_score, add, _length, no_norm, prepare, _plane_dot, plane_add)
