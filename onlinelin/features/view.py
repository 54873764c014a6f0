"""Transforms of numbers that run as compiled stages, in the same pass as the learner."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from onlinelin.data.columns import Columns
from onlinelin.data.inputs import Example, Examples, Rows, as_rows, each_example, first_rows, repeatable
from onlinelin.data.matrices import vetted
from onlinelin.data.vocabulary import Vocabulary
from onlinelin.engine import chain
from onlinelin.engine.batch import Batch, buffer
from onlinelin.engine.stage import Lesson
from onlinelin.engine.state import FIRST
from onlinelin.engine.views import Collector, View, Viewing, ViewMachine
from onlinelin.errors import InputError
from onlinelin.features.transform import Transform
from onlinelin.model.call import Call
from onlinelin.model.shortcuts import LoneView, buffer_for

_NO_TARGETS = np.zeros(1, np.uint8)


class ViewTransform(Transform):
    """A subclass gives its `View`, and says what rows that makes."""

    _keeps_entries: ClassVar[bool] = False
    """Whether each entry of a row gives the entry in the same place."""
    _is_by_column: ClassVar[bool | None] = None
    """How its table is laid out, unless that follows the rows."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._columns = Columns()
        self._machine: ViewMachine | None = None
        self._alone: LoneView | None = None

    def transform_one(self, x: Example) -> Example:
        return self._guard.look(self._one, x, None)

    def transform_many(self, X: Examples) -> Examples:
        return self._guard.share(lambda: self._public(self._many(repeatable(X), Call(is_learning=False))))

    @property
    def has_state(self) -> bool:
        return True

    def _view(self) -> tuple[View, dict[str, float]]:
        """Return the compiled part, and its settings."""
        raise NotImplementedError

    def _adapted(self, rows: Rows, machine: ViewMachine) -> Rows:
        """Return the rows as the view should get them."""
        return rows

    def _tables(self, rows: Rows, machine: ViewMachine, out: Batch) -> Callable[[], Any]:
        """Return what gives the arrays that the view reads as `state.store`, while it writes to `out`."""
        return lambda: None

    def _room_for(self, rows: Rows, machine: ViewMachine, is_learning: bool) -> Batch:
        """Return the buffer that the view writes to. Its width is the most that the rows can reach in this call."""
        return buffer(rows.batch.longest, rows.batch.width, is_sparse=rows.batch.is_sparse)

    def _takes_buffer(self, is_sparse: bool) -> bool:
        """Return whether `_adapted` can take rows of this layout one at a time."""
        return True

    def _names_after(self, names: Vocabulary | None) -> Vocabulary | None:
        """Return the vocabulary of the rows that it makes, given that of the rows it gets."""
        return names

    def _leads(self, columns: Columns) -> bool:
        """Return whether a part with these columns can take the rows that this makes as they are."""
        if self._columns.is_named is None:
            return columns.is_named is None
        return columns.can_follow(self._names_after(self._columns.names))

    def _public(self, rows: Any) -> Examples:
        return rows.public() if type(rows) is Rows else rows

    def _add_task(self, X: Examples, call: Call) -> Rows:
        """Add its stage to the pass, and return the buffer that later stages read."""
        if id(self) not in call.shared:
            call.shared[id(self)] = self._add_own_task(call.converted(X, self._columns, self._width), call)
        return call.shared[id(self)]

    @property
    def _width(self) -> int | None:
        return self._machine.width if self._machine else None

    def _add_own_task(self, rows: Rows, call: Call) -> Rows:
        machine = self._machine
        rows = vetted(rows)
        if machine is None:
            by_column = rows.batch.is_sparse if self._is_by_column is None else self._is_by_column
            machine = ViewMachine(*self._view(), 0, by_column=by_column)
            if call.is_learning:
                self._machine = machine
                call.on_failure(lambda n_learnt: None if n_learnt else self._drop(machine))
        if call.is_learning:
            machine.reserve(rows.batch.width, 1)
        rows = self._adapted(rows, machine)
        out = self._room_for(rows, machine, call.is_learning)
        call.tasks.append(chain.Task(Viewing(machine, self._tables(rows, machine, out)), rows.batch, out.window()))
        return Rows(out, self._names_after(rows.vocabulary), is_vetted=True)

    def _drop(self, machine: ViewMachine) -> None:
        self._machine = None
        machine.retire()

    def _one(self, x: Example, call: Call | None) -> Example:
        """Transform one example by itself, and learn from it only once the model has."""
        transformed = self._alone.transform(x) if self._alone else None
        if transformed is None:
            rows = self._many(as_rows(x), Call(is_learning=False))
            transformed = next(each_example(rows))
            self._bind(x)
        if call:
            call.on_success(lambda: self._learn_alone(x))
        return transformed

    def _learn_alone(self, x: Example) -> None:
        if not (self._alone and self._alone.learn(x)):
            self._many(as_rows(x), Call(is_learning=True))
            self._bind(x)

    def _bind(self, x: Example) -> None:
        names = self._columns.names
        if self._machine and self._keeps_entries and type(x) is (np.ndarray if names is None else dict):
            rows = Rows(buffer_for(x, names, self._machine.width), names, is_vetted=True)  # type: ignore[arg-type]
            call = Call(is_learning=True, is_binding=True)
            call.n = 1
            self._add_task(rows, call)
            self._alone = LoneView(call.tasks[0], rows, self._machine, self._guard)

    def _many(self, X: Examples, call: Call) -> Examples:
        """Run the view by itself, for a next step that cannot share its pass."""
        if id(self) in call.shared:
            return call.shared[id(self)]
        rows = call.converted(X, self._columns, self._width)
        if rows.vocabulary is not None and rows.batch.width > len(rows.vocabulary):
            rows = self._with_unseen_names(X)
        out = self._add_own_task(rows, call)
        task = call.tasks.pop()
        assert call.n is not None
        if call.is_learning:
            call.is_repeatable = False
            self._prepare_undo(task, out, call)
        call.shared[id(self)] = Rows(_collected(task, out.batch, call.n, call), out.vocabulary)
        return call.shared[id(self)]

    def _with_unseen_names(self, X: Examples) -> Rows:
        """Return rows to predict from, in a copy of the vocabulary that also names their unseen features."""
        columns = Columns()
        columns.restore(self._columns.snapshot() | {"vocabulary": Vocabulary(self._columns.vocabulary.numbers)})
        return columns.convert(X, self._width, learning=True)

    def _prepare_undo(self, task: chain.Task, out: Rows, call: Call) -> None:
        table, registers, ledger, *_ = task.unit.state
        rows = task.rows
        touched: Any = slice(None)
        if rows.is_sparse and rows.n * rows.entries_per_row < rows.width:
            touched = FIRST + rows.indices[rows.starts[0] : rows.starts[-1]].astype(np.intp)
        before = table[:, :, touched].copy(), registers.copy(), ledger.copy()

        def undo(n_learnt: int) -> None:
            table[:, :, touched], registers[:], ledger[:] = before
            _collected(task._replace(rows=first_rows(Rows(rows), n_learnt).batch), out.batch, n_learnt, call)

        call.on_failure(undo)

    def _snapshot(self) -> dict[str, Any]:
        return {**self._columns.snapshot(), "machine": self._machine and self._machine.snapshot()}

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        self._columns.restore(snapshot)
        if state := snapshot["machine"]:
            self._machine = ViewMachine(*self._view(), 0, by_column=state["by_column"])
            self._machine.restore(state)


def marks_of(rows: Rows, machine: ViewMachine, otherwise: Any = None) -> Callable[[], Any]:
    """Return what gives the marks of the rows' names. They are fetched late, since another view may lengthen them."""
    vocabulary = rows.vocabulary
    if vocabulary is None:
        return lambda: otherwise
    vocabulary.marks(machine["capacity"])
    return lambda: vocabulary.mark_room


def _collected(task: chain.Task, out: Batch, n: int, call: Call) -> Batch:
    rows = task.rows
    keeps_entries = out.is_sparse and rows.is_sparse and out.longest == rows.longest
    collector = Collector(out, n, n * (rows.entries_per_row if keeps_entries else out.longest))
    lesson = Lesson(_NO_TARGETS, call.weights) if call.is_learning else None
    if refusal := chain.run([task, chain.Task(collector, out, None)], n, lesson):
        raise InputError("a transformed value overflows; scale the features down", refusal.row)
    return collector.batch(n)
