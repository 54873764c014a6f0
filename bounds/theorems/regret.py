"""Online gradient descent with a constant step, on a convex loss, loses little more than any comparator."""

from collections.abc import Iterator

import numpy as np
from scipy import optimize

import onlinelin as ol
from bounds import streams
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems import _convex
from bounds.theorems._descent import constant_rate
from bounds.theorems._passive_aggressive import total_approach


class Regret(Theorem[Floats]):
    name = "regret"
    rank = 6.4
    source = "Zinkevich 2003"
    assumptions = "a convex loss f with gradients g, a constant step η, and no L2"
    inequality = (
        r"\sum_t f_t(w_t) \le \sum_t f_t(u) + \frac{\lVert u \rVert^2}{2 \eta} + \frac{\eta}{2} \sum_t "
        r"\lVert g_t \rVert^2"
    )
    observed = "loss"
    kinds = ("binary", "multiclass", "regression")
    settings = ("loss", "loss_parameter", "schedule", "l2")
    covers_importance = True
    may_overflow = True
    holds_for_every_u = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.SGD | ol.SGDRegressor)

    def learners(self) -> list[Model]:
        hinge = ol.SGD(rate=0.1)
        return [hinge, ol.SGD("logistic", 0.5), ol.Multiclass(hinge), ol.SGDRegressor("huber", 0.01)]

    def comparator(self, run: Run) -> Floats:
        C = constant_rate(run) * run.epochs
        loss = _convex.loss_of(run)
        name = run.settings.get("loss")
        if run.kind == "multiclass" and name == "logistic":
            raise NotApplicable("it is checked only for losses of one margin, and softmax regression has several")
        if name == "hinge" or run.kind == "multiclass":
            return run.problem.svm(C, squared=False)
        return _minimiser(run, loss, C)

    def sides(self, run: Run, u: Floats) -> Sides:
        rate = constant_rate(run)
        return Sides(np.cumsum(_convex.own_terms(run)[0]), _convex.allowed(run, u, rate) + u @ u / (2 * rate))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rate = constant_rate(run)
        own, squared_gradients = _convex.own_terms(run)
        delta, size = run.weights.approach(u)
        yield ProofStep(
            "f(w) ≤ f(u) + (‖w − u‖² − ‖w′ − u‖²)/(2η) + η‖g‖²/2",
            own,
            _convex.losses_of(run, u) + delta / (2 * rate) + rate / 2 * squared_gradients,
            size / rate + run.importance,
        )

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rate = constant_rate(run)
        yield ProofStep(
            "Σf(w) ≤ Σf(u) + (‖u‖² − ‖w − u‖²)/(2η) + ηΣ‖g‖²/2",
            np.cumsum(_convex.own_terms(run)[0]),
            _convex.allowed(run, u, rate) + total_approach(run, u) / (2 * rate),
        )

    def tight(self) -> Case:
        return Case(ol.SGD(rate=0.5, fit_intercept=False), *streams.basis())


def _arguments(run: Run, u: Floats) -> Floats:
    """What the loss is a function of, for each example: u's margin, or its error."""
    problem = run.problem
    if run.kind == "regression":
        return (problem.Z @ u)[: problem.n] - problem.labels
    return problem.margins(u)


def _minimiser(run: Run, loss: _convex.Loss, C: float) -> Floats:
    """Nearly the u with the least Σf(u) + ‖u‖²/(2C)."""
    rows = run.problem.Z[: run.problem.n]
    unit = 1 / (run.problem.radius or 1.0)  # the solver works best on numbers near 1

    def objective(in_units: Floats) -> tuple[float, Floats]:
        u = unit * in_units
        at = _arguments(run, u)
        gradient = np.mean(_convex.secants(loss, at), axis=0) @ rows + u / C
        return loss(at).sum() + u @ u / (2 * C), unit * gradient

    start = np.zeros(run.problem.width)
    solution = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return np.nan_to_num(unit * solution.x)
