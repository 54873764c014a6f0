"""A data set as the theorems see it: rows z = y·x, their norms, and the comparators fitted to them."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from bounds.geometry import solvers
from bounds.geometry.losses import hinge
from bounds.geometry.rows import (
    Floats,
    Integers,
    Rows,
    dense,
    paired_dots,
    row_squares,
    scale_rows,
    stacked,
    with_constant,
)

OfComparator = Callable[[Floats, Floats], float]
"""A function of a comparator u, and of its hinge loss on each example."""


@dataclass(eq=False)
class Problem:
    """Each example asks for z·u ≥ target of each of its rows: one if it is binary, else one for each rival."""

    Z: Rows
    """A block of n rows for each rival."""
    squared: Floats
    """For each example, ‖z‖²."""
    labels: Floats
    """±1, a class's number, or a regressor's target."""
    targets: Floats | None = None
    """1, unless this is regression."""
    X: Rows = None
    """The examples as they were given, without a constant feature."""
    publish: Callable[[Floats], Floats] = np.copy
    """Turns a comparator into the form that a report shows."""
    kernel: Callable[[Integers, Integers], Floats] | None = None
    """Under a kernel, its value for each pair of these examples, with the intercept. Z may hold only a part of it."""
    _fitted: dict[Hashable, Floats] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return len(self.squared)

    @property
    def width(self) -> int:
        return self.Z.shape[1]

    @cached_property
    def radius(self) -> float:
        return math.sqrt(self.squared.max())

    def margins(self, u: Floats) -> Floats:
        """u's margin on each example, against its worst rival; for regression, 1 minus its excess error."""
        margins = self.Z @ u
        if self.targets is not None:
            margins = margins - self.targets + 1.0
        return margins.reshape(-1, self.n).min(axis=0)

    def paired_margins(self, examples: Integers, vectors: Floats, chosen: Integers) -> Floats:
        """The margin of the vector `chosen[i]` on the example `examples[i]`."""
        margins = np.full(len(examples), np.inf)
        for first in range(0, self.Z.shape[0], self.n):
            rows = first + examples
            against_rival = paired_dots(self.Z[rows], vectors, chosen)
            if self.targets is not None:
                against_rival = against_rival - self.targets[rows] + 1.0
            margins = np.minimum(margins, against_rival)
        return margins

    def products(self, some: Integers, others: Integers) -> Floats:
        """z·z′ for each pair of these examples of a binary problem."""
        if self.kernel is None:
            return dense(self.Z[some] @ self.Z[others].T)
        return self.kernel(some, others) * np.outer(self.labels[some], self.labels[others])

    def losses(self, u: Floats) -> Floats:
        return hinge(self.margins(u))

    def rescaled(self, u: Floats | None) -> Floats | None:
        """u scaled to a least margin of 1, or None if it does not separate the data."""
        if u is None:
            return None
        least = self.margins(u).min()
        is_clear_of_rounding = least > 1e-13 * self.radius * np.linalg.norm(u)
        return u / least if is_clear_of_rounding else None

    @cached_property
    def separator(self) -> Floats | None:
        """A short u with no loss on any example, verified; or None if none was found."""
        if self.targets is not None:
            room = 1e-9 * np.abs(self.targets).max()
            u = solvers.hard_margin(self.Z, self.targets + room, self.radius or 1.0)
            return None if u is None or self.losses(u).any() else u
        if self.squared.min() == 0:
            return None
        u = self.rescaled(solvers.hard_margin(self.Z, self.wanted, self.radius))
        if u is None:
            return None
        # On a tight stream the answer is a round number, and rounding removes the solver's last-digit noise.
        mantissas, exponents = np.frexp(u)
        rounded = self.rescaled(np.ldexp(np.round(mantissas * 2**40), exponents - 40))
        if rounded is not None and rounded @ rounded <= (u @ u) * (1 + 1e-14):
            return rounded
        return u

    def svm(self, C: float, *, squared: bool) -> Floats:
        """Nearly the minimiser of ½‖u‖² + C·Σℓ, or of ½‖u‖² + C·Σℓ² if `squared`."""
        power = 2 if squared else 1

        def cost(u: Floats, losses: Floats) -> float:
            return float(u @ u / 2 + C * (losses**power).sum())

        return self.fit(("svm", C, squared), cost, lambda u, losses: C, squared=squared, first_c=C)

    def fit(
        self, key: Hashable, cost: OfComparator, next_c: OfComparator, *, squared: bool, first_c: float | None = None
    ) -> Floats:
        """The cheapest of zero, the separator, and a run of SVM solutions in which `next_c` sets each next C.

        The answer is kept under `key`, since several theorems ask for the same one.
        """
        if key in self._fitted:
            return self._fitted[key]
        best = np.zeros(self.width)
        lowest = cost(best, self.losses(best))
        if self.radius:
            C = first_c or 0.5 / self.radius**2
            descent = solvers.Descent(self.Z, self.wanted)
            for _ in range(descent.affordable_solves):
                u = descent.solve(C, squared=squared)
                losses = self.losses(u)
                if (value := cost(u, losses)) < lowest:
                    best = u
                    lowest = value
                C = next_c(u, losses)
                if not 0 < C < math.inf:
                    break
        exact = self.separator
        if exact is not None and cost(exact, self.losses(exact)) <= lowest * (1 + 1e-12):
            best = exact
        self._fitted[key] = best
        return best

    @cached_property
    def wanted(self) -> Floats:
        """The target of each row of Z."""
        return np.ones(self.Z.shape[0]) if self.targets is None else self.targets


def binary(X: Rows, signs: Floats, constant: float) -> Problem:
    Z = scale_rows(with_constant(X, constant), signs)
    return Problem(Z, row_squares(Z), signs, X=X)


def regression(X: Rows, y: Floats, constant: float, epsilon: float) -> Problem:
    """Each example asks for u·x ≥ y − ε, and for −u·x ≥ −y − ε."""
    rows = with_constant(X, constant)
    return Problem(stacked([rows, -rows]), row_squares(rows), y, np.concatenate([y, -y]) - epsilon, X)


def multiclass(X: Rows, codes: Integers, n_classes: int, constant: float) -> Problem:
    """u has a block for each class, and z is +x in the label's block and −x in a rival's."""
    rows = sparse.csr_array(with_constant(X, constant))
    width = rows.shape[1]

    def in_blocks(classes: Integers) -> Rows:
        indices = rows.indices + np.repeat(classes * width, np.diff(rows.indptr))
        return sparse.csr_array((rows.data, indices, rows.indptr), shape=(len(codes), n_classes * width))

    Z = stacked([in_blocks(codes) - in_blocks((codes + shift) % n_classes) for shift in range(1, n_classes)])
    labels = codes.astype(np.float64)
    return Problem(Z, 2 * row_squares(rows), labels, X=X, publish=lambda u: u.reshape(n_classes, width))
