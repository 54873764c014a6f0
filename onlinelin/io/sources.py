"""A file or a pipe, decompressed, as blocks of whole lines."""

import codecs
import io
import lzma
import os
import stat
import sys
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

import numpy as np

from onlinelin.errors import FileError, Message, Option, ParameterError
from onlinelin.io.checksum import Checksum, Mark
from onlinelin.io.streams import Decompressed, Pipe, Recoded, Stopped, Stream, decompressor_for
from onlinelin.limits import MAX_LINE_BYTES

FilePath = str | os.PathLike[str]
Data = Any
"""A path, "-" for standard input, a data frame or a list of dicts."""
IN_MEMORY = "the data"
NOT_UTF8 = Message("the text is not UTF-8; name its encoding with ", Option("encoding"))
_HEAD_BYTES = 2**20


class Control(NamedTuple):
    """How a caller steers the reading."""

    patience: float = 0.0
    """Seconds for which a pipe's first block is gathered, since the columns' kinds are told from it."""
    should_stop: Callable[[], bool] = lambda: False
    """Once this is true, a pipe hands over what has arrived, and raises `Stopped`."""
    checksum: Checksum | None = None
    """If given, it takes in all that is read, and each block gets its mark."""


class Lines(NamedTuple):
    """A block of whole lines, and how far the input had been read at its end."""

    text: bytes
    mark: Mark | None
    progress: float | None


class LineTooLong(Exception):
    """The reader that catches this knows the line's number."""


class Source:
    """An open input, whatever it is packed in."""

    def __init__(self, name: str, file: io.FileIO, encoding: str | None, control: Control, stack: ExitStack) -> None:
        self.name = name
        self.inner_name = name
        """The name of a zip's member; else the same as `name`."""
        self.checksum = control.checksum
        self.head = b""
        """The first bytes, which `blocks` gives again."""
        self.is_all_in_head = False
        self._file = file
        self._stack = stack
        self._is_abandoned = threading.Event()
        status = os.fstat(file.fileno())
        self._size = status.st_size
        self._pipe: Pipe | None = None
        if stat.S_ISREG(status.st_mode):
            magic = file.read(8)
            file.seek(-len(magic), os.SEEK_CUR)
        else:
            self._pipe = Pipe(file, lambda: self._is_abandoned.is_set() or control.should_stop())
            magic = self._pipe.open(_HEAD_BYTES, control.patience)
        self._stream = self._unpacked(magic)
        if encoding:
            self._stream = Recoded(self._stream, encoding)
        self._read_head()

    @property
    def progress(self) -> float | None:
        """The share that has been read, if that is known."""
        return self._file.tell() / self._size if self._size and not self._pipe else None

    def extend_head(self) -> bool:
        """Wait for more of the first bytes. Return whether any came."""
        if self.is_all_in_head or len(self.head) > MAX_LINE_BYTES:
            return False
        try:
            more = self._read(max(_HEAD_BYTES, len(self.head)))
        except Stopped:  # the next read raises it again, after the head has been used
            return False
        self.head = (self.head + more).removeprefix(codecs.BOM_UTF8)
        self.is_all_in_head = not more
        return bool(more)

    def blocks(self, size: int, padding: bytes = b"", whole: Callable[[bytes], int] | None = None) -> Iterator[Lines]:
        """Yield blocks of about this size, each ending in a line break and then the padding.

        Where a record can span lines, `whole` says how many bytes of some lines are whole records.
        """
        pending: list[bytes] = []
        for chunk in self._chunks(size):
            end = end_of_lines(chunk)
            if end:
                text = b"".join([*pending, memoryview(chunk)[:end], padding])
                length = whole(text) if whole else len(text)
                pending = [text[length:]]
                if length:
                    yield self._lines(text[:length], padding)
            pending.append(chunk[end:])
            if sum(map(len, pending)) > MAX_LINE_BYTES:
                what = "record that starts here" if whole else "line"
                raise LineTooLong(f"the {what} is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB")
        if rest := b"".join(pending):
            yield self._lines(rest.removesuffix(b"\n") + b"\n" + padding, padding)

    def numbered_blocks(self, size: int, whole: Callable[[bytes], int] | None = None) -> Iterator[tuple[int, Lines]]:
        """Yield each block with the number of lines before it."""
        before = 0
        try:
            for block in self.blocks(size, whole=whole):
                yield before, block
                before += count_lines(block.text)
        except LineTooLong as error:
            raise self.error(before + 1, str(error)) from None

    def seekable_file(self) -> IO[bytes]:
        """Return the whole input as a file, for a format whose index is at its end."""
        if self._stream is self._file:
            return self._file
        copy = self._temporary_file()
        copy.writelines(self._chunks(_HEAD_BYTES))
        return copy

    def abandon(self) -> None:
        """Release a thread that is waiting on the pipe."""
        self._is_abandoned.set()

    def error(self, line: int, *cause: str | Option) -> FileError:
        return FileError(Message(f"{self.name}, line {line}: ", *cause))

    def _lines(self, text: bytes, padding: bytes) -> Lines:
        mark = None
        if self.checksum:
            mark = self.checksum.add([memoryview(text)[: len(text) - len(padding)]])
        return Lines(text, mark, self.progress)

    def _chunks(self, size: int) -> Iterator[bytes]:
        yield self.head
        while chunk := self._read(size):
            yield chunk

    def _read(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError) as error:
            raise FileError(f"{self.name} is damaged: {error}") from error
        except UnicodeError as error:
            raise FileError(f"{self.name} is not in the given encoding: {error}") from error

    def _read_head(self) -> None:
        """Fill the head as far as that needs no waiting, after the first bytes."""
        while self.extend_head():
            may_wait = self._pipe is not None and not self._pipe.has_ended
            if may_wait or len(self.head) + len(codecs.BOM_UTF8) >= _HEAD_BYTES:
                break
        if self.head.startswith(b"\x28\xb5\x2f\xfd"):
            raise FileError(f"{self.name} is compressed with zstd; unpack it, or pipe it in with zstd -dc")
        if self.head[257:265] in (b"ustar\x0000", b"ustar  \x00"):
            raise FileError(f"{self.name} is a tar archive; unpack it, or pipe one file in with tar -xOf")

    def _unpacked(self, magic: bytes) -> Stream:
        stream: Stream = self._pipe or self._file
        if new_decompressor := decompressor_for(magic):
            return Decompressed(stream, new_decompressor)
        if not magic.startswith(b"PK\x03\x04"):
            return stream
        archive: IO[bytes] = self._file
        if self._pipe:  # a zip's index is at its end
            archive = self._temporary_file()
            archive.writelines(iter(lambda: stream.read(_HEAD_BYTES), b""))
        try:
            members = self._stack.enter_context(zipfile.ZipFile(archive))
            self.inner_name = _only_member(self.name, members.namelist())
            return self._stack.enter_context(members.open(self.inner_name))
        except (zipfile.BadZipFile, RuntimeError, NotImplementedError) as error:
            raise FileError(f"{self.name} cannot be unzipped: {error}") from error

    def _temporary_file(self) -> IO[bytes]:
        """Return a file with no name, of which nothing is left however the process ends."""
        return self._stack.enter_context(tempfile.TemporaryFile())


@contextmanager
def open_source(path: FilePath, encoding: str | None, control: Control) -> Iterator[Source]:
    """Open a file, or standard input for "-"."""
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise ParameterError(f"there is no encoding named {encoding!r}") from None
    with ExitStack() as stack:
        if os.fspath(path) == "-":
            file = io.FileIO(sys.stdin.fileno(), closefd=False)
        else:
            file = stack.enter_context(io.FileIO(path, opener=_open_at_once))
        yield Source(name_of(path), file, encoding, control, stack)


def is_path(data: Data) -> bool:
    return isinstance(data, str | os.PathLike)


def name_of(data: Data) -> str:
    """Return what messages call an input."""
    if not is_path(data):
        return IN_MEMORY
    return "standard input" if os.fspath(data) == "-" else os.fspath(data)


def status_of(path: FilePath) -> os.stat_result:
    """Return the status of a file, or of standard input for "-"."""
    return os.fstat(sys.stdin.fileno()) if os.fspath(path) == "-" else os.stat(path)


def end_of_lines(text: bytes) -> int:
    """Return how many bytes are whole lines. A last \\r does not count, since it may be half of a \\r\\n."""
    return text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1


def count_lines(text: bytes) -> int:
    """Count whole lines. NumPy is several times faster than `bytes.count`, and lets other threads run."""
    codes = np.frombuffer(text, np.uint8)
    return int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))


def _open_at_once(path: str, flags: int) -> int:
    """Open a named pipe without waiting for its writer, so that the wait is one that can be stopped."""
    if sys.platform != "linux":  # elsewhere such a pipe may seem to have ended
        return os.open(path, flags)
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def _only_member(name: str, entries: list[str]) -> str:
    def is_data(entry: str) -> bool:
        is_hidden = any(part.startswith(("__MACOSX", ".")) for part in PurePosixPath(entry).parts)
        return not is_hidden and not entry.endswith("/")

    members = list(filter(is_data, entries))
    if "[Content_Types].xml" in members or "mimetype" in members:
        raise FileError(f"{name} is a spreadsheet or a document; export it as CSV")
    if len(members) != 1:
        raise FileError(f"{name} holds {len(members)} files ({', '.join(members[:5])}); it must hold exactly one")
    return members[0]
