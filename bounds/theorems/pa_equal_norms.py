"""On rows of one norm, plain PA's squared loss is limited by any comparator's. For mixed norms that is false."""

from typing import Any

import numpy as np

import onlinelin as ol
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import Sides
from bounds.theorems._passive_aggressive import PassiveAggressiveTheorem
from bounds.theorems._perceptron import root_comparator


class PAEqualNorms(PassiveAggressiveTheorem):
    name = "pa-equal-norms"
    rank = 4.2
    source = "Crammer et al. 2006, Theorem 3, which has R = 1"
    assumptions = "every row has norm R"
    inequality = r"\sum_t \ell_t^2 \le (R \lVert u \rVert + 2 D)^2"
    inputs = "unit"
    variant = "PA"
    step = "(ℓ² − 2ℓℓ*)/R²"

    def learners(self) -> list[Any]:
        return [ol.PassiveAggressive("PA"), ol.PassiveAggressiveRegressor("PA", fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        if not run.problem.squared.min() > run.problem.squared.max() * (1 - 1e-12):
            raise NotApplicable("the rows do not all have the same norm")
        return root_comparator(run, run.problem.radius / 2)

    def sides(self, run: Run, u: Floats) -> Sides:
        deviation = np.sqrt(np.cumsum(run.losses_of(u) ** 2))
        return Sides(np.cumsum(run.losses**2), (run.problem.radius * np.linalg.norm(u) + 2 * deviation) ** 2)

    def least_approach(self, run: Run, u: Floats) -> Floats:
        return run.losses * (run.losses - 2 * run.losses_of(u)) / run.squared
