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


def steepest(loss: Loss, at: Floats) -> Floats:
    """The larger of the secants to either side, which no subgradient of a convex loss exceeds."""
    h = 2.0**-16 * np.maximum(1, np.abs(at))
    return np.maximum(np.abs(loss(at) - loss(at - h)), np.abs(loss(at + h) - loss(at))) / h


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
