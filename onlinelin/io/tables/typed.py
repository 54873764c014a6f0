"""Tables whose columns have types of their own: Parquet files and data frames."""

import json
import pickle
import tempfile
import zlib
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from onlinelin.data import arrow
from onlinelin.data.cells import Column, Frame, Packed, RawRows, Records, distinct_of
from onlinelin.data.frames import as_frame
from onlinelin.data.vocabulary import plain_name
from onlinelin.errors import FileError
from onlinelin.features.table.lookup import hash_texts
from onlinelin.io.checksum import Checksum
from onlinelin.io.options import Options
from onlinelin.io.sources import IN_MEMORY, Source
from onlinelin.io.tables.block import WIDE, Block, Origin

_BATCH_CELLS = 2**19
_FEWEST_ROWS = 64
_BUFFER_BYTES = 2**16
_MOST_BYTES = 2**23
_STRIP = 250  # columns


def read_parquet(source: Source, options: Options) -> Generator[Block, None, None]:
    """Yield the rows. Pages are read as they are needed, not whole groups."""
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(source.seekable_file(), pre_buffer=False, buffer_size=_BUFFER_BYTES)
        facts = file.metadata
        n_bytes = sum(facts.row_group(number).total_byte_size for number in range(facts.num_row_groups))
        size = min(_rows_at_once(facts.num_columns), _MOST_BYTES * facts.num_rows // max(n_bytes, 1) + 1)
        origin = _parquet_origin(source.name, file.schema_arrow)
        names = file.schema_arrow.names
        if facts.num_columns == len(set(names)) > WIDE:
            parts = _in_strips(file, names, size)
        else:
            parts = map(_frame, file.iter_batches(size, use_threads=False))
        yield from _blocks(parts, origin, 1, facts.num_rows, source.checksum)
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"{source.name} cannot be read: {error}") from None


def read_memory(data: Any, checksum: Checksum | None) -> Generator[Block, None, None]:
    """Yield the rows of a data frame or of a list of dicts, which count from 0."""
    cells: RawRows
    if isinstance(data, list):
        if strange := [row for row, record in enumerate(data) if not isinstance(record, Mapping)]:
            raise FileError(f"{IN_MEMORY}, row {strange[0]}: it is a {type(data[strange[0]]).__name__}, not a dict")
        cells = Records([{plain_name(key): value for key, value in record.items()} for record in data])
        origin = Origin(IN_MEMORY, list(cells.rows[0]) if data else [], keys_vary=True, unit="row")
    else:
        frame = as_frame(data)
        cells = Frame(range(len(frame.names)), frame.arrays, frame.n)
        origin = Origin(IN_MEMORY, frame.names, unit="row")
    size = _rows_at_once(cells.shape[1])
    parts = (cells[start : start + size] for start in range(0, len(cells), size))
    yield from _blocks(parts, origin, 0, len(cells), checksum)


def _frame(batch: pa.RecordBatch) -> Frame:
    return Frame(range(batch.num_columns), list(map(arrow.whole, batch.columns)), len(batch))


def _in_strips(file: Any, names: list[str], size: int) -> Iterator[Frame]:
    """Yield a wide file's rows. Each group is read a strip of columns at a time, into a file with no name."""
    for group in range(file.num_row_groups):
        with tempfile.TemporaryFile() as spool:
            places: dict[int, list[int]] = {}
            for first in range(0, len(names), _STRIP):
                strip = names[first : first + _STRIP]
                for number, batch in enumerate(file.iter_batches(size, [group], strip, use_threads=False)):
                    places.setdefault(number, []).append(spool.tell())
                    pickle.dump(_packed(batch, first), spool, pickle.HIGHEST_PROTOCOL)
            for starts in places.values():
                tiles = [pickle.load(spool) for _ in map(spool.seek, starts)]
                matrix = np.concatenate([matrix for matrix, _ in tiles]).T
                others = {position: column for _, own in tiles for position, column in own.items()}
                yield Frame(range(len(names)), Packed(matrix, others), len(matrix))


def _packed(batch: pa.RecordBatch, first: int) -> tuple[np.ndarray, dict[int, Column]]:
    """Return the columns that floats hold exactly, as the rows of a matrix; and the rest, by position."""
    numbers = []
    others = {}
    for position, column in enumerate(batch.columns, first):
        floats = arrow.to_floats(column) if arrow.is_numeric(column.type) else None
        if floats is None or (pa.types.is_integer(column.type) and (np.abs(floats) >= 2**53).any()):
            others[position] = arrow.whole(column)
        else:
            numbers.append(floats)
    return np.reshape(numbers, (len(numbers), len(batch))), others


def _rows_at_once(width: int) -> int:
    return max(_BATCH_CELLS // max(width, 1), _FEWEST_ROWS)


def _blocks(
    parts: Iterable[RawRows], origin: Origin, first: int, n_rows: int, checksum: Checksum | None
) -> Generator[Block, None, None]:
    n_read = 0
    for cells in parts:
        mark = None
        if checksum:
            mark = checksum.add(list(map(_lane, cells.arrays if isinstance(cells, Frame) else [cells.rows])))
        lines = first + n_read + np.arange(len(cells))
        n_read += len(cells)
        yield Block(cells, origin, lines, mark, n_read / n_rows)


def _parquet_origin(name: str, schema: pa.Schema) -> Origin:
    """Only pandas' own record says which columns are its index, and which whole numbers are categories."""
    try:
        pandas = json.loads((schema.metadata or {}).get(b"pandas", b"{}"))
        index = [column for column in pandas.get("index_columns", ()) if isinstance(column, str)]
        coded = [own["field_name"] for own in pandas.get("columns", ()) if own["pandas_type"] == "categorical"]
    except (ValueError, LookupError, TypeError, AttributeError):
        index = coded = []
    names = schema.names
    return Origin(
        name,
        names,
        unit="row",
        categorical=[j for j, own in enumerate(names) if own in coded and arrow.is_numeric(schema.field(j).type)],
        index=[j for j, own in enumerate(names) if own in index],
    )


def _lane(column: Column) -> np.ndarray:
    """Return a number for each cell, for the checksum. A file's own bytes all change when a row is added."""
    if isinstance(column, np.ndarray):
        return np.ascontiguousarray(column, np.float64)
    if not isinstance(column, list):
        if arrow.is_numeric(column.type):
            return arrow.to_floats(column)
        if arrow.is_moment(column.type):
            return arrow.to_hours(column)
        if arrow.is_text(column.type):
            return hash_texts(*arrow.to_bytes(column))
        if arrow.is_nested(column.type):
            return np.zeros(len(column), np.uint32)
    values, codes = distinct_of(column)
    return np.array([zlib.crc32(ascii(value).encode()) for value in values], np.uint32)[codes]
