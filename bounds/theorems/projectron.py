"""The Projectron and Projectron++ keep the Perceptron's bound, at a price for each projection's error η."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import linalg

import onlinelin as ol
from bounds import comparators, streams
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides
from bounds.theorems._budget import BudgetTheorem, short_comparator


class Projectron(BudgetTheorem):
    name = "projectron"
    rank = 12.2
    source = "After Orabona, Keshet and Caputo 2009"
    assumptions = "κ = 1 − η‖u‖ is positive, and the store is never full; for Projectron++, R is at least 1"
    inequality = r"M \le H(L / \kappa, R \lVert u \rVert / \kappa)"
    settings = ("tolerance", "aggressive", "budget")
    longest_stream = 150

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.Projectron)

    def learners(self) -> list[Model]:
        kernel = ol.kernels.RBF(0.3)
        return [ol.Projectron(kernel, 0.1), ol.Projectron(kernel, 0.2, aggressive=True)]

    def comparator(self, run: Run) -> Floats:
        tolerance = run.settings.number("tolerance")
        if _overflows(run, tolerance, run.settings.number("budget", math.inf)):
            raise NotApplicable("its store is full, so it projects rows that are farther than the tolerance")
        radius_squared = _radius_squared(run)[-1]
        return short_comparator(run, 0.95 / tolerance, lambda squared, loss: _bound(run, radius_squared, squared, loss))

    def sides(self, run: Run, u: Floats) -> Sides:
        return Sides(run.total(run.mistakes), _bound(run, _radius_squared(run), u @ u, run.total(run.losses_of(u))))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """The proof takes λ = R√M/‖u‖, and holds for any λ ≥ 1."""
        norm = math.sqrt(u @ u)
        kappa = 1 - run.settings.number("tolerance") * norm
        multiple = max(1.0, math.sqrt(_radius_squared(run)[-1] * run.mistakes.sum()) / norm) if norm else 1.0
        may_step = run.settings.flag("aggressive") & (run.margins < 1)
        losses = run.losses_of(u)
        least = np.where(run.mistakes, 2 * multiple * (kappa - losses) - run.squared, -2 * multiple * losses * may_step)
        delta, size = run.weights.approach(multiple * u)
        name = "‖w − λu‖² falls by 2λ(κ − ℓ*) − ‖x‖² on a mistake, and rises by at most 2λℓ* on a margin step"
        yield ProofStep(name, least, delta, size)

    def tight(self) -> Case:
        return Case(ol.Projectron(ol.kernels.RBF(1e3), 1e-3, fit_intercept=False), *streams.basis(16), epochs=2)


def _radius_squared(run: Run) -> Floats:
    return np.maximum(run.radius_squared, float(run.settings.flag("aggressive")))


def _bound(run: Run, radius_squared: Floats, u_squared: Floats, loss: Floats | float) -> Floats:
    kappa = 1 - run.settings.number("tolerance") * np.sqrt(u_squared)
    return comparators.largest_count(loss / kappa, radius_squared * u_squared / kappa**2)


def _overflows(run: Run, tolerance: float, budget: float) -> bool:
    """Whether more than `budget` of the mistakes were farther than the tolerance from the span of those before."""
    examples = run.order[run.mistakes]
    if len(np.unique(examples)) <= budget:
        return False
    stored = np.zeros(0, np.intp)
    root = np.zeros((0, 0))  # of their Gram matrix
    for example in examples:
        inside = np.zeros(0)
        if len(stored):
            products = run.problem.products(stored, np.array([example]))[:, 0]
            inside = linalg.solve_triangular(root, products, lower=True, check_finite=False)
        outside = run.problem.squared[example] - inside @ inside
        if outside > tolerance**2:
            if len(stored) == budget:
                return True
            stored = np.append(stored, example)
            root = np.pad(root, (0, 1))
            root[-1] = np.append(inside, math.sqrt(outside))
    return False
