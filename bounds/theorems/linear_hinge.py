"""The general algorithm's linear hinge loss, relative to that of any comparator. It sums Lemma 2.

The zero vector has no such loss, so against it the bound would compare nothing. The comparator is instead the
best of the weights at multiples of the final θ and, for the Perceptron, a vector that is fitted to the whole stream.
"""

from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators
from bounds.geometry.losses import linear_hinge
from bounds.geometry.rows import Floats
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import Case, ProofStep, Sides
from bounds.theorems._links import GeneralTheorem, Replay


class LinearHinge(GeneralTheorem):
    name = "linear-hinge"
    rank = 2.1
    source = "Gentile and Warmuth 1998, from Lemma 2"
    inequality = r"\sum_t HL(w_t) \le \sum_t HL(u) + \left(d(u, w_1) + \sum_t d(w_t, w_{t+1})\right) / \eta"
    observed = "linear hinge loss"

    def comparator(self, run: Run) -> Floats:
        replay = Replay.of(run)
        candidates = _for_perceptron(replay) if replay.is_euclidean else replay.candidates(least_multiple=1.0)
        candidates = [u for u in candidates if replay.potential.shown(u).any()]
        if not candidates:
            raise NotApplicable("the only comparator found is zero, which has no linear hinge loss to compare with")
        return min(candidates, key=lambda u: np.nan_to_num(_comparators_part(replay, u)[-1], nan=np.inf))

    def sides(self, run: Run, u: Floats) -> Sides:
        replay = Replay.of(run)
        divergence, size = replay.total_divergence()
        bound = _comparators_part(replay, u) + divergence / replay.rate
        return Sides(run.total(linear_hinge(run.margins)), bound, 1e-4 * size / replay.rate)

    def audit_scores(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """A learner that always scores 0 has no linear hinge loss either, so the scores must be shown to fit θ.

        The two sides are equal, except under a kernel whose features hold only a part of θ.
        """
        replay = Replay.of(run)
        divergence, size = replay.total_divergence()
        terms = replay.steps * (run.margins + run.threshold * run.labels)
        ends = replay.potential.value(np.array([replay.origin, replay.theta]))
        size = size + divergence + np.cumsum(np.abs(terms) + replay.steps * abs(run.threshold)) + np.abs(ends).sum()
        if not replay.is_euclidean:
            size = size * (1 + np.abs(replay.theta).max())
        yield ProofStep(
            "the link's potential rises by at most the sum of η·w·z + d(w, w′) over the mistakes",
            ends[1] - ends[0],
            np.cumsum(terms) + divergence,
            size,
            where=np.arange(run.n_rounds) == run.n_rounds - 1,
        )

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        yield from super().invariants(run, u)
        margins = Replay.of(run).margins_of(u)
        excess = run.total(linear_hinge(run.margins)) - run.total(linear_hinge(margins))
        yield ProofStep(
            "ΣHL(w) − ΣHL(u) ≤ Σ(u·z − m), over the mistakes", excess, run.total(run.mistakes * (margins - run.margins))
        )

    def tight(self) -> Case:
        return Case(ol.Perceptron(fit_intercept=False), [[0.0, 1.0]] + [[1.0, 0.0]] * 400, [1] + [1, -1] * 200)


def _for_perceptron(replay: Replay) -> list[Floats]:
    """The final weights, and a vector as long as those in the direction that has the best hinge bound."""
    fitted = comparators.for_hinge(replay.run)
    if not fitted.any():
        return [replay.theta]
    length = np.linalg.norm(replay.theta) or replay.rate * replay.run.problem.radius
    return [replay.theta, fitted * length / np.linalg.norm(fitted)]


def _comparators_part(replay: Replay, u: Floats) -> Floats:
    """Σ HL(u) + d(u, w₁)/η."""
    return replay.run.total(linear_hinge(replay.margins_of(u))) + replay.distance(u) / replay.rate
