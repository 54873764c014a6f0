"""Figures for slides. Each function draws on the `ax` given, or on new axes, and returns them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

import onlinelin as ol
from bounds import streams
from bounds.checking import check, margin
from bounds.report import Report
from bounds.streams import Stream
from onlinelin import losses
from onlinelin.display.drawing import COLOURS, axes, finish, line, panels, save

_BOUND: dict[str, Any] = {"color": "black", "linestyle": "-", "linewidth": 1.0}


def _perceptron() -> ol.Perceptron:
    return ol.Perceptron(fit_intercept=False)


def mistakes_against_margin(
    ax: Any = None,
    margins: Sequence[float] = (0.5, 0.3, 0.2, 0.12, 0.07, 0.04, 0.025),
    width: int = 20,
    n: int = 5000,
    seed: int = 0,
) -> Any:
    """The Perceptron's mistakes against 1/γ², on random and on adversarial streams of unit rows."""
    ax, limits, counts = axes(ax), 1 / np.array(margins) ** 2, []
    for gamma in margins:
        random, adversarial = _perceptron(), _perceptron()
        random.learn_many(
            *streams.separable(n, width, gamma, seed=seed), epochs=10_000, until_converged=True, trace=False
        )
        adversarial.learn_many(*streams.spiral(_perceptron, gamma))
        counts.append((adversarial.n_mistakes, random.n_mistakes))
    line(ax, 0, limits, limits, "Novikoff's bound, 1/γ²", **_BOUND)
    line(
        ax,
        1,
        limits,
        [pair[0] for pair in counts],
        "an adversary, in 3 dimensions",
        marked=True,
        linestyle="none",
    )
    line(ax, 2, limits, [pair[1] for pair in counts], f"random rows, in {width} dimensions", marked=True)
    ax.set(xscale="log", yscale="log")
    return finish(ax, "1/γ²", "mistakes until convergence", "An adversary attains the bound; chance does not")


def report_curves(
    report: Report, ax: Any = None, theorems: Sequence[str] | None = None, title: str | None = None
) -> Any:
    """What a report's first applicable theorem limits, over time, under each bound on that quantity."""
    ax = axes(ax)
    results = [r for r in map(report.get, theorems or report) if r is not None and r.bound is not None]
    if not results:
        ax.text(0.5, 0.5, "no theorem applies", ha="center", transform=ax.transAxes)
        return finish(ax, "round", "", title or report.learner)
    first = results[0]
    results = [r for r in results if np.array_equal(r.observed_by_round, first.observed_by_round)]
    shown = np.unique(np.linspace(0, len(first.observed_by_round) - 1, 1500).astype(int))
    line(ax, 0, shown + 1, first.observed_by_round[shown], first.quantity, linewidth=2.6)
    for style, result in enumerate(results, 1):
        line(ax, 1 + (style - 1) % 6, shown + 1, result.bound_by_round[shown], f"bound: {result.theorem}")
    bounds = [result.bound for result in results if np.isfinite(result.bound)]
    if max(bounds, default=0) > 30 * max(first.observed, 1):
        ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(0, 1.08 * max([*bounds, first.observed, 1e-9]))
    return finish(ax, "round", f"cumulative {first.quantity}", title or report.learner)


def mistakes_over_time(ax: Any = None, learner: Any = None, stream: Stream | None = None) -> Any:
    """Cumulative mistakes under the bounds for each prefix. The default is the Perceptron with 2% label noise."""
    X, y = stream or streams.noisy(streams.separable(2000, 10, 0.2), 0.02)
    report = check(learner or _perceptron(), X, y, audit=False)
    names = None if learner else ("hinge", "freund-schapire", "mohri-l1")
    return report_curves(report, ax, names, "The bounds hold at every round, not only the last")


def winnow_against_perceptron(
    ax: Any = None,
    widths: Sequence[int] = (16, 32, 64, 128, 256, 512, 1024),
    relevant: int = 3,
    n: int = 4000,
    seed: int = 0,
) -> Any:
    """Mistakes on a disjunction of a few features, as the irrelevant ones grow, with both bounds."""
    ax, rows = axes(ax), []
    for width in widths:
        X, y = streams.disjunction(n, width, relevant, seed=seed)
        winnow = check(ol.Winnow(), X, y, theorems="littlestone", audit=False)["littlestone"]
        mistakes = [
            model.learn_many(X, y, epochs=1000, until_converged=True).mistakes.sum()
            for model in (ol.Perceptron(), ol.Winnow())
        ]
        # Weights of 2 on the relevant features and an intercept of −1 separate any such stream by 1.
        rows.append((mistakes[0], (X.sum(axis=1).max() + 1) * (4 * relevant + 1), mistakes[1], winnow.bound))
    for style, name, (count, bound) in zip(
        (0, 1), ("Perceptron", "Winnow"), np.array(rows).T.reshape(2, 2, -1), strict=True
    ):
        line(ax, style, widths, count, name, marked=True, linestyle="-")
        line(ax, style, widths, bound, f"{name}'s bound", marked=True, linestyle=":", markerfacecolor="white")
    ax.set(xscale="log", yscale="log")
    return finish(
        ax,
        f"features, of which {relevant} are relevant",
        "mistakes until convergence",
        "Winnow pays only log n for irrelevant features",
    )


def mistakes_against_noise(
    ax: Any = None, noises: Sequence[float] = (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2), n: int = 2000, width: int = 10,
    gamma: float = 0.2, seed: int = 0,
) -> Any:  # fmt: skip
    """The Perceptron's mistakes, and its relative bounds, as more labels are flipped."""
    ax, names, clean = (
        axes(ax),
        ("freund-schapire", "hinge", "mohri-l1"),
        streams.separable(n, width, gamma, seed=seed),
    )
    reports = [
        check(_perceptron(), *streams.noisy(clean, noise, seed), theorems=names, audit=False) for noise in noises
    ]
    percent = 100 * np.array(noises)
    for style, name in enumerate(names, 1):
        line(ax, style, percent, [report[name].bound for report in reports], f"bound: {name}", marked=True)
    line(
        ax,
        0,
        percent,
        [report["hinge"].observed for report in reports],
        "mistakes",
        marked=True,
        linewidth=2.6,
    )
    return finish(ax, "labels flipped (%)", f"mistakes in {n:,} rounds", "Relative bounds need no separator")


def linear_hinge_loss(ax: Any = None) -> Any:
    """The linear hinge loss, beside the hinge and 0-1 losses."""
    ax, m = axes(ax), np.linspace(-2, 2, 801)
    for style, (name, loss) in enumerate(
        {"linear hinge": losses.linear_hinge, "hinge": losses.hinge, "0-1": losses.zero_one}.items()
    ):
        line(ax, style, m, loss(m), name)
    return finish(ax, "margin y·score", "loss", "The linear hinge bends at 0, not at 1")


def cumulative_linear_hinge(ax: Any = None, stream: Stream | None = None, rate: float = 0.5) -> Any:
    """Normalised Winnow's cumulative linear hinge loss, beside its comparator's and the bound."""
    X, y = stream or streams.noisy(streams.disjunction(1500, 30, 1), 0.02)
    X = X if stream else 2 * X - 1
    result = check(ol.NormalizedWinnow(rate, fit_intercept=False), X, y, theorems="linear-hinge", audit=False)[
        "linear-hinge"
    ]
    ax, rounds = axes(ax), np.arange(1, len(y) + 1)
    line(ax, 2, rounds, result.bound_by_round, "Gentile and Warmuth's bound")
    line(ax, 0, rounds, result.observed_by_round, "normalised Winnow", linewidth=2.6)
    line(ax, 1, rounds, np.cumsum(losses.linear_hinge(y * (X @ result.comparator))), "its comparator")
    return finish(ax, "round", "cumulative linear hinge loss", "The learner's loss is tied to the comparator's")


def margin_by_pass(ax: Any = None, stream: Stream | None = None, passes: int = 1000) -> Any:
    """The geometric margin after each pass over separable data, as a share of the best."""
    ax, (X, y) = axes(ax), stream or streams.separable(100, 10, 0.05)
    if (best := margin(X, y, fit_intercept=False)) is None:
        raise ol.InputError("no separator through the origin was found, so there is no margin to reach")
    learners = {
        "Perceptron": ol.Perceptron(),
        "PA": ol.PassiveAggressive("PA"),
        "ROMMA": ol.ROMMA(),
        "aggressive ROMMA": ol.ROMMA(True),
    }
    stops = np.unique(np.geomspace(1, passes, 16).round().astype(int))
    line(ax, 0, stops, np.ones(len(stops)), "the best margin", **_BOUND)
    for style, (name, learner) in enumerate(learners.items()):
        learner, reached = learner.fresh(fit_intercept=False), []
        for epochs in np.diff(stops, prepend=0):
            learner.learn_many(X, y, epochs=epochs, trace=False)
            reached.append((y * (X @ learner.weights)).min() / np.linalg.norm(learner.weights))
        line(ax, style, stops, np.array(reached) / best.gamma, name, marked=True)
    ax.set(xscale="log", ylim=(-0.5, 1.08))
    return finish(ax, "passes", "margin ÷ best margin", "Mistake-driven rules stop at any separator", loc="lower right")


def decision_boundary(
    ax: Any = None, learner: Any = None, stream: Stream | None = None, title: str = "", epochs: int = 200
) -> Any:
    """Where a learner that is trained on a stream in the plane predicts +1."""
    ax, (X, y), model = axes(ax), stream or streams.circles(), (learner or ol.KernelPerceptron()).fresh()
    trace = model.learn_many(X, y, epochs=epochs, until_converged=True, trace=False)
    low, high = X.min() - 0.25 * np.ptp(X), X.max() + 0.25 * np.ptp(X)
    grid = np.stack(np.meshgrid(*[np.linspace(low, high, 200)] * 2), axis=-1)
    scores = model.score_many(grid.reshape(-1, 2)).reshape(200, 200)
    ax.contourf(*grid.transpose(2, 0, 1), scores, [1e-12, np.inf], colors=["#d5e2f2"])
    if scores.min() < 0 < scores.max():
        ax.contour(*grid.transpose(2, 0, 1), scores, [0], colors="black", linewidths=1)
    size = 70 if len(y) < 20 else 14
    ax.scatter(*X[y > 0].T, size, COLOURS[0], marker="o", zorder=3)
    ax.scatter(*X[y <= 0].T, size, marker="s", facecolor="white", edgecolor=COLOURS[1], zorder=3)
    ax.set_aspect("equal")
    outcome = f"settles after {model.n_mistakes} mistakes" if trace.converged else f"unsettled after {epochs} passes"
    return finish(ax, "x₁", "x₂", f"{title or repr(model)}\n{outcome}")


def loss_functions(
    ax: Any = None,
    names: Sequence[str] = ("hinge", "squared_hinge", "smoothed_hinge", "logistic", "ramp", "exponential"),
) -> Any:
    """Losses of `onlinelin.losses`, all of the margin or all of the error."""
    ax, at, is_regression = axes(ax), np.linspace(-3, 3, 601), names[0] in losses.REGRESSION_LOSSES
    for style, name in enumerate(names):
        line(ax, style, at, getattr(losses, name)(at), name)
    ax.set_ylim(-0.1, 3 if is_regression else 4)
    if is_regression:
        return finish(ax, "error, prediction − y", "loss", "Regression losses", loc="upper center")
    return finish(ax, "margin y·score", "loss", "Margin losses")


def _boundaries() -> Any:
    linear, quadratic, grid = ol.Perceptron(), ol.KernelPerceptron(), panels(2, 3, (3.3, 3.7))
    cases: list[Any] = [(linear, streams.gate(name), name.upper()) for name in ("and", "or", "xor")]
    cases += [
        (quadratic, streams.gate("xor"), "XOR, quadratic kernel"),
        (linear, streams.circles(), "Circles"),
    ]
    for ax, case in zip(grid, [*cases, (quadratic, streams.circles(), "Circles, quadratic kernel")], strict=True):
        decision_boundary(ax, *case)
    marks = [
        Line2D([], [], color=COLOURS[0], marker="o", linestyle="none", label="label +1 (shaded: predicted +1)"),
        Line2D([], [], color=COLOURS[1], marker="s", linestyle="none", markerfacecolor="white", label="label −1"),
    ]
    ax.figure.legend(handles=marks, loc="outside lower center", ncols=2, frameon=False)
    return ax


def _side_by_side(left: Any, right: Any) -> Any:
    first, second = panels(1, 2, (5.0, 4.0))
    left(first)
    return right(second)


FIGURES = {
    "mistakes-against-margin": lambda: mistakes_against_margin(*panels()),
    "mistakes-over-time": lambda: mistakes_over_time(*panels()),
    "winnow-against-perceptron": lambda: winnow_against_perceptron(*panels()),
    "mistakes-against-noise": lambda: mistakes_against_noise(*panels()),
    "linear-hinge": lambda: _side_by_side(linear_hinge_loss, cumulative_linear_hinge),
    "margin-by-pass": lambda: margin_by_pass(*panels()),
    "decision-boundaries": _boundaries,
    "losses": lambda: _side_by_side(loss_functions, lambda ax: loss_functions(ax, tuple(losses.REGRESSION_LOSSES))),
}


def save_all(
    folder: str | os.PathLike[str], names: Sequence[str] = (), formats: Sequence[str] = ("png", "svg")
) -> Iterator[Path]:
    """Write the figures, or those named, and yield each path."""
    if unknown := set(names) - set(FIGURES):
        raise ol.ParameterError(f"there is no figure named {unknown.pop()!r}; choose from {', '.join(FIGURES)}")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in names or FIGURES:
        ax = FIGURES[name]()
        for suffix in formats:
            save(ax, path := Path(folder, f"{name}.{suffix}"))
            yield path
