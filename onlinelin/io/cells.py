"""A table's columns as the parser gives them, and what kind of values each holds."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

NUMBER, CATEGORY, TEXT, TRUTH = "number", "category", "text", "truth"
PLAIN_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE | re.ASCII)
# Numbers as people dress them, such as 1,5 or 1 200 or $3 or (4) or 5%. They must not pass for categories.
DRESSED_NUMBER = re.compile(r"""[-−+(='"$€£¥\s]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[-%)"$€£\s]*""")


class Block(NamedTuple):
    names: list[str] | None
    """None if the file has no header."""
    columns: list[Any]
    """Arrays of numbers or of strings, masked where a cell is empty."""
    lines: Any

    def take(self, rows: Any) -> "Block":
        return Block(self.names, [column[rows] for column in self.columns], self.lines[rows])

    def parts(self, size: int) -> Iterator["Block"]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self.lines), size))


class Cells(NamedTuple):
    """A column of text: its distinct values, with None for a missing cell, and each row's number among them."""

    values: list[str | None]
    codes: Any

    def first_row(self, value: str | None) -> int:
        return int((self.codes == self.values.index(value)).argmax())


def cleaned(column: Any, missing: Sequence[str]) -> Any:
    """Numbers with NaN for a missing cell, or `Cells`."""
    if column.dtype.kind == "b":
        return Cells(["false", "true", None], np.ma.filled(column.astype(np.intp), 2))
    if column.dtype.kind == "f":
        markers = [float(marker) for marker in missing if PLAIN_NUMBER.fullmatch(marker)]
        values = np.ma.filled(column, np.nan)
        return np.where(np.isin(values, markers), np.nan, values) if markers else values
    cells = np.ma.filled(column, "").tolist()
    distinct, numbers = dict[str | None, int](), dict.fromkeys(cells, 0)
    for cell in numbers:
        value = unicodedata.normalize("NFC", cell.strip())
        numbers[cell] = distinct.setdefault(value if value and value not in missing else None, len(distinct))
    return Cells(list(distinct), np.fromiter(map(numbers.__getitem__, cells), np.intp, len(cells)))


def kind_of(column: Any) -> str:
    """A column is numbers if most cells look so, or if all do but for a marker or two."""
    if not isinstance(column, Cells):
        return NUMBER
    present = {
        value: count for value, count in zip(column.values, np.bincount(column.codes), strict=False) if value and count
    }
    words = [value for value in present if not (PLAIN_NUMBER.fullmatch(value) or DRESSED_NUMBER.fullmatch(value))]
    has_digits = any(value.lower() != "nan" for value in present.keys() - words)
    is_mostly = 2 * sum(present[word] for word in words) <= sum(present.values())
    return NUMBER if not present or (has_digits and (is_mostly or len(words) <= 2)) or not words else CATEGORY


def is_absent(column: Any) -> Any:
    return (
        np.array([value is None for value in column.values], bool)[column.codes]
        if isinstance(column, Cells)
        else np.isnan(column)
    )
