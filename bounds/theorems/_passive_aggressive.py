"""What the Passive-Aggressive theorems share: each sums the fall in ‖w − u‖²."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.moving import Moving
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Kind, Run
from bounds.theorem import Case, ProofStep, Theorem


def total_approach(run: Run, u: Floats | Moving) -> Floats:
    """‖u‖² − ‖w − u‖² after each round. For a fixed u, it is the sum of Δ = ‖w − u‖² − ‖w′ − u‖²."""
    return 2 * run.weights.dots(u)[1] - run.weights.squares[1]


class PassiveAggressiveTheorem(Theorem[Floats]):
    observed = "squared loss"
    kinds: ClassVar[tuple[Kind, ...]] = ("binary", "multiclass", "regression")
    variant: ClassVar[Literal["PA", "PA-I", "PA-II"]]
    least_approach_in_words: ClassVar[str]

    def is_about(self, learner: Model) -> bool:
        if isinstance(learner, ol.PassiveAggressiveRegressor):
            return "regression" in self.kinds and learner.variant == self.variant
        return isinstance(learner, ol.PassiveAggressive) and learner.variant == self.variant

    def learners(self) -> list[Model]:
        linear = ol.PassiveAggressive(self.variant, 0.5)
        learners: list[Model] = [linear, linear.fresh(kernel=ol.kernels.Polynomial()), ol.Multiclass(linear)]
        if "regression" in self.kinds:
            learners.append(ol.PassiveAggressiveRegressor(self.variant, 0.5))
        return learners

    def least_approach(self, run: Run, u: Floats) -> Floats:
        """The least Δ of each round whose row is not zero."""
        raise NotImplementedError

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        delta, size = run.weights.approach(u)
        least = np.where(run.squared > 0, self.least_approach(run, u), 0.0)
        yield ProofStep(f"{self.least_approach_in_words} ≤ ‖w − u‖² − ‖w′ − u‖²", least, delta, size)

    def tight(self) -> Case:
        return Case(ol.PassiveAggressive(self.variant, fit_intercept=False), *streams.basis())
