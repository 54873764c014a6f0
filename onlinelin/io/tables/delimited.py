"""CSV and its kin, a block at a time."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

import numpy as np

from onlinelin.data.cells import Frame, Packed
from onlinelin.errors import FileError, Message, Option
from onlinelin.features.table.notation import folded, read_number
from onlinelin.io.ahead import in_parallel
from onlinelin.io.faults import Faults
from onlinelin.io.options import Options
from onlinelin.io.sources import NOT_UTF8, Lines, Source, count_lines, end_of_lines
from onlinelin.io.tables.block import WIDE, Block, NumberColumns, Origin
from onlinelin.io.tables.dialect import SEPARATORS, Dialect, find_dialect
from onlinelin.io.tables.expectation import Expectation
from onlinelin.io.tables.heading import Heading, find_heading
from onlinelin.io.tables.splitting import split

_BLOCK_BYTES = 2**22
_BLOCK_LINES = 2**16  # about the most, since each row takes memory too
_ENOUGH_LINES = 200
_LINES_ALIKE = 5  # this many lines with the same number of cells are a table, and not bare texts
_SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FENCE = re.compile(rb"(?m)^```\w*[ \t]*$")


def read(source: Source, options: Options) -> Generator[Block, None, None]:
    dialect, heading = _look(source, options, Expectation.of(options))
    origin = Origin(
        source.name,
        heading.names,
        dialect={"separator": dialect.separator, "quote": dialect.quote_name},
        is_header_guessed=options.header is None and not options.schema,
        notes=heading.notes,
    )
    if heading.width > WIDE:
        origin.number_columns = NumberColumns(_seem_numbers(source, options, dialect, heading))
    return DelimitedRows(source, options, dialect, heading, origin).blocks()


class DelimitedRows:
    """The rows below a heading. Their cells are text, but for the origin's number columns, where those all parse."""

    def __init__(self, source: Source, options: Options, dialect: Dialect, heading: Heading, origin: Origin) -> None:
        self._source = source
        self._options = options
        self._dialect = dialect
        self._heading = heading
        self._origin = origin

    def blocks(self) -> Generator[Block, None, None]:
        head = self._source.head
        size = min(_BLOCK_BYTES, _BLOCK_LINES * (len(head) // (count_lines(head) + 1) + 1))
        jobs = self._source.numbered_blocks(size, self._whole_length)
        with closing(in_parallel(lambda job: self._block(*job), jobs, self._source)) as blocks:
            yield from (block for block in blocks if block is not None)

    def _whole_length(self, text: bytes) -> int:
        return self._dialect.whole_length(text)

    def _cleaned(self, text: bytes) -> bytes:
        """Return some lines, with any that are not rows made blank: here, the fence that ends a copied table."""
        last = text.rstrip(b"\n").rfind(b"\n") + 1 if text[-64:].rstrip().endswith(b"```") else len(text)
        return text[:last] if _FENCE.match(text, last) and not self._dialect.is_one_column else text

    def _unreadable(self, text: bytes) -> Iterator[tuple[int, str]]:
        """Yield each line, from 1, that cannot be a row whatever its cells, with the cause."""
        if text.isascii() or _is_utf8(text):
            return
        for number, line in enumerate(text.split(b"\n"), 1):
            if not _is_utf8(line):
                yield number, NOT_UTF8

    def _block(self, before: int, lines: Lines) -> Block | None:
        n_above = max(self._heading.lines_above - before, 0)
        before += n_above
        text = self._cleaned(_without_lines(_with_newlines(lines.text), n_above))
        faults = Faults(self._options.skip_bad)
        unreadable = dict(self._unreadable(text))
        if unreadable and not faults.skips:
            raise self._source.error(before + min(unreadable), unreadable[min(unreadable)])
        if unreadable:
            text = text.decode(errors="replace").encode()
        parsed = self._parse(text, before, faults) if text else None
        if parsed is None:
            return None
        columns, numbers = parsed
        misfits = faults.take()
        for line, cause in unreadable.items():
            start = int(numbers[np.searchsorted(numbers, line, "right") - 1])
            faults.add(before + start, self._source.error(before + line, cause))
        bad = {row.line: row for row in (*misfits, *faults.take())}
        cells = Frame(range(len(columns)), columns, len(numbers))
        return Block(cells, self._origin, before + numbers, lines.mark, lines.progress).without(bad.values())

    def _parse(self, text: bytes, before: int, faults: Faults) -> tuple[Packed, np.ndarray] | None:
        """Return the columns of some lines, and the line of each row among them; or None if all are blank.

        A row of another width that is put among the faults is still there, cut or padded.
        """
        width = self._heading.width
        n_lines = count_lines(text)
        numeric, decimal = self._origin.number_columns
        is_number = np.zeros(width, bool)
        is_number[np.fromiter(numeric, np.intp)] = True
        separator = self._dialect.syntax.separator
        columns_of = partial(split, separator=separator, decimal=decimal, missing=self._options.missing)
        if self._dialect.is_plain(text) and (
            columns := columns_of(text, n_lines, is_number=is_number, is_escaped=False)
        ):
            return columns, np.arange(1, n_lines + 1)
        fewest = 0 if faults.skips else self._heading.fewest
        escaped, found = self._dialect.unquote(text, width=width, fewest=fewest, limit=n_lines)
        if (misfits := (found.n_cells < self._heading.fewest) | (found.n_filled > width)).any():
            written = text.split(b"\n")
            for line, n_cells in zip(found.lines[misfits].tolist(), found.n_cells[misfits].tolist(), strict=True):
                faults.add(before + line, self._source.error(before + line, self._misfit(written[line - 1], n_cells)))
        if not len(found.lines):
            return None
        columns_of = partial(columns_of, escaped, len(found.lines), is_escaped=True)
        columns = columns_of(is_number=is_number) or columns_of(is_number=np.zeros(width, bool))
        assert columns
        return columns, found.lines

    def _misfit(self, line: bytes, n_cells: int) -> Message:
        cause = Message(f"there are {n_cells:,} columns, where {self._heading.width:,} are due")
        if self._options.quote is None and b'"' in line:
            quote = Option("quote", '"' if self._dialect.separator == "\t" else "none")
            cause = Message(cause, "; look for a stray quote, or try ", quote)
        return cause


def _look(source: Source, options: Options, expected: Expectation) -> tuple[Dialect, Heading]:
    """Tell the dialect and the heading, waiting for no more lines of a pipe than that takes."""
    if b"\0" in source.head[:100]:
        raise source.error(1, NOT_UTF8)
    is_all = source.is_all_in_head
    while True:
        sample, before, separator = _sample(source, options)
        is_all = is_all or count_lines(sample) >= _ENOUGH_LINES
        if expected.takes_lines and sample and not separator and (bare := _as_lines(sample, before, options, expected)):
            return bare
        dialect = find_dialect(sample, separator, options.quote, expected)
        if dialect and not is_all:
            sample = sample[: dialect.whole_length(sample)]
        if dialect and sample.strip():
            heading = find_heading(sample, before, dialect, source, options, expected, is_all=is_all)
            if heading:
                require_utf8("".join(heading.names or ()).encode(errors="surrogateescape"), source, before)
                return dialect, heading
        if is_all and not sample.strip():
            raise FileError(f"{source.name} has no examples")
        if is_all:
            advice = Message("name its ", Option("separator"), ", ", Option("encoding"), " or ", Option("format"))
            raise FileError(Message(f"{source.name} seems to have one column; ", advice))
        is_all = not source.extend_head()


def _seem_numbers(source: Source, options: Options, dialect: Dialect, heading: Heading) -> set[int]:
    """Return the columns whose first cell is a number or missing, and whose spelling nobody has asked for."""
    table = (options.schema or {}).get("table")
    kinds = table.kinds if table else {}
    is_unclear = (
        dialect.separator == ";" or options.decimal == "," or (heading.names is None and "category" in kinds.values())
    )
    rows, _ = dialect.first_rows(_without_lines(whole_head(source), heading.lines_above), heading.width, 1)
    if is_unclear or options.keep or not rows or (heading.names is None and (options.categorical or options.text)):
        return set()
    spelt = {folded(name) for name in (*options.categorical, *options.text)}
    spelt.update(folded(name) for name, kind in kinds.items() if kind != "number")
    names = heading.names or [""] * heading.width
    return {
        j
        for j, (name, cell) in enumerate(zip(names, rows[0], strict=True))
        if read_number(cell) is not None and spelt.isdisjoint((folded(name), str(j + 1)))
    }


def _as_lines(sample: bytes, before: int, options: Options, expected: Expectation) -> tuple[Dialect, Heading] | None:
    """Return how to read each line as a cell of the model's one column, unless the lines show a table."""
    first = sample.partition(b"\n")[0].decode(errors="replace")
    is_named = bool(expected.has_header) and expected.shows_table([first.strip().strip('"')])
    for separator in () if is_named else SEPARATORS:
        dialect = Dialect(separator, options.quote)
        shape = dialect.shape(sample)
        if shape.width > 1 and shape.share == 1 and count_lines(sample) >= _LINES_ALIKE:
            return None
        rows, found = dialect.first_rows(sample, max(shape.width, 2), _LINES_ALIKE if expected.has_header else 1)
        if any(n > 1 and expected.shows_table(row[:n]) for row, n in zip(rows, found.n_cells, strict=True)):
            return None
    has_header = is_named if options.header is None else options.header
    dialect = Dialect.of_lines(options.quote or ('"' if has_header else None))
    return dialect, Heading([expected.sole_column], 1, 1, before + has_header, ())  # type: ignore[list-item]


def whole_head(source: Source) -> bytes:
    """Return the whole lines that have been read so far."""
    head = source.head
    if source.is_all_in_head and not head.endswith((b"\n", b"\r")):
        return _with_newlines(head + b"\n")
    return _with_newlines(head if source.is_all_in_head else head[: end_of_lines(head)])


def _sample(source: Source, options: Options) -> tuple[bytes, int, str | None]:
    """Return the first lines that may be the table's, how many are above them, and any separator that is given."""
    before = options.skip or 0
    sample = _without_lines(whole_head(source), before)
    if declared := _SEPARATOR_LINE.match(sample):
        return sample[declared.end() :], before + 1, options.separator or declared[1].decode("latin-1")
    return sample, before, options.separator


def _with_newlines(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _without_lines(text: bytes, count: int) -> bytes:
    parts = text.split(b"\n", count)
    return parts[count] if len(parts) > count else b""


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True


def require_utf8(text: bytes, source: Source, before: int) -> None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        raise source.error(before + text.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None
