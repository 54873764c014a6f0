"""CSV and its kin, parsed by Arrow a block at a time."""

import re
from collections.abc import Generator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from onlinelin.errors import FileError, Message, Option
from onlinelin.io.ahead import in_parallel
from onlinelin.io.options import Options
from onlinelin.io.sources import NOT_UTF8, Lines, Source, count_lines, end_of_lines
from onlinelin.io.tables.block import Block, is_numeric
from onlinelin.io.tables.dialect import Dialect, find_dialect
from onlinelin.io.tables.heading import Heading, find_heading
from onlinelin.io.tables.records import Records

_BLOCK_BYTES = 2**22
_ENOUGH_LINES = 200
_TEXT = pa.dictionary(pa.int32(), pa.string())
_SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


class DelimitedTable:
    """A table whose dialect and heading have been told from its first lines."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source = source
        self._options = options
        self.dialect, self.heading = self._look()

    def seem_numbers(self, *, if_empty: bool) -> list[bool]:
        """Return, for each column, whether its first rows are all numbers."""
        width = self.heading.width
        sample = _without_lines(self._head(), self.heading.lines_above)
        text, found = self.dialect.unquote(sample, width=width, fewest=self.heading.fewest, limit=count_lines(sample))
        if not text.size or self._misfits(found).any():
            return [if_empty] * width
        batch = self.dialect.parse(text, [None] * width, self._options, is_escaped=True)
        return [if_empty if pa.types.is_null(kind) else is_numeric(kind) for kind in batch.schema.types]

    def blocks(self, as_numbers: Sequence[bool]) -> Generator[Block, None, None]:
        """Yield the rows, with these columns as numbers and the rest as text.

        A block in which one of those columns has something else comes as text throughout.
        """
        kinds = [pa.float64() if is_number else _TEXT for is_number in as_numbers]
        jobs = self._source.numbered_blocks(_BLOCK_BYTES, self.dialect.whole_length)
        for block in in_parallel(lambda job: self._block(*job, kinds), jobs, self._source):
            if block:
                yield block

    def _look(self) -> tuple[Dialect, Heading]:
        """Tell the dialect and the heading, waiting for no more lines of a pipe than that takes."""
        source = self._source
        if b"\0" in source.head[:100]:
            raise source.error(1, NOT_UTF8)
        is_all = source.is_all_in_head
        while True:
            sample, before, separator = self._sample()
            is_all = is_all or count_lines(sample) >= _ENOUGH_LINES
            dialect = find_dialect(sample, separator, self._options)
            if dialect and not is_all:
                sample = sample[: dialect.whole_length(sample)]
            if dialect and sample.strip():
                heading = find_heading(sample, before, dialect, source, self._options, is_all=is_all)
                if heading:
                    _require_utf8("".join(heading.names or ()).encode(errors="surrogateescape"), source, before)
                    return dialect, heading
            if is_all:
                raise self._not_a_table(sample)
            is_all = not source.extend_head()

    def _head(self) -> bytes:
        """Return the whole lines that have been read so far."""
        head = self._source.head
        if self._source.is_all_in_head and not head.endswith((b"\n", b"\r")):
            return _with_newlines(head + b"\n")
        return _with_newlines(head if self._source.is_all_in_head else head[: end_of_lines(head)])

    def _sample(self) -> tuple[bytes, int, str | None]:
        """Return the first lines that may be the table's, how many are above them, and any separator that is given."""
        before = self._options.skip or 0
        sample = _without_lines(self._head(), before)
        if declared := _SEPARATOR_LINE.match(sample):
            return sample[declared.end() :], before + 1, self._options.separator or declared[1].decode("latin-1")
        return sample, before, self._options.separator

    def _not_a_table(self, sample: bytes) -> FileError:
        if not sample.strip():
            return FileError(f"{self._source.name} has no examples")
        advice = Message("name its ", Option("separator"), ", ", Option("encoding"), " or ", Option("format"))
        return FileError(Message(f"{self._source.name} seems to have one column; ", advice))

    def _block(self, before: int, lines: Lines, kinds: list[pa.DataType]) -> Block | None:
        n_above = max(self.heading.lines_above - before, 0)
        text = _without_lines(_with_newlines(lines.text), n_above)
        parsed = self._parse(text, before + n_above, kinds) if text else None
        if parsed is None:
            return None
        batch, numbers = parsed
        if self.heading.names is not None:
            batch = pa.RecordBatch.from_arrays(batch.columns, names=self.heading.names)
        return Block(batch, self.heading.names is not None, before + n_above + numbers, lines.mark, lines.progress)

    def _parse(self, text: bytes, before: int, kinds: list[pa.DataType]) -> tuple[pa.RecordBatch, np.ndarray] | None:
        """Return the rows of some lines, and the line of each among them; or None if all are blank."""
        dialect = self.dialect
        n_lines = count_lines(text)
        if dialect.is_plain(text):
            with suppress(pa.ArrowInvalid):  # the slower way below mends or names what is wrong
                batch = dialect.parse(pa.py_buffer(text), kinds, self._options, is_escaped=False)
                if batch.num_rows == n_lines:
                    return batch, np.arange(1, n_lines + 1)
        escaped, found = dialect.unquote(text, width=len(kinds), fewest=self.heading.fewest, limit=n_lines)
        if (misfits := self._misfits(found)).any():
            raise self._misfit_error(text, before, found, int(misfits.argmax()))
        if not len(found.lines):
            return None
        with suppress(pa.ArrowInvalid):
            return dialect.parse(escaped, kinds, self._options, is_escaped=True), found.lines
        _require_utf8(text, self._source, before)
        return dialect.parse(escaped, [_TEXT] * len(kinds), self._options, is_escaped=True), found.lines

    def _misfits(self, found: Records) -> np.ndarray:
        return (found.n_cells < self.heading.fewest) | (found.n_filled > self.heading.width)

    def _misfit_error(self, text: bytes, before: int, found: Records, row: int) -> FileError:
        line = int(found.lines[row])
        cause = Message(f"there are {found.n_cells[row]:,} columns, where {self.heading.width:,} are due")
        if self._options.quote is None and b'"' in _without_lines(text, line - 1).partition(b"\n")[0]:
            quote = Option("quote", '"' if self.dialect.separator == "\t" else "none")
            cause = Message(cause, "; look for a stray quote, or try ", quote)
        return self._source.error(before + line, cause)


def _with_newlines(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _without_lines(text: bytes, count: int) -> bytes:
    parts = text.split(b"\n", count)
    return parts[count] if len(parts) > count else b""


def _require_utf8(text: bytes, source: Source, before: int) -> None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        raise source.error(before + text.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None
