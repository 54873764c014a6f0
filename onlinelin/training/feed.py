"""An input's batches for a run: read on a second thread, epoch after epoch, until told to stop."""

import math
import queue
import stat
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

import numpy as np

from onlinelin.errors import FileError
from onlinelin.io.ahead import Background
from onlinelin.io.checksum import Checksum, Mark
from onlinelin.io.examples import Examples, concatenate
from onlinelin.io.reading import read_batches
from onlinelin.io.sources import Control, FilePath, name_of, status_of
from onlinelin.io.streams import Stopped
from onlinelin.training.options import Recipe

OPENING_ROWS = 10_000
_OPENING_VALUES = 2**22
_SHUFFLED_ROWS = 2**15
_TICK_SECONDS = 0.05


class Interrupted(Exception):
    """A run was told to stop. `checkpoint` is where it was saved after `n_seen` rows, or None if it was not."""

    def __init__(self, checkpoint: Path | None = None, n_seen: int = 0) -> None:
        super().__init__(checkpoint, n_seen)
        self.checkpoint = checkpoint
        self.n_seen = n_seen


class Feed:
    """The opening rows are held, so that a run can be planned from them, and begun again, even on a pipe.

    Args:
        path: The input, or "-".
        recipe: It says how to read, and whether to shuffle.
        stop: Once it is set, `Interrupted` is raised: between a file's batches, or after all that a pipe has brought.
        patience: Seconds for which a slow pipe's opening rows are awaited.
        is_marked: Give each batch the checksum of the input so far.
        expected: The mark with which an earlier run ended.
    """

    def __init__(
        self,
        path: FilePath,
        recipe: Recipe,
        *,
        stop: threading.Event | None = None,
        patience: float = math.inf,
        is_marked: bool = False,
        expected: Mark | None = None,
    ) -> None:
        self.name = name_of(path)
        self.is_file = is_file(path)
        self.is_shuffled = recipe.learning.shuffle
        self._path = path
        self._recipe = recipe
        self._is_live = not stat.S_ISREG(status_of(path).st_mode)
        self._stop = stop or threading.Event()
        self._patience = patience
        self._deadline = math.inf if self.is_file else time.monotonic() + patience
        self._is_marked = is_marked
        self._expected = expected
        self._open()

    def _open(self) -> None:
        is_closed = threading.Event()
        self._checksum = Checksum(self._expected)
        control = Control(
            self._patience,
            lambda: self._stop.is_set() or is_closed.is_set(),
            self._checksum if self._is_marked else None,
        )
        self._reader = Background(read_batches(self._path, self._recipe.reading, control), 2, is_closed.set)
        self._held: list[Examples] = []
        self._n_held = 0
        self._n_held_values = 0
        self._n_dropped = 0
        self._has_ended = False
        self._error: Exception | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._reader.close()

    @property
    def can_restart(self) -> bool:
        """Whether the rows can still be had from the first."""
        return self.is_file or not self._n_dropped

    @property
    def has_whole_opening(self) -> bool:
        """Whether enough rows have come to plan a run from, or all that there are."""
        if self._has_ended:
            return self._error is None
        is_enough = self._n_held >= OPENING_ROWS or self._n_held_values >= _OPENING_VALUES
        return not self.is_shuffled and (is_enough or self._n_dropped > 0)

    @property
    def agrees(self) -> bool | None:
        """Whether the input starts as the expected mark says; None until that much has been read."""
        return self._checksum.agrees if self._expected else None

    def expect_nothing(self) -> None:
        """Forget the expected mark, for a run that begins again."""
        self._expected = None

    def opening(self) -> Examples:
        """Return the first rows, or all if they are shuffled. A fault, a slow pipe or a stop leaves fewer."""
        self._rewind()
        while not self.has_whole_opening and not self._has_ended:
            if self._held and not self.is_shuffled and time.monotonic() > self._deadline:
                break
            self._receive()
        if self._error and (self.is_shuffled or not self._held):
            raise self._error
        self._held = [concatenate(self._held)]
        return self._held[0]

    def epoch(
        self, number: int, first_row: int = 0, on_idle: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, Examples]]:
        """Yield the batches of one pass, each with the number of rows before it.

        Shuffling leaves the rows before `first_row` in place. `on_idle` is called while no rows come.
        """
        batches = self._shuffled(number, first_row) if self.is_shuffled else self._in_order(on_idle)
        for before, examples in batches:
            if self._stop.is_set() and (self.is_shuffled or not self._is_live):
                raise Interrupted
            yield before, examples

    def _rewind(self) -> None:
        if self.is_file and self._n_dropped:
            self._reader.close()
            self._open()

    def _receive(self) -> Examples | None:
        """Wait a moment for the next batch, and hold it. Past the opening, only the latest is held."""
        if self._stop.is_set() and not self._is_live:
            raise Interrupted
        examples = None
        try:
            examples = self._reader.take(_TICK_SECONDS)
        except queue.Empty:
            return None
        except Stopped:
            self._error = Interrupted()
        except FileError as error:
            self._error = error
        if examples is None:
            self._has_ended = True
            return None
        if self.has_whole_opening:
            self._n_dropped += self._n_held
            self._held = []
            self._n_held = 0
        self._held.append(examples)
        self._n_held += len(examples)
        if not self._n_dropped:
            self._n_held_values += examples.n_values
        return examples

    def _in_order(self, on_idle: Callable[[], None]) -> Iterator[tuple[int, Examples]]:
        self._rewind()
        before = self._n_dropped
        for held in list(self._held):
            yield before, held
            before += len(held)
        while not self._has_ended:
            if examples := self._receive():
                yield before, examples
                before += len(examples)
            else:
                on_idle()
        if self._error:
            raise self._error

    def _shuffled(self, epoch: int, first_row: int) -> Iterator[tuple[int, Examples]]:
        whole = self.opening()
        order = np.arange(len(whole))
        np.random.default_rng([self._recipe.learning.seed, epoch]).shuffle(order[first_row:])
        for before in range(0, len(order), _SHUFFLED_ROWS):
            examples = whole[order[before : before + _SHUFFLED_ROWS]]
            if before:
                examples = examples.but(n_missing=0, notes=())
            yield before, examples.but(progress=before / len(order))


def is_file(path: FilePath) -> bool:
    """Return whether an input can be read again from its start."""
    return str(path) != "-" and stat.S_ISREG(status_of(path).st_mode)
