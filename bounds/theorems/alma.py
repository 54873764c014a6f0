"""ALMA's two bounds on its updates, each for its own choice of B and C. Margins are those of ẑ = z/‖x‖_p."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry import solvers
from bounds.geometry.potentials import PNorm
from bounds.geometry.problem import Problem, row_norms, scale_rows
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import hinge_comparator, separator, starts_at_zero


def _parameters(run: Run) -> tuple[float, float, float, PNorm]:
    get = run.settings.get
    return get("alpha"), get("B", math.sqrt(8) / get("alpha")), get("C", math.sqrt(2)), PNorm(get("p", 2.0))


def _normalised(run: Run) -> Run:
    sizes = row_norms(run.problem.Z, _parameters(run)[3].p)
    Z = scale_rows(run.problem.Z, 1 / np.where(sizes > 0, sizes, 1.0))
    return replace(run, problem=Problem(Z, solvers.row_squares(Z), run.problem.signs))


class ALMA(Theorem):
    """The comparator is scaled so that 1/‖u‖_q is the margin γ."""

    name = "alma"
    rank = 6.31
    source = "Gentile 2000, Theorem 1, first part"
    assumptions = "B = √8/α and C = √2; u separates the normalised rows by γ"
    inequality = r"U \le \frac{2 (p - 1)}{\gamma^2} \left(\frac{2}{\alpha} - 1\right)^2 + \frac{8}{\alpha} - 4"
    observed = "updates"
    inputs = "separable"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.ALMA)

    def learners(self) -> list[Any]:
        return [ol.ALMA(), ol.ALMA(0.5, p=3, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        alpha, B, C, norm = _parameters(run)
        if not (math.isclose(B * alpha, math.sqrt(8)) and math.isclose(C, math.sqrt(2))):
            raise NotApplicable("it needs B = √8/alpha and C = √2")
        run = _normalised(run)
        u = separator(run)
        better = run.problem.rescaled(solvers.least_norm(run.problem.Z, norm.dual.p, 1.0)) if norm.p > 2 else None
        return u if better is None else min(u, better, key=norm.dual.norm)

    def sides(self, run: Run, u: Floats) -> Sides:
        alpha, _, _, norm = _parameters(run)
        bound = 2 * (norm.p - 1) * (norm.dual.norm(u) * (2 / alpha - 1)) ** 2 + 8 / alpha - 4
        return Sides(np.cumsum(run.updates), bound)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        alpha, B, C, norm = _parameters(run)
        k = np.cumsum(run.updates) - run.updates + 1
        allowed = run.updates * (C * C + 2 * (1 - alpha) * B * C) / k
        before, after = run.weights.around(norm.dual.norm)
        old, new = run.weights.around(lambda w: norm.dual.weights(w) @ u)
        moved = old + run.updates * C / np.sqrt((norm.p - 1) * k) * _normalised(run).margins_of(u)
        yield starts_at_zero(run)
        yield ProofStep("‖θ′‖ₚ² ≤ min(1, ‖θ‖ₚ² + (C² + 2(1 − α)BC)/k)", after**2, np.minimum(1, before**2 + allowed))
        least = np.minimum(moved, moved / np.sqrt(1 + allowed))
        yield ProofStep("u·θ′ is at least u·(θ + ηẑ) over the largest rescaling", least, new, norm.dual.norm(u))


class NoisyALMA(ALMA):
    name = "noisy-alma"
    rank = 6.32
    source = "Gentile 2000, Theorem 1, second part"
    assumptions = "C² + 2(1 − α)BC = 1; ρ² = (p − 1)‖u‖_q²/C²"
    inequality = r"U \le L_I + \rho^2 / 2 + \sqrt{\rho^4 / 4 + \rho^2 L_I + \rho^2}"
    inputs = "any"

    def learners(self) -> list[Any]:
        return [ol.ALMA(0.5, B=1.5, C=0.5, fit_intercept=False), ol.ALMA(1.0, C=1.0, p=3)]

    def comparator(self, run: Run) -> Floats:
        alpha, B, C, _ = _parameters(run)
        if not math.isclose(C * C + 2 * (1 - alpha) * B * C, 1):
            raise NotApplicable("it needs C² + 2(1 − alpha)·B·C = 1")
        if not (u := hinge_comparator(_normalised(run))).any():
            raise NotApplicable("the best comparator is zero, at which this bound only repeats the count")
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        _, _, C, norm = _parameters(run)
        rho_squared = (norm.p - 1) * (norm.dual.norm(u) / C) ** 2
        loss = np.cumsum(run.updates * _normalised(run).losses_of(u))
        return Sides(
            np.cumsum(run.updates),
            loss + rho_squared / 2 + np.sqrt(rho_squared * (rho_squared / 4 + loss + 1)),
        )

    def tight(self) -> Case:
        learner = self.learners()[0]
        return Case(learner, *streams.spiral(learner, threshold=lambda t, w: 0.75 / math.sqrt(t)))
