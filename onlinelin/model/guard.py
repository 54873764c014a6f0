"""The lock that makes a model safe to share between threads."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

LEARNING, SCORING = 0, 1
OPEN_GATE = np.ones(2, np.intp)


class Guard:
    """One change at a time, and no reading during it. All the parts of one model share a guard.

    The compiled one-row calls take no lock: they hold the GIL throughout, and decline while the gate is shut.
    Each lock here is held by a `with`, so that Ctrl-C cannot leave it taken.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.gate = OPEN_GATE.copy()
        """Whether one-row LEARNING, and one-row SCORING, may go ahead."""
        self._gate: Any = self.gate.data
        self._changing = threading.Lock()
        self._readers: list[tuple[int, Any]] = []
        """Each thread that may still be in `share`, and a lock that it holds while it is."""

    def change(self, work: Callable[..., T], *arguments: Any) -> T:
        """Call `work` while no other thread uses the model."""
        if self._readers and self._is_reading():
            raise _nested()
        with self.lock:
            if self._changing.locked():
                raise _nested()
            with self._changing:
                gate = self._gate
                gate[LEARNING] = gate[SCORING] = 0
                try:
                    while self._readers:
                        with self._readers[-1][1]:
                            self._readers.pop()
                    return work(*arguments)
                finally:
                    gate[LEARNING] = 0 if self._readers else 1
                    gate[SCORING] = 1

    def share(self, work: Callable[..., T], *arguments: Any) -> T:
        """Call `work`, which changes nothing, while no thread changes the model. Others may read it meanwhile."""
        if self._readers and self._is_reading():
            return work(*arguments)
        turn = threading.Lock()
        with turn:
            with self.lock:
                self._gate[LEARNING] = 0  # the next learner waits for the readers, and opens it again
                readers = [reader for reader in self._readers if reader[1].locked()]
                self._readers = [*readers, (threading.get_ident(), turn)]
            return work(*arguments)

    def look(self, work: Callable[..., T], *arguments: Any) -> T:
        """Like `share`, for a short call that is not worth overlapping with others."""
        if self._readers and self._is_reading():
            return work(*arguments)
        with self.lock:
            was_open = self._gate[LEARNING]
            self._gate[LEARNING] = 0
            result = work(*arguments)
            self._gate[LEARNING] = 0 if self._readers else was_open
            return result

    def _is_reading(self) -> bool:
        thread = threading.get_ident()
        return any(reader == thread and turn.locked() for reader, turn in self._readers)


def _nested() -> RuntimeError:
    return RuntimeError("a model cannot learn from within one of its own calls, as in a signal handler or a kernel")
