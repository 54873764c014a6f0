"""Draw results over time: what a theorem limits, under its bounds."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bounds.geometry.rows import Floats, Integers
from bounds.result import Result
from onlinelin.display import drawing

_MOST_POINTS = 1500
_DRAWN_TOGETHER = (
    "novikoff", "hinge", "freund-schapire", "mohri-l1", "mohri-l2", "mohri-logistic", "average-margin", "tracking",
)  # fmt: skip
"""The Perceptron's many bounds, each of which keeps its dash and marker from figure to figure."""


class _Curves(NamedTuple):
    result: Result
    observed: Floats
    bound: Floats


def draw(ax: Axes | None, results: Sequence[Result], title: str) -> Axes:
    """Draw what the first result that has a bound limits. With several classes, draw each under its best bound."""
    axes: Axes = drawing.axes(ax)
    by_label: dict[str | None, list[_Curves]] = {}
    quantity = next((result.quantity for result in results if result.bound_by_round is not None), None)
    for result in results:
        if result.observed_by_round is None or result.bound_by_round is None or result.quantity != quantity:
            continue
        group = by_label.setdefault(result.label, [])
        if not group or np.array_equal(result.observed_by_round, group[0].observed):
            group.append(_Curves(result, result.observed_by_round, result.bound_by_round))
    if not by_label:
        axes.text(0.5, 0.5, "no theorem applies", ha="center", transform=axes.transAxes)
        return drawing.finish(axes, "round", "", title)

    if None in by_label:
        shown = by_label[None]
        drawing.line(axes, 0, *by_round(shown[0].observed), str(quantity), linewidth=2.6)
        names = [curves.result.theorem for curves in shown]
        for style, curves in zip(styles_of(names), shown, strict=True):
            draw_bound(axes, style, curves.bound, f"bound: {curves.result.theorem}")
    else:
        shown = [min(group, key=lambda curves: curves.bound[-1]) for group in by_label.values()]
        for style, curves in enumerate(shown):
            label = f"{quantity}[{curves.result.label}]"
            drawing.line(axes, style, *by_round(curves.observed), label, marked=True, markevery=0.15)
            draw_bound(axes, style, curves.bound, f"bound: {curves.result.theorem}")
    _fit_height(axes, shown)
    legend = drawing.below(3) if len(axes.lines) > 4 else {}
    return drawing.finish(axes, "round", f"cumulative {quantity}", title, **legend)


def styles_of(theorems: Sequence[str]) -> list[int]:
    """The style of each bound: its own if it has one, else the first that is free."""
    own = {name: style for style, name in enumerate(_DRAWN_TOGETHER) if name in theorems}
    free = (style for style in count() if style not in own.values())
    return [own[name] if name in own else next(free) for name in theorems]


def by_round(values: Floats) -> tuple[Integers, Floats]:
    """The rounds, from 1, and their values; of a long stream, as many as a picture can show."""
    rounds = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).astype(np.intp))
    return rounds + 1, values[rounds]


def draw_bound(ax: Axes, style: int, values: Floats, label: str) -> None:
    """Draw a bound over the rounds. Markers are staggered, so that bounds which coincide can all be seen."""
    drawing.bound_line(ax, style, *by_round(values), label, marked=True, markevery=(0.03 * (1 + style % 7), 0.22))


def _fit_height(ax: Axes, shown: Sequence[_Curves]) -> None:
    """Show the ends of all the curves, on a logarithmic scale if the bounds would flatten the rest."""
    observed = max(float(curves.observed[-1]) for curves in shown)
    bound = max((float(curves.bound[-1]) for curves in shown if np.isfinite(curves.bound[-1])), default=0.0)
    if bound > 30 * max(observed, 1):
        ax.set_yscale("symlog", linthresh=1)
        ax.set_ylim(0, 3 * bound)
    else:
        ax.set_ylim(0, 1.08 * max(bound, observed, 1e-9))
