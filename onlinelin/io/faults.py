"""Bad rows, for a reading that goes on past them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from onlinelin.errors import FileError, InputError, OnlinelinError

_ROWS_AFTER_FAULT = 32


class BadRow(NamedTuple):
    """A row that was skipped."""

    line: int
    message: str
    """The file, the line and the cause."""


class Faults:
    """Where a reader puts the faults of some lines. Unless it `skips`, the first is raised."""

    def __init__(self, skips: bool) -> None:
        self.skips = skips
        self._messages: dict[int, str] = {}

    def add(self, line: int, error: FileError) -> None:
        if not self.skips:
            raise error from None
        self._messages.setdefault(line, error.message)

    def take(self) -> tuple[BadRow, ...]:
        """Return those that have been added since the last call, in the order of their lines."""
        rows = tuple(BadRow(*pair) for pair in sorted(self._messages.items()))
        self._messages = {}
        return rows


def refusals(n_rows: int, attempt: Callable[[slice], object]) -> Iterator[tuple[int, OnlinelinError]]:
    """Put all the rows through `attempt`, in runs and in order. Yield each that it refuses on its own, with the error.

    A refused attempt must change nothing. The runs shrink at a fault and then double, so the work stays nearly in
    proportion to the rows, however many are bad.
    """
    start = 0
    size = n_rows
    while start < n_rows:
        size = min(size, n_rows - start)
        try:
            attempt(slice(start, start + size))
        except (InputError, FileError) as error:
            if size > 1:
                size //= 2
                if error.row is not None:
                    size = min(size, max(error.row, 1))
                continue
            yield start, error
        start += size
        size = max(2 * size, _ROWS_AFTER_FAULT)
