"""A sparse view of a row that is free of its columns' units, for learners that expect values near 1."""

import math

import numpy as np

from onlinelin.data.inputs import Rows
from onlinelin.engine.batch import Batch, buffer
from onlinelin.engine.rows import Row, column
from onlinelin.engine.stage import NO_ROOM, Window
from onlinelin.engine.state import FIRST, State
from onlinelin.engine.views import View, ViewMachine, finish, own_column, put
from onlinelin.features.view import ViewTransform
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.primitives import bits_of

_COUNT, _SIZE = range(2)
_FARTHEST = 8.0  # times the usual size
_MOST_RARITY = 7.0  # or else one new feature, such as a new month, would blur every answer of a frozen model


@jitable
def _octaves(x: float) -> float:
    """Return log₂(1 + x), drawn as straight lines between the powers of two. A float's bits are just that."""
    return (bits_of(1.0 + x) - bits_of(1.0)) * 2.0**-52


@jitable
def _usual_size(earlier: float, count: float, size: float) -> float:
    """Return the mean with one more size. An outlier counts as 8 times the mean, and an early one soon fades."""
    held_in = min(size, _FARTHEST * earlier) if earlier else size
    return earlier + (held_in - earlier) * 3.0 / (count + 2.0)


@jitable
def _write(state: State, row: Row, width: int, out: Window) -> int:
    if len(row.values) > len(out.values):
        return NO_ROOM
    rounds = state.ledger[0].rounds + 1.0
    end = 0
    for k in range(len(row.values)):
        j = own_column(state, row, k)
        value = np.float64(row.values[k])
        count = state.table[0, _COUNT, j] + 1.0
        size = _octaves(abs(value) / _usual_size(state.table[0, _SIZE, j], count, abs(value)))
        rarity = min(_octaves(rounds / count), _MOST_RARITY)
        put(out, end, integer(column(row.indices, k)) - FIRST, math.copysign(size * rarity, value))
        end += value != 0.0
    finish(out, end, width)
    return 0


@jitable
def _commit(state: State, row: Row) -> None:
    state.ledger[0].rounds += 1.0
    for k in range(len(row.values)):
        j = column(row.indices, k)
        if row.values[k] != 0.0:
            count = state.table[0, _COUNT, j] + 1.0
            state.table[0, _COUNT, j] = count
            state.table[0, _SIZE, j] = _usual_size(state.table[0, _SIZE, j], count, abs(np.float64(row.values[k])))


_SQUASHED = View(planes={"count": 0.0, "size": 0.0}, ledger={"rounds": 0.0}, write=_write, commit=_commit)


class Squasher(ViewTransform):
    """Replace each value x by ±L(|x|/a)·min(L(t/c), 7).

    L(r) is log₂(1 + r), drawn as straight lines between the powers of two. Of the t rows so far, this one included,
    c have a non-zero in x's column. Their usual size a moves by 3/(c + 2) of the way to each new one, or to 8·a if
    that is nearer. So an outlier counts only by its logarithm, and a rare word counts for more than a common one.
    Zeros stay zero.
    """

    _is_by_column = True

    def _view(self) -> tuple[View, dict[str, float]]:
        return _SQUASHED, {}

    def _room_for(self, rows: Rows, machine: ViewMachine, is_learning: bool) -> Batch:
        return buffer(rows.batch.longest, rows.batch.width, is_sparse=True)
