"""On a separable stream, gradient descent on the squared hinge has a finite total loss."""

from collections.abc import Iterator

import onlinelin as ol
from bounds import comparators, streams
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._descent import constant_rate
from bounds.theorems._passive_aggressive import total_approach


class SquaredHinge(Theorem[Floats]):
    name = "squared-hinge"
    rank = 6.41
    source = "After Vaswani, Bach and Schmidt 2019, for every run rather than in expectation"
    assumptions = "u separates the stream; a constant step η < 1/R², and no L2"
    inequality = r"\sum_t \ell_t^2 \le \frac{\lVert u \rVert^2}{4 \eta (1 - \eta R^2)}"
    observed = "squared loss"
    kinds = ("binary", "multiclass")
    inputs = "separable"
    settings = ("schedule", "l2")
    covers_importance = True
    may_overflow = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.SGD) and learner.loss == "squared_hinge"

    def learners(self) -> list[Model]:
        return [ol.SGD("squared_hinge", 0.1)]

    def comparator(self, run: Run) -> Floats:
        if constant_rate(run) * run.radius_squared[-1] >= 1:
            raise NotApplicable(f"the rate is not under 1/R² = {1 / run.radius_squared[-1]:.4g}")
        return comparators.separator(run)

    def sides(self, run: Run, u: Floats) -> Sides:
        rate = constant_rate(run)
        return Sides(run.total(run.losses**2), u @ u / (4 * rate * (1 - rate * run.radius_squared)))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rates = constant_rate(run) * run.importance
        delta, size = run.weights.approach(u)
        least = 4 * rates * run.losses**2 * (1 - rates * run.squared)
        yield ProofStep("4ηℓ²(1 − η‖x‖²) ≤ ‖w − u‖² − ‖w′ − u‖²", least, delta, size)

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rate = constant_rate(run)
        least = 4 * rate * (1 - rate * run.radius_squared) * run.total(run.losses**2)
        yield ProofStep("4η(1 − ηR²)·Σℓ² ≤ ‖u‖² − ‖w − u‖²", least, total_approach(run, u))

    def tight(self) -> Case:
        return Case(ol.SGD("squared_hinge", 0.5, fit_intercept=False), *streams.basis())
