"""LIBSVM text: `label [qid:n] index:value ... [# comment]`. Index i is column i; the base is never guessed."""

import math
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np

from onlinelin.errors import Message, Option
from onlinelin.io.examples import Examples
from onlinelin.io.loops import call
from onlinelin.io.options import Options
from onlinelin.io.sources import Source
from onlinelin.io.text import scanning
from onlinelin.io.text.decimals import digits
from onlinelin.io.text.scanning import LINES, ROWS, UNSORTED, WIDTH, Block, Scan
from onlinelin.io.text.tokens import COLON, HASH, TEXT_END, byte, is_break, next_line, skip_blanks, token_end, word_at
from onlinelin.jit.compiler import integer, jitable
from onlinelin.limits import MAX_FEATURES

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NOT_A_PAIR, _TOO_LARGE = 1, 2
_CAUSES: scanning.Causes = {
    _NOT_A_PAIR: lambda token: f"{token} is not index:value, with a whole index from 0",
    _TOO_LARGE: lambda token: Message(
        f"the index in {token} is past the limit of {MAX_FEATURES - 1:,}; hash with ", Option("hash_bits")
    ),
}
_QUERY = int.from_bytes(b"qid:", "little")


@jitable
def _ends_row(code: int) -> bool:
    return is_break(code) or code == HASH


def _parse(data: Any, scan: Scan, limit: int) -> None:
    counts = scan.counts
    position = 0
    entries = 0
    width = 0
    unsorted = False
    while position < len(data) + TEXT_END:
        counts[LINES] += 1
        position = skip_blanks(data, position)
        if not _ends_row(byte(data, position)):
            place = scanning.label_place(scan, counts[ROWS])
            end = token_end(data, position, HASH)
            scan.numbers[place] = math.nan
            if token_end(data, position, COLON) >= end:
                scanning.put_number(data, position, end, scan, place)
                position = skip_blanks(data, end)
            if np.uint32(word_at(data, position)) == _QUERY:
                position = skip_blanks(data, token_end(data, position, HASH))
            previous = -1
            while not _ends_row(byte(data, position)):
                end = token_end(data, position, HASH)
                unsigned, colon = digits(data, position, np.uint64(0))
                index = integer(unsigned)
                is_pair = colon > position and byte(data, colon) == COLON
                if not is_pair or colon - position > 19 or not 0 <= index < limit:
                    scanning.put_fault(scan, _TOO_LARGE if is_pair else _NOT_A_PAIR, position)
                    return
                scan.indices[np.uintp(entries)] = index
                scanning.put_number(data, colon + 1, end, scan, entries)
                unsorted |= index <= previous
                width = max(width, index + 1)
                previous = index
                entries += 1
                position = skip_blanks(data, end)
            scanning.end_row(scan, entries)
        position = next_line(data, position)
    counts[WIDTH] = width
    counts[UNSORTED] = unsorted


def read(source: Source, options: Options) -> Generator[Examples, None, None]:
    index = np.int64 if options.will_be_hashed else np.int32
    limit = 2**63 - 1 if options.will_be_hashed else MAX_FEATURES

    def parse(block: Block) -> None:
        call(_parse, block.data, block.scan, limit, variant=index)

    with closing(scanning.scanned(source, parse, index, _CAUSES)) as blocks:
        for block, _ in blocks:
            X = _canonical_rows(block)
            y = block.labels() if options.labelled else None
            yield Examples(X, y, source.name, block.lines, progress=block.progress, mark=block.mark)


def _canonical_rows(block: Block) -> "csr_array":
    scan = block.scan
    X = block.matrix(scan.indices, max(int(scan.counts[WIDTH]), 1))
    if scan.counts[UNSORTED]:
        X.sort_indices()
        twice = np.setdiff1d(np.flatnonzero(X.indices[1:] == X.indices[:-1]) + 1, X.indptr)
        if len(twice):
            line = scan.lines[np.searchsorted(X.indptr, twice[0]) - 1]
            raise block.error(line, f"the index {X.indices[twice[0]]} appears twice")
    X.has_canonical_format = True
    return X
