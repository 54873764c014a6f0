"""Where the records and cells of delimited text are. This is the one place that knows the rules of quoting.

A cell is quoted if a quote opens it and the matching one ends it. Any other quote is text. The rule looks at one cell
at a time, so a file reads the same wherever its first quote comes, and however it is cut into blocks.
"""

from typing import Any, NamedTuple

import numpy as np

from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.loops import call

NO_QUOTE = -1
NEVER, WITHOUT_SEPARATORS, ALWAYS = range(3)
"""When a quoted cell may span lines."""

_NEWLINE, _RETURN, _SPACE, _TAB, _BACKSLASH = b"\n\r \t\\"
_STRAY, _OPEN = -1, -2


class Syntax(NamedTuple):
    """The bytes that shape the text."""

    separator: int
    quote: int
    second_quote: int
    """Another quote, whose cells never span lines."""
    spans: int
    keeps_blank_lines: bool


class Records(NamedTuple):
    """Each record's line from 1, its number of cells, and that number up to the last which is not empty."""

    lines: np.ndarray
    n_cells: np.ndarray
    n_filled: np.ndarray


@jitable
def _byte(data: Any, position: int) -> int:
    return integer(data[np.uintp(position)])


@jitable
def _is_break(code: int) -> bool:
    return (code == _NEWLINE) | (code == _RETURN)


@jitable
def _ends_cell(code: int, syntax: Syntax) -> bool:
    return (code == syntax.separator) | _is_break(code)


@jitable
def _skip_blanks(data: Any, position: int, syntax: Syntax) -> int:
    code = _byte(data, position)
    while ((code == _SPACE) | (code == _TAB)) & (code != syntax.separator):
        position += 1
        code = _byte(data, position)
    return position


@jitable
def _is_escaped_pair(data: Any, position: int, quote: int, escape: int) -> bool:
    if _byte(data, position) != escape:
        return False
    following = _byte(data, position + 1)
    return (following == quote) | (following == escape)


@jitable
def _closing_quote(data: Any, opening: int, escape: int, syntax: Syntax) -> int:
    """Return where the quote at `opening` closes its cell; or that it is stray, or still open at the text's end."""
    quote = _byte(data, opening)
    spans = syntax.spans if quote == syntax.quote else NEVER
    has_break = False
    has_separator = False
    position = opening + 1
    while position < len(data):
        code = _byte(data, position)
        if _is_escaped_pair(data, position, quote, escape):
            position += 1
        elif code == quote:
            is_last = _ends_cell(_byte(data, _skip_blanks(data, position + 1, syntax)), syntax)
            return position if is_last else _STRAY
        has_break |= _is_break(code)
        has_separator |= code == syntax.separator
        if has_break and (spans == NEVER or (spans == WITHOUT_SEPARATORS and has_separator)):
            return _STRAY
        position += 1
    return _OPEN


@jitable
def _quoting(data: Any, start: int, syntax: Syntax) -> tuple[int, int, bool]:
    """Return a cell's closing quote, or a negative number; what escapes a quote in it; and if more text may tell."""
    quote = _byte(data, start)
    if (quote != syntax.quote) & (quote != syntax.second_quote):
        return _STRAY, quote, False
    doubled = _closing_quote(data, start, quote, syntax)
    if doubled >= 0:
        return doubled, quote, False
    backslashed = _closing_quote(data, start, _BACKSLASH, syntax)
    return backslashed, _BACKSLASH, (doubled == _OPEN) | (backslashed == _OPEN)


def _whole_length(data: Any, syntax: Syntax) -> int:
    length = 0
    position = 0
    while position < len(data):
        position = _skip_blanks(data, position, syntax)
        closing, _, is_open = _quoting(data, position, syntax)
        if is_open:
            break
        position = max(position, closing)
        while not _ends_cell(_byte(data, position), syntax):
            position += 1
        if _is_break(_byte(data, position)):
            length = position + 1
        position += 1
    return length


@jitable
def _put(out: Any, size: int, code: int, syntax: Syntax) -> int:
    if (code == syntax.separator) | (code == _NEWLINE) | (code == _BACKSLASH):
        out[np.uintp(size)] = _BACKSLASH
        size += 1
    out[np.uintp(size)] = code
    return size + 1


@jitable
def _copy_cell(data: Any, start: int, syntax: Syntax, out: Any, size: int) -> tuple[int, int, int]:
    """Write a cell without its quotes. Return where it ends, the size written so far, and its line breaks."""
    position = _skip_blanks(data, start, syntax)
    closing, escape, _ = _quoting(data, position, syntax)
    breaks = 0
    if closing < 0:
        while not _ends_cell(_byte(data, position), syntax):
            size = _put(out, size, _byte(data, position), syntax)
            position += 1
        return position, size, breaks
    quote = _byte(data, position)
    position += 1
    while position < closing:
        position += _is_escaped_pair(data, position, quote, escape)
        breaks += _byte(data, position) == _NEWLINE
        size = _put(out, size, _byte(data, position), syntax)
        position += 1
    return _skip_blanks(data, closing + 1, syntax), size, breaks


def _unquote(data: Any, syntax: Syntax, width: int, fewest: int, out: Any, records: Records) -> tuple[int, int]:
    position = 0
    size = 0
    line = 0
    count = 0
    while position < len(data) and count < len(records.lines):
        line += 1
        first = _skip_blanks(data, position, syntax)
        if _is_break(_byte(data, first)) and not syntax.keeps_blank_lines:
            position = first + 1
            continue
        records.lines[count] = line
        n_cells = 0
        n_filled = 0
        kept = size
        while n_cells == 0 or not _is_break(_byte(data, position - 1)):
            start = size
            end, size, breaks = _copy_cell(data, position, syntax, out, size)
            position = end + 1
            line += breaks
            n_cells += 1
            if size > start:
                n_filled = n_cells
            out[size] = syntax.separator
            size += 1
            if n_cells <= width:
                kept = size
        records.n_cells[count] = n_cells
        records.n_filled[count] = n_filled
        count += 1
        if n_cells < fewest:
            break
        size = kept
        for _ in range(width - n_cells):
            out[size] = syntax.separator
            size += 1
        out[size - 1] = _NEWLINE
    return count, size


def whole_length(text: bytes, syntax: Syntax) -> int:
    """Return how many bytes of some whole lines are whole records."""
    if not has_quotes(text, syntax):
        return len(text)
    return call(_whole_length, np.frombuffer(text, np.uint8), syntax)


def has_quotes(text: bytes, syntax: Syntax) -> bool:
    return any(quote != NO_QUOTE and quote in text for quote in (syntax.quote, syntax.second_quote))


def unquote(text: bytes, syntax: Syntax, *, width: int, fewest: int, limit: int) -> tuple[np.ndarray, Records]:
    """Rewrite up to `limit` records with backslashes in place of quotes, each cut or padded to `width` cells.

    The text is whole lines that end in \\n. It stops at a record with under `fewest` cells, which is the last listed.
    """
    records = Records(*np.empty((3, limit), np.int64))
    out = np.empty(2 * len(text) + limit * (width - fewest), np.uint8)
    count, size = call(_unquote, np.frombuffer(text, np.uint8), syntax, width, fewest, out, records)
    return out[:size], Records(*(column[:count] for column in records))
