"""One call of a model, as its parts see it."""

from collections.abc import Callable
from typing import Any

from onlinelin.data.columns import Columns
from onlinelin.data.importance import UNWEIGHTED
from onlinelin.data.inputs import Examples, Rows
from onlinelin.engine.chain import Task
from onlinelin.engine.state import Floats
from onlinelin.errors import DivergenceError, InputError


class Unvetted(Exception):
    """The loop met a row that it cannot use. The call is made again carefully, to mend the row or name its fault."""


class Call:
    """The parts of a model add their tasks to it, and say how to take back what they change.

    Args:
        is_learning: Otherwise nothing may change.
        is_careful: Vet the rows first. Otherwise the loop finds a bad one, and raises `Unvetted`.
    """

    def __init__(self, *, is_learning: bool, is_careful: bool = False, is_binding: bool = False) -> None:
        self.is_learning = is_learning
        self.is_careful = is_careful
        self.is_binding = is_binding
        """Whether the tasks are for a shortcut, whose rows are a buffer."""
        self.n: int | None = None
        """The number of rows, once that is known."""
        self.targets: Any = None
        self.weights: Floats = UNWEIGHTED
        self.tasks: list[Task] = []
        self.is_repeatable = True
        """Whether another epoch can use the same tasks."""
        self.is_shown = False
        """Whether the transformed rows are for the user, rather than for a learner."""
        self.has_python_kernel = False
        """Whether its one learner runs a user's code, whose errors refuse the whole pass."""
        self.shared: dict[int, Any] = {}
        """The output of each transform that has had its turn, for the members of a committee that share it."""
        self._undoers: list[Callable[[int], None]] = []
        self._finishers: list[Callable[[], None]] = []

    def converted(self, X: Examples, columns: Columns, width: int | None) -> Rows:
        """Return the rows in these columns, which take in new names if the call learns."""
        if self.is_learning:
            mark = columns.mark()
            self.on_failure(lambda n_learnt: None if n_learnt else columns.rewind(mark))
        rows = columns.convert(X, width, learning=self.is_learning)
        if rows.batch.extent is None:
            self.require_rows(rows.batch.n)
        return rows

    def require_rows(self, n: int) -> None:
        if self.n is None:
            self.n = n
        elif n != self.n:
            raise InputError(f"there are {n:,} rows but {self.n:,} labels")

    def answer_in(self, output: Any) -> None:
        """Have the last task write to this."""
        unit, rows, _ = self.tasks[-1]
        self.tasks[-1] = Task(unit, rows, output)

    def on_failure(self, undo: Callable[[int], None]) -> None:
        """Have `undo(n_learnt)` called if the pass stops early. The rows that were learnt by then are kept."""
        self._undoers.append(undo)

    def on_success(self, finish: Callable[[], None]) -> None:
        self._finishers.append(finish)

    def is_undone_by(self, error: BaseException) -> bool:
        """Return whether an error takes back the whole pass. Otherwise the rows before it stay learnt."""
        is_refusal = isinstance(error, Exception) and not isinstance(error, DivergenceError)
        return isinstance(error, Unvetted) or (self.has_python_kernel and is_refusal)

    def undo(self, n_learnt: int) -> None:
        while self._undoers:
            self._undoers.pop()(n_learnt)

    def settle(self) -> None:
        """Finish a pass that has succeeded. It can no longer be undone."""
        self._undoers.clear()
        self.is_shown = False
        """Whether the transformed rows are for the user, rather than for a learner."""
        self.has_python_kernel = False
        while self._finishers:
            self._finishers.pop(0)()
