"""From a table's columns to named features and labels: numbers as they are, and text as categories."""

import math
from collections.abc import Generator, Hashable
from contextlib import closing

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import FileError, Message, Option
from onlinelin.io.cells import Cells, Values, cleaned, is_absent, kind_of, taken
from onlinelin.io.examples import Examples, Matrix, as_labels
from onlinelin.io.layout import Layout
from onlinelin.io.options import Options
from onlinelin.io.patterns import DRESSED_NUMBER, PLAIN_NUMBER
from onlinelin.io.schemas import NUMBER, TEXT, TRUTH
from onlinelin.io.sources import Source
from onlinelin.io.tables.block import Block, is_nested, is_numeric
from onlinelin.io.tables.delimited import DelimitedTable

_TRUTHS = ("false", "true")  # each program has its own letter case for these
_NOW_NUMBERS = Message(
    " has had text so far, but now has numbers; use ", Option("categorical"), " or ", Option("missing")
)


def read_csv(source: Source, options: Options) -> Generator[Examples, None, None]:
    table = DelimitedTable(source, options)
    layout = Layout(source, options, {"separator": table.dialect.separator, "quote": table.dialect.quote_name})
    as_numbers = layout.wanted_as_numbers(table.heading.names, table.seem_numbers(if_empty=layout.is_given))
    return Encoder(source, options, layout, table.heading.notes).encode(table.blocks(as_numbers))


def read_json_lines(source: Source, options: Options) -> Generator[Examples, None, None]:
    from onlinelin.io.tables import json_lines

    layout = Layout(source, options, {}, columns_vary=True)
    return Encoder(source, options, layout).encode(json_lines.blocks(source))


def read_parquet(source: Source, options: Options) -> Generator[Examples, None, None]:
    from onlinelin.io.tables import parquet

    return Encoder(source, options, Layout(source, options, {}, unit="row")).encode(parquet.blocks(source))


class Encoder:
    """Settles each column's kind on its first block, unless the schema has it, and holds later blocks to that."""

    def __init__(self, source: Source, options: Options, layout: Layout, notes: tuple[str, ...] = ()) -> None:
        self._source = source
        self._options = options
        self._layout = layout
        self._schema = layout.schema
        self._notes = list(notes)
        self._names: list[Hashable] = []
        self._numbers: dict[str, int] = {}
        self._spellings: dict[str, str] = {}
        self._lines = np.zeros(0, np.int64)
        self._n_rows = 0
        self._n_columns = 0

    def encode(self, blocks: Generator[Block, None, None]) -> Generator[Examples, None, None]:
        with closing(blocks):
            for block in blocks:
                names = block.batch.schema.names if block.has_header else None
                columns = self._columns(block, names)
                absent = [is_absent(column) for column in columns]
                self._lines = block.lines
                if self._options.labelled and (is_blank := self._blank_rows(absent)).any():
                    columns = [taken(column, ~is_blank) for column in columns]
                    absent = [flags[~is_blank] for flags in absent]
                    self._lines = block.lines[~is_blank]
                if len(self._lines):
                    yield self._examples(block, names, columns, absent)

    def _columns(self, block: Block, names: list[str] | None) -> list[Values]:
        wanted = self._layout.wanted_as_numbers(names, list(map(is_numeric, block.batch.schema.types)))
        columns: list[Values] = []
        for j, array in enumerate(block.batch.columns):
            if not is_nested(array.type):
                columns.append(cleaned(array, self._options.missing, as_numbers=wanted[j]))
            elif self._layout.ignores(names or [], j):
                columns.append(np.full(len(array), np.nan))
            else:
                cause = f"{self._source.name}: the {self._layout.called(names, j)} is nested; flatten it, or use "
                raise FileError(Message(cause, Option("ignore", block.batch.schema.names[j])))
        return columns

    def _blank_rows(self, absent: list[np.ndarray]) -> np.ndarray:
        is_blank = np.ones(len(self._lines), bool)
        for flags in absent:
            is_blank &= flags
        return is_blank

    def _examples(
        self, block: Block, names: list[str] | None, columns: list[Values], absent: list[np.ndarray]
    ) -> Examples:
        if "label" not in self._schema:
            self._notes += self._layout.settle(names, columns, absent)
        label = self._layout.label_position(names, len(columns))
        kinds = self._schema["kinds"]
        numbers: dict[str, np.ndarray] = {}
        categories: dict[str, np.ndarray] = {}
        texts = []
        n_missing = 0
        titles = self._layout.titles(names, len(columns), label)
        present = set(titles)
        if not self._layout.columns_vary and (lacking := [title for title in kinds if title not in present]):
            raise FileError(f"{self._source.name} lacks the column {lacking[0]!r}, which the model was trained with")
        for j, (title, column) in enumerate(zip(titles, columns, strict=True)):
            if title is None or title in self._schema["ignored"] or (self._layout.is_given and title not in kinds):
                continue
            if not title:  # it had no name and no values
                self._require(absent[j], f"column {j + 1} has a value here, but no name")
                continue
            called = self._layout.called(names, j)
            if title not in kinds:
                kinds[title] = kind_of(column)
            if kinds[title] == NUMBER:
                numbers[title] = self._as_numbers(column, called, j)
                n_missing += np.isnan(numbers[title]).sum()
            elif kinds[title] == TEXT:
                assert isinstance(column, Cells)
                texts.append(np.array([value or "" for value in column.values], object)[column.codes])
            else:
                categories[title] = self._as_categories(column, title, called, j)
                n_missing += absent[j].sum()
        matrix = self._matrix(numbers, categories, bool(n_missing))
        lacked = self._cells_lacked(len(numbers) + len(categories))
        X = NamedRows(matrix, self._names, list(map("\n".join, zip(*texts, strict=True))) if texts else None)
        y = self._labels(None if label is None else columns[label], names, label) if self._options.labelled else None
        notes = tuple(self._notes)
        self._notes.clear()
        return Examples(
            X,
            y,
            self._source.name,
            self._lines,
            n_missing=int(n_missing + lacked),
            schema=self._schema | {"kinds": dict(kinds)},  # a copy, since the next block is read while this is used
            progress=block.progress,
            unit=self._layout.unit,
            mark=block.mark,
            notes=notes,
        )

    def _cells_lacked(self, n_present: int) -> int:
        """The missing cells of columns that this block lacks, or that earlier blocks lacked, as in JSON Lines."""
        n = len(self._lines)
        n_columns = sum(kind != TEXT for kind in self._schema["kinds"].values())
        lacked = n * (n_columns - n_present) + self._n_rows * (n_columns - self._n_columns)
        self._n_rows += n
        self._n_columns = n_columns
        return lacked

    def _as_numbers(self, column: Values, called: str, position: int) -> np.ndarray:
        if not isinstance(column, Cells):
            return column
        numbers = []
        for value in column.used():
            plain = value.replace(",", ".") if value and self._options.decimal == "," and "." not in value else value
            if plain is not None and not PLAIN_NUMBER.fullmatch(plain):
                if DRESSED_NUMBER.fullmatch(plain):
                    advice = Message("for a decimal comma use ", Option("decimal", ","), "; other marks must go")
                else:
                    advice = Message("if it marks a missing cell use ", Option("missing", value))
                cause = f"{called} has numbers, but {value!r:.60} is not one; "
                otherwise = Message("; for categories use ", Option("categorical", position + 1))
                raise self._error(column.first_row(value), cause, advice, otherwise)
            numbers.append(math.nan if plain is None else float(plain))
        return np.array(numbers)[column.codes]

    def _as_categories(self, column: Values, title: str, called: str, position: int) -> np.ndarray:
        """Each row's feature number, or −1."""
        if not isinstance(column, Cells):
            raise self._error(0, called, _NOW_NUMBERS)
        if (
            not self._layout.is_given
            and title not in self._schema["forced"]
            and len(column.codes) > 100
            and kind_of(column) == NUMBER
        ):
            self._as_numbers(column, called, position)  # markers at the top had hidden that it is numbers
            self._require(is_absent(column), called, _NOW_NUMBERS)
        numbers = [
            self._number(f"{title}={value.lower() if value.lower() in _TRUTHS else value}") if value else -1
            for value in column.used()
        ]
        return np.array(numbers)[column.codes]

    def _number(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self._names)
            self._names.append(name)
        return self._numbers[name]

    def _matrix(self, numbers: dict[str, np.ndarray], categories: dict[str, np.ndarray], has_gaps: bool) -> Matrix:
        n = len(self._lines)
        places = [self._number(title) for title in numbers]
        if not categories and not has_gaps and places == list(range(len(self._names))):
            return np.array(list(numbers.values())).reshape(len(places), n).T
        from scipy.sparse import csr_array

        values = np.column_stack(
            [
                *numbers.values(),
                *(np.where(codes < 0, np.nan, 1.0) for codes in categories.values()),
                np.full(n, np.nan),
            ]
        )
        indices = np.column_stack(
            [
                *(np.full(n, place, np.int32) for place in places),
                *(c.astype(np.int32) for c in categories.values()),
                np.zeros(n, np.int32),
            ]
        )
        is_present = ~np.isnan(values)
        starts = np.append(0, is_present.sum(axis=1).cumsum()).astype(np.int32)
        return csr_array((values[is_present], indices[is_present], starts), shape=(n, len(self._names)))

    def _labels(self, column: Values | None, names: list[str] | None, position: int | None) -> np.ndarray:
        advice = Message("; if another column is the label, name it with ", Option("label"))
        if column is None or position is None:
            called = f"the label, {self._schema['label']!r}," if self._schema["has_header"] else "the label's column"
            raise self._error(0, f"{called} is missing", advice)
        called = f"the label, {self._layout.called(names, position)},"
        self._require(~is_absent(column), f"{called} is missing", advice if self._options.label is None else "")
        if self._schema["label_kind"] is None:
            is_truth = isinstance(column, Cells) and all(v.lower() in _TRUTHS for v in filter(None, column.values))
            self._schema["label_kind"] = TRUTH if is_truth else kind_of(column)
        if self._schema["label_kind"] == NUMBER:
            labels = self._as_numbers(column, called, position)
            self._require(np.isfinite(labels), f"{called} is not a finite number")
            return as_labels(labels)
        if not isinstance(column, Cells):
            raise self._error(0, f"{called} has had text so far, but now has numbers")
        values = [value or "" for value in column.values]
        if self._schema["label_kind"] == TRUTH:
            self._require(
                np.isin(np.char.lower(values), _TRUTHS)[column.codes],
                f"{called} is neither true nor false",
            )
            return np.array([value.lower() == "true" for value in values])[column.codes]
        if self._options.ignore_case:
            values = [value.lower() for value in values]
        elif position not in self._layout.positions(self._options.categorical, names, self._schema["n_columns"]):
            self._check_spellings(column)
        return np.array(values, object)[column.codes]

    def _check_spellings(self, column: Cells) -> None:
        for value in filter(None, column.used()):
            if (other := self._spellings.setdefault(value.lower(), value)) != value:
                cause = f"the labels {other!r} and {value!r} differ only in case; use "
                advice = Message(Option("ignore_case", True), " if they are one, or name the label with ")
                raise self._error(column.first_row(value), cause, advice, Option("categorical"))

    def _require(self, is_sound: np.ndarray, *cause: str | Option) -> None:
        if not is_sound.all():
            raise self._error(int(is_sound.argmin()), *cause)

    def _error(self, row: int, *cause: str | Option) -> FileError:
        return FileError(Message(f"{self._source.name}, {self._layout.unit} {self._lines[row]}: ", *cause))
