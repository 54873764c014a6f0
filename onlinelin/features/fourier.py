"""Random Fourier features (Rahimi and Recht 2007)."""

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from onlinelin.data.inputs import Rows
from onlinelin.data.vocabulary import Vocabulary
from onlinelin.engine.batch import Batch, buffer
from onlinelin.engine.kernel.store import multiply_matrix
from onlinelin.engine.rows import Row
from onlinelin.engine.stage import NO_ROOM, Window
from onlinelin.engine.state import Floats, State
from onlinelin.engine.views import View, ViewMachine, finish
from onlinelin.errors import InputError
from onlinelin.features.view import ViewTransform
from onlinelin.jit.compiler import jitable
from onlinelin.jit.primitives import cosine_and_sine, span, uniform_draws
from onlinelin.limits import MAX_FREQUENCIES
from onlinelin.model.parameters import Positive, Range, Seed


@jitable
def _write(state: State, row: Row, width: int, out: Window) -> int:
    frequencies = state.store
    n = frequencies.shape[1]
    if width > len(frequencies) or 2 * n > out.values.size:
        return NO_ROOM
    cosines = span(out.values[0], 0, n)
    sines = span(out.values[0], n, n)
    for i in range(n):
        cosines[i] = 0.0
    multiply_matrix(frequencies, row, cosines, n)
    size = 1.0 / math.sqrt(n)
    for i in range(n):
        cosine, sine = cosine_and_sine(cosines[i])
        cosines[i] = size * cosine
        sines[i] = size * sine
    finish(out, 2 * n, 2 * n)
    return 0


_FOURIER = View(write=_write)


class Fourier(ViewTransform):
    """Replace x by (cos ω·x, sin ω·x)/√n for n random ω, so that a linear learner acts as if under an RBF kernel.

    The product of two such rows is exp(−gamma·‖x − x′‖²), to within about 1/√(2n). Unlike a kernel learner's, the cost
    of a round is fixed.

    Args:
        gamma: As for `kernels.RBF`.
        n: How many ω there are. The rows that result are dense, and 2n wide.
        seed: Decides them, in the same way in every version. Named features get theirs in the order they are met.
    """

    gamma: Positive
    n: Annotated[int, Range(at_least=1, at_most=2**16)] = 256
    seed: Seed = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._frequencies = np.zeros((0, self.n))

    def _view(self) -> tuple[View, dict[str, float]]:
        return _FOURIER, {}

    def _tables(self, rows: Rows, machine: ViewMachine, out: Batch) -> Callable[[], Floats]:
        frequencies = self._frequencies
        width = rows.batch.width
        if width * self.n > MAX_FREQUENCIES:
            raise InputError(
                f"{width:,} features by {self.n:,} frequencies are past the limit of {MAX_FREQUENCIES:,} numbers; "
                "lower n, or put a Hasher in front"
            )
        if width >= len(frequencies):
            room = min(width + width // 4 + 8, MAX_FREQUENCIES // self.n)
            frequencies = self._frequencies = np.vstack([frequencies, self._drawn(len(frequencies), room)])
        return lambda: frequencies

    def _drawn(self, start: int, stop: int) -> Floats:
        """Return the frequencies of some features, in turns. They are normal, by Box and Muller's method."""
        first, second = uniform_draws(self.seed, 2 * start * self.n, 2 * stop * self.n).reshape(-1, 2).T
        normal = (np.sqrt(-2.0 * np.log(first)) * np.cos(2.0 * math.pi * second)).round(9)  # the same on any machine
        return normal.reshape(-1, self.n) * (math.sqrt(2.0 * self.gamma) / (2.0 * math.pi))

    def _room_for(self, rows: Rows, machine: ViewMachine, is_learning: bool) -> Batch:
        return buffer(2 * self.n, 2 * self.n, is_sparse=False)

    def _names_after(self, names: Vocabulary | None) -> Vocabulary | None:
        return None
