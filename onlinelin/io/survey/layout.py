"""From a reader's blocks to examples: the label apart, the columns named, and this file's numbers parsed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from onlinelin.data import arrow
from onlinelin.data.cells import Column, Frame, Packed, RawRows, Records
from onlinelin.data.vocabulary import Name
from onlinelin.errors import FileError, InputError, Message, OnlinelinError, Option
from onlinelin.features.table.columns import amounts_of, each_distinct
from onlinelin.features.table.rules import Kind, Rules, is_missing
from onlinelin.io.examples import Examples, no_rows
from onlinelin.io.faults import BadRow, refusals
from onlinelin.io.options import Options, Schema
from onlinelin.io.survey.asides import texts_in, weights_in
from onlinelin.io.survey.judging import judge
from onlinelin.io.survey.labels import LabelReader
from onlinelin.io.survey.naming import Key, Naming
from onlinelin.io.survey.profile import Profile, n_empty
from onlinelin.io.tables.block import Block, NumberColumns

_MOST_KEYS = 1000  # rows with more are a bag of words, in which an absent key is no gap


@dataclass(eq=False)
class Layout:
    """How to read one file's blocks, in order. It may start again from the first."""

    options: Options
    naming: Naming
    schema: Schema
    notes: list[str]
    labels: LabelReader | None
    weights: Rules | None
    """How the importance weights are written, if there are any."""
    numbers: dict[Key, Rules]
    """How each column of numbers is written."""
    dates: dict[Key, Rules]
    """The same for each column of dates that the model's table would not read as this file means them."""
    undecided: set[Key]
    """The columns of a file of text that have had no values, and may yet be numbers."""
    number_columns: NumberColumns
    """What the reader is told that it may parse."""
    is_in_time_order: bool = False
    _last_line: float = np.inf
    _n_rows: int = 0
    _keys: set[Name] = field(default_factory=set)

    def examples(self, block: Block) -> Examples:
        """Return a block's rows. If they are to have labels, any with no values at all are left out."""
        is_first = block.lines[0] <= self._last_line
        self._last_line = block.lines[-1]
        if is_first:
            self._n_rows = 0
            self._keys = set()
        try:
            examples = self._converted(block)
        except InputError as error:
            if not self.options.skip_bad:
                raise FileError(_placed(block, error.row or 0, error)) from None
            block = block.without(self.bad_rows(block))
            examples = self._converted(block) if len(block) else no_rows(block.origin.name, (), block.mark)
        cells: Any = examples.X
        return examples.but(
            n_missing=self._n_missing(cells, block.origin.keys_vary) if len(examples) else 0,
            notes=tuple(self.notes) if is_first else (),
            skipped=block.skipped,
        )

    def bad_rows(self, block: Block) -> list[BadRow]:
        """Return the rows whose label, weight or cells cannot be read."""
        found = refusals(len(block), lambda rows: self._converted(block[rows]))
        return [BadRow(int(block.lines[row]), _placed(block, row, error)) for row, error in found]

    def _converted(self, block: Block) -> Examples:
        """Return a block's rows, or raise an error that has the row."""
        if not self.options.labelled:
            return self._rows(block, None)
        y, is_absent = self._labels(block)
        if not is_absent.any():
            return self._rows(block, y)
        examples = self._rows_among(block, np.flatnonzero(~is_absent), y)
        if not self.options.keeps_unlabelled:
            return examples
        return examples.but(unlabelled=self._rows_among(block, np.flatnonzero(is_absent), None))

    def _rows_among(self, block: Block, rows: np.ndarray, y: np.ndarray | None) -> Examples:
        try:
            return self._rows(block[rows], y)
        except InputError as error:
            raise InputError(error.cause, int(rows[error.row or 0])) from None

    def _rows(self, block: Block, y: np.ndarray | None) -> Examples:
        cells = block.cells
        return Examples(
            self._from_frame(cells) if isinstance(cells, Frame) else self._from_records(cells),
            y,
            block.origin.name,
            block.lines,
            weight=None if y is None else self._weights(cells),
            kept=texts_in(cells, self.naming.kept) if self.naming.kept else None,
            schema=self.schema,
            progress=block.progress,
            unit=block.origin.unit,
            mark=block.mark,
        )

    def _labels(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels, and which rows have none."""
        column = block.cells.column(self.naming.label)
        y, is_absent = np.zeros(0), np.ones(len(block), bool)
        if self.labels and column is not None:
            y, is_absent = self.labels.read(column)
        if self.options.keeps_unlabelled or not is_absent.any():
            return y, is_absent
        absent = np.flatnonzero(is_absent)
        for row, values in zip(absent.tolist(), block.cells[absent], strict=True):
            if not all(not value.strip() if isinstance(value, str) else is_missing(value) for value in values.values()):
                raise InputError(self._no_label(), row)
        return y, is_absent

    def _weights(self, cells: RawRows) -> np.ndarray | None:
        if self.weights is None:
            return None
        key = self.naming.weight
        weights = weights_in(cells, key, self.naming.ignored.get(key, key), self.weights)
        return weights if (weights != 1).any() else None

    def _no_label(self) -> Message:
        title = self.labels.title if self.labels else self.naming.label_title
        called = "the label's column" if title is None else f"the label, column {title!r},"
        advice = Message("; if another column is the label, name it with ", Option("label"))
        return Message(f"{called} is missing", advice if self.options.label is None or not self.labels else "")

    def _titles(self, keys: Any, keys_vary: bool) -> Mapping[Key, Name]:
        """Return the features' columns. Where keys vary, one that is new to the survey is its own title."""
        naming = self.naming
        if not keys_vary:
            return naming.titles
        return {key: naming.titles.get(key, key) for key in keys if key != naming.label and key not in naming.ignored}

    def _from_frame(self, frame: Frame) -> Frame:
        positions: Any = range(len(frame.names)) if frame.is_complete else {key: j for j, key in enumerate(frame.names)}
        for key in self.naming.blank:
            if n_empty(frame.arrays[positions[key]]) < frame.n:
                row = next(row for row, cells in enumerate(frame) if cells[key])
                raise InputError(f"column {positions[key] + 1} has a value here, but no name", row)
        titles = self._titles(frame.names, not frame.is_complete)
        for key in [key for key in self.undecided if key in titles]:
            self._decide(key, titles[key], frame.arrays[positions[key]])
        keys = list(titles)
        arrays: Sequence[Column]
        if isinstance(frame.arrays, Packed) and not self.options.missing:
            packed = frame.arrays.select(keys)  # type: ignore[arg-type]
            others = {j: self._read(keys[j], titles[keys[j]], column) for j, column in packed.others.items()}
            arrays = Packed(packed.matrix, others)
        else:
            arrays = [self._read(key, title, frame.arrays[positions[key]]) for key, title in titles.items()]
            if arrays and self.numbers.keys() >= titles.keys():
                arrays = Packed(np.array(arrays, np.float64).T)
        return Frame(list(titles.values()), arrays, frame.n, frame.is_complete)

    def _decide(self, key: Key, title: Name, column: Column) -> None:
        verdict = judge(title, Profile(column, self.options.missing), is_typed=False)
        if verdict.kind is Kind.NUMBER:
            decimal = self.number_columns.decimal if self.number_columns.decimal in verdict.decimals else "."
            self.numbers[key] = Rules(missing=self.options.missing, decimal=decimal)
        if verdict.kind is not Kind.UNKNOWN:
            self.undecided.remove(key)

    def _read(self, key: Key, title: Name, column: Column) -> Column:
        if key in self.numbers:
            return amounts_of(title, column, self.numbers[key])
        if key in self.dates:
            texts, codes = each_distinct(lambda value: self._iso(key, title, value), column)
            return arrow.taken(arrow.from_strings(texts), codes)
        return column

    def _iso(self, key: Key, title: Name, value: Any) -> str | None:
        moment = self.dates[key].moment(title, value)
        return None if moment is None else moment.isoformat()

    def _from_records(self, records: Records) -> Records:
        naming = self.naming
        renames = any(key != title for key, title in naming.titles.items())
        rows = []
        for number, record in enumerate(records):
            row = {key: value for key, value in record.items() if key not in naming.ignored}
            row.pop(naming.label, None)
            try:
                for key, value in row.items() if self.dates or str in map(type, row.values()) else ():
                    if key in self.dates:
                        row[key] = self._iso(key, naming.titles[key], value)
                    elif type(value) is str and key in self.numbers:
                        row[key] = self.numbers[key].amount(naming.titles[key], value)
            except InputError as error:
                raise InputError(error.cause, number) from None
            rows.append({naming.titles.get(key, key): value for key, value in row.items()} if renames else row)
        return Records(rows)

    def _n_missing(self, cells: RawRows, keys_vary: bool) -> int:
        """Count the empty cells; and where keys vary, those of the keys that these rows or earlier ones lack."""
        if isinstance(cells, Records):
            n_filled = sum(value is not None and value == value != "" for row in cells for value in row.values())
        else:
            arrays = cells.arrays
            columns = [arrays.matrix, *arrays.others.values()] if isinstance(arrays, Packed) else arrays
            n_filled = cells.n * len(arrays) - sum(map(n_empty, columns))
        if not keys_vary:
            return len(cells) * cells.shape[1] - n_filled
        n_before = self._n_rows * len(self._keys)
        if len(self._keys) < _MOST_KEYS:
            self._keys.update(*(cells if isinstance(cells, Records) else [cells.names]))
        self._n_rows += len(cells)
        return 0 if len(self._keys) >= _MOST_KEYS else self._n_rows * len(self._keys) - n_before - n_filled


def _placed(block: Block, row: int, error: OnlinelinError) -> Message:
    return Message(f"{block.place(row)}: ", error.cause)
