"""Draw examples of two features, and what a learner predicts around them."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from bounds.figures.shared import GivenStream, NotTwoFeatures, feature_names, require_few_classes
from bounds.geometry.rows import Flags, Floats, dense
from bounds.inputs import as_codes, as_matrix, as_signs
from onlinelin.display.drawing import COLOURS, MARKERS, below, finish, line
from onlinelin.display.spreadsheet import unlisted

_LIKE_UNITS = 3  # axes whose spans differ by more than this are not drawn to one scale
_MOST_SHAPES = 3000  # more examples than this go into an SVG as one image
_POSITIVE_SIDE = "#d5e2f2"


class Plane:
    """A stream of two features, and a grid of points that covers it."""

    def __init__(self, stream: GivenStream, declared: Sequence[Hashable] | None = None, steps: int = 200) -> None:
        rows, labels = stream
        matrix = as_matrix(rows)
        if matrix.shape[1] != 2:
            raise NotTwoFeatures(f"the figure needs rows of 2 features, but these have {matrix.shape[1]:,}")
        self.X = dense(matrix)
        self.names = feature_names(rows) or ["x₁", "x₂"]
        self.codes, self.classes = as_codes(labels, len(self.X), declared)
        require_few_classes(stream)
        self.labels = [self.classes[code] for code in self.codes]
        self._declared = declared
        self._steps = steps
        self.cover(self.X)

    @property
    def signs(self) -> Floats:
        return as_signs(self.labels, len(self.X), self._declared)

    def cover(self, points: Floats, room: float = 0.25) -> None:
        """Lay the grid over these points, with a share of their span as room on each side."""
        spans = np.ptp(points, axis=0)
        self._has_like_units = bool(spans.max() <= _LIKE_UNITS * spans.min())
        reach = (0.5 + room) * np.where(self._has_like_units, spans.max(), spans)
        reach[reach == 0] = 1.0
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        self._across, self._up = np.meshgrid(*np.linspace(middle - reach, middle + reach, self._steps).T)
        self.grid = np.column_stack([self._across.ravel(), self._up.ravel()])

    def shade(self, ax: Axes, scores: Floats) -> None:
        """Tint where the grid's scores are positive; or, with a column for each class, where each class leads."""
        if scores.ndim == 1:
            least = 1e-12 * np.abs(scores).max() or 1.0
            ax.contourf(self._across, self._up, self._as_grid(scores), [least, np.inf], colors=[_POSITIVE_SIDE])
            return
        for code, lead in _leads(scores).items():
            tint = to_rgba(COLOURS[code % len(COLOURS)], 0.18)
            ax.contourf(self._across, self._up, self._as_grid(lead), [0, np.inf], colors=[tint])

    def outline(self, ax: Axes, scores: Floats, name: str = "boundary", colour: str = "black", dash: str = "-") -> None:
        """Draw the curves on which the prediction changes."""
        for lead in [scores] if scores.ndim == 1 else _contests(scores):
            if lead.min() < 0 < lead.max():
                heights = self._as_grid(lead)
                curve = ax.contour(self._across, self._up, heights, [0], colors=colour, linestyles=dash, linewidths=1.2)
                curve.set(label=unlisted(name), zorder=3.5)

    def draw_examples(self, ax: Axes, *, is_binary: bool = True, is_met: Flags | None = None) -> None:
        """Draw each class in its style. The positive or first one is filled, and examples not yet met are faint."""
        styles = np.where(self.signs > 0, 0, 1) if is_binary else self.codes
        is_met = np.ones(len(self.X), bool) if is_met is None else is_met
        for style in np.unique(styles).tolist():
            members = styles == style
            self._scatter(ax, members & is_met, style, 1.0, f"label {self.classes[self.codes[members][0]]}")
            if not is_met.all():
                self._scatter(ax, members & ~is_met, style, 0.25, None)

    def finish(self, ax: Axes, title: str, columns: int = 3) -> Axes:
        """Show the grid's extent, and label the axes."""
        ax.set_xlim(self._across.min(), self._across.max())
        ax.set_ylim(self._up.min(), self._up.max())
        if self._has_like_units:
            ax.set_aspect("equal")
        return finish(ax, self.names[0], self.names[1], title, **below(columns), handlelength=2)

    def _scatter(self, ax: Axes, members: Flags, style: int, opacity: float, label: str | None) -> None:
        colour = COLOURS[style % len(COLOURS)]
        size = np.clip(240 / np.sqrt(len(self.X)), 3, 60)
        ax.scatter(
            self.X[members, 0],
            self.X[members, 1],
            size,
            marker=MARKERS[style % len(MARKERS)],
            facecolor="white" if style else colour,
            edgecolor=colour,
            linewidth=min(1.0, size / 12),
            alpha=opacity,
            zorder=3,
            label=label,
            rasterized=len(self.X) > _MOST_SHAPES,
        )

    def _as_grid(self, values: Floats) -> Floats:
        return values.reshape(self._across.shape)


def line_through(ax: Axes, style: int, points: Floats, label: str, **look: Any) -> None:
    line(ax, style, points[:, 0], points[:, 1], label, **look)


def _leads(scores: Floats) -> dict[int, Floats]:
    """By how much each class that wins somewhere leads its best rival."""
    if not scores.size or not np.ptp(scores, axis=1).any():
        return {}
    winners = np.unique(scores.argmax(axis=1)).tolist()
    return {code: scores[:, code] - np.delete(scores, code, axis=1).max(axis=1) for code in winners}


def _contests(scores: Floats) -> Iterator[Floats]:
    """For each pair of classes, the gap between their scores, masked except where they are the best two."""
    if scores.shape[1] < 2:
        return
    best_two = np.sort(scores.argsort(axis=1)[:, -2:], axis=1)
    for pair in np.unique(best_two, axis=0):
        yield np.ma.masked_where((best_two != pair).any(axis=1), scores[:, pair[0]] - scores[:, pair[1]])
