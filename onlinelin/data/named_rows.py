"""Rows whose columns have names, without a dict for each row."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from onlinelin.data.cells import RawRows


@dataclass(frozen=True, eq=False)
class NamedRows:
    """What the readers of tables and of Vowpal Wabbit files give as X. A learner takes it as it takes dicts."""

    matrix: Any
    """A NumPy array, or a SciPy CSR array with no index twice in a row."""
    names: list[Hashable]
    """A name for each column. The batches of one stream share this list, which grows."""
    texts: list[str] | None = None
    """Each row's free text, for `features.BagOfWords`."""
    cells: RawRows | None = None
    """A table's rows as its file has them, which `features.Table` reads in place of the matrix."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __getitem__(self, rows: Any) -> Any:
        """One row as a dict, or those of a slice, a mask or an array of numbers."""
        if isinstance(rows, int | np.integer):
            return self[[range(len(self))[rows]]].to_dicts()[0]
        texts = None if self.texts is None else np.array(self.texts, object)[rows].tolist()
        cells = self.cells and self.cells[rows if isinstance(rows, slice) else np.arange(len(self))[rows]]
        return NamedRows(self.matrix[rows], self.names, texts, cells)

    def __iter__(self) -> Any:
        return iter(self.to_dicts())

    def __repr__(self) -> str:
        return f"<NamedRows: {len(self):,} rows, {self.shape[1]:,} columns>"

    def to_dicts(self) -> list[dict[Hashable, float]]:
        matrix = self.matrix
        if isinstance(matrix, np.ndarray):
            return [dict(zip(self.names, row, strict=False)) for row in matrix.tolist()]
        names, values = list(map(self.names.__getitem__, matrix.indices.tolist())), matrix.data.tolist()
        return [dict(zip(names[a:b], values[a:b], strict=True)) for a, b in pairwise(matrix.indptr.tolist())]
