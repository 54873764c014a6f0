"""On a separable stream, ROMMA's ‖w‖² rises by (1 − m)²/‖x‖² on each update, and never passes ‖u‖².

So it makes at most (R/γ)² mistakes, and the aggressive form has at most (R/γδ)² rounds with m < 1 − δ.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import separator, starts_at_zero


def require_uncapped(run: Run) -> None:
    if run.settings.get("n_capped", 0):
        raise NotApplicable("ROMMA's ceiling on R·‖w‖ has acted, which the proof does not allow for")


class ROMMA(Theorem):
    name = "romma"
    rank = 5.1
    source = "Li and Long 1999, Theorem 3"
    assumptions = "u separates the stream"
    inequality = r"M \le R^2 \lVert u \rVert^2"
    inputs = "separable"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.ROMMA) and not learner.noise

    def learners(self) -> list[Any]:
        return [ol.ROMMA(), ol.ROMMA(aggressive=True), ol.ROMMA(kernel=ol.kernels.Polynomial())]

    def comparator(self, run: Run) -> Floats:
        u = separator(run)
        require_uncapped(run)
        if run.problem.radius**2 * (u @ u) > 1e12:
            raise NotApplicable("R/γ is above 10⁶, where rounding decides whether an update is feasible")
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(run.mistakes), run.radius_squared * (u @ u))

    def fired(self, run: Run) -> Any:
        return run.updates

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        (before, after), fired = run.weights.squares, self.fired(run)
        # The update divides by ‖x‖²‖w‖² − m², so it magnifies rounding by 1/sin² of the angle from w to x.
        sines = np.where(fired & (run.margins < run.squared * before), 1 - run.margins**2 / (run.squared * before), 1)
        magnified = np.maximum.accumulate(1 / np.fmax(sines, 1e-12) * (before > 0))
        blur = 1 + 1e-4 * run.radius_squared * after + magnified * 1e4 * run.tolerance
        landing = run.weights.dots_after(run.problem.Z[run.order])
        yield starts_at_zero(run)
        yield ProofStep("w′·z = 1 on an update", landing, 1.0, np.sqrt(after * run.squared) * blur, fired, True)
        gain = fired * (1 - run.margins) ** 2 / run.squared
        yield ProofStep("‖w‖² + (1 − m)²/‖x‖² ≤ ‖w′‖² on an update", before + gain, after, after * blur)
        yield ProofStep("‖w′‖² ≤ u·w′", after, run.weights.dots(u)[1], np.sqrt(after * (u @ u)) * blur)

    def tight(self) -> Case:
        return Case(self.learners()[0].fresh(fit_intercept=False), *streams.basis())


class AggressiveROMMA(ROMMA):
    name = "aggressive-romma"
    rank = 5.2
    source = "Li and Long 1999: the sum from which Theorem 5 follows for every δ"
    inequality = r"\sum_t \ell_t^2 \le R^2 \lVert u \rVert^2"
    observed = "squared loss"

    def is_about(self, learner: Any) -> bool:
        return super().is_about(learner) and learner.aggressive

    def learners(self) -> list[Any]:
        return [ol.ROMMA(aggressive=True), ol.ROMMA(aggressive=True, kernel=ol.kernels.Polynomial())]

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(run.losses**2), run.radius_squared * (u @ u))

    def fired(self, run: Run) -> Any:
        return run.margins < 1
