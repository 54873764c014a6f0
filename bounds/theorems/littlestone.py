"""Winnow learns a monotone disjunction of k out of n features with O(k log n) mistakes."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides, Theorem, require_weights


class Littlestone(Theorem[Floats]):
    """The comparator marks the features of a consistent disjunction, found by greedy set cover."""

    name = "littlestone"
    rank = 1.9
    source = "The textbook bound for the Winnow2 of Littlestone 1988, whose own theorem has another form"
    assumptions = (
        "Boolean rows, labelled by a monotone disjunction of k features; every weight starts at 1; "
        "the factor is α, and the threshold is ϑ ≥ 1/α"
    )
    inequality = r"M \le (\alpha + 1) k (1 + \log_\alpha \vartheta) + \frac{\alpha n}{(\alpha - 1) \vartheta}"
    inputs = "boolean"
    settings = ("alpha",)
    may_overflow = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.Winnow)

    def learners(self) -> list[Model]:
        return [ol.Winnow(), ol.Winnow(1.5, threshold=4)]

    def require_start(self, run: Run) -> None:
        require_weights(run, np.ones(run.problem.width), "w = 1", threshold=run.threshold)

    def comparator(self, run: Run) -> Floats:
        X = sparse.csr_array(run.problem.X)
        if not np.isin(X.data, (0, 1)).all():
            raise NotApplicable("the rows are not Boolean")
        if run.has_intercept:
            raise NotApplicable("it is stated for a fixed threshold, with no intercept")
        if run.threshold < 1 / _alpha(run):
            raise NotApplicable("the threshold is under 1/alpha")
        is_positive = run.problem.labels > 0
        is_safe = X[~is_positive].sum(axis=0) == 0
        uncovered = X[is_positive]
        u = np.zeros(X.shape[1])
        while uncovered.shape[0]:
            counts = uncovered.sum(axis=0) * is_safe
            if not counts.any():
                raise NotApplicable("no monotone disjunction gives these labels")
            u[counts.argmax()] = 1
            uncovered = uncovered[uncovered @ u == 0]
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        alpha = _alpha(run)
        promotions = u.sum() * (1 + math.log(run.threshold, alpha))
        bound = (alpha + 1) * promotions + alpha * len(u) / ((alpha - 1) * run.threshold)
        return Sides(run.total(run.mistakes), bound)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        alpha = _alpha(run)
        path = run.weights
        relevant = np.flatnonzero(u)
        promoted = run.mistakes & (run.labels > 0)
        demoted = run.mistakes & (run.labels < 0)

        smallest = path.around(lambda w: w.min(axis=1))[1]
        yield ProofStep("no weight is negative", 0.0, smallest, run.threshold)

        old, new = path.around(lambda w: np.log(np.maximum(w[:, relevant], 1e-300)).sum(axis=1) / math.log(alpha))
        yield ProofStep(
            "Σ log_α of the relevant weights never falls, and gains 1 on a promotion", old + promoted, new, 1.0
        )

        largest = path.around(lambda w: w[:, relevant].max(axis=1, initial=0))[1]
        yield ProofStep("a relevant weight is at most αϑ", largest, alpha * run.threshold)

        before, after = path.around(lambda w: w.sum(axis=1))
        change = run.threshold * (promoted * (alpha - 1) - demoted * (1 - 1 / alpha))
        yield ProofStep(
            "Σw gains at most (α − 1)ϑ on a promotion, and loses (1 − 1/α)ϑ on a demotion",
            after,
            before + change,
            before,
        )


def _alpha(run: Run) -> float:
    """The factor as it is stated, else as the first promotion or demotion shows it."""
    if run.settings.has("alpha") or run.path is None:
        return run.settings.number("alpha")
    ratios = run.path.states[1:] / run.path.states[:-1]
    is_telling = (ratios > 0) & (ratios < math.inf) & (np.abs(ratios - 1) > 1e-6)
    if not is_telling.any():
        return 2.0  # no weight was multiplied, so any factor will do
    ratio = float(ratios[is_telling][0])
    return max(ratio, 1 / ratio)
