"""LIBSVM text: `label [qid:n] index:value ... [# comment]`. Index i is column i; the base is never guessed."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numba import types

from onlinelin.engine.compiler import integer, jitable
from onlinelin.io import scanning
from onlinelin.io.examples import Examples, as_labels
from onlinelin.io.options import Options
from onlinelin.io.scanning import (
    COLON,
    FAULT,
    FAULT_START,
    HASH,
    LINES,
    ROWS,
    UNSORTED,
    WIDTH,
    Scan,
    byte,
    digits,
    end_row,
    is_break,
    label_place,
    next_line,
    number,
    skip_blanks,
    token_end,
)  # fmt: skip
from onlinelin.io.sources import LineTooLong, Source
from onlinelin.limits import MAX_FEATURES

_NOT_A_PAIR, _TOO_LARGE = 1, 2
_Q, _I, _D = b"qid"


@jitable
def _is_query(data: Any, at: int) -> bool:
    return (
        byte(data, at) == _Q and byte(data, at + 1) == _I and byte(data, at + 2) == _D and byte(data, at + 3) == COLON
    )


def _parse(data: Any, scan: Scan, limit: int) -> None:
    position = entries = 0
    counts, width, unsorted = scan.counts, 0, False
    while position < len(data):
        counts[LINES] += 1
        position = skip_blanks(data, position)
        if not (is_break(byte(data, position)) or byte(data, position) == HASH):
            scan.numbers[label_place(scan, counts[ROWS])] = math.nan
            if byte(data, min(token_end(data, position, COLON), token_end(data, position, HASH))) != COLON:
                position = skip_blanks(data, number(data, position, HASH, scan, label_place(scan, counts[ROWS])))
            if _is_query(data, position):
                position = skip_blanks(data, token_end(data, position, HASH))
            previous = -1
            while not (is_break(byte(data, position)) or byte(data, position) == HASH):
                unsigned, colon = digits(data, position, np.uint64(0))
                index = integer(unsigned)
                is_pair = colon > position and byte(data, colon) == COLON
                if not is_pair or colon - position > 19 or not 0 <= index < limit:
                    counts[FAULT], counts[FAULT_START] = _TOO_LARGE if is_pair else _NOT_A_PAIR, position
                    return
                scan.indices[np.uintp(entries)] = index
                position = skip_blanks(data, number(data, colon + 1, HASH, scan, entries))
                unsorted |= index <= previous
                width, previous, entries = max(width, index + 1), index, entries + 1
            end_row(scan, entries)
        position = next_line(data, position)
    counts[WIDTH], counts[UNSORTED] = width, unsorted


def read(source: Source, options: Options) -> Iterator[Examples]:
    is_hashed = options.any_index or options.hash_bits is not None
    index, limit = (np.int64, 2**63 - 1) if is_hashed else (np.int32, MAX_FEATURES)
    parse, lines = scanning.compiled(_parse, index, types.int64), 0

    def scanned(block: bytes, progress: float | None) -> tuple[bytes, Scan, float | None]:
        scan = scanning.new_scan(len(block), index)
        parse(np.frombuffer(block, np.uint8), scan, limit)
        return block, scan, progress

    try:
        for block, scan, progress in _two_at_a_time(scanned, source):
            yield _examples(block, scan, source, lines, options).but(progress=progress)
            lines += int(scan.counts[LINES])
    except LineTooLong as error:
        raise source.error(lines + 1, str(error)) from None


def _two_at_a_time(scanned: Any, source: Source) -> Iterator[Any]:
    """Blocks do not depend on each other, so two threads scan ahead; a live stream's are never held back."""
    ahead: deque[Any] = deque()
    with ThreadPoolExecutor(2) as pool:
        try:
            for block in source.blocks(scanning.BLOCK_BYTES):
                ahead.append(pool.submit(scanned, block, source.progress))
                while len(ahead) > (2 if len(block) > 2**19 else 0):
                    yield ahead.popleft().result()
        except LineTooLong:
            yield from (future.result() for future in ahead)
            raise
        yield from (future.result() for future in ahead)


def _examples(block: bytes, scan: Scan, source: Source, lines_before: int, options: Options) -> Examples:
    for place, value in scanning.odd_numbers(block, scan, source, lines_before):
        scan.numbers[place] = value
    if fault := scan.counts[FAULT]:
        token = scanning.shown(scanning.token_at(block, scan.counts[FAULT_START]))
        too_large = f"the index in {token} is past the limit of {MAX_FEATURES - 1:,}; hash with --hash-bits"
        cause = too_large if fault == _TOO_LARGE else f"{token} is not index:value, with a whole index from 0"
        raise source.error(lines_before + scan.counts[LINES], cause)
    lines = scan.lines[: scan.counts[ROWS]] + np.int64(lines_before)
    X = scanning.sparse_rows(scan, max(int(scan.counts[WIDTH]), 1))
    if scan.counts[UNSORTED]:
        X.sort_indices()
        twice = np.setdiff1d(np.flatnonzero(X.indices[1:] == X.indices[:-1]) + 1, X.indptr)
        if len(twice):
            line = lines[np.searchsorted(X.indptr, twice[0]) - 1]
            raise source.error(line, f"the index {X.indices[twice[0]]} appears twice")
    X.has_canonical_format = True
    labels = scanning.labels_and_weights(scan)[0]
    y = as_labels(scanning.required_labels(labels, lines, source)) if options.labelled else None
    return Examples(X, y, source.name, lines)
