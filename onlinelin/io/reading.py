"""From a path or a data frame to batches, by the reader of its format."""

import importlib
import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from onlinelin.errors import FileError, InputError, Option, require
from onlinelin.features import Hasher, Table
from onlinelin.io.examples import Examples, no_rows
from onlinelin.io.formats import recognise
from onlinelin.io.options import Options
from onlinelin.io.sources import Control, Data, is_path, name_of, open_source
from onlinelin.io.tables.block import Block, join_blocks
from onlinelin.io.tables.expectation import Expectation
from onlinelin.model.call import Call

if TYPE_CHECKING:
    from onlinelin.io.survey.layout import Layout

OPENING_ROWS = 10_000
"""The rows from which a table's columns are judged, and a run is planned; or fewer, if they are very wide."""
_OPENING_VALUES = 2**21

Parsed = Examples | Block
"""What a reader yields. A table's blocks become examples through an `Interpreter`."""

# A reader is imported when it is needed, so that a text file does not wait for PyArrow.
_READERS = {
    "libsvm": ("onlinelin.io.text.libsvm", "read"),
    "vw": ("onlinelin.io.text.vw", "read"),
    "csv": ("onlinelin.io.tables.delimited", "read"),
    "arff": ("onlinelin.io.tables.arff", "read"),
    "parquet": ("onlinelin.io.tables.typed", "read_parquet"),
    "jsonl": ("onlinelin.io.tables.json_lines", "read"),
    "conll": ("onlinelin.io.conll", "read_columns"),
    "conllu": ("onlinelin.io.conll", "read_universal"),
}


def parse(data: Data, options: Options, control: Control) -> Generator[Parsed, None, None]:
    """Yield what an input's reader gives, none of it for no rows."""
    if not is_path(data):
        from onlinelin.io.tables.typed import read_memory

        yield from read_memory(data, control.checksum)
        return
    with open_source(data, options.encoding, control) as source:
        takes_lines = Expectation.of(options).takes_lines
        format = options.format or recognise(source, may_be_lines=takes_lines, may_be_dirty=options.skip_bad)
        module, function = _READERS[format]
        if not module.startswith("onlinelin.io.tables"):
            needs_table = f" names a table's column, and {source.name} is in the {format} format"
            require(options.weight is None, Option("weight"), needs_table)
            require(not options.keep, Option("keep"), needs_table)
        with closing(getattr(importlib.import_module(module), function)(source, options)) as parts:
            yield from (part for part in parts if part.n_met)


def is_opening(n_rows: int, n_values: int) -> bool:
    """Return whether this much of an input is enough to judge it by."""
    return n_rows >= OPENING_ROWS or n_values >= _OPENING_VALUES


def no_examples(data: Data) -> FileError:
    return FileError(f"{name_of(data)} has no examples")


class Interpreter:
    """Turns all that a reader yields into examples, as its first part shows that they should be.

    Args:
        opening: The first of what the reader has yielded.
        options: How the input is read.
        is_final: If not, the reader goes on giving each cell as it is written, so that all can be judged again.
    """

    def __init__(self, opening: Sequence[Parsed], options: Options, *, is_final: bool = True) -> None:
        self.layout: Layout | None = None
        self.is_final = is_final
        self._hasher = None if options.hash_bits is None else Hasher(options.hash_bits)
        self._encoder: Table | None = None
        self._options = options
        if blocks := [part for part in opening if isinstance(part, Block) and len(part)]:
            self._survey(blocks)

    def _survey(self, blocks: list[Block]) -> None:
        from onlinelin.io.survey.surveying import survey

        options = self._options
        self.layout = survey(join_blocks(blocks, OPENING_ROWS), options)
        if not options.keeps_cells:
            self._encoder = self.layout.schema["table"] = _encoder(self.layout.schema["table"], options)

    def examples(self, parsed: Parsed) -> Examples:
        examples: Any = parsed
        if isinstance(parsed, Block):
            if not len(parsed):
                return no_rows(parsed.origin.name, parsed.skipped, parsed.mark)
            if self.layout is None:  # all before it were bad
                self._survey([parsed])
            assert self.layout
            if self.is_final:
                parsed.origin.number_columns = self.layout.number_columns
            examples = self.layout.examples(parsed)
        if examples.unlabelled:
            examples = examples.but(unlabelled=self.examples(examples.unlabelled))
        if self._encoder and len(examples):
            examples = self._encoded(self._encoder, examples)
        return examples.but(X=self._hasher.transform_many(examples.X)) if self._hasher and len(examples) else examples

    def _encoded(self, table: Table, examples: Examples) -> Examples:
        """Return a table's rows as features. They keep their cells, unless those are the same numbers again."""
        cells: Any = examples.X
        try:
            rows = table._encoder.named_rows(cells, Call(is_learning=True))
        except InputError as error:
            if not self._options.skip_bad:
                raise examples.locate(error) from None
            good = examples.sifted(lambda part: table.transform_many(part.X))
            if len(good) == len(examples):
                raise examples.locate(error) from None
            return self._encoded(table, good) if len(good) else good
        is_same = isinstance(rows.matrix, np.ndarray) and rows.shape == cells.shape
        return examples.but(X=rows if is_same else replace(rows, cells=cells))


def _encoder(table: Table, options: Options) -> Table:
    """Return a table of the reader's own. Text that was asked for is handed on whole, for a bag of words."""
    encoder = table.fresh(words=False) if options.text and table.text else table.fresh()
    encoder._adopt(table)
    encoder._encoder.vocabulary.is_held = not options.will_be_hashed
    return encoder


def read_batches(data: Data, options: Options, control: Control) -> Generator[Examples, None, None]:
    """Yield an input's batches, none of them for no rows. A live pipe's table is judged by its first block."""
    is_empty = True
    with closing(parse(data, options, control)) as parts:
        opening, error = _opening(parts, may_wait=control.patience == math.inf)
        interpreter = Interpreter(opening, options)
        for part in chain((opening.pop(0) for _ in range(len(opening))), parts):
            if (examples := interpreter.examples(part)).n_met:
                is_empty = False
                yield examples
    if error or is_empty:
        raise error or no_examples(data)


def _opening(parts: Generator[Parsed, None, None], *, may_wait: bool) -> tuple[list[Parsed], FileError | None]:
    """Return the first parts, and the fault that ended them if one did."""
    opening: list[Parsed] = []
    try:
        for part in parts:
            opening.append(part)
            is_enough = is_opening(sum(own.n_met for own in opening), sum(own.n_values for own in opening))
            if not isinstance(part, Block) or is_enough or (part.progress is None and not may_wait):
                break
    except FileError as error:
        return opening, error
    return opening, None
