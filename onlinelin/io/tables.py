"""CSV, JSON Lines and Parquet, parsed by DuckDB a block at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from typing import Any

import duckdb
import numpy as np

from onlinelin.errors import FileError
from onlinelin.io.ahead import two_at_a_time
from onlinelin.io.cells import Block
from onlinelin.io.database import Database, Query
from onlinelin.io.encoder import Encoder
from onlinelin.io.examples import Examples
from onlinelin.io.layout import Layout
from onlinelin.io.options import Options
from onlinelin.io.sources import Source, count_byte
from onlinelin.limits import MAX_LINE_BYTES

_BLOCK_BYTES = 2**22
_READ_CELLS, _BATCH_CELLS = 2**22, 2**19
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*")


def read_csv(source: Source, options: Options) -> Iterator[Examples]:
    blocks = _without_title(source, options.skip or 0)
    if (first := next(blocks, None)) is None:
        return
    with Database(source) as database:
        with database.query([first[1]], first[0]) as query:
            dialect, has_header, is_number = _sniff(query, first[1], options)
            quote, words = dialect["quote"].encode(), [False] * len(is_number)
            fixed = dialect | {"auto_detect": False, "max_line_size": MAX_LINE_BYTES, "buffer_size": MAX_LINE_BYTES}
            titles = has_header and _fetch_csv(query, words, **fixed, header=False, nullstr=[""], where="LIMIT 1")
        names = [np.ma.filled(cell, "")[0].strip() for cell in titles] if titles else None
        layout = Layout(source, options, {"separator": dialect["delim"], "quote": dialect["quote"] or "none"})
        encoder, is_number = Encoder(source, options, layout), layout.wanted_as_numbers(names, is_number)

        def parse(before: int, block: bytes) -> Block:
            header = has_header and before == first[0]
            settings = fixed | {"header": header, "nullstr": ["", *options.missing]}
            with database.query([block], before) as query:
                try:
                    columns = _fetch_csv(query, is_number, **settings)
                except duckdb.ConversionException:  # the encoder can say what is wrong with the text
                    columns = _fetch_csv(query, words, **settings)
            return Block(names, columns, before + _record_lines(block, quote, len(columns[0]) + header)[header:])

        with closing(two_at_a_time(parse, _whole_records(chain([first], blocks), quote), source)) as parsed:
            yield from map(encoder.examples, parsed)


def _fetch_csv(query: Query, is_number: list[bool], **settings: Any) -> list[Any]:
    kinds = {f"c{j}": "DOUBLE" if flag else "VARCHAR" for j, flag in enumerate(is_number)}
    return query.columns("read_csv", columns=kinds, **settings)


def _without_title(source: Source, skip: int) -> Iterator[tuple[int, bytes]]:
    """The blocks after `skip` lines and any blank ones, with line breaks and blank lines as DuckDB needs."""
    has_begun = False
    for before, block in source.numbered_blocks(_BLOCK_BYTES):
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
        if b" " in block and b" \n" in block:
            block = re.sub(rb"(?m)^ +$", b"", block)
        while block and not has_begun and (before < skip or not block[: block.index(b"\n")].strip()):
            before, block = before + 1, block[block.index(b"\n") + 1 :]
        if has_begun := has_begun or bool(block):
            yield before, block


def _sniff(query: Query, sample: bytes, options: Options) -> tuple[dict[str, Any], bool, list[bool]]:
    """DuckDB's reading of the dialect, of whether there is a header, and of which columns are numbers."""
    schema, source = options.schema or {}, query.source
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
        found = query.call("sniff_csv", fields, **settings).fetchone()
    except duckdb.InvalidInputException:
        found = None
    if found is None or len(found[-1]) == 1:  # a ragged line hides the dialect; reading will name that line
        try:
            found = query.call("sniff_csv", fields, **settings, ignore_errors=True).fetchone()
        except duckdb.InvalidInputException:
            raise FileError(
                f"{source.name} cannot be read as a table; name its --format, --encoding or --separator"
            ) from None
    separator, quote, escape = ("" if value == "(empty)" else value for value in found[:3])
    skipped, has_header, columns = found[3:]
    if skipped:
        raise source.error(
            query.lines_before + 1,
            f"the table seems to start lower down, where the number of columns changes; "
            f"to pass over what is above, use --skip {query.lines_before + int(skipped)}",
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
        end, is_open = len(block), bool(quote and quote in block and count_byte(block, quote) % 2)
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
    if count_byte(block, b"\n") == n_records:
        return np.arange(1, n_records + 1)
    data = np.frombuffer(block, np.uint8)
    starts = np.append(0, np.flatnonzero(data == 10)[:-1] + 1)
    is_record = data[starts] != 10
    if quote and is_record.sum() != n_records:
        is_record &= np.searchsorted(np.flatnonzero(data == quote[0]), starts) % 2 == 0
    return np.resize(np.flatnonzero(is_record) + 1, n_records)


def read_json_lines(source: Source, options: Options) -> Iterator[Examples]:
    layout = Layout(source, options, {}, columns_vary=True)
    encoder = Encoder(source, options, layout)
    settings: dict[str, Any] = {
        "format": "newline_delimited",
        "records": "true",
        "sample_size": -1,
        "maximum_object_size": MAX_LINE_BYTES,
    }
    settings |= {"map_inference_threshold": -1, "field_appearance_threshold": 0}
    with Database(source) as database:
        for before, block in source.numbered_blocks(_BLOCK_BYTES):
            if block.strip():
                with database.query([block], before) as query:
                    try:
                        names, select = _typed_columns(query, layout, "read_json", settings)
                        columns = query.columns("read_json", select, **settings)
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
    layout = Layout(source, options, {}, unit="row")
    encoder, settings = Encoder(source, options, layout), dict[str, Any](hive_partitioning=False)
    with (
        Database(source) as database,
        database.query(None if source.is_plain_file else source.chunks(_BLOCK_BYTES)) as whole,
    ):
        names, select = _typed_columns(whole, layout, "read_parquet", settings)
        groups = whole.call("parquet_metadata", "DISTINCT row_group_id, row_group_num_rows", "ORDER BY 1").fetchall()
        ends = np.cumsum([0, *(rows for _, rows in groups)])

        def parse(start: int, stop: int) -> Block:
            where = f"WHERE file_row_number >= {start} AND file_row_number < {stop}"
            with database.query_of(whole.path) as query:
                return Block(
                    names, query.columns("read_parquet", select, where, **settings), np.arange(start, stop) + 1
                )

        with closing(two_at_a_time(parse, _row_ranges(ends, max(_READ_CELLS // len(names), 1)), source)) as parsed:
            for block in (part for read in parsed for part in read.parts(max(_BATCH_CELLS // len(names), 1000))):
                yield encoder.examples(block).but(progress=block.lines[-1] / ends[-1])


def _row_ranges(ends: Any, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of up to `size` rows: whole row groups where they fit, since a part costs as much to read."""
    start = 0
    while start < ends[-1]:
        boundary = int(ends[np.searchsorted(ends, start + size, "right") - 1])
        stop = boundary if boundary > start else start + size
        yield start, stop
        start = stop


def _typed_columns(query: Query, layout: Layout, function: str, settings: dict[str, Any]) -> tuple[list[str], str]:
    """The names, and SQL that selects each column by its position, as numbers or as text."""
    described = [(name, str(kind)) for name, kind, *_ in query.call(function, where="LIMIT 0", **settings).description]
    names = [name for name, _ in described]
    is_number = layout.wanted_as_numbers(names, [bool(_NUMERIC.fullmatch(kind)) for _, kind in described])
    expressions = []
    for j, (name, kind) in enumerate(described):
        if re.search(r"\]$|^(STRUCT|MAP|BLOB)", kind) and not layout.ignores(names, j):
            raise FileError(f"{query.source.name}: the column {name!r} is nested; flatten it, or use --ignore")
        as_text = f"#{j + 1} ->> '$'" if kind == "JSON" else f"CAST(#{j + 1} AS VARCHAR)"
        expressions.append(
            f"#{j + 1}" if kind == "BOOLEAN" else f"CAST(#{j + 1} AS DOUBLE)" if is_number[j] else as_text
        )
    return names, ", ".join(f"{expression} AS c{j}" for j, expression in enumerate(expressions))
