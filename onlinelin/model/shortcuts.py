"""The quick way from one example to the loop: binding a chain of stages for `one_row` to run."""

from functools import partial
from typing import Any

import numpy as np

from onlinelin.data.gathering import lookup, plain_row
from onlinelin.data.inputs import Example, Rows, plain_example
from onlinelin.data.labels import Labels, Numbers
from onlinelin.data.marks import NO_MARKS
from onlinelin.data.matrices import from_sparse
from onlinelin.data.vocabulary import RecentKeys, Vocabulary
from onlinelin.engine import chain
from onlinelin.engine.batch import FLOAT64, UINT32, Batch, buffer
from onlinelin.engine.memory import Memory
from onlinelin.engine.stage import Lesson, Record
from onlinelin.jit.compiler import Compiled
from onlinelin.jit.cpython import has_gil
from onlinelin.model import one_row
from onlinelin.model.guard import LEARNING, OPEN_GATE, SCORING, Guard

_TASKS = {"binary": one_row.BINARY, "multiclass": one_row.MULTICLASS, "regression": one_row.REGRESSION}
_NO_KEYS = RecentKeys(0)
_new = tuple.__new__  # a named tuple's own takes three times as long


def decline(*arguments: object) -> Any:
    """Stand in for a compiled function until a shortcut has been bound."""
    return NotImplemented


def compiled(verb: int, guard: Guard) -> Compiled:
    function = one_row.learner() if verb == LEARNING else one_row.scorer()
    return function if has_gil() else partial(_locked, guard, function)


def _locked(guard: Guard, function: Compiled, *arguments: object) -> Any:
    with guard.lock:
        return function(*arguments)


def suited(x: Example) -> Example:
    """Return an example in a form that a shortcut takes, if it has one."""
    if row := sparse_row(x):
        return row
    x = plain_example(x)
    if isinstance(x, np.ndarray):
        return x.astype(FLOAT64, copy=False) if x.dtype.kind in "biuf" else x
    return plain_row(x) if hasattr(x, "keys") else x


def sparse_row(x: Any) -> Rows | None:
    """Return a CSR row as `Rows`. Only a shortcut may be given that, since only a shortcut checks its arrays."""
    if not (hasattr(x, "indptr") and x.format == "csr"):
        return None
    values = x.data
    indices = x.indices
    starts = x.indptr
    if len(starts) != 2 or values.dtype.kind not in "biuf":
        return None
    if values.dtype is not FLOAT64 or indices.itemsize != 4 or starts.itemsize != 4:
        batch = from_sparse(x.reshape(1, -1))
        if batch.indices.max(initial=0) >= 2**31:
            return None
        values = batch.values.astype(FLOAT64)
        indices = batch.indices.astype(UINT32)
        starts = batch.starts.astype(UINT32)
    return _new(Rows, (_new(Batch, (values, indices, starts, 1, x.shape[-1], False, None)), None, False))


def buffer_for(x: Example, vocabulary: Vocabulary | None, width: int) -> Batch | None:
    """Return a buffer for examples like x, if a shortcut can take them."""
    if type(x) in (np.ndarray, list):
        return buffer(width, width, is_sparse=False)
    if type(x) is dict and vocabulary is not None:
        return buffer(max(2 * len(x), 256), len(vocabulary), is_sparse=True)
    if type(x) is Rows and x.batch.is_sparse and x.vocabulary is vocabulary:
        return buffer(max(2 * min(x.batch.longest, len(x.batch.values)), 256), x.batch.width, is_sparse=True)
    return None


def bound(
    verb: int, tasks: list[chain.Task], rows: Rows, entrance: Memory, labels: Labels, takes_weights: bool
) -> one_row.Shortcut:
    """Return the shortcut that runs these tasks on a buffer. `entrance` is the first machine that it reaches."""
    target = np.zeros(1, np.intp)
    lesson = Lesson(target.view(labels.dtype)[:1], np.ones(1))
    output = tasks[-1].output
    opinions = output if isinstance(output, np.ndarray) else np.zeros((1, 1))
    record = output if isinstance(output, Record) else Record(np.zeros(1), np.zeros(1, np.int32), opinions)
    vocabulary = rows.vocabulary
    values = rows.batch.values.reshape(-1)
    is_sparse = rows.batch.is_sparse
    return one_row.Shortcut(
        stage=chain.link(tasks, lesson if verb == LEARNING else None, 0, 1, is_whole=True)[1],
        facts=np.array([_TASKS[labels.task], takes_weights, *one_row.CONTAINER_TYPES], np.intp),
        width=entrance.common_ledger().view(np.intp),
        values=values,
        indices=rows.batch.indices if is_sparse else np.zeros(0, UINT32),
        starts=rows.batch.starts if is_sparse else np.zeros(2, UINT32),
        extent=rows.batch.extent,
        vocabulary=vocabulary,
        names=lookup({}, _NO_KEYS, 0)
        if vocabulary is None
        else lookup(vocabulary.numbers, vocabulary.recent, len(values)),
        marks=NO_MARKS if vocabulary is None else vocabulary.mark_room,
        codes=labels.codes,
        guesses=labels.guesses,
        code=target,
        number=target.view(np.float64),
        weight=lesson.weights,
        record=record,
    )


class LoneView:
    """The shortcuts of a view that keeps its columns, and is followed by a step that runs in Python."""

    def __init__(self, task: chain.Task, rows: Rows, machine: Memory, guard: Guard) -> None:
        self._out = task.output.values.reshape(-1)
        labels = Numbers()
        shortcuts: list[Any] = [None] * 4
        for verb in (LEARNING, SCORING):
            shortcuts[2 * verb + rows.batch.is_sparse] = bound(verb, [task], rows, machine, labels, takes_weights=False)
        self._door = (OPEN_GATE, shortcuts)
        self._learn = compiled(LEARNING, guard)
        self._score = compiled(SCORING, guard)

    def transform(self, x: Example) -> Example | None:
        if type(x) not in (dict, np.ndarray) or self._score(self._door, x, 0.0) is NotImplemented:
            return None
        values = self._out[: len(x)]
        return dict(zip(x, values.tolist(), strict=True)) if type(x) is dict else values.copy()

    def learn(self, x: Example) -> bool:
        return self._learn(self._door, x, 0.0, 1.0) is not NotImplemented
