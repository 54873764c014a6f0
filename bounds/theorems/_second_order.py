"""What the second-order theorems share: A = r·I + Σ xxᵀ over the updates, and how its determinant grows."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy import linalg

from bounds import comparators
from bounds.geometry.rows import Flags, Floats, dense, row_squares
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides, Theorem


class SecondOrderTheorem(Theorem[Floats]):
    has_additive_steps = False
    ridge_name: ClassVar[str]
    """The name of the learner's r."""

    def updates(self, run: Run) -> Flags:
        """The rounds on which the rule had to update."""
        raise NotImplementedError

    def comparator(self, run: Run) -> Floats:
        if run.settings.get("covariance", "full") != "full":
            raise NotApplicable('no theorem covers a diagonal covariance; it needs covariance="full"')
        return comparators.unless_zero(comparators.for_hinge(run))

    def sides(self, run: Run, u: Floats) -> Sides:
        updates = self.updates(run)
        harmless = run.total(updates & ~run.mistakes)
        uAu = run.settings.number(self.ridge_name) * (u @ u) + run.total(updates * run.margins_of(u) ** 2)
        log_determinant = run.total(self._log_growth(run))
        loss = run.total(updates * run.losses_of(u))
        bound = np.sqrt(uAu * (log_determinant + harmless)) + loss - harmless
        return Sides(run.total(run.mistakes), bound, harmless)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        path = run.weights
        updates = self.updates(run)
        growth = self._log_growth(run)
        rounds = np.flatnonzero(updates)
        steps = run.importance[rounds, None] * dense(run.problem.Z[run.order[rounds]])
        thetas = np.cumsum(np.vstack([np.zeros(run.problem.width), steps]), axis=0)[np.cumsum(updates)]
        rise = np.diff(path.dots_after(thetas), prepend=0)
        due = updates * run.importance * (1 - (1 - run.margins) ** 2 * np.exp(-growth))

        # Rounding in w is magnified by the square root of A's condition number.
        magnified = 1 + 1e-5 * np.sqrt(run.total(run.squared) / run.settings.number(self.ridge_name))
        size = np.maximum.accumulate(np.sqrt(row_squares(thetas) * path.squares[1]) + run.importance) * magnified
        yield ProofStep("θ′·w′ − θ·w = 1 − (1 − m)²r/(r + v) on an update", rise, due, size, is_identity=True)

        allowed = run.importance * np.where(run.mistakes, growth, updates)
        yield ProofStep("that is at most ln(1 + v/r) on a mistake, and 1 otherwise", due, allowed, run.importance)

    def _log_growth(self, run: Run) -> Floats:
        ridge = run.settings.number(self.ridge_name)
        return run.remember((self.name, "log growth"), lambda: _log_growth(run, self.updates(run), ridge))


def _log_growth(run: Run, updates: Flags, ridge: float) -> Floats:
    """ln det A′ − ln det A = ln(1 + v/r), for each round. Triangular roots keep it accurate on unscaled rows."""
    root = np.sqrt(ridge) * np.eye(run.problem.width)
    growth = np.zeros(run.n_rounds)
    rounds = np.flatnonzero(updates)
    size = max(32, run.problem.width // 2)
    for start in range(0, len(rounds), size):
        block = rounds[start : start + size]
        rows = np.sqrt(run.importance[block, None]) * dense(run.problem.Z[run.order[block]])
        whitened = linalg.solve_triangular(root, rows.T, trans="T")
        growth[block] = np.log(np.diag(np.linalg.qr(np.vstack([whitened, np.eye(len(block))]), "r")) ** 2)
        root = np.linalg.qr(np.vstack([root, rows]), "r")
    return np.maximum(growth, 0)
