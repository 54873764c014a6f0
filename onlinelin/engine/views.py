"""A view is a compiled transform. It rewrites each row into a buffer, for the stages that follow it in a pass."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from onlinelin.engine.batch import Batch
from onlinelin.engine.chain import WORK_AT_ONCE
from onlinelin.engine.memory import Memory
from onlinelin.engine.rows import Row, column, is_canonical, is_dense, is_finite, row_at, squared_norm
from onlinelin.engine.stage import (
    BAD_INDICES,
    BAD_VALUE,
    DIVERGED,
    NO_ROOM,
    WIDTH,
    Lesson,
    Program,
    Window,
    at_most,
    hand_on,
    program,
    refuse,
)
from onlinelin.engine.state import FIRST, Floats, Part, State
from onlinelin.jit.compiler import Compiled, by_type, integer, jitable
from onlinelin.jit.primitives import span, use_widest_vectors
from onlinelin.jit.unpacking import Form, form_of


@jitable
def _learn_nothing(state: State, row: Row) -> None:
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class View(Part):
    write: Compiled
    """(state, row, width, out) -> a cause of refusal or 0. It fills `out`, and changes only scratch space."""
    commit: Compiled = _learn_nothing
    """(state, row): learn from a row that all later stages have accepted."""


@by_type
def put(out: Any, position: Any, feature: Any, value: Any) -> Any:
    """Write an entry of a buffer. In a dense one its position is its feature."""

    def dense(out: Window, position: int, feature: int, value: float) -> None:
        out.values[0, np.uintp(position)] = value

    def sparse(out: Window, position: int, feature: int, value: float) -> None:
        out.values[np.uintp(position)] = value
        out.indices[np.uintp(position)] = feature

    return dense if is_dense(out) else sparse


@by_type
def finish(out: Any, n_entries: Any, width: Any) -> Any:
    def dense(out: Window, n_entries: int, width: int) -> None:
        out.extent[WIDTH] = width

    def sparse(out: Window, n_entries: int, width: int) -> None:
        out.extent[WIDTH] = width
        out.starts[1] = n_entries

    return dense if is_dense(out) else sparse


@by_type
def own_column(state: Any, row: Any, k: Any) -> Any:
    """The column of the table that holds the statistics of entry k. Features past its end share the spare one."""
    return lambda state, row, k: min(column(row.indices, k), np.uintp(FIRST + state.ledger[0].capacity - 1))


@by_type
def _has_weight(lesson: Any, i: Any) -> Any:
    if lesson is types.none:
        return lambda lesson, i: False
    return lambda lesson, i: lesson.weights[at_most(i, lesson.weights)] > 0.0


@cache
def _view_loop(view: View, is_learning: bool, *forms: Form) -> Program:
    write = view.write
    commit = view.commit

    def build(unpack: Compiled) -> Compiled:
        def transform(pointer: Any, start: int, stop: int) -> int:
            use_widest_vectors()
            _, following, state, window, lesson, out = unpack(pointer)
            ledger = state.ledger[0]
            width = window.extent[WIDTH]
            if ledger.capacity <= (width if is_learning else 0):
                return refuse(start, NO_ROOM)
            for i in range(start, stop):
                row = row_at(window, i, 0)
                if not is_canonical(row, window):
                    return refuse(i, BAD_INDICES)
                cause = write(state, row, width, out) if is_finite(squared_norm(row)) else BAD_VALUE
                status = refuse(i, cause) if cause else hand_on(following, i)
                if status:
                    return status
                if is_learning:
                    if _has_weight(lesson, i):
                        commit(state, row)
                    ledger.width = max(ledger.width, width)
            return 0

        return transform

    return program(build, *forms)


class ViewMachine(Memory):
    """The state of a view."""

    def __init__(self, view: View, settings: Mapping[str, float], width: int, *, by_column: bool) -> None:
        super().__init__((view,), settings, 0, by_column=by_column, is_fixed=False)
        self.view = view
        self._allocate(width, 1)

    def loop(self, state: State, window: Window, lesson: Lesson | None, output: Window) -> Program:
        key = state.store is None, window.layout, lesson and lesson.targets.dtype, output.layout
        if key not in self._routines:
            forms = map(form_of, (state, window, lesson, output))
            self._routines[key] = _view_loop(self.view, lesson is not None, *forms)
        return self._routines[key]


class Viewing(NamedTuple):
    """A view's share of one call."""

    machine: ViewMachine
    tables: Callable[[], Any]
    """Gives the arrays that the view reads as `state.store`. They are not part of its state."""

    @property
    def state(self) -> State:
        return self.machine.state

    def rows_at_once(self, rows: Batch) -> int:
        return min(rows.rows_at_once, WORK_AT_ONCE // (16 * rows.entries_per_row + 512))

    def program(self, window: Window, lesson: Lesson | None, output: Any, n: int) -> tuple[Program, State]:
        state = self.machine.state._replace(store=self.tables())
        return self.machine.loop(state, window, lesson, output), state


@jitable
def _merge_unseen(state: State, row: Row, width: int, out: Window) -> int:
    known = state.ledger[0].width
    if len(row.values) >= len(out.values):
        return NO_ROOM
    end = 0
    unseen = 0.0
    for k in range(len(row.values)):
        feature = integer(column(row.indices, k)) - FIRST
        value = np.float64(row.values[k])
        put(out, end, feature, value)
        end += feature < known
        unseen += 0.0 if feature < known else value * value
    put(out, end, known, math.sqrt(unseen))
    finish(out, end + (unseen != 0.0), known)
    return 0


_MERGE_UNSEEN = View(write=_merge_unseen)


class UnseenMerger(NamedTuple):
    """For scoring: it merges the features that a machine has not met into its spare column, with the same norm."""

    machine: Memory

    @property
    def state(self) -> State:
        return self.machine.state

    def rows_at_once(self, rows: Batch) -> int:
        return rows.rows_at_once

    def program(self, window: Window, lesson: Lesson | None, output: Any, n: int) -> tuple[Program, State]:
        state = State(None, None, self.machine.common_ledger())  # type: ignore[arg-type]
        return _view_loop(_MERGE_UNSEEN, False, form_of(state), form_of(window), None, form_of(output)), state


class Collected(NamedTuple):
    values: Floats
    indices: Any
    starts: Any
    least: Any
    """The size to which a dense row is padded with zeros."""


class Collector:
    """The last stage of a transform that stands alone: it copies each row out of a buffer."""

    def __init__(self, rows: Batch, n: int, most_entries: int) -> None:
        self._rows = rows
        indices = np.empty(most_entries if rows.is_sparse else 0, np.uint32)
        least = np.array([0 if rows.is_sparse else rows.width], np.intp)
        self.state = Collected(np.zeros(most_entries), indices, np.zeros(n + 1, np.uint64), least)
        self._done = 0

    def rows_at_once(self, rows: Batch) -> int:
        return rows.rows_at_once

    def program(self, window: Window, lesson: Lesson | None, output: Any, n: int) -> tuple[Program, Collected]:
        state = self.state._replace(starts=self.state.starts[self._done :])
        self._done += n
        return _collecting_loop(form_of(state), form_of(window), form_of(lesson), None), state

    def batch(self, n: int) -> Batch:
        values, indices, starts, _ = self.state
        if not self._rows.is_sparse:
            return Batch(values[: n * self._rows.width].reshape(n, self._rows.width), None, None, n, self._rows.width)
        if starts[n] < 2**32:
            return Batch(values, indices, starts[: n + 1].astype(np.uint32), n, self._rows.width, is_distinct=True)
        return Batch(values, indices.astype(np.uint64), starts[: n + 1], n, self._rows.width, is_distinct=True)


@cache
def _collecting_loop(*forms: Form) -> Program:
    def build(unpack: Compiled) -> Compiled:
        def collect(pointer: Any, start: int, stop: int) -> int:
            _, _, collected, window, _, _ = unpack(pointer)
            row = row_at(window, start, 0)
            first = integer(collected.starts[start])
            size = len(row.values)
            if first + max(size, collected.least[0]) > len(collected.values):
                return refuse(start, DIVERGED)
            values = span(collected.values, first, size)
            for k in range(size):
                values[k] = row.values[k]
            for k in range(size if len(collected.indices) else 0):
                collected.indices[first + k] = integer(column(row.indices, k)) - FIRST
            collected.starts[start + 1] = first + max(size, collected.least[0])
            return 0

        return collect

    return program(build, *forms)
