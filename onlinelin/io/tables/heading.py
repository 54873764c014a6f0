"""What is above a CSV file's rows: titles, and a header."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from onlinelin.errors import Message, Option
from onlinelin.features.table.notation import MARKERS, read_moment
from onlinelin.io.options import Options
from onlinelin.io.patterns import DRESSED_NUMBER, PLAIN_NUMBER
from onlinelin.io.sources import Source
from onlinelin.io.tables.dialect import Dialect
from onlinelin.io.tables.expectation import Expectation

_SAMPLE_RECORDS = 200
_TRUTHS = frozenset(("true", "false", "t", "f", "yes", "no"))
_TIME = re.compile(r"\d+[-/:.]\d+[-/:.\d T+Z]*")


class Heading(NamedTuple):
    names: list[str] | None
    width: int
    fewest: int
    """The fewest cells that a row may have: those after the last name need not be written."""
    lines_above: int
    """The lines above the first row, the header's included."""
    notes: tuple[str, ...]


class _Record(NamedTuple):
    line: int
    cells: list[str]
    """Cut or padded to the table's width."""
    n_cells: int
    n_filled: int


def find_heading(
    sample: bytes,
    before: int,
    dialect: Dialect,
    source: Source,
    options: Options,
    expected: Expectation,
    *,
    is_all: bool,
) -> Heading | None:
    """Return the heading of a sample that has `before` lines above it; or None if more lines are needed to tell."""
    shape = dialect.shape(sample)
    width = shape.width
    has_header = expected.has_header if options.header is None else options.header
    records = _records(sample, before, dialect, width)
    if dialect.is_one_column and has_header:
        records = [record for record in records if record.n_filled] or records
    n_above = 0
    while n_above < len(records) - 1 and _is_odd(records[n_above], width, shape.n_filled):
        n_above += 1
    above = records[:n_above]
    first, *body = records[n_above:]
    if has_header is None and not body and not is_all:
        return None
    seems_header = _seems_header(first.cells, [record.cells for record in body], options.missing)

    if len(above) == 1 and has_header is not False and not seems_header and _lacks_index(above[0], [first, *body]):
        return _with_header(above[0], ["", *above[0].cells[:-1]], ())
    are_titles = seems_header or (seems_header is None and all(record.n_filled <= 1 for record in above))
    if above and are_titles and has_header is not False and options.skip is None:
        note = f"{source.name}: passed over what is above the header, which is on line {first.line}"
        return _with_header(first, first.cells, (note,))
    if above and options.skip_bad and (has_header is False or (has_header is None and seems_header is False)):
        return Heading(None, width, width, before, ())
    if any(record.n_cells != width for record in above):
        advice = Message("to pass over what is above, use ", Option("skip", first.line - 1))
        cause = "the table seems to start lower down, where the number of columns changes; "
        raise source.error(above[0].line, cause, advice)

    first, *body = [record for record in records if record.n_filled] or records
    if has_header is None:
        has_header = _seems_header(first.cells, [record.cells for record in body], options.missing) is not False
    if has_header:
        return _with_header(first, first.cells, ())
    n_due = expected.n_columns or width
    if shape.n_filled <= n_due < width:  # separators at the ends of the lines
        width = n_due
    return Heading(None, width, width, before, ())


def _with_header(record: _Record, names: list[str], notes: tuple[str, ...]) -> Heading:
    last_line = record.line + sum(name.count("\n") for name in names)
    names = [name.strip() for name in names]
    fewest = max((position + 1 for position, name in enumerate(names) if name), default=1)
    return Heading(names, len(names), fewest, last_line, notes)


def _records(sample: bytes, before: int, dialect: Dialect, width: int) -> list[_Record]:
    rows, found = dialect.first_rows(sample, width, _SAMPLE_RECORDS)
    facts = zip(*(column.tolist() for column in found), strict=True)
    return [
        _Record(before + line, cells, n_cells, n_filled)
        for cells, (line, n_cells, n_filled) in zip(rows, facts, strict=True)
    ]


def _is_odd(record: _Record, width: int, n_filled: int) -> bool:
    """Return whether a record is too short or too long for the table, or is one cell padded with separators."""
    return record.n_cells < n_filled or record.n_filled > width or record.n_filled <= 1 < n_filled


def _lacks_index(header: _Record, rows: list[_Record]) -> bool:
    """Return whether this is a header with no cell for the row index, as R writes one."""
    keys = {row.cells[0] for row in rows}
    is_one_short = 2 <= header.n_filled == header.n_cells == len(rows[0].cells) - 1
    has_fractions = any("." in key and PLAIN_NUMBER.fullmatch(key.strip()) for key in keys)
    return is_one_short and len(keys) == len(rows) and not has_fractions


def _seems_header(first: list[str], body: list[list[str]], missing: Sequence[str]) -> bool | None:
    """Return whether a record names the columns below it; None if they are all text, which shows nothing.

    A name above numbers, dates or truths shows a header. Failing that, a value like those below it shows data.
    """
    if not body:
        return not any(_kind(cell.strip()) == "number" for cell in first)
    markers = MARKERS | {marker.lower() for marker in missing}
    columns = [[cell.strip() for cell in column] for column in zip(*body, strict=True)]
    if not first[0].strip() and len(body) > 1 and _counts_rows(columns[0]):
        return True
    seems_header = None
    for cell, column in zip(map(str.strip, first), columns, strict=True):
        kinds = Counter(_kind(value) for value in set(column) if value.lower() not in markers)
        if not kinds or cell.lower() in markers:
            continue
        if _kind(cell) == "text" and "text" not in kinds:
            return True
        if _kind(cell) == kinds.most_common(1)[0][0] != "text":
            seems_header = False
        elif _kind(cell) == "truth" and set(kinds) == {"number"}:  # a column named t or f
            return True
    return seems_header


def _counts_rows(column: list[str]) -> bool:
    return column == [str(row) for row in range(len(column))]


def _kind(cell: str) -> str:
    if PLAIN_NUMBER.fullmatch(cell) or DRESSED_NUMBER.fullmatch(cell) or _TIME.fullmatch(cell) or read_moment(cell):
        return "number"
    return "truth" if cell.lower() in _TRUTHS else "text"
