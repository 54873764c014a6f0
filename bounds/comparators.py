"""Comparators that several theorems use. Any u gives a valid bound, so a poor one can only loosen a check."""

import math

import numpy as np

from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable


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


def unless_zero(u: Floats) -> Floats:
    """u, for a bound that sums its loss over the updates alone. Raises NotApplicable if it is zero."""
    if not u.any():
        raise NotApplicable("the best comparator is zero, at which this bound only repeats the count")
    return u
