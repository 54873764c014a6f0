"""Arrays, sparse matrices and frames of numbers as batches, and what is wrong with a refused row."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from onlinelin.data.gathering import USE_TABLE, as_number
from onlinelin.data.inputs import Rows, unmasked
from onlinelin.engine.batch import Batch, sparse_batch
from onlinelin.engine.stage import BAD_INDICES
from onlinelin.errors import InputError

_NUMERIC = "biuf"


def from_sparse(X: Any) -> Batch:
    if X.ndim != 2 or X.dtype.kind not in _NUMERIC:
        raise InputError(f"a sparse X must be 2-D and real, but has shape {X.shape} and dtype {X.dtype}")
    batch = sparse_batch(X.tocsr())
    starts = batch.starts
    if (starts[1:] < starts[:-1]).any() or starts[-1] > min(len(batch.values), len(batch.indices)):
        raise InputError("the sparse matrix is corrupt: its indptr falls, or points past its data")
    return batch


def from_array(X: Any) -> Batch:
    try:
        array = unmasked(X)
    except ValueError:
        sizes = [np.size(np.asarray(row, object)) for row in X]
        row = next((number for number, size in enumerate(sizes) if size != sizes[0]), None)
        raise InputError("dense rows must all be flat, and as long as the first", row) from None
    if array.ndim != 2:
        raise InputError(
            f"X must have a row for each example and a column for each feature, but has shape {array.shape}"
        )
    if array.dtype.kind not in _NUMERIC:
        array = _numeric(array if array.dtype.kind in "mM" else np.array(X, object), range(array.shape[1]))
    return Batch(array, None, None, *array.shape)


def frame_values(frame: Any, names: list[Any]) -> Any:
    """Return the matrix of a pandas, Polars or Arrow table that holds only numbers."""
    kinds = frame.schema.types if hasattr(type(frame), "column_names") else frame.dtypes
    for name, kind in zip(names, kinds, strict=True):
        if not isinstance(kind, np.dtype) and str(kind).lower().startswith(_NOT_AMOUNTS):
            raise InputError(f"the column {name!r} holds {kind}, not numbers{USE_TABLE}")
    if hasattr(frame, "to_numpy") and (values := frame.to_numpy()).dtype.kind in _NUMERIC:
        return values
    columns = [_numeric(np.asarray(frame[name])[:, None], [name]) for name in names]
    return np.hstack(columns) if columns else np.zeros((len(frame), 0))


_NOT_AMOUNTS = ("category", "categorical", "enum", "dictionary", "date", "time", "duration")


def spread(values: Any, places: Any, width: int) -> Batch:
    """Return dense columns, moved to their places among `width`."""
    n = len(values)
    if len(places) == width and is_in_order(places):
        return Batch(values, None, None, n, width)
    if 4 * len(places) >= width:
        moved = np.zeros((n, width), values.dtype, order="F")
        moved[:, places] = values
        return Batch(moved, None, None, n, width)
    indices = np.tile(places.astype(np.uint64), n)
    starts = np.arange(n + 1, dtype=np.uint64) * len(places)
    return Batch(values.astype(np.float64, order="C").reshape(-1), indices, starts, n, width, is_distinct=True)


def is_in_order(places: Any) -> bool:
    return bool((places == np.arange(len(places))).all())


def vetted(rows: Rows) -> Rows:
    """Return the same rows in canonical form, or raise an error for the first that no learner accepts."""
    if rows.is_vetted:
        return rows
    batch = rows.batch
    refusal = batch.first_refusal()
    if refusal and refusal.cause == BAD_INDICES:
        batch = canonical(batch)
        refusal = batch.first_refusal()
    if refusal:
        raise _blame(rows._replace(batch=batch), refusal.row)
    return rows._replace(batch=batch, is_vetted=True)


def canonical(batch: Batch) -> Batch:
    """Return a copy of sparse rows with their indices sorted and repeats summed, as SciPy reads them."""
    indices = batch.indices[batch.starts[0] : batch.starts[-1]]
    outside = np.flatnonzero(indices >= batch.width)
    if len(outside):
        entry = batch.starts[0] + outside[0].astype(batch.starts.dtype)
        row = int(np.searchsorted(batch.starts, entry, "right")) - 1
        index = indices.view(f"i{indices.itemsize}")[outside[0]]
        raise InputError(f"the sparse index {index} is out of range for {batch.width:,} columns", row)
    matrix = batch.matrix()
    matrix.sum_duplicates()
    values = matrix.data.astype(batch.values.dtype)
    index_type = batch.indices.dtype
    return Batch(values, matrix.indices.astype(index_type), matrix.indptr.astype(index_type), batch.n, batch.width)


def _blame(rows: Rows, row: int) -> InputError:
    """Return the error for a row that has a value which is not finite, or too large."""
    part = rows.batch.part(row, row + 1)
    if part.is_sparse:
        entries = slice(*part.starts)
        values = part.values[entries]
        columns = part.indices[entries]
    else:
        values = part.values[0]
        columns = np.arange(part.width)
    worst = int(np.argmax(np.where(np.isnan(values), np.inf, np.abs(values))))
    value = float(values[worst])
    column = int(columns[worst])
    if rows.vocabulary is None:
        feature = f"feature {column}"
    else:
        names = [*rows.vocabulary.names, *rows.unseen]
        feature = f"feature {names[column]!r}" if column < len(names) else "a new feature"
    if math.isfinite(value):
        return InputError(f"{feature} is {value:g}, so ‖x‖² overflows", row)
    return InputError(f"{feature} is NaN{USE_TABLE}" if math.isnan(value) else f"{feature} is infinite", row)


def _numeric(array: Any, names: Sequence[Any]) -> Any:
    if array.dtype.kind in _NUMERIC:
        return array.astype(np.float64)
    numbers = [
        as_number(value, name, number)
        for number, row in enumerate(array)
        for name, value in zip(names, row, strict=True)
    ]
    return np.array(numbers).reshape(array.shape)
