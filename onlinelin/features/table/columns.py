"""The rules, applied to a whole column: by Arrow where it reads as they do, and else once for each distinct value."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np

from onlinelin.data.cells import Column, distinct_of, taken
from onlinelin.data.vocabulary import Name
from onlinelin.errors import InputError
from onlinelin.features.table.rules import Rules

T = TypeVar("T")
_NO_ROWS = np.zeros(0, np.intp)
_TRIED_FIRST = 16  # cells, since a cast that fails takes long over each of the rest
_EPOCH_WEEKDAY = 3  # 1970 began on a Thursday


def each_distinct(read: Callable[[Any], T], column: Column) -> tuple[list[T], np.ndarray]:
    """Return `read` of the column's values, and each row's number among those. An error gets its row."""
    values, codes = distinct_of(column)
    used = np.flatnonzero(np.bincount(codes))
    ranks = np.zeros(len(values), np.int32)
    ranks[used] = np.arange(len(used))
    results = []
    for number in used.tolist():
        try:
            results.append(read(values[number]))
        except InputError as error:
            raise InputError(error.cause, int((codes == number).argmax())) from None
    return results, ranks[codes]


class PlainAmounts(NamedTuple):
    amounts: np.ndarray
    others: np.ndarray
    """The rows whose text is neither empty nor a plain number. Their amounts are NaN."""


def plain_amounts(column: Column) -> PlainAmounts | None:
    """Return a column's numbers, if its type holds them, or if Arrow can parse each text that ends in a digit."""
    if isinstance(column, np.ndarray | list):
        return PlainAmounts(column, _NO_ROWS) if isinstance(column, np.ndarray) else None
    from onlinelin.data import arrow

    if arrow.is_numeric(column.type):
        return PlainAmounts(arrow.to_floats(column), _NO_ROWS)
    if not arrow.is_text(column.type):
        return None
    data, starts = arrow.to_bytes(column)
    is_filled = starts[1:] > starts[:-1]
    is_plain = is_filled & (data[starts[1:] - 1] - np.uint8(ord("0")) < 10) if len(data) else is_filled
    plain = column if is_plain.all() else arrow.taken(column, np.flatnonzero(is_plain))
    amounts = np.full(len(column), np.nan)
    try:
        plain[:_TRIED_FIRST].cast("float64")
        amounts[is_plain] = arrow.to_floats(plain.cast("float64"))
    except ValueError:
        return None
    return PlainAmounts(amounts, np.flatnonzero(is_filled & ~is_plain))


def amounts_of(name: Name, column: Column, rules: Rules) -> np.ndarray:
    """Return a column of numbers, with NaN for a missing cell."""
    found = plain_amounts(column) if rules.has_decimal_point or not is_text(column) else None
    amounts, others = found or (np.full(len(column), np.nan), np.arange(len(column)))
    if len(others):
        try:
            values, codes = each_distinct(lambda value: rules.amount(name, value), taken(column, others))
        except InputError as error:
            raise InputError(error.cause, int(others[error.row])) from None
        amounts[others] = np.array(values, np.float64)[codes]
    return np.where(np.isin(amounts, rules.missing_numbers), np.nan, amounts) if rules.missing_numbers else amounts


def hours_of(column: Column, rules: Rules) -> np.ndarray | None:
    """Return a column of dates as hours since 1970, with NaN for a missing cell, if Arrow can read it."""
    if isinstance(column, np.ndarray | list):
        return None
    import pyarrow as pa

    from onlinelin.data import arrow

    if arrow.is_moment(column.type):
        return arrow.to_hours(column)
    if arrow.is_text(column.type) and not rules.has_markers:
        is_filled = np.diff(arrow.to_bytes(column)[1]) > 0
        filled = column if is_filled.all() else arrow.taken(column, np.flatnonzero(is_filled))
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                filled[:_TRIED_FIRST].cast(pa.timestamp("us", zone))
                hours = np.full(len(column), np.nan)
                hours[is_filled] = arrow.to_hours(filled.cast(pa.timestamp("us", zone)))
                return hours
    return None


def parts_of(hours: np.ndarray) -> list[np.ndarray]:
    """Return the hour, the weekday from Monday and the month from January of each time; or −1 for NaN."""
    is_missing = np.isnan(hours)
    days, hour = np.divmod(np.where(is_missing, 0, hours).astype(np.int64), 24)
    months = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    return [np.where(is_missing, -1, part) for part in (hour, (days + _EPOCH_WEEKDAY) % 7, months % 12)]


def has_gaps(values: np.ndarray) -> bool:
    """Return whether some value is NaN, in one pass that allocates nothing."""
    return values.dtype.kind == "f" and values.size > 0 and bool(np.isnan(values.min()))


def is_text(column: Column) -> bool:
    """Return whether a column is Arrow's, of text."""
    return str(getattr(column, "type", "")) in ("string", "large_string")
