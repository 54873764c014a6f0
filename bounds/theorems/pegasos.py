"""Pegasos has logarithmic regret on the SVM's objective f(w) = λ‖w‖²/2 + hinge loss."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import onlinelin as ol
from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Sides, Theorem


class Pegasos(Theorem):
    name = "pegasos"
    rank = 6.5
    source = "Shalev-Shwartz, Singer and Srebro 2007"
    assumptions = "G = R + √λ, with ‖u‖ ≤ 1/√λ, if the learner projects; else G = 2R"
    inequality = r"\sum_t f_t(w_t) \le \sum_t f_t(u) + \frac{G^2 (1 + \ln T)}{2 \lambda}"
    observed = "loss"
    kinds = ("binary", "multiclass")

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.Pegasos)

    def learners(self) -> list[Any]:
        return [ol.Pegasos(0.1), ol.Pegasos(0.01, project=True), ol.Multiclass(ol.Pegasos(0.1))]

    def comparator(self, run: Run) -> Floats:
        l2 = run.settings.get("l2")
        u = run.problem.svm(1 / (l2 * run.problem.n), squared=False)
        return u / max(1.0, math.sqrt(l2 * (u @ u)))

    def sides(self, run: Run, u: Floats) -> Sides:
        l2, radius, t = run.settings.get("l2"), np.sqrt(run.radius_squared), np.arange(1, run.n_rounds + 1)
        gradient = radius + math.sqrt(l2) if run.settings.get("project", False) else 2 * radius
        theirs = np.cumsum(l2 * (u @ u) / 2 + run.losses_of(u))
        return Sides(
            np.cumsum(l2 * _squared_norms(run) / 2 + run.losses),
            theirs + gradient**2 * (1 + np.log(t)) / (2 * l2),
        )

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        l2, t = run.settings.get("l2"), np.arange(1, run.n_rounds + 1)
        (old, new), (before, after) = run.weights.dots(u), run.weights.squares
        squared_gradient = l2 * l2 * before + (run.margins < 1) * (run.squared - 2 * l2 * run.margins)
        telescoped = l2 / 2 * ((t - 1) * (before - 2 * old + u @ u) - t * (after - 2 * new + u @ u))
        yield ProofStep(
            "f(w) ≤ f(u) + λ(t − 1)‖w − u‖²/2 − λt‖w′ − u‖²/2 + ‖g‖²/(2λt)",
            l2 * before / 2 + run.losses,
            l2 * (u @ u) / 2 + run.losses_of(u) + telescoped + squared_gradient / (2 * l2 * t),
            l2 * t * (before + after + u @ u) + run.squared / (l2 * t),
        )


def _squared_norms(run: Run) -> Floats:
    """‖w‖² before each round, from the rule and the logged margins."""
    l2 = run.settings.get("l2")
    limit, norms = 1 / l2 if run.settings.get("project", False) else math.inf, [0.0]
    for t, (margin, squared) in enumerate(zip(run.margins.tolist(), run.squared.tolist(), strict=True), 1):
        keep, gain = 1 - 1 / t, (margin < 1) / (l2 * t)
        norms.append(min(limit, max(0.0, keep * keep * norms[-1] + gain * (2 * keep * margin + gain * squared))))
    return np.array(norms[:-1])
