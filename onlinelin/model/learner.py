"""The verbs that every learner has, and the promise that a refused call changes nothing."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np

from onlinelin.data.columns import Columns, as_rows
from onlinelin.data.labels import Label, Labels
from onlinelin.engine.batch import Batch, Layout
from onlinelin.engine.kernel.machine import KernelMachine
from onlinelin.engine.machine import Design, Machine
from onlinelin.engine.state import DIVERGED, FIRST, GUESS, Floats
from onlinelin.errors import DivergenceError, InputError
from onlinelin.jit.compiler import Compiled
from onlinelin.model import shortcuts
from onlinelin.model.rounds import UNWEIGHTED, Counted, importance_weights, require_epochs
from onlinelin.model.trace import Trace

MISSED = (KeyError, TypeError, ValueError)  # how a shortcut, or the look-up of a label, declines
_OVERFLOW = "the arithmetic overflows here; scale the features down, or use a smaller step"


class Learner(Counted):
    """An online learner. A subclass says which parts it is made of, and how it reads labels and columns."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._labels = self._new_labels()
        self._columns = self._new_columns()
        self._declared = self._labels.known
        self._targets, self._guesses = self._labels.targets, self._labels.guesses
        self._learn_shortcuts: dict[type, shortcuts.Shortcut] = {}
        self._score_shortcuts: dict[type, shortcuts.Shortcut] = {}
        self._machine: Any = None
        self._armed_for: Any = None
        self._unread = np.zeros(1)

    def learn_one(self, x: Any, y: Label, weight: float = 1.0) -> Any:
        """Learn from one example, and return what was predicted for it before.

        `x` is a 1-D array, a list, a sparse row or a dict from names to numbers.
        """
        try:
            weights = UNWEIGHTED if weight == 1.0 else self._weights(weight, 1)
            outcome = self._learn_shortcuts[type(x)](x, self._targets[y], weights)
            if outcome >= 0:
                return self._guesses[outcome // GUESS]
        except MISSED:
            pass
        guess = self.learn_many(as_rows(x), [y], weight=weight).guesses.tolist()[0]
        self._arm(self._learn_shortcuts, x, self._bind_learner, learning=True)
        return guess

    def learn_many(
        self,
        X: Any,
        y: Any,
        *,
        weight: Any = None,
        epochs: int = 1,
        until_converged: bool = False,
        trace: bool = True,
    ) -> Trace:
        """Learn from the rows in order, exactly as `learn_one` would, `epochs` times over.

        `X` is an array, a sparse matrix, a data frame or a list of dicts. `weight` is one importance weight,
        or one for each row. With `until_converged`, a pass with no update is the last. With `trace=False`,
        nothing is recorded for each round.
        """
        require_epochs(epochs)
        mark, width, n_seen = self._columns.mark(), self.width, self.n_seen
        undo = self._machine
        try:
            batch = self._columns.batch(X, width if undo else None, learning=True)
            job = (
                self._labels.encode(y, batch.n),
                self._weights(weight, batch.n),
                epochs,
                until_converged,
                trace,
            )
            if not batch.n:
                return Trace(np.zeros(0), np.zeros(0, np.int32), job[0], self._labels, 0, False)
            # A separate look at the rows reads them twice, so if the model is the smaller, copy it instead.
            if undo is None or 4 * undo.nbytes + 2**16 < batch.values.nbytes or undo.design.gram:
                undo = undo and undo.copy()
                if (result := self._run(batch, *job)) is not None:
                    return result
                self._machine = undo and undo.copy()
            result = self._run(self._columns.vetted(batch), *job)
            assert result is not None
            return result
        except BaseException as error:
            if not isinstance(error, DivergenceError) or self.n_seen == n_seen:
                self._machine = undo
            self._labels.keep(self._machine["known"] if self._machine else self._declared)
            if self.n_seen == n_seen:
                self._columns.rewind(mark)
                if self._machine:
                    self._machine.resize(width)
            raise
        finally:
            self._disarm()

    def score_one(self, x: Any) -> Any:
        """The signed score of one example."""
        try:
            score = self._score_shortcuts[type(x)](x, 1, self._unread)
            if score == score:
                return score
        except MISSED:
            pass
        return float(self._score_slowly(x)[0])

    def score_many(self, X: Any) -> Floats:
        """The signed score of each row."""
        return self._scores(X)[:, 0]

    def predict_one(self, x: Any) -> Any:
        """The prediction for one example. Predicting never changes a model."""
        return self.score_one(x)

    def predict_many(self, X: Any) -> Any:
        """The prediction for each row, as an array."""
        return self._labels.decode(self._labels.choose(self._scores(X)))

    @property
    def width(self) -> int:
        """How many features the model has."""
        return self._machine.width if self._machine else self._columns.n_features or 0

    @property
    def feature_names(self) -> list[Hashable] | None:
        """The names, in the order of `weights`; None unless the features are named."""
        return list(self._columns.names) if self._columns.is_named else None

    @property
    def weights(self) -> Floats:
        """A float64 copy of the weights: one for each feature, and with several classes, a row for each."""
        return self._for_each_output(self._all_weights()[:, FIRST:])

    @property
    def intercept(self) -> Any:
        """The weight of the constant feature; with several classes, one for each."""
        weights = self._all_weights()
        return self._for_each_output(weights[:, 0] - weights[:, 1])

    @property
    def support(self) -> Any:
        """A kernel learner's stored examples, a row each."""
        return self._kernel_machine().examples()

    @property
    def coefficients(self) -> Floats:
        """A kernel learner's signed coefficient for each row of `support`."""
        return self._for_each_output(self._kernel_machine().coefficients())

    @property
    def base(self) -> "Learner":
        """A copy of the running learner behind an averaged, voted or pocket model; any other model itself."""
        if (base := self._running()) is self:
            return self
        snapshot = self._snapshot()
        if machine := snapshot["machine"]:
            counters = machine["counters"]
            counters.update(n_mistakes=counters["base_mistakes"], n_errors=counters["base_errors"])
            machine["table"] = machine["table"][:, :1]
        base._restore(snapshot)
        return base

    def _design(self, width: int) -> Design:
        raise NotImplementedError

    def _new_labels(self) -> Labels:
        raise NotImplementedError

    def _new_columns(self) -> Columns:
        return Columns()

    def _running(self) -> "Learner":
        """A fresh learner of the kind that this one observes, or this one."""
        return self

    def _takes_weights(self) -> bool:
        return True

    def _for_each_output(self, array: Floats) -> Any:
        return array[0] if array.ndim > 1 else float(array[0])

    def _count(self, counter: str) -> int:
        return self._machine[counter] if self._machine else 0

    def _new_machine(self, width: int, *, sparse: bool = False) -> Machine:
        width = self._columns.n_features or width
        design = self._design(width)
        machine = (KernelMachine if design.has_kernel else Machine)(design, width, sparse=sparse)
        machine.state.ledger["known"] = self._declared
        machine.reserve(width, machine.n_outputs)
        return machine

    def _kernel_machine(self) -> KernelMachine:
        if not isinstance(machine := self._machine or self._new_machine(0), KernelMachine):
            raise AttributeError(f"{self!r} has no kernel, so it stores no examples")
        return machine

    def _all_weights(self) -> Floats:
        return (self._machine or self._new_machine(0)).weights()

    def _weights(self, weight: Any, n: int) -> Floats:
        weights = importance_weights(weight, n)
        if weights is not UNWEIGHTED and not self._takes_weights() and (weights != 1).any():
            raise InputError(f"an importance weight has no sound meaning for {self!r}", int((weights != 1).argmax()))
        return weights

    def _expect(self, labels: list[Label]) -> None:
        """Know these labels from now on, as if they had been declared."""
        self._labels.encode(labels, len(labels))
        self._declared = self._labels.known
        if self._machine:
            self._machine.reserve(self.width, self._labels.n_outputs)
            self._machine.state.ledger["known"] = self._declared
            self._disarm()

    def _run(
        self, batch: Batch, targets: Any, weights: Floats, epochs: int, until_converged: bool, trace: bool
    ) -> Trace | None:
        """Play the epochs. Return None on meeting a row that is not fit to learn from."""
        machine = self._machine = self._machine or self._new_machine(batch.width, sparse=batch.indices is not None)
        machine.reserve(max(batch.width, machine.width), self._labels.n_outputs)
        if machine.design.gram and batch.first_refusal():
            return None
        passes: list[tuple[Floats, Any]] = []
        size = batch.n if trace else 1
        for epoch in range(1, epochs + 1):
            if trace or not passes:
                passes.append((np.empty(size), np.empty(size, np.int32)))
            n_updates = machine["n_updates"]
            if refused := machine.learn(batch, targets, weights, *passes[-1]):
                if refused[1] != DIVERGED:
                    return None
                raise DivergenceError(f"{_OVERFLOW} (epoch {epoch})" if epochs > 1 else _OVERFLOW, refused[0])
            converged = machine["n_updates"] == n_updates
            if converged and until_converged:
                break
        scores, outcomes = passes[0] if len(passes) == 1 else map(np.concatenate, zip(*passes, strict=True))
        kept = slice(None if trace else 0)
        return Trace(scores[kept], outcomes[kept], targets, self._labels, epoch, converged)

    def _scores(self, X: Any) -> Floats:
        batch = self._columns.batch(X, self.width if self._machine else None, learning=False)
        machine = self._machine or self._new_machine(batch.width if self._columns.is_fixed else 0)
        if machine.design.gram or not machine.n_outputs:
            batch = self._columns.vetted(batch)
        if (scores := machine.score(batch)) is None and (
            scores := machine.score(batch := self._columns.vetted(batch))
        ) is None:
            row = next(row for row in range(batch.n) if machine.score(batch.part(row, row + 1)) is None)
            raise InputError("the score overflows; scale the features down", row)
        return scores

    def _score_slowly(self, x: Any) -> Floats:
        scores = self._scores(as_rows(x))[0]
        if machine := self._machine:
            self._arm(self._score_shortcuts, x, machine.row_scorer, learning=False)
        return scores

    def _bind_learner(self, layout: Layout) -> Compiled:
        machine = self._machine
        return partial(machine.learner(layout), machine.state, self._labels.score, np.zeros(1, np.int32))

    def _arm(self, table: dict[type, shortcuts.Shortcut], x: Any, bind: shortcuts.Bind, *, learning: bool) -> None:
        self._armed_for = self._machine.state
        if type(x) not in table and (made := shortcuts.make(x, self._columns, self._machine, bind, learning=learning)):
            table[type(x)] = made

    def _disarm(self) -> None:
        """Drop the shortcuts if the arrays that they are bound to have been replaced."""
        if not self._machine or self._machine.state is not self._armed_for:
            self._learn_shortcuts.clear()
            self._score_shortcuts.clear()

    def _snapshot(self) -> dict[str, Any]:
        machine = self._machine and self._machine.snapshot()
        return {"classes": list(self._labels.classes), **self._columns.snapshot(), "machine": machine}

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        self._labels.restore(snapshot["classes"])
        self._declared = self._labels.known
        self._columns.restore(snapshot)
        if state := snapshot["machine"]:
            self._machine = self._new_machine(state["width"], sparse=state["sparse"])
            self._machine.restore(state)
            if len(self._columns.names) > self.width or self._machine["known"] != self._labels.known:
                raise ValueError("its labels or feature names do not fit its weights")
