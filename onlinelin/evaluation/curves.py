"""The learning curve."""

from typing import Any

from onlinelin.display.drawing import axes, finish, line
from onlinelin.engine.state import Floats

_LOSSES = {"mae": "mean absolute error", "error_rate": "error rate"}


def learning_curve(curve: tuple[Any, Floats, Floats], window: int, loss_name: str, ax: Any = None) -> Any:
    """Draw what `Metrics.curve` returns."""
    rounds, so_far, recent = curve
    ax = axes(ax)
    line(ax, 0, rounds, so_far, "so far")
    line(ax, 1, rounds, recent, f"over about the last {window:,}")
    return finish(ax, "guesses made", _LOSSES[loss_name], "Progressive validation")
