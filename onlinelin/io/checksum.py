"""A running hash of an input, by which a resumed run knows that the rows it learnt have not changed."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Lane = memoryview | np.ndarray


class Mark(NamedTuple):
    """The hash of an input's start. Its length is in bytes of text, or in rows of Parquet."""

    length: int
    crc: int


class Checksum:
    """A CRC-32 of all that has been added, which does not depend on how that was cut into blocks.

    It guards against accidents, and is several times faster than a parser. A cryptographic hash is not.
    """

    def __init__(self, expected: Mark | None = None) -> None:
        self.agrees: bool | None = None
        """Whether the input starts as `expected` says; None until that much has been added."""
        self._expected = expected
        self._length = 0
        self._crcs: list[int] = []

    def add(self, lanes: Sequence[Lane]) -> Mark:
        """Take in more of the input, and return the mark at its end. Text is one lane, and a table one a column."""
        self._crcs = self._crcs or [0] * len(lanes)
        size = len(lanes[0])
        if self._expected and 0 < self._expected.length - self._length <= size:
            starts = [lane[: self._expected.length - self._length] for lane in lanes]
            self.agrees = _combined(self._extended(starts)) == self._expected.crc
        self._crcs = self._extended(lanes)
        self._length += size
        return Mark(self._length, _combined(self._crcs))

    def _extended(self, lanes: Sequence[Lane]) -> list[int]:
        return [zlib.crc32(memoryview(lane), crc) for lane, crc in zip(lanes, self._crcs, strict=True)]  # type: ignore[arg-type]


def _combined(crcs: list[int]) -> int:
    return zlib.crc32(np.array(crcs, "<u4").tobytes())
