"""What the Passive-Aggressive theorems share: each sums the fall in ‖w − u‖²."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Kind, Run
from bounds.theorem import Case, ProofStep, Theorem


def approach(run: Run, u: Floats) -> tuple[Floats, Floats]:
    """Δ = ‖w − u‖² − ‖w′ − u‖² for each round, and the size of the terms that cancel in it."""
    old_dot, new_dot = run.weights.dots(u)
    old_square, new_square = run.weights.squares
    return old_square - new_square + 2 * (new_dot - old_dot), old_square + new_square + u @ u


def total_approach(run: Run, u: Floats) -> Floats:
    """The sum of Δ over each prefix, which is ‖u‖² − ‖w − u‖²."""
    return 2 * run.weights.dots(u)[1] - run.weights.squares[1]


class PassiveAggressiveTheorem(Theorem):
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
        delta, size = approach(run, u)
        least = np.where(run.squared > 0, self.least_approach(run, u), 0.0)
        yield ProofStep(f"{self.least_approach_in_words} ≤ ‖w − u‖² − ‖w′ − u‖²", least, delta, size)

    def tight(self) -> Case:
        return Case(ol.PassiveAggressive(self.variant, fit_intercept=False), *streams.basis())
