"""What the second-order theorems share: A = r·I + Σ xxᵀ over the updates, and how its determinant grows."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy import linalg

from bounds.geometry.problem import dense
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems._perceptron import hinge_comparator, starts_at_zero


class SecondOrderTheorem(Theorem):
    ridge: ClassVar[str]
    """The name of the learner's r."""

    def comparator(self, run: Run) -> Floats:
        if run.settings.get("covariance", "full") != "full":
            raise NotApplicable('no theorem covers a diagonal covariance; it needs covariance="full"')
        if not (u := hinge_comparator(run)).any():
            raise NotApplicable("the best comparator is zero, at which this bound only repeats the count")
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        margins, benign = run.margins_of(u), np.cumsum(run.updates & ~run.mistakes)
        size = run.settings.get(self.ridge) * (u @ u) + np.cumsum(run.updates * margins**2)
        loss = np.cumsum(run.updates * run.losses_of(u))
        bound = np.sqrt(size * (np.cumsum(self._log_growth(run)) + benign)) + loss - benign
        return Sides(np.cumsum(run.mistakes), bound, benign)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        path, ridge = run.weights, run.settings.get(self.ridge)
        rows, thetas = np.flatnonzero(run.updates), np.zeros_like(path.states[:1])
        thetas = np.cumsum(np.vstack([thetas, dense(run.problem.Z[run.order[rows]])]), axis=0)[np.cumsum(run.updates)]
        after = np.einsum("ij,ij->i", thetas, path.states[path.at[1:]])
        # Rounding in w is magnified by the square root of A's condition number.
        size = np.linalg.norm(thetas, axis=1) * np.sqrt(path.squares[1]) + 1
        size = np.maximum.accumulate(size) * (1 + 1e-5 * np.sqrt(np.cumsum(run.squared) / ridge))
        due = run.updates * (1 - (1 - run.margins) ** 2 * np.exp(-self._log_growth(run)))
        yield starts_at_zero(run)
        yield ProofStep(
            "θ′·w′ − θ·w = 1 − (1 − m)²r/(r + v) on an update",
            np.diff(after, prepend=0),
            due,
            size,
            is_identity=True,
        )
        allowed = np.where(run.mistakes, self._log_growth(run), run.updates)
        yield ProofStep("that is at most ln(1 + v/r) on a mistake, and 1 otherwise", due, allowed, 1.0)

    def _log_growth(self, run: Run) -> Floats:
        """ln det A′ − ln det A = ln(1 + v/r) for each round. Triangular roots keep it accurate on unscaled rows."""
        root = np.sqrt(run.settings.get(self.ridge)) * np.eye(run.problem.width)
        growth, rounds, size = (
            np.zeros(run.n_rounds),
            np.flatnonzero(run.updates),
            max(32, run.problem.width // 2),
        )
        for start in range(0, len(rounds), size):
            block = rounds[start : start + size]
            rows = dense(run.problem.Z[run.order[block]])
            whitened = linalg.solve_triangular(root, rows.T, trans="T")
            growth[block] = np.log(np.diag(np.linalg.qr(np.vstack([whitened, np.eye(len(block))]), "r")) ** 2)
            root = np.linalg.qr(np.vstack([root, rows]), "r")
        return np.maximum(growth, 0)
