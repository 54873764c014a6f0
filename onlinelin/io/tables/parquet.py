"""Parquet, a batch at a time."""

import zlib
from collections.abc import Generator

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from onlinelin.errors import FileError
from onlinelin.io.sources import Source
from onlinelin.io.tables.block import Block, is_nested, is_numeric, to_codes, to_floats

_BATCH_CELLS = 2**19
_FEWEST_ROWS = 256
_BUFFER_BYTES = 2**16


def blocks(source: Source) -> Generator[Block, None, None]:
    """Yield the rows, with the types that the file declares. Pages are read as they are needed, not whole groups."""
    before = 0
    try:
        file = parquet.ParquetFile(source.seekable_file(), pre_buffer=False, buffer_size=_BUFFER_BYTES)
        size = max(_BATCH_CELLS // max(file.metadata.num_columns, 1), _FEWEST_ROWS)
        for batch in file.iter_batches(size, use_threads=False):
            mark = None
            if source.checksum:
                mark = source.checksum.add([_lane(column) for column in batch.columns])
            lines = before + np.arange(1, batch.num_rows + 1)
            before += batch.num_rows
            yield Block(batch, True, lines, mark, before / file.metadata.num_rows)
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"{source.name} cannot be read: {error}") from None


def _lane(column: pa.Array) -> np.ndarray:
    """Return a number for each cell, for the checksum. The file's own bytes all change when a row is added."""
    if is_numeric(column.type):
        return to_floats(column)
    if is_nested(column.type):
        return np.zeros(len(column), np.uint32)
    texts, codes = to_codes(column)
    return np.array([zlib.crc32(text.encode()) for text in texts], np.uint32)[codes]
