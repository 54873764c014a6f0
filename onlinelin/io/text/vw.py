"""Vowpal Wabbit text: `[label [weight [base]]] [tag]|namespace[:scale] feature[:value] ... |namespace ...`.

A feature is named "namespace^feature", or "feature" in the unnamed namespace. One that is repeated adds up.
`colour:red` is the feature "colour^red", values with no name are numbered from 0, and a base is the feature ":base".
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
)  # fmt: skip
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.hash_table import doubled, slot_of
from onlinelin.jit.loads import word_at
from onlinelin.jit.loops import call
from onlinelin.jit.primitives import prefetch, scramble

_NO_BAR, _NO_NAME, _EXTRA_FIELD = 1, 2, 3
_CAUSES: scanning.Causes = {
    _NO_BAR: lambda token: "there is no | before the features",
    _NO_NAME: lambda token: f"the feature {token} has no name",
    _EXTRA_FIELD: lambda token: (
        f"only a label, a weight, a base and a tag may come before the first |, but there is also {token}"
    ),
}
_NAME = re.compile(rb"([^ \t\r\n:|]*)(?::([^-+.\d \t\r\n|][^ \t\r\n|]*))?")
_BASE_NAME = ":base"
_BASE_START = -1
_MOST_UNNAMED = 10**7
_PLUS, _MINUS, _DOT, _ZERO, _NINE = b"+-.09"
_NOT_FINITE = tuple(int.from_bytes(word, "little") for word in (b"nan", b"inf", b"infinity"))
_FORGET_PAST = 2**20  # names, when they are only going to be hashed
_NAMES_AHEAD = 24


class _Spans(NamedTuple):
    names: np.ndarray
    """For each entry, the first byte of its name. The scan has the name's hash in place of an index."""
    ranks: np.ndarray
    """For each entry that has no name, its number among those of its namespace."""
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
def _hash_rank(rank: int, code: Any) -> Any:
    """Go on hashing with the digits of a number under _MOST_UNNAMED, as `_hash_name` would."""
    word = np.uint64(1)
    while True:
        word = word << np.uint64(8) | np.uint64(_ZERO + rank % 10)
        rank //= 10
        if not rank:
            return scramble(code ^ word)


@jitable
def _is_word(data: Any, start: int, end: int) -> bool:
    """Return whether a value is text, rather than a number or a try at one."""
    first = byte(data, start)
    if start == end or (_ZERO <= first <= _NINE) | (first == _MINUS) | (first == _DOT) | (first == _PLUS):
        return False
    mask = ~np.uint64(0) >> np.uint64(64 - 8 * min(end - start, 8))
    lower = np.int64((word_at(data, start) | np.uint64(0x2020202020202020)) & mask)
    return token_end(data, start, COLON) >= end and (end - start > 8 or lower not in _NOT_FINITE)


@jitable
def _prefix(data: Any, position: int, scan: Scan, spans: _Spans, entries: int) -> tuple[int, int]:
    """Read what comes before the first bar. Return where that is, and how many entries there are by then."""
    row = scan.counts[ROWS]
    field = 0
    place = scanning.label_place(scan, row)
    scan.numbers[place] = math.nan
    scan.numbers[place - 1] = 1.0
    while byte(data, position) != BAR:
        end = token_end(data, position, BAR)
        is_quoted = byte(data, position) == QUOTE
        is_tag = is_quoted or byte(data, end) == BAR
        if end == position or field > 2 + is_tag:
            scanning.put_fault(scan, _EXTRA_FIELD if end > position else _NO_BAR, position)
            break
        if is_tag:
            spans.tags[row, 0] = position + is_quoted
            spans.tags[row, 1] = end
            field = 3
        elif field < 2:
            put_number(data, position, end, scan, place - field)
        else:
            put_number(data, position, end, scan, entries)
            scan.indices[entries] = 1
            spans.names[entries] = _BASE_START
            entries += 1
        field += 1
        position = skip_blanks(data, end)
    return position, entries


def _parse(data: Any, scan: Scan, spans: _Spans) -> None:
    position = 0
    entries = 0
    counts = scan.counts
    while position < len(data) + TEXT_END:
        counts[LINES] += 1
        position = skip_blanks(data, position)
        if not is_break(byte(data, position)):
            position, entries = _prefix(data, position, scan, spans, entries)
            if counts[FAULT]:
                return
            while byte(data, position) == BAR:
                space, space_end = _hash_name(data, position + 1, np.uint64(0))
                space = space if space_end > position + 1 else np.uint64(0)
                first_entry = entries
                n_unnamed = 0
                end = token_end(data, space_end, BAR)
                is_scaled = end > space_end
                if is_scaled:
                    put_number(data, space_end + 1, end, scan, len(scan.indices) - 1 - counts[SCALED])
                position = skip_blanks(data, end)
                while not (byte(data, position) == BAR or is_break(byte(data, position))):
                    end = token_end(data, position, BAR)
                    entry = np.uintp(entries)
                    code, name_end = _hash_name(data, position, space)
                    is_word = end > name_end and _is_word(data, name_end + 1, end)
                    if name_end == position:
                        if is_word or n_unnamed == _MOST_UNNAMED:
                            scanning.put_fault(scan, _NO_NAME, position)
                            return
                        code = _hash_rank(n_unnamed, space)
                        spans.ranks[entry] = n_unnamed
                        n_unnamed += 1
                    scan.numbers[entry] = 1.0
                    if is_word:
                        code = _hash_name(data, name_end + 1, code)[0]
                    elif end > name_end:
                        put_number(data, name_end + 1, end, scan, entries)
                    scan.indices[entry] = code | np.uint64(code == 0)
                    spans.names[entry] = position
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
    spans = _Spans(
        names=np.empty(tokens, np.int32),
        ranks=np.empty(tokens, np.int32),
        tags=np.zeros((rows, 2), np.int32),
        scales=np.empty((tokens, 2), np.int32),
    )
    call(_parse, block.data, block.scan, spans)
    return spans


def _look_up(table: Any, known: int, codes: Any, numbers: Any, new: Any) -> tuple[int, int]:
    """Number the hashes while the table has room. Return how many were done, and how many are listed in `new`."""
    found = 0
    for k in range(len(codes)):
        prefetch(table, integer(codes[min(k + _NAMES_AHEAD, len(codes) - 1)]) & (len(table) - 2))
        slot = slot_of(table, codes[k])
        if table[slot] == 0:
            if 8 * (known + found) >= len(table):
                return k, found
            table[slot] = codes[k]
            table[slot + np.uint64(1)] = known + found
            new[found] = k
            found += 1
        numbers[k] = table[slot + np.uint64(1)]
    return len(codes), found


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

    def numbers(self, block: Block, spans: _Spans) -> np.ndarray:
        """The number of each entry's name. New names are added."""
        codes = block.scan.indices[: block.scan.starts[block.scan.counts[ROWS]]]
        numbers = np.empty(len(codes), np.int32)
        new = np.empty(len(codes), np.int32)
        at = 0
        while True:
            done, found = call(_look_up, self._table, len(self.names), codes[at:], numbers[at:], new)
            if found:
                self.names += _names_at(block, spans.names[at + new[:found]], spans.ranks[at + new[:found]])
            at += done
            if at == len(codes):
                return numbers
            self._table = doubled(self._table)


def _names_at(block: Block, starts: np.ndarray, ranks: np.ndarray) -> list[str]:
    def parts_at(start: int) -> tuple[bytes, ...]:
        return _NAME.match(block.text, start).groups(b"")  # type: ignore[union-attr]

    def name_at(start: int, rank: int) -> str:
        name, word = parts_at(start)
        return _decoded(name + b"^" + word if word else name) or str(rank)

    bars = np.flatnonzero(block.data == BAR)
    spaces = (bars[np.searchsorted(bars, starts) - 1] + 1).tolist()
    prefixes = {start: (name := _decoded(parts_at(start)[0])) and f"{name}^" for start in set(spaces)}
    return [
        _BASE_NAME if start == _BASE_START else prefixes[space] + name_at(start, rank)
        for space, start, rank in zip(spaces, starts.tolist(), ranks.tolist(), strict=True)
    ]


def _decoded(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def read(source: Source, options: Options) -> Generator[Examples, None, None]:
    vocabulary = _Vocabulary()
    notes: tuple[str, ...] = ()
    vet = (lambda block: None) if options.skip_bad else None
    with closing(scanning.scanned(source, _scan, np.uint64, _CAUSES, vet)) as blocks:
        for block, spans in blocks:
            if options.will_be_hashed and len(vocabulary.names) > _FORGET_PAST:
                vocabulary = _Vocabulary()
            indices = vocabulary.numbers(block, spans)
            names = vocabulary.names
            call(_tidy, block.scan, spans.scales, indices, np.zeros(len(names), np.int32))
            tags = spans.tags[: block.scan.counts[ROWS]]
            examples = Examples(
                NamedRows(block.matrix(indices, len(names)), names),
                None,
                source.name,
                block.lines,
                weight=block.weights() if options.labelled else None,
                tags=[_decoded(block.text[start:stop]) for start, stop in tags.tolist()] if tags.any() else None,
                progress=block.progress,
                mark=block.mark,
                skipped=block.skipped,
            )
            if options.labelled:
                has_label = block.has_label
                if not (options.keeps_unlabelled or has_label.all()):
                    notes = (f"{source.name}: passed over the lines that have no label",)
                y = block.labels(may_lack=True)
                examples = examples.with_labels(has_label, y, keeps_others=options.keeps_unlabelled).but(notes=notes)
            yield examples
