"""With a private feature √λ for each round, any stream is separable, and ROMMA's bound applies to that one."""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.rows import Flags, Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._romma import CEILING, fired


class NoisyROMMA(Theorem[Floats]):
    name = "noisy-romma"
    rank = 5.3
    source = "Li and Long's K + λI, with a repeated example taken as a new one"
    assumptions = "any stream on which the bound is at most 10¹²"
    inequality = r"\sum_I (1 - m_t)^2 \le (R^2 + \lambda) \left(\lVert u \rVert^2 + D^2 / \lambda\right)"
    observed = "squared loss on updates"
    settings = ("noise", "aggressive")

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.ROMMA) and learner.noise > 0

    def learners(self) -> list[Model]:
        return [ol.ROMMA(noise=1.0), ol.ROMMA(aggressive=True, noise=0.1, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        noise = run.settings.number("noise")
        if noise <= 0:
            raise NotApplicable("it needs a noise above 0")
        u = run.problem.svm(run.epochs / (2 * noise), squared=True)
        if _bound(run, u)[-1] > CEILING:
            raise NotApplicable(
                "the bound is above 10¹², where ROMMA's ceiling may act, which the proof does not allow for"
            )
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(fired(run) * run.losses**2), _bound(run, u))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """N is ‖w‖² with the private weights, which no score shows, so their part is worked out from the rule."""
        noise = run.settings.number("noise")
        updates = fired(run)
        gains, private = _private_part(run, updates)
        before, after = run.weights.squares
        old = before + private[:-1]
        new = after + private[1:]
        blur = 1 + 1e-4 * (run.radius_squared / noise) ** 2

        landing = run.weights.dots_after(run.problem.Z[run.order]) + noise * gains
        size = np.sqrt(new * (run.squared + noise)) * blur
        yield ProofStep("w′·z + λd = 1 on an update", landing, 1.0, size, where=updates, is_identity=True)

        rise = updates * run.losses**2 / (run.squared + noise)
        yield ProofStep("N + (1 − m)²/(‖x‖² + λ) ≤ N′ on an update", old + rise, new, new * blur)

        yield ProofStep("N′ ≤ ‖u‖² + D²/λ", new, _widened_norm(run, u), new * blur)

    def tight(self) -> Case:
        return Case(ol.ROMMA(noise=1.0, fit_intercept=False), *streams.basis())


def _widened_norm(run: Run, u: Floats) -> Floats:
    """‖u‖² + D²/λ, the squared norm of u with the private weights that make it a separator."""
    return u @ u + run.total(run.losses_of(u) ** 2) / run.settings.number("noise")


def _bound(run: Run, u: Floats) -> Floats:
    return (run.radius_squared + run.settings.number("noise")) * _widened_norm(run, u)


def _private_part(run: Run, updates: Flags) -> tuple[Floats, Floats]:
    """The d of each round's w′ = c·w + d·z, and the private weights' squared norm before each round and after all."""
    noise = run.settings.number("noise")
    gains = np.zeros(run.n_rounds)
    private = np.zeros(run.n_rounds + 1)
    for t in range(run.n_rounds):
        m = run.margins[t]
        x_squared = run.squared[t] + noise
        w_squared = run.weights.squares[0][t] + private[t]
        if not updates[t]:
            keep = 1.0
        elif m >= x_squared * w_squared:
            keep = 0.0
            gains[t] = 1 / x_squared
        else:
            determinant = x_squared * w_squared - m**2
            keep = (x_squared * w_squared - m) / determinant
            gains[t] = w_squared * (1 - m) / determinant
        private[t + 1] = keep**2 * private[t] + noise * gains[t] ** 2
    return gains, private
