"""LIBSVM text: `label[:weight] [qid:n] [sid:n] [cost:weight] index:value ... [# comment]`.

Index i is column i; the base is never guessed. XGBoost writes a weight after the label, and SVMlight as a cost.
"""

import math
import re
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np

from onlinelin.errors import Message, Option
from onlinelin.io.examples import Examples
from onlinelin.io.options import Options
from onlinelin.io.sources import Source, end_of_lines
from onlinelin.io.text import scanning
from onlinelin.io.text.decimals import digits
from onlinelin.io.text.scanning import LINES, ROWS, UNSORTED, WIDTH, Block, Scan
from onlinelin.io.text.tokens import COLON, HASH, TEXT_END, byte, is_break, next_line, skip_blanks, token_end
from onlinelin.jit.compiler import integer, jitable
from onlinelin.jit.loads import word_at
from onlinelin.jit.loops import call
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
_QUERY, _SLACK, _COST = (int.from_bytes(start, "little") for start in (b"qid:", b"sid:", b"cost"))
_WEIGHED = re.compile(rb"(?m)^[ \t]*([-+]?[\d.]+):\S+((?:[ \t]+[a-z]+:\S+)*(?:[ \t]+\d+:\S+){0,50})")
_INDEX = re.compile(rb"[ \t](\d+):")
_MOST_WEIGHED_CLASSES = 20
_NINE = ord("9")


@jitable
def _ends_row(code: int) -> bool:
    return is_break(code) or code == HASH


@jitable
def _took_setting(data: Any, position: int, end: int, scan: Scan, weight_place: int) -> bool:
    """Return whether a token is a query's or a slack's id, which mean nothing here, or a cost."""
    start = np.uint32(word_at(data, position))
    if start == _COST and byte(data, position + 4) == COLON:
        scanning.put_number(data, position + 5, end, scan, weight_place)
        return True
    return (start == _QUERY) | (start == _SLACK)


def _parse(data: Any, scan: Scan, limit: int, has_weights: bool) -> None:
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
            scan.numbers[place - 1] = 1.0
            colon = token_end(data, position, COLON)
            if colon >= end or (has_weights and byte(data, position) <= _NINE):
                scanning.put_number(data, position, min(colon, end), scan, place)
                if colon < end:
                    scanning.put_number(data, colon + 1, end, scan, place - 1)
                position = skip_blanks(data, end)
            previous = -1
            while not _ends_row(byte(data, position)):
                end = token_end(data, position, HASH)
                unsigned, colon = digits(data, position, np.uint64(0))
                index = integer(unsigned)
                is_pair = colon > position and byte(data, colon) == COLON
                if not is_pair and _took_setting(data, position, end, scan, place - 1):
                    position = skip_blanks(data, end)
                    continue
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
    has_weights = _has_weights(source, options)
    schema = {"has_weights": True} if has_weights else None

    def parse(block: Block) -> None:
        call(_parse, block.data, block.scan, limit, has_weights, variant=index)

    def vet(block: Block) -> None:
        if block.scan.counts[UNSORTED]:
            _canonical_rows(block)
        if options.labelled:
            block.labels(may_lack=options.keeps_unlabelled)

    with closing(scanning.scanned(source, parse, index, _CAUSES, vet if options.skip_bad else None)) as blocks:
        for block, _ in blocks:
            examples = Examples(
                _canonical_rows(block),
                None,
                source.name,
                block.lines,
                weight=block.weights() if options.labelled else None,
                schema=schema,
                progress=block.progress,
                mark=block.mark,
                skipped=block.skipped,
            )
            if options.labelled:
                y = block.labels(may_lack=options.keeps_unlabelled)
                examples = examples.with_labels(block.has_label, y, keeps_others=True)
            yield examples


def _has_weights(source: Source, options: Options) -> bool:
    """Return whether the pairs that start the first lines are labels with weights, and not rows with no label.

    They are if one could not be an index, or if they are a few classes that stand out of the indices' order.
    Where bad lines are to be skipped, a sign that only a few lines show is taken for their fault.
    """
    head = source.head if source.is_all_in_head else source.head[: end_of_lines(source.head)]
    lines = _WEIGHED.findall(head[: 2**18])
    had_weights = "has_weights" in (options.schema or {})
    n_excused = len(lines) // 10 if options.skip_bad and not had_weights else 0
    if sum(not first.isdigit() for first, _ in lines) > n_excused:
        return True
    rows = [(int(first), list(map(int, _INDEX.findall(rest)))) for first, rest in lines if first.isdigit()]
    firsts = {first for first, _ in rows}
    if not rows or len(firsts) > _MOST_WEIGHED_CLASSES or any(indices != sorted(indices) for _, indices in rows):
        return False
    n_out_of_order = sum(first >= indices[0] for first, indices in rows if indices[1:] or first in indices)
    needs_labels = options.labelled and not options.keeps_unlabelled
    return n_out_of_order > n_excused or (firsts <= {0, 1} and had_weights) or (firsts == {0, 1} and needs_labels)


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
