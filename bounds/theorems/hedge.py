"""Hedge loses little more than the best of n experts, and with a fixed share, than the best sequence of them.

The comparator is each round's expert. The sequence has the loss L and s switches, and with α = 0 it has none.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, xlogy

import onlinelin as ol
from bounds import streams
from bounds.draw import Draw
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem, require_weights
from bounds.theorems._experts import by_round, sums_before

_POWERS = {"absolute": 1, "squared": 2}


class _Panel(NamedTuple):
    rate: float
    share: float
    own_losses: Floats
    losses: Floats
    """A row for each round, with a column for each expert."""
    largest: Floats
    """B of each prefix."""


class Hedge(Theorem[Floats]):
    name = "hedge"
    rank = 13.2
    source = "Freund and Schapire 1997; with a share, after Herbster and Warmuth 1998"
    assumptions = "B is the largest loss, or 1 if that is more; V = L + (ln n + s·ln(n/α) − (T − 1 − s)·ln(1 − α))/η"
    inequality = r"\sum_t \ell_t \le \min\left(V + \frac{\eta B^2 T}{8}, \frac{\eta B V}{1 - e^{-\eta B}}\right)"
    observed = "loss"
    kinds = ("regression",)
    settings = ("share", "loss")
    reads_weights = False

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.Hedge)

    def learners(self) -> list[Model]:
        return [ol.Hedge(), ol.Hedge(0.5, 0.02)]

    def stream(self, draw: Draw) -> tuple[Floats, Floats]:
        X, y = streams.changing_experts(draw.length, draw.width, draw.choose(0, 3), draw.choose(0, 0.1), draw.seed())
        blur = draw.choose(0.0, 0.5) * draw.rng.random(X.shape)
        return draw.scale * np.abs(X - blur), draw.scale * y.astype(np.float64)

    def require_start(self, run: Run) -> None:
        require_weights(run, np.full(run.problem.width, 1 / run.problem.width), "equal weights")

    def comparator(self, run: Run) -> Floats:
        """The sequence with the least V, by dynamic programming."""
        rate, share, _, losses, _ = _panel(run)
        if not share:
            return np.full(run.n_rounds, float(losses.sum(axis=0).argmin()))
        switch = math.log(losses.shape[1] * (1 - share) / share) / rate  # what it costs more than staying
        values = np.zeros(losses.shape[1])
        leaders = np.zeros(run.n_rounds, np.intp)
        has_switched = np.zeros(losses.shape, bool)
        for t, row in enumerate(losses):
            has_switched[t] = values > values.min() + switch
            values = row + np.minimum(values, values.min() + max(switch, 0.0))
            leaders[t] = values.argmin()
        sequence = leaders.copy()
        for t in range(run.n_rounds - 1, 0, -1):
            if not has_switched[t, sequence[t]]:
                sequence[t - 1] = sequence[t]
        return sequence.astype(np.float64)

    def sides(self, run: Run, u: Floats) -> Sides:
        rate, share, own_losses, losses, largest = _panel(run)
        n = losses.shape[1]
        rounds = np.arange(run.n_rounds)
        switches = np.cumsum(np.diff(u, prepend=u[0]) != 0)
        price = math.log(n) - xlogy(switches, share / n) - xlogy(rounds - switches, 1 - share)
        value = np.cumsum(losses[rounds, u.astype(np.intp)]) + price / rate
        reach = rate * largest
        bound = np.minimum(value + reach * largest * (rounds + 1) / 8, reach * value / -np.expm1(-reach))
        return Sides(np.cumsum(own_losses), bound, np.cumsum(_sizes(run)))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rate, share, own_losses, losses, largest = _panel(run)
        logs = _log_weights(rate * losses, share)
        mixed = -logsumexp(logs - rate * losses, axis=1) / rate
        forecasts = (np.exp(logs) * by_round(run, run.problem.X)).sum(axis=1)
        sizes = _sizes(run)
        drift = 1 + 1e-4 * rate * np.cumsum(sizes)  # an error in a loss is a relative one in a weight
        largest_values = np.abs(by_round(run, run.problem.X)).max(axis=1)
        yield ProofStep("the forecast is p·x", run.scores, forecasts, largest_values * drift, is_identity=True)
        reach = rate * largest
        allowed = np.minimum(mixed + reach * largest / 8, reach * mixed / -np.expm1(-reach))
        name = "ℓ ≤ min(μ + ηB²/8, ηBμ/(1 − exp(−ηB))), for the mix loss μ"
        yield ProofStep(name, own_losses, allowed, (1 + reach) * (sizes + 1 / rate) * drift)

    def tight(self) -> Case:
        """One of two experts is always wrong. At a small rate, Hedge pays nearly ln 2/η before it has learnt that."""
        return Case(ol.Hedge(0.01), np.tile([0.0, 1.0], (1000, 1)), np.zeros(1000))


def _panel(run: Run) -> _Panel:
    def compute() -> _Panel:
        power = _POWERS.get(str(run.settings.get("loss", "absolute")))
        if power is None or run.has_intercept:
            raise NotApplicable('it needs the loss "absolute" or "squared", and no intercept')
        losses = np.abs(by_round(run, run.problem.X) - run.labels[:, None]) ** power
        largest = np.maximum(np.maximum.accumulate(losses.max(axis=1)), 1.0)
        own_losses = np.abs(run.scores - run.labels) ** power
        return _Panel(run.settings.number("rate"), run.settings.number("share", 0.0), own_losses, losses, largest)

    return run.remember("panel", compute)


def _sizes(run: Run) -> Floats:
    """The size of the terms that cancel in each round's losses."""
    values = np.abs(by_round(run, run.problem.X)).max(axis=1) + np.abs(run.labels)
    if run.settings.get("loss") == "squared":
        return values * np.sqrt(_panel(run).losses.max(axis=1))
    return values


def _log_weights(penalties: Floats, share: float) -> Floats:
    """ln p before each round."""
    n = penalties.shape[1]
    if not share:
        logs = -sums_before(penalties - penalties.min(axis=1, keepdims=True))[:-1]
        return logs - logsumexp(logs, axis=1, keepdims=True)
    factors = np.exp(penalties.min(axis=1, keepdims=True) - penalties)
    weights = np.full(penalties.shape, 1 / n)
    for t in range(1, len(weights)):
        posterior = weights[t - 1] * factors[t - 1]
        weights[t] = (1 - share) / posterior.sum() * posterior + share / n
    return np.log(weights)
