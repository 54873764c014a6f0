"""The learning curve."""

from typing import Any

from onlinelin.display.drawing import axes, finish, line
from onlinelin.evaluation.metrics import Metrics


def learning_curve(metrics: Metrics, ax: Any = None) -> Any:
    ax, (rounds, so_far, recent) = axes(ax), metrics.curve()
    line(ax, 0, rounds, so_far, "so far")
    line(ax, 1, rounds, recent, f"over about the last {metrics.window:,}")
    name = {"mae": "mean absolute error", "error_rate": "error rate"}[metrics.loss_name]
    return finish(ax, "guesses made", name, "Progressive validation")
