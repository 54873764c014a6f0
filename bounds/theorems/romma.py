"""On a separable stream, ROMMA's ‖w‖² rises by at least (1 − m)²/‖x‖² on each update, and never passes ‖u‖².

So it makes at most (R/γ)² mistakes, and the aggressive form has at most (R/γδ)² rounds with m < 1 − δ.
"""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.geometry.rows import Flags, Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._romma import CEILING, fired


class ROMMA(Theorem[Floats]):
    name = "romma"
    rank = 5.1
    source = "Li and Long 1999, Theorem 3"
    assumptions = "u separates the stream, with R/γ ≤ 10⁶"
    inequality = r"M \le R^2 \lVert u \rVert^2"
    inputs = "separable"
    settings = ("aggressive",)
    may_overflow = True  # on a stream that is not separable

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.ROMMA) and not learner.noise

    def learners(self) -> list[Model]:
        return [ol.ROMMA(), ol.ROMMA(aggressive=True), ol.ROMMA(kernel=ol.kernels.Polynomial())]

    def comparator(self, run: Run) -> Floats:
        u = comparators.separator(run)
        if run.problem.radius**2 * (u @ u) > CEILING:
            raise NotApplicable("R/γ is above 10⁶, where ROMMA's ceiling may act, which the proof does not allow for")
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.mistakes), run.radius_squared * (u @ u))

    def updates(self, run: Run) -> Flags:
        return fired(run)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        before, after = run.weights.squares
        updates = self.updates(run)
        blur = _blur(run, updates)

        landing = run.weights.dots_after(run.problem.Z[run.order])
        size = np.sqrt(after * run.squared) * blur
        yield ProofStep("w′·z = 1 on an update", landing, 1.0, size, where=updates, is_identity=True)

        gain = updates * run.losses**2 / run.squared
        yield ProofStep("‖w‖² + (1 − m)²/‖x‖² ≤ ‖w′‖² on an update", before + gain, after, after * blur)

        yield ProofStep("‖w′‖² ≤ u·w′", after, run.weights.dots(u)[1], np.sqrt(after * (u @ u)) * blur)

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        w_squared = run.weights.squares[1]
        yield ProofStep("‖w‖² ≤ u·w", w_squared, run.weights.dots(u)[1])
        yield ProofStep(f"{self.observed} ≤ R²‖w‖²", self.sides(run, u).observed, run.radius_squared * w_squared)

    def tight(self) -> Case:
        return Case(ol.ROMMA(fit_intercept=False), *streams.basis())


class AggressiveROMMA(ROMMA):
    name = "aggressive-romma"
    rank = 5.2
    source = "Li and Long 1999: the sum from which Theorem 5 follows for every δ"
    inequality = r"\sum_t \ell_t^2 \le R^2 \lVert u \rVert^2"
    observed = "squared loss"

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.ROMMA) and learner.aggressive and not learner.noise

    def learners(self) -> list[Model]:
        return [ol.ROMMA(aggressive=True), ol.ROMMA(aggressive=True, kernel=ol.kernels.Polynomial())]

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.losses**2), run.radius_squared * (u @ u))

    def updates(self, run: Run) -> Flags:
        return run.margins < 1

    def tight(self) -> Case:
        return Case(ol.ROMMA(aggressive=True, fit_intercept=False), *streams.basis())


def _blur(run: Run, updates: Flags) -> Floats:
    """How much rounding is magnified. An update divides by ‖x‖²‖w‖² − m², and so by sin² of the angle from w to x."""
    before, after = run.weights.squares
    divides = updates & (before > 0) & (run.margins < run.squared * before)
    sines_squared = np.where(divides, 1 - run.margins**2 / (run.squared * before), 1)
    magnified = np.maximum.accumulate(1 / np.fmax(sines_squared, 1e-12))
    return 1 + 1e-4 * run.radius_squared * after + magnified * 1e4 * run.tolerance
