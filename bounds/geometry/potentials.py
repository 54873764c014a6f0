"""The geometry of each link, written from Gentile and Warmuth's table and apart from the engine's.

θ is the rate times the sum of y·x over the learner's mistakes. With a convex potential Φ, the weights are
∇Φ(θ), and the paper's divergence is d(u, w) = Φ*(u) + Φ(θ) − u·θ.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax, xlogy

from bounds.geometry.rows import Floats, Rows, row_norms, side_by_side
from onlinelin import links


@dataclass(frozen=True)
class Potential:
    """A link's Φ. Each method takes one θ or u, or rows of them."""

    def value(self, theta: Floats) -> Floats:
        """Φ(θ)."""
        raise NotImplementedError

    def weights(self, theta: Floats) -> Floats:
        """∇Φ(θ)."""
        raise NotImplementedError

    def conjugate(self, u: Floats) -> Floats:
        """Φ*(u)."""
        raise NotImplementedError

    def lifted(self, Z: Rows) -> Rows:
        """The rows on which the weights act."""
        return Z

    def shown(self, weights: Floats) -> Floats:
        """The weights as a learner shows them, with one for each feature."""
        return weights


@dataclass(frozen=True)
class Euclidean(Potential):
    """The Perceptron's, ½‖θ‖²."""

    def value(self, theta: Floats) -> Floats:
        return (theta * theta).sum(axis=-1) / 2

    def weights(self, theta: Floats) -> Floats:
        return theta

    def conjugate(self, u: Floats) -> Floats:
        return self.value(u)


@dataclass(frozen=True)
class Exponential(Potential):
    """Winnow's, start·Σe^θ."""

    start: float

    def value(self, theta: Floats) -> Floats:
        return self.weights(theta).sum(axis=-1)

    def weights(self, theta: Floats) -> Floats:
        return self.start * np.exp(theta)

    def conjugate(self, u: Floats) -> Floats:
        return (xlogy(u, u / self.start) - u).sum(axis=-1)


@dataclass(frozen=True)
class Simplex(Potential):
    """The normalised Winnows', ln Σe^θ."""

    mirrored: int
    """How many of the last features also appear negated: an intercept, or for the balanced form, all."""

    def value(self, theta: Floats) -> Floats:
        return logsumexp(theta, axis=-1)

    def weights(self, theta: Floats) -> Floats:
        return softmax(theta, axis=-1)

    def conjugate(self, u: Floats) -> Floats:
        return xlogy(u, u).sum(axis=-1)

    def lifted(self, Z: Rows) -> Rows:
        return side_by_side(Z, -Z[:, -self.mirrored :]) if self.mirrored else Z

    def shown(self, weights: Floats) -> Floats:
        width = weights.shape[-1] - self.mirrored
        shown = weights[..., :width].copy()
        shown[..., width - self.mirrored :] -= weights[..., width:]
        return shown


@dataclass(frozen=True)
class PNorm(Potential):
    """The p-norm Perceptron's, ½‖θ‖ₚ²."""

    p: float

    @property
    def dual(self) -> "PNorm":
        """The q-norm, with 1/p + 1/q = 1. Its `weights` turn w back into θ."""
        return PNorm(self.p / (self.p - 1))

    def norm(self, theta: Floats) -> Floats:
        return row_norms(np.atleast_2d(theta), self.p).reshape(theta.shape[:-1])

    def value(self, theta: Floats) -> Floats:
        return self.norm(theta) ** 2 / 2

    def weights(self, theta: Floats) -> Floats:
        size = self.norm(theta)[..., None]
        shares = np.abs(theta) / np.where(size > 0, size, 1.0)
        return np.sign(theta) * size * shares ** (self.p - 1)

    def conjugate(self, u: Floats) -> Floats:
        return self.dual.value(u)


def potential_of(link: object, width: int, has_intercept: bool) -> Potential | None:
    """The potential of a link, on rows whose `width` counts the intercept; None if it is no link."""
    match link:
        case links.Identity():
            return Euclidean()
        case links.Exponential():
            return Exponential(link.start)
        case links.Softmax():
            return Simplex(mirrored=int(has_intercept))
        case links.Balanced():
            return Simplex(mirrored=width)
        case links.PNorm():
            return PNorm(link.p)
    return None
