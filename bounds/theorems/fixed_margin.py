"""The Perceptron that updates up to a margin β keeps the hinge bound, with R² + 2β/η for R²."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import onlinelin as ol
from bounds import streams
from bounds.geometry.solvers import Floats
from bounds.recording.run import Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import growth, hinge_comparator, largest_count, progress, starts_at_zero


class FixedMargin(Theorem):
    name = "fixed-margin"
    rank = 1.7
    source = "Krauth and Mézard 1987"
    inequality = r"U \le H\left(L, \lVert u \rVert \sqrt{R^2 + 2 \beta / \eta}\right)"
    observed = "updates"
    kinds = ("binary", "multiclass")

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.Perceptron) and learner.margin > 0

    def learners(self) -> list[Any]:
        return [ol.Perceptron(margin=1.0), ol.Multiclass(ol.Perceptron(margin=0.1))]

    def comparator(self, run: Run) -> Floats:
        return hinge_comparator(run, _widening(run))

    def sides(self, run: Run, u: Floats) -> Sides:
        a_squared = (run.radius_squared + _widening(run)) * (u @ u)
        return Sides(np.cumsum(_fired(run)), largest_count(np.cumsum(run.losses_of(u)), a_squared))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield starts_at_zero(run)
        yield progress(run, u, _fired(run))
        yield growth(run, _fired(run), _widening(run))

    def tight(self) -> Case:
        learner = ol.Perceptron(margin=1.0, fit_intercept=False)
        return Case(learner, *streams.spiral(learner, threshold=1.0))


def _fired(run: Run) -> Any:
    return run.margins <= run.settings.get("margin")


def _widening(run: Run) -> float:
    return 2 * run.settings.get("margin") / (run.step_size or 1.0)
