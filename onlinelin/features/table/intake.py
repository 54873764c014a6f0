"""From whatever a table is given to named cells; or to rows of numbers that need no encoding."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onlinelin.data import inputs, matrices
from onlinelin.data.cells import Frame, Packed, RawRows, Records
from onlinelin.data.columns import plain_at, stacked
from onlinelin.data.frames import as_frame
from onlinelin.data.inputs import Examples, Rows, kind_of, unmasked
from onlinelin.data.named_rows import NamedRows
from onlinelin.data.vocabulary import Name, plain_name
from onlinelin.engine.batch import Batch
from onlinelin.errors import InputError
from onlinelin.features.table.columns import amounts_of, has_gaps
from onlinelin.features.table.rules import Kind, Rules
from onlinelin.features.table.schema import Schema, called
from onlinelin.model.call import Call


class Intake:
    """The last two arguments are a `Table`'s parameters."""

    def __init__(self, schema: Schema, rules: Rules, n_columns: int | None, label: Name) -> None:
        self._schema = schema
        self._rules = rules
        self._n_columns = n_columns
        self._label = label

    def take(self, X: Examples, call: Call, *, keeps_texts: bool) -> RawRows | Examples:
        """Return cells, or else what the next step should get."""
        if isinstance(X, RawRows):
            return X
        kind = kind_of(X)
        if kind is inputs.Kind.ROWS:
            if X.vocabulary is None and not self._schema.kinds and not has_gaps(X.batch.values):
                return X
            return self.take(X.public(), call, keeps_texts=keeps_texts)
        if kind is inputs.Kind.FRAME:
            return self._from_frame(as_frame(X))
        if kind is inputs.Kind.NAMED:
            return self._from_named_rows(X, keeps_texts)
        if kind is inputs.Kind.SPARSE:
            return self._from_sparse(X, call)
        if kind is inputs.Kind.LIST:
            return self._from_list(list(X), call)
        if getattr(X, "ndim", 1) == 1:  # such as a column of texts
            return self._from_list(np.asarray(X).tolist(), call)
        return self._from_array(X, call)

    def names_by_position(self, width: int) -> Sequence[Name]:
        """Return the columns of rows that have this many cells, and no names."""
        if self._n_columns is None:
            columns = self._schema.kinds
            if any(type(name) is not int for name in columns):
                raise InputError(f"this model has the named {called(list(columns))}, and cannot take rows by position")
            if self._schema.shape.n_rows and width != len(columns):
                raise InputError(f"the model has {len(columns):,} columns, but these rows have {width:,}")
            return range(width)
        n_features = self._n_columns - (self._label is not None)
        if width not in (n_features, self._n_columns):
            besides = "" if self._label is None else " besides the label"
            raise InputError(f"the model has {n_features:,} columns{besides}, but these rows have {width:,}")
        return headerless_names(width, self._label if width > n_features else None)

    def _from_frame(self, frame: Frame) -> Frame:
        if self._n_columns is not None and all(type(name) is int for name in frame.names):
            return replace(frame, names=self.names_by_position(len(frame.names)))
        return frame

    def _from_named_rows(self, rows: NamedRows, keeps_texts: bool) -> RawRows | NamedRows:
        if rows.cells is not None:
            return rows.cells
        if rows.texts is not None:
            if keeps_texts:
                return rows
            column = self._text_column()
            return Records([row | {column: text} for row, text in zip(rows, rows.texts, strict=True)])
        names = rows.names
        if not isinstance(rows.matrix, np.ndarray):
            return Records(rows.to_dicts()) if self._schema.kinds or has_gaps(rows.matrix.data) else rows
        names = list(map(plain_name, names[: rows.shape[1]]))
        if len(set(names)) < rows.shape[1]:
            raise InputError(f"these rows have {rows.shape[1]:,} columns, but {len(set(names)):,} different names")
        return Frame(names, Packed(matrices.from_array(rows.matrix).values), len(rows), is_complete=False)

    def _from_list(self, examples: list[Any], call: Call) -> RawRows | Examples:
        if not examples or type(examples[0]) is dict:
            return Records(examples)
        if any(isinstance(x, str) for x in examples):
            column = self._text_column()
            return Records([{column: text} for text in examples])
        if not np.isscalar(examples[0]):
            examples = [plain_at(x, number) for number, x in enumerate(examples)]
        if isinstance(examples[0], Mapping):
            return Records(examples)
        if hasattr(examples[0], "tocsr"):
            return self._from_sparse(stacked(examples), call)
        return self._from_array(examples, call)

    def _text_column(self) -> Name:
        """Return the column that a bare text is a cell of."""
        columns = self._schema.columns
        candidates = [name for name in columns if self._schema.kinds[name] is Kind.TEXT] or columns or ["text"]
        if len(candidates) > 1 and self._schema.kinds[candidates[0]] is not Kind.TEXT:
            raise InputError(f"a row must have the {called(columns)}, and cannot be a bare text")
        return candidates[0]

    def _from_sparse(self, X: Any, call: Call) -> Examples:
        if self._schema.kinds or self._n_columns:
            raise InputError("this model's table has columns of its own, and cannot take a sparse matrix")
        X = X.tocsr()
        self._note_width(X.shape[-1], call)
        if not has_gaps(X.data):
            return X
        X = X.copy()
        X.data[np.isnan(X.data)] = 0
        return X

    def _from_array(self, X: Any, call: Call) -> Frame | np.ndarray | Rows:
        array = _as_array(X)
        n, width = array.shape
        known_width = self._schema.shape.width
        is_numeric = array.dtype != object
        if known_width is None and (
            self._schema.kinds or self._n_columns or not (is_numeric or self._are_amounts(array))
        ):
            columns = Packed(array) if is_numeric else array.T.tolist()
            return Frame(self.names_by_position(width), columns, n)
        if not is_numeric or self._rules.missing_numbers:
            columns = enumerate(array.T if is_numeric else array.T.tolist())
            array = np.column_stack([amounts_of(j, column, self._rules) for j, column in columns])
        self._note_width(width, call)
        if not has_gaps(array):
            return array
        if known_width not in (None, width):
            raise InputError(f"the model has {known_width:,} features, but these dense rows have {width:,}")
        return _without_gaps(array)

    def _are_amounts(self, array: np.ndarray) -> bool:
        """Return whether some values of mixed types are all numbers, booleans or missing."""
        return all(
            isinstance(value, bool | np.bool_) or self._rules.kind_of(value) in (Kind.NUMBER, Kind.UNKNOWN)
            for value in array.flat
        )

    def _note_width(self, width: int, call: Call) -> None:
        shape = self._schema.shape
        if call.is_learning and (shape.width is None or width > shape.width):
            self._schema.learn({}, shape._replace(width=width), call)


def headerless_names(width: int, label: Any) -> list[Name]:
    """Return x1, x2 and so on, with the label's position, if there is one, as its own name."""
    names: list[Name] = [f"x{rank + 1}" for rank in range(width - (label is not None))]
    if label is not None:
        names.insert(label, label)
    return names


def _as_array(X: Any) -> np.ndarray:
    """Return rows by position as a matrix of numbers, or else of the values as they were given."""
    try:
        array = unmasked(X)
    except ValueError:
        array = np.zeros(0)
    if array.ndim != 2:
        matrices.from_array(X)  # this names the fault
    if array.dtype.kind in "mM":
        return array.astype(f"{array.dtype.char}8[us]").astype(object)
    return array if array.dtype.kind in "biuf" else np.array(X, object)


def _without_gaps(array: np.ndarray) -> Rows:
    if array.size >= 2**32:
        raise InputError(f"an array with missing cells may have up to {2**32 - 1:,} cells in one call")
    is_present = ~np.isnan(array)
    values = array[is_present].astype(np.float64, copy=False)
    indices = np.broadcast_to(np.arange(array.shape[1], dtype=np.uint32), array.shape)[is_present]
    starts = np.append(0, is_present.sum(axis=1).cumsum()).astype(np.uint32)
    return Rows(Batch(values, indices, starts, len(array), array.shape[1], is_distinct=True), has_gaps=True)
