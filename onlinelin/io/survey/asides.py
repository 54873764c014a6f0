"""A table's columns that go beside its features: importance weights, and cells that are handed back."""

import json
from collections.abc import Sequence

import numpy as np

from onlinelin.data.cells import RawRows, values_of
from onlinelin.data.importance import HEAVIEST
from onlinelin.data.vocabulary import Name
from onlinelin.errors import InputError
from onlinelin.features.table.columns import amounts_of
from onlinelin.features.table.rules import Rules, is_missing, is_nested


def weights_in(cells: RawRows, key: Name, title: Name, rules: Rules) -> np.ndarray:
    """Return a column of importance weights. An error has its row."""
    column = cells.column(key)
    try:
        weights = np.full(len(cells), np.nan) if column is None else amounts_of(title, column, rules).astype(np.float64)
    except InputError as error:
        raise InputError(f"the weight, column {title!r}, is not a number", error.row) from None
    is_usable = (weights >= 0) & (weights < HEAVIEST)
    if not is_usable.all():
        row = int(is_usable.argmin())
        fault = "is missing" if np.isnan(weights[row]) else f"must be from 0 to {HEAVIEST:g}, not {weights[row]:g}"
        raise InputError(f"the weight, column {title!r}, {fault}", row)
    return weights


def texts_in(cells: RawRows, keys: Sequence[Name]) -> list[tuple[str, ...]]:
    """Return each row's cells in these columns, as text. A missing one is empty."""
    columns = [[None] * len(cells) if (own := cells.column(key)) is None else values_of(own) for key in keys]
    return list(zip(*(map(_text, column) for column in columns), strict=True))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or is_nested(value):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if is_missing(value) else str(value)
