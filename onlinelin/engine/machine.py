"""A learner's parts, and the owner of their state."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from onlinelin.engine import observers
from onlinelin.engine.batch import Batch
from onlinelin.engine.chain import WORK_AT_ONCE
from onlinelin.engine.heads.head import Head, Parts
from onlinelin.engine.heads.single import BINARY
from onlinelin.engine.loop import learning_loop, scoring_loop
from onlinelin.engine.memory import Memory, Snapshot, fill
from onlinelin.engine.observers import Observer
from onlinelin.engine.rule import KEPT, Rule
from onlinelin.engine.spaces import Space
from onlinelin.engine.stage import Lesson, Program, Window
from onlinelin.engine.state import FIRST, Floats, State
from onlinelin.jit.unpacking import form_of


@dataclass(frozen=True)
class Design:
    """The parts of a learner, and their settings."""

    rule: Rule
    attributes: tuple[float, ...]
    """The starting values of the rule's attributes."""
    space: Space
    head: Head = BINARY
    observer: Callable[[Space], Observer] = observers.running
    settings: Mapping[str, float] = field(default_factory=dict)
    needs: frozenset[str] = frozenset()
    """What the rule needs its parts to honour."""
    has_kernel: bool = False
    has_weights: bool = True
    gram: Callable[[Any, Any], Floats] | None = None
    """A kernel that is computed in Python."""

    @property
    def parts(self) -> Parts:
        observer = self.observer(self.space)
        return Parts(self.rule, self.space, observer, self.space.honours & self.head.honours & observer.honours)

    def but(self, *, settings: Mapping[str, float] | None = None, **changes: Any) -> "Design":
        """Return a design with some parts changed, and more settings."""
        return replace(self, settings={**self.settings, **(settings or {})}, **changes)


class Machine(Memory):
    """The state of a learner whose table has a column for each feature."""

    def __init__(self, design: Design, width: int, *, by_column: bool, is_fixed: bool) -> None:
        self.design = design
        self.parts = design.parts
        declaring = (design.space, self.parts.observer, design.head)
        super().__init__(declaring, design.settings, width, by_column=by_column, is_fixed=is_fixed)
        # With one output and one plane, a table by column would also be one by row, and be summed in another order.
        is_ambiguous = design.head.has_many_outputs and self.by_column and self.n_planes(0) == 1
        self._allocate(width, 2 if is_ambiguous else 1)

    @property
    def n_outputs(self) -> int:
        return self._outputs_for(self["known"])

    @property
    def is_linear(self) -> bool:
        return self.design.space.is_linear and not self.parts.observer.reads_length

    def reserve(self, width: int, outputs: int) -> None:
        super().reserve(width, min(outputs, self["most_classes"]))

    def rows_at_once(self, rows: Batch) -> int:
        entries = self["capacity"] if self._declared.square else rows.entries_per_row
        work = (entries + 32) * len(self.state.registers) * self.state.table.shape[1]
        return min(rows.rows_at_once, WORK_AT_ONCE // work)

    def program(self, window: Window, lesson: Lesson | None, output: Any, n: int) -> tuple[Program, State]:
        state = self.state if lesson else self._scoring_state()
        key = window.layout, lesson and lesson.targets.dtype
        if (program := self._routines.get(key)) is None:
            forms = map(form_of, (state, window, lesson, output))
            head = self.design.head
            if lesson:
                program = learning_loop(head, self.parts, *forms)
            else:
                program = scoring_loop(head.has_many_outputs, head.count_outputs, *self.parts[1:3], *forms)
            self._routines[key] = program
        return program, state

    def weights(self) -> Floats:
        """Return, for each output, the deployed weights of the constant features and then of the others."""
        return self._deployed(FIRST + self.width)

    def kept(self) -> dict[str, Floats]:
        """Return the scalars that the rule declares, as views with an entry for each output."""
        attributes = self.design.rule.attributes
        numbers = self.state.attributes[: self.n_outputs, KEPT]
        return {name: numbers[:, attributes.numbers.index(name)] for name in attributes.writable}

    def snapshot(self) -> Snapshot:
        return super().snapshot() | {"kept": self.kept()}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        super().restore(snapshot)
        fill(self.kept(), snapshot["kept"], allows_nan=True)

    def _outputs_in(self, ledger: Mapping[str, Any]) -> int:
        return self._outputs_for(ledger["known"])

    def _outputs_for(self, known: int) -> int:
        return min(self.design.head.count_outputs(known), self["most_classes"])

    def _deployed(self, columns: int) -> Floats:
        weights_of = self.parts.observer.weights or self.parts.space.weights
        table = self.state.table[:, :, :columns]
        rows = [weights_of(table[k], self.state.registers[k]) for k in range(self.n_outputs)]
        return np.array(rows).reshape(self.n_outputs, columns)

    def _around(self, table: Floats, capacity: int) -> State:
        attributes = np.empty((len(table), 2, len(self.design.attributes)))
        attributes[:] = self.design.attributes
        if (old := self.state.attributes) is not None:
            attributes[: len(old)] = old
        return super()._around(table, capacity)._replace(attributes=attributes)

    def _scoring_state(self) -> State:
        """Return a state with scratch space of its own, so that threads can score at once."""
        table, registers, ledger, _, _, scratch, store = self.state
        return State(table, registers, ledger, None, None, None if scratch is None else np.zeros_like(scratch), store)
