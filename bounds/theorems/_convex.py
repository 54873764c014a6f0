"""A learner's convex loss, as a function of a margin or of an error."""

from collections.abc import Callable, Mapping

import numpy as np

from bounds.geometry import losses
from bounds.geometry.moving import Moving
from bounds.geometry.rows import Floats, paired_dots
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable

Loss = Callable[[Floats], Floats]


def loss_of(run: Run, default: str | None = None) -> Loss:
    given = run.settings.get("loss", default)
    if given is None:
        raise NotApplicable("it needs the learner's loss; pass loss=, or give the learner that attribute")
    loss = given if callable(given) else losses.CONVEX.get(str(given))
    if loss is None:
        raise NotApplicable(f"the {given} loss is not one that is known to be convex")
    return _with_parameters(run, loss)


def slope_of(run: Run, default: str | None = None) -> Loss:
    """The exact derivative."""
    slopes: Mapping[object, Callable[..., Floats]] = losses.SLOPES  # type: ignore[assignment]
    given = run.settings.get("loss", default)
    if given not in slopes:
        raise NotApplicable(f"it needs the exact slope of the loss, which it has only for {', '.join(losses.SLOPES)}")
    return _with_parameters(run, slopes[given])


def secants(loss: Loss, at: Floats) -> tuple[Floats, Floats]:
    """The slopes to either side, between which every subgradient of a convex loss lies."""
    h = 2.0**-16 * np.maximum(1, np.abs(at))
    return (loss(at) - loss(at - h)) / h, (loss(at + h) - loss(at)) / h


def steepest(loss: Loss, at: Floats) -> Floats:
    """A size that no subgradient exceeds."""
    left, right = secants(loss, at)
    return np.maximum(np.abs(left), np.abs(right))


def own_terms(run: Run) -> tuple[Floats, Floats]:
    """The learner's f and ‖g‖² for each round, with its importance counted.

    Only the loss's values are used. The derivatives that the learner follows are what is being checked.
    """

    def compute() -> tuple[Floats, Floats]:
        loss = loss_of(run)
        at = own_arguments(run)
        return run.importance * loss(at), (run.importance * steepest(loss, at)) ** 2 * run.squared

    return run.remember("own loss and gradient", compute)


def losses_of(run: Run, u: Floats | Moving) -> Floats:
    """A comparator's f for each round, likewise."""
    return run.importance * loss_of(run)(arguments(run, u))


def allowed(run: Run, u: Floats | Moving, rate: float) -> Floats:
    """Σf(u) + ηΣ‖g‖²/2 over each prefix."""
    return np.cumsum(losses_of(run, u) + rate / 2 * own_terms(run)[1])


def own_arguments(run: Run) -> Floats:
    """What the loss is a function of, for each round: the learner's margin, or its error."""
    return run.scores - run.labels if run.kind == "regression" else run.margins


def arguments(run: Run, u: Floats | Moving) -> Floats:
    """The same for a comparator."""
    if run.kind != "regression":
        return run.margins_of(u)
    if isinstance(u, Moving):
        return paired_dots(run.problem.Z[run.order], u.vectors, u.at[: run.n_rounds]) - run.labels
    return (run.problem.Z @ u)[run.order] - run.labels


def _with_parameters(run: Run, function: Callable[..., Floats]) -> Loss:
    parameters = np.asarray(run.settings.get("loss_parameter", ()), float).reshape(-1)
    return lambda at: function(at, *parameters)
