"""Streams of bytes that hand over what has arrived, and wait only when they have nothing."""

import bz2
import codecs
import io
import lzma
import os
import select
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

_PIPE_BYTES = 2**20
_POLL_SECONDS = 0.05
_BURST_BYTES = 2**15
_BURST_SECONDS = 0.005
_SLICE_BYTES = 2**16
_MAGIC_BYTES = 6


class Stream(Protocol):
    def read(self, size: int, /) -> bytes:
        """Return some bytes, about `size` at most; or none, at the end."""


class Stopped(Exception):
    """A pipe was told to stop, and has handed over all that had arrived."""


class Pipe:
    """A pipe or a terminal. A slow writer's line is passed on at once, and a fast writer's fill whole blocks."""

    def __init__(self, file: io.FileIO, should_stop: Callable[[], bool]) -> None:
        self.has_ended = False
        self._file = file
        self._should_stop = should_stop
        self._opening = b""
        self._allowance = _PIPE_BYTES
        """How much more is read after a stop: all that the pipe can have held, and not a writer's endless flow."""
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # the usual 64 kB would stall the writer while a block is handed over
                fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def open(self, size: int, patience: float) -> bytes:
        """Gather the first bytes, for up to `patience` seconds after they begin. `read` gives them again."""
        self._opening = self._gathered(size, patience)
        while len(self._opening) < _MAGIC_BYTES and b"\n" not in self._opening and not self.has_ended:
            self._opening += self._gathered(size, 0)
        return self._opening

    def read(self, size: int, /) -> bytes:
        data = self._opening or self._gathered(size, 0)
        self._opening = b""
        return data

    def _gathered(self, size: int, patience: float) -> bytes:
        """Wait for bytes, and add those that follow within `patience` seconds, or a moment more in a burst."""
        first = self._take(size, float("inf"))
        if not first and (not self.has_ended or self._should_stop()):  # Ctrl-C ends the writer too, in mid-line
            raise Stopped
        parts = [first]
        total = len(first)
        started = time.monotonic()
        while parts[-1] and total < size:
            wait = max(patience, _BURST_SECONDS) if total >= _BURST_BYTES else patience
            parts.append(self._take(size - total, started + wait))
            total += len(parts[-1])
        return b"".join(parts)

    def _take(self, size: int, deadline: float) -> bytes:
        """Read once. Return nothing if the end, the deadline or a stop comes first."""
        while not self.has_ended and self._allowance > 0:
            is_stopping = self._should_stop()
            wait = 0 if is_stopping else max(deadline - time.monotonic(), 0)
            if self._is_ready(min(wait, _POLL_SECONDS), deadline):
                data = self._file.read(min(size, _PIPE_BYTES))
                self.has_ended = not data
                if is_stopping:
                    self._allowance -= len(data)
                return data
            if not wait:
                break
        return b""

    def _is_ready(self, seconds: float, deadline: float) -> bool:
        if os.name != "posix":  # a pipe cannot be watched there, so the read itself waits
            return time.monotonic() < deadline
        return bool(select.select([self._file], [], [], seconds)[0])


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def decompressor_for(magic: bytes) -> Callable[[], _Decompressor] | None:
    """Return what makes a decompressor for a stream with these first bytes, if it is gzip, bzip2 or xz."""
    if magic.startswith(b"\x1f\x8b"):
        return lambda: zlib.decompressobj(zlib.MAX_WBITS + 16)
    if magic.startswith(b"BZh") and magic[3:4].isdigit():
        return bz2.BZ2Decompressor
    if magic.startswith(b"\xfd7zXZ\x00"):
        return lzma.LZMADecompressor
    return None


class Decompressed:
    """A compressed stream of one or more members. `gzip.open` would wait for more while it still has lines."""

    def __init__(self, stream: Stream, new_decompressor: Callable[[], _Decompressor]) -> None:
        self._stream = stream
        self._new_decompressor = new_decompressor
        self._decompressor = new_decompressor()
        self._arrived = io.BytesIO()
        self._pending = b""

    def read(self, size: int, /) -> bytes:
        parts: list[bytes] = []
        room = size
        while room:
            if piece := self._decompress(room):
                parts.append(piece)
                room -= len(piece)
            elif parts:
                break
            elif data := self._stream.read(size):
                self._arrived = io.BytesIO(data)
            elif self._decompressor.eof:
                break
            else:
                raise EOFError("the compressed data is cut short")
        return b"".join(parts)

    def _decompress(self, size: int) -> bytes:
        """Return up to `size` bytes from the input that has arrived; none only when that is used up."""
        while True:
            if self._decompressor.eof:
                self._pending = self._pending.lstrip(b"\0")  # members may be padded
                if self._pending:
                    self._decompressor = self._new_decompressor()
            if not self._decompressor.eof:
                piece = self._decompressor.decompress(self._pending, size)
                if self._decompressor.eof:
                    self._pending = self._decompressor.unused_data
                else:
                    self._pending = getattr(self._decompressor, "unconsumed_tail", b"")  # only zlib hands it back
                if piece:
                    return piece
            if not self._pending:
                self._pending = self._arrived.read(_SLICE_BYTES)
                if not self._pending:
                    return b""


class Recoded:
    """A stream of text in some encoding, as UTF-8."""

    def __init__(self, stream: Stream, encoding: str) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder(encoding)()

    def read(self, size: int, /) -> bytes:
        while True:
            data = self._stream.read(size)
            text = self._decoder.decode(data, final=not data)
            if text or not data:
                return text.encode()
