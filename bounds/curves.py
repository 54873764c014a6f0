"""Draw results over time: what a theorem limits, under its bounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bounds.geometry.rows import Floats
from bounds.result import Result
from onlinelin.display import drawing

_MOST_POINTS = 1500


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
        _line(axes, 0, shown[0].observed, str(quantity), linewidth=2.6)
        for number, curves in enumerate(shown):
            _line(axes, 1 + number % 6, curves.bound, f"bound: {curves.result.theorem}")
    else:
        shown = [min(group, key=lambda curves: curves.bound[-1]) for group in by_label.values()]
        for style, curves in enumerate(shown):
            _line(axes, style, curves.observed, f"{quantity}[{curves.result.label}]", linestyle="-", marked=True)
            _line(axes, style, curves.bound, f"bound: {curves.result.theorem}", linestyle=":")
    _fit_height(axes, shown)
    return drawing.finish(axes, "round", f"cumulative {quantity}", title, ncols=1 + len(by_label) // 6)


def _line(ax: Axes, style: int, values: Floats, label: str, *, marked: bool = False, **look: object) -> None:
    rounds = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).astype(int))
    drawing.line(ax, style, rounds + 1, values[rounds], label, marked=marked, markevery=0.15, **look)


def _fit_height(ax: Axes, shown: Sequence[_Curves]) -> None:
    """Show the ends of all the curves, on a logarithmic scale if the bounds would flatten the rest."""
    observed = max(float(curves.observed[-1]) for curves in shown)
    bound = max((float(curves.bound[-1]) for curves in shown if np.isfinite(curves.bound[-1])), default=0.0)
    if bound > 30 * max(observed, 1):
        ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(0, 1.08 * max(bound, observed, 1e-9))
