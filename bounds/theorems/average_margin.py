"""Mistake bounds from γ̂, a comparator's mean margin over the learner's own mistakes. It need not separate."""

from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.potentials import Exponential, LinkRun, Simplex, general_form, log_cosh
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import Case, Sides
from bounds.theorems._general import GeneralTheorem, link_of, link_run


class AverageMargin(GeneralTheorem):
    name = "average-margin"
    rank = 2.3
    source = "Gentile and Warmuth 1998, for the Perceptron and normalised Winnow; Winnow's is derived from Theorem 3"
    assumptions = "the denominator is positive; for Winnow, 0 ≤ x ≤ X and κ = r(e^{ηX} − 1 − ηX)/X"
    inequality = (
        r"M \le \left(\frac{R \lVert u \rVert}{\hat\gamma}\right)^2, \quad"
        r" M \le \frac{d(u, w_1)}{\eta \hat\gamma - \ln \cosh \eta X}, \quad"
        r" M \le \frac{d(u, w_1)}{\eta \hat\gamma - \kappa}"
    )

    def is_about(self, learner: Any) -> bool:
        return super().is_about(learner) and not isinstance(link_of(learner)[0], ol.links.PNorm)

    def learners(self) -> list[Any]:
        return [
            ol.Perceptron(),
            ol.KernelPerceptron(),
            ol.Winnow(),
            ol.NormalizedWinnow(),
            ol.BalancedWinnow(),
        ]

    def comparator(self, run: Run) -> Floats:
        link = _link(run)
        if isinstance(link.potential, Exponential):
            if link.threshold <= 0 or run.problem.X.min() < 0:
                raise NotApplicable("for Winnow it needs a positive threshold, and no negative value in x")
        elif link.threshold or not (link.is_euclidean or isinstance(link.potential, Simplex)):
            raise NotApplicable("it is stated for the Perceptron and the normalised Winnows, at threshold 0")
        candidates = [link.theta / link.rate] if link.is_euclidean else link.candidates()
        bounds = [_bound(link, u)[-1] for u in candidates]
        if not np.isfinite(bounds).any():
            raise NotApplicable("no comparator was found whose average margin makes the denominator positive")
        return candidates[np.nanargmin(bounds)]

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(np.cumsum(run.mistakes), _bound(_link(run), u))

    def tight(self) -> Case:
        return Case(ol.NormalizedWinnow(3.0, fit_intercept=False), *streams.halving(10))


def _link(run: Run) -> LinkRun:
    """The Perceptron's bound does not depend on its step, so that need not be known."""
    is_unknown = general_form(run)[1] is None and run.step_size is None
    return LinkRun(run, rate=1.0) if is_unknown else link_run(run)


def _bound(link: LinkRun, u: Floats) -> Floats:
    run = link.run
    count, margins = np.cumsum(run.mistakes), run.mistakes * link.margins_of(u)
    # Rounding must never raise γ̂, since a denominator near zero would magnify it.
    average = (np.cumsum(margins) - 1e-13 * np.cumsum(np.abs(margins))) / np.maximum(count, 1)
    if link.is_euclidean:
        top, bottom = np.maximum.accumulate(run.mistakes * run.squared) * (u @ u), np.maximum(average, 0) ** 2
    else:
        reach = link.rate * link.largest_value
        is_normalised = isinstance(link.potential, Simplex)
        price = log_cosh(reach) if is_normalised else link.threshold * link.rate * (np.expm1(reach) - reach) / reach
        top, bottom = (
            link.distance(u) + 1e-13 * link.potential.value(link.origin),
            link.rate * average - price,
        )
    return np.where(count == 0, 0.0, np.where(bottom > 0, top / bottom, np.inf))
