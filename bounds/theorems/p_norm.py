"""The p-norm Perceptron keeps the Perceptron's bounds, with a = √(p − 1)·R_p·‖u‖_q for R‖u‖."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry import solvers
from bounds.geometry.potentials import PNorm, general_form
from bounds.geometry.problem import row_norms
from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._general import link_of
from bounds.theorems._perceptron import hinge_comparator, largest_count, starts_at_zero


class PNormBound(Theorem):
    name = "p-norm"
    rank = 1.95
    source = "Grove, Littlestone and Schuurmans 2001; Gentile 2003"
    inequality = r"M \le \min\left(H(L, a), (a + D)^2\right), \quad a^2 = (p - 1) R_p^2 \lVert u \rVert_q^2"

    def is_about(self, learner: Any) -> bool:
        link, threshold = link_of(learner)
        return isinstance(link, ol.links.PNorm) and not threshold

    def learners(self) -> list[Any]:
        return [ol.PNormPerceptron(), ol.PNormPerceptron(3, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        problem, q = run.problem, _norm(run).dual.p
        candidates: list[Any] = [multiple * hinge_comparator(run) for multiple in (1, 0.7, 0.5, 0.3, 0.1)]
        if problem.separator is not None and q < 2:
            candidates.append(problem.rescaled(solvers.least_norm(problem.Z, q, problem.radius)))
        return min((u for u in candidates if u is not None), key=lambda u: self.sides(run, u).bound[-1])

    def sides(self, run: Run, u: Floats) -> Sides:
        norm, losses = _norm(run), run.losses_of(u)
        a_squared = (norm.p - 1) * (np.maximum.accumulate(_sizes(run)) * norm.dual.norm(u)) ** 2
        by_squares = (np.sqrt(a_squared) + np.sqrt(np.cumsum(losses**2))) ** 2
        return Sides(np.cumsum(run.mistakes), np.minimum(largest_count(np.cumsum(losses), a_squared), by_squares))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        norm, rate = _norm(run), general_form(run)[1] or 1.0
        before, after = run.weights.around(lambda w: norm.dual.norm(w) / rate)
        old, new = run.weights.around(lambda w: norm.dual.weights(w) @ u / rate)
        # A weight is θ^(p − 1), so for a large p a small θ is lost to underflow.
        size = norm.dual.norm(u) * np.maximum(before, after) * (1 + 1e9 * len(u) * 1e-250 ** (1 / (norm.p - 1)))
        yield starts_at_zero(run)
        yield ProofStep("u·θ + u·z ≤ u·θ′ on a mistake", old + run.mistakes * run.margins_of(u), new, size)
        allowed = run.mistakes * (norm.p - 1) * _sizes(run) ** 2
        yield ProofStep("‖θ′‖ₚ² ≤ ‖θ‖ₚ² + (p − 1)‖x‖ₚ² on a mistake", after**2, before**2 + allowed)

    def tight(self) -> Case:
        return Case(ol.PNormPerceptron(2, fit_intercept=False), *streams.basis())


def _norm(run: Run) -> PNorm:
    return PNorm(getattr(general_form(run)[0], "p", None) or run.settings.get("p"))


def _sizes(run: Run) -> Floats:
    return row_norms(run.problem.Z, _norm(run).p)[run.order]
