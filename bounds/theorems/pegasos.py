"""Pegasos has logarithmic regret on the SVM's objective f(w) = λ‖w‖²/2 + hinge loss."""

import math
from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides, Theorem


class Pegasos(Theorem[Floats]):
    name = "pegasos"
    rank = 6.5
    source = "Shalev-Shwartz, Singer and Srebro 2007"
    assumptions = "G = R + √λ, with ‖u‖ ≤ 1/√λ, if the learner projects; else G = 2R"
    inequality = r"\sum_t f_t(w_t) \le \sum_t f_t(u) + \frac{G^2 (1 + \ln T)}{2 \lambda}"
    observed = "loss"
    kinds = ("binary", "multiclass")
    settings = ("l2", "project")
    covers_importance = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.Pegasos)

    def learners(self) -> list[Model]:
        return [ol.Pegasos(0.1), ol.Pegasos(0.01, project=True), ol.Multiclass(ol.Pegasos(0.1))]

    def comparator(self, run: Run) -> Floats:
        l2 = run.settings.number("l2")
        if l2 <= 0:
            raise NotApplicable("it needs an l2 above 0")
        u = run.problem.svm(1 / (l2 * run.problem.n), squared=False)
        return u / np.maximum(1.0, np.sqrt(l2 * (u @ u)))

    def sides(self, run: Run, u: Floats) -> Sides:
        l2 = run.settings.number("l2")
        regret = _largest_gradient(run) ** 2 * (1 + np.log(_clock(run))) / (2 * l2)
        own = np.cumsum(_objective(run, _squared_norms(run), run.losses))
        return Sides(own, np.cumsum(_objective(run, u @ u, run.losses_of(u))) + regret)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        l2 = run.settings.number("l2")
        t = _clock(run)
        before, after = run.weights.squares
        old, new = run.weights.dots(u)
        telescoped = l2 / 2 * ((t - 1) * (before - 2 * old + u @ u) - t * (after - 2 * new + u @ u))
        yield ProofStep(
            "f(w) ≤ f(u) + λ(t − 1)‖w − u‖²/2 − λt‖w′ − u‖²/2 + ‖g‖²/(2λt)",
            _objective(run, before, run.losses),
            _objective(run, u @ u, run.losses_of(u)) + telescoped + _squared_gradients(run) / (2 * l2 * t),
            l2 * t * (before + after + u @ u) + run.importance**2 * run.squared / (l2 * t),
            where=run.importance > 0,
        )

    def lemmas(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield ProofStep("‖g‖² ≤ G²", _squared_gradients(run), _largest_gradient(run) ** 2)

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        l2 = run.settings.number("l2")
        is_played = run.importance > 0
        w_squared = run.weights.squares[1]
        yield ProofStep("λ‖w‖ ≤ G − R", l2**2 * w_squared, _largest_decay(run) ** 2)

        harmonic = np.cumsum(is_played / _clock(run))
        yield ProofStep("Σ1/t ≤ 1 + ln T", harmonic, np.minimum(np.cumsum(is_played), 1.0) + np.log(_clock(run)))

        gradients = np.cumsum(is_played * _squared_gradients(run) / _clock(run))
        yield ProofStep("Σ‖g‖²/t ≤ G²·Σ1/t", gradients, _largest_gradient(run) ** 2 * harmonic)

        distance = l2 / 2 * np.cumsum(is_played) * (w_squared - 2 * run.weights.dots(u)[1] + u @ u)
        yield ProofStep(
            "Σf(w) ≤ Σf(u) − λT‖w − u‖²/2 + Σ‖g‖²/(2λt)",
            np.cumsum(_objective(run, _squared_norms(run), run.losses)),
            np.cumsum(_objective(run, u @ u, run.losses_of(u))) - distance + gradients / (2 * l2),
        )


def _radius(run: Run) -> Floats:
    return np.maximum.accumulate(run.importance * np.sqrt(run.squared))


def _largest_decay(run: Run) -> Floats | float:
    """The most that λ‖w‖ can be."""
    return np.sqrt(run.settings.number("l2")) if run.settings.flag("project") else _radius(run)


def _largest_gradient(run: Run) -> Floats:
    """G."""
    return _radius(run) + _largest_decay(run)


def _squared_gradients(run: Run) -> Floats:
    """‖g‖². At m = 1 the hinge has two slopes, and the weights show which one was taken."""
    l2 = run.settings.number("l2")
    before, after = run.weights.squares
    did_more_than_decay = np.abs(after - (1 - 1 / _clock(run)) ** 2 * before) > run.tolerance * before
    pulls = run.importance * ((run.margins < 1) | ((run.margins == 1) & did_more_than_decay))
    return l2**2 * before - 2 * l2 * pulls * run.margins + pulls**2 * run.squared


def _clock(run: Run) -> Floats:
    """t, which a round of weight 0 does not advance."""
    return np.maximum(np.cumsum(run.importance > 0), 1.0)


def _objective(run: Run, w_squared: Floats | float, hinge: Floats) -> Floats:
    """f of each round, in which the importance multiplies the hinge loss."""
    return (run.importance > 0) * run.settings.number("l2") * w_squared / 2 + run.importance * hinge


def _squared_norms(run: Run) -> Floats:
    """‖w‖² before each round: as it was recorded, and past the audit, as the rule and the margins give it."""
    if run.path and run.path.n_rounds == run.n_rounds:
        return run.path.squares[0]
    l2 = run.settings.number("l2")
    limit = 1 / l2 if run.settings.flag("project") else math.inf
    norms = run.path.squares[0].tolist() if run.path else [0.0]
    clock = _clock(run)
    keeps = np.where(run.importance > 0, 1 - 1 / clock, 1.0)
    gains = run.importance * (run.margins < 1) / (l2 * clock)
    rises = 2 * keeps * gains * run.margins + gains**2 * run.squared
    unrecorded = slice(len(norms) - 1, -1)
    for keep, rise in zip(keeps[unrecorded].tolist(), rises[unrecorded].tolist(), strict=True):
        norms.append(min(limit, max(0.0, keep**2 * norms[-1] + rise)))
    return np.array(norms)
