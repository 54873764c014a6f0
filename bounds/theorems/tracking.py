"""The Shifting Perceptron's mistakes are limited by the loss of any comparator that moves, and by how far it does.

With λ = 0 it is the plain Perceptron, and the bound is H(L, R(Γ + P)).
"""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.geometry.moving import Moving
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import is_perceptron, summed_growth


class Tracking(Theorem[Moving]):
    name = "tracking"
    rank = 11.1
    source = "After Cavallanti, Cesa-Bianchi and Gentile 2007"
    assumptions = "any stream; on a mistake w′ = cw + z, where c = k/(k + λ) after k mistakes"
    inequality = (
        r"M \le H\left(L + 2 \lambda, \frac{R (P + (2 \lambda + 1) \Gamma)}{\sqrt{2 \lambda + 1}}\right) - 2 \lambda"
    )
    kinds = ("binary", "multiclass")
    settings = ("decay", "targets")

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.ShiftingPerceptron) or is_perceptron(learner)

    def learners(self) -> list[Model]:
        return [ol.ShiftingPerceptron(), ol.Perceptron()]

    def comparator(self, run: Run) -> Moving:
        return comparators.moving(run, lambda u: np.ravel(self.sides(run, u).bound)[-1])

    def sides(self, run: Run, u: Moving) -> Sides:
        twice = 2 * run.settings.number("decay", 0.0)
        a_squared = run.radius_squared * (u.path_length + (twice + 1) * u.largest_norm) ** 2 / (twice + 1)
        bound = comparators.largest_count(run.total(run.losses_of(u)) + twice, a_squared) - twice
        return Sides(run.total(run.mistakes), bound, twice)

    def audit(self, run: Run, u: Moving) -> Iterator[ProofStep]:
        decay = run.settings.number("decay", 0.0)
        step = run.step_size * run.mistakes
        count = np.cumsum(run.mistakes)
        keep = np.where(run.mistakes & (count > 1), (count - 1) / (count - 1 + decay), 1.0)
        old, new = run.weights.dots(u)
        before, after = run.weights.squares
        size = np.sqrt(u.squares[: run.n_rounds] * np.maximum(before, after))
        progress = "(A) c·u·w + η·u·z ≤ u·w′ on a mistake, and u·w ≤ u·w′ otherwise"
        yield ProofStep(progress, keep * old + step * run.margins_of(u), new, size)
        growth = "(B) ‖w′‖² ≤ c²‖w‖² + η²‖x‖² on a mistake, and ‖w′‖ ≤ ‖w‖ otherwise"
        yield ProofStep(growth, after, keep**2 * before + step**2 * run.squared)
        most = run.step_size**2 * run.radius_squared * (count + 2 * decay) / (2 * decay + 1)
        yield ProofStep("‖w‖² ≤ η²R²(k + 2λ)/(2λ + 1) after k mistakes", after, most)

    def invariants(self, run: Run, u: Moving) -> Iterator[ProofStep]:
        if run.settings.number("decay", 0.0) != 0:
            raise NotApplicable("they are written only for λ = 0, the plain Perceptron")
        count = run.total(run.mistakes)
        longest = run.step_size * np.sqrt(run.radius_squared * count)
        dot = run.weights.dots(u)[1]
        yield summed_growth(run, run.mistakes)
        yield ProofStep("u·w ≤ ΓηR√M", dot, u.largest_norm * longest)
        least = run.step_size * (count - run.total(run.losses_of(u))) - u.path_length * longest
        yield ProofStep("η(M − L − PR√M) ≤ u·w", least, dot)

    def tight(self) -> Case:
        return Case(ol.ShiftingPerceptron(0, fit_intercept=False), *streams.basis())
