"""A model that is one machine: its columns, its state, and what users may read of that."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np

from onlinelin.data.columns import Columns
from onlinelin.data.inputs import Examples, Kind, Rows, kind_of
from onlinelin.data.labels import Label
from onlinelin.data.matrices import vetted
from onlinelin.engine import by_column
from onlinelin.engine.batch import buffer
from onlinelin.engine.chain import Task
from onlinelin.engine.kernel.machine import KernelMachine
from onlinelin.engine.machine import Design, Machine
from onlinelin.engine.memory import Memory
from onlinelin.engine.state import FIRST, Floats
from onlinelin.engine.views import UnseenMerger
from onlinelin.errors import ParameterError
from onlinelin.model.call import Call
from onlinelin.model.component import Declared
from onlinelin.model.row_model import UNREAD, RowModel, new_record


class Learner(RowModel):
    """An online learner. A subclass says which parts it is made of, and how it reads labels and columns."""

    def __post_init__(self) -> None:
        self._machine: Machine | None = None
        super().__post_init__()
        self._columns = self._new_columns()
        self._n_declared = self._labels.known
        self._designs: dict[int, Design] = {}

    @property
    def has_fixed_width(self) -> bool:
        return self._columns.is_fixed

    @property
    def width(self) -> int:
        machine = self._machine
        return machine.width if machine else self._columns.n_features or 0

    @property
    def feature_names(self) -> list[Hashable] | None:
        return self._guard.look(self._names)

    @property
    def weights(self) -> Floats:
        """A read-only float64 copy of the weights: one for each feature, and with several classes, a row for each."""
        return self._for_each_output(self._read(Machine, "weights")[:, FIRST:])

    @property
    def intercept(self) -> Any:
        """The weight of the constant feature; with several classes, one for each."""
        weights = self._read(Machine, "weights")
        return self._for_each_output(weights[:, 0] - weights[:, 1])

    @property
    def support(self) -> Any:
        """A kernel learner's stored examples, a row each."""
        return read_only(self._read(KernelMachine, "examples"))

    @property
    def coefficients(self) -> Floats:
        """A kernel learner's signed coefficient for each row of `support`."""
        return self._for_each_output(self._read(KernelMachine, "coefficients"))

    @property
    def base(self) -> Self:
        base: Any = self._running()
        if base is self:
            return self
        snapshot = self._copied_snapshot()
        if machine := snapshot["machine"]:
            ledger = machine["ledger"]
            ledger.update(n_mistakes=ledger["base_mistakes"], n_errors=ledger["base_errors"])
            observer = self._design_for(ledger["width"]).parts.observer
            for group, names in (("planes", observer.planes), ("registers", observer.registers)):
                machine[group] = {name: array for name, array in machine[group].items() if name not in names}
        base._restore(snapshot)
        return base

    def prune(self) -> None:
        if "feature_rule" not in self._design_for(self.width).parts.honours or self._running() is not self:
            super().prune()
        self._guard.change(lambda: self._machine.forget_unweighted() if self._machine else None)

    def _design(self, width: int) -> Design:
        raise NotImplementedError

    def _design_for(self, width: int) -> Design:
        """Return the design, having checked that its parts go together. Only a fixed width bears on it."""
        width = width if self.has_fixed_width else 0
        if width not in self._designs:
            self._designs[width] = self._checked(self._design(width))
        return self._designs[width]

    def _checked(self, design: Design) -> Design:
        if unmet := sorted(design.needs - design.parts.honours):
            raise ParameterError(f"the rule has a {unmet[0]}, which the parts of {self!r} cannot honour")
        return design

    def _new_columns(self) -> Columns:
        return Columns()

    def _running(self) -> "Learner":
        """Return a fresh learner of the kind that this one observes, or this one."""
        return self

    def _count(self, counter: str) -> int:
        if machine := self._machine:
            return machine[counter]
        return self._n_declared if counter == "known" else 0

    def _expect(self, labels: list[Label]) -> None:
        self._labels.encode(labels)
        self._n_declared = self._labels.known
        if self._machine:
            self._machine.reserve(self.width, self._labels.n_outputs)
            self._machine["known"] = self._n_declared

    def _entrance(self, is_sparse: bool) -> tuple[Columns, Memory] | None:
        if self._machine is None or self._machine.design.gram:
            return None
        return self._columns, self._machine

    def _first_columns(self, n: int | None) -> Columns | None:
        """A kernel learner wants many rows at once, to multiply them with its store."""
        design = self._design_for(self.width)
        return self._columns if not design.has_kernel or (n == 1 and design.gram is None) else None

    def _add_tasks(self, X: Examples, call: Call) -> None:
        machine = self._machine
        rows = call.converted(X, self._columns, machine.width if machine else None)
        batch = rows.batch
        if machine is None:
            is_exact = batch.extent is None or self._design_for(batch.width).has_kernel  # a view's may not be reached
            takes_width = self.has_fixed_width or (call.is_learning and is_exact)
            machine = self._new_machine(batch.width if takes_width else 0, batch.is_sparse)
        if call.is_learning:
            rows = self._ready_to_learn(machine, rows, call)
            call.tasks.append(Task(machine, rows.batch, new_record(1) if call.is_binding else UNREAD))
            return
        if call.is_careful or machine.design.gram:
            batch = vetted(rows).batch
        may_be_wider = batch.width > machine.width or (call.is_binding and batch.is_sparse)
        if may_be_wider and not (machine.is_fixed or machine.design.gram):
            merged = buffer(batch.longest + 1, machine.width, is_sparse=True)
            call.tasks.append(Task(UnseenMerger(machine), batch, merged.window()))
            batch = merged
        call.tasks.append(
            Task(machine, batch, np.empty((1, max(len(machine.state.registers), self._labels.n_outputs))))
        )

    def _scores_in_a_pass(self, X: Examples) -> Floats:
        machine = self._machine
        if not (machine and machine.is_linear and kind_of(X) in (Kind.FRAME, Kind.ARRAY, Kind.ROWS)):
            return super()._scores_in_a_pass(X)
        rows = self._columns.convert(X, machine.width, learning=False)
        scores = None
        if rows.batch.width == machine.width and by_column.suits(rows.batch.values, machine.n_outputs):
            weights = machine.weights()
            offsets = weights[:, 0] - weights[:, 1] - machine.design.settings.get("threshold", 0.0)
            scores = by_column.linear_scores(rows.batch.values, weights[:, FIRST:], offsets)
        return super()._scores_in_a_pass(rows) if scores is None else scores

    def _ready_to_learn(self, machine: Machine, rows: Rows, call: Call) -> Rows:
        """Make room, and see that a bad row cannot leave the model changed."""
        is_new = self._machine is None
        spare = None
        call.has_python_kernel = machine.design.gram is not None
        if call.is_careful or call.has_python_kernel:
            rows = vetted(rows)
        if not is_new and call.n != 1:
            # A separate look at the rows reads them twice, so if the model is the smaller, copy it instead.
            is_smaller = not rows.is_vetted and 4 * machine.nbytes + 2**16 < rows.batch.values.nbytes
            if is_smaller or call.has_python_kernel:
                spare = machine.copy()
            else:
                rows = vetted(rows)

        def undo(n_learnt: int) -> None:
            if not n_learnt:
                self._machine = spare
                machine.retire()

        if is_new or spare:
            call.on_failure(undo)
        machine.reserve(rows.batch.width, self._labels.n_outputs)
        self._machine = machine
        return rows

    def _new_machine(self, width: int, is_sparse: bool = False) -> Machine:
        width = self._columns.n_features or width
        design = self._design_for(width)
        kind = KernelMachine if design.has_kernel else Machine
        machine = kind(design, width, by_column=is_sparse, is_fixed=self.has_fixed_width)
        machine["known"] = self._n_declared
        machine.reserve(width, machine.n_outputs)
        return machine

    def _names(self) -> list[Hashable] | None:
        return self._columns.vocabulary.names[: self.width] if self._columns.is_named else None

    def _read(self, kind: type[Machine], method: str) -> Any:
        """Call a method of the machine, which must be of this kind, between two rounds."""

        def read() -> Any:
            machine = self._machine or self._new_machine(0)
            if not isinstance(machine, kind):
                raise AttributeError(f"{self!r} has no kernel, so it stores no examples")
            return getattr(machine, method)()

        return self._guard.look(read)

    def _read_declared(self, declared: Declared) -> Any:
        def read() -> Floats:
            snapshot = (self._machine or self._new_machine(0)).snapshot()
            if declared.is_per_feature:
                return snapshot["planes"][f"feature.{declared.name}"][:, FIRST:].copy()
            return snapshot["kept"][declared.name].copy()

        return self._for_each_output(self._guard.look(read))

    def _for_each_output(self, array: Floats) -> Any:
        if self._labels.has_many_scores:
            return read_only(array)
        return read_only(array[0]) if array.ndim > 1 else float(array[0])

    def _snapshot(self) -> dict[str, Any]:
        return {
            "classes": self._labels.reached(self._count("known")),
            **self._columns.snapshot(),
            "machine": self._machine and self._machine.snapshot(),
        }

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        self._labels.restore(snapshot["classes"])
        self._n_declared = self._labels.known
        self._columns.restore(snapshot)
        if state := snapshot["machine"]:
            self._machine = self._new_machine(state["ledger"]["width"], state["by_column"])
            self._machine.restore(state)
            if self._machine["known"] != self._labels.known:
                raise ValueError("its labels do not fit its weights")


def read_only(array: Any) -> Any:
    """Make a copy refuse writing, so that nobody takes it for a way to change the model."""
    (array if isinstance(array, np.ndarray) else array.data).flags.writeable = False
    return array
