"""A learner's weights, round by round."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bounds.geometry.moving import Moving
from bounds.geometry.rows import Flags, Floats, Integers, Rows, paired_dots, row_squares

# The audit covers the first rounds, up to each of these.
MAX_AUDITED_ROUNDS = 100_000
MAX_WEIGHTS_READ = 2**27
MAX_WEIGHTS_KEPT = 2**24

UNDERFLOW = 1e-250
_BLOCK_CELLS = 2**20


@dataclass(frozen=True)
class Path:
    """The weights before each of the first rounds, and after the last. Repeats are stored once."""

    states: Floats
    at: Integers
    """For each moment, its row of `states`."""
    resolution: float = UNDERFLOW
    """A weight this small beside the largest may be lost."""

    @property
    def n_rounds(self) -> int:
        return len(self.at) - 1

    @property
    def moved(self) -> Flags:
        """The rounds that changed the weights."""
        return self.at[1:] != self.at[:-1]

    def around(self, of_states: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """A function of the weights, which it takes as rows, before and after each round."""
        values = of_states(self.states)[self.at]
        return values[:-1], values[1:]

    def dots(self, u: Floats | Moving) -> tuple[Floats, Floats]:
        """u·w before and after each round. A u that moves is that round's in both."""
        if isinstance(u, Moving):
            return self._moving_dots(u, self.at[:-1]), self._moving_dots(u, self.at[1:])
        return self.around(lambda states: states @ u)

    def approach(self, u: Floats | Moving) -> tuple[Floats, Floats]:
        """‖w − u‖² − ‖w′ − u‖² for each round, and the size of the terms that cancel in it."""
        old_dot, new_dot = self.dots(u)
        old_square, new_square = self.squares
        u_squared = u.squares[: self.n_rounds] if isinstance(u, Moving) else u @ u
        return old_square - new_square + 2 * (new_dot - old_dot), old_square + new_square + u_squared

    def pair(self, t: int) -> tuple[Floats, Floats]:
        """The weights before and after round t, counted from 0."""
        return self.states[self.at[t]], self.states[self.at[t + 1]]

    @property
    def distances(self) -> Floats:
        """‖w′ − w‖ for each round."""
        return self.moved * np.append(0.0, np.linalg.norm(np.diff(self.states, axis=0), axis=1))[self.at[1:]]

    @cached_property
    def squares(self) -> tuple[Floats, Floats]:
        """‖w‖² before and after each round."""
        return self.around(row_squares)

    def dots_after(self, rows: Rows) -> Floats:
        """Each round's new weights times that round's row."""
        return paired_dots(rows, self.states, self.at[1:])

    def _moving_dots(self, u: Moving, at: Integers) -> Floats:
        size = max(1, _BLOCK_CELLS // max(self.states.shape[1], 1))
        blocks = (slice(start, min(start + size, len(at))) for start in range(0, len(at), size))
        return np.concatenate([paired_dots(self.states[at[block]], u.vectors, u.at[block]) for block in blocks])


class Recorder:
    """Collects a `Path`, until a limit is reached."""

    def __init__(self, first: Floats) -> None:
        self._states = [first]
        self._at = [0]

    @property
    def is_full(self) -> bool:
        size = len(self._states[0])
        return (
            len(self._at) > MAX_AUDITED_ROUNDS
            or len(self._at) * size > MAX_WEIGHTS_READ
            or len(self._states) * size > MAX_WEIGHTS_KEPT
        )

    def add(self, weights: Floats) -> None:
        """Take the weights after one more round. Raises FloatingPointError if they are not finite."""
        if weights is not self._states[-1] and (weights != self._states[-1]).any():
            if not np.isfinite(weights).all():
                raise FloatingPointError("a weight is not a finite number")
            self._states.append(weights)
        self._at.append(len(self._states) - 1)

    def path(self, resolution: float = UNDERFLOW) -> Path:
        return Path(np.array(self._states), np.array(self._at), resolution)
