"""How to read a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onlinelin.errors import require
from onlinelin.io.formats import READERS

Column = str | int


@dataclass(frozen=True)
class Options:
    """Each is also a command-line option. A column is given by its name, or by its number from 1."""

    format: str | None = None
    """libsvm, vw, csv, parquet, jsonl, conll or conllu, if the name and first lines do not settle it."""
    encoding: str | None = None
    """If not UTF-8."""
    hash_bits: int | None = None
    """Hash the features into 2^hash_bits columns."""
    label: Column | None = None
    """The label's column: by default the last, and for CoNLL-U, "upos"."""
    text: Sequence[Column] = ()
    """Columns of free text."""
    categorical: Sequence[Column] = ()
    """Columns whose values are categories, even if they look like numbers."""
    ignore: Sequence[Column] = ()
    missing: Sequence[str] = ()
    """Markers of a missing cell, beside an empty one and NaN."""
    ignore_case: bool = False
    """Turn labels to lower case."""
    separator: str | None = None
    quote: str | None = None
    """The quote character, or "none"."""
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    """Lines above the table."""

    # These are for programs that read on behalf of a model.
    labelled: bool = True
    """If not, labels may be absent, y is None, and a table's row of empty cells is kept, to be predicted."""
    any_index: bool = False
    """Allow LIBSVM indices past the limit, because they will be hashed."""
    schema: dict[str, Any] | None = None
    """`Examples.schema` of the training file, so that another table is read the same way."""

    def __post_init__(self) -> None:
        require(
            self.format in (None, *READERS),
            f"format must be one of {', '.join(READERS)}, not {self.format!r}",
        )
        require(self.decimal in (None, ".", ","), f'decimal must be "." or ",", not {self.decimal!r}')
        require(self.skip is None or self.skip >= 0, f"skip must be 0 or more, not {self.skip!r}")
        for name in ("text", "categorical", "ignore", "missing"):
            if isinstance(value := getattr(self, name), str | int):
                object.__setattr__(self, name, (value,))
        if self.separator in ("tab", r"\t", "space"):
            object.__setattr__(self, "separator", " " if self.separator == "space" else "\t")
