"""Plain text tables, which read the same in a terminal, a pipe and a test's output."""

from collections.abc import Sequence
from typing import Any

_SPELLING = "\u200c\u200d\u00a0\u202f\u3000"  # joiners and spaces that words are spelt with, and that command nothing


def printable(value: Any) -> str:
    """Text with control characters spelt out, so that a name or a label cannot command the terminal."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() or letter in _SPELLING else ascii(letter)[1:-1] for letter in text)


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:#.4g}".rstrip(".")
    return f"{value:,}" if type(value) is int else "-" if value is None else printable(value)


def table(rows: Sequence[Sequence[Any]], *, left: int = 1) -> str:
    """Aligned columns of plain text, of which the first `left` are flush left."""
    cells = [list(map(cell, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligned = (
        [text.ljust(w) if j < left else text.rjust(w) for j, (text, w) in enumerate(zip(row, widths, strict=True))]
        for row in cells
    )
    return "\n".join("  ".join(row).rstrip() for row in aligned)
