"""The p-norm Perceptron keeps the Perceptron's bounds, with a = √(p − 1)·R_p·‖u‖_q for R‖u‖."""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.comparators import largest_count
from bounds.geometry import solvers
from bounds.geometry.potentials import PNorm
from bounds.geometry.rows import Floats, row_norms
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._links import Replay, link_of


class PNormBound(Theorem[Floats]):
    name = "p-norm"
    rank = 1.95
    source = "Grove, Littlestone and Schuurmans 2001; Gentile 2003"
    assumptions = "any stream; p ≥ 2 and 1/p + 1/q = 1; R_p is the largest p-norm of a row"
    inequality = r"M \le \min\left(H(L, a), (a + D)^2\right), \quad a^2 = (p - 1) R_p^2 \lVert u \rVert_q^2"
    settings = ("p",)
    covers_importance = True
    may_overflow = True

    def is_about(self, learner: Model) -> bool:
        link, threshold = link_of(learner)
        return isinstance(link, ol.links.PNorm) and not threshold

    def learners(self) -> list[Model]:
        return [ol.PNormPerceptron(), ol.PNormPerceptron(3, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        problem = run.problem
        q = _norm(run).dual.p
        candidates = [multiple * comparators.for_hinge(run) for multiple in (1, 0.7, 0.5, 0.3, 0.1)]
        if problem.separator is not None and q < 2:
            shortest = problem.rescaled(solvers.least_norm(problem.Z, q, problem.radius))
            if shortest is not None:
                candidates.append(shortest)
        return min(candidates, key=lambda u: _bound(run, u)[-1])

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.mistakes), _bound(run, u))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        p = _norm(run).p
        replay = Replay.of(run, ol.links.PNorm(p), rate=1.0)  # a rate would only scale the weights
        yield replay.weights_follow_link(any_scale=True)
        yield ProofStep(
            "‖θ′‖ₚ² − ‖θ‖ₚ² ≤ (p − 1)‖x‖ₚ² on a mistake",
            2 * replay.moves.rises,
            (p - 1) * replay.steps**2 * _squares(run),
            p * replay.moves.sizes,
        )

    def tight(self) -> Case:
        return Case(ol.PNormPerceptron(2, fit_intercept=False), *streams.basis())


def _norm(run: Run) -> PNorm:
    link = run.settings.get("link")
    if isinstance(link, ol.links.PNorm) and "p" not in run.settings.keywords:
        return PNorm(link.p)
    p = run.settings.number("p")
    if p < 2:
        raise NotApplicable("it needs p ≥ 2")
    return PNorm(p)


def _squares(run: Run) -> Floats:
    """‖x‖ₚ², for each round."""
    return run.remember("p-norms", lambda: row_norms(run.problem.Z, _norm(run).p)[run.order] ** 2)


def _bound(run: Run, u: Floats) -> Floats:
    norm = _norm(run)
    losses = run.losses_of(u)
    radius_squared = np.maximum.accumulate(run.importance * _squares(run))
    a_squared = (norm.p - 1) * radius_squared * norm.dual.norm(u) ** 2
    by_loss = largest_count(run.total(losses), a_squared)
    by_squared_loss = (np.sqrt(a_squared) + np.sqrt(run.total(losses**2))) ** 2
    return np.minimum(by_loss, by_squared_loss)
