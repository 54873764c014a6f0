"""What the Passive-Aggressive theorems share: each sums the fall in ‖w − u‖²."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Case, ProofStep, Theorem
from bounds.theorems._perceptron import starts_at_zero


def approach(run: Run, u: Floats) -> tuple[Floats, Floats]:
    """Δ = ‖w − u‖² − ‖w′ − u‖² for each round, and the size of the terms that cancel in it."""
    (old, new), (before, after) = run.weights.dots(u), run.weights.squares
    return before - after + 2 * (new - old), before + after + u @ u


class PassiveAggressiveTheorem(Theorem):
    observed = "squared loss"
    kinds: ClassVar[tuple[str, ...]] = ("binary", "multiclass", "regression")
    variant: ClassVar[str]
    step: ClassVar[str]
    """The least Δ of a round, in words."""

    def is_about(self, learner: Any) -> bool:
        is_regressor = isinstance(learner, ol.PassiveAggressiveRegressor) and "regression" in self.kinds
        return (is_regressor or isinstance(learner, ol.PassiveAggressive)) and learner.variant == self.variant

    def learners(self) -> list[Any]:
        linear = ol.PassiveAggressive(self.variant, 0.5)
        regressors = [ol.PassiveAggressiveRegressor(self.variant, 0.5)] if "regression" in self.kinds else []
        return [linear, linear.fresh(kernel=ol.kernels.Polynomial()), ol.Multiclass(linear), *regressors]

    def least_approach(self, run: Run, u: Floats) -> Floats:
        raise NotImplementedError

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        delta, size = approach(run, u)
        yield starts_at_zero(run)
        yield ProofStep(
            f"{self.step} ≤ ‖w − u‖² − ‖w′ − u‖²",
            np.where(run.squared > 0, self.least_approach(run, u), 0),
            delta,
            size,
        )

    def tight(self) -> Case:
        return Case(ol.PassiveAggressive(self.variant, fit_intercept=False), *streams.basis())
