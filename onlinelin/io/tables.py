"""CSV, JSON Lines and Parquet, parsed by DuckDB a block at a time. No name or path ever becomes SQL."""

import glob
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import duckdb
import numpy as np

from onlinelin.errors import FileError
from onlinelin.io.cells import Block, Encoder
from onlinelin.io.examples import Examples
from onlinelin.io.options import Options
from onlinelin.io.sources import Source
from onlinelin.limits import MAX_LINE_BYTES

_BLOCK_BYTES = 2**23
_BLOCK_CELLS = 2**22
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*")


class _Parser:
    """A DuckDB connection that can load nothing from outside, and a scratch file for it to read."""

    def __init__(self, source: Source, folder: str) -> None:
        config = {"autoinstall_known_extensions": False, "temp_directory": folder, "memory_limit": "2GB"}
        self.source, self._path = source, os.path.join(folder, "block")
        self.connection, self.pattern = duckdb.connect(config=config), glob.escape(self._path)  # type: ignore[arg-type]
        self.connection.execute("SET enable_progress_bar = false")
        self._lines_before = 0

    def load(self, chunks: Any, lines_before: int = 0) -> None:
        self._lines_before = lines_before
        with open(self._path, "wb") as file:
            file.writelines(chunks)

    def call(self, function: str, select: str = "*", where: str = "", **settings: Any) -> Any:
        arguments = "".join(f", {name} = ${name}" for name in settings)
        return self.connection.execute(
            f"SELECT {select} FROM {function}($path{arguments}) {where}", {"path": self.pattern, **settings}
        )

    def explain(self, error: duckdb.Error) -> FileError:
        """DuckDB's message without its advice, which is about SQL, and with the line counted from the file's start."""
        message = re.split(r"\n\s*\n|Possible |Try ", str(error).partition("Error: ")[2])[0].replace(
            self._path, self.source.name
        )
        if "unicode" in message.lower() or "utf-8" in message.lower():
            message = message.partition("\n")[0] + "\nthe text is not UTF-8; name its encoding with --encoding"
        found = re.search(r"CSV Error on Line: (\d+)", message)
        cause = " ".join(
            line[:200] for line in message.splitlines() if not line.startswith(("Original Line", "CSV Error"))
        )
        if not found:
            return FileError(f"{self.source.name} cannot be read: {cause}")
        return self.source.error(self._lines_before + int(found[1]), cause)


@contextmanager
def _parser(source: Source) -> Iterator[_Parser]:
    with tempfile.TemporaryDirectory() as folder:
        parser = _Parser(source, folder)
        try:
            yield parser
        except duckdb.Error as error:
            raise parser.explain(error) from None
        finally:
            parser.connection.close()


def read_csv(source: Source, options: Options) -> Iterator[Examples]:
    blocks = _without_title(source, options.skip or 0)
    if (first := next(blocks, None)) is None:
        return
    with _parser(source) as parser:
        parser.load([first[1]], first[0])
        dialect, has_header, is_number = _sniff(parser, first[1], options)
        markers = ["", *options.missing]
        fixed = {
            **dialect,
            "auto_detect": False,
            "nullstr": markers,
            "max_line_size": MAX_LINE_BYTES,
            "buffer_size": MAX_LINE_BYTES,
        }

        def fetch(is_number: list[bool], header: bool, **more: Any) -> list[Any]:
            kinds = {f"c{j}": "DOUBLE" if flag else "VARCHAR" for j, flag in enumerate(is_number)}
            return list(parser.call("read_csv", **fixed | more, header=header, columns=kinds).fetchnumpy().values())

        words = [False] * len(is_number)
        names = (
            [np.ma.filled(cell, "")[0].strip() for cell in fetch(words, False, where="LIMIT 1", nullstr=[""])]
            if has_header
            else None
        )
        encoder = Encoder(source, options, {"separator": dialect["delim"], "quote": dialect["quote"] or "none"})
        is_number = encoder.wanted_as_numbers(names, is_number)
        for before, block in _whole_records(chain([first], blocks), dialect["quote"].encode()):
            parser.load([block], before)
            header = has_header and before == first[0]
            try:
                columns = fetch(is_number, header)
            except duckdb.ConversionException:  # the encoder can say what is wrong with the text
                columns = fetch(words, header)
            lines = before + _record_lines(block, dialect["quote"].encode(), len(columns[0]) + header)[header:]
            yield encoder.examples(Block(names, columns, lines))


def _without_title(source: Source, skip: int) -> Iterator[tuple[int, bytes]]:
    """The blocks after `skip` lines and any blank ones, with line breaks and blank lines as DuckDB needs."""
    has_begun = False
    for before, block in source.numbered_blocks(_BLOCK_BYTES):
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
        if b" \n" in block:
            block = re.sub(rb"(?m)^ +$", b"", block)
        while block and not has_begun and (before < skip or not block[: block.index(b"\n")].strip()):
            before, block = before + 1, block[block.index(b"\n") + 1 :]
        if has_begun := has_begun or bool(block):
            yield before, block


def _sniff(parser: _Parser, sample: bytes, options: Options) -> tuple[dict[str, Any], bool, list[bool]]:
    """DuckDB's reading of the dialect, of whether there is a header, and of which columns are numbers."""
    schema, source = options.schema or {}, parser.source
    hints = schema if len(schema.get("kinds", ())) == 1 else {}  # one column of text shows no dialect
    quote = options.quote or hints.get("quote")
    given = {
        "delim": options.separator or hints.get("separator"),
        "quote": "" if quote == "none" else quote,
        "decimal_separator": options.decimal,
        "header": schema.get("has_header") if options.header is None else options.header,
        "skip": None if options.skip is None else 0,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    settings |= {"comment": "", "nullstr": ["", *options.missing], "max_line_size": MAX_LINE_BYTES}
    fields = "Delimiter, Quote, Escape, SkipRows, HasHeader, Columns"
    try:
        found = parser.call("sniff_csv", fields, **settings).fetchone()
    except duckdb.InvalidInputException:
        found = None
    if found is None or len(found[-1]) == 1:  # a ragged line hides the dialect; reading will name that line
        try:
            found = parser.call("sniff_csv", fields, **settings, ignore_errors=True).fetchone()
        except duckdb.InvalidInputException:
            raise FileError(
                f"{source.name} cannot be read as a table; name its --format, --encoding or --separator"
            ) from None
    separator, quote, escape = ("" if value == "(empty)" else value for value in found[:3])
    skipped, has_header, columns = found[3:]
    if skipped:
        raise source.error(
            parser._lines_before + 1,
            f"the table seems to start lower down, where the number of columns changes; "
            f"to pass over what is above, use --skip {parser._lines_before + int(skipped)}",
        )
    if len(columns) == 1 and not hints:
        raise FileError(f"{source.name} seems to have one column; name its --separator, --encoding or --format")
    if not quote and "quote" not in settings and separator != "\t" and b'"' not in sample:
        quote = '"'  # it may be needed further down
    dialect = {
        "delim": separator,
        "quote": quote,
        "escape": escape or quote,
        "decimal_separator": options.decimal or ".",
    }
    return dialect, bool(has_header), [bool(_NUMERIC.fullmatch(column["type"])) for column in columns]


def _whole_records(blocks: Iterator[tuple[int, bytes]], quote: bytes) -> Iterator[tuple[int, bytes]]:
    """Move a last record whose quotes are still open to the next block."""
    held = b""
    for before, block in blocks:
        before, block = before - held.count(b"\n"), held + block
        end, is_open = len(block), bool(quote and quote in block and block.count(quote) % 2)
        while is_open and end > max(len(block) - 2**20, 0):
            start = block.rfind(b"\n", 0, end - 1) + 1
            end, is_open = start, is_open != bool(block.count(quote, start, end) % 2)
        block, held = (block, b"") if is_open else (block[:end], block[end:])
        if block:
            yield before, block
    if held:
        yield before + block.count(b"\n"), held


def _record_lines(block: bytes, quote: bytes, n_records: int) -> Any:
    """The line on which each record starts, given blank lines and line breaks within quotes."""
    if block.count(b"\n") == n_records:
        return np.arange(1, n_records + 1)
    data = np.frombuffer(block, np.uint8)
    starts = np.append(0, np.flatnonzero(data == 10)[:-1] + 1)
    is_record = data[starts] != 10
    if quote and is_record.sum() != n_records:
        is_record &= np.searchsorted(np.flatnonzero(data == quote[0]), starts) % 2 == 0
    return np.resize(np.flatnonzero(is_record) + 1, n_records)


def read_json_lines(source: Source, options: Options) -> Iterator[Examples]:
    encoder = Encoder(source, options, {}, columns_vary=True)
    settings: dict[str, Any] = {
        "format": "newline_delimited",
        "records": "true",
        "sample_size": -1,
        "maximum_object_size": MAX_LINE_BYTES,
    }
    settings |= {"map_inference_threshold": -1, "field_appearance_threshold": 0}
    with _parser(source) as parser:
        for before, block in source.numbered_blocks(_BLOCK_BYTES):
            if block.strip():
                parser.load([block], before)
                try:
                    names, select = _typed_columns(parser, encoder, "read_json", settings)
                    columns = list(parser.call("read_json", select, **settings).fetchnumpy().values())
                except duckdb.Error:
                    _blame_json(source, before, block)
                    raise
                lines = before + _record_lines(block.replace(b"\r\n", b"\n"), b"", len(columns[0]))
                yield encoder.examples(Block(names, columns, lines))


def _blame_json(source: Source, before: int, block: bytes) -> None:
    """DuckDB's own line numbers leave out blank lines."""
    for number, line in enumerate(block.splitlines(), before + 1):
        try:
            if line.strip() and not isinstance(json.loads(line), dict):
                raise ValueError("it is another kind of value")
        except ValueError as error:
            raise source.error(number, f"each line must be one JSON object: {getattr(error, 'msg', error)}") from None


def read_parquet(source: Source, options: Options) -> Iterator[Examples]:
    encoder, settings = Encoder(source, options, {}, unit="row"), dict[str, Any](hive_partitioning=False)
    with _parser(source) as parser:
        if source.is_plain_file:
            parser.pattern = glob.escape(os.path.abspath(source.name))
        else:
            parser.load(source.chunks(_BLOCK_BYTES))
        names, select = _typed_columns(parser, encoder, "read_parquet", settings)
        groups = parser.call("parquet_metadata", "DISTINCT row_group_id, row_group_num_rows", "ORDER BY 1").fetchall()
        ends, size, start = (
            np.cumsum([0, *(rows for _, rows in groups)]),
            max(_BLOCK_CELLS // len(names), 1),
            0,
        )
        while start < ends[-1]:  # whole row groups where they fit, since a part costs as much to read
            boundary = int(ends[np.searchsorted(ends, start + size, "right") - 1])
            stop = boundary if boundary > start else start + size
            where = f"WHERE file_row_number >= {start} AND file_row_number < {stop}"
            columns = list(parser.call("read_parquet", select, where, **settings).fetchnumpy().values())
            yield encoder.examples(Block(names, columns, np.arange(start, stop) + 1)).but(progress=stop / ends[-1])
            start = stop


def _typed_columns(parser: _Parser, encoder: Encoder, function: str, settings: dict[str, Any]) -> tuple[list[str], str]:
    """The names, and SQL that selects each column by its position, as numbers or as text."""
    described = [(name, str(kind)) for name, kind, *_ in parser.call(function, where="LIMIT 0", **settings).description]
    names = [name for name, _ in described]
    is_number = encoder.wanted_as_numbers(names, [bool(_NUMERIC.fullmatch(kind)) for _, kind in described])
    expressions = []
    for j, (name, kind) in enumerate(described):
        if re.search(r"\]$|^(STRUCT|MAP|BLOB)", kind) and not encoder.ignores(names, j):
            raise FileError(f"{parser.source.name}: the column {name!r} is nested; flatten it, or use --ignore")
        as_text = f"#{j + 1} ->> '$'" if kind == "JSON" else f"CAST(#{j + 1} AS VARCHAR)"
        expressions.append(
            f"#{j + 1}" if kind == "BOOLEAN" else f"CAST(#{j + 1} AS DOUBLE)" if is_number[j] else as_text
        )
    return names, ", ".join(f"{expression} AS c{j}" for j, expression in enumerate(expressions))
