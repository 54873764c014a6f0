"""An input's batches for a run: read on a second thread, epoch after epoch, until told to stop."""

import math
import queue
import stat
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

from onlinelin.errors import FileError
from onlinelin.io import reading
from onlinelin.io.ahead import Background
from onlinelin.io.checksum import Checksum, Mark
from onlinelin.io.examples import Examples, concatenate
from onlinelin.io.options import Options
from onlinelin.io.reading import Interpreter, Parsed
from onlinelin.io.sources import Control, Data, is_path, name_of, status_of
from onlinelin.io.streams import Stopped
from onlinelin.io.tables.block import Block, join_blocks
from onlinelin.training.replaying import Replay
from onlinelin.training.shuffling import Deck
from onlinelin.training.skipping import Skips

_TICK_SECONDS = 0.05


class Interrupted(Exception):
    """A run was told to stop. `checkpoint` is where it was saved after `n_seen` rows, or None if it was not."""

    def __init__(self, checkpoint: Path | None = None, n_seen: int = 0) -> None:
        super().__init__(checkpoint, n_seen)
        self.checkpoint = checkpoint
        self.n_seen = n_seen


class Feed:
    """The opening rows are held as they were read, so that a run can be planned from them, and begun again.

    Args:
        data: The input.
        options: How to read it.
        seed: If it is not None, each epoch is shuffled.
        stop: Once it is set, `Interrupted` is raised: between a file's batches, or after all that a pipe has brought.
        patience: Seconds for which a slow pipe's opening rows are awaited.
        is_marked: Give each batch the checksum of the input so far.
        is_repeated: Keep the rows of a pass in order for the next, if they fit in memory.
        expected: The mark with which an earlier run ended.
        on_note: Called with each note on a bad row that is skipped.
        on_early: Called with the bad and unlabelled rows so far, again and again, while `opening` has no others.
    """

    def __init__(
        self,
        data: Data,
        options: Options,
        *,
        seed: int | None = None,
        stop: threading.Event | None = None,
        patience: float = math.inf,
        is_marked: bool = False,
        is_repeated: bool = False,
        expected: Mark | None = None,
        on_note: Callable[[str], None] = lambda text: None,
        on_early: Callable[[Examples], None] = lambda examples: None,
    ) -> None:
        self.name = name_of(data)
        self.is_file = is_file(data)
        self.seed = seed
        self._data = data
        self._options = options
        self._is_live = is_path(data) and not stat.S_ISREG(status_of(data).st_mode)
        self._stop = stop or threading.Event()
        self._patience = patience
        self._deadline = math.inf if self.is_file else time.monotonic() + patience
        self._is_marked = is_marked
        self._expected = expected
        self._on_note = on_note
        self._on_early = on_early
        self._interpreter: Interpreter | None = None
        self._deck: Deck | None = None
        self._replay = Replay() if is_repeated else None
        self._open()

    def _open(self) -> None:
        is_closed = threading.Event()
        self._checksum = Checksum(self._expected)
        control = Control(
            self._patience,
            lambda: self._stop.is_set() or is_closed.is_set(),
            self._checksum if self._is_marked else None,
        )
        self._reader = Background(reading.parse(self._data, self._options, control), 2, is_closed.set)
        self._held: list[Parsed] = []
        self._forget_examples()
        self._n_held = 0
        self._n_held_values = 0
        self._n_dropped = 0
        self._has_ended = False
        self._error: Exception | None = None

    def _forget_examples(self) -> None:
        self._interpreted: list[Examples] = []
        """The first of the held parts, as examples."""
        self.skips = Skips(self._on_note)
        """The account of the bad rows in those, and in all before them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._reader.close()
        if self._deck:
            self._deck.close()

    @property
    def is_shuffled(self) -> bool:
        return self.seed is not None

    @property
    def can_restart(self) -> bool:
        """Whether the rows can still be had from the first."""
        return self.is_file or self.is_shuffled or not self._n_dropped

    @property
    def has_whole_opening(self) -> bool:
        """Whether enough rows have come to plan a run from, or all that there are."""
        if self._has_ended:
            return self._error is None
        return self._n_dropped > 0 or reading.is_opening(self._n_held, self._n_held_values)

    @property
    def n_received(self) -> int:
        return self._n_dropped + self._n_held

    @property
    def is_in_time_order(self) -> bool:
        """Whether the opening rows have dates that never fall."""
        return bool(self._interpreter and self._interpreter.layout and self._interpreter.layout.is_in_time_order)

    @property
    def agrees(self) -> bool | None:
        """Whether the input starts as the expected mark says; None until that much has been read."""
        return self._checksum.agrees if self._expected else None

    def read_as(self, options: Options) -> None:
        """Judge the input again by these options, for a run that begins again or turns out to be another."""
        self._options = options
        self._interpreter = None
        self._replay = self._replay and Replay()
        self._forget_examples()

    def expect_nothing(self) -> None:
        """Forget the expected mark, for a run that begins again."""
        self._expected = None

    def opening(self) -> Examples:
        """Return the first good rows that have labels. A fault, a slow pipe or a stop leaves fewer."""
        if self.is_shuffled:
            return next(self.epoch(0))[1]
        self._replay = self._replay and Replay()  # reading again would leave its account of bad rows cut short
        self._rewind()
        while not (batches := self._opening_batches()) or not any(map(len, batches)):
            for examples in batches:
                self._on_early(examples)
            if self._has_ended or self.has_whole_opening:
                raise self._error or self._no_examples()
            while not (self._has_ended or self._receive()):
                pass
        return concatenate(batches).alone()

    def _opening_batches(self) -> list[Examples]:
        if self._interpreter and not self._interpreter.is_final:
            self.read_as(self._options)
        self._gather(self._deadline)
        batches: list[Examples] = []
        try:
            batches.extend(self._held_examples())
        except FileError:  # it is raised again when the run gets that far
            if not any(map(len, batches)):
                raise
        return batches

    def _no_examples(self) -> FileError:
        self.skips.require_some_good(is_all=True)
        if self._options.keeps_unlabelled and self.n_received:
            return FileError(f"{self.name} has no label in its first {self.n_received:,} rows")
        return reading.no_examples(self._data)

    def epoch(
        self, number: int, first_row: int = 0, on_idle: Callable[[], None] = lambda: None, *, gives_all: bool = False
    ) -> Iterator[tuple[int, Examples]]:
        """Yield the batches of one pass, each with the number of rows before it.

        Shuffling leaves the rows before `first_row` in place. `on_idle` is called while no rows come.
        Only if it `gives_all` do the batches have the skipped and the unlabelled, and perhaps no other rows.
        """
        before = 0
        for examples in self._shuffled(number, first_row) if self.is_shuffled else self._replayed(on_idle, gives_all):
            self._heed_stop(is_deaf=self._is_live and not self.is_shuffled)
            yield before, examples
            before += len(examples)

    def _heed_stop(self, *, is_deaf: bool = False) -> None:
        if self._stop.is_set() and not is_deaf:
            raise Interrupted

    def _rewind(self) -> None:
        if self.is_file and self._n_dropped:
            self._reader.close()
            self._open()

    def _gather(self, deadline: float) -> None:
        """Hold the opening, or as much of it as has come by the deadline."""
        while not (self.has_whole_opening or self._has_ended or (self._held and time.monotonic() > deadline)):
            self._receive()
        if not self.is_file and len(self._held) > 1 and not self._interpreted[1:]:
            self._join_held()

    def _join_held(self) -> None:
        """Join what a pipe has brought, since it may have come a row at a time."""
        blocks = [part for part in self._held if isinstance(part, Block)]
        batches = [part for part in self._held if isinstance(part, Examples)]
        self._held = [join_blocks(blocks) if blocks else concatenate(batches)]
        self._forget_examples()

    def _receive(self) -> bool:
        """Wait a moment for the next part, and hold it. Past the opening, only the latest is held."""
        self._heed_stop(is_deaf=self._is_live)
        part = None
        try:
            part = self._reader.take(_TICK_SECONDS)
        except queue.Empty:
            return False
        except Stopped:
            self._error = Interrupted()
        except FileError as error:
            self._error = error
        if part is None:
            self._has_ended = True
            return False
        if self.has_whole_opening:
            self._n_dropped += self._n_held
            self._held = []
            self._interpreted = []
            self._n_held = 0
            if self._interpreter:
                self._interpreter.is_final = True
        self._held.append(part)
        self._n_held += part.n_met
        if not self._n_dropped:
            self._n_held_values += part.n_values
        return True

    def _held_examples(self, start: int = 0) -> Iterator[Examples]:
        """Yield the held parts from this one on, as examples."""
        if self._interpreter is None and self._held:
            self._interpreter = Interpreter(self._held, self._options, is_final=self.is_file or self.has_whole_opening)
        for number in range(start, len(self._held)):
            if number == len(self._interpreted):
                assert self._interpreter
                self._interpreted.append(self._interpreter.examples(self._held[number]))
                fresh = self._interpreted[number]
                self.skips.add(fresh.skipped, fresh.n_met - len(fresh.skipped))
            self.skips.require_some_good()
            if self._interpreted[number].n_met:
                yield self._interpreted[number]

    def _replayed(self, on_idle: Callable[[], None], gives_all: bool) -> Iterator[Examples]:
        """Return the batches in order: from memory, if an earlier pass has left them there."""
        if self._replay is None:
            return self._in_order(on_idle, gives_all)
        if self._replay.batches is None or gives_all:
            return self._replay.recording(self._in_order(on_idle, gives_all))
        return iter(self._replay.batches)

    def _in_order(self, on_idle: Callable[[], None], gives_all: bool = False) -> Iterator[Examples]:
        self._rewind()
        if self._interpreter is None:
            self._gather(math.inf if self.is_file or self.is_shuffled else 0)
        is_empty = True
        start = 0
        while True:
            for examples in self._held_examples(start):
                is_empty = is_empty and not (len(examples) or (gives_all and examples.unlabelled))
                if gives_all or len(examples):
                    yield examples if gives_all else examples.alone()
            while not (self._has_ended or self._receive()):
                on_idle()
            if self._has_ended:
                break
            start = len(self._held) - 1
        if self._error or is_empty:
            raise self._error or self._no_examples()
        self.skips.require_some_good(is_all=True)

    def _shuffled(self, epoch: int, first_row: int) -> Iterator[Examples]:
        assert self.seed is not None
        self._replay = None
        self._deck = self._deck or Deck(self._in_order(lambda: None))
        return self._deck.dealt(self.seed, epoch, first_row, self._heed_stop)


def is_file(data: Data) -> bool:
    """Return whether an input can be read again from its start."""
    return not is_path(data) or (str(data) != "-" and stat.S_ISREG(status_of(data).st_mode))
