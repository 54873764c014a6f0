"""Running standardisation."""

import math
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from numba import types

from onlinelin.data.columns import Columns, as_rows
from onlinelin.data.named_rows import NamedRows
from onlinelin.engine.batch import FLOAT64, UINT32, array_types
from onlinelin.engine.rows import column, is_finite, row_at
from onlinelin.engine.state import FIRST, Floats
from onlinelin.errors import InputError
from onlinelin.features.transform import Commit, Transform
from onlinelin.jit.compiler import Compiled, entry_point, vector

_WIDEST_SPARSE = 2048
_COUNT, _MEAN, _SPREAD = range(3)


def _standardise(moments: Any, commits: bool, values: Any, indices: Any, starts: Any, n: int, out: Floats) -> bool:
    """Welford's update for each value, which is then scored by it. A column with a negative count is left as it is."""
    done, is_sound = 0, True
    for i in range(n):
        row = row_at(values, indices, starts, i, moments.shape[1], 0)
        for k in range(len(row.values)):
            j, value = column(row.indices, k) - np.uintp(FIRST), row.values[k]
            count = moments[_COUNT, j] + 1.0
            mean = moments[_MEAN, j] + (value - moments[_MEAN, j]) / count
            spread = moments[_SPREAD, j] + (value - moments[_MEAN, j]) * (value - mean)
            scaled = (value - mean) * math.sqrt(count / spread) if spread > 0.0 else 0.0
            out[np.uintp(done + k)] = scaled if count > 0.0 else value
            is_sound &= is_finite(spread if count > 0.0 else value)
            if commits and count > 0.0:
                moments[_COUNT, j], moments[_MEAN, j], moments[_SPREAD, j] = count, mean, spread
        done += len(row.values)
    return is_sound


@cache
def _compiled(is_sparse: bool) -> Compiled:
    rows = array_types((FLOAT64, UINT32 if is_sparse else None))
    signature = (types.float64[:, ::1], types.boolean, *rows, types.intp, vector(FLOAT64, writable=True))
    return entry_point(_standardise, signature, nogil=True)


class Standardizer(Transform):
    """Replace each value by (value − mean)/deviation, over the rows learnt so far and this one.

    A constant column becomes 0. A name that a row lacks stays absent, and one that holds "=", as a table's
    categories do, is left as it is. A sparse matrix is taken as dense, up to 2,048 columns.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self._columns, self._moments = Columns(), np.zeros((3, 0))

    def transform_one(self, x: Any) -> Any:
        return self._learn_one(x)[0]

    def transform_many(self, X: Any) -> Any:
        return self._transform(X, learning=False)[0]

    def _learn_many(self, X: Any) -> tuple[Any, Commit]:
        return self._transform(X, learning=True)

    def _learn_one(self, x: Any) -> tuple[Any, Commit]:
        """Rows like those already met skip the general path."""
        moments, names = self._moments, self._columns.names
        if type(x) is dict and names:
            values, indices, starts = np.empty(len(x)), np.empty(len(x), UINT32), np.zeros(2, UINT32)
            if self._columns.gatherer(learning=False)(values, indices, starts, [x]) == 0:
                arguments = values, indices, starts, 1, np.empty(len(x))
                if _compiled(True)(moments, False, *arguments):
                    return dict(zip(x, arguments[-1].tolist(), strict=True)), partial(
                        _compiled(True), moments, True, *arguments
                    )
        elif (
            type(x) is np.ndarray
            and self._columns.is_named is False
            and x.shape == moments.shape[1:]
            and x.dtype.kind in "biuf"
        ):
            values, out = np.ascontiguousarray(x, FLOAT64), np.empty(len(x))
            if _compiled(False)(moments, False, values, None, None, 1, out):
                return out, partial(_compiled(False), moments, True, values, None, None, 1, out)
        rows, commit = self._transform(as_rows(x), learning=True)
        return rows if hasattr(rows, "tocsr") or getattr(rows, "texts", None) else rows[0], commit

    def _transform(self, X: Any, *, learning: bool) -> tuple[Any, Commit]:
        """Work on copies, so that nothing changes until the result is committed."""
        columns, width = self._columns.copy(), self._moments.shape[1]
        texts, X = (X.texts, NamedRows(X.matrix, X.names)) if isinstance(X, NamedRows) else (None, X)
        batch = columns.batch(X, width if columns.is_named is not None else None, learning=True)
        was_sparse = batch.indices is not None and not columns.is_named
        if was_sparse and batch.width > _WIDEST_SPARSE:
            raise InputError(
                f"standardising makes sparse rows dense, and {batch.width:,} columns are over the "
                f"{_WIDEST_SPARSE:,} allowed"
            )
        rows = columns.vetted(batch).matrix()
        moments = np.pad(self._moments, ((0, 0), (0, max(batch.width - width, 0))))
        names = list(columns.names)
        moments[_COUNT, [j for j in range(width, len(names)) if "=" in str(names[j])]] = -1.0
        if was_sparse:
            moments[_COUNT, width:] = moments[_COUNT].max(initial=0)  # a new column has been zero until now
            rows.resize(batch.n, moments.shape[1])
            rows = rows.toarray()
        if is_dense := isinstance(rows, np.ndarray):
            arrays, out = (np.ascontiguousarray(rows).reshape(-1), None, None), np.empty(rows.shape)
        else:
            arrays, out = (rows.data, rows.indices.astype(UINT32), rows.indptr.astype(UINT32)), rows.copy()
        if not _compiled(not is_dense)(moments, learning, *arrays, batch.n, out.reshape(-1) if is_dense else out.data):
            raise InputError("a column's variance overflows; scale it down")
        if was_sparse:
            from scipy.sparse import csr_array

            out = csr_array(out)
        return NamedRows(out, names, texts) if columns.is_named else out, partial(self._adopt, columns, moments)

    def _adopt(self, columns: Columns, moments: Floats) -> None:
        self._columns, self._moments = columns, moments

    def _snapshot(self) -> dict[str, Any]:
        return {**self._columns.snapshot(), "moments": self._moments}

    def _restore(self, snapshot: Mapping[str, Any]) -> None:
        self._columns.restore(snapshot)
        self._moments = np.array(snapshot["moments"], FLOAT64, order="C").reshape(3, -1)
        if self._columns.is_named and len(self._columns.names) != self._moments.shape[1]:
            raise ValueError("its feature names do not fit its statistics")
