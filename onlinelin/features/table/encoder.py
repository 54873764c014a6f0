"""From named cells to features: settling new columns, and choosing the quickest way for the rest."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from onlinelin.data.cells import Column, Frame, RawRows, Records, values_of
from onlinelin.data.gathering import gather
from onlinelin.data.inputs import Examples, Rows
from onlinelin.data.named_rows import NamedRows
from onlinelin.data.vocabulary import Name, Vocabulary
from onlinelin.engine.batch import Batch
from onlinelin.errors import InputError
from onlinelin.features.table.dicts import DictEncoder, Encoded, Reading
from onlinelin.features.table.frames import FrameEncoding, Memories
from onlinelin.features.table.rules import Kind, Rules
from onlinelin.features.table.schema import TELLING_ROWS, Schema
from onlinelin.model.call import Call

_MOST_UNHELD = 2**18  # names, when no later part keeps them, as when they are hashed


class _ByRow(Exception):
    """A frame must be encoded a row at a time, to come out as its dicts would."""


class Encoder:
    """It owns the vocabulary that the later parts of a pipeline share."""

    def __init__(self, rules: Rules, schema: Schema, *, gives_words: bool) -> None:
        self.vocabulary = Vocabulary()
        self.dicts = DictEncoder(rules, schema, gives_words=gives_words)
        self._rules = rules
        self._schema = schema
        self._gives_words = gives_words
        self._memories: Memories = {}

    def encode(self, cells: RawRows | Examples, call: Call) -> Examples:
        """Return cells in the form that the next step takes most quickly. Anything else is passed on."""
        if not isinstance(cells, RawRows):
            return cells
        if not self._gives_words:
            return self.named_rows(cells, call)
        is_first = call.is_learning and not self._schema.shape.n_rows
        rows = self._encoded(cells, call)
        return self._gathered(rows, call) if is_first and type(rows) is list and rows else rows

    def named_rows(self, cells: RawRows, call: Call) -> NamedRows:
        """Return cells in the public form."""
        rows = self._encoded(cells, call)
        if isinstance(rows, list):
            rows = self._gathered(rows, call) if call.is_learning and rows else _by_themselves(rows)
        named = rows.public()
        return NamedRows(named.matrix, named.names, None if self._gives_words else self._texts(cells))

    def _encoded(self, cells: RawRows, call: Call) -> Rows | list[Encoded]:
        reading = Reading(drops_strangers=not call.is_learning and self._schema.is_closed)
        if isinstance(cells, Records):
            return self._from_dicts(cells.rows, reading, call)
        return self._from_frame(cells, reading, call) if len(cells) else []

    def _from_dicts(self, rows: Iterable[Any], reading: Reading, call: Call) -> list[Encoded]:
        schema = self._schema
        encode = self.dicts.encode
        encoded: list[Encoded] = []
        try:
            for row in rows:
                if type(row) is not dict and not isinstance(row, Mapping):
                    raise InputError(f"the first row is a dict, but this one is a {type(row).__name__}")
                encoded.append(encode(row, reading))
                if call.is_learning and (reading.kinds or schema.shape.n_rows < TELLING_ROWS):
                    schema.learn(reading.kinds, schema.shape_after(row, 1), call)
                    reading.kinds = {}
        except InputError as error:
            raise InputError(error.cause, len(encoded)) from None
        return encoded

    def _from_frame(self, frame: Frame, reading: Reading, call: Call) -> Rows | list[Encoded]:
        schema = self._schema
        if frame.is_complete:
            schema.require_all(frame.names)
        if call.is_learning and frame.is_complete and not schema.shape.required:
            columns = (schema.column_of(own) if schema.is_encoded(own, frame.names) else own for own in frame.names)
            required = [name for name in dict.fromkeys(columns) if schema.kinds.get(name) is not Kind.IGNORED]
            schema.learn({}, schema.shape._replace(required=required), call)
        try:
            kinds = self._kinds(frame, reading)
        except _ByRow:
            coded = [name for name, column in frame.by_name().items() if _is_coded(column)]
            reading.kinds = {name: Kind.CATEGORY for name in coded if self._is_unsettled(name)}
            reading.strangers = []
            return self._from_dicts(frame, reading, call)
        if reading.strangers and not frame.is_complete:
            schema.require_kin(frame.names, reading.strangers)
        if call.is_learning:
            schema.learn(reading.kinds, schema.shape_after(frame.names, frame.n), call)
            self._make_ready(call)
        if not self._gives_words:
            kinds = [Kind.IGNORED if kind is Kind.TEXT else kind for kind in kinds]
        return FrameEncoding(self._rules, self.vocabulary, self._memories, learning=call.is_learning).rows(frame, kinds)

    def _kinds(self, frame: Frame, reading: Reading) -> list[Kind]:
        """Return how to read each column."""
        kinds = list(map(self._schema.kinds.get, frame.names))
        if None in kinds or Kind.UNKNOWN in kinds:
            for j, name in enumerate(frame.names):
                if self._schema.is_encoded(name, frame.names):
                    kinds[j] = Kind.NUMBER
                elif self._is_unsettled(name):
                    kinds[j] = self._settled(name, frame.arrays[j], reading)
        settled = [kind or Kind.IGNORED for kind in kinds]
        if settled.count(Kind.NUMBER) < len(settled) and _may_collide(frame.names, settled):
            raise _ByRow
        return settled

    def _is_unsettled(self, name: Name) -> bool:
        return self._schema.kinds.get(name, Kind.UNKNOWN) is Kind.UNKNOWN

    def _settled(self, name: Name, column: Column, reading: Reading) -> Kind:
        schema = self._schema
        if reading.drops_strangers:
            if name not in schema.kinds:
                reading.strangers.append(name)
            return Kind.IGNORED
        kind = Kind.CATEGORY if _is_coded(column) else self._first_kind(column)
        if schema.kinds.get(name) is not kind:
            reading.kinds[name] = kind
        return Kind.CATEGORY if kind is Kind.UNKNOWN else kind

    def _first_kind(self, column: Column) -> Kind:
        if isinstance(column, np.ndarray):
            return Kind.NUMBER if column[0] == column[0] or not np.isnan(column).all() else Kind.UNKNOWN
        has_marker = False
        start = 0
        while start < len(column) and getattr(column, "null_count", 0) < len(column):
            for value in values_of(column[start : 8 * start + 1]):
                if value is None or (type(value) is str and not value):
                    continue
                if (kind := self._rules.kind_of(value)) is Kind.UNKNOWN:
                    has_marker |= isinstance(value, str) and bool(self._rules.text(None, value))
                elif has_marker and kind is not Kind.CATEGORY:
                    raise _ByRow  # until then, the markers were categories
                else:
                    return kind
            start = 8 * start + 1
        return Kind.UNKNOWN

    def _make_ready(self, call: Call) -> None:
        """Prepare the vocabulary to take in names, and to give them up again."""
        if not self.vocabulary.is_held and len(self.vocabulary) > _MOST_UNHELD:
            self.vocabulary = Vocabulary()
            self._memories = {}
        vocabulary = self.vocabulary
        n_names = len(vocabulary)

        def undo(n_learnt: int) -> None:
            if not n_learnt:
                self._memories = {}
                vocabulary.keep(n_names)

        call.on_failure(undo)

    def _gathered(self, rows: list[Encoded], call: Call) -> Rows:
        self._make_ready(call)
        return Rows(gather(rows, self.vocabulary, learning=True), self.vocabulary)

    def _texts(self, cells: RawRows) -> list[str]:
        """Return each row's columns of text, joined."""
        columns = {name for name, kind in self._schema.kinds.items() if kind is Kind.TEXT}
        if isinstance(cells, Frame):
            own = {name: column for name, column in cells.by_name().items() if name in columns}
            cells = Frame(list(own), list(own.values()), cells.n)
        text = self._rules.text
        return ["\n".join(text(name, row[name]) for name in row if name in columns) for row in cells]


def _by_themselves(rows: list[Encoded]) -> Rows:
    """Return dicts in a vocabulary of their own."""
    vocabulary = Vocabulary()
    batch = gather(rows, vocabulary, learning=True) if rows else Batch(np.zeros((0, 0)), None, None, 0, 0)
    return Rows(batch, vocabulary)


def _is_coded(column: Column) -> bool:
    if isinstance(column, np.ndarray | list):
        return False
    from onlinelin.data import arrow

    return arrow.is_coded(column.type)


def _may_collide(names: Sequence[Name], kinds: Sequence[Kind]) -> bool:
    """Return whether two columns could give one feature, as "a" and "a=b" can."""
    coded = [str(name) for name, kind in zip(names, kinds, strict=True) if kind not in (Kind.NUMBER, Kind.IGNORED)]
    prefixes = tuple({f"{name}=" for name in coded})
    with_sign = (name for name in names if isinstance(name, str) and "=" in name)
    return len(prefixes) < len(coded) or any(name.startswith(prefixes) for name in with_sign)
