"""The figure of the margins that learners reach."""

import numpy as np
from matplotlib.axes import Axes

import onlinelin as ol
from bounds import streams
from bounds.checking import margin
from bounds.figures.shared import GivenStream, limit_line
from bounds.inputs import as_matrix, as_signs
from onlinelin.display.drawing import axes, finish, line


def margin_by_pass(ax: Axes | None = None, stream: GivenStream | None = None, passes: int = 1000) -> Axes:
    """The geometric margin after each pass over separable data, as a share of the best."""
    rows, labels = stream or streams.separable(100, 10, 0.05)
    X = as_matrix(rows)
    signs = as_signs(labels, X.shape[0])
    best = margin(X, signs, fit_intercept=False)
    if best is None:
        raise ol.InputError("no separator through the origin was found, so there is no margin to reach")
    learners = {
        "Perceptron": ol.Perceptron(fit_intercept=False),
        "PA": ol.PassiveAggressive("PA", fit_intercept=False),
        "ROMMA": ol.ROMMA(fit_intercept=False),
        "aggressive ROMMA": ol.ROMMA(aggressive=True, fit_intercept=False),
    }
    stops = np.unique(np.geomspace(1, passes, 16).round().astype(int))
    ax = axes(ax)
    limit_line(ax, stops, np.ones(len(stops)), "the best margin")
    for style, (name, learner) in enumerate(learners.items()):
        reached = []
        for epochs in np.diff(stops, prepend=0):
            learner.learn_many(X, signs, epochs=epochs, trace=False)
            reached.append((signs * (X @ learner.weights)).min() / np.linalg.norm(learner.weights))
        line(ax, style, stops, np.array(reached) / best.gamma, name, marked=True)
    ax.set(xscale="log", ylim=(-0.5, 1.08))
    return finish(ax, "passes", "margin ÷ best margin", "Mistake-driven rules stop at any separator", loc="lower right")
