"""The values of one column of a sample, in the forms that judging it needs."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from onlinelin.data import arrow
from onlinelin.data.cells import Column, distinct_of
from onlinelin.features.table.columns import has_gaps, plain_amounts
from onlinelin.features.table.notation import MARKERS, tidy
from onlinelin.features.table.rules import as_float, is_missing, is_nested


class Profile:
    """Each form is made only when it is asked for, so that a column of plain numbers never becomes Python's values.

    Args:
        column: The cells.
        missing: The markers that were declared.
    """

    def __init__(self, column: Column, missing: Collection[str]) -> None:
        self.column = column
        self.n = len(column)
        self._missing = missing
        self._type: Any = getattr(column, "type", None)

    @property
    def is_text(self) -> bool:
        """Whether it is an Arrow column of text."""
        return self._type is not None and arrow.is_text(self._type)

    @property
    def is_coded(self) -> bool:
        return self._type is not None and arrow.is_coded(self._type)

    @property
    def is_nested(self) -> bool:
        if isinstance(self.column, list):
            return any(map(is_nested, self.column))
        return self._type is not None and arrow.is_nested(self._type)

    @cached_property
    def n_filled(self) -> int:
        return self.n - n_empty(self.column)

    @cached_property
    def amounts(self) -> np.ndarray | None:
        """Its numbers, if its type says that it has only those, or its text is all plain ones or empty."""
        if isinstance(self.column, list):
            if not set(map(type, self.column)) <= {int, float, type(None)}:
                return None
            amounts = np.array([as_float(value) for value in self.column if value is not None], np.float64)
        elif (found := plain_amounts(self.column)) is not None and not len(found.others):
            amounts = found.amounts
        else:
            return None
        return amounts[amounts == amounts] if has_gaps(amounts) else amounts

    @cached_property
    def counts(self) -> Counter[Any]:
        """How often each value occurs that is not missing, in the order that they first do. Texts are tidied."""
        values, codes = distinct_of(self.column)
        counts: Counter[Any] = Counter()
        for value, count in zip(values, np.bincount(codes).tolist(), strict=False):
            if isinstance(value, str):
                value = tidy(value)
                if count and value and value not in self._missing:
                    counts[value] = counts.get(value, 0) + count
            elif count and not is_missing(value):
                counts[value] += count
        return counts

    @cached_property
    def texts(self) -> list[str]:
        """Its distinct texts, but for markers such as NA."""
        return [value for value in self.counts if type(value) is str and value.lower() not in MARKERS]

    @cached_property
    def others(self) -> list[Any]:
        """Its distinct values that are not text."""
        return [] if self.is_text else [value for value in self.counts if type(value) is not str]

    @property
    def has_markers(self) -> bool:
        return len(self.texts) + len(self.others) < len(self.counts)

    def has_text(self, text: str) -> bool:
        return self.amounts is None and text in self.counts


def n_empty(column: Column) -> int:
    """Return how many cells are null, NaN or the empty text."""
    if isinstance(column, list):
        return sum(not value if isinstance(value, str) else is_missing(value) for value in column)
    if isinstance(column, np.ndarray):
        return int(np.count_nonzero(column != column)) if has_gaps(column) else 0
    if arrow.is_text(column.type):
        starts = arrow.to_bytes(column)[1]
        return int(np.count_nonzero(starts[1:] == starts[:-1]))
    return column.null_count
