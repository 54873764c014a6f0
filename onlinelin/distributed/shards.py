"""A shard on its worker: reading it, and seeing that all shards give their columns one meaning."""

import copy
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from onlinelin import io
from onlinelin.data.cells import RawRows
from onlinelin.data.inputs import column_names, first_rows
from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import InputError, OnlinelinError
from onlinelin.features import Table
from onlinelin.io.reading import OPENING_ROWS
from onlinelin.model.call import Call


@dataclass(frozen=True)
class Shard:
    """Each batch has `X`, `y`, `weight`, and can `locate` an error."""

    batches: list[Any]

    def __sizeof__(self) -> int:
        """Dask runs a pass beside its larger input, and would otherwise send the shard to the model."""
        from dask.sizeof import sizeof

        def size(X: Any) -> int:
            if isinstance(X, RawRows):
                return 8 * X.size
            X = X.matrix if isinstance(X, NamedRows) else X
            return sizeof((X.data, X.indices) if hasattr(type(X), "sort_indices") else X)

        return sum(size(batch.X) for batch in self.batches)


class Opaque:
    """Keeps Dask from searching a shard's rows for futures."""

    def __init__(self, content: Any) -> None:
        self.content = content


class _Pair(NamedTuple):
    X: Any
    y: Any
    number: int
    weight: None = None

    def locate(self, error: OnlinelinError) -> OnlinelinError:
        return type(error)(f"shard {self.number}: {error}")


# A fault in the data is returned, not raised, so that the worker does not log it as its own.


def schema_of(path: str, reading: Mapping[str, Any], table: Table | None) -> Any:
    """Return how a file's first rows are read, which is how every shard will be."""
    try:
        with closing(io.batches(path, **_for_table(reading, table))) as batches:  # type: ignore[type-var]
            first = next(batches)
    except (OnlinelinError, OSError) as error:
        return error
    schema = dict(first.schema or {})
    if table and "table" in schema:
        schema["table"] = primed(Shard([first]), table)
    return schema["table"] if isinstance(schema.get("table"), Exception) else schema or None


def primed(shard: Shard | Exception, table: Table) -> Table | Exception:
    """Return a copy of a table that knows the kinds of the columns in a shard's first rows."""
    if isinstance(shard, Exception):
        return shard
    table = copy.copy(table)
    batch = shard.batches[0]
    try:
        X = batch.X[:OPENING_ROWS] if isinstance(batch.X, RawRows) else first_rows(batch.X, OPENING_ROWS)
        table._many(X, Call(is_learning=True))
    except OnlinelinError as error:
        return batch.locate(error)
    return table


def load(part: Any, number: int, reading: Mapping[str, Any]) -> Shard | Exception:
    part = part.content if isinstance(part, Opaque) else part
    try:
        if isinstance(part, str):
            return Shard(list(io.batches(part, **reading)))
        if hasattr(part, "columns"):
            return Shard([_from_frame(part, number, reading.get("label"))])
        if not isinstance(part, tuple | list) or len(part) != 2:
            raise InputError(f"shard {number} is a {type(part).__name__}, not an (X, y) pair, a path or a data frame")
        return Shard([_Pair(part[0], part[1], number)])
    except (OnlinelinError, OSError) as error:
        return error


def labels_of(shard: Shard | Exception) -> list[Any] | Exception:
    """The shard's labels in order of appearance, as far as they can be told; a pass reports what is wrong."""
    if isinstance(shard, Exception):
        return shard
    labels: list[Any] = []
    for batch in shard.batches:
        y = np.asarray(batch.y) if hasattr(batch.y, "__array__") else batch.y
        if isinstance(y, np.ndarray) and y.dtype.kind in "biufU":
            y = y.ravel()[np.sort(np.unique(y, return_index=True)[1])].tolist()
        tags = chain.from_iterable(item if isinstance(item, list) else [item] for item in (() if y is None else y))
        labels += dict.fromkeys(tag for tag in tags if isinstance(tag, str | int | float | np.generic) and tag == tag)
    return labels


def _for_table(reading: Mapping[str, Any], table: Table | None) -> Mapping[str, Any]:
    return reading if table is None else {"schema": {"table": table}, **reading}


def _from_frame(frame: Any, number: int, label: Any) -> _Pair:
    names = column_names(frame)
    label = names[-1] if label is None else label
    if label not in names:
        raise InputError(f"shard {number} has no column {label!r}")
    others = [name for name in names if name != label]
    return _Pair(frame.select(others) if hasattr(type(frame), "column_names") else frame[others], frame[label], number)
