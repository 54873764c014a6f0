"""From a path to batches, by the reader of its format."""

import importlib
from collections.abc import Generator
from contextlib import closing

from onlinelin.errors import FileError
from onlinelin.features import Hasher
from onlinelin.io.examples import Examples
from onlinelin.io.formats import recognise
from onlinelin.io.options import Options
from onlinelin.io.sources import Control, FilePath, open_source

# A reader is imported when it is needed, so that a text file does not wait for PyArrow.
_READERS = {
    "libsvm": ("onlinelin.io.text.libsvm", "read"),
    "vw": ("onlinelin.io.text.vw", "read"),
    "csv": ("onlinelin.io.encoder", "read_csv"),
    "parquet": ("onlinelin.io.encoder", "read_parquet"),
    "jsonl": ("onlinelin.io.encoder", "read_json_lines"),
    "conll": ("onlinelin.io.conll", "read_columns"),
    "conllu": ("onlinelin.io.conll", "read_universal"),
}


def read_batches(path: FilePath, options: Options, control: Control) -> Generator[Examples, None, None]:
    """Yield an input's batches, none of them empty."""
    is_empty = True
    with open_source(path, options.encoding, control) as source:
        module, function = _READERS[options.format or recognise(source)]
        read = getattr(importlib.import_module(module), function)
        with closing(read(source, options)) as batches:
            for examples in filter(len, batches):
                is_empty = False
                if options.hash_bits is not None:
                    examples = examples.but(X=Hasher(options.hash_bits).transform_many(examples.X))
                yield examples
    if is_empty:
        raise FileError(f"{source.name} has no examples")
