"""Keeping a file's parsed rows for its later epochs."""

from collections.abc import Iterator

from onlinelin.io import machine
from onlinelin.io.examples import Examples

_SHARE_OF_MEMORY = 0.25
_BYTES_OF_VALUE = 16
_BYTES_OF_ROW = 64


class Replay:
    """The batches of one whole pass, if they fit in a quarter of the memory."""

    def __init__(self) -> None:
        self.batches: list[Examples] | None = None
        self._room = _SHARE_OF_MEMORY * machine.memory_bytes()

    def recording(self, batches: Iterator[Examples]) -> Iterator[Examples]:
        """Pass the batches on. They are let go as soon as their size, or the file's, shows that they will not fit."""
        held: list[Examples] = []
        size = 0
        for examples in batches:
            if self._room:
                size += _BYTES_OF_VALUE * examples.n_values + _BYTES_OF_ROW * len(examples)
                held.append(examples.alone().but(tags=None))
                if size > self._room * min(2 * (examples.progress or 1), 1):
                    self._room = 0
                    held = []
            yield examples
        if self._room:
            self.batches = list(filter(len, held))
