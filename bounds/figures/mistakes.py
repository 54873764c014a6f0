"""Figures of mistakes beside their bounds."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

import onlinelin as ol
from bounds import curves, streams
from bounds.checking import check
from bounds.figures.shared import GivenStream, limit_line
from bounds.inputs import GivenLearner
from bounds.report import Report
from bounds.streams import Stream
from onlinelin.display.drawing import axes, finish, line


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
) -> Axes:
    """The Perceptron's mistakes against 1/γ², on random and on adversarial streams of unit rows."""
    by_chance = []
    by_adversary = []
    for gamma in margins:
        by_chance.append(_mistakes_until_convergence(_perceptron(), streams.separable(n, width, gamma, seed=seed)))
        by_adversary.append(_perceptron().learn_many(*streams.spiral(_perceptron, gamma)).mistakes.sum())
    limits = 1 / np.array(margins) ** 2
    ax = axes(ax)
    limit_line(ax, limits, limits, "Novikoff's bound, 1/γ²")
    line(ax, 1, limits, by_adversary, "an adversary, in 3 dimensions", marked=True, linestyle="none")
    line(ax, 2, limits, by_chance, f"random rows, in {width} dimensions", marked=True)
    ax.set(xscale="log", yscale="log")
    return finish(ax, "1/γ²", "mistakes until convergence", "An adversary attains the bound; chance does not")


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
    X, y = stream or streams.noisy(streams.separable(2000, 10, 0.2), 0.02)
    if learner is None:
        report = check(_perceptron(), X, y, theorems=("hinge", "freund-schapire", "mohri-l1"), audit=False)
    else:
        report = check(learner, X, y, audit=False)
    return report_curves(report, ax, title="The bounds hold at every round, not only the last")


def winnow_against_perceptron(
    ax: Axes | None = None,
    widths: Sequence[int] = (16, 32, 64, 128, 256, 512, 1024),
    relevant: int = 3,
    n: int = 4000,
    seed: int = 0,
) -> Axes:
    """Mistakes on a disjunction of a few features, as the irrelevant ones grow, with both bounds."""
    mistakes: dict[str, list[int]] = {"Perceptron": [], "Winnow": []}
    limits: dict[str, list[float | None]] = {"Perceptron": [], "Winnow": []}
    for width in widths:
        X, y = streams.disjunction(n, width, relevant, seed=seed)
        mistakes["Perceptron"].append(_mistakes_until_convergence(ol.Perceptron(), (X, y)))
        mistakes["Winnow"].append(_mistakes_until_convergence(ol.Winnow(), (X, y)))
        # Weights of 2 on the relevant features and an intercept of −1 separate any such stream by 1.
        limits["Perceptron"].append((X.sum(axis=1).max() + 1) * (4 * relevant + 1))
        limits["Winnow"].append(check(ol.Winnow(), X, y, theorems="littlestone", audit=False)["littlestone"].bound)
    ax = axes(ax)
    for style, name in enumerate(mistakes):
        line(ax, style, widths, mistakes[name], name, marked=True, linestyle="-")
        line(ax, style, widths, limits[name], f"{name}'s bound", marked=True, linestyle=":", markerfacecolor="white")
    ax.set(xscale="log", yscale="log")
    x_label = f"features, of which {relevant} are relevant"
    return finish(ax, x_label, "mistakes until convergence", "Winnow pays only log n for irrelevant features")


def mistakes_against_noise(
    ax: Axes | None = None,
    noises: Sequence[float] = (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2),
    n: int = 2000,
    width: int = 10,
    gamma: float = 0.2,
    seed: int = 0,
) -> Axes:
    """The Perceptron's mistakes, and its relative bounds, as more labels are flipped."""
    names = ("freund-schapire", "hinge", "mohri-l1")
    clean = streams.separable(n, width, gamma, seed=seed)
    noisy = (streams.noisy(clean, noise, seed) for noise in noises)
    reports = [check(_perceptron(), X, y, theorems=names, audit=False) for X, y in noisy]
    percent = 100 * np.array(noises)
    ax = axes(ax)
    for style, name in enumerate(names, 1):
        line(ax, style, percent, [report[name].bound for report in reports], f"bound: {name}", marked=True)
    line(ax, 0, percent, [report["hinge"].observed for report in reports], "mistakes", marked=True, linewidth=2.6)
    return finish(ax, "labels flipped (%)", f"mistakes in {n:,} rounds", "Relative bounds need no separator")
