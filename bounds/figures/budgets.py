"""The figure of what kernel learners lose when their memory is bounded."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

import onlinelin as ol
from bounds import streams
from bounds.figures.shared import GivenStream, pair_or, signed
from bounds.geometry.rows import Floats, Rows, dense, row_squares
from onlinelin.display.drawing import axes, below, finish, line

_MOST_ROWS = 50_000  # the unlimited learner's time grows as the square of this
_SAMPLE = 400


def errors_against_budget(
    ax: Axes | None = None,
    stream: GivenStream | None = None,
    budgets: Sequence[int] = (10, 20, 50, 100, 200, 500),
    gamma: float | None = None,
) -> Axes:
    """The errors in one pass of four learners in bounded memory, beside the kernel Perceptron with no limit.

    Args:
        stream: Of a longer one, it takes the first 50,000 rows.
        budgets: How many examples each may store. For Fourier features it is the number of frequencies, which take
            about as much room.
        gamma: Of the RBF kernel. By default, K = 1/e at the distance within which a tenth of the pairs of rows lie.
    """
    X, signs = signed(pair_or(stream, lambda: _chessboard()))
    X = X[:_MOST_ROWS]
    signs = signs[:_MOST_ROWS]
    kernel = ol.kernels.RBF(gamma or _gamma_for(X))
    learners: dict[str, Callable[[int], ol.Learner | ol.features.Pipeline]] = {
        "random eviction": lambda budget: ol.KernelPerceptron(kernel, budget=budget, fit_intercept=False),
        "Forgetron": lambda budget: ol.Forgetron(kernel, budget, fit_intercept=False),
        "Projectron": lambda budget: ol.Projectron(kernel, budget=budget, fit_intercept=False),
        "Fourier features": lambda budget: ol.features.Pipeline(
            [ol.features.Fourier(kernel.gamma, budget)], ol.Perceptron(fit_intercept=False)
        ),
    }

    def percent(learner: ol.Learner | ol.features.Pipeline) -> float:
        learner.learn_many(X, signs, trace=False)
        return 100 * learner.n_errors / len(signs)

    ax = axes(ax)
    for style, (name, make) in enumerate(learners.items()):
        line(ax, style, budgets, [percent(make(budget)) for budget in budgets], name, marked=True)
    unlimited = ol.KernelPerceptron(kernel, fit_intercept=False)
    errors = [percent(unlimited)] * len(budgets)
    line(ax, 0, budgets, errors, f"no limit: stores {len(unlimited.coefficients):,}", color="black", linewidth=1.0)
    ax.set(xscale="log", ylim=(0, None))
    ax.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
    ax.xaxis.set_minor_locator(NullLocator())
    title = f"What a small memory costs\n{len(signs):,} rounds, under an RBF kernel with gamma = {kernel.gamma:.3g}"
    return finish(ax, "budget: examples stored, or frequencies", "errors (%)", title, **below(3))


def _chessboard(n: int = 6000, seed: int = 0) -> streams.Stream:
    """Four squares by four, with 2% of the labels flipped."""
    X = np.random.default_rng(seed).uniform(0, 4, (n, 2))
    return streams.noisy((X, np.where(np.floor(X).sum(axis=1) % 2, 1, -1)), 0.02, seed)


def _gamma_for(X: Rows) -> float:
    sample = X[:: 1 + X.shape[0] // _SAMPLE]
    squares = row_squares(sample)
    distances: Floats = squares[:, None] + squares - 2 * dense(sample @ sample.T)
    apart = distances[distances > 1e-12 * squares.max()]
    return float(1 / np.quantile(apart, 0.1)) if apart.size else 1.0
