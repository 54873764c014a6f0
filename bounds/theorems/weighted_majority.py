"""Weighted Majority makes few more mistakes than the best of n experts, who makes L.

Halving is the case β = 0. If some expert is never wrong, it makes at most log₂ n.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp, xlogy

import onlinelin as ol
from bounds import streams
from bounds.draw import Draw
from bounds.geometry.problem import Problem
from bounds.geometry.rows import Flags, Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable, Settings
from bounds.streams import Stream
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._experts import by_round, sums_before


class WeightedMajority(Theorem[Floats]):
    name = "weighted-majority"
    rank = 13.1
    source = "Littlestone and Warmuth 1994; for Halving, Barzdin and Freivalds 1972"
    assumptions = "a value above 0 is a vote of +1, and any other of −1; each wrong expert's weight is multiplied by β"
    inequality = r"M \le \frac{\ln n + L \ln (1 / \beta)}{\ln (2 / (1 + \beta))}"
    settings = ("beta",)
    reads_weights = False

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.WeightedMajority)

    def learners(self) -> list[Model]:
        return [ol.WeightedMajority(), ol.WeightedMajority(0.0)]

    def stream(self, draw: Draw) -> Stream:
        noise = draw.choose(0.0, 0.1) if draw.settings.flag("beta") else 0.0
        votes, y = streams.changing_experts(draw.length, draw.width, 0, noise, draw.seed())
        return draw.scale * draw.choose(votes, 2 * votes - 1), 2 * y - 1

    def require_stream(self, problem: Problem, settings: Settings) -> None:
        if settings.number("beta") == 0:
            agreements = (problem.X > 0).T @ problem.labels
            if agreements.max() < (problem.labels > 0).sum():
                raise NotApplicable("Halving needs an expert who is never wrong")

    def require_start(self, run: Run) -> None:
        n = len(run.untrained_margins)
        majorities = (1 - 2 * _is_wrong(run)[:n]).sum(axis=1)
        if (majorities * run.untrained_margins[: len(majorities)] < 0).any():
            raise NotApplicable("it assumes that the weights start equal; if this learner is trained, pass its class")

    def comparator(self, run: Run) -> Floats:
        totals = _is_wrong(run).sum(axis=0)
        return np.eye(1, len(totals), int(totals.argmin()))[0]

    def sides(self, run: Run, u: Floats) -> Sides:
        beta = run.settings.number("beta")
        loss = np.cumsum(_is_wrong(run)[:, u.argmax()])
        return Sides(np.cumsum(run.mistakes), (math.log(len(u)) - xlogy(loss, beta)) / math.log(2 / (1 + beta)))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        beta = run.settings.number("beta")
        totals = logsumexp(xlogy(sums_before(_is_wrong(run)), beta), axis=1)
        name = "ln(W′/W) ≤ ln((1 + β)/2) on a mistake, for the total weight W"
        yield ProofStep(name, np.diff(totals), math.log((1 + beta) / 2), np.abs(totals[1:]), where=run.mistakes)

    def tight(self) -> Case:
        return Case(ol.WeightedMajority(0.0), *streams.halving())


def _is_wrong(run: Run) -> Flags:
    return run.remember("wrong votes", lambda: (by_round(run, run.problem.X) > 0) != (run.labels[:, None] > 0))
