"""What the theorems about kernel learners of bounded memory share."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from bounds import comparators, streams
from bounds.draw import Draw
from bounds.geometry.losses import hinge
from bounds.geometry.rows import Floats, dense
from bounds.recording.run import Run
from bounds.streams import Stream
from bounds.theorem import Theorem

_SHARES = np.linspace(0, 1, 33)


class BudgetTheorem(Theorem[Floats]):
    has_additive_steps = False
    longest_stream: ClassVar[int] = 300

    def stream(self, draw: Draw) -> Stream:
        """A wide margin, so that a short u does well, and noise, so that the store overflows. No row repeats."""
        length = min(2 * draw.length, self.longest_stream)
        width = int(np.clip(draw.width, 2, 8))
        margin = draw.choose(0.5, 0.9) * draw.scale
        clean = streams.separable(length, width, margin, draw.scale, draw.seed())
        return streams.noisy(clean, draw.choose(0.02, 0.1), draw.seed())


def short_comparator(run: Run, longest: float, bound: Callable[[Floats, Floats], Floats]) -> Floats:
    """The multiple of an SVM or of the mean z, of norm at most `longest`, that has the least `bound(‖u‖², L)`."""
    best = np.zeros(run.problem.width)
    lowest = np.inf
    for direction in (comparators.for_hinge(run), run.problem.Z.sum(axis=0)):
        margins = run.margins_of(direction)
        if not (margins > 0).any():
            continue
        enough = 1 / np.quantile(margins[margins > 0], 0.05, method="lower")  # past this, little loss is left to gain
        multiples = _SHARES * min(longest / np.linalg.norm(direction), enough)
        values = bound(multiples**2 * (direction @ direction), hinge(np.outer(multiples, margins)).sum(axis=1))
        if values.min() < lowest:
            best = multiples[values.argmin()] * direction
            lowest = values.min()
    return best


def row_of(run: Run, t: int) -> Floats:
    """z of a round."""
    example = run.order[t]
    return dense(run.problem.Z[example : example + 1])[0]
