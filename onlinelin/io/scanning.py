"""What the two compiled parsers share: bytes, numbers, and turning a scan into examples.

A block ends in a line break, and every loop over bytes stops at one, so none can run past the end.
"""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types

from onlinelin.engine.compiler import Compiled, entry_point, instruction, integer, jitable
from onlinelin.engine.primitives import float_of
from onlinelin.engine.state import Floats
from onlinelin.io.sources import Source

BLOCK_BYTES = 2**21
NEWLINE, RETURN, SPACE, TAB, HASH, COLON, BAR, QUOTE = b"\n\r \t#:|'"
_PLUS, _MINUS, _DOT, _ZERO, _E = b"+-.0e"
_EXACT_TENS = np.array([10.0**power for power in range(23)])
_LOWEST, _HIGHEST = -340, 308


def _leading_bits(power: int) -> int:
    scaled = 10**power << 64 if power >= 0 else (1 << 1300) // 10**-power
    return scaled >> (scaled.bit_length() - 64)


_TENS = np.array([_leading_bits(power) for power in range(_LOWEST, _HIGHEST + 1)], np.uint64)


class Scan(NamedTuple):
    """Where a parser writes. The arrays have room for the densest possible block, but only what is used is touched."""

    numbers: Floats
    """The features' values from the front, and each row's label and weight from the back."""
    indices: Any
    starts: Any
    lines: Any
    odd: Any
    """For each number that is left to Python: its place in `numbers`, its line, and its first and last bytes."""
    counts: Any


ROWS, LINES, ODD, WIDTH, FAULT, FAULT_START, UNSORTED = range(7)


def new_scan(size: int, index: type) -> Scan:
    room = size // 2 + 2
    return Scan(
        np.empty(3 * room), np.empty(room, index), np.zeros(room, index), np.empty(room, np.int32),
        np.empty(4 * room, np.int32), np.zeros(8, np.int64),
    )  # fmt: skip


@cache
def compiled(parser: Compiled, index: type, *extras: Any) -> Compiled:
    signature = (numba.typeof(np.frombuffer(b"\n", np.uint8)), numba.typeof(new_scan(0, index)), *extras)
    return entry_point(parser, signature, nogil=True)


@jitable
def byte(data: Any, position: int) -> int:
    return integer(data[np.uintp(position)])


@jitable
def is_break(code: int) -> bool:
    return code == NEWLINE or code == RETURN


@jitable
def is_blank(code: int) -> bool:
    return code == SPACE or code == TAB


@jitable
def skip_blanks(data: Any, position: int) -> int:
    while is_blank(byte(data, position)):
        position += 1
    return position


@jitable
def next_line(data: Any, position: int) -> int:
    while not is_break(byte(data, position)):
        position += 1
    has_both = byte(data, position) == RETURN and position + 1 < len(data) and byte(data, position + 1) == NEWLINE
    return position + 1 + has_both


@jitable
def ends_token(code: int, closer: int) -> bool:
    return code == SPACE or code == closer or is_break(code) or code == TAB


@jitable
def token_end(data: Any, position: int, closer: int) -> int:
    while not ends_token(byte(data, position), closer):
        position += 1
    return position


@jitable
def digits(data: Any, position: int, value: Any) -> tuple[Any, int]:
    """Append the digits here to `value`, which wraps round after 19 of them."""
    digit = np.uint64(byte(data, position) - _ZERO)
    while digit < np.uint64(10):
        value = value * np.uint64(10) + digit
        position += 1
        digit = np.uint64(byte(data, position) - _ZERO)
    return value, position


@instruction
def _wide_product(typing: Any, a: Any, b: Any) -> Any:
    """The high and low words of a 128-bit product."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(arg, wide) for arg in args))
        halves = [builder.trunc(builder.lshr(product, wide(64)), word), builder.trunc(product, word)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), emit


@instruction
def _leading_zeros(typing: Any, word: Any) -> Any:
    return types.intp(types.uint64), lambda _, builder, __, args: builder.ctlz(args[0], ir.IntType(1)(0))


@jitable
def _nearest(mantissa: Any, power: int) -> float:
    """The float nearest mantissa·10^power, or NaN where that is too close to call (Clinger; Eisel and Lemire)."""
    if mantissa <= np.uint64(2**53) and -22 <= power <= 22:
        exact = np.float64(np.int64(mantissa))
        return exact / _EXACT_TENS[np.uintp(-power)] if power < 0 else exact * _EXACT_TENS[np.uintp(power)]
    if mantissa == 0 or not _LOWEST <= power <= _HIGHEST:
        return math.nan
    zeros = _leading_zeros(mantissa)
    high, low = _wide_product(mantissa << np.uint64(zeros), _TENS[power - _LOWEST])
    top, dropped = integer(high >> np.uint64(63)), high & np.uint64(0x1FF)
    bits = np.int64(high >> np.uint64(top + 9))
    if dropped == 0x1FF or (dropped == 0 and low == 0):
        return math.nan
    exponent = (217706 * power >> 16) + 1086 + top - zeros
    if not 1 < exponent < 0x7FE:
        return math.nan
    return float_of(((exponent - 1) << 52) + ((bits + 1) >> 1))


@jitable
def number(data: Any, start: int, closer: int, scan: Scan, place: int) -> int:
    """Put the number that starts here in `scan.numbers[place]`, or leave it to Python. Return where it ends."""
    first = byte(data, start)
    begin = start + (first == _MINUS or first == _PLUS)
    mantissa, position = digits(data, begin, np.uint64(0))
    count, power = position - begin, 0
    if byte(data, position) == _DOT:
        point = position + 1
        mantissa, position = digits(data, point, mantissa)
        power = point - position
        count -= power
    if byte(data, position) | 32 == _E:
        sign = byte(data, position + 1)
        after_sign = position + 1 + (sign == _MINUS or sign == _PLUS)
        exponent, position = digits(data, after_sign, np.uint64(0))
        power += -integer(exponent) if sign == _MINUS else integer(exponent)
        count = count if 0 < position - after_sign < 5 else 0
    while count > 19 and (byte(data, begin) == _ZERO or byte(data, begin) == _DOT):
        count -= byte(data, begin) == _ZERO
        begin += 1
    value = _nearest(mantissa, power) if 0 < count < 20 and ends_token(byte(data, position), closer) else math.nan
    if value != value:
        position, slot = token_end(data, position, closer), 4 * scan.counts[ODD]
        scan.odd[slot], scan.odd[slot + 1], scan.odd[slot + 2], scan.odd[slot + 3] = (
            place,
            scan.counts[LINES],
            start,
            position,
        )
        scan.counts[ODD] += 1
    scan.numbers[np.uintp(place)] = -value if first == _MINUS else value
    return position


@jitable
def label_place(scan: Scan, row: int) -> int:
    """Where a row's label is. Its weight comes just before."""
    return len(scan.numbers) - 1 - 2 * row


@jitable
def end_row(scan: Scan, entries: int) -> None:
    row = scan.counts[ROWS]
    scan.lines[row], scan.starts[row + 1], scan.counts[ROWS] = scan.counts[LINES], entries, row + 1


def odd_numbers(block: bytes, scan: Scan, source: Source, lines_before: int) -> Iterator[tuple[int, float]]:
    """The place and value of each number that the scan left to `float`."""
    for place, line, start, stop in scan.odd[: 4 * scan.counts[ODD]].reshape(-1, 4).tolist():
        token = block[start:stop]
        if not _NUMBER.fullmatch(token) or not math.isfinite(value := float(token)):
            is_value = place < len(scan.indices)
            what = "value" if is_value else "label" if (len(scan.numbers) - place) % 2 else "importance weight"
            where = f" in {shown(_token_around(block, start))}" if is_value else ""
            raise source.error(lines_before + line, f"the {what} {shown(token)}{where} is not a finite number")
        yield place, value


_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


def _token_around(block: bytes, position: int) -> bytes:
    before = block[max(position - 60, 0) : position].split()[-1]
    return before + token_at(block, position)


def token_at(block: bytes, position: int) -> bytes:
    return re.split(rb"\s", block[position : position + 60], maxsplit=1)[0]


def shown(token: bytes) -> str:
    return repr(token[:60].decode(errors="backslashreplace"))


def labels_and_weights(scan: Scan) -> tuple[Floats, Floats]:
    pairs = scan.numbers[::-1][: 2 * scan.counts[ROWS]]
    return pairs[::2].copy(), pairs[1::2]


def required_labels(labels: Floats, lines: Any, source: Source) -> Floats:
    if (is_absent := np.isnan(labels)).any():
        raise source.error(lines[is_absent.argmax()], "the label is missing")
    return labels


def sparse_rows(scan: Scan, width: int) -> Any:
    from scipy.sparse import csr_array

    starts = scan.starts[: scan.counts[ROWS] + 1]
    return csr_array(
        (scan.numbers[: starts[-1]], scan.indices[: starts[-1]], starts.copy()),
        shape=(len(starts) - 1, width),
    )
