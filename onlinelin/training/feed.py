"""A file's batches for a command: read on a second thread, epoch after epoch, until Ctrl-C."""

import hashlib
import os
import queue
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

import numpy as np

from onlinelin import io
from onlinelin.errors import FileError
from onlinelin.io.examples import Examples, concatenate

LOOKAHEAD_ROWS = 10_000
_LOOKAHEAD_BATCHES = 16
_SHUFFLED_ROWS = 2**15


class Interrupted(Exception):
    """Ctrl-C was pressed. It is raised between batches, when the model is whole."""


class Feed:
    def __init__(self, file: str, options: dict[str, Any], shuffle_seed: int | None = None) -> None:
        self.file, self.options, self._seed = file, options, shuffle_seed
        self.is_file = file != "-" and os.path.isfile(file)
        self._whole: Examples | None = None
        self._begun: Iterator[Examples] | None = None
        self._is_stopping = False

    @property
    def can_repeat(self) -> bool:
        return self.is_file or self._seed is not None

    def fingerprint(self) -> str | None:
        """Of the file's start only, so that a run can go on after a later line is mended, or more are added."""
        if not self.is_file:
            return None
        with open(self.file, "rb") as file:
            return hashlib.blake2b(file.read(4096), digest_size=8).hexdigest()

    def head(self, rows: int = LOOKAHEAD_ROWS) -> list[Examples]:
        """The first batches, which the next epoch gives again."""
        if self._seed is not None:
            return [self._loaded()]
        batches, head = self._read(), list[Examples]()
        for examples in batches:
            head.append(examples)
            if sum(map(len, head)) >= rows or len(head) == _LOOKAHEAD_BATCHES:
                break
        self._begun = chain(iter(head[:]), batches)
        return head

    def epoch(self, number: int, skip: int = 0) -> Iterator[Examples]:
        """The batches of one pass, less its first `skip` rows."""
        batches, self._begun = (
            self._begun or (self._read() if self._seed is None else self._shuffled(number)),
            None,
        )
        for examples in batches:
            if self._is_stopping:
                raise Interrupted
            if skip < len(examples):
                yield examples[skip:] if skip else examples
            skip = max(skip - len(examples), 0)
        if skip:
            raise FileError(f"{self.file} has fewer rows than the interrupted run had learnt")

    @contextmanager
    def deferring_interrupts(self) -> Iterator[None]:
        """Let Ctrl-C or SIGTERM end the feed at the next batch. A second one acts at once."""

        def stop(number: int, frame: Any) -> None:
            self._is_stopping = True
            signal.signal(number, handlers[number])

        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        handlers: dict[int, Any] = {number: signal.signal(number, stop) for number in numbers}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _loaded(self) -> Examples:
        self._whole = self._whole or concatenate(list(self._read()))
        return self._whole

    def _shuffled(self, epoch: int) -> Iterator[Examples]:
        whole = self._loaded()
        order = np.random.default_rng([self._seed or 0, epoch]).permutation(len(whole))
        for start in range(0, len(order), _SHUFFLED_ROWS):
            yield whole[order[start : start + _SHUFFLED_ROWS]].but(
                progress=start / len(order), n_missing=0 if start else whole.n_missing
            )

    def _read(self) -> Iterator[Examples]:
        ready: queue.Queue[Any] = queue.Queue(2)
        is_abandoned = threading.Event()

        def produce() -> None:
            try:
                for examples in io.batches(self.file, **self.options):
                    ready.put(examples)
                    if is_abandoned.is_set():
                        return
                ready.put(None)
            except BaseException as error:
                ready.put(error)

        reader = threading.Thread(target=produce, daemon=True)
        reader.start()
        try:
            while (item := self._next(ready)) is not None:
                if isinstance(item, BaseException):
                    raise item
                yield item
        finally:
            is_abandoned.set()
            with suppress(queue.Empty):
                while True:
                    ready.get_nowait()
            reader.join(5 if self.is_file else 0.3)  # a pipe may never answer

    def _next(self, ready: queue.Queue[Any]) -> Any:
        while not self._is_stopping:
            with suppress(queue.Empty):
                return ready.get(timeout=0.1)
        raise Interrupted
