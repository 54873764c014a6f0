"""The owner of a learner's arrays: it allocates, grows and copies them, and runs the loops on them."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError

from onlinelin.engine import heads, observers
from onlinelin.engine.batch import Batch, Layout, array_types, refusal
from onlinelin.engine.heads import Head, Parts
from onlinelin.engine.loop import learning_loop, scoring_loop
from onlinelin.engine.observers import Observer
from onlinelin.engine.spaces import Space, covariance, euclidean
from onlinelin.engine.state import COUNTERS, FIRST, LEDGER, REGISTERS, STORE_FULL, Floats, State
from onlinelin.engine.step import blame_rule
from onlinelin.errors import InputError
from onlinelin.jit.compiler import Compiled, entry_point, vector
from onlinelin.jit.simd import LANES
from onlinelin.limits import MAX_FULL_COVARIANCE, MAX_WEIGHTS

_FLOATS = vector(np.float64, writable=True)


@dataclass(frozen=True)
class Design:
    """The parts of a learner, and their settings."""

    rule: Compiled
    settings: Mapping[str, float]
    space: Space = euclidean.PLAIN
    head: Head = heads.BINARY
    observer: Callable[[Space], Observer] = observers.running
    ledger: Mapping[str, float] = field(default_factory=dict)
    has_kernel: bool = False
    has_weights: bool = True
    gram: Callable[[Any, Any], Floats] | None = None
    """A kernel that is computed in Python."""


class Machine:
    """The state of a learner whose table has a column for each feature."""

    _first_aligned = FIRST

    def __init__(self, design: Design, width: int, *, sparse: bool) -> None:
        self.design = design
        self.parts = Parts(design.rule, design.space, design.observer(design.space))
        # A sparse row touches few columns, so all that belongs to one column should share a cache line.
        self.by_column = sparse and design.space.planes > 0
        ledger = np.zeros(1, LEDGER)
        for name, value in design.ledger.items():
            ledger[name] = value
        ledger["width"] = width
        settings = np.array([(*design.settings.values(), 0.0)], [(name, "f8") for name in (*design.settings, "_")])
        self._adopt(State(np.zeros((0, 0, 0)), np.zeros(0, REGISTERS), ledger, settings, None, None))
        # With one output a table by column would also be one by row, and be summed in another order.
        self._allocate(width, 2 if design.head.has_many_outputs and self.by_column else 1, width)

    def __getitem__(self, counter: str) -> int:
        return self._words[_WORDS[counter]]

    @property
    def width(self) -> int:
        return self._words[_WIDTH]

    @property
    def n_outputs(self) -> int:
        return self["known"] if self.design.head.has_many_outputs else 1

    @property
    def nbytes(self) -> int:
        return self.state.table.nbytes

    def copy(self) -> "Machine":
        twin = copy.copy(self)
        twin._adopt(_copied(self.state))
        return twin

    def resize(self, width: int) -> bool:
        """Set the width if that needs no new memory. A spare column always remains, for unseen features."""
        if width >= self._capacity:
            return False
        self._words[_WIDTH] = width
        return True

    def reserve(self, width: int, outputs: int) -> None:
        """Make room for this many features and outputs."""
        held = len(self.state.registers)
        if outputs > held or not self.resize(width):
            outputs = held if outputs <= held else max(outputs, held + held // 4)
            self._allocate(width, outputs, self._roomy(width))

    def learn(self, batch: Batch, targets: Any, weights: Floats, scores: Floats, outcomes: Any) -> Any:
        """Play the rows in order. Return None, or the row at which the loop stopped and the cause."""
        for start, block in self._blocks(batch, learning=True):
            rows = slice(start, start + block.n)
            own_weights, own_scores, own_outcomes = (a if len(a) == 1 else a[rows] for a in (weights, scores, outcomes))
            loop = self.learner(block.layout)
            status = loop(self._block_state, own_scores, own_outcomes, *block.arrays(), targets[rows], own_weights)
            if status < 0:
                assert refusal(status, start)[1] != STORE_FULL
                return refusal(status, start)
        return None

    def score(self, batch: Batch) -> Floats | None:
        """A row of scores for each row, or None if one is refused."""
        out = np.empty((batch.n, self.n_outputs))
        for start, block in self._blocks(batch, learning=False):
            own = out[start : start + block.n].reshape(-1)
            state = self._scoring_state(block)
            if block.width > self.width:
                if block.first_refusal():
                    return None
                block = block.folded(self.width)
            loop = self._loop(scoring_loop, block.layout, (types.intp, _FLOATS), nogil=True)
            if math.isnan(loop(state, *block.arrays(), block.n, own)):
                return None
        return out

    def learner(self, layout: Layout) -> Compiled:
        tail = vector(self.design.head.target), vector(np.float64)
        return self._loop(learning_loop, layout, tail, (_FLOATS, vector(np.int32, writable=True)), nogil=True)

    def row_scorer(self, layout: Layout) -> Compiled:
        """The scoring loop, bound to the state. With a kernel it keeps the GIL, so threads can share its scratch."""
        loop = self._loop(scoring_loop, layout, (types.intp, _FLOATS), nogil=not self.design.has_kernel)
        return partial(loop, self._scoring_state(None))

    def weights(self) -> Floats:
        """For each output, the deployed weights of the constant features and then of the others."""
        return self._deployed(FIRST + self.width)

    def snapshot(self) -> dict[str, Any]:
        registers = self.state.registers[: self.n_outputs]
        return {
            "width": self.width,
            "sparse": self.by_column,
            "counters": {name: self[name] for name in COUNTERS},
            "registers": {name: registers[name].copy() for name in REGISTERS.names or ()},
            "table": self._used_table(),
        }

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        """Take the state from a snapshot, checking all that the loop would use as an index."""
        table, counters = snapshot["table"], snapshot["counters"]
        self.reserve(self.width, len(table))
        for name in COUNTERS:
            self.state.ledger[name] = counters[name]
        for name in REGISTERS.names or ():
            self.state.registers[name][: len(table)] = snapshot["registers"][name]
        reach = self.state.registers["reach"]
        fits = len(table) == self.n_outputs and table.shape == self._used_table().shape
        if not fits or not ((reach >= 0) & (reach <= FIRST + self.width)).all():
            raise ValueError("its arrays do not fit its settings")
        self._used_table()[...] = table

    def _deployed(self, columns: int) -> Floats:
        table, registers, deployed = self.state.table, self.state.registers, self.parts.observer.weights
        rows = [deployed(table[k, :, :columns], registers[k]) for k in range(self.n_outputs)]
        return np.array(rows).reshape(self.n_outputs, columns)

    def _used_table(self) -> Floats:
        columns = FIRST + self.width
        return self.state.table[: self.n_outputs, : self._planes(columns), :columns]

    def _planes(self, columns: int) -> int:
        return (self.design.space.planes or covariance.ROOT + columns) + self.parts.observer.planes

    def _roomy(self, width: int) -> int:
        """A capacity that leaves room for growth, so that its cost is amortised."""
        if width < self._capacity:
            return self._capacity - 1
        if not self.design.space.planes:
            return max(width, min(self._capacity * 5 // 4, MAX_FULL_COVARIANCE))
        affordable = MAX_WEIGHTS // (len(self.state.table) * self._planes(0)) - 16
        return max(width, min(2 * self._capacity, affordable))

    def _allocate(self, width: int, outputs: int, capacity: int) -> None:
        if not self.design.space.planes and width > MAX_FULL_COVARIANCE:
            raise InputError(
                f"{width:,} features are too many for a full covariance, whose limit is "
                f'{MAX_FULL_COVARIANCE:,}; use covariance="diagonal"'
            )
        room = capacity // LANES * LANES + LANES
        old, columns = self.state.table, room + LANES  # dense rows write whole vectors of weights, from FIRST on
        table = self._new_table(outputs, self._planes(columns), columns)
        kept = (len(old), old.shape[1], old.shape[2] if self.design.space.initialise else FIRST + self.width)
        if old.size:
            table[: kept[0], : kept[1], : kept[2]] = old[:, :, : kept[2]]
        state = self._grown(table, width)
        if initialise := self.design.space.initialise:
            initialise(state, slice(len(old), None), slice(0, None))
            if old.size:
                initialise(state, slice(0, len(old)), slice(old.shape[2], None))
        self._capacity = room if self.design.space.planes else min(room, MAX_FULL_COVARIANCE + 1)
        self._adopt(state)

    def _new_table(self, outputs: int, planes: int, columns: int) -> Floats:
        if outputs * planes * columns > MAX_WEIGHTS:
            raise InputError(
                f"this model would need {outputs * planes * columns:,} numbers, past the limit of "
                f"{MAX_WEIGHTS:,}; hash the features into fewer columns"
            )
        if self.by_column:
            return aligned_zeros(outputs * planes * columns).reshape(columns, planes, outputs).T
        return aligned_zeros(outputs * planes * columns, self._first_aligned).reshape(outputs, planes, columns)

    def _grown(self, table: Floats, width: int) -> State:
        """A state around a new table. It shares no array that changes, so the old one stays consistent."""
        old = self.state
        registers = np.zeros(len(table), REGISTERS)
        registers["scale"] = registers["factor"] = 1.0
        registers[: len(old.registers)] = old.registers
        ledger = old.ledger.copy()
        ledger["width"] = width
        work = np.zeros((heads.FLAGS + 1, len(table))) if self.design.head.has_many_outputs else None
        return State(table, registers, ledger, old.settings, work, old.store)

    def _adopt(self, state: State) -> None:
        self.state = self._block_state = state
        # Scores do not depend on the rule, so all the rules of a space share one compiled scoring loop.
        self._ruleless = state._replace(settings=None, work=None)
        self._words: Any = memoryview(state.ledger.view(np.int64))
        self._loops: dict[Any, Compiled] = {}

    def _blocks(self, batch: Batch, *, learning: bool) -> Iterator[tuple[int, Batch]]:
        return batch.blocks()

    def _scoring_state(self, block: Batch | None) -> State:
        return self._ruleless

    def _loop(self, build: Any, layout: Layout, tail: Any, lead: Any = (), *, nogil: bool) -> Compiled:
        key = (build, layout, nogil)
        if (loop := self._loops.get(key)) is None:
            state = self.state if build is learning_loop else self._ruleless
            signature = (_type_of(state), *lead, *array_types(layout), types.boolean, *tail)
            loop = self._loops[key] = _compiled(build, self.design.head, self.parts, signature, nogil)
        return loop


_WORDS = {name: position for position, name in enumerate(LEDGER.names or ())}
_WIDTH = _WORDS["width"]


def _type_of(state: State) -> Any:
    """`numba.typeof`, which takes far longer than the rest of making a model."""
    examples = state.store and type(state.store.examples)
    key = getattr(state.settings, "dtype", None), state.table.flags.c_contiguous, state.work is None, examples
    if key not in _state_types:
        _state_types[key] = numba.typeof(state)
    return _state_types[key]


_state_types: dict[Any, Any] = {}


@cache
def _compiled(build: Any, head: Head, parts: Parts, signature: Any, nogil: bool) -> Compiled:
    try:
        return entry_point(build(head, parts), signature, nogil=nogil)
    except NumbaError:
        if build is learning_loop:
            blame_rule(parts.rule, signature[0][State._fields.index("settings")].dtype)
        raise


def aligned_zeros(size: int, first: int = 0) -> Floats:
    """Zeros, of which number `first` starts a cache line: a vector that straddles two takes twice as long."""
    buffer = np.zeros(size + 8)
    start = -(buffer.__array_interface__["data"][0] // 8 + first) % 8
    return buffer[start : start + size]


def _copied(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_copied, value))
    return None if value is None else value.copy(order="K")
