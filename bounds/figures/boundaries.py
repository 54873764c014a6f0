"""Figures of what a learner predicts in the plane."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from scipy import optimize

import onlinelin as ol
from bounds import streams
from bounds.figures.plane import Plane, line_through
from bounds.figures.shared import GivenStream, pair_or, signed
from bounds.geometry import losses
from bounds.geometry.rows import Floats
from onlinelin.display.drawing import axes
from onlinelin.errors import require

_RIDGE = 1e-3  # on the mean loss, in standardised units; without it, separable rows have no best logistic fit
_LOSSES: dict[str, Callable[[Floats], Floats]] = {
    "squared": lambda margins: (1 - margins) ** 2,
    "logistic": losses.logistic,
    "hinge": losses.hinge,
}
_OUTLIERS_IN_WORDS = {
    None: "No outliers",
    "right": "Outliers far on their own side",
    "wrong": "Outliers far on the wrong side",
}


def decision_boundary(
    ax: Axes | None = None,
    learner: ol.Classifier | ol.Multiclass | ol.OneVsRest | ol.features.Pipeline | None = None,
    stream: GivenStream | None = None,
    title: str = "",
    epochs: int = 200,
) -> Axes:
    """Where a learner that is trained on a stream in the plane predicts the positive class, or each of many."""
    model = ol.KernelPerceptron() if learner is None else learner.fresh()
    require(model.task != "regression", f"a decision boundary needs a classifier, not {model!r}")
    plane = Plane(pair_or(stream, lambda: streams.circles()), model.classes or None)
    trace = model.learn_many(plane.X, plane.labels, epochs=epochs, until_converged=True, trace=False)
    scores = model.score_many(plane.grid)

    panel: Axes = axes(ax)
    plane.shade(panel, scores)
    plane.outline(panel, scores)
    plane.draw_examples(panel, is_binary=scores.ndim == 1)
    outcome = f"settles after {model.n_mistakes:,} mistakes" if trace.converged else f"unsettled after {epochs} passes"
    return plane.finish(panel, f"{title or repr(model)}\n{outcome}", columns=2)


def losses_under_outliers(
    ax: Axes | None = None,
    stream: GivenStream | None = None,
    outliers: str | None = "right",
    share: float = 0.05,
) -> Axes:
    """The lines with the least squared, logistic and hinge loss in the plane, and their errors on the stream itself.

    Args:
        outliers: Adds positive rows, far on the "right" side of the boundary or on the "wrong" side; or None.
        share: How many it adds, beside the rows of the stream.
    """
    require(outliers in _OUTLIERS_IN_WORDS, f'outliers must be "right", "wrong" or None, not {outliers!r}')
    require(0 < share <= 1, f"share must be above 0 and at most 1, not {share!r}")
    stream = pair_or(stream, lambda: _two_clouds())
    plane = Plane(stream)
    _, signs = signed(stream)
    if len(plane.classes) < 2:
        raise ol.InputError("the figure needs two classes, but the labels have one value")
    middle = plane.X.mean(axis=0)
    unit = np.where(plane.X.std(axis=0) > 0, plane.X.std(axis=0), 1.0)
    clean = (plane.X - middle) / unit
    far = _far_rows(clean, signs, max(1, round(share * len(signs))))
    added = far[outliers] if outliers else np.zeros((0, 2))
    plane.cover(np.vstack([clean, *far.values()]) * unit + middle, room=0.08)  # the same view for each case

    panel: Axes = axes(ax)
    plane.draw_examples(panel)
    if outliers:
        label = f"{len(added):,} outliers, label {plane.labels[signs.argmax()]}"
        line_through(panel, 0, added * unit + middle, label, color="black", marker="+", linestyle="none")
    rows = np.column_stack([np.vstack([clean, added]), np.ones(len(clean) + len(added))])
    Z = rows * np.append(signs, np.ones(len(added)))[:, None]
    for style, (name, loss) in enumerate(_LOSSES.items(), 2):
        w = _least_loss(Z, loss)
        errors = int((Z[: len(clean)] @ w <= 0).sum())
        line_through(panel, style, _ends(w) * unit + middle, f"{name}: errs on {errors:,}", zorder=4)
    return plane.finish(panel, _OUTLIERS_IN_WORDS[outliers], columns=2)


def _two_clouds(n: int = 100, seed: int = 0) -> streams.Stream:
    y = np.resize([1, -1], n)
    return y[:, None] * [1.0, 0.0] + np.random.default_rng(seed).normal(size=(n, 2)) * [0.42, 0.9], y


def _far_rows(X: Floats, signs: Floats, count: int) -> dict[str, Floats]:
    """Two clusters of outliers, beyond each class and off to one side, so that they can turn a boundary."""
    toward = X[signs > 0].mean(axis=0) - X[signs < 0].mean(axis=0)
    toward = toward / np.linalg.norm(toward) if toward.any() else np.array([1.0, 0.0])
    aside = np.array([toward[1], -toward[0]])
    jitter = np.random.default_rng(0).normal(scale=0.3, size=(count, 2))
    return {"right": 6 * toward + 3 * aside + jitter, "wrong": -4 * toward + 2 * aside + jitter}


def _least_loss(Z: Floats, loss: Callable[[Floats], Floats]) -> Floats:
    """The minimiser itself, so that the picture shows the loss and not a learner's luck. The intercept is last."""

    def objective(w: Floats) -> float:
        return float(loss(Z @ w).mean() + _RIDGE / 2 * (w[:2] @ w[:2]))

    start = optimize.minimize(objective, np.zeros(3)).x
    return optimize.minimize(objective, start, method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-11}).x


def _ends(w: Floats, reach: float = 30.0) -> Floats:
    """Two points of the line w·(x, 1) = 0, far enough apart to cross the picture; none if w has no direction."""
    length = np.linalg.norm(w[:2])
    if not length:
        return np.zeros((0, 2))
    along = np.array([w[1], -w[0]]) / length
    return -w[2] * w[:2] / length**2 + np.outer([-reach, reach], along)
