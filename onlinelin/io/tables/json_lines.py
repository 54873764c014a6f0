"""JSON Lines, with keys and strings as they are written.

Arrow parses a block whose keys and types are those of its first lines. It is told the types, since it would guess
that some strings are times. Python's parser takes any other block, and names the line of a fault.
"""

import json
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.json

from onlinelin.io.ahead import in_parallel
from onlinelin.io.sources import NOT_UTF8, Lines, Source, count_lines
from onlinelin.io.tables.block import Block, from_numbers, from_texts, only_batch

_BLOCK_BYTES = 2**22
_BATCH_CELLS = 2**21
_SAMPLE_LINES = 100
_NESTED = pa.list_(pa.null())


class _Column(NamedTuple):
    """The values of one key that are not null, and their rows."""

    rows: list[int]
    values: list[object]


def blocks(source: Source) -> Generator[Block, None, None]:
    """Yield the rows. A key of mixed types is text, and one with a list or an object is marked nested, but empty."""

    def attempt(job: tuple[int, Lines]) -> tuple[int, Lines, Block | None]:
        return *job, _parsed_by_arrow(source, *job)

    with closing(in_parallel(attempt, source.numbered_blocks(_BLOCK_BYTES), source)) as attempts:
        for before, lines, block in attempts:
            if block:
                yield block
            else:
                yield from _parsed_by_python(source, before, lines)


def _parsed_by_arrow(source: Source, before: int, lines: Lines) -> Block | None:
    n_lines = count_lines(lines.text)
    if n_lines <= _SAMPLE_LINES:
        return None
    sample = b"\n".join(lines.text.split(b"\n", _SAMPLE_LINES)[:-1])
    columns = _columns([record for _, record in _objects(source, before, sample)])
    kinds = {key: _kind(column) for key, column in columns.items()}
    if not kinds or _NESTED in kinds.values() or n_lines * len(kinds) > _BATCH_CELLS:
        return None
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines.text) + 1)
    try:
        parsing = pyarrow.json.ParseOptions(explicit_schema=pa.schema(kinds), unexpected_field_behavior="error")
        batch = only_batch(pyarrow.json.read_json(pa.py_buffer(lines.text), reading, parsing))
        batch.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    if batch.num_rows != n_lines:
        return None
    return Block(batch, True, before + np.arange(1, n_lines + 1), lines.mark, lines.progress)


def _parsed_by_python(source: Source, before: int, lines: Lines) -> Iterator[Block]:
    """Yield a block in parts, so that rows with many different keys never make a huge table."""
    objects = list(_objects(source, before, lines.text))
    start = 0
    keys: set[str] = set()
    for end, (_, record) in enumerate(objects, 1):
        keys.update(record)
        if end == len(objects) or (end - start) * len(keys) >= _BATCH_CELLS:
            part = objects[start:end]
            numbers = np.array([line for line, _ in part])
            yield Block(_batch(source, part), True, numbers, lines.mark, lines.progress)
            start = end
            keys = set()


def _objects(source: Source, before: int, text: bytes) -> Iterator[tuple[int, dict[str, object]]]:
    for number, line in enumerate(text.splitlines(), before + 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line.decode())
        except UnicodeDecodeError:
            raise source.error(number, NOT_UTF8) from None
        except (ValueError, RecursionError) as error:
            raise source.error(number, f"each line must be one JSON object: {getattr(error, 'msg', error)}") from None
        if not isinstance(record, dict):
            raise source.error(number, "each line must be one JSON object: it is another kind of value")
        yield number, record


def _columns(records: list[dict[str, object]]) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for row, record in enumerate(records):
        for key, value in record.items():
            if key not in columns:
                columns[key] = _Column([], [])
            if value is not None:
                columns[key].rows.append(row)
                columns[key].values.append(value)
    return columns


def _kind(column: _Column) -> pa.DataType:
    types = set(map(type, column.values))
    if not types:
        return pa.null()
    if types & {list, dict}:
        return _NESTED
    if types == {bool}:
        return pa.bool_()
    if types <= {int, float} and all(isinstance(value, float) or abs(value) < 2**63 for value in column.values):  # type: ignore[arg-type]
        return pa.float64() if float in types else pa.int64()
    return pa.string()


def _batch(source: Source, objects: list[tuple[int, dict[str, object]]]) -> pa.RecordBatch:
    columns = _columns([record for _, record in objects])
    try:
        arrays = [_array(column, len(objects)) for column in columns.values()]
        return pa.RecordBatch.from_arrays(arrays, names=list(columns))
    except UnicodeEncodeError as error:
        line = next(line for line, record in objects if error.object in (*record, *record.values()))
        raise source.error(line, f"{error.object!r:.60} has half of a surrogate pair") from None


def _array(column: _Column, n: int) -> pa.Array:
    kind = _kind(column)
    if kind in (pa.null(), _NESTED):
        return pa.nulls(n, kind)
    if kind in (pa.int64(), pa.float64()):
        return from_numbers(n, column.rows, column.values, np.int64 if kind == pa.int64() else np.float64)
    if kind == pa.bool_():
        return from_numbers(n, column.rows, column.values, np.uint8).cast(kind)
    return from_texts(
        n, column.rows, [value if isinstance(value, str) else json.dumps(value) for value in column.values]
    )
