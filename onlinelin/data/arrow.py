"""The ways between Arrow's arrays and NumPy's or Python's values.

Arrays are made and read through their buffers. `pyarrow.array` and `to_numpy` import pandas wherever it is
installed, which would add 0.3 s and 60 MB to every command.
"""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

_NUMPY_TYPES = {pa.from_numpy_dtype(dtype).id: dtype for dtype in map(np.dtype, "bBhHiIqQefd")}
_HOURS = {"s": 3600, "ms": 3600 * 10**3, "us": 3600 * 10**6, "ns": 3600 * 10**9}


def is_numeric(kind: pa.DataType) -> bool:
    return kind.id in _NUMPY_TYPES or pa.types.is_decimal(kind)


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_moment(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def is_nested(kind: pa.DataType) -> bool:
    """Return whether a column holds lists, records or raw bytes, rather than single values."""
    return pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind)


def is_coded(kind: pa.DataType) -> bool:
    """Return whether a column is declared to hold categories, though they are not text."""
    return pa.types.is_dictionary(kind) and not is_text(kind.value_type)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return a column as one array, of a type that Arrow's own functions take."""
    if pa.types.is_string_view(column.type) or (column.type == pa.string() and column.nbytes >= 2**31):
        column = column.cast(pa.large_string())
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if isinstance(column, pa.ExtensionArray) and not is_nested(column.type.storage_type):  # such as a UUID
        return from_strings([None if value is None else str(value) for value in column.to_pylist()])
    return column


def taken(array: pa.Array, rows: np.ndarray) -> pa.Array:
    positions = np.ascontiguousarray(rows, np.int64)
    return array.take(pa.Array.from_buffers(pa.int64(), len(positions), [None, pa.py_buffer(positions)]))


def to_floats(array: pa.Array) -> np.ndarray:
    """Return a numeric column as float64, with NaN for a null."""
    if (dtype := _NUMPY_TYPES.get(array.type.id)) is not None:
        return _filled(array, dtype, np.nan).astype(np.float64, copy=False)
    return to_floats(array.cast(pa.string()).cast(pa.float64()))  # a decimal's own cast is not always the nearest


def to_hours(array: pa.Array) -> np.ndarray:
    """Return a column of times or dates as whole hours since 1970 in UTC, with NaN for a null."""
    if pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    hours = _filled(array, np.dtype(np.int64), 0) // _HOURS[array.type.unit]
    return np.where(is_present(array), hours, np.nan)


def to_values(array: pa.Array) -> list[Any]:
    """Return a column as Python's values. A time that has a zone is in UTC, so that it is the same everywhere."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        values, codes = to_codes(array)
        return list(map(values.__getitem__, codes.tolist()))
    if pa.types.is_timestamp(kind):
        moments = array.cast(pa.timestamp("us"), safe=False).to_pylist()
        return [moment and moment.replace(tzinfo=datetime.UTC) for moment in moments] if kind.tz else moments
    if pa.types.is_duration(kind):
        return array.cast(pa.duration("us"), safe=False).to_pylist()
    if pa.types.is_time64(kind):
        return array.cast(pa.time64("us"), safe=False).to_pylist()
    return array.to_pylist()


def to_codes(array: pa.Array) -> tuple[list[Any], np.ndarray]:
    """Return values, of which the last is None, and each row's number among them. Some may be in no row."""
    if pa.types.is_null(array.type) or is_nested(array.type) or isinstance(array, pa.ExtensionArray):
        return [*array.to_pylist(), None], np.arange(len(array), dtype=np.int32)
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    values = to_values(array.dictionary)
    indices = array.indices if array.type.index_type == pa.int32() else array.indices.cast(pa.int32())
    return [*values, None], _filled(indices, np.dtype(np.int32), len(values))


def to_bytes(array: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return a text column's bytes, and where each cell starts among them. A null is the empty text."""
    offset_type = np.int64 if pa.types.is_large_string(array.type) else np.int32
    _, offsets, data = array.buffers()
    starts = np.frombuffer(offsets, offset_type, array.offset + len(array) + 1)[array.offset :]
    if array.null_count and np.diff(starts)[~is_present(array)].any():  # a null may hide bytes, which `take` drops
        return to_bytes(taken(array, np.arange(len(array))))
    return np.frombuffer(data or b"", np.uint8), starts


def is_present(array: pa.Array) -> np.ndarray:
    if array.null_count in (0, len(array)):
        return np.full(len(array), not array.null_count)
    bits = np.frombuffer(array.buffers()[0], np.uint8)
    return np.unpackbits(bits, count=array.offset + len(array), bitorder="little")[array.offset :].view(bool)


def from_strings(values: Sequence[str | None]) -> pa.Array:
    encoded = [(value or "").encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    validity = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    buffers = [pa.py_buffer(part) for part in (validity, offsets, b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(values), buffers)


def _filled(array: pa.Array, dtype: np.dtype, filler: float) -> np.ndarray:
    if not len(array):
        return np.zeros(0, dtype)
    values = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]
    return np.where(is_present(array), values, filler) if array.null_count else values
