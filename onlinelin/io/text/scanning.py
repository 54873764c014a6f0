"""What the two compiled parsers share: the arrays they fill, and the way from a file's blocks to those."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numba
import numpy as np

from onlinelin.engine.state import Floats
from onlinelin.errors import FileError
from onlinelin.io.ahead import two_at_a_time
from onlinelin.io.examples import as_labels
from onlinelin.io.sources import LineTooLong, Source
from onlinelin.io.text.decimals import number
from onlinelin.io.text.tokens import BAR, NEWLINE, PADDING, RETURN, SPACE, TAB, count
from onlinelin.jit.compiler import Compiled, entry_point, jitable

BLOCK_BYTES = 2**21
_NUMBER = re.compile(rb"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


class Scan(NamedTuple):
    """Where a parser writes."""

    numbers: Floats
    """Room for a value for each of `indices`; and from the back, each row's label and weight."""
    indices: Any
    starts: Any
    lines: Any
    odd: Any
    """For each number that is left to Python: its place in `numbers`, its line, and its first and last bytes."""
    counts: Any


ROWS, LINES, ODD, WIDTH, FAULT, FAULT_START, UNSORTED, SCALED = range(8)


@jitable
def put_number(data: Any, start: int, end: int, scan: Scan, place: int) -> None:
    value = scan.numbers[np.uintp(place)] = number(data, start, end)
    if value != value:
        odd = scan.odd[scan.counts[ODD]]
        odd[0], odd[1], odd[2], odd[3] = place, scan.counts[LINES], start, end
        scan.counts[ODD] += 1


@jitable
def label_place(scan: Scan, row: int) -> int:
    """Where a row's label is. Its weight comes just before."""
    return len(scan.numbers) - 1 - 2 * row


@jitable
def end_row(scan: Scan, entries: int) -> None:
    row = scan.counts[ROWS]
    scan.lines[row], scan.starts[row + 1], scan.counts[ROWS] = scan.counts[LINES], entries, row + 1


def _census(data: Any) -> tuple[int, int]:
    """At most how many tokens and lines there are."""
    return count(data, (SPACE, TAB, NEWLINE, RETURN, BAR)), count(data, (NEWLINE, RETURN))


_loops: dict[Any, Compiled] = {}


def call(function: Compiled, *arguments: Any, variant: Any = None) -> Any:
    """Run a function compiled. Its arguments must have the same types whenever the variant is the same."""
    if (loop := _loops.get((function, variant))) is None:
        loop = _loops[function, variant] = entry_point(function, tuple(map(numba.typeof, arguments)), nogil=True)
    return loop(*arguments)


class Block:
    """Whole lines of a file, and their scan."""

    def __init__(self, source: Source, text: bytes, progress: float | None, index: type) -> None:
        self.source, self.text, self.progress = source, text, progress
        self.data, self.lines_before = np.frombuffer(text, np.uint8), 0
        tokens, rows = call(_census, self.data)
        self.scan = Scan(
            np.empty(tokens + 2 * rows), np.empty(tokens, index), np.zeros(rows + 1, index), np.empty(rows, np.int32),
            np.empty((tokens, 4), np.int32), np.zeros(8, np.int64),
        )  # fmt: skip

    @property
    def lines(self) -> Any:
        """Each row's line in the file."""
        return self.scan.lines[: self.scan.counts[ROWS]] + np.int64(self.lines_before)

    def error(self, line: int, cause: str) -> FileError:
        return self.source.error(self.lines_before + line, cause)

    def labels(self) -> Any:
        labels = self.scan.numbers[::-2][: self.scan.counts[ROWS]].copy()
        if (is_absent := np.isnan(labels)).any():
            raise self.error(self.scan.lines[is_absent.argmax()], "the label is missing")
        return as_labels(labels)

    def weights(self) -> Floats | None:
        weights = self.scan.numbers[-2::-2][: self.scan.counts[ROWS]]
        return weights.copy() if (weights != 1).any() else None

    def matrix(self, indices: Any, width: int) -> Any:
        from scipy.sparse import csr_array

        starts = self.scan.starts[: self.scan.counts[ROWS] + 1].astype(indices.dtype, copy=False)
        return csr_array((self.scan.numbers[: starts[-1]], indices[: starts[-1]], starts), (len(starts) - 1, width))

    def finish(self, causes: dict[int, str]) -> None:
        """Read the numbers that the scan left to `float`, and raise the first fault."""
        scan = self.scan
        for place, line, start, stop in scan.odd[: scan.counts[ODD]].tolist():
            token = self.text[start:stop]
            if not _NUMBER.fullmatch(token) or not math.isfinite(value := float(token)):
                is_value = place < len(scan.indices)
                what = "value" if is_value else "label" if (len(scan.numbers) - place) % 2 else "importance weight"
                where = f" in {_shown(self._token_around(start))}" if is_value else ""
                raise self.error(line, f"the {what} {_shown(token)}{where} is not a finite number")
            scan.numbers[place] = value
        if fault := scan.counts[FAULT]:
            raise self.error(scan.counts[LINES], causes[fault].format(_shown(self._token_at(scan.counts[FAULT_START]))))

    def _token_around(self, position: int) -> bytes:
        return self.text[max(position - 60, 0) : position].split()[-1] + self._token_at(position)

    def _token_at(self, position: int) -> bytes:
        return re.split(rb"\s", self.text[position : position + 60], maxsplit=1)[0]


def _shown(token: bytes) -> str:
    return repr(token[:60].decode(errors="backslashreplace"))


def scanned(
    source: Source, parse: Callable[[Block], Any], index: type, causes: dict[int, str]
) -> Iterator[tuple[Block, Any]]:
    """Each block, with its scan filled in by `parse`, and what that returned. `causes` explains its faults."""

    def work(text: bytes, progress: float | None) -> tuple[Block, Any]:
        block = Block(source, text, progress, index)
        return block, parse(block)

    lines, texts = 0, ((text, source.progress) for text in source.blocks(BLOCK_BYTES, PADDING))
    try:
        for block, result in two_at_a_time(work, texts, source):
            block.lines_before = lines
            block.finish(causes)
            yield block, result
            lines += int(block.scan.counts[LINES])
    except LineTooLong as error:
        raise source.error(lines + 1, str(error)) from None
