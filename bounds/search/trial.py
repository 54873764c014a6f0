"""One stream of a search."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bounds.geometry.rows import Floats, Integers, Rows
from bounds.geometry.sentences import Sentence


@dataclass(frozen=True, eq=False)
class Trial:
    X: Rows | list[Sentence]
    y: Floats | Integers | list[Sequence[Hashable]]
    weight: Floats | None = None
    """The importance weights, if there are any."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def is_text(self) -> bool:
        return isinstance(self.X, list)

    def take(self, rounds: Integers) -> Self:
        """The stream of these rounds, in this order."""
        weight = None if self.weight is None else self.weight[rounds]
        if isinstance(self.X, list):
            return type(self)([self.X[t] for t in rounds], [self.y[t] for t in rounds], weight)
        return type(self)(self.X[rounds], np.asarray(self.y)[rounds], weight)
