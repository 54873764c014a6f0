"""The general algorithm's linear hinge loss, relative to that of any comparator. It sums Lemma 2."""

import numpy as np

import onlinelin as ol
from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Case, Sides
from bounds.theorems._general import GeneralTheorem, link_run


class LinearHinge(GeneralTheorem):
    name = "linear-hinge"
    rank = 2.1
    source = "Gentile and Warmuth 1998, from Lemma 2"
    inequality = r"\sum_t HL(w_t) \le \sum_t HL(u) + \left(d(u, w_1) + \sum_t d(w_t, w_{t+1})\right) / \eta"
    observed = "linear hinge loss"

    def comparator(self, run: Run) -> Floats:
        link = link_run(run)
        candidates = [link.potential.weights(link.origin), *link.candidates()]
        costs = [np.maximum(0, -link.margins_of(u)).sum() + link.distance(u) / link.rate for u in candidates]
        return candidates[np.nanargmin(costs)]

    def sides(self, run: Run, u: Floats) -> Sides:
        link = link_run(run)
        moves, size = link.total_moves()
        bound = np.cumsum(np.maximum(0, -link.margins_of(u))) + (link.distance(u) + moves) / link.rate
        return Sides(np.cumsum(np.maximum(0, -run.margins)), bound, 1e-4 * size / link.rate)

    def tight(self) -> Case:
        return Case(ol.Perceptron(fit_intercept=False), [[1.0], [1.0]] * 8, [1, -1] * 8)
