"""Figures of why the Perceptron's bounds hold."""

import numpy as np
from matplotlib.axes import Axes

import onlinelin as ol
from bounds import streams
from bounds.checking import check
from bounds.figures.shared import GivenStream, pair_or, perceptron_mistakes, separated, signed
from bounds.geometry.rows import row_squares, with_constant
from onlinelin.display.drawing import COLOURS, axes, below, bound_line, finish, line

_WIDE_GAP = 12  # a count this far under its bound needs logarithmic axes to be seen


def novikoff_proof(ax: Axes | None = None, stream: GivenStream | None = None) -> Axes:
    """After k mistakes, kγ ≤ u·w ≤ ‖w‖ ≤ R√k for the best unit separator u. The outer two meet at (R/γ)²."""
    X, signs, best, remark = separated(pair_or(stream, lambda: streams.separable(2000, 30, 0.12)))
    mistakes = perceptron_mistakes(X, signs)
    along_u = (signs * (X @ best.u) * best.gamma)[mistakes.examples].cumsum()
    squared_norms = (2 * mistakes.margins + row_squares(X)[mistakes.examples]).cumsum()
    counts = np.arange(1, len(along_u) + 1)
    limit = (best.radius / best.gamma) ** 2
    is_far = limit > _WIDE_GAP * counts[-1]
    k = np.geomspace(1, 1.5 * limit, 200) if is_far else np.linspace(0, np.sqrt(1.12 * limit), 200) ** 2

    ax = axes(ax)
    ax.fill_between(k, k * best.gamma, best.radius * np.sqrt(k), where=list(k <= limit), color="0.95")
    bound_line(ax, 1, k, best.radius * np.sqrt(k), "R√k: a mistake adds at most R² to ‖w‖²")
    line(ax, 0, counts, np.sqrt(np.maximum(squared_norms, 0)), "‖w‖", marked=len(counts) < 60, markersize=3)
    line(ax, 1, counts, along_u, "u·w, which cannot pass ‖w‖", marked=len(counts) < 60, markersize=3, linestyle="-")
    bound_line(ax, 2, k, k * best.gamma, "kγ: a mistake adds at least γ to u·w")
    meeting = f"they meet at (R/γ)² = {limit:,.1f}"
    bound_line(ax, 0, [limit], [limit * best.gamma], meeting, marked=True, markersize=8, linestyle="none")
    if is_far:
        ax.set(xscale="log", yscale="log")
    else:
        ax.set(xlim=(0, None), ylim=(0, None))
    outcome = "stops" if mistakes.has_converged else "had not yet stopped"
    title = f"Novikoff's proof: w runs out of room\nThe Perceptron{remark} {outcome} at k = {counts[-1]:,}"
    return finish(ax, "mistakes so far, k", "length", title, loc="lower right")


def average_margin(ax: Axes | None = None, stream: GivenStream | None = None) -> Axes:
    """Gentile and Warmuth's γ̂: a unit comparator's mean margin on the Perceptron's mistakes, in one pass.

    u is the comparator with the best bound. A `stream` gets an intercept.
    """
    X, signs = signed(pair_or(stream, lambda: streams.noisy(streams.separable(300, 40, 0.25), 0.01)))
    if stream is not None:
        X = with_constant(X, 1.0)
    learner = ol.Perceptron(fit_intercept=False)
    result = check(learner, X, signs, theorems="average-margin", audit=False)["average-margin"]
    if result.comparator is None:
        raise ol.InputError(f"there is no bound to draw, since {result.reason}")
    margins = signs * (X @ result.comparator) / np.linalg.norm(result.comparator)
    is_mistake = learner.learn_many(X, signs).mistakes
    average = margins[is_mistake].mean()
    rounds = np.arange(1, len(signs) + 1)
    ends = rounds[[0, -1]]

    ax = axes(ax)
    is_many = len(rounds) > 3000
    ax.scatter(rounds[~is_mistake], margins[~is_mistake], 7, "0.72", label="other rounds", rasterized=is_many)
    size = 4 if is_many else 24
    ax.scatter(rounds[is_mistake], margins[is_mistake], size, COLOURS[0], label="mistakes", rasterized=is_many)
    line(ax, 0, ends, [average] * 2, f"the average on mistakes, γ̂ = {average:.3g}", color=COLOURS[1])
    line(ax, 2, ends, [margins.min()] * 2, f"the least margin, {margins.min():.3g}")
    title = f"Only the average margin matters\n{result.observed:,} mistakes ≤ (R/γ̂)² = {result.bound:,.1f}"
    return finish(ax, "round", "the comparator's margin, y·u·x", title, **below(2))
