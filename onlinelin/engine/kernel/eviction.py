"""How a kernel learner with a budget makes room for one more example."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from onlinelin.engine.kernel.store import EVICTED, evict
from onlinelin.engine.state import Part, State
from onlinelin.jit.compiler import Compiled, integer, jitable
from onlinelin.jit.primitives import accumulate, scramble

_ALPHA, _LATER = 0, 1
_MOST_HARM = 15 / 32


@jitable
def _make_no_room(state: State) -> None:
    pass


@jitable
def _ignore_step(state: State, k: int, slot: int, gain: float) -> None:
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class Eviction(Part):
    make_room: Compiled = _make_no_room
    """(state): called before a new example is stored."""
    follow: Compiled = _ignore_step
    """(state, k, slot, gain): called after a step has been added to a slot."""
    settings: Mapping[str, float] = field(default_factory=lambda: {"budget": 0, "seed": 0})
    """A budget of 0 is none."""


NEVER = Eviction()


@jitable
def _evict_at_random(state: State) -> None:
    ledger = state.ledger[0]
    if not 0 < ledger.budget <= ledger.n_live:
        return
    draw = scramble(scramble(ledger.seed) + np.uint64(ledger.n_rounds))
    to_skip = integer(draw % np.uint64(ledger.n_live))
    slot = -1
    while to_skip >= 0:
        slot += 1
        to_skip -= state.store.fingerprints[slot] != EVICTED
    evict(state, slot)


AT_RANDOM = Eviction(make_room=_evict_at_random)


@jitable
def _soften(state: State, k: int, oldest: int, n_mistakes: float) -> None:
    """Shrink output k's function by the Forgetron's φ, and count the harm of then losing its oldest example."""
    own = state.registers[k]
    alpha = state.table[k, _ALPHA, oldest]
    size = abs(alpha)
    curve = alpha * alpha - 2.0 * alpha * state.table[k, _LATER, oldest] / max(own.radius_squared, 1.0)
    allowed = _MOST_HARM * n_mistakes - own.harm
    keep = 1.0
    if size > 0.0 and curve + 2.0 * size > allowed:
        keep = max(allowed, 0.0) / (size + math.sqrt(max(size * size + curve * allowed, 0.0)))
        for plane in (_ALPHA, _LATER):
            for s in range(oldest, state.ledger[0].n_slots):
                state.table[k, plane, s] *= keep
    own.harm += (curve * keep + 2.0 * size) * keep


@jitable
def _forget_oldest(state: State, k: int, slot: int, gain: float) -> None:
    """The plane "later" has f(x_s) over s and the examples after it, which for the oldest is all of f."""
    ledger = state.ledger[0]
    accumulate(state.table[k, _LATER], gain, state.store.similarities, ledger.n_slots)
    if ledger.n_live > ledger.budget:
        oldest = ledger.n_slots - ledger.n_live
        for output in range(len(state.registers)):
            _soften(state, output, oldest, state.registers[output].updates + (output == k))
        evict(state, oldest)


OLDEST = Eviction(planes={"later": 0.0}, registers={"harm": 0.0}, follow=_forget_oldest)
