"""From a table's columns to named features and labels: numbers as they are, and text as categories."""

import math
import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from onlinelin.errors import FileError
from onlinelin.io.examples import Examples, as_labels
from onlinelin.io.options import Column, Options
from onlinelin.io.sources import Source
from onlinelin.model.named_rows import NamedRows

NUMBER, CATEGORY, TEXT, TRUTH = "number", "category", "text", "truth"
_PLAIN_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE | re.ASCII)
# Numbers as people dress them, such as 1,5 or 1 200 or $3 or (4) or 5%. They must not pass for categories.
_DRESSED_NUMBER = re.compile(r"""[-−+(='"$€£¥\s]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[-%)"$€£\s]*""")


class Block(NamedTuple):
    names: list[str] | None
    """None if the file has no header."""
    columns: list[Any]
    """Arrays of numbers or of strings, masked where a cell is empty."""
    lines: Any


class _Cells(NamedTuple):
    """A column of text: its distinct values, with None for a missing cell, and each row's number among them."""

    values: list[str | None]
    codes: Any

    def first_row(self, value: str | None) -> int:
        return int((self.codes == self.values.index(value)).argmax())


class Encoder:
    """Settles each column's kind on the first block, or takes it from a schema, and holds later blocks to it."""

    def __init__(
        self,
        source: Source,
        options: Options,
        dialect: dict[str, str],
        *,
        columns_vary: bool = False,
        unit: str = "line",
    ) -> None:
        self._source, self._options, self._columns_vary, self._unit = source, options, columns_vary, unit
        self._is_given = "kinds" in (options.schema or ())
        self._schema: dict[str, Any] = dict(options.schema or {}) if self._is_given else {**dialect, "kinds": {}}
        self._names: list[Hashable] = []
        self._numbers: dict[str, int] = {}
        self._spellings: dict[str, str] = {}
        self._lines: Any = None

    def wanted_as_numbers(self, names: list[str] | None, is_number: list[bool]) -> list[bool]:
        """Of the columns that the parser takes for numbers, those that should reach the encoder as such."""
        kinds, as_text = (
            self._schema["kinds"],
            self._positions((*self._options.text, *self._options.categorical), names, len(is_number)),
        )
        if self._is_given:
            titles = self._titles(names, len(is_number), self._label_position(names, len(is_number)))
            kinds = {**kinds, None: self._schema["label_kind"]}
            return [flag and kinds.get(title, NUMBER) == NUMBER for flag, title in zip(is_number, titles, strict=True)]
        return [flag and j not in as_text for j, flag in enumerate(is_number)]

    def ignores(self, names: list[str], position: int) -> bool:
        if self._is_given:
            return names[position] in self._schema["ignored"]
        return position in self._positions(self._options.ignore, names, len(names))

    def examples(self, block: Block) -> Examples:
        names, columns = block.names, [self._cells(column) for column in block.columns]
        absent = [_is_absent(column) for column in columns]
        if (is_blank := np.logical_and.reduce(absent)).any():
            return self.examples(Block(names, [column[~is_blank] for column in block.columns], block.lines[~is_blank]))
        self._lines = block.lines
        if not len(block.lines):
            return Examples(None, None, self._source.name, block.lines)
        if "label" not in self._schema:
            self._settle_layout(names, columns, absent)
        label = self._label_position(names, len(columns))
        kinds, numbers, categories, texts, n_missing = self._schema["kinds"], {}, {}, [], 0
        titles = self._titles(names, len(columns), label)
        if not self._columns_vary and (lacking := [title for title in kinds if title not in titles]):
            raise FileError(f"{self._source.name} lacks the column {lacking[0]!r}, which the model was trained with")
        for j, (title, column) in enumerate(zip(titles, columns, strict=True)):
            if title is None or title in self._schema["ignored"] or (self._is_given and title not in kinds):
                continue
            if not title:  # it had no name and no values
                self._require(absent[j], f"column {j + 1} has a value here, but no name")
                continue
            called = self._called(names, j)
            if title not in kinds:
                kinds[title] = self._kind_of(column)
            if kinds[title] == NUMBER:
                numbers[title] = self._as_numbers(column, called, j)
                n_missing += np.isnan(numbers[title]).sum()
            elif kinds[title] == TEXT:
                texts.append(np.array([value or "" for value in column.values], object)[column.codes])
            else:
                categories[title] = self._as_categories(column, title, called, j)
                n_missing += absent[j].sum()
        matrix = self._matrix(numbers, categories, bool(n_missing))
        X = NamedRows(matrix, self._names, list(map("\n".join, zip(*texts, strict=True))) if texts else None)
        y = self._labels(None if label is None else columns[label], names, label) if self._options.labelled else None
        place: dict[str, Any] = {"schema": self._schema, "progress": self._source.progress, "unit": self._unit}
        return Examples(X, y, self._source.name, block.lines, n_missing=int(n_missing), **place)

    def _cells(self, column: Any) -> Any:
        """Numbers with NaN for a missing cell, or `_Cells`."""
        if column.dtype.kind == "b":
            return _Cells(["false", "true", None], np.ma.filled(column.astype(np.intp), 2))
        if column.dtype.kind == "f":
            markers = [float(marker) for marker in self._options.missing if _PLAIN_NUMBER.fullmatch(marker)]
            values = np.ma.filled(column, np.nan)
            return np.where(np.isin(values, markers), np.nan, values) if markers else values
        cells = np.ma.filled(column, "").tolist()
        cleaned, numbers = dict[str | None, int](), dict.fromkeys(cells, 0)
        for cell in numbers:
            value = cell.strip()
            numbers[cell] = cleaned.setdefault(
                value if value and value not in self._options.missing else None, len(cleaned)
            )
        return _Cells(list(cleaned), np.fromiter(map(numbers.__getitem__, cells), np.intp, len(cells)))

    def _settle_layout(self, names: list[str] | None, columns: list[Any], absent: list[Any]) -> None:
        options, n = self._options, len(columns)
        while n > 1 and absent[n - 1].all() and not (names and names[n - 1]):  # separators at the ends of the lines
            n -= 1
        ignored = self._positions(options.ignore, names, n)
        label = (
            self._positions([options.label], names, n)[0]
            if options.label is not None
            else max(set(range(n)) - set(ignored), default=0)
        )
        self._schema |= {
            "has_header": names is not None,
            "label": names[label] if names else label,
            "n_columns": n,
        }
        titles = self._titles(names, len(columns), label)
        self._schema["ignored"] = [titles[j] for j in ignored]
        self._schema["label_kind"] = CATEGORY if label in self._positions(options.categorical, names, n) else None
        self._schema["forced"] = [titles[j] for j in self._positions(options.categorical, names, n) if j != label]
        self._schema["kinds"].update(dict.fromkeys(self._schema["forced"], CATEGORY))
        self._schema["kinds"].update({titles[j]: TEXT for j in self._positions(options.text, names, n) if j != label})
        if names is not None:
            self._check_header(names, [j for j in range(n) if j not in ignored and not absent[j].all()], columns, label)

    def _check_header(self, names: list[str], used: list[int], columns: list[Any], label: int) -> None:
        file = self._source.name
        if unnamed := [j + 1 for j in used if not names[j]]:
            raise FileError(
                f"{file}: column {unnamed[0]} has no name; if it is a row index use --ignore {unnamed[0]}, "
                "and if the first lines are a title use --skip"
            )
        titles = [names[j] for j in used]
        if len(set(titles)) < len(titles):
            raise FileError(
                f"{file} has two columns named {max(titles, key=titles.count)!r}; rename one, or use "
                "--ignore or --no-header"
            )
        is_a_label = isinstance(columns[label], _Cells) and names[label] in columns[label].values
        has_numbers = sum(bool(_PLAIN_NUMBER.fullmatch(title)) for title in titles) > len(titles) / 2
        if (
            self._options.header is None
            and self._unit == "line"
            and not self._columns_vary
            and (is_a_label or has_numbers)
        ):
            raise FileError(
                f"{file}: the first line could be a header or data, or is repeated below; say which, "
                "with --header or --no-header"
            )

    def _positions(self, columns: Sequence[Column], names: list[str] | None, n: int) -> list[int]:
        if self._is_given or (self._columns_vary and "label" in self._schema and self._numbers):
            return [names.index(str(column)) for column in columns if names and column in names]
        positions = []
        for column in columns:
            if names and column in names:
                positions.append(names.index(str(column)))
            elif str(column).isdecimal() and 1 <= int(column) <= n:
                positions.append(int(column) - 1)
            else:
                known = (
                    f"its columns are {', '.join(map(repr, names[:12]))}"
                    if names
                    else f"it has no header, and {n} columns"
                )
                raise FileError(f"{self._source.name} has no column {column!r}; {known}")
        return positions

    def _label_position(self, names: list[str] | None, n: int) -> int | None:
        label = self._schema["label"]
        if (names is not None) != self._schema["has_header"]:
            raise FileError(
                f"{self._source.name} must {'' if names is None else 'not '}have a header, like the "
                "model's training file"
            )
        if names is not None:
            return names.index(label) if label in names else None
        if self._is_given and n not in (due := self._schema["n_columns"], due - 1):
            raise FileError(f"{self._source.name} has {n} columns, but the model was trained on {due}, with the label")
        return label if n >= self._schema["n_columns"] else None

    def _titles(self, names: list[str] | None, n: int, label: int | None) -> list[str | None]:
        """Each column's feature name, or None for the label. Without a header they are x1, x2 and so on."""
        if names is not None:
            return [None if j == label else name for j, name in enumerate(names)]
        ranks = [j + (label is None or j < label) for j in range(n)]
        return [
            None if j == label else f"x{rank}" if j < self._schema["n_columns"] else "" for j, rank in enumerate(ranks)
        ]

    def _called(self, names: list[str] | None, position: int) -> str:
        return f"column {names[position]!r}" if names else f"column {position + 1}"

    def _kind_of(self, column: Any) -> str:
        """A column is numbers if most cells look so, or if all do but for a marker or two."""
        if not isinstance(column, _Cells):
            return NUMBER
        present = {
            value: count
            for value, count in zip(column.values, np.bincount(column.codes), strict=False)
            if value and count
        }
        words = [value for value in present if not (_PLAIN_NUMBER.fullmatch(value) or _DRESSED_NUMBER.fullmatch(value))]
        has_digits = any(value.lower() != "nan" for value in present.keys() - words)
        is_mostly = 2 * sum(present[word] for word in words) <= sum(present.values())
        return NUMBER if not present or (has_digits and (is_mostly or len(words) <= 2)) or not words else CATEGORY

    def _as_numbers(self, column: Any, called: str, position: int) -> Any:
        if not isinstance(column, _Cells):
            return column
        numbers = []
        for value in column.values:
            plain = value.replace(",", ".") if value and self._options.decimal == "," and "." not in value else value
            if plain is not None and not _PLAIN_NUMBER.fullmatch(plain):
                is_dressed = _DRESSED_NUMBER.fullmatch(plain)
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
        if not isinstance(column, _Cells):
            raise self._error(0, f"{called} has had text so far, but now has numbers; use --categorical or --missing")
        if (
            not self._is_given
            and title not in self._schema["forced"]
            and len(column.codes) > 100
            and self._kind_of(column) == NUMBER
        ):
            self._as_numbers(column, called, position)  # markers at the top had hidden that it is numbers
            self._require(
                _is_absent(column),
                f"{called} has had text so far, but now has numbers; use --categorical or --missing",
            )
        used = np.bincount(column.codes, minlength=len(column.values)) > 0
        numbers = [
            self._number(f"{title}={value}") if value and is_used else -1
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
        called = f"the label, {self._called(names, position)},"
        self._require(~_is_absent(column), f"{called} is missing")
        if self._schema["label_kind"] is None:
            is_truth = isinstance(column, _Cells) and {str(value).lower() for value in column.values} <= {
                "true",
                "false",
                "none",
            }
            self._schema["label_kind"] = TRUTH if is_truth else self._kind_of(column)
        if self._schema["label_kind"] == NUMBER:
            labels = self._as_numbers(column, called, position)
            self._require(np.isfinite(labels), f"{called} is not a finite number")
            return as_labels(labels)
        if not isinstance(column, _Cells):
            raise self._error(0, f"{called} has had text so far, but now has numbers")
        values = [value or "" for value in column.values]
        if self._schema["label_kind"] == TRUTH:
            self._require(
                np.isin(np.char.lower(values), ["true", "false"])[column.codes],
                f"{called} is neither true nor false",
            )
            return np.array([value.lower() == "true" for value in values])[column.codes]
        if self._options.ignore_case:
            values = [value.lower() for value in values]
        elif position not in self._positions(self._options.categorical, names, self._schema["n_columns"]):
            self._check_spellings(column)
        return np.array(values, object)[column.codes]

    def _check_spellings(self, column: _Cells) -> None:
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
        return FileError(f"{self._source.name}, {self._unit} {self._lines[row]}: {cause}")


def _is_absent(column: Any) -> Any:
    return (
        np.array([value is None for value in column.values], bool)[column.codes]
        if isinstance(column, _Cells)
        else np.isnan(column)
    )


def schema_of_numbers(names: Sequence[Any]) -> dict[str, Any]:
    """For a model that was trained in Python: these columns are its features, and any others are passed over."""
    layout: dict[str, Any] = {
        "has_header": True,
        "label": None,
        "label_kind": None,
        "n_columns": len(names),
        "ignored": [],
        "forced": [],
    }
    return layout | {"kinds": dict.fromkeys(names, NUMBER)}
