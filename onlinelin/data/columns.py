"""From the user's rows to batches: which column each feature has, and what is wrong with a refused row."""

import copy
import math
import numbers
from collections.abc import Hashable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.engine.batch import Batch, sparse_batch
from onlinelin.engine.state import BAD_INDICES
from onlinelin.errors import InputError
from onlinelin.jit.compiler import Compiled
from onlinelin.jit.cpython import RecentKeys, dict_gatherer
from onlinelin.limits import MAX_FEATURES


class Columns:
    """The features that a model has met: all named, or all by position."""

    def __init__(self, n_features: int | None = None, fixed_for: str | None = None) -> None:
        self.names: dict[Hashable, int] = {}
        self.is_named: bool | None = None
        self.required: list[Hashable] = []
        """The columns of the first data frame or full table of numbers, which every later data frame must have."""
        self.n_features = n_features
        self._fixed_for = fixed_for
        self._translation: Any = None
        self._recent: RecentKeys | None = None

    @property
    def is_fixed(self) -> bool:
        return self._fixed_for is not None

    def snapshot(self) -> dict[str, Any]:
        return {"names": list(self.names), "is_named": self.is_named, "required": list(self.required)}

    def restore(self, snapshot: Mapping[str, Any]) -> None:
        self.names.update((name, column) for column, name in enumerate(snapshot["names"]))
        self.is_named, self.required = snapshot["is_named"], list(snapshot["required"])
        if len(self.names) != len(snapshot["names"]):
            raise ValueError("it has a feature name twice")

    def copy(self) -> "Columns":
        twin = copy.copy(self)
        twin.names, twin._recent = dict(self.names), None
        return twin

    def mark(self) -> tuple[Any, ...]:
        return len(self.names), self.is_named, self.required

    def rewind(self, mark: tuple[Any, ...]) -> None:
        count, self.is_named, self.required = mark
        self.forget_names(count)

    def forget_names(self, count: int) -> None:
        if len(self.names) > count:
            self._translation = None
            if self._recent:
                self._recent.columns.fill(0)
        while len(self.names) > count:
            self.names.popitem()

    def gatherer(self, *, learning: bool) -> Compiled:
        """`objects.dict_gatherer`, for these names."""
        self._recent = self._recent or RecentKeys()
        return dict_gatherer(self.names, self._recent, learning)

    def batch(self, X: Any, width: int | None, *, learning: bool) -> Batch:
        """The rows in the columns of a model of this width, which is None if it has no width yet."""
        width = self.n_features if width is None else width
        if isinstance(X, Batch):
            batch, is_named = X, False
        elif isinstance(X, NamedRows):
            batch, is_named = self._from_named_rows(X, width or 0, learning), True
        elif hasattr(X, "tocsr"):
            batch, is_named = _from_sparse(X), False
        elif hasattr(X, "columns"):
            batch, is_named = self._from_frame(X, width or 0, learning), True
        else:
            X = X if hasattr(X, "__array__") or isinstance(X, list) else _listed(X)
            if isinstance(X, list) and not X:
                return Batch(np.zeros((0, width or 0)), None, None, 0, width or 0)
            if is_named := isinstance(X, list) and isinstance(X[0], Mapping):
                batch = self._from_dicts(X, learning)
            else:
                batch = _from_array(X)
        self._check_width(batch, width, is_named)
        if learning and batch.n:
            self.is_named = is_named
        return batch

    def vetted(self, batch: Batch) -> Batch:
        """The same rows in canonical form, or an error for the first that no learner accepts."""
        refused = batch.first_refusal()
        if refused and refused[1] == BAD_INDICES:
            batch = _canonical(batch)
            refused = batch.first_refusal()
        if refused:
            raise self._blame(batch, refused[0])
        return batch

    def _blame(self, batch: Batch, row: int) -> InputError:
        """The error for a row that has a value which is not finite, or too large."""
        part = batch.part(row, row + 1)
        if part.indices is None:
            values, columns = part.values[0], np.arange(part.width)
        else:
            values, columns = (array[part.starts[0] : part.starts[1]] for array in (part.values, part.indices))
        worst = int(np.argmax(np.where(np.isnan(values), np.inf, np.abs(values))))
        value, column = float(values[worst]), int(columns[worst])
        name = next(islice(self.names, column, None), None) if self.names else column
        feature = "a new feature" if name is None else f"feature {name!r}"
        cause = "NaN" if math.isnan(value) else "infinite" if math.isinf(value) else f"{value:g}, so ‖x‖² overflows"
        return InputError(f"{feature} is {cause}", row)

    def _check_width(self, batch: Batch, width: int | None, is_named: bool) -> None:
        if self.is_named not in (None, is_named):
            kinds = (
                "named features (dicts or data frames)",
                "positional features (arrays or sparse matrices)",
            )
            raise InputError(f"this model has {kinds[is_named]}, and cannot take {kinds[not is_named]}")
        if batch.width > MAX_FEATURES:
            raise InputError(f"{batch.width:,} features are past the limit of {MAX_FEATURES:,}; hash them")
        if self._fixed_for and is_named and self.n_features is None:
            raise InputError(f"{self._fixed_for} depends on the number of features, so named input needs n_features=")
        if self._fixed_for and width is not None and batch.width > width:
            raise InputError(
                f"{self._fixed_for} has a fixed width of {width:,} features, and this input needs "
                f"{batch.width:,}; set n_features= to the most that it will meet"
            )
        if batch.indices is None and not is_named and width not in (None, batch.width):
            raise InputError(f"the model has {width:,} features, but these dense rows have {batch.width:,}")

    def _from_dicts(self, rows: list[Any], learning: bool) -> Batch:
        if set(map(type, rows)) != {dict}:
            for number, row in enumerate(rows):
                if not isinstance(row, Mapping):
                    raise InputError(f"the first row is a dict, but this one is a {type(row).__name__}", number)
            rows = [dict(row) for row in rows]
        size, known = sum(map(len, rows)), len(self.names)
        values, indices, starts = (
            np.empty(size),
            np.empty(size, np.uint32),
            np.zeros(len(rows) + 1, np.uint32),
        )
        beyond = self.gatherer(learning=learning)(values, indices, starts, rows)
        if beyond < 0 or (beyond and not learning and not np.isfinite(values).all()):
            for number, row in enumerate(rows):
                for name, value in row.items():
                    _require_number(value, name, number)
        return Batch(values, indices, starts, len(rows), known + beyond, distinct=True)

    def _from_frame(self, frame: Any, width: int, learning: bool) -> Batch:
        labels = frame.columns.tolist() if hasattr(frame.columns, "tolist") else list(frame.columns)
        if len(present := set(labels)) < len(labels):
            twice = next(name for name in labels if labels.count(name) > 1)
            raise InputError(f"the data frame has two columns named {twice!r}")
        if not present.issuperset(self.required):
            lacking = [name for name in self.required if name not in present]
            raise InputError(f"the data frame lacks the column {lacking[0]!r}, which the model was trained with")
        values = frame.to_numpy()
        if values.dtype.kind not in "biuf":
            values = np.hstack([_numeric(frame[name].to_numpy()[:, None], [name]) for name in labels])
        if learning and len(values):
            self.required = self.required or labels
        places, end = self._places(labels, len(self.names), learning and len(values) > 0)
        return _spread(values, places, max(width, end))

    def _from_named_rows(self, rows: NamedRows, width: int, learning: bool) -> Batch:
        if rows.texts is not None:
            raise InputError("these rows have free text; put features.BagOfWords in front of the learner")
        # The batches of a stream share their names, so only the new ones are looked up.
        names, known, places, end = self._translation or (None, 0, np.zeros(0, np.intp), 0)
        if names is not rows.names or known != len(self.names) or (learning and end > known):
            places, end = np.zeros(0, np.intp), len(self.names)
        if len(places) < rows.shape[1]:
            more, end = self._places(rows.names[len(places) : rows.shape[1]], end, learning and len(rows) > 0)
            places = np.append(places, more)
        self._translation = rows.names, len(self.names), places, end
        places = places[: rows.shape[1]]
        if isinstance(rows.matrix, np.ndarray):
            if learning and len(rows):
                self.required = self.required or rows.names[: rows.shape[1]]
            return _spread(_from_array(rows.matrix).values, places, max(width, end))
        batch = _from_sparse(rows.matrix)
        if len(batch.indices) and batch.indices.max() >= len(places):
            _canonical(batch)
        indices = batch.indices if _is_in_order(places) else places.astype(batch.indices.dtype)[batch.indices]
        return Batch(batch.values, indices, batch.starts, batch.n, end, distinct=True)

    def _places(self, names: list[Hashable], first_free: int, learning: bool) -> tuple[Any, int]:
        """Each name's column, with new ones from `first_free` on, and the next free column."""
        new = {name: first_free + i for i, name in enumerate(name for name in names if name not in self.names)}
        places = np.array([new[name] if name in new else self.names[name] for name in names], np.intp)
        if learning:
            self.names.update(new)
        return places, first_free + len(new)


def _is_in_order(places: Any) -> bool:
    return bool((places == np.arange(len(places))).all())


def _spread(values: Any, places: Any, width: int) -> Batch:
    """Dense columns, moved to their places among `width`."""
    n = len(values)
    if len(places) == width and _is_in_order(places):
        return Batch(values, None, None, n, width)
    if 4 * len(places) >= width:
        spread = np.zeros((n, width), values.dtype, order="F")
        spread[:, places] = values
        return Batch(spread, None, None, n, width)
    indices, starts = np.tile(places.astype(np.uint64), n), np.arange(n + 1, dtype=np.uint64) * len(places)
    return Batch(values.astype(np.float64, order="C").reshape(-1), indices, starts, n, width, distinct=True)


def as_rows(x: Any) -> Any:
    """One example as a batch of one row."""
    if isinstance(x, Mapping):
        return [x]
    if isinstance(x, Batch) or (isinstance(x, NamedRows) and len(x) == 1):
        return x
    if hasattr(x, "index") and hasattr(x, "to_dict") and x.ndim == 1:  # a row of a data frame
        return [x.to_dict()]
    if hasattr(x, "tocsr"):
        x = x.reshape(1, -1) if x.ndim == 1 else x
        if x.shape[0] == 1:
            return x
    elif isinstance(x, np.ndarray):
        if x.ndim == 1:
            return x[None]
    elif isinstance(x, Sequence) and not isinstance(x, str | bytes):
        return [list(x)]
    elif hasattr(x, "__array__") and not hasattr(x, "columns"):
        return as_rows(np.asarray(x))
    found = f"has shape {x.shape}" if hasattr(x, "shape") else f"is a {type(x).__name__}"
    raise InputError(f"one example must be a 1-D array, a list, a sparse row or a dict, but this {found}")


def _canonical(batch: Batch) -> Batch:
    """A copy of sparse rows with their indices sorted and repeats summed, as SciPy reads them."""
    indices = batch.indices[batch.starts[0] : batch.starts[-1]]
    if len(outside := np.flatnonzero(indices >= batch.width)):
        row = int(np.searchsorted(batch.starts, batch.starts[0] + outside[0].astype(batch.starts.dtype), "right")) - 1
        index = indices.view(f"i{indices.itemsize}")[outside[0]]
        raise InputError(f"the sparse index {index} is out of range for {batch.width:,} columns", row)
    matrix = batch.matrix()
    matrix.sum_duplicates()
    layout = batch.layout
    arrays = matrix.data.astype(layout[0]), matrix.indices.astype(layout[1]), matrix.indptr.astype(layout[1])
    return Batch(*arrays, batch.n, batch.width)


def _listed(X: Any) -> list[Any]:
    if isinstance(X, Mapping | str | bytes) or not hasattr(X, "__iter__"):
        raise InputError(
            f"X must be an array, a sparse matrix, a data frame or a list of rows, not a {type(X).__name__}"
        )
    return list(X)


def _from_sparse(X: Any) -> Batch:
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise InputError(f"a sparse X must be 2-D and real, but has shape {X.shape} and dtype {X.dtype}")
    batch = sparse_batch(X.tocsr())
    starts = batch.starts
    if (starts[1:] < starts[:-1]).any() or starts[-1] > min(len(batch.values), len(batch.indices)):
        raise InputError("the sparse matrix is corrupt: its indptr falls, or points past its data")
    return batch


def _from_array(X: Any) -> Batch:
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        array = np.asarray(X)
    except ValueError:
        sizes = [np.size(np.asarray(row, object)) for row in X]
        row = next((number for number, size in enumerate(sizes) if size != sizes[0]), None)
        raise InputError("dense rows must all be flat, and as long as the first", row) from None
    if array.ndim != 2:
        raise InputError(
            f"X must have a row for each example and a column for each feature, but has shape {array.shape}"
        )
    if array.dtype.kind not in "biuf":
        array = _numeric(np.array(X, object), range(array.shape[1]))
    return Batch(array, None, None, *array.shape)


def _numeric(array: Any, names: Sequence[Any]) -> Any:
    if array.dtype.kind not in "biuf":
        for number, row in enumerate(array):
            for name, value in zip(names, row, strict=True):
                _require_number(value, name, number)
    return array.astype(np.float64)


def _require_number(value: Any, name: Any, row: int) -> None:
    if not isinstance(value, numbers.Number | np.bool_) or isinstance(value, complex | np.timedelta64):
        raise InputError(f"feature {name!r} is {value!r}, which is not a real number", row)
    if value != value or abs(value) > 1e308:  # type: ignore[arg-type, operator]
        raise InputError(f"feature {name!r} is {'NaN' if value != value else 'infinite'}", row)
