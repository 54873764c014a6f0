"""The account of the rows that a run skips."""

from collections.abc import Callable, Sequence

from onlinelin.errors import FileError, Message
from onlinelin.io.faults import BadRow

_N_NAMED = 5
_FEWEST_TO_STOP = 100
_MOST_BAD_SHARE = 0.9


class Skips:
    """Counts bad rows, and names the first few, and then the 10th, the 100th and so on."""

    def __init__(self, on_note: Callable[[str], None] = lambda text: None) -> None:
        self.n_bad = 0
        self._n_good = 0
        self._first = ""
        self._next_named = 10
        self._on_note = on_note

    def add(self, bad: Sequence[BadRow], n_good: int) -> None:
        self._n_good += n_good
        for row in bad:
            self.n_bad += 1
            self._first = self._first or row.message
            if self.n_bad <= _N_NAMED:
                self._on_note(Message("skipped ", row.message))
            elif self.n_bad == self._next_named:
                self._on_note(Message(f"skipped {self.n_bad:,} rows so far; the latest is ", row.message))
                self._next_named *= 10

    def require_some_good(self, *, is_all: bool = False) -> None:
        """Stop if nearly all the rows are bad, once there are enough to tell, or no more."""
        n_rows = self.n_bad + self._n_good
        if self.n_bad > _MOST_BAD_SHARE * n_rows and (is_all or self.n_bad >= _FEWEST_TO_STOP):
            cause = f"{self.n_bad:,} of {n_rows:,} rows are bad, which is too many to skip; the first is "
            raise FileError(Message(cause, self._first))


def summary(name: str, n_bad: int) -> str:
    return f"{name}: skipped {n_bad:,} bad {'row' if n_bad == 1 else 'rows'}"
