"""The numbers of a CSV file that is mostly numbers, parsed straight into one matrix.

This is three times as fast as Arrow, and costs nothing for each column. The other cells are left for Arrow.
"""

from typing import Any, NamedTuple

import numpy as np

from onlinelin.features.table.notation import read_number
from onlinelin.io.text.decimals import number
from onlinelin.io.text.tokens import NEWLINE, PADDING, SPACE, byte, find
from onlinelin.jit.loops import call

_BACKSLASH = ord("\\")


class Split(NamedTuple):
    matrix: np.ndarray
    """A row of numbers for each record."""
    rest: np.ndarray
    """The records without those cells."""


def _split(data: Any, separator: int, escape: int, is_number: Any, split: Split, odd: Any) -> tuple[int, int]:
    """Return the size of the rest, or −1 if a record has another width; and how many numbers are left to Python."""
    position = 0
    size = 0
    n_odd = 0
    for row in range(len(split.matrix)):
        place = 0
        for column in range(len(is_number)):
            end = find(data, position, (separator, NEWLINE, escape))
            while byte(data, end) == _BACKSLASH:
                end = find(data, end + 2, (separator, NEWLINE, escape))
            if (byte(data, end) == NEWLINE) != (column == len(is_number) - 1):
                return -1, 0
            if is_number[column]:
                start = position + (byte(data, position) == SPACE and position < end)
                value = number(data, start, end)
                split.matrix[row, place] = value
                if value != value and start < end:
                    odd[n_odd, 0] = row * split.matrix.shape[1] + place
                    odd[n_odd, 1] = start
                    odd[n_odd, 2] = end
                    n_odd += 1
                place += 1
            else:
                for k in range(position, end):
                    split.rest[size] = data[k]
                    size += 1
                split.rest[size] = separator
                size += 1
            position = end + 1
        if size:
            split.rest[size - 1] = NEWLINE
    return size, n_odd


def split_numbers(text: Any, n: int, separator: int, is_number: np.ndarray, *, is_escaped: bool) -> Split | None:
    """Split n records that have no quotes. Return None if one has another width, or a number that is not one."""
    padded = b"".join([text, PADDING])
    split = Split(np.empty((n, np.count_nonzero(is_number))), np.empty(len(padded), np.uint8))
    odd = np.empty((split.matrix.size, 3), np.int32)
    escape = _BACKSLASH if is_escaped else NEWLINE
    size, n_odd = call(_split, np.frombuffer(padded, np.uint8), separator, escape, is_number, split, odd)
    if size < 0:
        return None
    cells = [padded[start:end] for start, end in odd[:n_odd, 1:].tolist()]
    values = {cell: read_number(cell.decode(errors="replace")) for cell in set(cells)}
    if None in values.values():
        return None
    split.matrix.flat[odd[:n_odd, 0]] = list(map(values.__getitem__, cells))
    return Split(split.matrix, split.rest[:size])
