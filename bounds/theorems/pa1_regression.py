"""On any stream, PA-I regression's loss is limited by any comparator's.

Since ℓ ≤ h + C‖x‖²/2, its ε-insensitive loss is at most L + ‖u‖²/(2C) + C·S²/2.
"""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._passive_aggressive import total_approach


class PA1Regression(Theorem[Floats]):
    name = "pa1-regression"
    rank = 4.5
    source = "After Crammer et al. 2006"
    assumptions = "any stream; h = ℓ²/(2C‖x‖²) if ℓ ≤ C‖x‖², and else ℓ − C‖x‖²/2"
    inequality = r"\sum_t h_t \le L + \frac{\lVert u \rVert^2}{2 C}"
    observed = "smoothed loss"
    kinds = ("regression",)
    settings = ("C",)
    covers_importance = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.PassiveAggressiveRegressor) and learner.variant == "PA-I"

    def learners(self) -> list[Model]:
        return [ol.PassiveAggressiveRegressor("PA-I", 0.5)]

    def comparator(self, run: Run) -> Floats:
        return comparators.svm(run, run.settings.number("C"))

    def sides(self, run: Run, u: Floats) -> Sides:
        bound = run.total(run.losses_of(u)) + u @ u / (2 * run.settings.number("C"))
        return Sides(run.total(_smoothed(run)), bound, run.total(_sizes(run)))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        C = run.settings.number("C") * run.importance
        delta, size = run.weights.approach(u)
        least = 2 * C * (_smoothed(run) - run.losses_of(u))
        yield ProofStep("2C(h − ℓ*) ≤ ‖w − u‖² − ‖w′ − u‖²", least, delta, size + C * _sizes(run))

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        least = 2 * run.settings.number("C") * (run.total(_smoothed(run)) - run.total(run.losses_of(u)))
        yield ProofStep("2C(Σh − L) ≤ ‖u‖² − ‖w − u‖²", least, total_approach(run, u))

    def tight(self) -> Case:
        return Case(
            ol.PassiveAggressiveRegressor("PA-I", 0.5, 0.25, fit_intercept=False), np.eye(64), np.full(64, 0.75)
        )


def _smoothed(run: Run) -> Floats:
    """h."""
    corner = run.settings.number("C") * run.importance * run.squared
    return np.where(run.losses < corner, run.losses**2 / (2 * corner), run.losses - corner / 2)


def _sizes(run: Run) -> Floats:
    """The size of the terms that cancel in a loss."""
    return 1e-3 * (1 + np.abs(run.labels))
