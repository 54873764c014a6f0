"""The few operations on rows that most rounds consist of, written in vector instructions.

LLVM's own vectoriser finishes a row one value at a time, which doubles the cost of a narrow row, and gives
up on a loop that prefetches, without which a wide row waits for memory. These use a masked last step.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from onlinelin.jit.compiler import instruction
from onlinelin.jit.primitives import emit_prefetch

LANES = 8
_BYTES_AHEAD = 8192
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = cgutils.intp_t


class _Lanes:
    """Emits loads, stores and arithmetic on eight float64 lanes."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def spread(self, value: Any) -> Any:
        kind, zeros = ir.VectorType(value.type, LANES), ir.VectorType(cgutils.int32_t, LANES)(None)
        first = self.builder.insert_element(kind(ir.Undefined), value, cgutils.int32_t(0))
        return self.builder.shuffle_vector(first, kind(ir.Undefined), zeros)

    def load(self, data: Any, start: Any, mask: Any, element: Any) -> Any:
        kind = ir.VectorType(element, LANES)
        address = self.builder.bitcast(self.builder.gep(data, [start]), kind.as_pointer())
        if mask is None:
            value = self.builder.load(address, align=1, typ=kind)
        else:
            name = f"llvm.masked.load.v{LANES}{element.intrinsic_name}.p0"
            value = self._call(name, kind, address, cgutils.int32_t(1), mask, kind(None))
        return value if kind == _DOUBLES else self.builder.fpext(value, _DOUBLES)

    def store(self, value: Any, data: Any, start: Any, mask: Any) -> None:
        address = self.builder.bitcast(self.builder.gep(data, [start]), _DOUBLES.as_pointer())
        if mask is None:
            self.builder.store(value, address, align=1)
        else:
            self._call(f"llvm.masked.store.v{LANES}f64.p0", ir.VoidType(), value, address, cgutils.int32_t(1), mask)

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        return self._call(f"llvm.fmuladd.v{LANES}f64", _DOUBLES, a, b, c)

    def total(self, vector: Any) -> Any:
        for half in (4, 2, 1):
            order = ir.VectorType(cgutils.int32_t, LANES)([lane ^ half for lane in range(LANES)])
            vector = self.builder.fadd(vector, self.builder.shuffle_vector(vector, vector, order))
        return self.builder.extract_element(vector, cgutils.int32_t(0))

    def sweep(self, size: Any, visit: Callable[[Any, Any, int], None]) -> None:
        """Call `visit(start, mask, parity)` over `size` values. Alternate parities can keep separate sums."""
        builder = self.builder
        pairs = builder.and_(size, _INDEX(-2 * LANES))
        with cgutils.for_range_slice(builder, _INDEX(0), pairs, _INDEX(2 * LANES)) as (start, _):
            visit(start, None, 0)
            visit(builder.add(start, _INDEX(LANES)), None, 1)
        whole = builder.and_(size, _INDEX(-LANES))
        with builder.if_then(builder.icmp_signed("!=", whole, pairs)):
            visit(pairs, None, 0)
        with builder.if_then(builder.icmp_signed("!=", whole, size)):
            visit(whole, self.first(builder.sub(size, whole)), 1)

    def first(self, count: Any) -> Any:
        """A mask of this many lanes."""
        return self.builder.icmp_signed("<", ir.VectorType(_INDEX, LANES)(list(range(LANES))), self.spread(count))

    def transposed(self, vectors: list[Any]) -> list[Any]:
        order = ir.VectorType(cgutils.int32_t, LANES)
        halves = [order([half + lane // 2 + lane % 2 * LANES for lane in range(LANES)]) for half in (0, LANES // 2)]
        for _ in range(3):
            vectors = [
                self.builder.shuffle_vector(vectors[k], vectors[k + 4], half) for k in range(4) for half in halves
            ]
        return vectors

    def _call(self, name: str, result: Any, *args: Any) -> Any:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), args)


def _arrays(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments that are arrays, as structures with their data, shape and strides."""
    pairs = zip(signature.args, args, strict=True)
    return [context.make_array(kind)(context, builder, arg) for kind, arg in pairs if isinstance(kind, types.Array)]


@instruction
def padded(typing: Any, size: Any) -> Any:
    """The size, rounded up to whole vectors."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.and_(builder.add(args[0], _INDEX(LANES - 1)), _INDEX(-LANES))

    return types.intp(types.intp), emit


@instruction
def dense_dot(typing: Any, values: Any, w: Any) -> Any:
    """(values·w, values·values) for contiguous arrays. `w` is float64, and has room up to a multiple of 8.

    Only the values are masked, since a load would have to wait for a masked store to reach the cache.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row, weights = _arrays(context, builder, signature, args)
        lanes, element = _Lanes(builder), context.get_data_type(values.dtype)
        sums = [[cgutils.alloca_once_value(builder, _DOUBLES(None)) for _ in range(2)] for _ in range(2)]

        def visit(start: Any, mask: Any, parity: int) -> None:
            emit_prefetch(builder, cgutils.pointer_add(builder, builder.gep(row.data, [start]), _BYTES_AHEAD), 2)
            x = lanes.load(row.data, start, mask, element)
            for total, other in zip(sums, (lanes.load(weights.data, start, None, ir.DoubleType()), x), strict=True):
                builder.store(lanes.multiply_add(x, other, builder.load(total[parity])), total[parity])

        lanes.sweep(row.nitems, visit)
        totals = [lanes.total(builder.fadd(*map(builder.load, halves))) for halves in sums]
        return context.make_tuple(builder, signature.return_type, totals)

    return types.UniTuple(types.float64, 2)(values, w), emit


@instruction
def dense_add(typing: Any, values: Any, w: Any, gain: Any) -> Any:
    """w += gain·values, for the same arrays."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row, weights = _arrays(context, builder, signature, args)
        lanes, element = _Lanes(builder), context.get_data_type(values.dtype)
        gains = lanes.spread(args[2])

        def visit(start: Any, mask: Any, parity: int) -> None:
            x, old = lanes.load(row.data, start, mask, element), lanes.load(weights.data, start, None, ir.DoubleType())
            lanes.store(lanes.multiply_add(gains, x, old), weights.data, start, None)

        lanes.sweep(row.nitems, visit)
        return context.get_dummy_value()

    return types.none(values, w, types.float64), emit


@instruction
def sparse_dots(typing: Any, values: Any, indices: Any, table: Any, out: Any) -> Any:
    """out[k] = Σᵢ values[i]·table[k, indices[i]], for up to eight outputs and a table with contiguous columns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row, places, weights, result = _arrays(context, builder, signature, args)
        lanes, stride = _Lanes(builder), builder.extract_value(weights.strides, 1)
        mask, total = lanes.first(result.nitems), cgutils.alloca_once_value(builder, _DOUBLES(None))
        with cgutils.for_range(builder, row.nitems) as loop:
            value, place = (
                context.cast(builder, builder.load(builder.gep(array.data, [loop.index])), kind.dtype, wanted)
                for array, kind, wanted in ((row, values, types.float64), (places, indices, types.intp))
            )
            column = cgutils.pointer_add(builder, weights.data, builder.mul(place, stride))
            terms = lanes.load(column, _INDEX(0), mask, ir.DoubleType())
            builder.store(lanes.multiply_add(lanes.spread(value), terms, builder.load(total)), total)
        lanes.store(builder.load(total), result.data, _INDEX(0), mask)
        return context.get_dummy_value()

    return types.none(values, indices, table, out), emit


@instruction
def shift_in(typing: Any, codes: Any, values: Any, thresholds: Any) -> Any:
    """codes[k] = 2·codes[k] + [values[k] > thresholds[k]], for eight uint32 codes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words, *compared = _arrays(context, builder, signature, args)
        left, right = (_Lanes(builder).load(array.data, _INDEX(0), None, ir.DoubleType()) for array in compared)
        kind = ir.VectorType(cgutils.int32_t, LANES)
        address = builder.bitcast(words.data, kind.as_pointer())
        old = builder.load(address, align=1, typ=kind)
        bits = builder.zext(builder.fcmp_ordered(">", left, right), kind)
        builder.store(builder.add(builder.add(old, old), bits), address, align=1)
        return context.get_dummy_value()

    return types.none(codes, values, thresholds), emit


@instruction
def copy_tile(typing: Any, source: Any, target: Any, i: Any, j: Any) -> Any:
    """target[i : i + 8, j : j + 8] = source[i : i + 8, j : j + 8], from contiguous columns to contiguous float64 rows.

    The eight rows must exist. It also prefetches the tile to the right.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        columns, rows = _arrays(context, builder, signature, args)
        lanes, element, (top, left) = _Lanes(builder), context.get_data_type(source.dtype), args[2:]
        width, stride = builder.extract_value(rows.shape, 1), builder.extract_value(columns.strides, 1)

        def column(offset: int) -> Any:
            place = builder.add(left, _INDEX(offset))
            place = builder.select(builder.icmp_signed("<", place, width), place, left)
            return cgutils.pointer_add(builder, builder.gep(columns.data, [top]), builder.mul(place, stride))

        for k in range(LANES):
            emit_prefetch(builder, column(LANES + k), 2)
        tile = lanes.transposed([lanes.load(column(k), _INDEX(0), None, element) for k in range(LANES)])
        for k, row in enumerate(tile):
            start = builder.add(builder.mul(builder.add(top, _INDEX(k)), width), left)
            lanes.store(row, rows.data, start, lanes.first(builder.sub(width, left)))
        return context.get_dummy_value()

    return types.none(source, target, types.intp, types.intp), emit


@instruction
def max_plus(typing: Any, previous: Any, matrix: Any, offsets: Any, out: Any) -> Any:
    """out[j] = maxᵢ(previous[i] + matrix[i, j]) + offsets[j], where the matrix's width is a multiple of 8."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scores, table, extra, result = _arrays(context, builder, signature, args)
        lanes, width, best = (
            _Lanes(builder),
            builder.extract_value(table.shape, 1),
            cgutils.alloca_once(builder, _DOUBLES),
        )
        with cgutils.for_range_slice(builder, _INDEX(0), width, _INDEX(LANES)) as (start, _):
            builder.store(lanes.spread(ir.DoubleType()(float("-inf"))), best)
            with cgutils.for_range(builder, scores.nitems) as loop:
                row = lanes.load(table.data, builder.add(builder.mul(loop.index, width), start), None, ir.DoubleType())
                new = builder.fadd(lanes.spread(builder.load(builder.gep(scores.data, [loop.index]))), row)
                old = builder.load(best)
                builder.store(builder.select(builder.fcmp_ordered(">", new, old), new, old), best)
            total = builder.fadd(builder.load(best), lanes.load(extra.data, start, None, ir.DoubleType()))
            lanes.store(total, result.data, start, None)
        return context.get_dummy_value()

    return types.none(previous, matrix, offsets, out), emit
