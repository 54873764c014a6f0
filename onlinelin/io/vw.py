"""Vowpal Wabbit text: `[label [weight]] [tag]|namespace[:scale] feature[:value] ... |namespace ...`.

A feature is named "namespace^feature", or "feature" in the unnamed namespace. One that is repeated adds up.
"""

import math
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numba
import numpy as np

from onlinelin.engine.compiler import jitable
from onlinelin.engine.primitives import FNV_START, fnv, scramble
from onlinelin.io import scanning
from onlinelin.io.examples import Examples, as_labels
from onlinelin.io.options import Options
from onlinelin.io.scanning import (
    BAR,
    COLON,
    FAULT,
    FAULT_START,
    LINES,
    QUOTE,
    ROWS,
    SPACE,
    Scan,
    byte,
    end_row,
    is_break,
    label_place,
    next_line,
    number,
    skip_blanks,
    token_end,
)  # fmt: skip
from onlinelin.io.sources import LineTooLong, Source
from onlinelin.model.named_rows import NamedRows

_NO_BAR, _NO_NAME, _EXTRA_FIELD, _FULL = 1, 2, 3, 4
_CAUSES = {
    _NO_BAR: "there is no | before the features",
    _NO_NAME: "the feature {} has no name",
    _EXTRA_FIELD: "only a label, a weight and a tag may come before the first |, but there is also {}",
}
_CARET = ord("^")
_FORGET_PAST = 2**20  # names, when they are only going to be hashed


class _Names(NamedTuple):
    """An open-addressing table from a name's 64-bit hash to its number."""

    table: Any
    """Pairs of a hash, which is never 0, and a number."""
    found: Any
    """For each new name: the first and last bytes of its namespace, and its own."""
    tags: Any
    """For each row, the first and last bytes of its tag."""
    scales: Any
    """For each namespace with a scale: the place of that in `numbers`, and its first and last entries."""
    sizes: Any


_KNOWN, _FOUND, _SCALED = range(3)


@jitable
def _slot(table: Any, code: Any) -> Any:
    mask = np.uint64(len(table) - 2)
    slot = scramble(code) & mask
    while table[slot] != code and table[slot] != 0:
        slot = (slot + np.uint64(2)) & mask
    return slot


@jitable
def _hash_name(data: Any, position: int, code: Any) -> tuple[Any, int]:
    here = byte(data, position)
    while here != COLON and here != BAR and (here > SPACE or not scanning.ends_token(here, BAR)):
        code = fnv(code, here)
        position += 1
        here = byte(data, position)
    return code, position


@jitable
def _prefix(data: Any, position: int, scan: Scan, names: _Names) -> int:
    """Read what comes before the first bar, and return where that is."""
    row, field = scan.counts[ROWS], 0
    place = label_place(scan, row)
    scan.numbers[place], scan.numbers[place - 1], names.tags[2 * row], names.tags[2 * row + 1] = (
        math.nan,
        1.0,
        0,
        0,
    )
    while byte(data, position) != BAR:
        end = token_end(data, position, BAR)
        if is_break(byte(data, position)) or field > 2:
            scan.counts[FAULT], scan.counts[FAULT_START] = (
                _EXTRA_FIELD if end > position else _NO_BAR,
                position,
            )
            break
        if byte(data, end) == BAR or byte(data, position) == QUOTE:
            names.tags[2 * row], names.tags[2 * row + 1], field = (
                position + (byte(data, position) == QUOTE),
                end,
                3,
            )
        elif field < 2:
            number(data, position, BAR, scan, place - field)
            field += 1
        else:
            scan.counts[FAULT], scan.counts[FAULT_START] = _EXTRA_FIELD, position
            break
        position = skip_blanks(data, end)
    return position


def _parse(data: Any, scan: Scan, names: _Names) -> None:
    position = entries = 0
    counts, sizes, table = scan.counts, names.sizes, names.table
    while position < len(data):
        counts[LINES] += 1
        position = skip_blanks(data, position)
        if not is_break(byte(data, position)):
            position = _prefix(data, position, scan, names)
            while byte(data, position) == BAR and not counts[FAULT]:
                space_start, first_entry = position + 1, entries
                space, space_end = _hash_name(data, space_start, np.uint64(FNV_START))
                space, position = fnv(space, _CARET) if space_end > space_start else space, space_end
                is_scaled = byte(data, position) == COLON
                if is_scaled:
                    position = number(data, position + 1, BAR, scan, len(scan.indices) + sizes[_SCALED])
                position = skip_blanks(data, position)
                while not (byte(data, position) == BAR or is_break(byte(data, position))):
                    code, end = _hash_name(data, position, space)
                    slot = _slot(table, code | np.uint64(code == 0))
                    if end == position or (table[slot] == 0 and 4 * sizes[_KNOWN] >= len(table)):
                        counts[FAULT], counts[FAULT_START] = _NO_NAME if end == position else _FULL, position
                        return
                    if table[slot] == 0:
                        table[slot], table[slot + np.uint64(1)] = code | np.uint64(code == 0), sizes[_KNOWN]
                        new = names.found[sizes[_FOUND]]
                        new[0], new[1], new[2], new[3] = space_start, space_end, position, end
                        sizes[_KNOWN] += 1
                        sizes[_FOUND] += 1
                    scan.indices[np.uintp(entries)], scan.numbers[np.uintp(entries)] = (
                        table[slot + np.uint64(1)],
                        1.0,
                    )
                    if byte(data, end) == COLON:
                        end = number(data, end + 1, BAR, scan, entries)
                    position, entries = skip_blanks(data, end), entries + 1
                if is_scaled:
                    names.scales[sizes[_SCALED], 0], names.scales[sizes[_SCALED], 1] = first_entry, entries
                    sizes[_SCALED] += 1
            if counts[FAULT]:
                return
            end_row(scan, entries)
        position = next_line(data, position)


def _tidy(data: Any, scan: Scan, names: _Names, latest: Any) -> None:
    """Apply the namespaces' scales, and add up a row's repeats. `latest` is zeros, one for each name."""
    for space in range(names.sizes[_SCALED]):
        for k in range(names.scales[space, 0], names.scales[space, 1]):
            scan.numbers[k] *= scan.numbers[len(scan.indices) + space]
    source = target = 0
    for row in range(scan.counts[ROWS]):
        first = target
        for k in range(source, scan.starts[row + 1]):
            index, value = scan.indices[np.uintp(k)], scan.numbers[np.uintp(k)]
            if latest[np.uintp(index)] > first:
                scan.numbers[latest[index] - 1] += value
            else:
                scan.indices[np.uintp(target)], scan.numbers[np.uintp(target)] = index, value
                target += 1
                latest[np.uintp(index)] = target
        source, scan.starts[row + 1] = scan.starts[row + 1], target


def _rehash(data: Any, scan: Scan, old: Any, new: Any) -> None:
    for slot in range(0, len(old), 2):
        if old[slot]:
            place = _slot(new, old[slot])
            new[place], new[place + np.uint64(1)] = old[slot], old[slot + 1]


class _Reader:
    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.options, self.lines = source, options, 0
        self.forget()

    def forget(self) -> None:
        self.names: list[Hashable] = []
        self.table = np.zeros(2**13, np.uint64)

    def examples(self, block: bytes) -> Examples:
        data, source = np.frombuffer(block, np.uint8), self.source
        scan, names = self._scanned(block, data)
        for place, value in scanning.odd_numbers(block, scan, source, self.lines):
            scan.numbers[place] = value
        if fault := scan.counts[FAULT]:
            token = scanning.shown(scanning.token_at(block, scan.counts[FAULT_START]))
            raise source.error(self.lines + scan.counts[LINES], _CAUSES[fault].format(token))
        _call(_tidy, data, scan, names, np.zeros(len(self.names), np.int32))
        lines = scan.lines[: scan.counts[ROWS]] + np.int64(self.lines)
        self.lines += int(scan.counts[LINES])
        labels, weights = scanning.labels_and_weights(scan)
        spans = names.tags[: 2 * len(lines)].reshape(-1, 2)
        return Examples(
            NamedRows(scanning.sparse_rows(scan, len(self.names)), self.names),
            as_labels(scanning.required_labels(labels, lines, source)) if self.options.labelled else None,
            source.name,
            lines,
            weight=weights.copy() if self.options.labelled and (weights != 1).any() else None,
            tags=[_decoded(block[start:stop]) for start, stop in spans.tolist()] if spans.any() else None,
            progress=source.progress,
        )

    def _scanned(self, block: bytes, data: Any) -> tuple[Scan, _Names]:
        """Scan the block, and again with a larger table whenever that fills up."""
        while True:
            scan, room = scanning.new_scan(len(block), np.int32), len(block) // 2 + 2
            found, tags, scales = (np.empty(shape, np.int32) for shape in ((room, 4), 2 * room, (room, 2)))
            names = _Names(self.table, found, tags, scales, np.array([len(self.names), 0, 0]))
            _call(_parse, data, scan, names)
            self.names += [
                _decoded(block[a:b] + b"^" + block[c:d] if b > a else block[c:d])
                for a, b, c, d in found[: names.sizes[_FOUND]].tolist()
            ]
            if scan.counts[FAULT] != _FULL:
                return scan, names
            self.table = np.zeros(2 * len(self.table), np.uint64)
            _call(_rehash, data, scan, names.table, self.table)


_types: dict[Any, tuple[Any, ...]] = {}


def _call(function: Any, data: Any, scan: Scan, *extras: Any) -> None:
    if function not in _types:
        _types[function] = tuple(map(numba.typeof, extras))
    scanning.compiled(function, np.int32, *_types[function])(data, scan, *extras)


def _decoded(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def read(source: Source, options: Options) -> Iterator[Examples]:
    reader = _Reader(source, options)
    try:
        for block in source.blocks(scanning.BLOCK_BYTES):
            if (options.any_index or options.hash_bits is not None) and len(reader.names) > _FORGET_PAST:
                reader.forget()
            yield reader.examples(block)
    except LineTooLong as error:
        raise source.error(reader.lines + 1, str(error)) from None
