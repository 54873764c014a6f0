"""How far any comparator's margin exceeds the general algorithm's, over the algorithm's mistakes.

Its slack is exactly d(u, final weights)/η. The comparator is those weights, so a correct learner attains it.
"""

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Case, Sides
from bounds.theorems._general import GeneralTheorem, link_run


class RelativeMargin(GeneralTheorem):
    name = "relative-margin"
    rank = 2.2
    source = "Gentile and Warmuth 1998, Theorem 3"
    inequality = r"\sum_I y (u \cdot x - w_t \cdot x) \le \left(d(u, w_1) + \sum_I d(w_t, w_{t+1})\right) / \eta"
    observed = "margin shortfall"

    def comparator(self, run: Run) -> Floats:
        return link_run(run).candidates()[0]

    def sides(self, run: Run, u: Floats) -> Sides:
        link = link_run(run)
        moves, size = link.total_moves()
        gaps = run.mistakes * (link.margins_of(u) - run.margins)
        size = size / link.rate + np.cumsum(np.abs(gaps) + run.mistakes * abs(link.threshold))
        return Sides(np.cumsum(gaps), (link.distance(u) + moves) / link.rate, size)

    def tight(self) -> Case:
        return Case(ol.NormalizedWinnow(1.0, fit_intercept=False), *streams.halving(6))
