"""Comparators that change from round to round."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from bounds.geometry import solvers
from bounds.geometry.problem import Problem
from bounds.geometry.rows import Floats, Integers, row_squares

_SHORTEST_BLOCK = 8
_MOST_BLOCKS = 32
_MOST_CELLS = 2**22
_SOFTNESS = (0.5, 4.0, 32.0)  # the SVMs' C, times R²


class Moving:
    """A comparator that moves. Round t has `vectors[at[t]]`, or without `at`, `vectors[t]`."""

    def __init__(self, vectors: ArrayLike, at: ArrayLike | None = None) -> None:
        self.vectors: Floats = np.asarray(vectors, np.float64)
        self.at: Integers = np.arange(len(self.vectors)) if at is None else np.asarray(at, np.intp)

    def __repr__(self) -> str:
        return f"Moving({len(self.vectors):,} vectors over {len(self.at):,} rounds)"

    @cached_property
    def squares(self) -> Floats:
        """‖u‖² of each round."""
        return row_squares(self.vectors)[self.at]

    @cached_property
    def largest_norm(self) -> Floats:
        """Γ of each prefix."""
        return np.sqrt(np.maximum.accumulate(self.squares))

    @cached_property
    def path_length(self) -> Floats:
        """P of each prefix: how far u has travelled."""
        rounds = np.flatnonzero(np.diff(self.at)) + 1
        moves = np.zeros(len(self.at))
        moves[rounds] = np.linalg.norm(self.vectors[self.at[rounds]] - self.vectors[self.at[rounds - 1]], axis=1)
        return np.cumsum(moves)

    def within(self, radius: float) -> "Moving":
        """The same, with each vector that is longer than `radius` scaled down to it."""
        excess = np.maximum(1.0, np.linalg.norm(self.vectors, axis=1, keepdims=True) / radius)
        return Moving(self.vectors / excess, self.at)


def fitted_to_blocks(problem: Problem, order: Integers) -> Iterator[Moving]:
    """Comparators that have an SVM for each block of rounds, for blocks of several lengths."""
    most_blocks = min(_MOST_BLOCKS, _MOST_CELLS // max(problem.width, 1))
    if not problem.radius or most_blocks < 2:
        return
    firsts = np.arange(0, problem.Z.shape[0], problem.n)
    constraints = (firsts[:, None] + order).ravel()
    rows = sparse.csr_array(problem.Z)[constraints]
    length = _SHORTEST_BLOCK
    while length * most_blocks < len(order):
        length *= 2
    while length < len(order):
        at = np.arange(len(order)) // length
        n_blocks = int(at[-1]) + 1
        # Each block gets columns of its own, so one program solves them all.
        offsets = np.repeat(np.tile(at, len(firsts)) * problem.width, np.diff(rows.indptr))
        shape = (len(constraints), n_blocks * problem.width)
        apart = sparse.csr_array((rows.data, rows.indices + offsets, rows.indptr), shape=shape)
        descent = solvers.Descent(apart, problem.wanted[constraints])
        for softness in _SOFTNESS:
            yield Moving(descent.solve(softness / problem.radius**2, squared=False).reshape(n_blocks, -1), at)
        length *= 2
