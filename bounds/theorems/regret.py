"""Online gradient descent with a constant step, on a convex loss, loses little more than any comparator."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import optimize

import onlinelin as ol
from bounds import streams
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._passive_aggressive import approach
from bounds.theorems._perceptron import starts_at_zero

Loss = Callable[[Floats], Floats]


def constant_rate(run: Run) -> float:
    get = run.settings.get
    if get("rate", None) is None or get("schedule", "constant") != "constant":
        raise NotApplicable("it needs a constant step, given as rate=; for other steps the proof needs a projection")
    if get("l2", 0.0):
        raise NotApplicable("its proof does not include weight decay; see Pegasos")
    return get("rate")


class Regret(Theorem):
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

    def is_about(self, learner: Any) -> bool:
        return isinstance(learner, ol.SGD | ol.SGDRegressor)

    def learners(self) -> list[Any]:
        hinge = ol.SGD(rate=0.1)
        return [hinge, ol.SGD("logistic", 0.5), ol.Multiclass(hinge), ol.SGDRegressor("huber", 0.01)]

    def comparator(self, run: Run) -> Floats:
        problem, rate, name = run.problem, constant_rate(run) * run.epochs, run.settings.get("loss")
        if name == "ramp":
            raise NotApplicable("the ramp loss is not convex")
        if run.kind == "multiclass" and name == "logistic":
            raise NotApplicable("it is checked only for losses of one margin, and softmax regression has several")
        if name == "hinge" or run.kind == "multiclass":
            return problem.svm(rate, squared=False)
        loss, rows, unit = _loss(run), problem.Z[: problem.n], 1 / (problem.radius or 1.0)

        def objective(v: Floats) -> tuple[float, Floats]:
            at = _arguments(run, unit * v)
            gradient = np.mean(_slopes(loss, at), axis=0) @ rows + unit * v / rate
            return loss(at).sum() + unit**2 * (v @ v) / (2 * rate), unit * gradient

        u = (
            unit
            * optimize.minimize(
                objective, np.zeros(problem.width), jac=True, method="L-BFGS-B", options={"maxiter": 60}
            ).x
        )
        return np.nan_to_num(u)

    def sides(self, run: Run, u: Floats) -> Sides:
        own, theirs, squared_gradients = _terms(run, u)
        rate = constant_rate(run)
        return Sides(np.cumsum(own), np.cumsum(theirs + rate / 2 * squared_gradients) + u @ u / (2 * rate))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        (own, theirs, squared_gradients), rate, (delta, size) = (
            _terms(run, u),
            constant_rate(run),
            approach(run, u),
        )
        allowed = theirs + delta / (2 * rate) + rate / 2 * squared_gradients
        yield starts_at_zero(run)
        yield ProofStep("f(w) ≤ f(u) + (‖w − u‖² − ‖w′ − u‖²)/(2η) + η‖g‖²/2", own, allowed, size / rate + 1)

    def tight(self) -> Case:
        return Case(ol.SGD(rate=0.5, fit_intercept=False), *streams.basis())


def _loss(run: Run) -> Loss:
    """Only the loss's values are used here. The derivatives that the learner follows are what is being checked."""
    loss, parameter = run.settings.get("loss"), run.settings.get("loss_parameter", None)
    loss = loss if callable(loss) else getattr(ol.losses, loss)
    return loss if parameter is None else lambda at: loss(at, parameter)


def _slopes(loss: Loss, at: Floats) -> tuple[Floats, Floats]:
    """Secants to either side, between which every subgradient of a convex loss lies."""
    h = 2.0**-16 * np.maximum(1, np.abs(at))
    return (loss(at) - loss(at - h)) / h, (loss(at + h) - loss(at)) / h


def _arguments(run: Run, u: Floats) -> Floats:
    problem = run.problem
    return problem.Z[: problem.n] @ u - problem.signs if run.kind == "regression" else problem.margins(u)


def _terms(run: Run, u: Floats) -> tuple[Floats, Floats, Floats]:
    loss = _loss(run)
    at = run.scores - run.problem.signs[run.order] if run.kind == "regression" else run.margins
    return (
        loss(at),
        loss(_arguments(run, u))[run.order],
        np.abs(_slopes(loss, at)).max(axis=0) ** 2 * run.squared,
    )
