"""Figures of losses."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

import onlinelin as ol
from bounds import streams
from bounds.checking import check
from bounds.figures.shared import GivenStream
from bounds.inputs import as_matrix, as_signs
from onlinelin import losses
from onlinelin.display.drawing import axes, finish, line


def linear_hinge_loss(ax: Axes | None = None) -> Axes:
    """The linear hinge loss, beside the hinge and 0-1 losses."""
    margins = np.linspace(-2, 2, 801)
    ax = axes(ax)
    line(ax, 0, margins, losses.linear_hinge(margins), "linear hinge")
    line(ax, 1, margins, losses.hinge(margins), "hinge")
    line(ax, 2, margins, losses.zero_one(margins), "0-1")
    return finish(ax, "margin y·score", "loss", "The linear hinge bends at 0, not at 1")


def cumulative_linear_hinge(ax: Axes | None = None, stream: GivenStream | None = None, rate: float = 0.5) -> Axes:
    """Normalised Winnow's cumulative linear hinge loss, beside its comparator's and the bound."""
    if stream is None:
        boolean, labels = streams.noisy(streams.disjunction(1500, 30, 1), 0.02)
        stream = (2 * boolean - 1, labels)
    X = as_matrix(stream[0])
    signs = as_signs(stream[1], X.shape[0])
    learner = ol.NormalizedWinnow(rate, fit_intercept=False)
    result = check(learner, X, signs, theorems="linear-hinge", audit=False)["linear-hinge"]
    if result.comparator is None:
        raise ol.InputError(f"there is no bound to draw, since {result.reason}")
    rounds = np.arange(1, len(signs) + 1)
    ax = axes(ax)
    line(ax, 2, rounds, result.bound_by_round, "Gentile and Warmuth's bound")
    line(ax, 0, rounds, result.observed_by_round, "normalised Winnow", linewidth=2.6)
    line(ax, 1, rounds, np.cumsum(losses.linear_hinge(signs * (X @ result.comparator))), "its comparator")
    return finish(ax, "round", "cumulative linear hinge loss", "The learner's loss is tied to the comparator's")


def loss_functions(
    ax: Axes | None = None,
    names: Sequence[str] = ("hinge", "squared_hinge", "smoothed_hinge", "logistic", "ramp", "exponential"),
) -> Axes:
    """Losses of `onlinelin.losses`, all of the margin or all of the error."""
    at = np.linspace(-3, 3, 601)
    ax = axes(ax)
    for style, name in enumerate(names):
        line(ax, style, at, getattr(losses, name)(at), name)
    if names[0] in losses.REGRESSION_LOSSES:
        ax.set_ylim(-0.1, 3)
        return finish(ax, "error, prediction − y", "loss", "Regression losses", loc="upper center")
    ax.set_ylim(-0.1, 4)
    return finish(ax, "margin y·score", "loss", "Margin losses")
