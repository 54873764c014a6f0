"""On n separable rows, drawn at random, the Accelerated Perceptron's mean squared hinge F falls as 1/T².

The check draws as many rounds as the stream has, so give it many `epochs`. What it observes on a round is the loss on
the row drawn, whose expectation is F.
"""

import math
from collections.abc import Iterator

import numpy as np

import onlinelin as ol
from bounds import comparators, streams
from bounds.draw import Draw
from bounds.geometry.losses import hinge
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.streams import Stream
from bounds.theorem import ProofStep, Sides, Theorem

_MOST_PAIRS = 2**26  # rounds × rows², since F is found for each row that might have been drawn


class Accelerated(Theorem[Floats]):
    name = "accelerated"
    rank = 10.2
    source = "After Vaswani, Bach and Schmidt 2019"
    assumptions = "u separates the n rows, and ρ ≥ nR²‖u‖²; R is given as `radius`, or all rows have one norm"
    inequality = r"\mathbb{E}\, F(w_{T+1}) \le \frac{4 \rho^2 R^2 \lVert u \rVert^2}{(T + 1)^2}"
    observed = "last squared loss"
    settings = ("rho", "radius")
    epochs = 40
    seeds = 200

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.AcceleratedPerceptron)

    def learners(self) -> list[Model]:
        return [ol.AcceleratedPerceptron(8.0, fit_intercept=False)]

    def stream(self, draw: Draw) -> Stream:
        """So few rows, and so wide a margin, that a small ρ is enough."""
        return streams.separable(draw.choose(2, 3), draw.width, 0.65 * draw.scale, draw.scale, draw.seed())

    def rerun(self, run: Run, seed: int) -> Run:
        return run.again(np.random.default_rng(seed).integers(run.problem.n, size=run.n_rounds))

    def comparator(self, run: Run) -> Floats:
        radius_squared = _radius_squared(run)
        u = comparators.separator(run)
        needed = run.problem.n * radius_squared * (u @ u)
        if run.settings.number("rho") < needed * (1 - 1e-12):
            raise NotApplicable(f"it needs a rho of at least n·R²/γ² = {needed:.4g}")
        return u

    def sides(self, run: Run, u: Floats) -> Sides:
        rounds = np.arange(1, run.n_rounds + 1)
        return Sides(run.losses**2, 4 * run.settings.number("rho") ** 2 * _radius_squared(run) * (u @ u) / rounds**2)

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        """The mean over the next row is exact at any state, so the order of the rows does not matter here."""
        problem = run.problem
        rho = run.settings.number("rho")
        radius_squared = _radius_squared(run)
        examples = np.arange(problem.n)
        n_rounds = min(run.n_rounds, _MOST_PAIRS // problem.n**2)
        gram = problem.products(examples, examples) if n_rounds else np.zeros(0)
        gaps, sizes, potentials, expected = np.full((4, run.n_rounds), np.nan)
        v = np.zeros(problem.width)
        kappa = 0.0
        for t in range(n_rounds):
            w, after = run.weights.pair(t)
            potentials[t] = (v - u) @ (v - u) + kappa**2 * np.mean(problem.losses(w) ** 2) / radius_squared
            kappa = (1 / rho + math.sqrt(1 / rho**2 + 4 * kappa**2)) / 2
            between = w + (v - w) / (rho * kappa)
            margins = problem.Z @ between
            gains = hinge(margins) / (rho * radius_squared)
            moves = 2 * kappa * gains * (problem.Z @ (v - u)) + (kappa * gains) ** 2 * problem.squared
            losses = hinge(margins + gains[:, None] * gram) ** 2
            expected[t] = (v - u) @ (v - u) + moves.mean() + kappa**2 * losses.mean() / radius_squared
            step = (gains * (examples == run.order[t])) @ problem.Z
            v = v + kappa * step
            gaps[t] = np.linalg.norm(after - between - step)
            sizes[t] = (1 + kappa) * (np.linalg.norm(v) + np.linalg.norm(w))
        yield ProofStep("w′ = ξ − ηg", gaps, 0.0, sizes, is_identity=True)
        yield ProofStep("EΦ′ ≤ Φ, for Φ = ‖v − u‖² + κ²F(w)/R²", expected, potentials, sizes**2 + u @ u)


def _radius_squared(run: Run) -> float:
    """The R² in the learner's step. It takes the largest so far if that is more, and the step must not change."""
    given = run.settings.number("radius", 0.0) ** 2
    squared = np.maximum(run.problem.squared, given)
    if squared.min() < squared.max() * (1 - 1e-12):
        raise NotApplicable(f"it needs a constant step; give a radius of at least {run.problem.radius:.4g}")
    return float(squared.max())
