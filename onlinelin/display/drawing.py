"""One style for every figure. Lines differ in dash and marker as well as colour, so they read in greyscale."""

import os
import textwrap
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from onlinelin.errors import require

COLOURS = ("#0b3c78", "#009e73", "#9c4f96", "#56a4d9", "#7a6a00", "#555555", "#d98cb3")
BOUND_COLOUR = "#d55e00"
"""Every bound has this colour, and nothing else has."""
MARKERS = "os^DvPX"
_DASHES = (
    "-",
    (0, (5, 2)),
    (0, (5, 1.5, 1, 1.5)),
    (0, (1, 1.2)),
    (0, (9, 2)),
    (0, (3, 1, 1, 1, 1, 1)),
    (0, (2, 3)),
)
_TITLE_WIDTH = 60  # characters
_SIZE = (6.4, 4.2)


def axes(ax: Any = None) -> Any:
    """The given axes, or new ones that `pyplot.show` will show."""
    if ax is not None:
        require(hasattr(ax, "figure"), f"ax must be Matplotlib's axes, not a {type(ax).__name__}; data goes in stream=")
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=_SIZE, layout="constrained")[1]


def panels(rows: int = 1, columns: int = 1, size: tuple[float, float] = _SIZE) -> list[Any]:
    """The axes of a new figure that needs no screen."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return list(figure.subplots(rows, columns, squeeze=False).flat)


def line(ax: Any, style: int, x: Any, y: Any, label: str | None, *, marked: bool = False, **overrides: Any) -> None:
    style %= len(COLOURS)
    look = {"color": COLOURS[style], "linestyle": _DASHES[style], "linewidth": 1.8}
    marks = {"marker": MARKERS[style], "markersize": 5} if marked else {}
    ax.plot(x, y, label=label, **look | marks | overrides)


def bound_line(ax: Any, style: int, x: Any, y: Any, label: str, *, marked: bool = False, **overrides: Any) -> None:
    """Draw a bound: thin, and with hollow markers, so that it stands apart in greyscale too."""
    look = {"color": BOUND_COLOUR, "linewidth": 1.3, "markerfacecolor": "white"}
    if marked:  # a dash that comes round again gets another marker
        look["marker"] = MARKERS[(style + style // len(_DASHES)) % len(MARKERS)]
    line(ax, style, x, y, label, marked=marked, **look | overrides)


def below(columns: int) -> dict[str, object]:
    """Return the options of `finish` for a legend under the axes, where it can hide nothing."""
    return {
        "loc": "upper center",
        "bbox_to_anchor": (0.5, 0),
        "borderaxespad": 4,
        "ncols": columns,
        "columnspacing": 1.2,
    }


def finish(ax: Any, x_label: str, y_label: str, title: str, **legend: Any) -> Any:
    """Label the axes. Text is never read as a formula, since it may be a user's."""
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    has_dollars = "$" in title  # Matplotlib reads those as a formula when it wraps, even if told not to
    if has_dollars:
        title = "\n".join(textwrap.fill(line, _TITLE_WIDTH) for line in title.splitlines())
    ax.set_title(title, loc="left", fontsize=11, parse_math=False, wrap=not has_dollars)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(**{"fontsize": 9, "edgecolor": "none", "handlelength": 3} | legend).get_texts():
            text.set_parse_math(False)
    return ax


def require_picture_path(path: str | os.PathLike[str]) -> None:
    require(
        Path(path).suffix.lower() in (".png", ".svg", ".pdf", ".jpg"),
        f"{path} must end in .png, .svg, .pdf or .jpg",
    )
    require(Path(path).absolute().parent.is_dir(), f"there is no folder for {path}")


def save(ax: Any, path: str | os.PathLike[str]) -> None:
    """Write the figure. The same drawing gives the same bytes."""
    metadata = {"Date": None} if Path(path).suffix == ".svg" else None
    with mpl.rc_context({"svg.hashsalt": "onlinelin"}):
        ax.figure.savefig(path, dpi=130, metadata=metadata, bbox_inches="tight")
