"""A short dense view of a row, for learners whose cost grows with the width."""

import math
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from onlinelin.data.inputs import Rows
from onlinelin.data.vocabulary import AMOUNT, Vocabulary
from onlinelin.engine.batch import Batch, buffer
from onlinelin.engine.rows import Row, column
from onlinelin.engine.stage import NO_ROOM, Window
from onlinelin.engine.state import FIRST, State
from onlinelin.engine.views import View, ViewMachine, finish, own_column
from onlinelin.features.view import ViewTransform, marks_of
from onlinelin.jit.compiler import fused, integer, jitable
from onlinelin.model.parameters import Range

# One plane gives each feature's place, from 1; or until it has one, minus its count. The others are indexed by place.
_PLACE, _PRESENT, _MEAN, _SPREAD, _ANCHOR = range(5)
_TRIAL_ROUNDS = 200
_LEAST_ROOM = 128
_MOST_ROOM = 1024
_ROOM_PER_VALUE = 8
_ROOM_FOR_INDICATORS = 64
_RAREST = 100.0  # rows for each that has the feature
_FAR = 25.0  # in variances: a zero this far from a column's values is taken for a gap
_NO_MARKS = np.zeros(0, np.uint8)


@jitable
def _has_gaps(table: Any, place: int, rounds: float) -> bool:
    """Return whether a column is usually there, and so far from zero that its absence cannot mean zero."""
    present = table[0, _PRESENT, place]
    return (2.0 * present > rounds) & (0.0 < _FAR * table[0, _SPREAD, place] < table[0, _MEAN, place] ** 2 * present)


@fused
def _z_score(table: Any, place: int, value: float, rounds: float, is_named: bool) -> float:
    """Return a value's z-score among all the rounds, this one included. NaN stands for an absent value."""
    present = table[0, _PRESENT, place]
    mean = table[0, _MEAN, place]
    spread = table[0, _SPREAD, place]
    has_gaps = is_named & _has_gaps(table, place, rounds)
    count = present if has_gaps else rounds
    share = present / max(count, 1.0)
    spread += mean * mean * present * (1.0 - share)
    mean *= share
    filler = mean if has_gaps else 0.0
    deviation = (value if value == value else filler) - mean
    spread = spread * (count + 1.0) + count * deviation * deviation
    return count * deviation / math.sqrt(spread) if spread > 0.0 else 0.0


@jitable
def _write(state: State, row: Row, width: int, out: Window) -> int:
    ledger = state.ledger[0]
    table = state.table
    values = out.values[0]
    n_places = 0 if ledger.is_given_up else ledger.n_places
    if n_places > len(values):
        return NO_ROOM
    finish(out, n_places, n_places)
    for place in range(n_places):
        values[place] = math.nan
    for k in range(len(row.values) if n_places else 0):
        place = integer(table[0, _PLACE, own_column(state, row, k)]) - 1
        if place >= 0:
            values[np.uintp(place)] = row.values[k]
    rounds = ledger.rounds
    is_named = ledger.is_named > 0
    if ledger.is_anchored:
        for place in range(n_places):
            usual = table[0, _MEAN, place] if is_named & _has_gaps(table, place, rounds) else 0.0
            values[place] = (values[place] if values[place] == values[place] else usual) - table[0, _ANCHOR, place]
    else:
        for place in range(n_places):
            values[place] = _z_score(table, place, values[place], rounds, is_named)
    return 0


@jitable
def _consider(state: State, j: int, value: float) -> None:
    """Count a feature that has no place, and give it the next one if it is common. Too many so early is wide data."""
    ledger = state.ledger[0]
    feature = integer(j) - FIRST
    is_indicator = feature < len(state.store) and state.store[feature] != AMOUNT
    count = 1.0 - state.table[0, _PLACE, j]
    state.table[0, _PLACE, j] = -count
    if count == 1.0 and ledger.rounds < _TRIAL_ROUNDS and not is_indicator:
        ledger.n_met += 1
        ledger.is_given_up |= ledger.n_met > ledger.room
    is_common = (count - is_indicator) * _RAREST > ledger.rounds
    room = min(_ROOM_FOR_INDICATORS, ledger.most // 2) if is_indicator else ledger.room
    if is_common and ledger.n_places < room:
        state.table[0, _ANCHOR, ledger.n_places] = 0.0 if ledger.rounds else value
        ledger.n_places += 1
        state.table[0, _PLACE, j] = ledger.n_places


@jitable
def _commit(state: State, row: Row) -> None:
    ledger = state.ledger[0]
    table = state.table
    if ledger.is_given_up:
        return
    if ledger.rounds < _TRIAL_ROUNDS:
        n_values = 0
        for k in range(len(row.values)):
            n_values += row.values[k] != 0.0
        ledger.room = min(max(ledger.room, _LEAST_ROOM, _ROOM_PER_VALUE * n_values), ledger.most)
    for k in range(len(row.values)):
        j = column(row.indices, k)
        value = np.float64(row.values[k])
        if table[0, _PLACE, j] <= 0.0 and value != 0.0:
            _consider(state, j, value)
        if table[0, _PLACE, j] > 0.0 and (value != 0.0 or ledger.is_named):
            place = np.uintp(integer(table[0, _PLACE, j]) - 1)
            table[0, _PRESENT, place] += 1.0
            deviation = value - table[0, _MEAN, place]
            table[0, _MEAN, place] += deviation / table[0, _PRESENT, place]
            table[0, _SPREAD, place] += deviation * (value - table[0, _MEAN, place])
    ledger.rounds += 1.0


def _places_are_in_range(state: State) -> bool:
    ledger = state.ledger[0]
    places = state.table[0, _PLACE]
    return bool(max(places.max(), 0) <= ledger["n_places"] <= ledger["room"] <= ledger["most"])


_CORE = View(
    planes=dict.fromkeys(("place", "present", "mean", "spread", "anchor"), 0.0),
    ledger={"rounds": 0.0, "n_places": 0, "n_met": 0, "room": 0, "is_given_up": 0},
    settings={"most": 0, "is_anchored": 0, "is_named": 0},
    least_width=_MOST_ROOM,
    is_sound=_places_are_in_range,
    write=_write,
    commit=_commit,
)


class Core(ViewTransform):
    """The common features, as a dense row of running z-scores, for learners that cannot afford a wide one.

    Args:
        most: How many features it has room for, up to 1,024. Past 128, the room is also at most eight times the
            non-zeros of the fullest early row.
        anchored: Give each value's distance from the first row's, in place of its z-score.

    If the first 200 rows overflow the room, the data is wide, and every row is empty from then on. A table's
    categories and words never cause that, and get none of the places past the 64th.

    A feature gets a place once it has been non-zero in one row of 100, and a category only when it has come twice.
    So ids and stray keys take none. An absent feature is zero. But if it is named, usually there, and five deviations
    from zero, it is a gap, and counts as its mean.
    """

    most: Annotated[int, Range(at_least=1, at_most=_MOST_ROOM)] = _LEAST_ROOM
    anchored: bool = False

    _is_by_column = False

    def _view(self) -> tuple[View, dict[str, float]]:
        return _CORE, {"most": self.most, "is_anchored": self.anchored, "is_named": bool(self._columns.is_named)}

    def _tables(self, rows: Rows, machine: ViewMachine) -> Callable[[], Any]:
        return marks_of(rows, machine, otherwise=_NO_MARKS)

    def _room_for(self, rows: Rows, machine: ViewMachine, is_learning: bool) -> Batch:
        width = machine["n_places"]
        if is_learning:
            width = min(max(rows.batch.width, width), self.most)
        return buffer(self.most, 0 if machine["is_given_up"] else width, is_sparse=False)

    def _names_after(self, names: Vocabulary | None) -> Vocabulary | None:
        return None
