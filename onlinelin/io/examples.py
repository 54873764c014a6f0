"""A batch from a file, which remembers where each row came from."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from onlinelin.data.cells import Frame, Packed, RawRows, Records, joined
from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import DivergenceError, FileError, Message, OnlinelinError
from onlinelin.io.checksum import Mark
from onlinelin.io.faults import BadRow, refusals
from onlinelin.io.options import Schema

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Matrix: TypeAlias = "np.ndarray | csr_array"
Rows: TypeAlias = "csr_array | NamedRows | RawRows | list[list[list[str]]]"
"""Sparse rows, named rows, a table's raw cells, or sentences of tokens of feature names."""
Labels: TypeAlias = np.ndarray | list[list[str]] | None
"""A label for each row, or the tags of each sentence; None if they were not read."""

_PER_ROW = ("X", "y", "lines", "weight", "tags", "kept")


@dataclass(frozen=True, eq=False)
class Examples:
    X: Rows
    y: Labels
    source: str
    lines: np.ndarray
    """Each row's line, from 1; in Parquet, its row."""
    weight: np.ndarray | None = None
    """Importance weights, unless all are 1."""
    tags: list[str] | None = None
    """Vowpal Wabbit's tags, unless there are none."""
    n_missing: int = 0
    """How many cells of a table were missing, and left out."""
    schema: Schema | None = None
    progress: float | None = None
    """The share of the file that had been read."""
    unit: str = "line"
    mark: Mark | None = None
    notes: tuple[str, ...] = ()
    """What the reader passed over, such as a title or a row index."""
    kept: list[tuple[str, ...]] | None = None
    """Each row's cells in the columns of `Options.keep`."""
    skipped: tuple[BadRow, ...] = ()
    """The bad rows among and around these, with `Options.skip_bad`."""
    unlabelled: "Examples | None" = None
    """The rows among and around these that have no label, with `Options.keeps_unlabelled`."""

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | np.ndarray) -> "Examples":
        """Return those of a slice or an array of numbers."""
        return self.but(**{name: _take(getattr(self, name), rows) for name in _PER_ROW})

    def but(self, **changes: Any) -> "Examples":
        return replace(self, **changes)

    @property
    def n_met(self) -> int:
        """How many rows of the input this stands for, with the skipped and the unlabelled."""
        return len(self) + len(self.skipped) + len(self.unlabelled or ())

    def alone(self) -> "Examples":
        """Return these rows, without the skipped and the unlabelled."""
        return self.but(skipped=(), unlabelled=None) if self.n_met > len(self) else self

    def with_labels(self, has_label: np.ndarray, y: np.ndarray, *, keeps_others: bool) -> "Examples":
        """Return the rows that have a label, given the labels of those."""
        if has_label.all():
            return self.but(y=y)
        others = self.alone()[np.flatnonzero(~has_label)] if keeps_others else None
        return self[np.flatnonzero(has_label)].but(y=y, unlabelled=others)

    def sifted(self, attempt: "Callable[[Examples], object]") -> "Examples":
        """Put the rows through `attempt`, in runs and in order. Return them, with each that it refuses skipped."""
        found = dict(refusals(len(self), lambda rows: attempt(self if rows == slice(0, len(self)) else self[rows])))
        if not found:
            return self
        bad = [BadRow(int(self.lines[row]), Message(f"{self.place(row)}: ", own.cause)) for row, own in found.items()]
        return self[np.delete(np.arange(len(self)), list(found))].but(skipped=tuple(sorted((*self.skipped, *bad))))

    @property
    def n_values(self) -> int:
        """About how many values are stored, as a measure of memory."""
        if isinstance(self.X, list):
            return sum(len(sentence) * len(sentence[0]) for sentence in self.X)
        if isinstance(self.X, NamedRows):
            return self.X.matrix.size + sum(map(len, self.X.texts or ())) // 8
        return self.X.size

    def place(self, row: int | None) -> str:
        return self.source if row is None else f"{self.source}, {self.unit} {self.lines[row]}"

    def first_weighted(self) -> str | None:
        """Return the place of the first row that has an importance weight, if one has."""
        return None if self.weight is None else self.place(int((self.weight != 1).argmax()))

    def locate(self, error: OnlinelinError) -> OnlinelinError:
        """Return a learner's error about these rows as one that names the file and line."""
        kind = DivergenceError if isinstance(error, DivergenceError) else FileError
        return kind(Message(f"{self.place(error.row)}: ", error.cause))


def no_rows(source: str, skipped: tuple[BadRow, ...], mark: Mark | None) -> Examples:
    """Return a batch for some lines that were all bad."""
    return Examples(Records([]), None, source, np.zeros(0, np.int64), mark=mark, skipped=skipped)


def concatenate(parts: Sequence[Examples]) -> Examples:
    """Join batches of one file."""
    if len(parts) == 1:
        return parts[0]
    unlabelled = [part.unlabelled for part in parts if part.unlabelled]
    return _rows_of(list(filter(len, parts)) or parts[-1:]).but(
        notes=tuple(dict.fromkeys(chain.from_iterable(part.notes for part in parts))),
        skipped=tuple(chain.from_iterable(part.skipped for part in parts)),
        unlabelled=_rows_of(unlabelled) if unlabelled else None,
    )


def _rows_of(parts: Sequence[Examples]) -> Examples:
    if len(parts) == 1:
        return parts[0]
    weight = None
    if any(part.weight is not None for part in parts):
        weight = np.concatenate([np.ones(len(part)) if part.weight is None else part.weight for part in parts])
    tags = None
    if any(part.tags is not None for part in parts):
        tags = _joined([part.tags or [""] * len(part) for part in parts])
    return parts[-1].but(
        X=_joined([part.X for part in parts]),
        y=_joined([part.y for part in parts]),
        lines=np.concatenate([part.lines for part in parts]),
        weight=weight,
        tags=tags,
        kept=_joined([part.kept for part in parts]),
        n_missing=sum(part.n_missing for part in parts),
    )


def as_labels(values: np.ndarray) -> np.ndarray:
    """Return numbers as integers if all are whole, so that a label written 1.0 is the label 1."""
    are_whole = (np.abs(values) < 2**53).all() and (values == np.floor(values)).all()
    return values.astype(np.int64) if are_whole else values


def _take(values: Any, rows: slice | np.ndarray) -> Any:
    if values is None:
        return None
    if isinstance(values, list) and not isinstance(rows, slice):
        return [values[row] for row in rows]
    return values[rows]


def _joined(parts: list[Any]) -> Any:
    """Join rows, labels or texts, whichever these are."""
    first = parts[0]
    if first is None:
        return None
    if isinstance(first, list):
        return list(chain.from_iterable(parts))
    if isinstance(first, NamedRows):
        return _joined_named_rows(parts)
    if isinstance(first, RawRows):
        return joined(parts)
    if all(isinstance(part, np.ndarray) and part.shape[1:] == first.shape[1:] for part in parts):
        return np.concatenate(parts)
    from scipy import sparse

    width = max(part.shape[1] for part in parts)
    matrices = map(sparse.csr_array, parts)
    widened = [sparse.csr_array((own.data, own.indices, own.indptr), (own.shape[0], width)) for own in matrices]
    return sparse.vstack(widened, "csr")


def _joined_named_rows(parts: list[NamedRows]) -> NamedRows:
    texts = _joined([part.texts for part in parts])
    cells = None
    if any(part.cells is not None for part in parts):
        cells = joined([part.cells or _as_cells(part) for part in parts])
    if all(part.names is parts[0].names for part in parts):
        return NamedRows(_joined([part.matrix for part in parts]), parts[0].names, texts, cells)
    from scipy.sparse import csr_array

    # A reader whose names will be hashed starts a new list now and then.
    columns: dict[Hashable, int] = {}
    places: dict[int, np.ndarray] = {}
    matrices = []
    for part in parts:
        if id(part.names) not in places:
            places[id(part.names)] = np.array([columns.setdefault(name, len(columns)) for name in part.names], np.int32)
        own = csr_array(part.matrix)
        matrices.append(
            csr_array((own.data, places[id(part.names)][own.indices], own.indptr), (len(part), len(columns)))
        )
    return NamedRows(_joined(matrices), list(columns), texts, cells)


def _as_cells(rows: NamedRows) -> RawRows:
    return Frame(rows.names[: rows.shape[1]], Packed(rows.matrix), len(rows))
