"""What FTRL's and AdaGrad's theorems share: the regularised leader, rebuilt from the learner's scores."""

import math
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import optimize, sparse

from bounds.geometry.rows import Floats, Integers
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems import _convex


class Rates(NamedTuple):
    alpha: float
    beta: float = 0.0
    l1: float = 0.0
    l2: float = 0.0

    def stiffness(self, root: float) -> float:
        """s, from √n."""
        return self.l2 + (self.beta + root) / self.alpha


class _Entries(NamedTuple):
    """A value for each non-zero of each round's row."""

    rounds: Integers
    features: Integers
    values: Floats
    weights: Floats
    """Before the round."""
    sizes: Floats
    """The size of the terms that cancel in that weight."""
    sigmas: Floats
    prices: Floats
    """g²/s."""
    rises: Floats
    """Of V, the least value of the leader's objective."""
    rise_sizes: Floats
    """The size of the terms that cancel in that."""


class LeaderTheorem(Theorem[Floats]):
    observed = "loss"
    covers_importance = True
    may_overflow = True
    reads_weights = False
    default_loss: ClassVar[str | None] = None

    def rates(self, run: Run) -> Rates:
        raise NotImplementedError

    def comparator(self, run: Run) -> Floats:
        """Nearly the u with the least bound. It is found in units that give each feature the same curvature."""
        rates = self.rates(run)
        entries = self._entries(run)
        loss = _convex.loss_of(run, self.default_loss)
        slope = _convex.slope_of(run, self.default_loss)
        width = run.problem.width
        rows = run.problem.Z[run.order]
        stiffness = np.bincount(entries.features, entries.sigmas, width) + rates.stiffness(0.0)
        pull = np.bincount(entries.features, entries.sigmas * entries.weights, width)
        units = np.where(stiffness > 0, 1 / np.sqrt(stiffness), 0.0)

        def objective(in_units: Floats) -> tuple[float, Floats]:
            u = units * in_units
            at = _convex.arguments(run, u)
            value = run.importance @ loss(at) + stiffness @ u**2 / 2 - pull @ u + rates.l1 * np.abs(u).sum()
            return value, units * ((run.importance * slope(at)) @ rows + stiffness * u - pull + rates.l1 * np.sign(u))

        found = optimize.minimize(objective, units * pull, jac=True, method="L-BFGS-B", options={"maxiter": 30})
        return np.nan_to_num(units * found.x)

    def sides(self, run: Run, u: Floats) -> Sides:
        rates = self.rates(run)
        entries = self._entries(run)
        loss = _convex.loss_of(run, self.default_loss)
        penalty = rates.l1 * np.abs(u).sum() + rates.stiffness(0.0) * (u @ u) / 2
        terms = entries.sigmas * (u[entries.features] - entries.weights) ** 2 + entries.prices
        regret = penalty + np.cumsum(_by_round(run, entries, terms)) / 2
        return Sides(run.total(loss(_convex.own_arguments(run))), run.total(loss(_convex.arguments(run, u))) + regret)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield from self.audit_scores(run, u)
        entries = self._entries(run)
        due = self._slopes(run) * _linear_scores(run) - _by_round(run, entries, entries.prices) / 2
        rises = _by_round(run, entries, entries.rises)
        yield ProofStep("g·w − ½Σg²/s ≤ V′ − V", due, rises, _by_round(run, entries, entries.rise_sizes))

    def audit_scores(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """The bound has the leader's weights in it, so it says nothing of a learner that does not follow them."""
        entries = self._entries(run)
        due = _by_round(run, entries, entries.values * entries.weights)
        sizes = _by_round(run, entries, np.abs(entries.values) * entries.sizes)
        yield ProofStep(
            "the score is that of the regularised leader", _linear_scores(run), due, sizes, is_identity=True
        )

    def _slopes(self, run: Run) -> Floats:
        return run.importance * _convex.slope_of(run, self.default_loss)(_convex.own_arguments(run))

    def _entries(self, run: Run) -> _Entries:
        return run.remember((self.name, "leader"), lambda: _follow(run, self.rates(run), self._slopes(run)))


def _linear_scores(run: Run) -> Floats:
    """The learner's w·z, where a regressor's z is x."""
    return run.scores if run.kind == "regression" else run.margins


def _by_round(run: Run, entries: _Entries, values: Floats) -> Floats:
    return np.bincount(entries.rounds, values, run.n_rounds).astype(np.float64)


def _follow(run: Run, rates: Rates, slopes: Floats) -> _Entries:
    rows = sparse.csr_array(run.problem.Z[run.order])
    rounds = np.repeat(np.arange(run.n_rounds), np.diff(rows.indptr))
    gradients = slopes[rounds] * rows.data
    by_feature = np.argsort(rows.indices, kind="stable")
    columns = np.zeros((6, len(gradients)))
    for own in np.split(by_feature, np.flatnonzero(np.diff(rows.indices[by_feature])) + 1):
        columns[:, own] = np.reshape(list(_follow_feature(rates, gradients[own].tolist())), (-1, 6)).T
    return _Entries(rounds, rows.indices, rows.data, *columns)


def _follow_feature(rates: Rates, gradients: list[float]) -> Iterator[tuple[float, ...]]:
    """For each gradient of one feature, the last six fields of `_Entries`."""
    zeta = squares = root = weight = size = pushes = depth = 0.0
    for gradient in gradients:
        squares += gradient * gradient
        sigma = (math.sqrt(squares) - root) / rates.alpha
        root = math.sqrt(squares)
        stiffness = rates.stiffness(root)
        if not stiffness:
            yield weight, size, 0.0, 0.0, 0.0, 0.0
            continue
        zeta += gradient - sigma * weight
        pushes += abs(gradient) + abs(sigma * weight)
        excess = max(abs(zeta) - rates.l1, 0.0)
        new_depth = excess * excess / (2 * stiffness)
        rise = sigma * weight * weight / 2 - new_depth + depth
        yield weight, size, sigma, gradient * gradient / stiffness, rise, pushes * max(size, pushes / stiffness)
        depth = new_depth
        weight = -math.copysign(excess, zeta) / stiffness
        size = max(size, pushes / stiffness)
