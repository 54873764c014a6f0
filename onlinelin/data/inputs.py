"""Recognise what users pass as rows. Nothing else asks what kind of object an input is."""

import enum
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.data.vocabulary import Name, Vocabulary
from onlinelin.engine.batch import Batch
from onlinelin.errors import InputError

Example = Any
"""One row: a 1-D array, a list, a sparse row or a dict; or whatever a pipeline's first transform takes."""
Examples = Any
"""Many: an array, a sparse matrix, a data frame, `NamedRows`, or a list of examples."""


class Rows(NamedTuple):
    """Rows that the library itself has converted, on their way from one part of a model to the next."""

    batch: Batch
    vocabulary: Vocabulary | None = None
    """The names of the columns, unless the features are positional."""
    is_vetted: bool = False
    """Whether all values are known to be fit to learn from."""
    unseen: Sequence[Name] = ()
    """In a prediction, the names of the columns past the vocabulary's end, if they are known."""
    has_gaps: bool = False
    """Whether an entry that positional sparse rows lack is a missing cell, rather than a zero."""

    def public(self) -> Any:
        """Return them as an array, a CSR array or `NamedRows`."""
        matrix = self.batch.matrix()
        if self.vocabulary is None:
            return matrix
        return NamedRows(matrix, [*self.vocabulary.names, *self.unseen] if self.unseen else self.vocabulary.names)


class Kind(enum.Enum):
    ARRAY = enum.auto()
    SPARSE = enum.auto()
    FRAME = enum.auto()
    LIST = enum.auto()
    NAMED = enum.auto()
    ROWS = enum.auto()


_KINDS = {np.ndarray: Kind.ARRAY, list: Kind.LIST, NamedRows: Kind.NAMED, Rows: Kind.ROWS}


def kind_of(X: Examples) -> Kind:
    """Return the kind of many rows. Any iterable that is nothing else is a LIST."""
    if (kind := _KINDS.get(type(X))) is not None:
        return kind
    if hasattr(type(X), "tocsr"):
        return Kind.SPARSE
    if hasattr(type(X), "columns"):
        for method in ("compute", "collect"):
            if hasattr(type(X), method):
                raise InputError(f"this {type(X).__name__} is lazy, and holds no rows yet; pass X.{method}()")
        return Kind.FRAME
    if hasattr(type(X), "schema") and hasattr(type(X), "column_names"):
        return Kind.FRAME
    if hasattr(X, "__array__"):
        return Kind.ARRAY
    if isinstance(X, Mapping | str | bytes) or not isinstance(X, Iterable):
        raise InputError(
            f"X must be an array, a sparse matrix, a data frame or a list of rows, not a {type(X).__name__}"
        )
    return Kind.LIST


def repeatable(values: Any) -> Any:
    """Return rows or labels in a form that can be read twice."""
    return list(values) if isinstance(values, Iterator) else values


def plain_example(x: Example) -> Example:
    """Return one example as a dict, a 1-D array, a list, or a matrix of one row."""
    if type(x) in (dict, list, Rows) or isinstance(x, Mapping) or (isinstance(x, NamedRows) and len(x) == 1):
        return x
    if hasattr(x, "index") and hasattr(x, "to_dict") and getattr(x, "ndim", 0) == 1:  # a row of a data frame
        return x.to_dict()
    if hasattr(x, "tocsr"):
        x = x.reshape(1, -1) if x.ndim == 1 else x
        if x.shape[0] == 1:
            return x
    elif isinstance(x, np.ndarray):
        if x.ndim == 1:
            return unmasked(x)
    elif isinstance(x, Sequence) and not isinstance(x, str | bytes):
        return list(x)
    elif hasattr(x, "__array__") and not hasattr(type(x), "columns"):
        return plain_example(np.asarray(x))
    found = f"has shape {x.shape}" if hasattr(x, "shape") else f"is a {type(x).__name__}"
    raise InputError(f"one example must be a 1-D array, a list, a sparse row or a dict, but this {found}")


def as_rows(x: Example) -> Examples:
    """Return one example as many rows, of which there is one."""
    x = plain_example(x)
    if isinstance(x, np.ndarray):
        return x[None]
    return [x] if isinstance(x, Mapping | list) else x


def unmasked(array: Any) -> Any:
    """Return a plain array, with NaN for any masked value."""
    if isinstance(array, np.ma.MaskedArray):
        return np.ma.filled(array.astype(np.float64), np.nan) if array.dtype.kind in "biuf" else array.filled()
    return np.asarray(array)


def column_names(frame: Any) -> list[Any]:
    names = frame.column_names if hasattr(type(frame), "column_names") else frame.columns
    return names.tolist() if hasattr(names, "tolist") else list(names)


def first_rows(X: Examples, n: int) -> Examples:
    kind = kind_of(X)
    if kind is Kind.ROWS:
        return X._replace(batch=X.batch.part(0, n))
    if kind is Kind.SPARSE:
        return X.tocsr()[:n]
    if kind is Kind.LIST:
        return list(X)[:n]
    return X.iloc[:n] if hasattr(X, "iloc") else X[:n]


def each_example(X: Examples) -> Iterator[Example]:
    """Yield each row in a form that `learn_one` takes."""
    kind = kind_of(X)
    if kind is Kind.ROWS:
        return each_example(X.public())
    if kind is Kind.SPARSE or (kind is Kind.NAMED and X.texts is not None):
        X = X.tocsr() if kind is Kind.SPARSE else X
        return (X[i : i + 1] for i in range(X.shape[0]))
    if kind is not Kind.FRAME:
        return iter(X)
    if hasattr(X, "to_pylist"):
        return iter(X.to_pylist())
    return iter(X.to_dicts() if hasattr(type(X), "to_dicts") else X.to_dict("records"))
