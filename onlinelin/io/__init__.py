"""Read LIBSVM, Vowpal Wabbit, CSV, ARFF, Parquet, JSON Lines and CoNLL files.

A file may be plain, .gz, .bz2, .xz or .zip, and "-" is standard input. The options of each function are the fields
of `Reading` and `Options`. A fault is a `FileError` that names the file and line.
"""

import math
from collections.abc import Iterator
from typing import Any

from onlinelin.errors import FileError
from onlinelin.io.examples import Examples, Labels, Rows, concatenate
from onlinelin.io.options import Options, Reading
from onlinelin.io.reading import read_batches
from onlinelin.io.sources import Control, FilePath

__all__ = ["Examples", "Options", "Reading", "batches", "concatenate", "read", "stream"]

_PATIENCE = 0.2  # seconds for which a pipe's first rows are gathered, if its columns' kinds are to be told from them


def read(path: FilePath, **options: Any) -> tuple[Rows, Labels]:
    """Return the whole file, as (X, y).

    X is a CSR array for LIBSVM, in which index i is column i; a list of sentences for CoNLL; and otherwise
    `NamedRows`. A file with importance weights is refused, since they would be lost: use `batches`.
    """
    return _pair(concatenate(list(read_batches(path, Options(**options), Control(patience=math.inf)))))


def stream(path: FilePath, **options: Any) -> Iterator[tuple[Rows, Labels]]:
    """Yield the file as (X, y) batches, in constant memory. From a pipe, a batch is what has arrived."""
    return map(_pair, batches(path, **options))


def batches(path: FilePath, **options: Any) -> Iterator[Examples]:
    """Yield the file as `Examples`, which also have importance weights, tags and line numbers."""
    settings = Options(**options)
    return read_batches(path, settings, Control(patience=0.0 if settings.schema else _PATIENCE))


def _pair(examples: Examples) -> tuple[Rows, Labels]:
    if (place := examples.first_weighted()) is not None:
        raise FileError(f"{place}: this row has an importance weight, which (X, y) would lose; use io.batches")
    if examples.n_met > len(examples):
        raise FileError(f"{examples.source} has bad or unlabelled rows, which (X, y) would hide; use io.batches")
    return examples.X, examples.y
