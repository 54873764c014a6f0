"""A table's columns as the parser gives them, and what kind of values each holds."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from onlinelin.io.patterns import DRESSED_NUMBER, PLAIN_NUMBER
from onlinelin.io.schemas import CATEGORY, NUMBER
from onlinelin.io.tables.block import to_codes, to_floats


class Cells(NamedTuple):
    """A column of text: its distinct values, with None for a missing cell, and each row's number among them."""

    values: list[str | None]
    codes: np.ndarray

    def used(self) -> list[str | None]:
        """Return the values, with None for those that no row has. Parquet lists a category even if it is unused."""
        is_used = np.bincount(self.codes, minlength=len(self.values)) > 0
        return [value if flag else None for value, flag in zip(self.values, is_used.tolist(), strict=True)]

    def first_row(self, value: str | None) -> int:
        return int((self.codes == self.values.index(value)).argmax())


Values = np.ndarray | Cells
"""A column: numbers with NaN for a missing cell, or text."""


def cleaned(array: pa.Array, missing: Sequence[str], *, as_numbers: bool) -> Values:
    """Return a parsed column with its markers of missing cells taken out, and its text trimmed and composed."""
    if as_numbers:
        markers = [float(marker) for marker in missing if PLAIN_NUMBER.fullmatch(marker)]
        values = to_floats(array)
        return np.where(np.isin(values, markers), np.nan, values) if markers else values
    texts, codes = to_codes(array)
    distinct: dict[str | None, int] = {}
    numbers = []
    for text in texts:
        value = unicodedata.normalize("NFC", text.strip())
        numbers.append(distinct.setdefault(value if value and value not in missing else None, len(distinct)))
    return Cells(list(distinct), np.array(numbers, np.intp)[codes])


def taken(column: Values, rows: np.ndarray) -> Values:
    return Cells(column.values, column.codes[rows]) if isinstance(column, Cells) else column[rows]


def kind_of(column: Values) -> str:
    """Return NUMBER if most cells look so, or if all do but for a marker or two; else CATEGORY."""
    if not isinstance(column, Cells):
        return NUMBER
    counts = zip(column.values, np.bincount(column.codes).tolist(), strict=False)
    present = {value: count for value, count in counts if value and count}
    words = [value for value in present if not (PLAIN_NUMBER.fullmatch(value) or DRESSED_NUMBER.fullmatch(value))]
    if not words:
        return NUMBER
    has_digits = any(value.lower() != "nan" for value in present.keys() - words)
    is_mostly = 2 * sum(present[word] for word in words) <= sum(present.values())
    return NUMBER if has_digits and (is_mostly or len(words) <= 2) else CATEGORY


def is_absent(column: Values) -> np.ndarray:
    if isinstance(column, Cells):
        return np.array([value is None for value in column.values], bool)[column.codes]
    return np.isnan(column)
