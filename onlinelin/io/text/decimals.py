"""Decimal text to the very float that Python's `float` gives."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from onlinelin.io.text.tokens import byte, trailing_zeros
from onlinelin.jit.compiler import instruction, integer, jitable
from onlinelin.jit.loads import word_at
from onlinelin.jit.primitives import float_of

_PLUS, _MINUS, _DOT, _ZERO, _E = b"+-.0e"
_WHOLE_TENS = np.array([10**power for power in range(9)], np.uint64)
_ZEROS, _TO_OVERFLOW, _HIGH_BITS = (np.uint64(code * 0x0101010101010101) for code in (_ZERO, 0x80 - 10, 0x80))
_EXACT_TENS = np.array([10.0**power for power in range(23)])
_LOWEST, _HIGHEST = -340, 308


def _leading_bits(power: int) -> int:
    scaled = 10**power << 64 if power >= 0 else (1 << 1300) // 10**-power
    return scaled >> (scaled.bit_length() - 64)


_TENS = np.array([_leading_bits(power) for power in range(_LOWEST, _HIGHEST + 1)], np.uint64)


@jitable
def _join(word: Any, bits: int, ten: int, mask: int) -> Any:
    """Make one number of each pair of neighbouring fields."""
    return (word * np.uint64((ten << bits) + 1) >> np.uint64(bits)) & np.uint64(mask)


@jitable
def digits(data: Any, position: int, value: Any) -> tuple[Any, int]:
    """Append the digits here to `value`, which wraps round after 19 of them. Eight at a time need no branch."""
    while True:
        word = word_at(data, position) ^ _ZEROS
        size = trailing_zeros(((word + _TO_OVERFLOW) | word) & _HIGH_BITS) >> 3
        half = np.uint64(32 - 4 * size)
        word = _join(_join(word << half << half, 8, 10, 0x00FF00FF00FF00FF), 16, 100, 0x0000FFFF0000FFFF)
        value = value * _WHOLE_TENS[np.uintp(size)] + _join(word, 32, 10_000, 0xFFFFFFFF)
        position += size
        if not _is_digit(byte(data, position)):
            return value, position


@jitable
def _is_digit(code: int) -> Any:
    return np.uint64(code - _ZERO) < np.uint64(10)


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
def number(data: Any, start: int, end: int) -> float:
    """The number that fills these bytes; or NaN if it is not one, or is too rare a kind to be worth compiling."""
    first = byte(data, start)
    if end == start + 1 and _is_digit(first):
        return float(first - _ZERO)
    begin = start + ((first == _MINUS) | (first == _PLUS))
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
    value = _nearest(mantissa, power) if 0 < count < 20 and position == end else math.nan
    return value * (1 - 2 * (first == _MINUS))
