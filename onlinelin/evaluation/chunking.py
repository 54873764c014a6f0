"""The spans that a sentence's tags mark."""

from collections.abc import Sequence

_MARKS = frozenset("BIESLU")
_CONTINUING = frozenset("IEL")
_ENDING = frozenset("ESLU")


def chunks(tags: Sequence[str | None]) -> set[tuple[int, int, str]]:
    """The (start, stop, type) of each chunk, in IOB, IOE, IOBES or BILOU. An I- with no chunk open begins one."""
    found = set()
    start = 0
    kind = None
    has_ended = False
    for position, tag in enumerate([*tags, "O"]):
        mark, _, own = str(tag).partition("-")
        if kind is not None and (has_ended or mark not in _CONTINUING or own != kind):
            found.add((start, position, kind))
            kind = None
        if kind is None and own and mark in _MARKS:
            start = position
            kind = own
        has_ended = mark in _ENDING
    return found
