"""Running standardisation."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from onlinelin.data.inputs import Examples, Rows
from onlinelin.data.marks import AMOUNT, INDICATOR, KIND
from onlinelin.data.named_rows import NamedRows
from onlinelin.engine.batch import Batch, sparse_batch
from onlinelin.engine.rows import Row, column, is_finite
from onlinelin.engine.stage import DIVERGED, NO_ROOM, Window
from onlinelin.engine.state import FIRST, State
from onlinelin.engine.views import View, ViewMachine, finish, own_column, put
from onlinelin.errors import InputError
from onlinelin.features.view import ViewTransform, marks_of
from onlinelin.jit.compiler import by_type, integer, jitable
from onlinelin.model.call import Call

_WIDEST_SPARSE = 2048
COUNT, MEAN, SPREAD = range(3)
_LEFT_SO_FAR, _LEFT_FOR_GOOD = -1.0, -2.0  # in place of a count


@jitable
def moments_with(table: Any, j: int, value: float, count: float) -> tuple[float, float, float]:
    """Return a column's count, mean and sum of squared deviations, with one more value (Welford's update)."""
    count += 1.0
    deviation = value - table[0, MEAN, j]
    mean = table[0, MEAN, j] + deviation / count
    return count, mean, table[0, SPREAD, j] + deviation * (value - mean)


@by_type
def _count_before(marks: Any, count: Any, feature: Any, value: Any) -> Any:
    """The column's count, or a negative one if it is an indicator, to be left as it is."""

    def named(marks: Any, count: float, feature: int, value: float) -> float:
        if count > 0.0 or count == _LEFT_FOR_GOOD:
            return count
        mark = marks[feature] & KIND if count == 0.0 and feature < len(marks) else AMOUNT
        if mark == INDICATOR:
            return _LEFT_FOR_GOOD
        return _LEFT_SO_FAR if (count < 0.0 or mark != AMOUNT) and value * value == value else 0.0

    return named if hasattr(marks, "ndim") else lambda marks, count, feature, value: count


@jitable
def _write(state: State, row: Row, width: int, out: Window) -> int:
    if len(row.values) > out.values.size:
        return NO_ROOM
    total = 0.0
    for k in range(len(row.values)):
        j = own_column(state, row, k)
        feature = integer(column(row.indices, k)) - FIRST
        value = np.float64(row.values[k])
        before = _count_before(state.store, state.table[0, COUNT, j], feature, value)
        count, mean, spread = moments_with(state.table, j, value, max(before, 0.0))
        scaled = (value - mean) * math.sqrt(count / spread) if spread > 0.0 else 0.0
        put(out, k, feature, value if before < 0.0 else scaled)
        total += spread
    finish(out, len(row.values), width)
    return 0 if is_finite(total) else DIVERGED


@jitable
def _commit(state: State, row: Row) -> None:
    table = state.table
    for k in range(len(row.values)):
        j = column(row.indices, k)
        value = np.float64(row.values[k])
        before = _count_before(state.store, table[0, COUNT, j], integer(j) - FIRST, value)
        if before < 0.0:
            table[0, COUNT, j] = before
        else:
            table[0, COUNT, j], table[0, MEAN, j], table[0, SPREAD, j] = moments_with(table, j, value, before)


_STANDARD = View(planes={"count": 0.0, "mean": 0.0, "spread": 0.0}, write=_write, commit=_commit)


class Standardizer(ViewTransform):
    """Replace each value by (value − mean)/deviation, over the rows learnt so far and this one.

    A constant column becomes 0, and a name that a row lacks stays absent. A table's categories and words are left as
    they are; so is any name that holds "=", for as long as its values are 0 or 1. A sparse matrix is taken as dense,
    up to 2,048 columns.
    """

    _keeps_entries = True

    def _view(self) -> tuple[View, dict[str, float]]:
        return _STANDARD, {}

    def _tables(self, rows: Rows, machine: ViewMachine, out: Batch) -> Callable[[], Any]:
        return marks_of(rows, machine)

    def _adapted(self, rows: Rows, machine: ViewMachine) -> Rows:
        if rows.vocabulary is not None or rows.has_gaps or not rows.batch.is_sparse:
            return rows
        width = max(rows.batch.width, machine.width)
        if width > _WIDEST_SPARSE:
            raise InputError(
                f"standardising makes sparse rows dense, and {width:,} columns are over the {_WIDEST_SPARSE:,} allowed"
            )
        counts = machine.state.table[0, COUNT, FIRST:]
        counts[machine.width :] = counts[0] if machine.width else 0.0  # a new column has been zero until now
        matrix = rows.batch.matrix()
        matrix.resize(rows.batch.n, width)
        return rows._replace(batch=Batch(matrix.toarray(), None, None, rows.batch.n, width))

    def _takes_buffer(self, is_sparse: bool) -> bool:
        return not is_sparse or bool(self._columns.is_named)

    def _many(self, X: Examples, call: Call) -> Examples:
        if isinstance(X, NamedRows) and X.texts is not None:
            named = super()._many(NamedRows(X.matrix, X.names), call).public()
            return NamedRows(named.matrix, named.names, X.texts)
        rows = super()._many(X, call)
        if hasattr(X, "tocsr") or (type(X) is Rows and X.vocabulary is None and X.batch.is_sparse and not X.has_gaps):
            from scipy.sparse import csr_array

            return Rows(sparse_batch(csr_array(rows.batch.matrix())))
        return rows
