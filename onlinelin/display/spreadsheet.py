"""Numbers as a CSV file for a spreadsheet, in which text stays text."""

import csv
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.contour import ContourSet

from onlinelin.display.text import printable

_UNLISTED = "_ "  # Matplotlib leaves a label that starts with _ out of the legend
_FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[=+\-@])")  # some spreadsheets split a line at semicolons


def unlisted(name: str) -> str:
    """Return a label for a series that belongs in the numbers, but not in the legend."""
    return _UNLISTED + name


def write_rows(path: str | os.PathLike[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with open(path, "w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel garbles γ
        csv.writer(file).writerows(map(_cell, row) for row in rows)


def write_csv(ax: Axes, path: str | os.PathLike[str]) -> None:
    """Write every point of the figure that holds these axes: a row for each, with its panel, series and axes."""
    rows: list[Sequence[object]] = [("panel", "series", "x axis", "x", "y axis", "y")]
    for panel in ax.figure.axes:
        title = panel.get_title("left").replace("\n", "; ")
        for label, points in _series(panel):
            name = label.removeprefix(_UNLISTED)
            if name and not name.startswith("_"):  # what has no name is decoration
                rows += [(title, name, panel.get_xlabel(), x, panel.get_ylabel(), y) for x, y in points.tolist()]
    write_rows(path, rows)


def _series(ax: Axes) -> Iterator[tuple[str, np.ndarray]]:
    for line in ax.lines:
        yield str(line.get_label()), np.asarray(line.get_xydata())
    for drawn in ax.collections:
        if isinstance(drawn, PathCollection):
            yield str(drawn.get_label()), np.asarray(drawn.get_offsets())
        elif isinstance(drawn, ContourSet):
            yield from ((str(drawn.get_label()), piece) for piece in drawn.allsegs[0])


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _FORMULA_START.sub(r"\1'", printable(value))
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
