"""Records that have no quotes, split into a matrix of numbers and Arrow's columns of text.

Numbers are parsed as they are met, and a column of a wide table costs little. Arrow's own CSV reader takes more time
and memory.
"""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from onlinelin.data.cells import Packed
from onlinelin.features.table.notation import read_number
from onlinelin.io.text.decimals import number
from onlinelin.io.text.tokens import NEWLINE, PADDING, SPACE, byte, find
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.loads import put_word, word_at
from onlinelin.jit.loops import call

_BACKSLASH = ord("\\")
_SWAPPED_MARKS = bytes.maketrans(b".,", b",.")
_SLACK = 8  # bytes after each column's text, since it is copied a word at a time


class _Scan(NamedTuple):
    matrix: np.ndarray
    odd: np.ndarray
    """For each number that is left to Python: its place in the matrix, and where it starts and ends."""
    spans: np.ndarray
    """Where each cell of text starts and ends, by row and column."""
    sizes: np.ndarray
    """The bytes in each column of text."""


@jitable
def _put_number(digits: Any, start: int, end: int, scan: _Scan, row: int, place: int, n_odd: int) -> int:
    """Return how many numbers are left to Python by now."""
    while start < end and byte(digits, start) == SPACE:
        start += 1
    while start < end and byte(digits, end - 1) == SPACE:
        end -= 1
    value = number(digits, start, end)
    scan.matrix[row, place] = value
    if value == value or start == end:
        return n_odd
    scan.odd[n_odd, 0] = row * scan.matrix.shape[1] + place
    scan.odd[n_odd, 1] = start
    scan.odd[n_odd, 2] = end
    return n_odd + 1


def _find_cells(data: Any, digits: Any, separator: int, escape: int, is_number: Any, scan: _Scan) -> int:
    """Return how many numbers are left to Python, or −1 if a record has another width."""
    position = 0
    n_odd = 0
    for row in range(len(scan.matrix)):
        n_numbers = 0
        for column in range(len(is_number)):
            end = find(data, position, (separator, NEWLINE, escape))
            while byte(data, end) == _BACKSLASH:
                end = find(data, end + 2, (separator, NEWLINE, escape))
            if (byte(data, end) == NEWLINE) != (column == len(is_number) - 1):
                return -1
            if is_number[column]:
                n_odd = _put_number(digits, position, end, scan, row, n_numbers, n_odd)
                n_numbers += 1
            else:
                own = np.uintp(column - n_numbers)
                scan.spans[row, own, 0] = position
                scan.spans[row, own, 1] = end
                scan.sizes[own] += end - position
            position = end + 1
    return n_odd


def _copy_texts(data: Any, has_escapes: bool, spans: Any, firsts: Any, out: Any, offsets: Any) -> None:
    for row in range(len(spans)):
        for column in range(len(firsts)):
            position = integer(spans[row, column, 0])
            end = integer(spans[row, column, 1])
            target = firsts[column] + offsets[column, row]
            size = 0
            if has_escapes:
                while position < end:
                    position += byte(data, position) == _BACKSLASH
                    out[np.uintp(target + size)] = data[np.uintp(position)]
                    position += 1
                    size += 1
            else:
                size = end - position
                for done in range(0, size, 8):
                    put_word(out, target + done, word_at(data, position + done))
            offsets[column, row + 1] = offsets[column, row] + size


def split(
    text: bytes,
    n: int,
    separator: int,
    is_number: np.ndarray,
    *,
    is_escaped: bool,
    decimal: str = ".",
    missing: Collection[str] = (),
) -> Packed | None:
    """Return the columns of n records of UTF-8; or None if one has another width, or a number that is not one."""
    padded = b"".join([text, PADDING])
    data = np.frombuffer(padded, np.uint8)
    digits = data if decimal == "." else np.frombuffer(padded.translate(_SWAPPED_MARKS), np.uint8)
    has_escapes = is_escaped and _BACKSLASH in padded
    texts = np.flatnonzero(~is_number)
    n_numbers = len(is_number) - len(texts)
    if n * len(is_number) > len(padded):
        return None
    scan = _Scan(
        matrix=np.empty((n, n_numbers)),
        odd=np.empty((n * n_numbers, 3), np.int32),
        spans=np.empty((n, len(texts), 2), np.int32),
        sizes=np.zeros(len(texts), np.intp),
    )
    n_odd = call(_find_cells, data, digits, separator, _BACKSLASH if has_escapes else NEWLINE, is_number, scan)
    if n_odd < 0:
        return None
    cells = [padded[start:end] for start, end in scan.odd[:n_odd, 1:].tolist()]
    values = {cell: _read(cell.replace(b"\\,", b",").decode(), decimal, missing) for cell in set(cells)}
    if None in values.values():
        return None
    scan.matrix.flat[scan.odd[:n_odd, 0]] = list(map(values.__getitem__, cells))
    return Packed(scan.matrix, dict(zip(texts.tolist(), _text_columns(data, has_escapes, scan), strict=True)))


def _read(text: str, decimal: str, missing: Collection[str]) -> float | None:
    return math.nan if text in missing else read_number(text, decimal)


def _text_columns(data: np.ndarray, has_escapes: bool, scan: _Scan) -> list[pa.Array]:
    n = len(scan.spans)
    ends = np.cumsum(scan.sizes + _SLACK)
    firsts = ends - scan.sizes - _SLACK
    out = np.empty(ends.max(initial=0), np.uint8)
    offsets = np.zeros((len(ends), n + 1), np.int32)
    call(_copy_texts, data, has_escapes, scan.spans, firsts, out, offsets)
    return [
        pa.Array.from_buffers(pa.string(), n, [None, pa.py_buffer(own), pa.py_buffer(out[first:end])])
        for own, first, end in zip(offsets, firsts.tolist(), ends.tolist(), strict=True)
    ]
