"""How far any comparator's margin exceeds the general algorithm's, over the algorithm's mistakes.

Its slack is exactly d(u, final weights)/η. The comparator is those weights, so a correct learner attains it.
"""

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.theorem import Case, Sides
from bounds.theorems._links import GeneralTheorem, Replay


class RelativeMargin(GeneralTheorem):
    name = "relative-margin"
    rank = 2.2
    source = "Gentile and Warmuth 1998, Theorem 3"
    inequality = r"\sum_I y (u \cdot x - w_t \cdot x) \le \left(d(u, w_1) + \sum_I d(w_t, w_{t+1})\right) / \eta"
    observed = "margin shortfall"

    def comparator(self, run: Run) -> Floats:
        replay = Replay.of(run)
        return replay.theta if replay.is_euclidean else replay.candidates()[0]

    def sides(self, run: Run, u: Floats) -> Sides:
        replay = Replay.of(run)
        divergence, size = replay.total_divergence()
        gaps = run.mistakes * (replay.margins_of(u) - run.margins)
        size = size / replay.rate + run.total(np.abs(gaps) + run.mistakes * abs(run.threshold))
        return Sides(run.total(gaps), (replay.distance(u) + divergence) / replay.rate, size)

    def tight(self) -> Case:
        return Case(ol.NormalizedWinnow(1.0, fit_intercept=False), *streams.halving(6))
