"""From a table's columns to named features and labels: numbers as they are, and text as categories."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.errors import FileError
from onlinelin.io.cells import (
    DRESSED_NUMBER,
    NUMBER,
    PLAIN_NUMBER,
    TEXT,
    TRUTH,
    Block,
    Cells,
    cleaned,
    is_absent,
    kind_of,
)
from onlinelin.io.examples import Examples, as_labels
from onlinelin.io.layout import Layout
from onlinelin.io.options import Options
from onlinelin.io.sources import Source

_TRUTHS = ("false", "true")  # each program has its own letter case for these


class Encoder:
    """Settles each column's kind on its first block, unless the schema has it, and holds later blocks to that."""

    def __init__(self, source: Source, options: Options, layout: Layout) -> None:
        self._source, self._options, self._layout, self._schema = source, options, layout, layout.schema
        self._names: list[Hashable] = []
        self._numbers: dict[str, int] = {}
        self._spellings: dict[str, str] = {}
        self._lines: Any = None
        self._n_rows = self._n_columns = 0

    def examples(self, block: Block) -> Examples:
        names, columns = block.names, [cleaned(column, self._options.missing) for column in block.columns]
        absent = [is_absent(column) for column in columns]
        if self._options.labelled and (is_blank := np.logical_and.reduce(absent)).any():
            return self.examples(block.take(~is_blank))
        self._lines = block.lines
        if not len(block.lines):
            return Examples(None, None, self._source.name, block.lines)
        if "label" not in self._schema:
            self._layout.settle(names, columns, absent)
        label = self._layout.label_position(names, len(columns))
        kinds, numbers, categories, texts, n_missing = self._schema["kinds"], {}, {}, [], 0
        titles = self._layout.titles(names, len(columns), label)
        if not self._layout.columns_vary and (lacking := [title for title in kinds if title not in titles]):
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
                texts.append(np.array([value or "" for value in column.values], object)[column.codes])
            else:
                categories[title] = self._as_categories(column, title, called, j)
                n_missing += absent[j].sum()
        matrix = self._matrix(numbers, categories, bool(n_missing))
        lacked = self._cells_lacked(len(numbers) + len(categories))
        X = NamedRows(matrix, self._names, list(map("\n".join, zip(*texts, strict=True))) if texts else None)
        y = self._labels(None if label is None else columns[label], names, label) if self._options.labelled else None
        place: dict[str, Any] = {"schema": self._schema, "progress": self._source.progress, "unit": self._layout.unit}
        return Examples(X, y, self._source.name, block.lines, n_missing=int(n_missing + lacked), **place)

    def _cells_lacked(self, n_present: int) -> int:
        """The missing cells of columns that this block lacks, or that earlier blocks lacked, as in JSON Lines."""
        n, n_columns = len(self._lines), sum(kind != TEXT for kind in self._schema["kinds"].values())
        lacked = n * (n_columns - n_present) + self._n_rows * (n_columns - self._n_columns)
        self._n_rows, self._n_columns = self._n_rows + n, n_columns
        return lacked

    def _as_numbers(self, column: Any, called: str, position: int) -> Any:
        if not isinstance(column, Cells):
            return column
        numbers = []
        for value in column.values:
            plain = value.replace(",", ".") if value and self._options.decimal == "," and "." not in value else value
            if plain is not None and not PLAIN_NUMBER.fullmatch(plain):
                is_dressed = DRESSED_NUMBER.fullmatch(plain)
                advice = (
                    "for a decimal comma use --decimal ,; other marks must go"
                    if is_dressed
                    else f"if it marks a missing cell use --missing {value!r}"
                )
                cause = (
                    f"{called} has numbers, but {value!r:.60} is not one; {advice}; for categories use "
                    f"--categorical {position + 1}"
                )
                raise self._error(column.first_row(value), cause)
            numbers.append(math.nan if plain is None else float(plain))
        return np.array(numbers)[column.codes]

    def _as_categories(self, column: Any, title: str, called: str, position: int) -> Any:
        """Each row's feature number, or −1."""
        if not isinstance(column, Cells):
            raise self._error(0, f"{called} has had text so far, but now has numbers; use --categorical or --missing")
        if (
            not self._layout.is_given
            and title not in self._schema["forced"]
            and len(column.codes) > 100
            and kind_of(column) == NUMBER
        ):
            self._as_numbers(column, called, position)  # markers at the top had hidden that it is numbers
            self._require(
                is_absent(column),
                f"{called} has had text so far, but now has numbers; use --categorical or --missing",
            )
        used = np.bincount(column.codes, minlength=len(column.values)) > 0
        numbers = [
            self._number(f"{title}={value.lower() if value.lower() in _TRUTHS else value}") if value and is_used else -1
            for value, is_used in zip(column.values, used, strict=True)
        ]
        return np.array(numbers)[column.codes]

    def _number(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self._names)
            self._names.append(name)
        return self._numbers[name]

    def _matrix(self, numbers: dict[str, Any], categories: dict[str, Any], has_gaps: bool) -> Any:
        n, places = len(self._lines), [self._number(title) for title in numbers]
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

    def _labels(self, column: Any, names: list[str] | None, position: int | None) -> Any:
        if position is None:
            raise self._error(
                0,
                f"the label, {self._schema['label']!r}, is missing" if names else "the label's column is missing",
            )
        called = f"the label, {self._layout.called(names, position)},"
        self._require(~is_absent(column), f"{called} is missing")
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
        for value in filter(None, column.values):
            if (other := self._spellings.setdefault(value.lower(), value)) != value:
                cause = (
                    f"the labels {other!r} and {value!r} differ only in case; use --ignore-case if they "
                    "are one, or name the label with --categorical"
                )
                raise self._error(column.first_row(value), cause)

    def _require(self, is_sound: Any, cause: str) -> None:
        if not is_sound.all():
            raise self._error(int(is_sound.argmin()), cause)

    def _error(self, row: int, cause: str) -> FileError:
        return FileError(f"{self._source.name}, {self._layout.unit} {self._lines[row]}: {cause}")
