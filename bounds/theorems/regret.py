"""Online gradient descent with a constant step, on a convex loss, loses little more than any comparator."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize

import onlinelin as ol
from bounds import streams
from bounds.geometry import losses
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem
from bounds.theorems._descent import constant_rate
from bounds.theorems._passive_aggressive import approach, total_approach

Loss = Callable[[Floats], Floats]


class _Terms(NamedTuple):
    """For each round, with its importance counted."""

    own_losses: Floats
    comparator_losses: Floats
    squared_gradients: Floats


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
        loss = _loss(run)
        name = run.settings.get("loss")
        if run.kind == "multiclass" and name == "logistic":
            raise NotApplicable("it is checked only for losses of one margin, and softmax regression has several")
        if name == "hinge" or run.kind == "multiclass":
            return run.problem.svm(C, squared=False)
        return _minimiser(run, loss, C)

    def sides(self, run: Run, u: Floats) -> Sides:
        rate = constant_rate(run)
        terms = _terms(run, u)
        bound = np.cumsum(terms.comparator_losses + rate / 2 * terms.squared_gradients) + u @ u / (2 * rate)
        return Sides(np.cumsum(terms.own_losses), bound)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rate = constant_rate(run)
        terms = _terms(run, u)
        delta, size = approach(run, u)
        yield ProofStep(
            "f(w) ≤ f(u) + (‖w − u‖² − ‖w′ − u‖²)/(2η) + η‖g‖²/2",
            terms.own_losses,
            terms.comparator_losses + delta / (2 * rate) + rate / 2 * terms.squared_gradients,
            size / rate + run.importance,
        )

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rate = constant_rate(run)
        terms = _terms(run, u)
        allowed = np.cumsum(terms.comparator_losses + rate / 2 * terms.squared_gradients)
        yield ProofStep(
            "Σf(w) ≤ Σf(u) + (‖u‖² − ‖w − u‖²)/(2η) + ηΣ‖g‖²/2",
            np.cumsum(terms.own_losses),
            allowed + total_approach(run, u) / (2 * rate),
        )

    def tight(self) -> Case:
        return Case(ol.SGD(rate=0.5, fit_intercept=False), *streams.basis())


def _loss(run: Run) -> Loss:
    """Only the loss's values are used here. The derivatives that the learner follows are what is being checked."""
    given = run.settings.get("loss")
    if given is None:
        raise NotApplicable("it needs the learner's loss; pass loss=, or give the learner that attribute")
    loss = given if callable(given) else losses.CONVEX.get(str(given))
    if loss is None:
        raise NotApplicable(f"the {given} loss is not one that is known to be convex")
    if not run.settings.has("loss_parameter"):
        return loss
    parameters = np.asarray(run.settings.get("loss_parameter"), float).reshape(-1)
    return lambda at: loss(at, *parameters)


def _slopes(loss: Loss, at: Floats) -> tuple[Floats, Floats]:
    """Secants to either side, between which every subgradient of a convex loss lies."""
    h = 2.0**-16 * np.maximum(1, np.abs(at))
    return (loss(at) - loss(at - h)) / h, (loss(at + h) - loss(at)) / h


def _arguments(run: Run, u: Floats) -> Floats:
    """What the loss is a function of, for each example: u's margin, or its error."""
    problem = run.problem
    if run.kind == "regression":
        return (problem.Z @ u)[: problem.n] - problem.labels
    return problem.margins(u)


def _terms(run: Run, u: Floats) -> _Terms:
    loss = _loss(run)
    if run.kind == "regression":
        at = run.scores - run.labels
        comparators_at = (run.problem.Z @ u)[run.order] - run.labels
    else:
        at = run.margins
        comparators_at = run.margins_of(u)
    left, right = _slopes(loss, at)
    steepest = np.maximum(np.abs(left), np.abs(right))
    return _Terms(
        run.importance * loss(at),
        run.importance * loss(comparators_at),
        (run.importance * steepest) ** 2 * run.squared,
    )


def _minimiser(run: Run, loss: Loss, C: float) -> Floats:
    """Nearly the u with the least Σf(u) + ‖u‖²/(2C)."""
    rows = run.problem.Z[: run.problem.n]
    unit = 1 / (run.problem.radius or 1.0)  # the solver works best on numbers near 1

    def objective(in_units: Floats) -> tuple[float, Floats]:
        u = unit * in_units
        at = _arguments(run, u)
        gradient = np.mean(_slopes(loss, at), axis=0) @ rows + u / C
        return loss(at).sum() + u @ u / (2 * C), unit * gradient

    start = np.zeros(run.problem.width)
    solution = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return np.nan_to_num(unit * solution.x)
