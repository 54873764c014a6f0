"""How to read a file."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from onlinelin.errors import Option, require

FORMATS = ("libsvm", "vw", "csv", "arff", "parquet", "jsonl", "conll", "conllu")
Column = str | int
Schema = dict[str, Any]
"""How a file was read, so that another is read the same way. For a table, it holds the `features.Table`."""

_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """The options that describe a file. A column is given by its name, or by its number from 1.

    Args:
        format: libsvm, vw, csv, arff, parquet, jsonl, conll or conllu, if the name and first lines do not settle it.
        encoding: If not UTF-8.
        label: The label's column: by default the last, and for CoNLL-U, upos.
        text: Columns of free text, for a bag of words.
        categorical: Columns of categories, even if they look like numbers.
        numeric: Columns of numbers, even if they look like ids or are stored as text.
        ignore: Columns to leave out.
        missing: Markers of a missing cell, beside an empty one; and among numbers, NA and its kin.
        ignore_case: Turn labels to lower case.
        separator: A character, tab or space.
        quote: A character, or none.
        decimal: The decimal mark: . or ,
        day_first: Whether 1/2/2024 is in February, if the dates do not show it.
        header: Whether the first line names the columns.
        skip: How many lines are above the table.
        weight: A table's column of importance weights. It is no feature.
    """

    format: str | None = None
    encoding: str | None = None
    label: Column | None = None
    text: Sequence[Column] = ()
    categorical: Sequence[Column] = ()
    ignore: Sequence[Column] = ()
    missing: Sequence[str] = ()
    ignore_case: bool = False
    separator: str | None = None
    quote: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    numeric: Sequence[Column] = ()
    day_first: bool | None = None
    weight: Column | None = None

    def __post_init__(self) -> None:
        for name in ("text", "categorical", "numeric", "ignore", "missing"):
            value = getattr(self, name)
            object.__setattr__(self, name, (value,) if isinstance(value, str | int) else tuple(value or ()))
        object.__setattr__(self, "missing", tuple(map(str, self.missing)))
        if self.separator in _SEPARATOR_NAMES:
            object.__setattr__(self, "separator", _SEPARATOR_NAMES[self.separator])
        self._require("format", self.format in FORMATS, f"one of {', '.join(FORMATS)}")
        self._require("decimal", self.decimal in (".", ","), '"." or ","')
        self._require("skip", (self.skip or 0) >= 0, "0 or more")
        self._require("separator", not set(self.separator or "") & set("\r\n\\"), "a character, tab or space")
        self._require("quote", self.quote in ("none", "", *string.punctuation), "a punctuation mark, or none")

    def _require(self, name: str, is_sound: bool, wanted: str) -> None:
        value = getattr(self, name)
        require(value is None or is_sound, Option(name), f" must be {wanted}, not {value!r}")


@dataclass(frozen=True)
class Options(Reading):
    """The options of `Reading`, and those for programs that read on behalf of a model.

    Args:
        hash_bits: Hash the features into 2^hash_bits columns.
        labelled: If not, labels may be absent, y is None, and a table's row of empty cells is kept.
        any_index: Allow LIBSVM indices past the limit, because they will be hashed.
        schema: `Examples.schema` of the training file, so that another table is read the same way.
        keeps_cells: Give a table's raw cells, for the `features.Table` in the schema, and leave out its ids.
        keep: A table's columns whose cells are wanted as text too, in `Examples.kept`.
        skip_bad: Go on past a malformed row, and list it in `Examples.skipped`. A batch may then have no rows.
        keeps_unlabelled: Give the rows that have no label in `Examples.unlabelled`. A batch may then have no others.
    """

    hash_bits: int | None = None
    labelled: bool = True
    any_index: bool = False
    schema: Schema | None = None
    keeps_cells: bool = False
    keep: Sequence[Column] = ()
    skip_bad: bool = False
    keeps_unlabelled: bool = False

    @property
    def will_be_hashed(self) -> bool:
        return self.any_index or self.hash_bits is not None


def given(group: Any) -> dict[str, Any]:
    """Return the fields of a dataclass of options that are not at their defaults."""
    values = {field.name: getattr(group, field.name) for field in fields(group)}
    return {field.name: values[field.name] for field in fields(group) if values[field.name] != field.default}
