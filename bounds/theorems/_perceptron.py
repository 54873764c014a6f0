"""What the theorems about the Perceptron share: its two proof steps, and the comparators."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import Case, ProofStep, Theorem


def separator(run: Run) -> Floats:
    """A verified u with no loss."""
    problem = run.problem
    if problem.separator is not None:
        return problem.separator
    if run.kind == "regression":
        raise NotApplicable("no weights were found that fit every row within epsilon")
    if n_zero := int((problem.squared == 0).sum()):
        raise NotApplicable(f"the stream is not separable: {n_zero:,} of its rows are zero")
    raise NotApplicable("no separator was found, so the stream is most likely not separable")


def largest_count(loss: Any, a_squared: Any) -> Any:
    """H(L, a), the largest U with U ≤ L + a·√U."""
    return loss + a_squared / 2 + np.sqrt(a_squared * (a_squared / 4 + loss))


def hinge_comparator(run: Run, extra: float = 0.0) -> Floats:
    """Nearly the u with the least H(L, a), for a² = (R² + extra)·‖u‖²."""
    epochs, squared = run.epochs, run.problem.radius**2 + extra

    def bound(u: Floats, losses: Floats) -> float:
        return largest_count(epochs * losses.sum(), squared * (u @ u))

    def next_c(u: Floats, losses: Floats) -> float:
        return epochs * math.sqrt(u @ u / (squared * bound(u, losses)))

    return run.problem.fit(("hinge", epochs, extra), bound, next_c, squared=False)


def root_comparator(run: Run, radius: float) -> Floats:
    """Nearly the u with the least radius·‖u‖ + D."""
    epochs = run.epochs

    def cost(u: Floats, losses: Floats) -> float:
        return radius * math.sqrt(u @ u) + math.sqrt(epochs * (losses @ losses))

    def next_c(u: Floats, losses: Floats) -> float:
        return float(np.sqrt(epochs * (u @ u) / (losses @ losses)) / (2 * radius))

    return run.problem.fit(("root", epochs, radius), cost, next_c, squared=True)


def starts_at_zero(run: Run) -> ProofStep:
    return ProofStep("w₁ = 0", run.weights.squares[0], 0.0, where=np.arange(run.n_rounds) == 0, is_identity=True)


def progress(run: Run, u: Floats, fired: Any, step: float | None = None) -> ProofStep:
    before, after = run.weights.dots(u)
    size = np.sqrt((u @ u) * np.maximum(*run.weights.squares))
    due = (step or run.step_size or 1.0) * fired * run.margins_of(u)
    return ProofStep("(A) u·w + η·u·z ≤ u·w′ on an update, and u·w ≤ u·w′ otherwise", before + due, after, size)


def growth(run: Run, fired: Any, extra: float = 0.0, step: float | None = None) -> ProofStep:
    before, after = run.weights.squares
    allowed = (step or run.step_size or 1.0) ** 2 * fired * (run.squared + extra)
    term = "η²‖x‖² + 2ηβ" if extra else "η²‖x‖²"
    return ProofStep(f"(B) ‖w′‖² ≤ ‖w‖² + {term} on an update, and ‖w′‖ ≤ ‖w‖ otherwise", after, before + allowed)


def is_perceptron(learner: Any) -> bool:
    if isinstance(learner, ol.LinearThreshold):
        return isinstance(learner.link, ol.links.Identity) and not learner.threshold
    return isinstance(learner, ol.KernelPerceptron) or (isinstance(learner, ol.Perceptron) and not learner.margin)


class PerceptronTheorem(Theorem):
    kinds = ("binary", "multiclass")

    def is_about(self, learner: Any) -> bool:
        return is_perceptron(learner)

    def learners(self) -> list[Any]:
        return [ol.Perceptron(), ol.KernelPerceptron(), ol.Multiclass()]

    def comparator(self, run: Run) -> Floats:
        return hinge_comparator(run)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield starts_at_zero(run)
        yield progress(run, u, run.mistakes)
        yield growth(run, run.mistakes)

    def tight(self) -> Case:
        return Case(ol.Perceptron(fit_intercept=False), *streams.basis())
