"""Figures of targets that move."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes

import onlinelin as ol
from bounds import streams
from bounds.checking import check
from bounds.curves import by_round, draw_bound
from bounds.figures.shared import GivenStream, feature_names, forecasts, pair_or, signed
from bounds.result import Result
from onlinelin.display.drawing import axes, below, finish, line

_MOST_EXPERTS_SHOWN = 6
_MOMENTS = 300  # at which the experts' weights are read


def tracking(ax: Axes | None = None, stream: GivenStream | None = None, decay: float = 9.0) -> Axes:
    """The mistakes of the plain and the Shifting Perceptron on a drifting stream, each under its tracking bound.

    By default the target turns three times, for which this decay has the best bound. A `stream` gets an intercept,
    and a comparator that is fitted to blocks of its rounds.
    """
    known: dict[str, Any] = {}
    title = "Tracking a target that may move"
    has_intercept = stream is not None
    if stream is None:
        rows, labels, known["targets"] = streams.moving_target(4000, 10, 6 * math.pi, 0.5)
        stream = (rows, labels)
        title = "A target that turns three times"
    X, y = signed(stream)
    learners = {
        "Perceptron": ol.Perceptron(fit_intercept=has_intercept),
        f"Shifting Perceptron (λ = {decay:g})": ol.ShiftingPerceptron(decay, fit_intercept=has_intercept),
    }
    ax = axes(ax)
    for style, (name, learner) in enumerate(learners.items()):
        _draw_pair(ax, style, name, check(learner, X, y, theorems="tracking", audit=False, **known)["tracking"])
    ax.set_yscale("log")
    ax.yaxis.set_major_formatter("{x:,g}")
    return finish(ax, "round", "cumulative mistakes", title, **below(2))


def changing_expert(
    ax: Axes | None = None, stream: GivenStream | None = None, rate: float = 0.5, share: float = 0.002
) -> Axes:
    """The absolute loss of Hedge, with and without a share, each under its bound.

    Each feature is an expert's forecast of the label. By default the best of six experts changes twice.
    """
    X, y = forecasts(pair_or(stream, _three_leaders))
    ax = axes(ax)
    for style, own_share in enumerate((0.0, share)):
        result = check(ol.Hedge(rate, own_share), X, y, theorems="hedge", audit=False)["hedge"]
        _draw_pair(ax, style, _in_words(own_share), result)
    title = "The best expert changes twice" if stream is None else "Hedge on the experts' forecasts"
    return finish(ax, "round", "cumulative loss", title, **below(2))


def expert_weights(
    ax: Axes | None = None, stream: GivenStream | None = None, rate: float = 0.5, share: float = 0.002
) -> Axes:
    """Hedge's weights over time, on the stream of `changing_expert`. Of many experts, it shows the six heaviest."""
    stream = pair_or(stream, _three_leaders)
    X, y = forecasts(stream)
    names = feature_names(stream[0]) or [str(number) for number in range(1, X.shape[1] + 1)]
    learner = ol.Hedge(rate, share)
    stops = np.unique(np.linspace(0, len(y), _MOMENTS + 1).astype(int))
    history = []
    for start, stop in pairwise(stops):
        learner.learn_many(X[start:stop], y[start:stop], trace=False)
        history.append(learner.weights.copy())
    weights = np.array(history)
    heaviest = np.sort(np.argsort(-weights.sum(axis=0))[:_MOST_EXPERTS_SHOWN])

    ax = axes(ax)
    for style, expert in enumerate(heaviest):
        line(ax, style, stops[1:], weights[:, expert], f"expert {names[expert]}", linewidth=1.4)
    ax.set_ylim(-0.03, 1.03)
    return finish(ax, "round", "weight", f"Weights with {_in_words(share)}", **below(3), handlelength=2)


def _three_leaders() -> streams.Stream:
    return streams.changing_experts(1200, 6, 2, 0.05)


def _in_words(share: float) -> str:
    return f"a share ({share:g})" if share else "no share"


def _draw_pair(ax: Axes, style: int, name: str, result: Result) -> None:
    """Draw a learner and its bound, with the same dash and marker."""
    if result.observed_by_round is None or result.bound_by_round is None:
        raise ol.InputError(f"there is no bound to draw, since {result.reason}")
    label = f"{name}: {_amount(result.observed)}"
    line(ax, style, *by_round(result.observed_by_round), label, marked=True, markevery=0.22, linewidth=2.2)
    draw_bound(ax, style, result.bound_by_round, f"bound, {name}: {_amount(result.bound)}")


def _amount(value: float | None) -> str:
    return f"{value:,.1f}".removesuffix(".0") if value is not None and value < 100 else f"{value:,.0f}"
