"""Figures of margins: what one is, and those that learners reach."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

import onlinelin as ol
from bounds import streams
from bounds.checking import margin
from bounds.figures.plane import Plane, line_through
from bounds.figures.shared import GivenStream, pair_or, perceptron_mistakes, scattered, separated, signed
from bounds.geometry.rows import Floats
from onlinelin.display.drawing import COLOURS, axes, below, bound_line, finish, line
from onlinelin.display.spreadsheet import unlisted


def margin_and_radius(ax: Axes | None = None, stream: GivenStream | None = None) -> Axes:
    """The best margin γ and the radius R, drawn on separable rows in the plane.

    If no line through the origin separates them, both are measured from a point of the widest gap.
    """
    stream = pair_or(stream, lambda: scattered(60, 0.1, seed=1))
    plane = Plane(stream)
    _, signs = signed(stream)
    origin = np.zeros(2)
    if margin(plane.X, signs, fit_intercept=False) is None:
        origin = _in_the_gap(plane.X, signs)
    X, _, (gamma, radius, u), _ = separated((plane.X - origin, signs))
    across = u * gamma
    along = np.array([across[1], -across[0]])
    angles = np.linspace(0, 2 * np.pi, 181)
    circle = origin + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    separator = origin + np.outer([-2, 2], radius * along)
    plane.cover(circle, room=0.08)

    panel: Axes = axes(ax)
    plane.draw_examples(panel)
    edges = [separator + side * gamma * across for side in (1, -1)]
    panel.fill(*np.vstack([edges[0], edges[1][::-1]]).T, color=COLOURS[2], alpha=0.12, linewidth=0)
    line_through(panel, 0, separator, "the best separator", color="black", linewidth=1.0)
    line_through(panel, 2, edges[0], f"margin γ = {gamma:.3g}", linewidth=1.2)
    line_through(panel, 2, edges[1], unlisted("the margin's other edge"), linewidth=1.2)
    line_through(panel, 5, circle, f"radius R = {radius:.3g}", linestyle="--", linewidth=1.2)
    farthest = X[np.linalg.norm(X, axis=1).argmax()]
    foot = origin - np.sign(farthest @ along or 1.0) * 0.6 * radius * along  # away from the other arrow
    _measure(panel, origin, origin + farthest, "R", COLOURS[5])
    _measure(panel, foot, foot + gamma * across, "γ", COLOURS[2])

    mistakes = perceptron_mistakes(X, signs)
    count = f"{len(mistakes.examples):,}" if mistakes.has_converged else f"over {len(mistakes.examples):,}"
    title = f"The Perceptron's mistakes: {count} ≤ (R/γ)² = {(radius / gamma) ** 2:,.1f}"
    if origin.any():
        title += f"\nwith the origin moved to ({origin[0]:.3g}, {origin[1]:.3g})"
    return plane.finish(panel, title)


def _in_the_gap(X: Floats, signs: Floats) -> Floats:
    """The point of nearly the best separating line that is nearest to the rows' mean."""
    middle = X.mean(axis=0)
    constant = 100 * np.abs(X - middle).max()  # so large that the intercept costs next to nothing
    u = separated((np.column_stack([X - middle, np.full(len(X), constant)]), signs)).best.u
    return middle - u[2] * constant * u[:2] / (u[:2] @ u[:2])


def _measure(ax: Axes, start: Floats, end: Floats, name: str, colour: str) -> None:
    """Draw a length as an arrow, with its name beside it."""
    arrow = {"arrowstyle": "<->", "color": colour, "shrinkA": 0, "shrinkB": 0, "linewidth": 1.4, "mutation_scale": 8}
    ax.annotate("", tuple(end), tuple(start), arrowprops=arrow, zorder=5)
    aside = 11 * (end - start)[::-1] * [1, -1] / np.linalg.norm(end - start)
    look = {"color": colour, "size": 14, "ha": "center", "va": "center", "zorder": 6}
    label = ax.annotate(name, tuple((start + end) / 2), tuple(aside), textcoords="offset points", **look)  # type: ignore[arg-type]
    label.set_path_effects([withStroke(linewidth=4, foreground="white")])


def margin_by_pass(ax: Axes | None = None, stream: GivenStream | None = None, passes: int = 1000) -> Axes:
    """The geometric margin after each pass over separable data, as a share of the best.

    The scale is logarithmic, so that a thin margin shows as one. A line starts when its learner separates the rows.
    """
    X, signs, best, remark = separated(pair_or(stream, lambda: streams.separable(100, 10, 0.05, seed=1)))
    learners = {
        "Perceptron": ol.Perceptron(fit_intercept=False),
        "PA": ol.PassiveAggressive("PA", fit_intercept=False),
        "ROMMA": ol.ROMMA(fit_intercept=False),
        "aggressive ROMMA": ol.ROMMA(aggressive=True, fit_intercept=False),
    }
    stops = np.unique(np.geomspace(1, passes, 16).round().astype(int))
    ax = axes(ax)
    bound_line(ax, 0, stops, np.ones(len(stops)), "the best margin")
    for style, (name, learner) in enumerate(learners.items()):
        shares = []
        for epochs in np.diff(stops, prepend=0):
            learner.learn_many(X, signs, epochs=epochs, trace=False)
            length = np.linalg.norm(learner.weights) or 1.0
            shares.append((signs * (X @ learner.weights)).min() / length / best.gamma)
        outcome = f"{shares[-1]:.2g}" if shares[-1] > 0 else "does not yet separate"
        line(ax, style, stops, shares, f"{name}: {outcome}", marked=True)
    ax.set_xscale("log")
    ax.set_yscale("log", nonpositive="mask")
    ax.set_ylim(min(0.09, ax.get_ylim()[0]), 1.25)
    ax.yaxis.set_major_formatter("{x:g}")
    title = f"Mistake-driven rules stop at any separator{remark}"
    return finish(ax, "passes", "margin ÷ best margin", title, **below(3))
