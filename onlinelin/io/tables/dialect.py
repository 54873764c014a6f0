"""A CSV file's separator and quotes."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from onlinelin.io.tables import records
from onlinelin.io.tables.expectation import Expectation
from onlinelin.io.tables.records import Records, Syntax

SEPARATORS = ("\t", ";", ",", "|")  # on a tie the earlier wins, since commas also come in numbers and in prose
_STAND_IN = b"\x1f"  # for a separator of several bytes
_SAMPLE_RECORDS = 1000


class Shape(NamedTuple):
    """What most of a sample's records look like."""

    width: int
    n_filled: int
    """The columns up to the last that has a value."""
    share: float
    """The share of the records that have this width."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = None
    """As the option gives it. By default it is ", with care for stray ones among tabs."""
    has_apostrophes: bool = False
    """Whether cells that are wholly in ' are quoted too."""
    ends_in_semicolon: bool = False
    is_one_column: bool = False

    @classmethod
    def of_lines(cls, quote: str | None) -> Self:
        """Return the dialect in which each line is one cell."""
        return cls(_STAND_IN.decode(), quote, is_one_column=True)

    @property
    def quote_name(self) -> str:
        return self.quote or ("'" if self.has_apostrophes else '"')

    @cached_property
    def syntax(self) -> Syntax:
        separator = self.separator.encode()
        spans = records.ALWAYS
        if self.separator in ("\t", _STAND_IN.decode()) and not self.quote:
            spans = records.NEVER if self.is_one_column else records.WITHOUT_SEPARATORS
        return Syntax(
            separator=ord(separator if len(separator) == 1 else _STAND_IN),
            quote=records.NO_QUOTE if self.quote == "none" else ord(self.quote or '"'),
            second_quote=ord("'") if self.has_apostrophes else records.NO_QUOTE,
            spans=spans,
            keeps_blank_lines=self.is_one_column,
        )

    def whole_length(self, text: bytes) -> int:
        """Return how many bytes of some whole lines are whole records."""
        separator = self.separator.encode()
        return records.whole_length(self._simplified(text, _STAND_IN * len(separator)), self.syntax)

    def is_plain(self, text: bytes) -> bool:
        """Return whether these lines can be split at each separator, as they are."""
        is_simple = len(self.separator.encode()) == 1 and not self.ends_in_semicolon
        return is_simple and not records.has_quotes(text, self.syntax)

    def unquote(self, text: bytes, *, width: int, fewest: int = 0, limit: int) -> tuple[bytes, Records]:
        """Return records of one width, with backslashes in place of quotes, and what each was like before."""
        out, found = records.unquote(
            self._simplified(text, _STAND_IN), self.syntax, width=width, fewest=fewest, limit=limit
        )
        if len(separator := self.separator.encode()) > 1:
            restored = re.sub(
                rb"(?s)\\.", lambda pair: separator if pair[0][1:] == _STAND_IN else pair[0], out.tobytes()
            )
            return restored, found
        return out.tobytes(), found

    def first_rows(self, sample: bytes, width: int, limit: int) -> tuple[list[list[str]], Records]:
        """Return the cells of some records, cut or padded to a width, and what each was like before."""
        text, found = self.unquote(sample, width=width, limit=limit)
        ends = re.escape(chr(self.syntax.separator)) + "\n"
        cells = re.findall(rf"(?s)((?:[^\\{ends}]++|\\.)*+)[{ends}]", text.decode(errors="surrogateescape"))
        texts = [re.sub(r"(?s)\\(.)", r"\1", cell) if "\\" in cell else cell for cell in cells]
        return [texts[start : start + width] for start in range(0, len(texts), width)], found

    def shape(self, sample: bytes) -> Shape:
        _, found = self.unquote(sample, width=1, limit=_SAMPLE_RECORDS)
        if not len(found.lines):
            return Shape(0, 0, 0.0)
        counts = np.bincount(found.n_cells)
        width = int(found.n_cells[counts[found.n_cells] == counts.max()][-1])  # on a tie, titles come first
        return Shape(width, int(found.n_filled[found.n_cells == width].max()), counts.max() / len(found.lines))

    def _simplified(self, text: bytes, stand_in: bytes) -> bytes:
        if len(separator := self.separator.encode()) > 1:
            text = text.replace(separator, stand_in)
        if self.ends_in_semicolon:
            text = text.replace(b";\n", b" \n").replace(b";\r", b" \r")
        return text


def find_dialect(sample: bytes, separator: str | None, quote: str | None, expected: Expectation) -> Dialect | None:
    """Return the dialect under which the sample's records are most alike, or None if it shows no table.

    A model's training file gives the benefit of the doubt, since a pipe's sample may be one line.
    """
    known = expected.separator
    may_be_one_column = expected.sole_column is not None
    if may_be_one_column and expected.quote not in ('"', "'"):
        quote = quote or expected.quote
    candidates = [separator] if separator else list(dict.fromkeys(filter(None, (known, *SEPARATORS))))
    dialects = [_with_quirks(Dialect(candidate, quote), sample, expected.quote == "'") for candidate in candidates]
    shapes = {dialect: dialect.shape(sample) for dialect in dialects}
    tables = [dialect for dialect in dialects if shapes[dialect].n_filled > 1]
    if may_be_one_column and known and not expected.takes_lines:  # a comma may be in its numbers
        tables = [dialect for dialect in tables if dialect is dialects[0] or shapes[dialect].share == 1]
    if tables:
        return max(tables, key=lambda dialect: shapes[dialect].share)
    if shapes[dialects[0]].width > 1 and (separator or known):
        return dialects[0]
    if may_be_one_column and shapes[dialects[0]].width:
        return replace(dialects[0], is_one_column=True)
    return None


def _with_quirks(dialect: Dialect, sample: bytes, had_apostrophes: bool) -> Dialect:
    if dialect.separator != ";" and b";\n" in sample and not re.search(rb"[^;\n]\n", sample):
        dialect = replace(dialect, ends_in_semicolon=True)
    if dialect.quote or not (had_apostrophes or _has_whole_apostrophes(sample, dialect.separator)):
        return dialect
    quoted = replace(dialect, has_apostrophes=True)
    return quoted if quoted.shape(sample).share >= dialect.shape(sample).share else dialect


def _has_whole_apostrophes(sample: bytes, separator: str) -> bool:
    """Return whether some cells open with ', and each of those closes with one on its line."""
    if b"'" not in sample:
        return False
    edge = re.escape(separator.encode())
    cells = re.findall(rb"(?m)(?:^|%s) *'((?:[^'\\\n]|''|\\.)*' *(?=%s|$))?" % (edge, edge), sample)
    return bool(cells) and all(cells)
