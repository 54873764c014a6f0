"""Read LIBSVM, Vowpal Wabbit, CSV, Parquet, JSON Lines and CoNLL files.

A file may be plain, .gz, .bz2 or .zip, and "-" is standard input. The options of each function are the fields
of `Options`. A fault is a `FileError` that names the file and line.
"""

import importlib
import os
from collections.abc import Iterator
from typing import Any

from onlinelin.errors import FileError
from onlinelin.io.examples import Examples, concatenate
from onlinelin.io.formats import READERS, recognise
from onlinelin.io.options import Options
from onlinelin.io.sources import open_source

__all__ = ["Examples", "Options", "batches", "concatenate", "read", "stream"]


def read(path: str | os.PathLike[str], **options: Any) -> tuple[Any, Any]:
    """The whole file, as (X, y).

    X is a CSR array for LIBSVM, in which index i is column i; a list of sentences for CoNLL; and otherwise
    `NamedRows`. A file with importance weights is refused, since they would be lost: use `batches`.
    """
    return _pair(concatenate(list(batches(path, **options))))


def stream(path: str | os.PathLike[str], **options: Any) -> Iterator[tuple[Any, Any]]:
    """The file as (X, y) batches, in constant memory."""
    return map(_pair, batches(path, **options))


def batches(path: str | os.PathLike[str], **options: Any) -> Iterator[Examples]:
    """The file as `Examples`, which also have importance weights, tags and line numbers."""
    settings, is_empty = Options(**options), True
    with open_source(path, settings.encoding) as source:
        module, function = READERS[settings.format or recognise(source)]
        for examples in getattr(importlib.import_module(f"{__name__}.{module}"), function)(source, settings):
            if len(examples):
                is_empty = False
                yield examples if settings.hash_bits is None else _hashed(examples, settings.hash_bits)
    if is_empty:
        raise FileError(f"{source.name} has no examples")


def _hashed(examples: Examples, bits: int) -> Examples:
    from onlinelin.features import Hasher

    return examples.but(X=Hasher(bits).transform_many(examples.X))


def _pair(examples: Examples) -> tuple[Any, Any]:
    if examples.weight is not None:
        place = examples.place(int((examples.weight != 1).argmax()))
        raise FileError(f"{place}: this row has an importance weight, which (X, y) would lose; use io.batches")
    return examples.X, examples.y
