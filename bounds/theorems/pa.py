"""On a separable stream, plain PA's squared loss, and so its count of mistakes, is at most (R/γ)²."""

import numpy as np

from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Sides
from bounds.theorems._passive_aggressive import PassiveAggressiveTheorem
from bounds.theorems._perceptron import separator


class PA(PassiveAggressiveTheorem):
    name = "pa"
    rank = 4.1
    source = "Crammer et al. 2006, Theorem 2"
    assumptions = "u has no loss"
    inequality = r"\sum_t \ell_t^2 \le R^2 \lVert u \rVert^2"
    inputs = "separable"
    variant = "PA"
    step = "ℓ²/‖x‖²"

    def comparator(self, run: Run) -> Floats:
        return separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(run.losses**2), run.radius_squared * (u @ u))

    def least_approach(self, run: Run, u: Floats) -> Floats:
        return run.losses**2 / run.squared
