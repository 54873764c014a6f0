"""The geometry of each link, written from Gentile and Warmuth's table and apart from the engine's.

θ is the rate times the sum of y·x over the learner's mistakes. With a convex potential Φ, the weights are
∇Φ(θ), and the paper's divergence is d(u, w) = Φ*(u) + Φ(θ) − u·θ.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax, xlogy

from bounds.geometry.problem import dense, row_norms, stack
from bounds.geometry.solvers import Floats
from bounds.recording.run import NotApplicable, Run
from bounds.theorem import ProofStep
from onlinelin import links

_MAX_CELLS = 5e8  # mistakes × features, for the links that need all weights at each mistake
_BLOCK_CELLS = 2**20


class Potential:
    """The Perceptron's, ½‖θ‖², which the others override. Each method takes rows of θ or u."""

    def value(self, theta: Floats) -> Floats:
        return (theta * theta).sum(axis=-1) / 2

    def weights(self, theta: Floats) -> Floats:
        return theta

    def conjugate(self, u: Floats) -> Floats:
        return self.value(u)

    def lifted(self, Z: Any) -> Any:
        """The rows on which the weights act."""
        return Z

    def shown(self, weights: Floats) -> Floats:
        """The weights as a learner shows them."""
        return weights


@dataclass
class Exponential(Potential):
    start: float

    def value(self, theta: Floats) -> Floats:
        return self.weights(theta).sum(axis=-1)

    def weights(self, theta: Floats) -> Floats:
        return self.start * np.exp(theta)

    def conjugate(self, u: Floats) -> Floats:
        return (xlogy(u, u / self.start) - u).sum(axis=-1)


@dataclass
class Simplex(Potential):
    mirrored: int
    """How many of the last features also appear negated: an intercept, or for the balanced form, all."""

    def value(self, theta: Floats) -> Floats:
        return logsumexp(theta, axis=-1)

    def weights(self, theta: Floats) -> Floats:
        return softmax(theta, axis=-1)

    def conjugate(self, u: Floats) -> Floats:
        return xlogy(u, u).sum(axis=-1)

    def lifted(self, Z: Any) -> Any:
        return stack([Z, -Z[:, -self.mirrored :]], 1) if self.mirrored else Z

    def shown(self, weights: Floats) -> Floats:
        width = weights.shape[-1] - self.mirrored
        shown = weights[..., :width].copy()
        shown[..., width - self.mirrored :] -= weights[..., width:]
        return shown


@dataclass
class PNorm(Potential):
    p: float

    @property
    def dual(self) -> "PNorm":
        return PNorm(self.p / (self.p - 1))

    def norm(self, theta: Floats) -> Floats:
        return row_norms(np.atleast_2d(theta), self.p).reshape(theta.shape[:-1])

    def value(self, theta: Floats) -> Floats:
        return self.norm(theta) ** 2 / 2

    def weights(self, theta: Floats) -> Floats:
        size = self.norm(theta)[..., None]
        return np.sign(theta) * size * (np.abs(theta) / np.where(size > 0, size, 1.0)) ** (self.p - 1)

    def conjugate(self, u: Floats) -> Floats:
        return self.dual.value(u)


def general_form(run: Run) -> tuple[Any, Any, float]:
    """The learner's link, rate and threshold. A learner that names no link is taken for a Perceptron."""
    settings = run.settings
    if hasattr(settings.learner, "general_form"):
        own = zip(("link", "rate", "threshold"), settings.learner.general_form(run.problem.X.shape[1]), strict=True)
        link, rate, threshold = (settings.keywords.get(name, value) for name, value in own)
        return link, rate, threshold
    return settings.get("link", links.Identity()), settings.get("rate", None), settings.get("threshold", 0.0)


class LinkRun:
    """A run of the general algorithm, with its θ rebuilt from the data and the logged mistakes."""

    def __init__(self, run: Run, link: Any = None, rate: float | None = None) -> None:
        own_link, own_rate, self.threshold = general_form(run)
        rate = rate or own_rate
        self.run, self.potential = run, _potential(link or own_link, run)
        self.is_euclidean = type(self.potential) is Potential
        if self.is_euclidean:
            rate = run.step_size or rate or (1.0 if hasattr(run.settings.learner, "fresh") else None)
        self.rate: float = rate or run.settings.get("rate")
        self.Z = self.potential.lifted(run.problem.Z)
        self.wrong = run.order[run.mistakes]
        self.origin = np.zeros(self.Z.shape[1])

    @cached_property
    def theta(self) -> Floats:
        """At the end of the stream."""
        return self.rate * (np.bincount(self.wrong, minlength=self.run.problem.n) @ self.Z)

    @cached_property
    def largest_value(self) -> Floats:
        """X, the largest ‖x‖∞, of each prefix."""
        return np.maximum.accumulate(row_norms(self.Z, math.inf)[self.run.order])

    def candidates(self) -> list[Floats]:
        """The weights at multiples of the final θ, among which the best comparator of each bound here lies."""
        weights = (
            self.potential.weights(multiple * self.theta) for multiple in np.append(1.0, 2 ** np.arange(-4, 8, 0.25))
        )
        return [u for u in weights if np.isfinite(u).all()] or [self.potential.weights(self.origin)]

    def margins_of(self, u: Floats) -> Floats:
        """y·(u·x − threshold), for each round."""
        return (self.Z @ u - self.threshold * self.run.problem.signs)[self.run.order]

    def distance(self, u: Floats) -> float:
        """d(u, w₁)."""
        return float(self.potential.conjugate(u) + self.potential.value(self.origin))

    def thetas(self) -> Iterator[Floats]:
        """θ before the first mistake and after each, in blocks that overlap by a row."""
        if len(self.wrong) * len(self.origin) > _MAX_CELLS:
            raise NotApplicable(f"it needs all weights at each mistake, and there are over {_MAX_CELLS:,.0f} of those")
        theta, size = self.origin, max(1, _BLOCK_CELLS // len(self.origin))
        for start in range(0, len(self.wrong), size):
            block = np.cumsum(np.vstack([theta, self.rate * dense(self.Z[self.wrong[start : start + size]])]), axis=0)
            theta = block[-1]
            yield block

    @cached_property
    def moves(self) -> tuple[Floats, Floats, Floats]:
        """For each round: d(w, w′), Φ(θ′) − Φ(θ), and the size of the terms that cancel in them."""
        parts = [np.zeros((3, 0))]
        for thetas in self.thetas():
            values, steps, weights = (
                self.potential.value(thetas),
                np.diff(thetas, axis=0),
                self.potential.weights(thetas[:-1]),
            )
            size = np.abs(values[1:]) + np.abs(values[:-1]) + np.abs(weights * steps).sum(axis=1)
            parts.append(np.array([np.diff(values) - (weights * steps).sum(axis=1), np.diff(values), size]))
        moves = np.zeros((3, self.run.n_rounds))
        moves[:, self.run.mistakes] = np.hstack(parts)
        return moves[0], moves[1], moves[2]

    def total_moves(self) -> tuple[Floats, Any]:
        """Σ d(w, w′) of each prefix, and the size of the terms that cancel in it."""
        if self.is_euclidean:
            return np.cumsum(self.run.mistakes * self.run.squared) * self.rate**2 / 2, 0.0
        return np.cumsum(self.moves[0]), np.cumsum(self.moves[2])

    def progress(self, u: Floats) -> tuple[Floats, Floats]:
        """d(u, w) − d(u, w′) for each round, and the size of the terms that cancel in it."""
        gains = self.rate * self.run.mistakes * (self.Z @ u)[self.run.order]
        return gains - self.moves[1], self.rate * (abs(self.Z) @ np.abs(u))[self.run.order] + self.moves[2]

    def weights_follow_link(self) -> ProofStep:
        path, thetas = self.run.weights, np.vstack([self.origin, *(block[1:] for block in self.thetas())])
        due = self.potential.weights(thetas)
        mistakes_so_far = np.cumsum(self.run.mistakes)
        pairs, pair = np.unique(np.column_stack([path.at[1:], mistakes_so_far]), axis=0, return_inverse=True)
        gaps = np.abs(path.states[pairs[:, 0]] - self.potential.shown(due)[pairs[:, 1]]).max(axis=1)
        largest = np.abs(due).max(axis=1)
        if isinstance(self.potential, Exponential | Simplex):  # an error in θ is a relative error in w
            size = largest * (1 + np.maximum.accumulate(np.abs(thetas).max(axis=1)))
        else:
            size = np.maximum.accumulate(largest) * getattr(self.potential, "p", 1)
        return ProofStep(
            "max|w − f⁻¹(θ)| = 0", gaps[pair.ravel()], 0.0, size[mistakes_so_far] + 1e-200, is_identity=True
        )

    def lemma_2(self, u: Floats) -> Iterator[ProofStep]:
        yield self.weights_follow_link()
        progress, size = self.progress(u)
        signs = self.run.problem.signs[self.run.order]
        yield ProofStep(
            "Lemma 2, (d(u, w) − d(u, w′) + d(w, w′))/η = δ·(â − u·x)",
            (progress + self.moves[0]) / self.rate,
            self.run.mistakes * (self.margins_of(u) - signs * self.run.scores),
            size / self.rate * (1 + np.abs(self.theta).max() * (not self.is_euclidean)) + abs(self.threshold),
            is_identity=True,
        )


def _potential(link: Any, run: Run) -> Potential:
    match link:
        case links.Exponential():
            return Exponential(link.start)
        case links.Softmax():
            return Simplex(int(run.settings.get("fit_intercept", False)))
        case links.Balanced():
            return Simplex(run.problem.width)
        case links.PNorm():
            return PNorm(link.p)
    return Potential()


def log_cosh(x: Any) -> Any:
    return np.where(
        np.abs(x) < 1,
        np.log1p(2 * np.sinh(np.minimum(np.abs(x), 1) / 2) ** 2),
        np.logaddexp(x, -x) - math.log(2),
    )
