"""On a separable stream, gradient descent on the squared hinge has a finite total loss."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._passive_aggressive import approach
from bounds.theorems._perceptron import separator, starts_at_zero
from bounds.theorems.regret import constant_rate


class SquaredHinge(Theorem):
    name = "squared-hinge"
    rank = 6.41
    source = "After Vaswani, Bach and Schmidt 2019, for every run rather than in expectation"
    assumptions = "u separates the stream; a constant step η < 1/R², and no L2"
    inequality = r"\sum_t \ell_t^2 \le \frac{\lVert u \rVert^2}{4 \eta (1 - \eta R^2)}"
    observed = "squared loss"
    kinds = ("binary", "multiclass")
    inputs = "separable"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.SGD) and learner.loss == "squared_hinge"

    def learners(self) -> list[Any]:
        return [ol.SGD("squared_hinge", 0.1)]

    def comparator(self, run: Run) -> Floats:
        if constant_rate(run) * run.problem.radius**2 >= 1:
            raise NotApplicable(f"the rate is not under 1/R² = {run.problem.radius**-2:.4g}")
        return separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        rate = constant_rate(run)
        return Sides(np.cumsum(run.losses**2), u @ u / (4 * rate * (1 - rate * run.radius_squared)))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rate, (delta, size) = constant_rate(run), approach(run, u)
        least = 4 * rate * run.losses**2 * (1 - rate * run.squared)
        yield starts_at_zero(run)
        yield ProofStep("4ηℓ²(1 − η‖x‖²) ≤ ‖w − u‖² − ‖w′ − u‖²", least, delta, size)

    def tight(self) -> Case:
        return Case(ol.SGD("squared_hinge", 0.5, fit_intercept=False), *streams.basis())
