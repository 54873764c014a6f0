"""What the theorems about Gentile and Warmuth's general algorithm share."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

import onlinelin as ol
from bounds.geometry.potentials import Euclidean, Exponential, PNorm, Potential, Simplex, potential_of
from bounds.geometry.rows import Floats, Rows, dense, row_norms, scaled_to_match
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Theorem, require_weights
from bounds.theorems._passive_aggressive import total_approach
from bounds.theorems._perceptron import is_perceptron

_MAX_CELLS = 5e8  # mistakes × features, for the links that need all weights at each mistake
_BLOCK_CELLS = 2**20
_MULTIPLES = np.append(1.0, 2 ** np.arange(-4, 8, 0.25))


def link_of(learner: Model) -> tuple[ol.links.Link | None, float]:
    """The link and threshold of one of our link learners, else (None, 0)."""
    if not hasattr(learner, "general_form"):
        return None, 0.0
    link, _, threshold = learner.general_form(getattr(learner, "n_features", None) or 1)
    return link, threshold


class Moves(NamedTuple):
    """What each round did to θ."""

    divergences: Floats
    """d(w, w′)."""
    rises: Floats
    """Φ(θ′) − Φ(θ)."""
    sizes: Floats
    """The size of the terms that cancel in those."""


class Replay:
    """A run of the general algorithm, with its θ rebuilt from the data and from the rounds that were mistakes."""

    def __init__(self, run: Run, potential: Potential, rate: float) -> None:
        self.run = run
        self.potential = potential
        self.rate = rate
        self.is_euclidean = isinstance(potential, Euclidean)
        self.steps = rate * run.importance * run.mistakes
        """The multiple of z that each round adds to θ."""

    @classmethod
    def of(cls, run: Run, link: object = None, rate: float | None = None) -> "Replay":
        """With the learner's own link and rate, unless they are given. With no link, it is taken for a Perceptron."""
        link = link or run.settings.get("link", ol.links.Identity())
        potential = potential_of(link, run.problem.width, run.has_intercept)
        if potential is None:
            raise NotApplicable(f"its link must be one of onlinelin.links, not {link!r}; pass one as link=")
        if rate is None:
            rate = run.step_size if isinstance(potential, Euclidean) else run.settings.number("rate")
        kind = PerceptronReplay if isinstance(potential, Euclidean) else Replay
        return run.remember((potential, rate), lambda: kind(run, potential, rate))

    @cached_property
    def Z(self) -> Rows:
        return self.potential.lifted(self.run.problem.Z)

    @cached_property
    def origin(self) -> Floats:
        return np.zeros(self.Z.shape[1])

    @property
    def first_weights(self) -> Floats:
        """w₁, as a learner shows it."""
        return self.potential.shown(self.potential.weights(self.origin))

    @cached_property
    def theta(self) -> Floats:
        """At the end of the stream."""
        return np.bincount(self.run.order, self.steps, self.run.problem.n) @ self.Z

    @cached_property
    def reach(self) -> Floats:
        """ηX for each round, where X is the largest ‖x‖∞ so far, and η counts the round's importance."""
        largest = np.maximum.accumulate(row_norms(self.Z, math.inf)[self.run.order])
        return self.rate * self.run.importance * largest

    def worst_price(self, prices: Floats) -> Floats:
        """The largest price of a mistake so far, for each unit of importance."""
        return np.maximum.accumulate(np.where(self.reach > 0, prices / self.run.importance, 0.0))

    def candidates(self, least_multiple: float = 0.0) -> list[Floats]:
        """The weights at the final θ and then at multiples of it, among which each bound's best comparator lies."""
        weights = self.potential.weights(np.outer(_MULTIPLES[least_multiple <= _MULTIPLES], self.theta))
        return [u for u in weights if np.isfinite(u).all()] or [self.potential.weights(self.origin)]

    def margins_of(self, u: Floats) -> Floats:
        """y·(u·x − threshold), for each round."""
        return (self.Z @ u)[self.run.order] - self.run.threshold * self.run.labels

    def distance(self, u: Floats) -> float:
        """d(u, w₁)."""
        return float(self.potential.conjugate(u) + self.potential.value(self.origin))

    def thetas(self) -> Iterator[Floats]:
        """θ before the first mistake and after each, in blocks that overlap by a row."""
        rounds = np.flatnonzero(self.run.mistakes)
        if len(rounds) * len(self.origin) > _MAX_CELLS:
            raise NotApplicable(f"it needs all weights at each mistake, and there are over {_MAX_CELLS:,.0f} of those")
        theta = self.origin
        size = max(1, _BLOCK_CELLS // len(self.origin))
        for start in range(0, len(rounds), size):
            part = rounds[start : start + size]
            steps = self.steps[part, None] * dense(self.Z[self.run.order[part]])
            block = np.cumsum(np.vstack([theta, steps]), axis=0)
            theta = block[-1]
            yield block

    @cached_property
    def moves(self) -> Moves:
        blocks = [np.zeros((3, 0))]
        for thetas in self.thetas():
            values = self.potential.value(thetas)
            terms = self.potential.weights(thetas[:-1]) * np.diff(thetas, axis=0)
            rises = np.diff(values)
            sizes = np.abs(values[1:]) + np.abs(values[:-1]) + np.abs(terms).sum(axis=1)
            blocks.append(np.array([rises - terms.sum(axis=1), rises, sizes]))
        moves = np.zeros((3, self.run.n_rounds))
        moves[:, self.run.mistakes] = np.hstack(blocks)
        return Moves(*moves)

    @property
    def divergences(self) -> Floats:
        """d(w, w′), for each round."""
        return self.moves.divergences

    def total_divergence(self) -> tuple[Floats, Floats | float]:
        """Σ d(w, w′) of each prefix, and the size of the terms that cancel in it."""
        return np.cumsum(self.moves.divergences), np.cumsum(self.moves.sizes)

    def progress(self, u: Floats) -> tuple[Floats, Floats]:
        """d(u, w) − d(u, w′) for each round, and the size of the terms that cancel in it."""
        gains = self.steps * (self.Z @ u)[self.run.order]
        sizes = self.steps * (abs(self.Z) @ np.abs(u))[self.run.order]
        return gains - self.moves.rises, sizes + self.moves.sizes

    def weights_follow_link(self, *, any_scale: bool = False) -> ProofStep:
        """The step that ties the learner to this θ. `any_scale` is for a bound that needs only the scores' signs."""
        path = self.run.weights
        thetas = np.vstack([self.origin, *(block[1:] for block in self.thetas())])
        due = self.potential.weights(thetas)
        mistakes_so_far = np.cumsum(self.run.mistakes)

        is_news = self.run.mistakes | path.moved  # on other rounds both are as they were
        found = path.states[path.at[1:][is_news]]
        wanted = self.potential.shown(due)[mistakes_so_far[is_news]]
        if any_scale:
            found = scaled_to_match(found, wanted)
        gaps = np.zeros(self.run.n_rounds)
        gaps[is_news] = np.abs(found - wanted).max(axis=1, initial=0.0)

        largest = np.abs(due).max(axis=1)
        if isinstance(self.potential, Exponential | Simplex):  # an error in θ is a relative error in w
            sizes = largest * (1 + np.maximum.accumulate(np.abs(thetas).max(axis=1)))
        else:
            sizes = np.maximum.accumulate(largest) * (self.potential.p if isinstance(self.potential, PNorm) else 1)
        sizes = sizes + abs(self.run.threshold) * path.resolution / self.run.tolerance + 1e-200
        name = "max|w − f⁻¹(θ)| = 0, once w is scaled to match" if any_scale else "max|w − f⁻¹(θ)| = 0"
        return ProofStep(name, gaps, 0.0, sizes[mistakes_so_far], is_identity=True)


class PerceptronReplay(Replay):
    """With the identity as its link, θ is w and d(u, w) = ‖u − w‖²/2. So inner products say all, as a proof needs."""

    def distance(self, u: Floats) -> float:
        return cast(float, u @ u / 2)

    @property
    def divergences(self) -> Floats:
        return self.steps**2 * self.run.squared / 2

    def total_divergence(self) -> tuple[Floats, Floats | float]:
        return np.cumsum(self.divergences), 0.0

    def progress(self, u: Floats) -> tuple[Floats, Floats]:
        delta, size = self.run.weights.approach(u)
        return delta / 2, size


class GeneralTheorem(Theorem[Floats]):
    assumptions = "any stream, link and threshold r; θ starts at 0"
    covers_importance = True
    may_overflow = True
    holds_for_every_u = True

    def is_about(self, learner: Model) -> bool:
        return is_perceptron(learner) or link_of(learner)[0] is not None

    def learners(self) -> list[Model]:
        return [
            ol.Perceptron(),
            ol.KernelPerceptron(),
            ol.LinearThreshold(rate=0.3, threshold=0.5),
            ol.Winnow(),
            ol.NormalizedWinnow(),
            ol.BalancedWinnow(),
            ol.PNormPerceptron(),
        ]

    def require_start(self, run: Run) -> None:
        start = Replay.of(run).first_weights
        require_weights(run, start, "θ = 0, under the link given as link=", threshold=run.threshold)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        replay = Replay.of(run)
        progress, sizes = replay.progress(u)
        if not replay.is_euclidean:
            sizes = sizes * (1 + np.abs(replay.theta).max())
        if isinstance(u, np.ndarray):  # on symbols, Lemma 2 is shown for every u, which says as much
            yield replay.weights_follow_link()
        yield ProofStep(
            "Lemma 2, (d(u, w) − d(u, w′) + d(w, w′))/η = δ·(â − u·x)",
            (progress + replay.divergences) / replay.rate,
            run.importance * run.mistakes * (replay.margins_of(u) - run.margins),
            sizes / replay.rate + run.importance * abs(run.threshold),
            is_identity=True,
        )

    def invariants(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """For the Perceptron, the sum of Lemma 2. The other links need exponentials."""
        replay = Replay.of(run)
        yield ProofStep(
            "η·Σ(u·z − m) = d(u, w₁) − d(u, w) + Σd(w, w′), over the mistakes",
            replay.rate * run.total(run.mistakes * (replay.margins_of(u) - run.margins)),
            total_approach(run, u) / 2 + replay.total_divergence()[0],
            is_identity=True,
        )
