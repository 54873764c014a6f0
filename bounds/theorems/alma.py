"""ALMA's two bounds on its updates, each for its own choice of B and C.

Margins are those of ẑ = z/‖x‖_p, with p ≥ 2 and 1/p + 1/q = 1. The k-th update comes when w·ẑ ≤ (1 − α)B√((p − 1)/k).
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.geometry import solvers
from bounds.geometry.potentials import PNorm
from bounds.geometry.problem import Problem
from bounds.geometry.rows import Flags, Floats, row_norms, row_squares, scale_rows
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem


class _Parameters(NamedTuple):
    alpha: float
    B: float
    C: float
    norm: PNorm


class _Updates(NamedTuple):
    fired: Flags
    is_sure: Flags
    """False from the first round on which no one could tell, from outside, whether k has risen."""


class ALMA(Theorem[Floats]):
    """The comparator is scaled so that 1/‖u‖_q is the margin γ."""

    name = "alma"
    rank = 6.31
    source = "Gentile 2000, Theorem 1, first part"
    assumptions = "B = √8/α and C = √2; u separates the normalised rows by γ"
    inequality = r"U \le \frac{2 (p - 1)}{\gamma^2} \left(\frac{2}{\alpha} - 1\right)^2 + \frac{8}{\alpha} - 4"
    observed = "updates"
    inputs = "separable"
    settings = ("alpha", "B", "C", "p")

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.ALMA)

    def learners(self) -> list[Model]:
        return [ol.ALMA(), ol.ALMA(0.5, p=3, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        alpha, B, C, norm = _parameters(run)
        if not (math.isclose(B * alpha, math.sqrt(8)) and math.isclose(C, math.sqrt(2))):
            raise NotApplicable("it needs B = √8/alpha and C = √2")
        normalised = _normalised(run)
        candidates = [comparators.separator(normalised)]
        if norm.p > 2:
            shortest = normalised.problem.rescaled(solvers.least_norm(normalised.problem.Z, norm.dual.p, 1.0))
            if shortest is not None:
                candidates.append(shortest)
        return min(candidates, key=lambda u: float(norm.dual.norm(u)))

    def sides(self, run: Run, u: Floats) -> Sides:
        alpha, _, _, norm = _parameters(run)
        bound = 2 * (norm.p - 1) * (norm.dual.norm(u) * (2 / alpha - 1)) ** 2 + 8 / alpha - 4
        return Sides(run.total(_updates(run).fired), bound)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        alpha, B, C, norm = _parameters(run)
        fired, is_sure = _updates(run)
        k = np.cumsum(fired) - fired + 1
        allowed = fired * (C**2 + 2 * (1 - alpha) * B * C) / k
        before, after = run.weights.around(norm.dual.norm)
        yield ProofStep(
            "‖θ′‖ₚ² ≤ min(1, ‖θ‖ₚ² + (C² + 2(1 − α)BC)/k)", after**2, np.minimum(1, before**2 + allowed), where=is_sure
        )

        old, new = run.weights.around(lambda w: norm.dual.weights(w) @ u)
        stepped = old + fired * C / np.sqrt((norm.p - 1) * k) * _normalised(run).margins_of(u)
        least = np.minimum(stepped, stepped / np.sqrt(1 + allowed))
        # A weight is θ^(p − 1), so a small θ may not show in it.
        unseen = np.abs(u).sum() * run.weights.resolution ** (1 / (norm.p - 1))
        size = norm.dual.norm(u) + unseen / run.tolerance
        yield ProofStep("u·θ′ is at least u·(θ + ηẑ) over the largest rescaling", least, new, size, where=is_sure)


class NoisyALMA(ALMA):
    name = "noisy-alma"
    rank = 6.32
    source = "Gentile 2000, Theorem 1, second part"
    assumptions = "C² + 2(1 − α)BC = 1; ρ² = (p − 1)‖u‖_q²/C²"
    inequality = r"U \le L_I + \rho^2 / 2 + \sqrt{\rho^4 / 4 + \rho^2 L_I + \rho^2}"
    inputs = "any"

    def learners(self) -> list[Model]:
        return [ol.ALMA(0.5, B=1.5, C=0.5, fit_intercept=False), ol.ALMA(1.0, C=1.0, p=3)]

    def comparator(self, run: Run) -> Floats:
        alpha, B, C, _ = _parameters(run)
        if not math.isclose(C**2 + 2 * (1 - alpha) * B * C, 1):
            raise NotApplicable("it needs C² + 2(1 − alpha)·B·C = 1")
        return comparators.unless_zero(comparators.for_hinge(_normalised(run)))

    def sides(self, run: Run, u: Floats) -> Sides:
        _, _, C, norm = _parameters(run)
        fired = _updates(run).fired
        rho_squared = (norm.p - 1) * (norm.dual.norm(u) / C) ** 2
        loss = run.total(fired * _normalised(run).losses_of(u))
        return Sides(run.total(fired), loss + rho_squared / 2 + np.sqrt(rho_squared * (rho_squared / 4 + loss + 1)))

    def tight(self) -> Case:
        learner = self.learners()[0]
        return Case(learner, *streams.spiral(learner, threshold=lambda t, w: 0.75 / math.sqrt(t)))


def _parameters(run: Run) -> _Parameters:
    number = run.settings.number
    alpha = number("alpha")
    p = number("p", 2.0)
    if p < 2:
        raise NotApplicable("it needs p ≥ 2")
    return _Parameters(alpha, number("B", math.sqrt(8) / alpha), number("C", math.sqrt(2)), PNorm(p))


def _lengths(run: Run) -> Floats:
    """‖x‖_p, for each example."""
    return run.remember("p-norms of examples", lambda: row_norms(run.problem.Z, _parameters(run).norm.p))


def _normalised(run: Run) -> Run:
    """The run, with ẑ in place of z as the comparator's rows."""
    lengths = _lengths(run)
    Z = scale_rows(run.problem.Z, 1 / np.where(lengths > 0, lengths, 1.0))
    return replace(run, problem=Problem(Z, row_squares(Z), run.problem.labels))


def _updates(run: Run) -> _Updates:
    """The rounds on which the rule had to update. It skips a zero row."""
    alpha, B, _, norm = _parameters(run)
    first_share = (1 - alpha) * B * math.sqrt(norm.p - 1)
    fired = np.zeros(run.n_rounds, bool)
    is_sure = np.ones(run.n_rounds, bool)
    k = 1
    for t, length in enumerate(_lengths(run)[run.order].tolist()):
        wanted = first_share / math.sqrt(k) * length
        if length and run.is_due(t, wanted):
            fired[t] = True
            k += 1
        elif length and max(abs(wanted - length), abs(run.margins[t] - length)) <= run.tolerance * length:
            is_sure[t:] = False  # w is already the unit vector along z, which an update would leave as it is
    return _Updates(fired, is_sure)
