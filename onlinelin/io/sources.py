"""A file or a pipe, decompressed, as blocks of whole lines."""

import bz2
import codecs
import gzip
import io
import os
import select
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from onlinelin.errors import FileError, ParameterError
from onlinelin.limits import MAX_LINE_BYTES

_HEAD_BYTES = 2**20
_PIPE_PATIENCE = 0.2  # seconds to wait for more, before a live stream's lines are passed on as they are


class Source:
    def __init__(self, name: str, inner_name: str, file: Any, raw: Any, encoding: str | None) -> None:
        self.name, self.inner_name, self._file, self._raw = name, inner_name, file, raw
        self.is_plain_file = file is raw and raw.seekable() and name != "standard input"
        self._size = os.fstat(raw.fileno()).st_size if raw.seekable() else 0
        self._is_live = file is raw and not raw.seekable() and os.name == "posix"
        self._decoder = encoding and codecs.getincrementaldecoder(encoding)()
        self.head = self._read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
        """The first bytes, which `blocks` and `chunks` give again."""

    @property
    def progress(self) -> float | None:
        """The share that has been read, if that is known."""
        return self._raw.tell() / self._size if self._size else None

    @property
    def may_pause(self) -> bool:
        """Whether this is a pipe with nothing more to read just now, so that what has come must not be held back."""
        return self._is_live and not select.select([self._raw], [], [], 0)[0]

    def chunks(self, size: int) -> Iterator[bytes]:
        yield self.head
        while chunk := self._read(size):
            yield chunk

    def blocks(self, size: int, padding: bytes = b"") -> Iterator[bytes]:
        """Blocks of about this size, each ending in a line break and then the padding."""
        pending: list[Any] = []
        for chunk in self.chunks(size):
            # A last \r may be half of a \r\n.
            end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if end:
                yield b"".join([*pending, memoryview(chunk)[:end], padding])
                pending = []
            pending.append(chunk[end:])
            if sum(map(len, pending)) > MAX_LINE_BYTES:
                raise LineTooLong
        if any(pending):
            yield b"".join([*pending, b"\n", padding])

    def numbered_blocks(self, size: int) -> Iterator[tuple[int, bytes]]:
        """Each block with the number of lines before it."""
        lines = 0
        try:
            for block in self.blocks(size):
                yield lines, block
                lines += count_byte(block, b"\n") or count_byte(block, b"\r")
        except LineTooLong as error:
            raise self.error(lines + 1, str(error)) from None

    def error(self, line: int, cause: str) -> FileError:
        return FileError(f"{self.name}, line {line}: {cause}")

    def _read(self, size: int) -> bytes:
        try:
            data = self._read_live(size) if self._is_live else self._file.read(size)
            if not self._decoder:
                return data
            return self._decoder.decode(data, final=not data).encode() or (data and self._read(size))
        except (EOFError, zlib.error, zipfile.BadZipFile, OSError) as error:
            raise FileError(f"{self.name} is damaged: {error}") from error
        except UnicodeError as error:
            raise FileError(f"{self.name} is not in the given encoding: {error}") from error

    def _read_live(self, size: int) -> bytes:
        parts = [self._file.read1(size)]
        size -= len(parts[0])
        while parts[-1] and size and (b"\n" not in parts[-1] or select.select([self._raw], [], [], _PIPE_PATIENCE)[0]):
            parts.append(self._file.read1(size))
            size -= len(parts[-1])
        return b"".join(parts)


def count_byte(block: bytes, byte: bytes) -> int:
    """Several times faster than `bytes.count`, and it lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(byte)))


class LineTooLong(Exception):
    def __str__(self) -> str:
        return f"the line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB"


@contextmanager
def open_source(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[Source]:
    name = inner_name = os.fspath(path)
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise ParameterError(f"there is no encoding named {encoding!r}") from None
    raw: Any
    with ExitStack() as stack:
        if name == "-":  # a buffer of its own, so that a thread that waits on it cannot hold up Python's exit
            name, raw = "standard input", io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
        else:
            raw = stack.enter_context(open(path, "rb"))
        magic, file = raw.peek(4)[:4], raw
        if magic.startswith(b"\x1f\x8b"):
            file = stack.enter_context(gzip.open(raw))
        elif magic.startswith(b"BZh") and magic[3:].isdigit():
            file = stack.enter_context(bz2.open(raw))
        elif magic == b"PK\x03\x04":
            inner_name, file = _only_member(name, raw, stack)
        yield Source(name, inner_name, file, raw, encoding)


def _only_member(name: str, raw: Any, stack: ExitStack) -> tuple[str, Any]:
    if not raw.seekable():  # a zip's index is at its end
        shutil.copyfileobj(raw, raw := stack.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
    try:
        archive = stack.enter_context(zipfile.ZipFile(raw))
        members = [
            member
            for member in archive.namelist()
            if not member.endswith("/") and not any(part.startswith(("__MACOSX", ".")) for part in member.split("/"))
        ]
        if "[Content_Types].xml" in members or "mimetype" in members:
            raise FileError(f"{name} is a spreadsheet or a document; export it as CSV")
        if len(members) != 1:
            raise FileError(f"{name} holds {len(members)} files ({', '.join(members[:5])}); it must hold exactly one")
        return members[0], stack.enter_context(archive.open(members[0]))
    except (zipfile.BadZipFile, RuntimeError, NotImplementedError) as error:
        raise FileError(f"{name} cannot be unzipped: {error}") from error
