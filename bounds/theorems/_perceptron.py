"""What the theorems about the Perceptron share: its two proof steps."""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.comparators import largest_count
from bounds.geometry.rows import Flags, Floats, dense
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.theorem import Case, ProofStep, Sides, Theorem


def progress(run: Run, u: Floats, fired: Flags, step: float) -> ProofStep:
    """Each update brings w toward u. It holds for every u, so as zero would test nothing, a row stands in for that."""
    if isinstance(u, np.ndarray) and not u.any() and run.problem.Z.shape[0]:
        longest = int(np.argmax(fired * run.importance * run.squared)) % run.problem.n
        u = dense(run.problem.Z[longest : longest + 1])[0]
    before, after = run.weights.dots(u)
    due = step * run.importance * fired * run.margins_of(u)
    size = np.sqrt((u @ u) * np.maximum(*run.weights.squares))
    return ProofStep("(A) u·w + η·u·z ≤ u·w′ on an update, and u·w ≤ u·w′ otherwise", before + due, after, size)


def growth(run: Run, fired: Flags, step: float, margin: float = 0.0) -> ProofStep:
    """No update lengthens w by much, since it comes only at a small margin."""
    before, after = run.weights.squares
    steps = step * run.importance * fired
    allowed = steps**2 * run.squared + 2 * steps * margin
    term = "η²‖x‖² + 2ηβ" if margin else "η²‖x‖²"
    return ProofStep(f"(B) ‖w′‖² ≤ ‖w‖² + {term} on an update, and ‖w′‖ ≤ ‖w‖ otherwise", after, before + allowed)


def summed_progress(run: Run, u: Floats, fired: Flags) -> ProofStep:
    """The sum of (A), since u·z is at least 1 − ℓ*."""
    least = run.step_size * (run.total(fired) - run.total(fired * run.losses_of(u)))
    return ProofStep("η(U − L_I) ≤ u·w, after U updates", least, run.weights.dots(u)[1])


def summed_growth(run: Run, fired: Flags, widening: float | None = None) -> ProofStep:
    """The sum of (B)."""
    most = run.step_size**2 * (run.radius_squared + (0 if widening is None else widening)) * run.total(fired)
    name = "‖w‖² ≤ η²R²U" if widening is None else "‖w‖² ≤ (η²R² + 2ηβ)U"
    return ProofStep(name, run.weights.squares[1], most)


def cauchy_schwarz(run: Run, u: Floats) -> ProofStep:
    """Over the mistakes, the comparator's loss is limited by its squared loss."""
    losses = run.losses_of(u)
    most = run.total(run.mistakes) * run.total(run.mistakes * losses**2)
    return ProofStep("L_I² ≤ U·D_I²", run.total(run.mistakes * losses) ** 2, most)


def summed_squares(run: Run) -> Floats:
    """S²."""
    return run.total(run.mistakes * run.importance * run.squared)


def due(run: Run, wanted: Floats | float) -> Flags:
    """`Run.is_due`, for all the rounds at once."""
    shortfall = wanted - run.margins
    return run.mistakes | np.where(np.abs(shortfall) <= run.tolerance * wanted, run.moved, shortfall > 0)


def hinge_sides(run: Run, u: Floats, fired: Flags, widening: float = 0.0) -> Sides:
    """The count against H(L, a), for a² = (R² + widening)·‖u‖². It is the sum of those two steps."""
    a_squared = (run.radius_squared + widening) * (u @ u)
    return Sides(run.total(fired), largest_count(run.total(run.losses_of(u)), a_squared))


def is_perceptron(learner: Model) -> bool:
    if isinstance(learner, ol.LinearThreshold):
        return isinstance(learner.link, ol.links.Identity) and not learner.threshold
    if isinstance(learner, ol.Perceptron):
        return not learner.margin
    return isinstance(learner, ol.KernelPerceptron)


class PerceptronTheorem(Theorem[Floats]):
    kinds = ("binary", "multiclass")
    covers_importance = True

    def is_about(self, learner: Model) -> bool:
        return is_perceptron(learner)

    def learners(self) -> list[Model]:
        return [ol.Perceptron(), ol.KernelPerceptron(), ol.Multiclass()]

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield progress(run, u, run.mistakes, run.step_size)
        yield growth(run, run.mistakes, run.step_size)

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield summed_progress(run, u, run.mistakes)
        yield summed_growth(run, run.mistakes)

    def tight(self) -> Case | None:
        return Case(ol.Perceptron(fit_intercept=False), *streams.basis())
