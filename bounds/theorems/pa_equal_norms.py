"""On rows of one norm, plain PA's squared loss is limited by any comparator's. For mixed norms that is false."""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides
from bounds.theorems._passive_aggressive import PassiveAggressiveTheorem, total_approach


class PAEqualNorms(PassiveAggressiveTheorem):
    name = "pa-equal-norms"
    rank = 4.2
    source = "Crammer et al. 2006, Theorem 3, which has R = 1"
    assumptions = "every row has norm R"
    inequality = r"\sum_t \ell_t^2 \le (R \lVert u \rVert + 2 D)^2"
    inputs = "unit"
    variant = "PA"
    least_approach_in_words = "(ℓ² − 2ℓℓ*)/R²"

    def learners(self) -> list[Model]:
        return [ol.PassiveAggressive("PA"), ol.PassiveAggressiveRegressor("PA", fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        least = run.problem.squared.min()
        if not least > 0 or least < run.problem.squared.max() * (1 - run.tolerance / 1000):
            raise NotApplicable("the rows do not all have the same norm")
        return comparators.for_squared_hinge(run, run.problem.radius / 2)

    def sides(self, run: Run, u: Floats) -> Sides:
        deviation = np.sqrt(run.total(run.losses_of(u) ** 2))
        return Sides(run.total(run.losses**2), (run.problem.radius * np.linalg.norm(u) + 2 * deviation) ** 2)

    def least_approach(self, run: Run, u: Floats) -> Floats:
        return run.losses * (run.losses - 2 * run.losses_of(u)) / run.squared

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        own = run.total(run.losses**2)
        shared = run.total(run.losses * run.losses_of(u))
        most = run.problem.squared.max() * total_approach(run, u)
        yield ProofStep("Σℓ² − 2Σℓℓ* ≤ R²(‖u‖² − ‖w − u‖²)", own - 2 * shared, most)
        yield ProofStep("(Σℓℓ*)² ≤ D²·Σℓ²", shared**2, run.total(run.losses_of(u) ** 2) * own)
