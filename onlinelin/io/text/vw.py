"""Vowpal Wabbit text: `[label [weight]] [tag]|namespace[:scale] feature[:value] ... |namespace ...`.

A feature is named "namespace^feature", or "feature" in the unnamed namespace. One that is repeated adds up.
The scan knows a name only by a 64-bit hash, so blocks can be scanned side by side, and numbered afterwards.
"""

import math
import re
from collections.abc import Generator, Hashable
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from onlinelin.data.named_rows import NamedRows
from onlinelin.io.examples import Examples
from onlinelin.io.loops import call
from onlinelin.io.options import Options
from onlinelin.io.sources import Source
from onlinelin.io.text import scanning
from onlinelin.io.text.scanning import FAULT, LINES, ROWS, SCALED, Block, Scan, put_number
from onlinelin.io.text.tokens import (
    BAR,
    CARET,
    COLON,
    NEWLINE,
    QUOTE,
    RETURN,
    SPACE,
    TAB,
    TEXT_END,
    byte,
    find,
    is_break,
    next_line,
    skip_blanks,
    token_end,
    word_at,
)  # fmt: skip
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.primitives import prefetch, scramble

_NO_BAR, _NO_NAME, _EXTRA_FIELD = 1, 2, 3
_CAUSES: scanning.Causes = {
    _NO_BAR: lambda token: "there is no | before the features",
    _NO_NAME: lambda token: f"the feature {token} has no name",
    _EXTRA_FIELD: lambda token: (
        f"only a label, a weight and a tag may come before the first |, but there is also {token}"
    ),
}
_NAME = re.compile(rb"[^ \t\r\n:|]*")
_FORGET_PAST = 2**20  # names, when they are only going to be hashed
_NAMES_AHEAD = 24


class _Spans(NamedTuple):
    names: np.ndarray
    """For each entry, the first byte of its name. The scan has the name's hash in place of an index."""
    tags: np.ndarray
    """For each row, the first and last bytes of its tag."""
    scales: np.ndarray
    """For each namespace with a scale, its first and last entries. The scales end the room for values."""


@jitable
def _hash_name(data: Any, position: int, code: Any) -> tuple[Any, int]:
    """Go on hashing with the name here. Words restart at a ^, as they do after a namespace."""
    while True:
        end = find(data, position, (SPACE, TAB, NEWLINE, RETURN, BAR, COLON, CARET))
        while end - position >= 8:
            code = scramble(code ^ word_at(data, position))
            position += 8
        marker = np.uint64(1) << np.uint64(8 * (end - position))
        code = scramble(code ^ (word_at(data, position) & (marker - np.uint64(1)) | marker))
        if byte(data, end) != CARET:
            return code, end
        position = end + 1


@jitable
def _prefix(data: Any, position: int, scan: Scan, tags: Any) -> int:
    """Read what comes before the first bar, and return where that is."""
    row = scan.counts[ROWS]
    field = 0
    place = scanning.label_place(scan, row)
    scan.numbers[place] = math.nan
    scan.numbers[place - 1] = 1.0
    while byte(data, position) != BAR:
        end = token_end(data, position, BAR)
        is_quoted = byte(data, position) == QUOTE
        is_tag = is_quoted or byte(data, end) == BAR
        if end == position or field > 1 + is_tag:
            scanning.put_fault(scan, _EXTRA_FIELD if end > position else _NO_BAR, position)
            break
        if is_tag:
            tags[row, 0] = position + is_quoted
            tags[row, 1] = end
            field = 3
        else:
            put_number(data, position, end, scan, place - field)
            field += 1
        position = skip_blanks(data, end)
    return position


def _parse(data: Any, scan: Scan, spans: _Spans) -> None:
    position = 0
    entries = 0
    counts = scan.counts
    while position < len(data) + TEXT_END:
        counts[LINES] += 1
        position = skip_blanks(data, position)
        if not is_break(byte(data, position)):
            position = _prefix(data, position, scan, spans.tags)
            if counts[FAULT]:
                return
            while byte(data, position) == BAR:
                space, space_end = _hash_name(data, position + 1, np.uint64(0))
                space = space if space_end > position + 1 else np.uint64(0)
                first_entry = entries
                end = token_end(data, space_end, BAR)
                is_scaled = end > space_end
                if is_scaled:
                    put_number(data, space_end + 1, end, scan, len(scan.indices) - 1 - counts[SCALED])
                position = skip_blanks(data, end)
                while not (byte(data, position) == BAR or is_break(byte(data, position))):
                    end = token_end(data, position, BAR)
                    entry = np.uintp(entries)
                    code, name_end = _hash_name(data, position, space)
                    if name_end == position:
                        scanning.put_fault(scan, _NO_NAME, position)
                        return
                    scan.indices[entry] = code | np.uint64(code == 0)
                    spans.names[entry] = position
                    scan.numbers[entry] = 1.0
                    if end > name_end:
                        put_number(data, name_end + 1, end, scan, entries)
                    position = skip_blanks(data, end)
                    entries += 1
                if is_scaled:
                    spans.scales[counts[SCALED], 0] = first_entry
                    spans.scales[counts[SCALED], 1] = entries
                    counts[SCALED] += 1
            scanning.end_row(scan, entries)
        position = next_line(data, position)


def _scan(block: Block) -> _Spans:
    tokens = len(block.scan.indices)
    rows = len(block.scan.lines)
    spans = _Spans(np.empty(tokens, np.int32), np.zeros((rows, 2), np.int32), np.empty((tokens, 2), np.int32))
    call(_parse, block.data, block.scan, spans)
    return spans


@jitable
def _slot(table: Any, code: Any) -> Any:
    """Where a hash is, or belongs, in an open-addressing table of pairs of a hash and a number."""
    mask = np.uint64(len(table) - 2)
    slot = code & mask
    while table[slot] != code and table[slot] != 0:
        slot = (slot + np.uint64(2)) & mask
    return slot


def _look_up(table: Any, known: int, codes: Any, numbers: Any, new: Any) -> tuple[int, int]:
    """Number the hashes while the table has room. Return how many were done, and how many are listed in `new`."""
    found = 0
    for k in range(len(codes)):
        prefetch(table, integer(codes[min(k + _NAMES_AHEAD, len(codes) - 1)]) & (len(table) - 2))
        slot = _slot(table, codes[k])
        if table[slot] == 0:
            if 8 * (known + found) >= len(table):
                return k, found
            table[slot] = codes[k]
            table[slot + np.uint64(1)] = known + found
            new[found] = k
            found += 1
        numbers[k] = table[slot + np.uint64(1)]
    return len(codes), found


def _rehash(old: Any, new: Any) -> None:
    for slot in range(0, len(old), 2):
        if old[slot]:
            place = _slot(new, old[slot])
            new[place] = old[slot]
            new[place + np.uint64(1)] = old[slot + 1]


def _tidy(scan: Scan, scales: Any, indices: Any, latest: Any) -> None:
    """Apply the namespaces' scales, and add up a row's repeats. `latest` is zeros, one for each name."""
    for space in range(scan.counts[SCALED]):
        for k in range(scales[space, 0], scales[space, 1]):
            scan.numbers[k] *= scan.numbers[len(scan.indices) - 1 - space]
    source = 0
    target = 0
    for row in range(scan.counts[ROWS]):
        first = target
        stop = integer(scan.starts[row + 1])
        for k in range(source, stop):
            index = indices[np.uintp(k)]
            value = scan.numbers[np.uintp(k)]
            if latest[np.uintp(index)] > first:
                scan.numbers[latest[index] - 1] += value
            else:
                indices[np.uintp(target)] = index
                scan.numbers[np.uintp(target)] = value
                target += 1
                latest[np.uintp(index)] = target
        source = stop
        scan.starts[row + 1] = target


class _Vocabulary:
    def __init__(self) -> None:
        self.names: list[Hashable] = []
        self._table = np.zeros(2**14, np.uint64)

    def numbers(self, block: Block, starts: np.ndarray) -> np.ndarray:
        """The number of each entry's name. New names are added."""
        codes = block.scan.indices[: block.scan.starts[block.scan.counts[ROWS]]]
        numbers = np.empty(len(codes), np.int32)
        new = np.empty(len(codes), np.int32)
        at = 0
        while True:
            done, found = call(_look_up, self._table, len(self.names), codes[at:], numbers[at:], new)
            if found:
                self.names += _names_at(block, starts[at + new[:found]])
            at += done
            if at == len(codes):
                return numbers
            old = self._table
            self._table = np.zeros(2 * len(old), np.uint64)
            call(_rehash, old, self._table)


def _names_at(block: Block, starts: np.ndarray) -> list[str]:
    def name_at(start: int) -> str:
        return _decoded(_NAME.match(block.text, start)[0])  # type: ignore[index]

    bars = np.flatnonzero(block.data == BAR)
    spaces = (bars[np.searchsorted(bars, starts) - 1] + 1).tolist()
    prefixes = {start: (name := name_at(start)) and f"{name}^" for start in set(spaces)}
    return [prefixes[space] + name_at(start) for space, start in zip(spaces, starts.tolist(), strict=True)]


def _decoded(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def read(source: Source, options: Options) -> Generator[Examples, None, None]:
    vocabulary = _Vocabulary()
    with closing(scanning.scanned(source, _scan, np.uint64, _CAUSES)) as blocks:
        for block, spans in blocks:
            if options.will_be_hashed and len(vocabulary.names) > _FORGET_PAST:
                vocabulary = _Vocabulary()
            indices = vocabulary.numbers(block, spans.names)
            names = vocabulary.names
            call(_tidy, block.scan, spans.scales, indices, np.zeros(len(names), np.int32))
            tags = spans.tags[: block.scan.counts[ROWS]]
            yield Examples(
                NamedRows(block.matrix(indices, len(names)), names),
                block.labels() if options.labelled else None,
                source.name,
                block.lines,
                weight=block.weights() if options.labelled else None,
                tags=[_decoded(block.text[start:stop]) for start, stop in tags.tolist()] if tags.any() else None,
                progress=block.progress,
                mark=block.mark,
            )
