"""With a private feature √λ for each round, any stream is separable, and ROMMA's bound applies to that one."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import starts_at_zero
from bounds.theorems.romma import require_uncapped


class NoisyROMMA(Theorem):
    name = "noisy-romma"
    rank = 5.3
    source = "Li and Long's K + λI, with a repeated example taken as a new one"
    inequality = r"\sum_I (1 - m_t)^2 \le (R^2 + \lambda) \left(\lVert u \rVert^2 + D^2 / \lambda\right)"
    observed = "squared loss on updates"

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.ROMMA) and learner.noise > 0

    def learners(self) -> list[Any]:
        return [ol.ROMMA(noise=1.0), ol.ROMMA(aggressive=True, noise=0.1, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        require_uncapped(run)
        return run.problem.svm(run.epochs / (2 * run.settings.get("noise")), squared=True)

    def sides(self, run: Run, u: Floats) -> Sides:
        bound = (run.radius_squared + run.settings.get("noise")) * _widened_norm(run, u)
        return Sides(np.cumsum(run.updates * run.losses**2), bound)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """The private weights are not shown, but w′·z + λd = 1 gives d, and then c and their norm follow."""
        noise, path = run.settings.get("noise"), run.weights
        landing, (before, after) = path.dots_after(run.problem.Z[run.order]), path.squares
        private, blur = np.zeros(run.n_rounds + 1), 1 + 1e-4 * (run.radius_squared / noise) ** 2
        for t in range(run.n_rounds):
            private[t + 1] = private[t]
            if run.updates[t]:
                d = (1 - landing[t]) / noise
                overlap = path.states[path.at[t]] @ path.states[path.at[t + 1]]
                c = (overlap - d * run.margins[t]) / before[t] if before[t] > 1e-12 * private[t] else math.nan
                private[t + 1] = (c * c * private[t] if private[t] else 0.0) + noise * d * d
        old, new = before + private[:-1], after + private[1:]
        gain = run.updates * run.losses**2 / (run.squared + noise)
        blur = blur * (1 + np.maximum.accumulate(np.where(before > 0, private[:-1] / before, 0)))
        yield starts_at_zero(run)
        yield ProofStep("N + (1 − m)²/(‖x‖² + λ) ≤ N′ on an update", old + gain, new, new * blur)
        yield ProofStep("N′ ≤ ‖u‖² + D²/λ", new, _widened_norm(run, u), new * blur)

    def tight(self) -> Case:
        return Case(ol.ROMMA(noise=1.0, fit_intercept=False), *streams.basis())


def _widened_norm(run: Run, u: Floats) -> Floats:
    return u @ u + np.cumsum(run.losses_of(u) ** 2) / run.settings.get("noise")
