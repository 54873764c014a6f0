"""A data set as the theorems see it: rows z = y·x, their norms, and the comparators fitted to them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from bounds.geometry import solvers
from bounds.geometry.solvers import Floats


@dataclass(eq=False)
class Problem:
    """Each example asks for z·u ≥ target of each of its rows: one if it is binary, else one for each rival."""

    Z: Any
    squared: Floats
    """For each example, ‖z‖²."""
    signs: Floats
    """The labels: ±1 if binary."""
    targets: Floats | None = None
    """1, unless this is regression."""
    X: Any = None
    """The examples as they were given, without a constant feature."""
    publish: Callable[[Floats], Floats] = np.copy
    """Turns a comparator into the form that a report shows."""
    _fitted: dict[Any, Floats] = field(default_factory=dict)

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
        margins = self.Z @ u if self.targets is None else self.Z @ u - self.targets + 1.0
        return margins if len(margins) == self.n else margins.reshape(-1, self.n).min(axis=0)

    def losses(self, u: Floats) -> Floats:
        return np.maximum(0.0, 1.0 - self.margins(u))

    def rescaled(self, u: Floats | None) -> Floats | None:
        """u scaled to a least margin of 1, or None if it does not separate the data."""
        if u is None:
            return None
        least = self.margins(u).min()
        return u / least if least > 1e-13 * self.radius * np.linalg.norm(u) else None

    @cached_property
    def separator(self) -> Floats | None:
        """A short u with no loss on any example, verified; or None if none was found."""
        if self.targets is not None:
            room = 1e-9 * np.abs(self.targets).max()
            u = solvers.hard_margin(self.Z, self.targets + room, self.radius or 1.0)
            return u if u is not None and not self.losses(u).any() else None
        if (
            self.squared.min() == 0
            or (u := self.rescaled(solvers.hard_margin(self.Z, self._wanted, self.radius))) is None
        ):
            return None
        # On a tight stream the answer is a round number, and rounding removes the solver's last-digit noise.
        mantissas, exponents = np.frexp(u)
        rounded = self.rescaled(np.ldexp(np.round(mantissas * 2**40), exponents - 40))
        return rounded if rounded is not None and rounded @ rounded <= (u @ u) * (1 + 1e-14) else u

    def svm(self, C: float, *, squared: bool) -> Floats:
        """Nearly the minimiser of ½‖u‖² + C·Σℓ, or of ½‖u‖² + C·Σℓ² if `squared`."""
        power = 2 if squared else 1
        return self.fit(
            ("svm", C, squared),
            lambda u, losses: u @ u / 2 + C * (losses**power).sum(),
            lambda *_: C,
            squared,
        )

    def fit(
        self,
        key: Any,
        cost: Callable[[Floats, Floats], float],
        next_c: Callable[[Floats, Floats], float],
        squared: bool,
    ) -> Floats:
        """The cheapest of a run of SVM solutions, in which `next_c(u, its losses)` sets the next one's C."""
        if key not in self._fitted:
            best = u = np.zeros(self.width)
            lowest = cost(u, losses := self.losses(u))
            descent = solvers.Descent(self.Z, self._wanted)
            for round_ in descent.rounds() if self.radius else ():
                C = next_c(u, losses) if round_ or key[0] == "svm" else 0.5 / self.radius**2
                if not 0 < C < math.inf:
                    break
                u = descent.solve(C, squared=squared)
                if (value := cost(u, losses := self.losses(u))) < lowest:
                    best, lowest = u, value
            if (exact := self.separator) is not None and cost(exact, self.losses(exact)) <= lowest * (1 + 1e-12):
                best = exact
            self._fitted[key] = best
        return self._fitted[key]

    @cached_property
    def _wanted(self) -> Floats:
        return np.ones(self.Z.shape[0]) if self.targets is None else self.targets


def binary(X: Any, signs: Floats, fit_intercept: bool) -> Problem:
    Z = scale_rows(with_constant(X, fit_intercept), signs)
    return Problem(Z, solvers.row_squares(Z), signs, X=X)


def regression(X: Any, y: Floats, fit_intercept: bool, epsilon: float) -> Problem:
    rows = with_constant(X, fit_intercept)
    return Problem(stack([rows, -rows], 0), solvers.row_squares(rows), y, np.concatenate([y, -y]) - epsilon, X)


def multiclass(X: Any, codes: Any, n_classes: int, fit_intercept: bool) -> Problem:
    """u has a block for each class, and z is +x in the label's block and −x in a rival's."""
    rows = sparse.csr_array(with_constant(X, fit_intercept))
    width = rows.shape[1]

    def in_blocks(classes: Any) -> Any:
        indices = rows.indices + np.repeat(classes * width, np.diff(rows.indptr))
        return sparse.csr_array((rows.data, indices, rows.indptr), shape=(len(codes), n_classes * width))

    Z = stack([in_blocks(codes) - in_blocks((codes + shift) % n_classes) for shift in range(1, n_classes)], 0)
    return Problem(Z, 2 * solvers.row_squares(rows), codes, X=X, publish=lambda u: u.reshape(n_classes, width))


def with_constant(X: Any, fit_intercept: bool) -> Any:
    return stack([X, np.ones((X.shape[0], 1))], 1) if fit_intercept else X


def stack(blocks: list[Any], axis: int) -> Any:
    if sparse.issparse(blocks[0]):
        return sparse.csr_array(
            (sparse.hstack if axis else sparse.vstack)(list(map(sparse.csr_array, blocks)), format="csr")
        )
    return np.concatenate(blocks, axis)


def scale_rows(X: Any, factors: Floats) -> Any:
    return sparse.csr_array(X.multiply(factors[:, None])) if sparse.issparse(X) else X * factors[:, None]


def dense(rows: Any) -> Floats:
    return rows.toarray() if sparse.issparse(rows) else rows


def row_norms(Z: Any, p: float) -> Floats:
    """The p-norm of each row, without overflow."""
    largest = dense(abs(Z).max(axis=1)).ravel() if Z.shape[1] else np.zeros(Z.shape[0])
    if p == math.inf:
        return largest
    shares = abs(scale_rows(Z, 1 / np.where(largest > 0, largest, 1.0)))
    return largest * np.asarray((shares**p).sum(axis=1)).ravel() ** (1 / p)
