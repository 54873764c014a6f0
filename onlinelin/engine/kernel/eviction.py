"""How a kernel learner with a budget makes room for one more example."""

from dataclasses import dataclass

import numpy as np

from onlinelin.engine.kernel.store import EVICTED, evict
from onlinelin.engine.state import Part, State
from onlinelin.jit.compiler import Compiled, integer, jitable
from onlinelin.jit.primitives import scramble


@dataclass(frozen=True, eq=False, kw_only=True)
class Eviction(Part):
    make_room: Compiled
    """(state): called before a new example is stored."""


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


AT_RANDOM = Eviction(settings={"budget": 0, "seed": 0}, make_room=_evict_at_random)
"""A budget of 0 is none."""
