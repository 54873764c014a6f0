"""What a table reader yields, and the ways between its Arrow arrays and NumPy's.

Arrays are made and read through their buffers. `pyarrow.array` and `to_numpy` import pandas wherever it is
installed, which would add 0.3 s and 60 MB to every command.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from onlinelin.io.checksum import Mark


class Block(NamedTuple):
    """Some rows of a table."""

    batch: pa.RecordBatch
    has_header: bool
    """If not, the batch's names mean nothing."""
    lines: np.ndarray
    """The line on which each row starts, from 1; in Parquet, its row."""
    mark: Mark | None
    progress: float | None


def only_batch(table: pa.Table) -> pa.RecordBatch:
    """Return a table as one batch, even if it has no rows."""
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    return pa.RecordBatch.from_arrays(columns, names=table.column_names)


def is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)


def is_nested(kind: pa.DataType) -> bool:
    """Return whether a column holds lists, records or raw bytes, rather than single values."""
    return pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind)


def to_floats(array: pa.Array) -> np.ndarray:
    """Return a numeric column as float64, with NaN for a null."""
    if pa.types.is_decimal(array.type):  # the direct cast is not always the nearest float
        array = array.cast(pa.string())
    if array.type != pa.float64():
        array = array.cast(pa.float64(), safe=False)
    return _filled(array, np.dtype(np.float64), np.nan)


def to_codes(array: pa.Array) -> tuple[list[str], np.ndarray]:
    """Return a column's distinct values as text, and each row's number among them. A null is the empty text."""
    if pa.types.is_null(array.type):
        return [""], np.zeros(len(array), np.int32)
    if isinstance(array, pa.ExtensionArray):  # such as a UUID, which Arrow cannot group
        array = from_strings([None if value is None else str(value) for value in array.to_pylist()])
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    texts = _as_texts(array.dictionary)
    indices = array.indices if array.type.index_type == pa.int32() else array.indices.cast(pa.int32())
    codes = _filled(indices, np.dtype(np.int32), len(texts))
    return [*texts, ""] if array.null_count else texts, codes


def from_numbers(n: int, rows: Sequence[int], values: Sequence[object], dtype: type[np.generic]) -> pa.Array:
    """Return a column of `n` cells that has these numbers in these rows, and nulls in the rest."""
    cells = np.zeros(n, dtype)
    cells[rows] = values
    return pa.Array.from_buffers(pa.from_numpy_dtype(dtype), n, [_validity(n, rows), pa.py_buffer(cells)])


def from_texts(n: int, rows: Sequence[int], values: Sequence[str]) -> pa.Array:
    """Return a column of `n` cells that has these texts in these rows, and nulls in the rest."""
    encoded = [value.encode() for value in values]
    sizes = np.zeros(n + 1, np.int32)
    sizes[1:][rows] = list(map(len, encoded))
    offsets = sizes.cumsum(dtype=np.int32)
    buffers = [_validity(n, rows), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), n, buffers)


def from_strings(values: Sequence[str | None]) -> pa.Array:
    present = {row: value for row, value in enumerate(values) if value is not None}
    return from_texts(len(values), list(present), list(present.values()))


def _validity(n: int, rows: Sequence[int]) -> pa.Buffer:
    is_present = np.zeros(n, bool)
    is_present[rows] = True
    return pa.py_buffer(np.packbits(is_present, bitorder="little"))


def _filled(array: pa.Array, dtype: np.dtype, filler: float) -> np.ndarray:
    if not len(array):
        return np.zeros(0, dtype)
    validity, data = array.buffers()
    end = array.offset + len(array)
    values = np.frombuffer(data, dtype, end)[array.offset :]
    if not array.null_count:
        return values
    is_present = np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little")[array.offset :]
    return np.where(is_present, values, dtype.type(filler))


def _as_texts(values: pa.Array) -> list[str]:
    """Spell single values. A time is in UTC and has no trailing zeros, so that it is the same everywhere."""
    kind = values.type
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        zone = "+00" if getattr(kind, "tz", None) else ""
        plain = values.cast(pa.timestamp(kind.unit)) if zone else values
        texts = plain.cast(pa.string()).to_pylist()
        return [(text.rstrip("0").rstrip(".") if "." in text else text) + zone for text in texts]
    if pa.types.is_floating(kind):
        return [repr(float(text)) for text in values.cast(pa.string()).to_pylist()]
    if pa.types.is_boolean(kind):
        return [str(value).lower() for value in values.to_pylist()]
    return ["" if value is None else str(value) for value in values.to_pylist()]
