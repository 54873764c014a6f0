"""Raw rows, whose cells have no meaning yet: by column, or as dicts. Only an Arrow column needs PyArrow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from onlinelin.data.vocabulary import Name

if TYPE_CHECKING:
    import pyarrow as pa

Column: TypeAlias = "np.ndarray | pa.Array | list[Any]"
"""Numbers with NaN for a missing cell; an Arrow array; or Python's values, of mixed types."""
Selection = slice | np.ndarray


class Packed(Sequence[Column]):
    """Columns of which most are numbers in one matrix, so that a wide table is not handled a column at a time.

    Args:
        matrix: A column for each column of numbers.
        others: The rest, by their positions among all.
    """

    def __init__(self, matrix: np.ndarray, others: Mapping[int, Column] | None = None) -> None:
        self.matrix = matrix
        self.others = others or {}
        is_packed = np.ones(matrix.shape[1] + len(self.others), bool)
        is_packed[list(self.others)] = False
        self._places = is_packed.cumsum() - 1

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, position: Any) -> Any:
        return self.others[position] if position in self.others else self.matrix[:, self._places[position]]

    def __iter__(self) -> Iterator[Column]:
        return map(self.__getitem__, range(len(self)))

    def select(self, positions: Sequence[int]) -> "Packed":
        """Return the columns at these positions."""
        others = (
            {rank: self.others[own] for rank, own in enumerate(positions) if own in self.others} if self.others else {}
        )
        places = np.delete(self._places[np.array(positions, np.intp)], list(others))
        if len(places) and (np.diff(places) == 1).all():
            return Packed(self.matrix[:, places[0] : places[-1] + 1], others)
        return Packed(self.matrix.take(places, axis=1), others)


@dataclass(frozen=True, eq=False)
class Frame:
    """Cells by column."""

    names: Sequence[Name]
    arrays: Sequence[Column]
    """A column for each name."""
    n: int
    is_complete: bool = True
    """Whether it is meant to have every column of its table. Some rows of JSON Lines are not."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, len(self.names)

    @property
    def size(self) -> int:
        """About how many words of memory it takes."""
        packed = self.arrays
        arrays: Any = [packed.matrix, *packed.others.values()] if isinstance(packed, Packed) else packed
        return sum(8 * self.n if isinstance(array, list) else array.nbytes // 8 for array in arrays)

    def __len__(self) -> int:
        return self.n

    def __getitem__(self, rows: Selection) -> "Frame":
        n = len(range(self.n)[rows]) if isinstance(rows, slice) else len(rows)
        arrays = self.arrays
        if isinstance(arrays, Packed):
            others = {position: taken(array, rows) for position, array in arrays.others.items()}
            return replace(self, arrays=Packed(arrays.matrix[rows], others), n=n)
        return replace(self, arrays=[taken(array, rows) for array in arrays], n=n)

    def __iter__(self) -> Iterator[dict[Name, Any]]:
        if not len(self.names):
            return ({} for _ in range(self.n))
        rows = zip(*map(values_of, self.arrays), strict=True)
        return (dict(zip(self.names, row, strict=True)) for row in rows)

    def column(self, name: Name) -> "Column | None":
        return self.arrays[self.names.index(name)] if name in self.names else None

    def by_name(self) -> dict[Name, Column]:
        return dict(zip(self.names, self.arrays, strict=True))


@dataclass(frozen=True, eq=False)
class Records:
    """Cells by row, for rows whose keys or types vary."""

    rows: list[dict[Name, Any]]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), max(map(len, self.rows), default=0)

    @property
    def size(self) -> int:
        """About how many words of memory it takes."""
        letters = sum(len(value) for row in self.rows for value in row.values() if type(value) is str)
        return 16 * sum(map(len, self.rows)) + 16 * len(self.rows) + letters // 8

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Selection) -> "Records":
        return Records(taken(self.rows, rows))

    def __iter__(self) -> Iterator[dict[Name, Any]]:
        return iter(self.rows)

    def column(self, name: Name) -> Column:
        return [row.get(name) for row in self.rows]

    def by_name(self) -> dict[Name, Column]:
        """Return each key's values, from the rows that have it."""
        columns: dict[Name, Any] = {}
        for row in self.rows:
            for name, value in row.items():
                columns.setdefault(name, []).append(value)
        return columns


RawRows = Frame | Records


def joined(parts: Sequence[RawRows]) -> RawRows:
    """Return the rows of all the parts."""
    frames = [part for part in parts if isinstance(part, Frame)]
    if len(parts) == 1:
        return parts[0]
    if len(frames) < len(parts) or any(frame.names != frames[0].names for frame in frames):
        return Records(list(chain.from_iterable(parts)))
    columns: Any = [frame.arrays for frame in frames]
    arrays: Sequence[Column]
    if all(isinstance(own, Packed) and own.others.keys() == columns[0].others.keys() for own in columns):
        others = {position: _joined([own.others[position] for own in columns]) for position in columns[0].others}
        arrays = Packed(np.concatenate([own.matrix for own in columns]), others)
    else:
        arrays = list(map(_joined, zip(*columns, strict=True)))
    return replace(frames[0], arrays=arrays, n=sum(map(len, frames)))


def values_of(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    if isinstance(column, np.ndarray):
        return column.tolist()
    from onlinelin.data import arrow

    return arrow.to_values(column)


def distinct_of(column: Column) -> tuple[list[Any], np.ndarray]:
    """Return values, and each row's number among them. Some may be in no row, and a list's may repeat."""
    if isinstance(column, list):
        return column, np.arange(len(column))
    if isinstance(column, np.ndarray):
        values, codes = np.unique(column, return_inverse=True)
        return values.tolist(), codes
    from onlinelin.data import arrow

    return arrow.to_codes(column)


def taken(column: Column, rows: Selection) -> Any:
    if isinstance(rows, slice) or isinstance(column, np.ndarray):
        return column[rows]
    if isinstance(column, list):
        return list(map(column.__getitem__, rows.tolist()))
    from onlinelin.data import arrow

    return arrow.taken(column, rows)


def _joined(pieces: Sequence[Any]) -> Column:
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        return np.concatenate(pieces)
    if len({getattr(piece, "type", None) for piece in pieces}) == 1 and hasattr(pieces[0], "type"):
        import pyarrow as pa

        return pa.concat_arrays(pieces)
    return list(chain.from_iterable(map(values_of, pieces)))
