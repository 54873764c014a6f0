"""The normalised and balanced Winnows make O(log n) mistakes against a comparator of unit L1 norm.

With η = γ/X² on a stream that u separates by γ, the bound is at most 2(X/γ)²·ln n, or ln 2n if balanced.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

import onlinelin as ol
from bounds.geometry import solvers
from bounds.geometry.potentials import LinkRun, log_cosh
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems._general import link_of, link_run
from bounds.theorems._perceptron import hinge_comparator


class NormalizedWinnow(Theorem):
    name = "normalized-winnow"
    rank = 3.2
    source = "From Gentile and Warmuth 1998"
    assumptions = "u is in the simplex, and ηγ > ln cosh ηX"
    inequality = r"M \le \frac{d(u, w_1) + \eta \sum_t \max(0, \gamma - u \cdot z_t)}{\eta \gamma - \ln \cosh \eta X}"
    link: ClassVar[Any] = ol.links.Softmax()

    def is_about(self, learner: Any) -> bool:
        link, threshold = link_of(learner)
        return type(link) is type(self.link) and not threshold

    def learners(self) -> list[Any]:
        return [ol.NormalizedWinnow(), ol.NormalizedWinnow(1.0, fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        link = link_run(run, self.link)
        directions = [link.potential.lifted(hinge_comparator(run)[None])[0], *link.candidates()]
        if run.problem.separator is not None:
            directions.append(solvers.least_norm(link.Z, 1, run.problem.radius, positive=True))
        parts = (np.maximum(u, 0) for u in directions if u is not None)
        candidates = [u / u.sum() for u in parts if u.any()]
        bounds = [_best_bound(link, u)[-1] for u in candidates]
        if not np.isfinite(bounds).any():
            raise NotApplicable("the rate is too large for these values: no margin γ has ηγ > ln cosh ηX")
        return candidates[np.argmin(bounds)]

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(run.mistakes), _best_bound(link_run(run, self.link), u))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        link = link_run(run, self.link)
        progress, size = link.progress(u)
        due = run.mistakes * (link.rate * link.margins_of(u) - log_cosh(link.rate * link.largest_value))
        yield link.weights_follow_link()
        yield ProofStep("η·u·z − ln cosh ηX ≤ d(u, w) − d(u, w′) on a mistake", due, progress, size)


class BalancedWinnow(NormalizedWinnow):
    """The same theorem on (x, −x), so the comparator has a half for each sign."""

    name = "balanced-winnow"
    rank = 3.3
    assumptions = "the same, on the rows (x, −x)"
    link = ol.links.Balanced()

    def learners(self) -> list[Any]:
        return [ol.BalancedWinnow(), ol.BalancedWinnow(1.0, fit_intercept=False)]


def _best_bound(link: LinkRun, u: Floats) -> Floats:
    """The bound for the best γ, which is one of u's margins."""
    margins, rate, price = link.margins_of(u), link.rate, log_cosh(link.rate * link.largest_value)
    distance, levels = link.distance(u) + 1e-14, np.sort(margins)
    losses = levels * np.arange(1, len(levels) + 1) - np.cumsum(levels)
    totals = np.where(rate * levels > price[-1], (distance + rate * losses) / (rate * levels - price[-1]), np.inf)
    if not np.isfinite(totals).any():
        return np.full(len(margins), np.inf)
    gamma = levels[np.argmin(totals)]
    return (distance + rate * np.cumsum(np.maximum(0, gamma - margins))) / (rate * gamma - price)
