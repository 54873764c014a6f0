"""Winnow learns a monotone disjunction of k out of n features with O(k log n) mistakes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import ProofStep, Sides, Theorem


class Littlestone(Theorem):
    """The comparator marks the features of a consistent disjunction, found by greedy set cover."""

    name = "littlestone"
    rank = 1.9
    source = "Littlestone 1988, for Winnow2"
    assumptions = "Boolean rows, labelled by a monotone disjunction of k features; ϑ ≥ 1/α"
    inequality = r"M \le (\alpha + 1) k (1 + \log_\alpha \vartheta) + \frac{\alpha n}{(\alpha - 1) \vartheta}"
    inputs = "boolean"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.Winnow)

    def learners(self) -> list[Any]:
        return [ol.Winnow(), ol.Winnow(1.5, threshold=4)]

    def comparator(self, run: Run) -> Floats:
        alpha, threshold = _parameters(run)
        X, is_positive = sparse.csr_array(run.problem.X), run.problem.signs > 0
        if not np.isin(X.data, (0, 1)).all():
            raise NotApplicable("the rows are not Boolean")
        if threshold < 1 / alpha:
            raise NotApplicable("the threshold is under 1/alpha")
        is_safe, uncovered, u = X[~is_positive].sum(axis=0) == 0, X[is_positive], np.zeros(X.shape[1])
        while uncovered.shape[0]:
            counts = uncovered.sum(axis=0) * is_safe
            if not counts.any():
                raise NotApplicable("no monotone disjunction gives these labels")
            u[counts.argmax()] = 1
            uncovered = uncovered[uncovered @ u == 0]
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        alpha, threshold = _parameters(run)
        promotions = u.sum() * (1 + math.log(threshold, alpha))
        return Sides(np.cumsum(run.mistakes), (alpha + 1) * promotions + alpha * len(u) / ((alpha - 1) * threshold))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        (alpha, threshold), path, relevant = _parameters(run), run.weights, np.flatnonzero(u)
        is_positive = run.problem.signs[run.order] > 0
        promoted, demoted = run.mistakes & is_positive, run.mistakes & ~is_positive
        before, after = path.around(lambda w: w.sum(axis=1))
        levels = path.around(lambda w: np.log(np.maximum(w[:, relevant], 1e-300)).sum(axis=1) / math.log(alpha))
        yield ProofStep("w₁ = 1", np.abs(path.states[0] - 1).max(), 0.0, 1.0, is_identity=True)
        yield ProofStep("no weight is negative", -path.around(lambda w: w.min(axis=1))[1], 0.0)
        yield ProofStep(
            "Σ log_α of the relevant weights never falls, and gains 1 on a promotion",
            levels[0] + promoted,
            levels[1],
            1.0,
        )
        largest = path.around(lambda w: w[:, relevant].max(axis=1, initial=0))[1]
        yield ProofStep("a relevant weight is at most αϑ", largest, alpha * threshold)
        change = threshold * (promoted * (alpha - 1) - demoted * (1 - 1 / alpha))
        yield ProofStep(
            "Σw gains at most (α − 1)ϑ on a promotion, and loses (1 − 1/α)ϑ on a demotion",
            after,
            before + change,
            before,
        )


def _parameters(run: Run) -> tuple[float, float]:
    return run.settings.get("alpha", 2.0), run.settings.get("threshold", run.problem.width)
