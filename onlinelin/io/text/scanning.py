"""What the two compiled parsers share: the arrays they fill, and the way from a file's blocks to those."""

import math
import re
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from onlinelin.errors import FileError
from onlinelin.io import machine
from onlinelin.io.ahead import in_parallel
from onlinelin.io.examples import as_labels
from onlinelin.io.faults import BadRow, refusals
from onlinelin.io.patterns import DECIMAL
from onlinelin.io.sources import Lines, LineTooLong, Source
from onlinelin.io.text.decimals import number
from onlinelin.io.text.tokens import BAR, NEWLINE, PADDING, RETURN, SPACE, TAB, TEXT_END, count
from onlinelin.jit.compiler import jitable
from onlinelin.jit.loops import call

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BLOCK_BYTES = 2**21
_NUMBER = re.compile(DECIMAL.encode())
_VALUE_APART = re.compile(rb"[ \t]+%s\s" % DECIMAL.encode())

Result = TypeVar("Result")
Causes = Mapping[int, Callable[[str], str]]
"""For each of a parser's faults, its message, given the token at which it was found."""


class Scan(NamedTuple):
    """Where a parser writes."""

    numbers: np.ndarray
    """Room for a value for each of `indices`; and from the back, each row's label and weight."""
    indices: np.ndarray
    starts: np.ndarray
    lines: np.ndarray
    odd: np.ndarray
    """For each number that is left to Python: its place in `numbers`, its line, and its first and last bytes."""
    counts: np.ndarray


ROWS, LINES, ODD, WIDTH, FAULT, FAULT_START, UNSORTED, SCALED = range(8)


@jitable
def put_number(data: Any, start: int, end: int, scan: Scan, place: int) -> None:
    value = number(data, start, end)
    scan.numbers[np.uintp(place)] = value
    if value != value:
        odd = scan.odd[scan.counts[ODD]]
        odd[0] = place
        odd[1] = scan.counts[LINES]
        odd[2] = start
        odd[3] = end
        scan.counts[ODD] += 1


@jitable
def label_place(scan: Scan, row: int) -> int:
    """Where a row's label is. Its weight comes just before."""
    return len(scan.numbers) - 1 - 2 * row


@jitable
def end_row(scan: Scan, entries: int) -> None:
    row = scan.counts[ROWS]
    scan.lines[row] = scan.counts[LINES]
    scan.starts[row + 1] = entries
    scan.counts[ROWS] = row + 1


@jitable
def put_fault(scan: Scan, fault: int, position: int) -> None:
    scan.counts[FAULT] = fault
    scan.counts[FAULT_START] = position


def _census(data: Any) -> tuple[int, int]:
    """At most how many tokens and lines there are."""
    return count(data, (SPACE, TAB, NEWLINE, RETURN, BAR)), count(data, (NEWLINE, RETURN))


class Block:
    """Whole lines of a file, and their scan."""

    def __init__(self, source: Source, lines: Lines, index: type) -> None:
        self.source = source
        self.text = lines.text
        self.mark = lines.mark
        self.progress = lines.progress
        self.data = np.frombuffer(lines.text, np.uint8)
        self.lines_before = 0
        self.skipped: tuple[BadRow, ...] = ()
        tokens, rows = call(_census, self.data)
        self.scan = Scan(
            numbers=np.empty(tokens + 2 * rows),
            indices=np.empty(tokens, index),
            starts=np.zeros(rows + 1, index),
            lines=np.empty(rows, np.int32),
            odd=np.empty((tokens + rows, 4), np.int32),
            counts=np.zeros(8, np.int64),
        )

    @property
    def lines(self) -> np.ndarray:
        """Each row's line in the file."""
        return self.scan.lines[: self.scan.counts[ROWS]] + np.int64(self.lines_before)

    def error(self, line: int, cause: str) -> FileError:
        return self.source.error(self.lines_before + line, cause)

    @property
    def has_label(self) -> np.ndarray:
        return ~np.isnan(self.scan.numbers[::-2][: self.scan.counts[ROWS]])

    def labels(self, *, may_lack: bool = False) -> np.ndarray:
        """Return the labels of the rows that have one."""
        has_label = self.has_label
        if not (may_lack or has_label.all()):
            raise self.error(self.scan.lines[has_label.argmin()], "the label is missing")
        return as_labels(self.scan.numbers[::-2][: len(has_label)][has_label])

    def weights(self) -> np.ndarray | None:
        weights = self.scan.numbers[-2::-2][: self.scan.counts[ROWS]]
        return weights.copy() if (weights != 1).any() else None

    def matrix(self, indices: np.ndarray, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        starts = self.scan.starts[: self.scan.counts[ROWS] + 1].astype(indices.dtype, copy=False)
        return csr_array((self.scan.numbers[: starts[-1]], indices[: starts[-1]], starts), (len(starts) - 1, width))

    def finish(self, causes: Causes) -> None:
        """Read the numbers that the scan left to `float`, and raise the first fault."""
        scan = self.scan
        for place, line, start, stop in scan.odd[: scan.counts[ODD]].tolist():
            token = self.text[start:stop]
            if not _NUMBER.fullmatch(token) or not math.isfinite(value := float(token)):
                raise self.error(line, self._not_a_number(place, start, stop))
            scan.numbers[place] = value
        if fault := scan.counts[FAULT]:
            raise self.error(scan.counts[LINES], causes[fault](_shown(self._token_at(scan.counts[FAULT_START]))))

    def _not_a_number(self, place: int, start: int, stop: int) -> str:
        token = self.text[start:stop]
        if place < len(self.scan.indices):
            around = _shown(self._token_around(start))
            if not token and _VALUE_APART.match(self.text, start):
                return f"{around} has a space after its colon, which parts it from its value"
            return f"the value {_shown(token)} in {around} is not a finite number"
        if not (len(self.scan.numbers) - place) % 2:
            return f"the importance weight {_shown(token)} is not a finite number"
        if re.fullmatch(rb"\d+(,\d+)+", token):
            return f"the label {_shown(token)} is several labels, or has a decimal comma; a row must have one number"
        return f"the label {_shown(token)} is not a finite number"

    def _token_around(self, position: int) -> bytes:
        return re.split(rb"\s", self.text[max(position - 60, 0) : position])[-1] + self._token_at(position)

    def _token_at(self, position: int) -> bytes:
        return re.split(rb"\s", self.text[position : position + 60], maxsplit=1)[0]


def _shown(token: bytes) -> str:
    return repr(token[:60].decode(errors="backslashreplace"))


def scanned(
    source: Source, parse: Callable[[Block], Result], index: type, causes: Causes, vet: Callable[[Block], object] | None
) -> Generator[tuple[Block, Result], None, None]:
    """Yield each block, with its scan filled in by `parse`, and what that returned.

    If `vet` is given, bad lines are skipped: those that the scan faults, and those for which it raises.
    """

    def work(lines: Lines) -> tuple[Block, Result]:
        block = Block(source, lines, index)
        return block, parse(block)

    def finished(text: bytes, before: int) -> tuple[Block, Result]:
        block, result = work(Lines(text + PADDING, None, None))
        block.lines_before = before
        block.finish(causes)
        assert vet
        vet(block)
        return block, result

    def mended(faulty: Block) -> tuple[Block, Result]:
        """Scan a block again, with its bad lines made blank."""
        lines = faulty.text[:TEXT_END].splitlines(keepends=True)
        first = faulty.lines_before
        found = list(refusals(len(lines), lambda rows: finished(b"".join(lines[rows]), first + rows.start)))
        for row, _ in found:
            lines[row] = b" \n"
        block, result = finished(b"".join(lines), first)
        block.mark = faulty.mark
        block.progress = faulty.progress
        block.skipped = tuple(BadRow(first + row + 1, error.message) for row, error in found)
        return block, result

    before = 0
    try:
        with closing(in_parallel(work, source.blocks(BLOCK_BYTES, PADDING), source, machine.n_cores())) as results:
            for block, result in results:
                block.lines_before = before
                try:
                    block.finish(causes)
                    if vet:
                        vet(block)
                except FileError:
                    if not vet:
                        raise
                    block, result = mended(block)
                yield block, result
                before += int(block.scan.counts[LINES])
    except LineTooLong as error:
        raise source.error(before + 1, str(error)) from None
