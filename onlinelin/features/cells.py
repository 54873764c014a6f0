"""Random cells, which let a linear learner draw curved boundaries."""

import math
from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from onlinelin.data.inputs import Rows
from onlinelin.data.vocabulary import Vocabulary
from onlinelin.engine.batch import Batch, buffer
from onlinelin.engine.rows import Row
from onlinelin.engine.stage import NO_ROOM, Window
from onlinelin.engine.state import Floats, State
from onlinelin.engine.views import View, ViewMachine, finish
from onlinelin.errors import InputError
from onlinelin.features.view import ViewTransform
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.primitives import span, uniform_draws
from onlinelin.jit.simd import LANES, shift_in
from onlinelin.model.parameters import Seed

N_CODES = 128
N_BITS = 10
RUN = 16
"""This many codes read neighbouring columns, so that they can be compared in vectors."""
_WIDTH = N_CODES << N_BITS


class _Tables(NamedTuple):
    cuts: Floats
    ring: Floats
    """Scratch: the row, and then its start again."""


@jitable
def _extent(row: Row) -> int:
    """Return a row's length without its last zeros, since a batch may have been padded with those."""
    size = len(row.values)
    while size and row.values[size - 1] == 0.0:
        size -= 1
    return size


@jitable
def _write(state: State, row: Row, width: int, out: Window) -> int:
    cuts, ring = state.store
    used = min(state.ledger[0].n_used, len(row.values)) if _extent(row) else 0
    if used + RUN > len(ring):
        return NO_ROOM
    if not used:
        finish(out, 0, 0)
        return 0
    for k in range(used):
        ring[k] = row.values[k]
    for k in range(used, used + RUN):
        ring[k] = ring[k - used]
    for run in range(N_CODES // RUN):
        codes = span(out.indices, run * RUN, RUN)
        for lane in range(RUN):
            codes[lane] = run * RUN + lane
        for bit in range(N_BITS):
            own = cuts[run * N_BITS + bit]
            start = integer(own[RUN] * used)
            for lane in range(0, RUN, LANES):
                shift_in(span(codes, lane, LANES), span(ring, start + lane, LANES), span(own, lane, LANES))
    finish(out, N_CODES, _WIDTH)
    return 0


@jitable
def _widen(state: State, row: Row) -> None:
    """A new choice of columns gives each cell a new meaning, so it is made only when there are half as many again."""
    ledger = state.ledger[0]
    if 2 * _extent(row) >= 3 * ledger.n_used:
        ledger.n_used = _extent(row)


_CELLS = View(ledger={"n_used": 0}, is_sound=lambda state: state.ledger["n_used"][0] >= 0, write=_write, commit=_widen)


@cache
def random_cuts(seed: int) -> Floats:
    """Return, for each bit of each run, its thresholds and then where among the columns it starts, from 0 to 1."""
    cuts = uniform_draws(seed, 0, N_CODES // RUN * N_BITS * (RUN + 1)).reshape(-1, RUN + 1)
    cuts[:, :RUN] = np.vectorize(NormalDist().inv_cdf)(cuts[:, :RUN]).round(9)  # the same on every machine
    return cuts


class Cells(ViewTransform):
    """Cut the space of dense z-scores into 1,024 cells, in 128 random ways, and give the cells that a row is in.

    Each way compares ten columns with thresholds drawn from the normal law. The row that results has a norm of 1,
    and nearby rows share most of their cells. A row of zeros is in none.

    Args:
        seed: Decides the cuts.
    """

    seed: Seed = 0

    def _view(self) -> tuple[View, dict[str, float]]:
        return _CELLS, {}

    def _adapted(self, rows: Rows, machine: ViewMachine) -> Rows:
        if rows.batch.is_sparse:
            raise InputError("Cells needs dense rows; put features.Core in front of it")
        return rows

    def _tables(self, rows: Rows, machine: ViewMachine, out: Batch) -> Callable[[], _Tables]:
        return lambda: _Tables(random_cuts(self.seed), np.zeros(rows.batch.longest + RUN))

    def _room_for(self, rows: Rows, machine: ViewMachine, is_learning: bool) -> Batch:
        out = buffer(N_CODES, _WIDTH if rows.batch.width else 0, is_sparse=True)
        out.values[:] = 1.0 / math.sqrt(N_CODES)
        return out

    def _names_after(self, names: Vocabulary | None) -> Vocabulary | None:
        return None
