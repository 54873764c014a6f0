"""Figures of losses."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

import onlinelin as ol
from bounds import streams
from bounds.checking import check
from bounds.curves import by_round, draw_bound
from bounds.figures.shared import GivenStream, signed, with_targets
from bounds.geometry.rows import Floats
from onlinelin import losses
from onlinelin.display.drawing import axes, below, finish, line
from onlinelin.errors import require

_PASSES = 5
_MOST_MARKS = 1000


def linear_hinge_loss(ax: Axes | None = None, stream: GivenStream | None = None) -> Axes:
    """The linear hinge loss, beside the hinge and 0-1 losses. A stream's margins are marked underneath."""
    margins = np.linspace(-2, 2, 801)
    ax = axes(ax)
    line(ax, 0, margins, losses.linear_hinge(margins), "linear hinge")
    line(ax, 1, margins, losses.hinge(margins), "hinge")
    line(ax, 2, margins, losses.zero_one(margins), "0-1")
    if stream is not None:
        _mark_margins(ax, stream, reach=2)
    return finish(ax, "margin y·score", "loss", "The linear hinge bends at 0, not at 1")


def cumulative_linear_hinge(ax: Axes | None = None, stream: GivenStream | None = None, rate: float = 0.5) -> Axes:
    """Normalised Winnow's cumulative linear hinge loss, beside its comparator's and the bound."""
    if stream is None:
        boolean, labels = streams.noisy(streams.disjunction(1500, 30, 1), 0.02)
        stream = (2 * boolean - 1, labels)
    X, signs = signed(stream)
    learner = ol.NormalizedWinnow(rate, fit_intercept=False)
    result = check(learner, X, signs, theorems="linear-hinge", audit=False)["linear-hinge"]
    if result.comparator is None or result.bound_by_round is None or result.observed_by_round is None:
        raise ol.InputError(f"there is no bound to draw, since {result.reason}")
    comparators_losses = losses.linear_hinge(signs * (X @ result.comparator))
    ax = axes(ax)
    draw_bound(ax, 0, result.bound_by_round, "Gentile and Warmuth's bound")
    line(ax, 0, *by_round(result.observed_by_round), "normalised Winnow", linewidth=2.6)
    line(ax, 1, *by_round(np.cumsum(comparators_losses)), "its comparator")
    return finish(ax, "round", "cumulative linear hinge loss", "The learner's loss is tied to the comparator's")


def loss_functions(
    ax: Axes | None = None,
    names: Sequence[str] = ("hinge", "squared_hinge", "smoothed_hinge", "logistic", "ramp", "exponential"),
    stream: GivenStream | None = None,
) -> Axes:
    """Losses of `onlinelin.losses`, all of the margin or all of the error. A stream's are marked underneath."""
    names = [names] if isinstance(names, str) else names
    known = ["zero_one", *losses.MARGIN_LOSSES, *losses.REGRESSION_LOSSES]
    for name in names:
        require(name in known, f"there is no loss named {name!r}; choose from {', '.join(known)}")
    at = np.linspace(-3, 3, 601)
    ax = axes(ax)
    for style, name in enumerate(names):
        line(ax, style, at, getattr(losses, name)(at), name)
    if names[0] in losses.REGRESSION_LOSSES:
        if stream is not None:
            _mark_errors(ax, stream, reach=3)
        ax.set_ylim(-0.2, 3)
        return finish(ax, "error, prediction − y", "loss", "Regression losses", **below(2))
    if stream is not None:
        _mark_margins(ax, stream, reach=3)
    ax.set_ylim(-0.25, 4)
    return finish(ax, "margin y·score", "loss", "Margin losses", **below(2))


def _mark_margins(ax: Axes, stream: GivenStream, reach: float) -> None:
    X, signs = signed(stream)
    model = ol.SGD("logistic")
    model.learn_many(X, signs, epochs=_PASSES, trace=False)
    _mark(ax, signs * model.score_many(X), "rows, under logistic regression", reach)


def _mark_errors(ax: Axes, stream: GivenStream, reach: float) -> None:
    X, targets = with_targets(stream)
    model = ol.SGDRegressor()
    model.learn_many(X, targets, epochs=_PASSES, trace=False)
    _mark(ax, (model.score_many(X) - targets) / (targets.std() or 1.0), "rows' errors ÷ the deviation of y", reach)


def _mark(ax: Axes, values: Floats, name: str, reach: float) -> None:
    """Draw a tick for each value that the axis reaches; of very many, for evenly spaced quantiles."""
    inside = np.sort(values[np.abs(values) <= reach])
    if len(inside) < len(values):
        name += f"\n({len(values) - len(inside):,} more lie outside)"
    ticks = inside[:: 1 + len(inside) // _MOST_MARKS]
    ax.scatter(ticks, np.full(len(ticks), -0.1), 50, "black", marker="|", linewidths=0.6, alpha=0.6, label=name)
