"""A short dense view of a row, for learners whose cost grows with the width."""

import math
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from onlinelin.data.inputs import Rows
from onlinelin.data.marks import AMOUNT, KIND, NO_MARKS
from onlinelin.data.vocabulary import Vocabulary
from onlinelin.engine.batch import Batch, buffer
from onlinelin.engine.rows import Row, column
from onlinelin.engine.stage import NO_ROOM, Window
from onlinelin.engine.state import FIRST, State
from onlinelin.engine.views import View, ViewMachine, finish, own_column
from onlinelin.features.view import ViewTransform, marks_of
from onlinelin.jit.compiler import fused, integer, jitable
from onlinelin.model.parameters import Range

# One plane gives each feature's place, from 1; or until it has one, minus its count. The others are indexed by place.
_PLACE, _PRESENT, _MEAN, _SPREAD, _ANCHOR, _REACH = range(6)
_TRIAL_ROUNDS = 200
_LEAST_ROOM = 128
_MOST_ROOM = 1024
_ROOM_PER_VALUE = 8
_ROOM_FOR_INDICATORS = 64
_RAREST = 100.0  # rows for each that has the feature
_FAR = 25.0  # in variances: a zero this far from a column's values is taken for a gap
_FARTHEST = 4.0  # times the largest deviation so far
_FEWEST_HELD_IN = 4.0  # values, before which none is an outlier


@jitable
def _has_gaps(table: Any, place: int, rounds: float) -> bool:
    """Return whether a column is usually there, and so far from zero that its absence cannot mean zero."""
    present = table[0, _PRESENT, place]
    return (2.0 * present > rounds) & (0.0 < _FAR * table[0, _SPREAD, place] < table[0, _MEAN, place] ** 2 * present)


@jitable
def _held_in(table: Any, place: Any, value: float) -> float:
    """Return a value, drawn in if it is an outlier. Zero never is one, and NaN stays."""
    mean = table[0, _MEAN, place]
    farthest = _FARTHEST * (table[0, _REACH, place] or abs(mean))
    is_outlier = (abs(value - mean) > farthest) & (table[0, _PRESENT, place] >= _FEWEST_HELD_IN) & (value != 0.0)
    return mean + math.copysign(farthest, value - mean) if is_outlier else value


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
    for place in range(n_places):
        values[place] = _held_in(table, place, values[place])
    if ledger.is_anchored:
        for place in range(n_places):
            usual = table[0, _MEAN, place] if is_named & _has_gaps(table, place, rounds) else 0.0
            values[place] = (values[place] if values[place] == values[place] else usual) - table[0, _ANCHOR, place]
    else:
        for place in range(n_places):
            values[place] = _z_score(table, place, values[place], rounds, is_named)
    return 0


@jitable
def _mark(state: State, j: int) -> int:
    feature = integer(j) - FIRST
    return state.store[feature] if feature < len(state.store) else AMOUNT


@jitable
def _is_due(state: State, j: int) -> bool:
    """Return whether a feature has no place yet, is common, and would find room."""
    ledger = state.ledger[0]
    is_indicator = _mark(state, j) & KIND != AMOUNT
    room = min(_ROOM_FOR_INDICATORS, ledger.most // 2) if is_indicator else ledger.room
    return ledger.n_places < room and (-state.table[0, _PLACE, j] - is_indicator) * _RAREST > ledger.rounds


@jitable
def _count_placeless(state: State, row: Row) -> bool:
    """Count the features that have no place, and return whether any is due one. Too many so early is wide data."""
    ledger = state.ledger[0]
    is_any_due = False
    for k in range(len(row.values)):
        j = column(row.indices, k)
        if state.table[0, _PLACE, j] <= 0.0 and row.values[k] != 0.0:
            if state.table[0, _PLACE, j] == 0.0 and ledger.rounds < _TRIAL_ROUNDS:
                ledger.n_met += _mark(state, j) & KIND == AMOUNT
            state.table[0, _PLACE, j] -= 1.0
            is_any_due |= _is_due(state, j)
    ledger.is_given_up = ledger.n_met > ledger.room
    return is_any_due and not ledger.is_given_up


@jitable
def _admit_one(state: State, row: Row) -> bool:
    """Give a place to the due feature whose name has the least hash, so that the order of keys has no effect."""
    ledger = state.ledger[0]
    chosen = -1
    least = 2**32
    for k in range(len(row.values)):
        j = column(row.indices, k)
        if row.values[k] != 0.0 and _mark(state, j) >> 2 < least and _is_due(state, j):
            chosen = k
            least = _mark(state, j) >> 2
    if chosen >= 0:
        state.table[0, _ANCHOR, ledger.n_places] = 0.0 if ledger.rounds else row.values[chosen]
        ledger.n_places += 1
        state.table[0, _PLACE, column(row.indices, chosen)] = ledger.n_places
    return chosen >= 0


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
    is_any_due = _count_placeless(state, row)
    while is_any_due:
        is_any_due = _admit_one(state, row)
    for k in range(len(row.values)):
        j = column(row.indices, k)
        if table[0, _PLACE, j] > 0.0 and (row.values[k] != 0.0 or ledger.is_named):
            place = np.uintp(integer(table[0, _PLACE, j]) - 1)
            value = _held_in(table, place, np.float64(row.values[k]))
            deviation = value - table[0, _MEAN, place]
            if table[0, _PRESENT, place]:
                table[0, _REACH, place] = max(table[0, _REACH, place], abs(deviation))
            table[0, _PRESENT, place] += 1.0
            table[0, _MEAN, place] += deviation / table[0, _PRESENT, place]
            table[0, _SPREAD, place] += deviation * (value - table[0, _MEAN, place])
    ledger.rounds += 1.0


def _places_are_in_range(state: State) -> bool:
    ledger = state.ledger[0]
    places = state.table[0, _PLACE]
    return bool(max(places.max(), 0) <= ledger["n_places"] <= ledger["room"] <= ledger["most"])


_CORE = View(
    planes=dict.fromkeys(("place", "present", "mean", "spread", "anchor", "reach"), 0.0),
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
    from zero, it is a gap, and counts as its mean. From a feature's fifth value on, an outlier is drawn in to four
    times the largest deviation so far. The order of a row's names has no effect on the places.
    """

    most: Annotated[int, Range(at_least=1, at_most=_MOST_ROOM)] = _LEAST_ROOM
    anchored: bool = False

    _is_by_column = False

    def _view(self) -> tuple[View, dict[str, float]]:
        return _CORE, {"most": self.most, "is_anchored": self.anchored, "is_named": bool(self._columns.is_named)}

    def _tables(self, rows: Rows, machine: ViewMachine, out: Batch) -> Callable[[], Any]:
        return marks_of(rows, machine, otherwise=NO_MARKS)

    def _room_for(self, rows: Rows, machine: ViewMachine, is_learning: bool) -> Batch:
        width = machine["n_places"]
        if is_learning:
            width = min(max(rows.batch.width, width), self.most)
        return buffer(self.most, 0 if machine["is_given_up"] else width, is_sparse=False)

    def _names_after(self, names: Vocabulary | None) -> Vocabulary | None:
        return None
