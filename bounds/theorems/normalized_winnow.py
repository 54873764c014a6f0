"""The normalised and balanced Winnows make O(log n) mistakes against a comparator of unit L1 norm.

With η = γ/X² on a stream that u separates by γ, the bound is at most 2(X/γ)²·ln n, or ln 2n if balanced.
"""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

import onlinelin as ol
from bounds import comparators
from bounds.geometry import solvers
from bounds.geometry.losses import log_cosh
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides, Theorem, require_weights
from bounds.theorems._links import Replay, link_of


class NormalizedWinnow(Theorem[Floats]):
    name = "normalized-winnow"
    rank = 3.2
    source = "From Gentile and Warmuth 1998"
    assumptions = "every weight starts at 1/n, and the threshold is 0; u is in the simplex, and ηγ > ln cosh ηX"
    inequality = r"M \le \frac{d(u, w_1) + \eta \sum_t \max(0, \gamma - u \cdot z_t)}{\eta \gamma - \ln \cosh \eta X}"
    covers_importance = True
    may_overflow = True
    link: ClassVar[ol.links.Link] = ol.links.Softmax()

    def is_about(self, learner: Model) -> bool:
        link, threshold = link_of(learner)
        return type(link) is type(self.link) and not threshold

    def learners(self) -> list[Model]:
        return [ol.NormalizedWinnow(), ol.NormalizedWinnow(1.0, fit_intercept=False)]

    def require_start(self, run: Run) -> None:
        start = Replay.of(run, self.link).first_weights
        require_weights(run, start, "θ = 0, with no threshold", any_scale=True)

    def comparator(self, run: Run) -> Floats:
        replay = Replay.of(run, self.link)
        directions = [replay.potential.lifted(comparators.for_hinge(run)[None])[0], *replay.candidates()]
        if run.problem.separator is not None:
            shortest = solvers.least_norm(replay.Z, 1, run.problem.radius, positive=True)
            if shortest is not None:
                directions.append(shortest)
        positive_parts = (np.maximum(u, 0) for u in directions)
        candidates = [u / u.sum() for u in positive_parts if u.any()]
        bounds = [_best_bound(replay, u)[-1] for u in candidates]
        if not np.isfinite(bounds).any():
            raise NotApplicable("the rate is too large for these values: no margin γ has ηγ > ln cosh ηX")
        return candidates[np.nanargmin(bounds)]

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.mistakes), _best_bound(Replay.of(run, self.link), u))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        replay = Replay.of(run, self.link)
        progress, sizes = replay.progress(u)
        due = replay.steps * replay.margins_of(u) - run.mistakes * log_cosh(replay.reach)
        yield replay.weights_follow_link(any_scale=True)
        yield ProofStep("η·u·z − ln cosh ηX ≤ d(u, w) − d(u, w′) on a mistake", due, progress, sizes)


class BalancedWinnow(NormalizedWinnow):
    """The same theorem on (x, −x), so the comparator has a half for each sign."""

    name = "balanced-winnow"
    rank = 3.3
    assumptions = "the same, on the rows (x, −x)"
    link = ol.links.Balanced()

    def learners(self) -> list[Model]:
        return [ol.BalancedWinnow(), ol.BalancedWinnow(1.0, fit_intercept=False)]


def _best_bound(replay: Replay, u: Floats) -> Floats:
    """The bound for the best γ, which is one of u's margins."""
    run = replay.run
    rate = replay.rate
    margins = replay.margins_of(u)
    price = replay.worst_price(log_cosh(replay.reach))
    distance = replay.distance(u) + 1e-14

    rising = np.argsort(margins)
    gammas = margins[rising]
    shortfalls = gammas * np.cumsum(run.importance[rising]) - np.cumsum(run.importance[rising] * gammas)
    denominators = rate * gammas - price[-1]
    final_bounds = np.where(denominators > 0, (distance + rate * shortfalls) / denominators, np.inf)
    if not np.isfinite(final_bounds).any():
        return np.full(run.n_rounds, np.inf)
    gamma = gammas[np.argmin(final_bounds)]
    return (distance + rate * run.total(np.maximum(0, gamma - margins))) / (rate * gamma - price)
