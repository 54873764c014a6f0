"""On any stream, PA-I's mistakes are limited by any comparator's hinge loss."""

from collections.abc import Iterator

import numpy as np

from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Sides
from bounds.theorems._passive_aggressive import PassiveAggressiveTheorem, total_approach


class PA1(PassiveAggressiveTheorem):
    name = "pa1"
    rank = 4.3
    source = "Crammer et al. 2006, Theorem 4"
    inequality = r"M \le \max(R^2, 1/C) \left(\lVert u \rVert^2 + 2 C L\right)"
    observed = "mistakes"
    kinds = ("binary", "multiclass")
    settings = ("C",)
    covers_importance = True
    variant = "PA-I"
    least_approach_in_words = "min(C, 1/‖x‖²)·[mistake] − 2Cℓ*"

    def comparator(self, run: Run) -> Floats:
        return run.problem.svm(run.settings.number("C") * run.epochs, squared=False)

    def sides(self, run: Run, u: Floats) -> Sides:
        C = run.settings.number("C")
        bound = np.maximum(run.radius_squared, 1 / C) * (u @ u + 2 * C * run.total(run.losses_of(u)))
        return Sides(run.total(run.mistakes), bound)

    def least_approach(self, run: Run, u: Floats) -> Floats:
        C = run.settings.number("C") * run.importance
        return np.minimum(C, 1 / run.squared) * run.mistakes - 2 * C * run.losses_of(u)

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        C = run.settings.number("C")
        budget = total_approach(run, u) + 2 * C * run.total(run.losses_of(u))
        most = np.maximum(run.radius_squared, 1 / C) * budget
        yield ProofStep("M ≤ max(R², 1/C)·(‖u‖² − ‖w − u‖² + 2CL)", run.total(run.mistakes), most)
