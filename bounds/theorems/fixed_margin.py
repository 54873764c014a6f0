"""The Perceptron that updates up to a margin β keeps the hinge bound, with R² + 2β/η for R²."""

from collections.abc import Iterator

import onlinelin as ol
from bounds import comparators, streams
from bounds.geometry.rows import Flags, Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._perceptron import due, growth, hinge_sides, progress, summed_growth, summed_progress


class FixedMargin(Theorem[Floats]):
    name = "fixed-margin"
    rank = 1.7
    source = "Krauth and Mézard 1987"
    inequality = r"U \le H\left(L, \lVert u \rVert \sqrt{R^2 + 2 \beta / \eta}\right)"
    observed = "updates"
    kinds = ("binary", "multiclass")
    settings = ("margin",)
    covers_importance = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.Perceptron) and learner.margin > 0

    def learners(self) -> list[Model]:
        return [ol.Perceptron(margin=1.0), ol.Multiclass(ol.Perceptron(margin=0.1))]

    def comparator(self, run: Run) -> Floats:
        return comparators.for_hinge(run, _widening(run))

    def sides(self, run: Run, u: Floats) -> Sides:
        return hinge_sides(run, u, _fired(run), _widening(run))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        fired = _fired(run)
        yield progress(run, u, fired, run.step_size)
        yield growth(run, fired, run.step_size, run.settings.number("margin"))

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield summed_progress(run, u, _fired(run))
        yield summed_growth(run, _fired(run), _widening(run))

    def tight(self) -> Case:
        learner = ol.Perceptron(margin=1.0, fit_intercept=False)
        return Case(learner, *streams.spiral(learner, threshold=1.0))


def _fired(run: Run) -> Flags:
    return due(run, run.settings.number("margin"))


def _widening(run: Run) -> float:
    return 2 * run.settings.number("margin") / run.step_size
