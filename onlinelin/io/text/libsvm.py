"""LIBSVM text: `label [qid:n] index:value ... [# comment]`. Index i is column i; the base is never guessed."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from onlinelin.io.examples import Examples
from onlinelin.io.options import Options
from onlinelin.io.sources import Source
from onlinelin.io.text import scanning
from onlinelin.io.text.decimals import digits
from onlinelin.io.text.scanning import FAULT, FAULT_START, LINES, ROWS, UNSORTED, WIDTH, Block, Scan
from onlinelin.io.text.tokens import COLON, HASH, TEXT_END, byte, is_break, next_line, skip_blanks, token_end, word_at
from onlinelin.jit.compiler import integer, jitable
from onlinelin.limits import MAX_FEATURES

_NOT_A_PAIR, _TOO_LARGE = 1, 2
_CAUSES = {
    _NOT_A_PAIR: "{} is not index:value, with a whole index from 0",
    _TOO_LARGE: f"the index in {{}} is past the limit of {MAX_FEATURES - 1:,}; hash with --hash-bits",
}
_QUERY = int.from_bytes(b"qid:", "little")


@jitable
def _ends_row(code: int) -> bool:
    return is_break(code) or code == HASH


def _parse(data: Any, scan: Scan, limit: int) -> None:
    position = entries = 0
    counts, width, unsorted = scan.counts, 0, False
    while position < len(data) + TEXT_END:
        counts[LINES] += 1
        position = skip_blanks(data, position)
        if not _ends_row(byte(data, position)):
            place, end = scanning.label_place(scan, counts[ROWS]), token_end(data, position, HASH)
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
                    counts[FAULT], counts[FAULT_START] = _TOO_LARGE if is_pair else _NOT_A_PAIR, position
                    return
                scan.indices[np.uintp(entries)] = index
                scanning.put_number(data, colon + 1, end, scan, entries)
                unsorted |= index <= previous
                width, previous, entries = max(width, index + 1), index, entries + 1
                position = skip_blanks(data, end)
            scanning.end_row(scan, entries)
        position = next_line(data, position)
    counts[WIDTH], counts[UNSORTED] = width, unsorted


def read(source: Source, options: Options) -> Iterator[Examples]:
    is_hashed = options.any_index or options.hash_bits is not None
    index, limit = (np.int64, 2**63 - 1) if is_hashed else (np.int32, MAX_FEATURES)

    def parse(block: Block) -> None:
        scanning.call(_parse, block.data, block.scan, limit, variant=index)

    for block, _ in scanning.scanned(source, parse, index, _CAUSES):
        X, y = _canonical_rows(block), block.labels() if options.labelled else None
        yield Examples(X, y, source.name, block.lines, progress=block.progress)


def _canonical_rows(block: Block) -> Any:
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
