"""Gradient descent that keeps w in a ball of radius Γ follows any comparator that moves within that ball."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.geometry.moving import Moving
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems import _convex
from bounds.theorems._descent import constant_rate
from bounds.theorems._passive_aggressive import total_approach


class _Projected(Theorem[Moving]):
    """Each sums Δ = ‖w − u‖² − ‖w′ − u‖², which comes to at most ‖u‖² + 2ΓP for the last u."""

    settings = ("radius", "targets", "loss", "loss_parameter", "schedule", "l2")
    least_approach_in_words: ClassVar[str]
    summed_in_words: ClassVar[str]

    def least_approach(self, run: Run, u: Moving) -> Floats:
        raise NotImplementedError

    def summed(self, run: Run, u: Moving) -> Floats:
        """At most the sum of that over each prefix, in the terms of the bound."""
        raise NotImplementedError

    def comparator(self, run: Run) -> Moving:
        return comparators.moving(run, lambda u: np.ravel(self.sides(run, u).bound)[-1], run.settings.number("radius"))

    def most_approach(self, run: Run, u: Moving) -> Floats:
        return u.squares + 2 * run.settings.number("radius") * u.path_length

    def audit(self, run: Run, u: Moving) -> Iterator[ProofStep]:
        delta, size = run.weights.approach(u)
        name = f"{self.least_approach_in_words} ≤ ‖w − u‖² − ‖w′ − u‖²"
        yield ProofStep(name, self.least_approach(run, u), delta, size + constant_rate(run) * run.importance)
        yield ProofStep("‖w′‖² ≤ Γ²", run.weights.squares[1], run.settings.number("radius") ** 2)

    def invariants(self, run: Run, u: Moving) -> Iterator[ProofStep]:
        radius = run.settings.number("radius")
        yield ProofStep("‖w‖² ≤ Γ²", run.weights.squares[1], radius**2)
        name = f"{self.summed_in_words} ≤ ‖u‖² − ‖w − u‖² + 2ΓP"
        yield ProofStep(name, self.summed(run, u), total_approach(run, u) + 2 * radius * u.path_length)


class TrackingRegret(_Projected):
    name = "tracking-regret"
    rank = 11.2
    source = "Zinkevich 2003; Herbster and Warmuth 2001"
    assumptions = "a convex loss f with gradients g, a constant step η, a radius Γ, and no L2"
    inequality = (
        r"\sum_t f_t(w_t) \le \sum_t f_t(u_t) + \frac{\lVert u_T \rVert^2 + 2 \Gamma P}{2 \eta} + \frac{\eta}{2} "
        r"\sum_t \lVert g_t \rVert^2"
    )
    observed = "loss"
    kinds = ("binary", "regression")
    covers_importance = True
    may_overflow = True
    least_approach_in_words = "2η(f(w) − f(u)) − η²‖g‖²"
    summed_in_words = "2η(Σf(w) − Σf(u)) − η²Σ‖g‖²"

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.SGD | ol.SGDRegressor) and learner.radius is not None

    def learners(self) -> list[Model]:
        return [ol.SGD(rate=0.5, radius=4.0)]

    def sides(self, run: Run, u: Moving) -> Sides:
        rate = constant_rate(run)
        bound = _convex.allowed(run, u, rate) + self.most_approach(run, u) / (2 * rate)
        return Sides(np.cumsum(_convex.own_terms(run)[0]), bound)

    def least_approach(self, run: Run, u: Moving) -> Floats:
        rate = constant_rate(run)
        own, squared_gradients = _convex.own_terms(run)
        return 2 * rate * (own - _convex.losses_of(run, u)) - rate**2 * squared_gradients

    def summed(self, run: Run, u: Moving) -> Floats:
        rate = constant_rate(run)
        return 2 * rate * (np.cumsum(_convex.own_terms(run)[0]) - _convex.allowed(run, u, rate))

    def tight(self) -> Case:
        return Case(ol.SGD(rate=1.0, radius=8.0, fit_intercept=False), *streams.basis())


class ProjectedPerceptron(_Projected):
    """With the perceptron loss, that limits the mistakes. At η = 1/R² the bound is 2L + R²(‖u‖² + 2ΓP)."""

    name = "projected-perceptron"
    rank = 11.21
    source = "After Herbster and Warmuth 2001"
    assumptions = "a constant step η < 2/R², a radius Γ, and no L2"
    inequality = r"M \le \frac{L + (\lVert u_T \rVert^2 + 2 \Gamma P) / (2 \eta)}{1 - \eta R^2 / 2}"
    least_approach_in_words = "[mistake]·(2η·u·z − η²‖x‖²)"
    summed_in_words = "η(2 − ηR²)·M − 2ηL"

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.SGD) and learner.radius is not None and learner.loss == "perceptron"

    def learners(self) -> list[Model]:
        return [ol.SGD("perceptron", 0.5, radius=4.0)]

    def comparator(self, run: Run) -> Moving:
        if constant_rate(run) * run.radius_squared[-1] >= 2:
            raise NotApplicable(f"the rate is not under 2/R² = {2 / run.radius_squared[-1]:.4g}")
        return super().comparator(run)

    def sides(self, run: Run, u: Moving) -> Sides:
        rate = constant_rate(run)
        paid = run.total(run.losses_of(u)) + self.most_approach(run, u) / (2 * rate)
        return Sides(run.total(run.mistakes), paid / (1 - rate * run.radius_squared / 2))

    def least_approach(self, run: Run, u: Moving) -> Floats:
        rate = constant_rate(run)
        return run.mistakes * (2 * rate * run.margins_of(u) - rate**2 * run.squared)

    def summed(self, run: Run, u: Moving) -> Floats:
        rate = constant_rate(run)
        return rate * ((2 - rate * run.radius_squared) * run.total(run.mistakes) - 2 * run.total(run.losses_of(u)))

    def tight(self) -> Case:
        return Case(ol.SGD("perceptron", 1.0, radius=8.0, fit_intercept=False), *streams.basis())
