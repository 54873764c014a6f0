"""JSON Lines, with keys and strings as they are written.

Arrow parses a block whose keys and types are those of its first lines. It is told the types, since it would guess
that some strings are times. Python's parser takes any other block, and names the line of a fault.
"""

import json
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from onlinelin.data import arrow
from onlinelin.data.cells import Frame, Records
from onlinelin.errors import FileError
from onlinelin.io.ahead import in_parallel
from onlinelin.io.faults import Faults
from onlinelin.io.options import Options
from onlinelin.io.sources import NOT_UTF8, Lines, Source, count_lines
from onlinelin.io.tables.block import Block, Origin

_BLOCK_BYTES = 2**22
_MOST_ARROW_CELLS = 2**21
_DICT_ENTRIES = 2**16
_SAMPLE_LINES = 100
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_NOT_DATA = re.compile(rb"\s*(//.*|```\w*\s*)?")


def read(source: Source, options: Options) -> Generator[Block, None, None]:
    def attempt(job: tuple[int, Lines]) -> tuple[int, Lines, Frame | None]:
        if options.keep:  # Arrow would turn whole numbers among fractions into floats
            return *job, None
        return *job, _parsed_by_arrow(source, *job)

    origin = Origin(source.name, keys_vary=True)
    with closing(in_parallel(attempt, source.numbered_blocks(_BLOCK_BYTES), source)) as attempts:
        for before, lines, frame in attempts:
            if origin.header is None:
                objects = _objects(source, before, lines.text, Faults(options.skip_bad))
                origin.header = next((list(record) for _, record in objects), None)
            if frame:
                yield Block(frame, origin, before + np.arange(1, frame.n + 1), lines.mark, lines.progress)
            else:
                faults = Faults(options.skip_bad)
                for records, numbers in _parsed_by_python(source, before, lines, faults):
                    yield Block(records, origin, numbers, lines.mark, lines.progress, faults.take())


def _parsed_by_arrow(source: Source, before: int, lines: Lines) -> Frame | None:
    n_lines = count_lines(lines.text)
    if n_lines <= _SAMPLE_LINES:
        return None
    sample = b"\n".join(lines.text.split(b"\n", _SAMPLE_LINES)[:-1])
    try:
        records = Records([record for _, record in _objects(source, before, sample, Faults(skips=False))])
    except FileError:
        return None
    kinds = {key: _kind(values) for key, values in records.by_name().items()}
    is_full = 2 * sum(map(len, records)) > len(kinds) * len(records)
    if None in kinds.values() or not is_full or n_lines * len(kinds) > _MOST_ARROW_CELLS:
        return None
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines.text) + 1)
    try:
        parsing = pyarrow.json.ParseOptions(explicit_schema=pa.schema(kinds), unexpected_field_behavior="error")
        table = pyarrow.json.read_json(pa.py_buffer(lines.text), reading, parsing)
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    if table.num_rows != n_lines:
        return None
    return Frame(table.column_names, list(map(arrow.whole, table.columns)), n_lines, is_complete=False)


def _kind(values: Iterable[Any]) -> pa.DataType | None:
    """Return the one Arrow type that holds these values, if there is one."""
    types = set(map(type, values)) - {type(None)}
    if types == {int, float}:
        return pa.float64()
    if not types:
        return pa.null()
    return _TYPES.get(types.pop()) if len(types) == 1 else None


def _parsed_by_python(
    source: Source, before: int, lines: Lines, faults: Faults
) -> Iterator[tuple[Records, np.ndarray]]:
    """Yield a block in parts, since dicts take far more memory than their text. The last may be empty."""
    rows: list[dict[Any, Any]] = []
    numbers = []
    n_entries = 0
    for number, record in _objects(source, before, lines.text, faults):
        rows.append(record)
        numbers.append(number)
        n_entries += len(record) + 1
        if n_entries >= _DICT_ENTRIES:
            yield Records(rows), np.array(numbers)
            rows = []
            numbers = []
            n_entries = 0
    yield Records(rows), np.array(numbers, np.int64)


def _objects(source: Source, before: int, text: bytes, faults: Faults) -> Iterator[tuple[int, dict[Any, Any]]]:
    for number, line in enumerate(text.splitlines(), before + 1):
        if not line.startswith(b"{") and _NOT_DATA.fullmatch(line):
            continue
        try:
            record = json.loads(line.decode())
        except UnicodeDecodeError:
            faults.add(number, source.error(number, NOT_UTF8))
            continue
        except (ValueError, RecursionError) as error:
            record = error
        if not isinstance(record, dict):
            cause = getattr(record, "msg", record) if isinstance(record, Exception) else "it is another kind of value"
            cause = str(cause).removesuffix(" at").removesuffix(" starting")
            if line.lstrip().startswith(b"["):
                cause = "this is an array, which jq -c '.[]' turns into lines"
            faults.add(number, source.error(number, f"each line must be one JSON object: {cause}"))
            continue
        yield number, record
