"""Exponentiated gradient loses little more than any weighted mean of the features, at a price of ln n for n of them.

With a `size`, the rows are (size·x, −size·x), and u has a half for each sign. Otherwise an intercept is +1 and −1.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import optimize
from scipy.special import log_softmax, softmax, xlogy

import onlinelin as ol
from bounds.draw import Draw
from bounds.geometry.potentials import Simplex
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides, Theorem, require_weights
from bounds.theorems._experts import by_round, sums_before


class ExponentiatedGradient(Theorem[Floats]):
    name = "exponentiated-gradient"
    rank = 16.5
    source = "Kivinen and Warmuth 1997, whose η is half of this one"
    assumptions = "u is in the simplex, with errors e*; a constant η < 4/S², for the widest gap S within a row"
    inequality = r"\sum_t e_t^2 \le \frac{\sum_t e_t^{*2}}{1 - \eta S^2 / 4} + \frac{2 d(u, w_1)}{\eta}"
    observed = "squared loss"
    kinds = ("regression",)
    settings = ("size",)
    may_overflow = True
    reads_weights = False

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.ExponentiatedGradient)

    def learners(self) -> list[Model]:
        return [ol.ExponentiatedGradient(0.02, 3.0), ol.ExponentiatedGradient(fit_intercept=False)]

    def stream(self, draw: Draw) -> tuple[Floats, Floats]:
        """The first row has the widest gap, so that a default rate stays as it starts."""
        X = draw.rng.uniform(-1, 1, (draw.length, draw.width))
        X[0] = np.resize([1.0, -1.0], draw.width)
        noise = draw.choose(0.0, 0.2) * draw.rng.normal(size=draw.length)
        return draw.scale * X, draw.scale * (X @ draw.rng.dirichlet(np.full(draw.width, 0.2)) + noise)

    def require_start(self, run: Run) -> None:
        link = _link(run)
        width = run.problem.width + link.mirrored
        require_weights(run, link.shown(np.full(width, 1 / width)), "equal weights")

    def comparator(self, run: Run) -> Floats:
        rows = _rows(run)
        rate = _rate(run)
        factor = 1 / (1 - _harshness(run)[-1])
        if not 0 < factor < math.inf:
            raise NotApplicable(f"the rate is not under 4/S² = {rate / _harshness(run)[-1]:.4g}")

        def objective(theta: Floats) -> tuple[float, Floats]:
            """The bound times η/2, less a constant."""
            logs = log_softmax(theta)
            u = np.exp(logs)
            errors = rows @ u - run.labels
            gradient = rate * factor * (errors @ rows) + logs
            return rate * factor * (errors @ errors) / 2 + u @ logs, u * (gradient - u @ gradient)

        start = np.nan_to_num(_thetas(run)[-1]).clip(-30, 30)
        found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 20})
        return softmax(np.nan_to_num(found.x))

    def sides(self, run: Run, u: Floats) -> Sides:
        errors = _rows(run) @ u - run.labels
        distance = xlogy(u, u * len(u)).sum()
        bound = np.cumsum(errors**2) / (1 - _harshness(run)) + 2 * distance / _rate(run)
        return Sides(np.cumsum((run.scores - run.labels) ** 2), bound, 1e-4 / _rate(run))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        rows = _rows(run)
        rate = _rate(run)
        thetas = _thetas(run)
        logs = log_softmax(thetas, axis=1)
        drift = 1 + np.maximum.accumulate(np.abs(thetas[1:]).max(axis=1))  # an error in θ is a relative one in w
        due = (np.exp(logs[:-1]) * rows).sum(axis=1)
        yield ProofStep(
            "the score is softmax(θ)·x", run.scores, due, np.abs(rows).max(axis=1) * drift, is_identity=True
        )
        least = (run.scores - run.labels) ** 2 - (rows @ u - run.labels) ** 2 / (1 - _harshness(run))
        name = "e² − e*²/(1 − ηS²/4) ≤ 2(d(u, w) − d(u, w′))/η"
        yield ProofStep(name, least, 2 * np.diff(logs @ u) / rate, drift / rate)

    def published(self, run: Run, u: Floats) -> Floats:
        return u

    def tight(self) -> Case:
        """Each label is set so that the proof's square is complete, for the comparator (0.6, 0.4)."""
        rate = 0.02
        weight = 0.5
        labels = []
        for _ in range(10):
            error = 4 * (0.6 - weight) / rate
            labels.append(weight + error)
            weight = 1 / (1 + (1 / weight - 1) * math.exp(-rate * error))
        return Case(ol.ExponentiatedGradient(rate, fit_intercept=False), np.tile([1.0, 0.0], (10, 1)), labels)


def _link(run: Run) -> Simplex:
    return Simplex(mirrored=run.problem.width if run.settings.has("size") else int(run.has_intercept))


def _rows(run: Run) -> Floats:
    """Each round's row, as the weights in the simplex act on it."""

    def compute() -> Floats:
        return run.settings.number("size", 1.0) * by_round(run, _link(run).lifted(run.problem.Z[: run.problem.n]))

    return run.remember("lifted rows", compute)


def _squared_gaps(run: Run) -> Floats:
    """S² of each prefix."""
    return np.maximum.accumulate(np.ptp(_rows(run), axis=1)) ** 2


def _rate(run: Run) -> float:
    if run.settings.has("rate"):
        return run.settings.number("rate")
    gaps = _squared_gaps(run)
    if not gaps[-1] or (gaps[gaps > 0] < gaps[-1] * (1 - 1e-12)).any():
        raise NotApplicable("it needs a constant step, given as rate=; the default one falls as wider rows arrive")
    return 4 / (3 * gaps[-1])


def _harshness(run: Run) -> Floats:
    """ηS²/4 of each prefix."""
    return _rate(run) * _squared_gaps(run) / 4


def _thetas(run: Run) -> Floats:
    """θ before each round, and after the last."""
    return sums_before(-_rate(run) * (run.scores - run.labels)[:, None] * _rows(run))
