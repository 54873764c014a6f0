"""The figures of the docs, by name."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

import onlinelin as ol
from bounds import streams
from bounds.figures.boundaries import decision_boundary
from bounds.figures.losses import cumulative_linear_hinge, linear_hinge_loss, loss_functions
from bounds.figures.margins import margin_by_pass
from bounds.figures.mistakes import (
    mistakes_against_margin,
    mistakes_against_noise,
    mistakes_over_time,
    winnow_against_perceptron,
)
from onlinelin.display.drawing import COLOURS, panels, save


def _boundaries() -> Axes:
    linear = ol.Perceptron()
    quadratic = ol.KernelPerceptron()
    cases = [
        (linear, streams.gate("and"), "AND"),
        (linear, streams.gate("or"), "OR"),
        (linear, streams.gate("xor"), "XOR"),
        (quadratic, streams.gate("xor"), "XOR, quadratic kernel"),
        (linear, streams.circles(), "Circles"),
        (quadratic, streams.circles(), "Circles, quadratic kernel"),
    ]
    for ax, (learner, stream, title) in zip(panels(2, 3, (3.3, 3.7)), cases, strict=True):
        decision_boundary(ax, learner, stream, title)
    marks = [
        Line2D([], [], color=COLOURS[0], marker="o", linestyle="none", label="label +1 (shaded: predicted +1)"),
        Line2D([], [], color=COLOURS[1], marker="s", linestyle="none", markerfacecolor="white", label="label −1"),
    ]
    ax.figure.legend(handles=marks, loc="outside lower center", ncols=2, frameon=False)
    return ax


def _side_by_side(left: Callable[[Axes], Axes], right: Callable[[Axes], Axes]) -> Axes:
    first, second = panels(1, 2, (5.0, 4.0))
    left(first)
    return right(second)


FIGURES: dict[str, Callable[[], Axes]] = {
    "mistakes-against-margin": lambda: mistakes_against_margin(*panels()),
    "mistakes-over-time": lambda: mistakes_over_time(*panels()),
    "winnow-against-perceptron": lambda: winnow_against_perceptron(*panels()),
    "mistakes-against-noise": lambda: mistakes_against_noise(*panels()),
    "linear-hinge": lambda: _side_by_side(linear_hinge_loss, cumulative_linear_hinge),
    "margin-by-pass": lambda: margin_by_pass(*panels()),
    "decision-boundaries": _boundaries,
    "losses": lambda: _side_by_side(loss_functions, partial(loss_functions, names=tuple(ol.losses.REGRESSION_LOSSES))),
}


def save_all(
    folder: str | os.PathLike[str], names: Sequence[str] = (), formats: Sequence[str] = ("png", "svg")
) -> Iterator[Path]:
    """Write the figures, or those named, and yield each path."""
    if unknown := set(names) - set(FIGURES):
        raise ol.ParameterError(f"there is no figure named {unknown.pop()!r}; choose from {', '.join(FIGURES)}")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in names or FIGURES:
        ax = FIGURES[name]()
        for suffix in formats:
            path = Path(folder, f"{name}.{suffix}")
            save(ax, path)
            yield path
