"""What Numba lacks: a prefetch, a bare slice, bit casts, and elementary functions that vectorise.

Numba calls the C library's `exp` one value at a time, which would leave the Winnows and the RBF kernel
several times behind the Perceptron.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from onlinelin.jit.compiler import fused, instruction, jitable, reordered

LN2 = math.log(2.0)
_EXP_SERIES = tuple(LN2**n / math.factorial(n) for n in range(13, 0, -1))
_LOG_SERIES = tuple(2.0 / (LN2 * n) for n in range(21, 0, -2))
_SINE_SERIES = tuple((-1) ** (n // 2) * math.pi**n / math.factorial(n) for n in range(21, 0, -2))
_COSINE_SERIES = tuple((-1) ** (n // 2) * math.pi**n / math.factorial(n) for n in range(20, -1, -2))
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest integer in the low bits
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def emit_prefetch(builder: Any, address: Any, locality: int = 3) -> None:
    flag = cgutils.int32_t
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
    call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(call, [builder.bitcast(address, cgutils.voidptr_t), flag(0), flag(locality), flag(1)])


@instruction
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` of a 1-D array into the cache. An index out of range is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        steps = context.cast(builder, args[1], index, types.intp)
        if array.layout == "C":
            address = builder.gep(view.data, [steps])
        else:
            offset = builder.mul(steps, builder.extract_value(view.strides, 0))
            address = cgutils.pointer_add(builder, view.data, offset)
        emit_prefetch(builder, address, 2 if index == types.uintp else 3)
        return context.get_dummy_value()

    return types.none(array, index), emit


@instruction
def prefetch_address(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        emit_prefetch(builder, builder.inttoptr(args[0], cgutils.voidptr_t))
        return context.get_dummy_value()

    return types.none(types.intp), emit


@instruction
def use_widest_vectors(typing: Any) -> Any:
    """Let an entry point's loops use 512-bit vectors, which LLVM avoids on Intel unless told."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')  # llvmlite's own `add` does not know it
        return context.get_dummy_value()

    return types.none(), emit


def _emit_span_check(context: Any, builder: Any, start: Any, size: Any, length: Any) -> None:
    """Raise IndexError unless a span is empty or lies within `length` values."""
    with builder.if_then(cgutils.is_true(builder, size)):
        cgutils.do_boundscheck(context, builder, start, length)
        cgutils.do_boundscheck(context, builder, builder.sub(size, size.type(1)), builder.sub(length, start))


@instruction
def span(typing: Any, array: Any, start: Any, size: Any) -> Any:
    """`array[start:start + size]` of a contiguous 1-D array, without the clipping that a slice pays for."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        if context.enable_boundscheck:
            _emit_span_check(context, builder, args[1], args[2], builder.extract_value(view.shape, 0))
        view.data = builder.gep(view.data, [args[1]])
        view.nitems = args[2]
        view.shape = cgutils.pack_array(builder, [args[2]])
        return view._getvalue()

    return array(array, types.intp, types.intp), emit


@instruction
def bits_of(typing: Any, value: Any) -> Any:
    return types.int64(types.float64), lambda _, builder, __, args: builder.bitcast(args[0], ir.IntType(64))


@instruction
def float_of(typing: Any, bits: Any) -> Any:
    return types.float64(types.int64), lambda _, builder, __, args: builder.bitcast(args[0], ir.DoubleType())


@instruction
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, rounded once."""
    return types.float64(*[types.float64] * 3), lambda _, builder, __, args: builder.fma(*args)


@reordered
def inner(a: Any, b: Any, size: int) -> float:
    total = 0.0
    for j in range(size):
        total += a[j] * b[j]
    return total


@fused
def accumulate(target: Any, gain: float, source: Any, size: int) -> None:
    for j in range(size):
        target[j] += gain * source[j]


@fused
def _horner(coefficients: Any, x: float) -> float:
    total = coefficients[0]
    for position in range(1, len(coefficients)):
        total = total * x + coefficients[position]
    return total


@jitable
def exp2_parts(x: float) -> tuple[float, float]:
    """(2ⁿ, f) such that 2ˣ = 2ⁿ·(1 + f). It is exact at integers, 0 below −1022.5, and never infinite."""
    x = x if x > -1023.0 else -1023.0
    x = x if x < 1023.0 else 1023.0
    shifted = x + _ROUNDER
    rest = x - (shifted - _ROUNDER)
    return float_of((bits_of(shifted) + 1023) << 52), rest * _horner(_EXP_SERIES, rest)


@fused
def exp2(x: float) -> float:
    power, fraction = exp2_parts(x)
    return power * fraction + power


@fused
def exp2m1(x: float) -> float:
    """2ˣ − 1, accurate near 0."""
    power, fraction = exp2_parts(x)
    return power * fraction + (power - 1.0)


@jitable
def log2(x: float) -> float:
    """The logarithm of a normal positive number, and −∞ for anything smaller."""
    exponent = (bits_of(x) - _SQRT_HALF_BITS) >> 52
    mantissa = float_of(bits_of(x) - (exponent << 52))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    value = np.int32(exponent) + ratio * _horner(_LOG_SERIES, ratio * ratio)
    return value if x >= 2.0**-1022 else -math.inf


@fused
def cosine_and_sine(turns: float) -> tuple[float, float]:
    rest = turns - np.rint(turns)
    half_sine = rest * _horner(_SINE_SERIES, rest * rest)
    return 1.0 - 2.0 * half_sine * half_sine, 2.0 * half_sine * _horner(_COSINE_SERIES, rest * rest)


@jitable
def scramble(seed: Any) -> Any:
    """The SplitMix64 finaliser: a fixed bijection of 64-bit words that looks random."""
    word = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def uniform_draws(seed: int, start: int, stop: int) -> Any:
    """Return part of a seed's sequence of numbers between 0 and 1. Unlike NumPy's, it will never change."""
    with np.errstate(over="ignore"):
        words = scramble(scramble(np.uint64(seed)) + np.arange(start, stop, dtype=np.uint64))
    return ((words >> np.uint64(12)) + 0.5) / 2.0**52


FNV_START = 0xCBF29CE484222325


@jitable
def fnv(code: Any, byte: int) -> Any:
    """Add a byte to a 64-bit FNV-1a hash."""
    return (code ^ np.uint64(byte)) * np.uint64(0x100000001B3)
