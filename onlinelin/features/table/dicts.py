"""A raw dict as a dict from features to numbers."""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from onlinelin.data.gathering import NUMBER_TYPES
from onlinelin.data.vocabulary import Name, plain_name
from onlinelin.features.table.rules import Kind, Rules
from onlinelin.features.table.schema import Kinds, Schema
from onlinelin.jit import cpython
from onlinelin.jit.compiler import Compiled, entry_point
from onlinelin.jit.cpython import OBJECT, address
from onlinelin.jit.unpacking import INDEX_VECTOR, unpacker

Encoded = dict[Name, float]

_NUMBER = Kind.NUMBER
_CATEGORY = Kind.CATEGORY
_IGNORED = Kind.IGNORED
_AMOUNT_TYPES = NUMBER_TYPES[~np.isin(NUMBER_TYPES, (id(bool), id(np.bool_)))]
_MOST_REMEMBERED = 2**16
_unpack_types = unpacker(INDEX_VECTOR)


def _has_only_amounts(row: Any, kinds: Any, number: Any, lists_numbers: bool, amount_types: Any) -> bool:
    """Return whether a dict is its own encoding."""
    cursor = 0
    for _ in range(cpython.dict_size(row)):
        _, cursor, name, value = cpython.next_item(row, cursor)
        if np.isnan(cpython.number(value, _unpack_types(amount_types))) or not cpython.is_plain(name):
            return False
        kind = address(cpython.dict_get(kinds, name))
        if kind != address(number) and (kind != 0 or lists_numbers):
            return False
    return True


@cache
def _checker() -> Compiled:
    return entry_point(_has_only_amounts, (OBJECT, OBJECT, OBJECT, types.boolean, OBJECT), nogil=False)


class Unsettled(Exception):
    """A row has a column whose kind is not known yet."""


class Reading:
    """What one call finds out about columns that the schema has not settled."""

    def __init__(self, *, drops_strangers: bool) -> None:
        self.drops_strangers = drops_strangers
        """Whether such columns count for nothing."""
        self.kinds: Kinds = {}
        self.strangers: list[Name] = []
        """The unknown keys of the row in hand, which were dropped."""


class DictEncoder:
    """It changes nothing but its memory of categories' names, so threads may share it."""

    def __init__(self, rules: Rules, schema: Schema, *, gives_words: bool) -> None:
        self._skipped = (_IGNORED,) if gives_words else (_IGNORED, Kind.TEXT)
        self._rules = rules
        self._schema = schema
        self._names: dict[Name, dict[str | int, str]] = {}
        """For each column, the features of the categories met lately."""
        self._takes_numbers_as_given = not rules.missing_numbers

    def encode(self, row: Any, reading: Reading | None = None) -> Encoded:
        """Return a row's features, which may be the row itself. With no `reading`, it may raise `Unsettled`."""
        schema = self._schema
        kinds = schema.kinds
        is_plain = self._takes_numbers_as_given
        may_be_amounts = is_plain and not self._names and type(row) is dict
        if may_be_amounts and _checker()(row, kinds, _NUMBER, schema.lists_numbers, _AMOUNT_TYPES):
            return row
        names = self._names
        encoded: Encoded = {}
        for column, value in row.items():
            kind = kinds.get(column)
            form = type(value)
            if kind is _NUMBER:
                if (form is float or form is int) and value == value and is_plain:
                    encoded[column] = value
                    continue
            elif kind is _CATEGORY and (form is str or form is int):
                try:
                    encoded[names[column][value]] = 1.0
                    continue
                except KeyError:
                    pass
            if kind is not _IGNORED and (value is not None or kind is None):
                self._put(encoded, column, value, kind, row, reading)
        if reading and reading.strangers:
            schema.require_kin(row.keys(), reading.strangers)
            reading.strangers = []
        return encoded

    def _put(
        self, encoded: Encoded, column: Any, value: Any, kind: Kind | None, row: Any, reading: Reading | None
    ) -> None:
        if type(column) is not str:
            column = plain_name(column)
            kind = self._schema.kinds.get(column)
        if kind is None or kind is Kind.UNKNOWN:
            kind = _NUMBER if self._schema.is_encoded(column, row) else self._settled(column, value, reading)
        if kind is _NUMBER:
            amount = self._rules.amount(column, value)
            if amount == amount:
                encoded[column] = amount
        elif kind not in self._skipped:
            features = self._rules.names(column, kind, value)
            for feature in features:
                encoded[feature] = 1.0
            if kind is _CATEGORY and len(features) == 1 and type(value) in (str, int):
                self._remember(column, value, features[0])

    def _settled(self, column: Name, value: Any, reading: Reading | None) -> Kind:
        """Return how to read a cell of a column that the schema has not settled."""
        schema = self._schema
        if reading is None:
            raise Unsettled
        if reading.drops_strangers:
            if column not in schema.kinds:
                reading.strangers.append(column)
            return _IGNORED
        kind = reading.kinds.get(column, Kind.UNKNOWN)
        if kind is Kind.UNKNOWN:
            kind = self._rules.kind_of(value)
            is_listed = column in schema.kinds or column in reading.kinds or schema.has_room(reading.kinds)
            if kind is not schema.kinds.get(column) and (is_listed or kind not in (_NUMBER, Kind.UNKNOWN)):
                reading.kinds[column] = kind
        return kind

    def _remember(self, column: Name, value: str | int, feature: str) -> None:
        names = self._names.setdefault(column, {})
        if len(names) >= _MOST_REMEMBERED:
            names.clear()
        names[value] = feature
