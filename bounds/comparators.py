"""Comparators for theorems. Any u gives a valid bound, so a poor one can only loosen a check."""

import math
from collections.abc import Callable
from functools import singledispatch

import numpy as np

import onlinelin as ol
from bounds.geometry.moving import Moving, fitted_to_blocks
from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable

__all__ = ["Moving", "for_hinge", "for_squared_hinge", "largest_count", "moving", "separator", "svm", "unless_zero"]


def largest_count(loss: Floats | float, a_squared: Floats | float) -> Floats:
    """H(L, a), the largest U with U ≤ L + a·√U."""
    return loss + a_squared / 2 + np.sqrt(a_squared * (a_squared / 4 + loss))


def separator(run: Run) -> Floats:
    """A short u with no loss, verified on the data. Raises NotApplicable if none is found."""
    problem = run.problem
    if problem.separator is not None:
        return problem.separator
    if run.kind == "regression":
        raise NotApplicable("no weights were found that fit every row within epsilon")
    if n_zero := int((problem.squared == 0).sum()):
        raise NotApplicable(f"the stream is not separable: {n_zero:,} of its rows are zero")
    raise NotApplicable("no separator was found, so the stream is most likely not separable")


def for_hinge(run: Run, widening: float = 0.0) -> Floats:
    """Nearly the u with the least H(L, a), for a² = (R² + widening)·‖u‖²."""
    radius_squared = run.problem.radius**2 + widening

    def bound(u: Floats, losses: Floats) -> float:
        return float(largest_count(run.epochs * losses.sum(), radius_squared * (u @ u)))

    def next_c(u: Floats, losses: Floats) -> float:
        return run.epochs * float(np.sqrt(u @ u / (radius_squared * bound(u, losses))))

    return run.problem.fit(("hinge", run.epochs, widening), bound, next_c, squared=False)


def for_squared_hinge(run: Run, radius: float) -> Floats:
    """Nearly the u with the least radius·‖u‖ + D."""

    def cost(u: Floats, losses: Floats) -> float:
        return radius * math.sqrt(u @ u) + math.sqrt(run.epochs * (losses @ losses))

    def next_c(u: Floats, losses: Floats) -> float:
        return float(np.sqrt(run.epochs * (u @ u) / (losses @ losses)) / (2 * radius))

    return run.problem.fit(("squared hinge", run.epochs, radius), cost, next_c, squared=True)


def svm(run: Run, C: float, *, squared: bool = False) -> Floats:
    """Nearly the u with the least ½‖u‖² + C·L, or with `squared`, ½‖u‖² + C·D²."""
    return run.problem.svm(C * run.epochs, squared=squared)


@singledispatch  # the prover has its own
def moving(run: Run, cost: Callable[[Moving], float], radius: float = math.inf) -> Moving:
    """The check's `targets=`, or else the cheapest of a fixed u and of SVMs on blocks of rounds; within `radius`."""
    if "targets" in run.settings.keywords:
        return _given_targets(run).within(radius)
    fixed = for_hinge(run)
    best = Moving([fixed], np.zeros(run.n_rounds)).within(radius)
    if not run.losses_of(best).any():
        return best
    lowest = cost(best)
    for fitted in fitted_to_blocks(run.problem, run.order):
        u = fitted.within(radius)
        if (value := cost(u)) < lowest:
            best = u
            lowest = value
    return best


def _given_targets(run: Run) -> Moving:
    problem = run.problem
    if problem.kernel or run.kind == "multiclass":
        raise NotApplicable("targets= are for a linear learner with one weight vector")
    targets = np.asarray(run.settings.keywords["targets"])
    n_features = problem.X.shape[1]
    has_shape = targets.shape in ((problem.n, n_features), (problem.n, problem.width))
    if targets.dtype.kind not in "iuf" or not has_shape or not np.isfinite(targets).all():
        raise ol.InputError(
            f"targets must be finite numbers, with a row for each of the {problem.n:,} examples and a column for each "
            f"of the {n_features:,} features, and then perhaps one for the intercept"
        )
    return Moving(np.pad(targets, ((0, 0), (0, problem.width - targets.shape[1]))), run.order)


def unless_zero(u: Floats) -> Floats:
    """u, for a bound that sums its loss over the updates alone. Raises NotApplicable if it is zero."""
    if not u.any():
        raise NotApplicable("the best comparator is zero, at which this bound only repeats the count")
    return u
