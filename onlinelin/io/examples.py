"""A batch from a file, which remembers where each row came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import DivergenceError, FileError, OnlinelinError


@dataclass(frozen=True, eq=False)
class Examples:
    X: Any
    y: Any
    source: str
    lines: Any
    """Each row's line, from 1; in Parquet, its row."""
    weight: Any = None
    """Importance weights, unless all are 1."""
    tags: list[str] | None = None
    """Vowpal Wabbit's tags, unless there are none."""
    n_missing: int = 0
    """How many cells of a table were missing, and left out."""
    schema: dict[str, Any] | None = None
    progress: float | None = None
    """The share of the file that had been read."""
    unit: str = "line"

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Any) -> "Examples":
        """Those of a slice or an array of numbers."""
        return self.but(**{name: _take(getattr(self, name), rows) for name in _PER_ROW})

    def but(self, **changes: Any) -> "Examples":
        return replace(self, **changes)

    def place(self, row: int | None) -> str:
        return self.source if row is None else f"{self.source}, {self.unit} {self.lines[row]}"

    def locate(self, error: OnlinelinError) -> OnlinelinError:
        """A learner's error about these rows, as one that names the file and line."""
        return (DivergenceError if isinstance(error, DivergenceError) else FileError)(
            f"{self.place(error.row)}: {error.cause}"
        )


_PER_ROW = ("X", "y", "lines", "weight", "tags")


def _take(values: Any, rows: Any) -> Any:
    if isinstance(values, list) and not isinstance(rows, slice):
        return [values[row] for row in rows]
    return None if values is None else values[rows]


def concatenate(parts: Sequence[Examples]) -> Examples:
    if len(parts) == 1:
        return parts[0]
    columns = {name: [getattr(part, name) for part in parts] for name in _PER_ROW}
    for name, default in (("weight", np.ones), ("tags", lambda n: [""] * n)):
        if any(value is not None for value in columns[name]):
            columns[name] = [
                default(len(part)) if value is None else value for value, part in zip(columns[name], parts, strict=True)
            ]
    return parts[-1].but(
        **{name: _joined(values) for name, values in columns.items()},
        n_missing=sum(p.n_missing for p in parts),
    )


def _joined(parts: list[Any]) -> Any:
    first = parts[0]
    if first is None or isinstance(first, list):
        return first and list(chain.from_iterable(parts))
    if isinstance(first, NamedRows):
        return NamedRows(
            _joined([part.matrix for part in parts]), parts[-1].names, _joined([part.texts for part in parts])
        )
    if all(isinstance(part, np.ndarray) and part.shape[1:] == first.shape[1:] for part in parts):
        return np.concatenate(parts)
    from scipy import sparse

    width, matrices = max(part.shape[1] for part in parts), map(sparse.csr_array, parts)
    return sparse.vstack(
        [sparse.csr_array((m.data, m.indices, m.indptr), (m.shape[0], width)) for m in matrices], "csr"
    )


def as_labels(values: Any) -> Any:
    """Numbers as integers if all are whole, so that a label written 1.0 is the label 1."""
    return values.astype(np.int64) if (np.abs(values) < 2**53).all() and (values == np.floor(values)).all() else values
