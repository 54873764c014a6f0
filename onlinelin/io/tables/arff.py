"""Weka's ARFF: a list of attributes above rows of CSV."""

import re
from collections.abc import Generator, Iterator

from onlinelin.errors import FileError
from onlinelin.io.options import Options
from onlinelin.io.sources import Source
from onlinelin.io.tables.block import Block, Origin
from onlinelin.io.tables.delimited import DelimitedRows, require_utf8, whole_head
from onlinelin.io.tables.dialect import Dialect
from onlinelin.io.tables.heading import Heading

_DATA = re.compile(rb"(?im)^[ \t]*@data\b.*\n")
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s{]+))\s*(.+)""", re.IGNORECASE)
_COMMENT = re.compile(rb"(?m)^[ \t]*%.*")
_SPARSE_ROW = re.compile(rb"[ \t]*\{")


def read(source: Source, options: Options) -> Generator[Block, None, None]:
    while not (found := _DATA.search(head := whole_head(source))):
        if source.is_all_in_head or not (source.extend_head() or source.is_all_in_head):
            raise FileError(f"{source.name} has no @data line, so it is not ARFF")
    above = _COMMENT.sub(b"", head[: found.end()])
    require_utf8(above, source, 0)
    names: list[str] = []
    nominal: list[int] = []
    for number, line in enumerate(map(str.strip, above.decode().split("\n")), 1):
        if attribute := _ATTRIBUTE.fullmatch(line):
            if attribute[4].lower().startswith("relational"):
                raise source.error(number, "a relational attribute is nested, and cannot be read")
            if attribute[4].startswith("{"):
                nominal.append(len(names))
            names.append(re.sub(r"\\(.)", r"\1", attribute[1] or attribute[2] or attribute[3] or ""))
    if len(names) < 2:
        raise FileError(f"{source.name} must have two or more @attribute lines")
    origin = Origin(source.name, names, dialect={"separator": ",", "quote": "'"}, categorical=nominal, missing=("?",))
    heading = Heading(names, len(names), len(names), above.count(b"\n"), ())
    return _Rows(source, options, Dialect(",", has_apostrophes=True), heading, origin).blocks()


class _Rows(DelimitedRows):
    def _whole_length(self, text: bytes) -> int:
        """A row is one line, whatever quotes a comment may open."""
        return len(text)

    def _unreadable(self, text: bytes) -> Iterator[tuple[int, str]]:
        yield from super()._unreadable(text)
        for number, line in enumerate(text.split(b"\n") if b"{" in text else (), 1):
            if _SPARSE_ROW.match(line):
                yield number, "sparse ARFF is not read; save the rows in full, or as LIBSVM"

    def _cleaned(self, text: bytes) -> bytes:
        return _COMMENT.sub(b"", text) if b"%" in text else text
