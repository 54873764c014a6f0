"""Mistake bounds from γ̂, the mean of y·(u·x − r) over the learner's own mistakes. u need not separate.

The three forms are for the Perceptron, the normalised Winnows and Winnow, in that order.
"""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.losses import log_cosh
from bounds.geometry.potentials import Exponential, PNorm, Simplex
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides
from bounds.theorems._links import GeneralTheorem, Replay, link_of


class AverageMargin(GeneralTheorem):
    name = "average-margin"
    rank = 2.3
    source = "Gentile and Warmuth 1998, for the Perceptron and normalised Winnow; Winnow's is derived from Theorem 3"
    assumptions = (
        "the denominator is positive; the threshold r is 0 in the first two forms, and the first takes R over the "
        "mistakes; in the third, r > 0, 0 ≤ x ≤ X and κ = r(e^{ηX} − 1 − ηX)/X"
    )
    inequality = (
        r"M \le \left(\frac{R \lVert u \rVert}{\hat\gamma}\right)^2, \quad"
        r" M \le \frac{d(u, w_1)}{\eta \hat\gamma - \ln \cosh \eta X}, \quad"
        r" M \le \frac{d(u, w_1)}{\eta \hat\gamma - \kappa}"
    )

    def is_about(self, learner: Model) -> bool:
        return super().is_about(learner) and not isinstance(link_of(learner)[0], ol.links.PNorm)

    def learners(self) -> list[Model]:
        return [ol.Perceptron(), ol.KernelPerceptron(), ol.Winnow(), ol.NormalizedWinnow(), ol.BalancedWinnow()]

    def comparator(self, run: Run) -> Floats:
        replay = Replay.of(run)
        if isinstance(replay.potential, Exponential):
            if run.threshold <= 0 or run.problem.X.min() < 0:
                raise NotApplicable("for Winnow it needs a positive threshold, and no negative value in x")
        elif run.threshold or isinstance(replay.potential, PNorm):
            raise NotApplicable("it is stated for the Perceptron and the normalised Winnows, at threshold 0")
        candidates = [replay.theta / replay.rate] if replay.is_euclidean else replay.candidates()
        bounds = [_bound(replay, u)[-1] for u in candidates]
        if not np.isfinite(bounds).any():
            raise NotApplicable("no comparator was found whose average margin makes the denominator positive")
        return candidates[np.nanargmin(bounds)]

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.mistakes), _bound(Replay.of(run), u))

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """For the Perceptron."""
        replay = Replay.of(run)
        count = run.total(run.mistakes)
        progress = replay.rate * run.total(run.mistakes * replay.margins_of(u))
        yield ProofStep("ηMγ̂ = u·w", progress, run.weights.dots(u)[1], is_identity=True)
        yield ProofStep("‖w‖² ≤ η²R²M", run.weights.squares[1], replay.rate**2 * _radius_squared(run) * count)

    def tight(self) -> Case:
        return Case(ol.NormalizedWinnow(3.0, fit_intercept=False), *streams.halving(10))


def _bound(replay: Replay, u: Floats) -> Floats:
    run = replay.run
    count = run.total(run.mistakes)
    margins = run.mistakes * replay.margins_of(u)
    # Rounding must never raise γ̂, since a denominator near zero would magnify it.
    average = (run.total(margins) - 1e-13 * run.total(np.abs(margins))) / count
    if replay.is_euclidean:
        numerator = _radius_squared(run) * (u @ u)
        denominator = np.maximum(average, 0) ** 2
    else:
        numerator = replay.distance(u) + 1e-13 * replay.potential.value(replay.origin)
        denominator = replay.rate * average - replay.worst_price(_prices(replay))
    bound = np.where(denominator > 0, numerator / denominator, np.inf)
    return np.where(count == 0, 0.0, bound)


def _radius_squared(run: Run) -> Floats:
    """Over the mistakes."""
    return np.maximum.accumulate(run.mistakes * run.importance * run.squared)


def _prices(replay: Replay) -> Floats:
    """ln cosh ηX, or κ, for each round."""
    reach = replay.reach
    if isinstance(replay.potential, Simplex):
        return log_cosh(reach)
    return replay.run.threshold * replay.rate * replay.run.importance * (np.expm1(reach) - reach) / reach
