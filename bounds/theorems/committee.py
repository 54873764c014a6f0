"""A committee does nearly as well as its best member. The check runs each member by itself, to see how well that is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import onlinelin as ol
from bounds.geometry.ridge import Ridge, ridge
from bounds.geometry.rows import Flags, Floats
from bounds.inputs import Model
from bounds.recording.committees import CommitteeRun
from bounds.recording.run import Run
from bounds.theorem import ProofStep, Sides, Theorem

_PRIOR = 0.3


class _CommitteeTheorem(Theorem[Floats]):
    """u has a 1 for the best member, and a 0 for each other."""

    reads_weights = False

    def require_start(self, run: Run) -> None:
        """It is always a fresh copy."""

    def member_losses(self, run: Run) -> Floats:
        raise NotImplementedError

    def comparator(self, run: Run) -> Floats:
        totals = self.member_losses(run).sum(axis=0)
        return np.eye(1, len(totals), int(totals.argmin()))[0]


class Committee(_CommitteeTheorem):
    """For classes, it mixes its N members and their stack by Bayes' rule, sharing out α = 1/(t + 1)² each round."""

    name = "committee"
    rank = 13.5
    source = "After Vovk 1990, and Herbster and Warmuth 1998"
    assumptions = "any stream; a round whose label is new, and has probability 0 for every member, is left out"
    inequality = r"\sum_t -\ln P_t(y_t) \le \sum_t -\ln q_{i,t}(y_t) + \ln (2 N + 2)"
    observed = "log-loss"
    kinds = ("committee",)

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.Committee) and learner.task != "regression"

    def learners(self) -> list[Model]:
        growing = [ol.AnyClasses(ol.Kalman(variance=variance)) for variance in (0.03, 10)]
        return [ol.Committee([ol.Kalman(), ol.FTRL()]), ol.Committee(growing)]

    def member_losses(self, run: Run) -> Floats:
        return -np.log(np.where(_is_mixed(run)[:, None], _opinions(run), 1.0))

    def sides(self, run: Run, u: Floats) -> Sides:
        own = -np.log(np.where(_is_mixed(run), run.scores, 1.0))
        best = self.member_losses(run)[:, u.argmax()]
        return Sides(np.cumsum(own), np.cumsum(best) + np.log(2 * len(u) + 2))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """The shares π follow from the probabilities. This step keeps them under 1, and the bound is its sum."""
        opinions = _opinions(run)
        even_share = 1 / (len(u) + 1)
        shares = np.full(len(u), even_share)
        mixed = np.zeros(run.n_rounds)
        for count, t in enumerate(np.flatnonzero(_is_mixed(run)), 1):
            mixed[t] = shares @ opinions[t]
            alpha = 1 / (count + 1) ** 2
            shares = (1 - alpha) * shares * opinions[t] / run.scores[t] + alpha * even_share
        rounding = 1e-300 + 1e-5 * mixed * np.arange(run.n_rounds)
        yield ProofStep("Σπᵢqᵢ(y) ≤ P(y), where π′ᵢ = (1 − α)πᵢqᵢ(y)/P(y) + α/(N + 1)", mixed, run.scores, rounding)


class _Blend(NamedTuple):
    """A regression committee's rounds, in units of the deviation s."""

    inverse_deviations: Floats
    """1/s, or 0 for a round that is left out."""
    fit: Ridge
    losses: Floats
    """e²/(s² + cᵀAc)."""
    sizes: Floats
    """The size of the terms that cancel in those."""


class RegressionCommittee(_CommitteeTheorem):
    """For numbers, it adds to the members' mean a ridge fit of their departures c from it, whose covariance is A."""

    name = "regression-committee"
    rank = 13.6
    source = "After Azoury and Warmuth 2001"
    assumptions = "e is its error, and s² the mean of e² so far; the first round and any with s = 0 are left out"
    inequality = (
        r"\sum_t \frac{e_t^2}{s_t^2 + c_t^\top A_t c_t} \le "
        r"\sum_t \frac{(y_t - m_{i,t})^2}{s_t^2} + \frac{1 - 1/N}{0.3}"
    )
    observed = "scaled loss"
    kinds = ("regression committee",)

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.Committee) and learner.task == "regression"

    def learners(self) -> list[Model]:
        return [
            ol.Committee([ol.KalmanRegressor(), ol.PassiveAggressiveRegressor(C=0.01), ol.PassiveAggressiveRegressor()])
        ]

    def member_losses(self, run: Run) -> Floats:
        return ((run.labels[:, None] - _opinions(run)) * _blend(run).inverse_deviations[:, None]) ** 2

    def sides(self, run: Run, u: Floats) -> Sides:
        blend = _blend(run)
        bound = np.cumsum(self.member_losses(run)[:, u.argmax()]) + (1 - 1 / len(u)) / _PRIOR
        return Sides(np.cumsum(blend.losses), bound, np.cumsum(blend.sizes))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        blend = _blend(run)
        name = "e²/(s² + cᵀAc) = the rise in the least Σ(y − m̄ − b·c)²/s² + ‖b‖²/0.3"
        yield ProofStep(name, blend.losses, blend.fit.rises, blend.sizes, is_identity=True)


def _opinions(run: Run) -> Floats:
    assert isinstance(run, CommitteeRun)
    return run.opinions


def _is_mixed(run: Run) -> Flags:
    assert isinstance(run, CommitteeRun)
    return ~run.is_new_label | run.opinions.any(axis=1)


def _blend(run: Run) -> _Blend:
    def compute() -> _Blend:
        opinions = _opinions(run)
        errors = run.labels - run.scores
        noise = np.append(0.0, np.cumsum(errors[1:] ** 2) / np.arange(1, run.n_rounds))
        units = np.where(noise > 0, 1 / np.sqrt(noise), 0.0)
        means = opinions.mean(axis=1)
        fit = ridge(np.sqrt(_PRIOR) * (opinions - means[:, None]) * units[:, None], (run.labels - means) * units)
        losses = (errors * units) ** 2 / (1 + fit.variances)
        largest = np.maximum.accumulate((np.abs(run.labels) + np.abs(opinions).max(axis=1)) * units)
        return _Blend(units, fit, losses, largest * fit.magnified * (np.sqrt(losses) + np.sqrt(fit.rises)))

    return run.remember("blend", compute)
