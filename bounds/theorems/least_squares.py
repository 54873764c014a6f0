"""Recursive least squares loses at most a multiple of what the ridge solution loses in hindsight.

An intercept is `KalmanRegressor`'s: its variance is 100 and it starts at the first label, whose round is left out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

import onlinelin as ol
from bounds import streams
from bounds.geometry.ridge import Ridge, ridge
from bounds.geometry.rows import Floats, scale_rows
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem

_INTERCEPT_VARIANCE = 100.0


class _Filtered(NamedTuple):
    start: Floats
    deviations: Floats
    """Of the weights, at the start."""
    fit: Ridge
    """Of (w − start)/deviations."""
    errors: Floats
    """The learner's, times the root of their importance; 0 on the round that is left out."""


class LeastSquares(Theorem[Floats]):
    name = "least-squares"
    rank = 16.4
    source = "After Vovk 2001, and Azoury and Warmuth 2001"
    assumptions = "a full covariance Σ that starts at I/λ; V ≤ R²/λ is the largest v = xᵀΣx of a round"
    inequality = (
        r"\sum_t (y_t - w_t \cdot x_t)^2 \le "
        r"(1 + V) \left(\sum_t (y_t - u \cdot x_t)^2 + \lambda \lVert u \rVert^2\right)"
    )
    observed = "squared loss"
    kinds = ("regression",)
    settings = ("variance", "covariance", "unit_free")
    covers_importance = True
    reads_weights = False

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.KalmanRegressor)

    def learners(self) -> list[Model]:
        return [ol.KalmanRegressor(variance=0.1, fit_intercept=False), ol.KalmanRegressor()]

    def comparator(self, run: Run) -> Floats:
        if run.settings.get("covariance", "full") != "full" or run.settings.flag("unit_free"):
            raise NotApplicable('it needs covariance="full", and a prior that stays fixed, as under unit_free=False')
        if run.problem.width > ol.limits.MAX_FULL_COVARIANCE + 1:
            raise NotApplicable(f"it is checked on at most {ol.limits.MAX_FULL_COVARIANCE:,} features")
        if run.has_intercept and not _starts_at_first_label(run):
            raise NotApplicable("it needs an intercept that starts at the first label, or a constant column instead")
        filtered = _filtered(run)
        return filtered.start + filtered.deviations * filtered.fit.solution

    def sides(self, run: Run, u: Floats) -> Sides:
        filtered = _filtered(run)
        errors = (run.problem.Z @ u)[run.order] - run.labels
        penalty = (((u - filtered.start) / filtered.deviations) ** 2).sum()
        largest = np.maximum.accumulate(filtered.fit.variances * _is_counted(run))
        bound = (1 + largest) * (run.total(errors**2) + penalty)
        return Sides(np.cumsum(filtered.errors**2), bound, np.cumsum(_sizes(run, filtered)))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        filtered = _filtered(run)
        losses = filtered.errors**2 / (1 + filtered.fit.variances)
        name = "e²/(1 + v) = the rise in the least Σ(y − u·x)² + λ‖u‖²"
        yield ProofStep(name, losses, filtered.fit.rises, _sizes(run, filtered), is_identity=True)

    def tight(self) -> Case:
        return Case(ol.KalmanRegressor(fit_intercept=False), *streams.basis())


def _starts_at_first_label(run: Run) -> bool:
    learner = run.new_learner()
    origin = np.zeros(run.problem.X.shape[1])
    learner.learn_one(origin, 1.0)
    return learner.score_one(origin) == 1.0


def _is_counted(run: Run) -> Floats:
    is_counted = np.ones(run.n_rounds)
    is_counted[np.argmax(run.importance > 0)] = not run.has_intercept
    return is_counted


def _filtered(run: Run) -> _Filtered:
    def compute() -> _Filtered:
        start = np.zeros(run.problem.width)
        deviations = np.full(run.problem.width, np.sqrt(run.settings.number("variance")))
        first_label = 0.0
        if run.has_intercept:
            start[-1] = first_label = run.labels[np.argmax(run.importance > 0)]
            deviations[-1] = np.sqrt(_INTERCEPT_VARIANCE)
        roots = np.sqrt(run.importance)
        rows = scale_rows(run.problem.Z[run.order], roots) @ sparse.diags_array(deviations)
        fit = ridge(rows, roots * (run.labels - first_label))
        return _Filtered(start, deviations, fit, roots * (run.labels - run.scores) * _is_counted(run))

    return run.remember("least squares", compute)


def _sizes(run: Run, filtered: _Filtered) -> Floats:
    """The size of the terms that cancel in e²/(1 + v)."""
    fit = filtered.fit
    largest = np.maximum.accumulate(np.sqrt(run.importance) * (np.abs(run.labels) + np.abs(run.scores)))
    return largest * fit.magnified * (np.abs(filtered.errors) / np.sqrt(1 + fit.variances) + np.sqrt(fit.rises))
