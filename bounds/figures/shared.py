"""What the figures share."""

from typing import TypeAlias

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from bounds.inputs import GivenLabels, GivenRows
from onlinelin.display.drawing import line

GivenStream: TypeAlias = tuple[GivenRows, GivenLabels]


def limit_line(ax: Axes, x: ArrayLike, y: ArrayLike, label: str) -> None:
    """Draw what no learner can pass, as a thin black line."""
    line(ax, 0, x, y, label, color="black", linestyle="-", linewidth=1.0)
