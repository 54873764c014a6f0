"""Figures of mistakes beside their bounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

import onlinelin as ol
from bounds import curves, streams
from bounds.checking import check
from bounds.figures.shared import GivenStream, pair_or, perceptron_for, perceptron_mistakes, separated, signed
from bounds.geometry.rows import side_by_side
from bounds.inputs import GivenLearner
from bounds.report import Report
from bounds.streams import Stream
from onlinelin.display.drawing import axes, bound_line, finish, line


class _Count(NamedTuple):
    mistakes: int
    bound: float | None


def _perceptron() -> ol.Perceptron:
    return ol.Perceptron(fit_intercept=False)


def _mistakes_until_convergence(learner: ol.Learner, stream: Stream) -> int:
    learner.learn_many(*stream, epochs=10_000, until_converged=True, trace=False)
    return learner.n_mistakes


def mistakes_against_margin(
    ax: Axes | None = None,
    margins: Sequence[float] = (0.5, 0.3, 0.2, 0.12, 0.07, 0.04, 0.025),
    width: int = 20,
    n: int = 5000,
    seed: int = 0,
    stream: GivenStream | None = None,
) -> Axes:
    """The Perceptron's mistakes against (R/γ)², on random and adversarial streams. A separable `stream` is a star."""
    given = None if stream is None else separated(stream)
    by_chance = []
    by_adversary = []
    for gamma in margins:
        by_chance.append(_mistakes_until_convergence(_perceptron(), streams.separable(n, width, gamma, seed=seed)))
        by_adversary.append(_perceptron().learn_many(*streams.spiral(_perceptron, gamma)).mistakes.sum())
    limits = 1 / np.array(margins) ** 2
    ax = axes(ax)
    line(ax, 0, limits, by_adversary, "an adversary, in 3 dimensions", marked=True, linestyle="none")
    line(ax, 1, limits, by_chance, f"random rows, in {width} dimensions", marked=True)
    if given:
        limit = (given.best.radius / given.best.gamma) ** 2
        mistakes = perceptron_mistakes(given.X, given.signs)
        label = f"the given rows{given.remark}" + ("" if mistakes.has_converged else ", not yet converged")
        line(ax, 2, [limit], [len(mistakes.examples)], label, marker="*", markersize=14, linestyle="none")
        limits = np.sort(np.append(limits, limit))
    bound_line(ax, 0, limits, limits, "bound: novikoff", zorder=1)
    ax.set(xscale="log", yscale="log")
    return finish(ax, "(R/γ)²", "mistakes until convergence", "An adversary attains the bound; chance does not")


def report_curves(
    report: Report, ax: Axes | None = None, theorems: Sequence[str] | None = None, title: str | None = None
) -> Axes:
    """What a report's first applicable theorem limits, over time, under each bound on that quantity.

    For `OneVsRest`, each class is drawn under the best of its bounds.
    """
    results = list(report.values())
    if theorems:
        results = [
            result for name in theorems for result in results if result.theorem in (name, f"{name}[{result.label}]")
        ]
    return curves.draw(ax, results, title or report.learner)


def mistakes_over_time(
    ax: Axes | None = None, learner: GivenLearner | None = None, stream: GivenStream | None = None
) -> Axes:
    """Cumulative mistakes under the bounds for each prefix. The default is the Perceptron with 2% label noise."""
    X, y = pair_or(stream, lambda: streams.noisy(streams.separable(2000, 10, 0.2), 0.02))
    if learner is None:
        report = check(perceptron_for(stream), X, y, theorems=("hinge", "freund-schapire", "mohri-l1"), audit=False)
    else:
        report = check(learner, X, y, audit=False)
    return report_curves(report, ax, title=f"A bound limits every round, not only the last\n{report.learner}")


def winnow_against_perceptron(
    ax: Axes | None = None,
    widths: Sequence[int] = (16, 32, 64, 128, 256, 512, 1024),
    relevant: int = 3,
    n: int = 4000,
    seed: int = 0,
    stream: GivenStream | None = None,
) -> Axes:
    """Mistakes on a disjunction of a few features, as the irrelevant ones grow, with both bounds.

    A `stream` of 0s and 1s takes the disjunction's place, for one pass. Each width is then a number of random features
    to add to it, and the bounds are drawn if they apply.
    """
    ax = axes(ax)
    if stream is None:
        points = [_on_disjunction(streams.disjunction(n, width, relevant, seed=seed), relevant) for width in widths]
        x_label = f"features, of which {relevant} are relevant"
        y_label = "mistakes until convergence"
        title = "Winnow pays only log n for irrelevant features"
    else:
        points = [_with_random_features(stream, width, seed) for width in widths]
        x_label = "random features added"
        y_label = "mistakes in one pass"
        title = "The price of irrelevant features"
    for style, name in enumerate(points[0]):
        line(ax, style, widths, [point[name].mistakes for point in points], name, marked=True)
        limits = [point[name].bound for point in points]
        if any(limits):
            bound_line(ax, style, widths, limits, f"{name}'s bound", marked=True)
    ax.set(xscale="log", yscale="log")
    ax.set_xticks(widths, map("{:,}".format, widths))
    ax.set_xticks([], minor=True)
    return finish(ax, x_label, y_label, title)


def _on_disjunction(stream: Stream, relevant: int) -> dict[str, _Count]:
    X, y = stream
    # Weights of 2 on the relevant features and an intercept of −1 separate any such stream by 1.
    novikoff = (X.sum(axis=1).max() + 1) * (4 * relevant + 1)
    littlestone = check(ol.Winnow(), X, y, theorems="littlestone", audit=False)["littlestone"].bound
    return {
        "Perceptron": _Count(_mistakes_until_convergence(ol.Perceptron(), stream), novikoff),
        "Winnow": _Count(_mistakes_until_convergence(ol.Winnow(), stream), littlestone),
    }


def _with_random_features(stream: GivenStream, width: int, seed: int) -> dict[str, _Count]:
    X, signs = signed(stream, sides_differ=True)
    if not np.isin(X if isinstance(X, np.ndarray) else X.data, (0, 1)).all():
        raise ol.InputError("the figure needs features that are 0 or 1")
    X = side_by_side(X, 1.0 * (np.random.default_rng(seed).random((len(signs), width)) < 0.5))
    counts = {}
    for name, learner, theorem in (("Perceptron", ol.Perceptron(), "hinge"), ("Winnow", ol.Winnow(), "littlestone")):
        result = check(learner, X, signs, theorems=theorem, audit=False)[theorem]
        learner.learn_many(X, signs, trace=False)
        counts[name] = _Count(learner.n_mistakes, result.bound)
    return counts


def mistakes_against_noise(
    ax: Axes | None = None,
    noises: Sequence[float] = (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2),
    n: int = 2000,
    width: int = 10,
    gamma: float = 0.2,
    seed: int = 0,
    stream: GivenStream | None = None,
) -> Axes:
    """The Perceptron's mistakes, and its relative bounds, as more labels are flipped. A `stream` gets an intercept."""
    names = ("freund-schapire", "hinge", "mohri-l1")
    X, signs = signed(pair_or(stream, lambda: streams.separable(n, width, gamma, seed=seed)))
    learner = perceptron_for(stream)
    noisy = (streams.noisy((X, signs.astype(np.intp)), noise, seed) for noise in noises)
    reports = [check(learner, *flipped, theorems=names, audit=False) for flipped in noisy]
    percent = 100 * np.array(noises)
    ax = axes(ax)
    for style, name in zip(curves.styles_of(names), names, strict=True):
        bound_line(ax, style, percent, [report[name].bound for report in reports], f"bound: {name}", marked=True)
    line(ax, 0, percent, [report["hinge"].observed for report in reports], "mistakes", marked=True, linewidth=2.6)
    return finish(ax, "labels flipped (%)", f"mistakes in {len(signs):,} rounds", "Relative bounds need no separator")
