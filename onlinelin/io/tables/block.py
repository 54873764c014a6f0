"""What a table reader yields. It needs no table library."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from onlinelin.data.cells import RawRows, Records, joined
from onlinelin.data.vocabulary import Name
from onlinelin.io.checksum import Mark
from onlinelin.io.faults import BadRow

WIDE = 1000
"""Past this many columns, Arrow's cost for each would be most of the time and the memory."""


class NumberColumns(NamedTuple):
    """The positions of some columns of text that hold numbers, and their decimal mark."""

    positions: Collection[Name] = ()
    decimal: str = "."


@dataclass(eq=False)
class Origin:
    """What a reader knows of its whole table."""

    name: str
    header: Sequence[Name] | None = None
    """The columns' names, if it has any. The cells' own names are their positions, unless the keys vary."""
    keys_vary: bool = False
    """Whether each row names its own cells. The header is then the first row's keys."""
    unit: str = "line"
    dialect: Mapping[str, str] = field(default_factory=dict)
    """The separator and the quote, if every cell is text."""
    is_header_guessed: bool = False
    categorical: Collection[int] = ()
    """The positions of the columns that it declares to be categories."""
    index: Collection[int] = ()
    """Those of the columns that it declares to be a row index."""
    missing: Sequence[str] = ()
    """The markers that it declares."""
    notes: Sequence[str] = ()
    number_columns: NumberColumns = field(default_factory=NumberColumns)
    """The reader may parse these as it goes, which is quicker. Whoever takes the blocks sets it, at any time."""


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of a table."""

    cells: RawRows
    origin: Origin
    lines: np.ndarray
    """The line on which each row starts, from 1; in Parquet, its row."""
    mark: Mark | None
    progress: float | None
    skipped: tuple[BadRow, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | np.ndarray) -> "Block":
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def without(self, bad: Collection[BadRow]) -> "Block":
        """Return the block with these of its rows skipped."""
        if not bad:
            return self
        kept = np.flatnonzero(~np.isin(self.lines, [row.line for row in bad]))
        return replace(self[kept], skipped=tuple(sorted((*self.skipped, *bad))))

    @property
    def n_met(self) -> int:
        """How many rows of the input this stands for, with the skipped."""
        return len(self) + len(self.skipped)

    @property
    def n_values(self) -> int:
        return self.cells.size

    def place(self, row: int) -> str:
        return f"{self.origin.name}, {self.origin.unit} {self.lines[row]}"


def join_blocks(blocks: Sequence[Block], most_rows: int | None = None) -> Block:
    """Return the first rows of some blocks, or all, as one."""
    lines = np.concatenate([block.lines for block in blocks])[:most_rows]
    parts = []
    n_left = len(lines)
    for block in blocks:
        if n_left > 0 and len(block):
            parts.append(block.cells if len(block) <= n_left else block.cells[:n_left])
        n_left -= len(block)
    skipped = tuple(chain.from_iterable(block.skipped for block in blocks))
    return replace(blocks[-1], cells=joined(parts) if parts else Records([]), lines=lines, skipped=skipped)
