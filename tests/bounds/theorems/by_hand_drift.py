"""More of `by_hand`: the theorems about drift, budgets, and the last of the Perceptrons."""

from math import log, sqrt

import numpy as np

import onlinelin as ol
from bounds.comparators import Moving
from tests.bounds import outside
from tests.bounds.theorems.by_hand import FOUR, PERCEPTRON, TWO, H, Pin, U, plain

LINEAR = ol.kernels.Linear()


def with_margins(*margins):
    """A kernel's features are turned by some angle, so its comparator is known by its margins."""
    return lambda run: np.linalg.lstsq(run.problem.Z, margins, rcond=None)[0]


def projecting(**claims):
    """What the Projectron does once it has stored the first axis, with rows that are near that."""
    return outside.variant(
        outside.Perceptron, "Projects", update=lambda self, x, y, m: self.move(x * [1, 0], y), **claims
    )


# On FOUR its losses are 0, 0.25, 0.5, 0. P = 1.25, Γ² = 0.8125, and the last ‖u‖² is 0.25.
SHIFTS = Moving([U, [0, 0.5]], [0, 0, 0, 1])

# ρ = 2 and R = 2. After one round κ = 1/2, w = 1/4 and v = 1/8.
KAPPA = (0.5 + sqrt(1.25)) / 2
SHORTFALL = 1 - 2 * (0.25 - 0.125 / (2 * KAPPA))

# On TWO with B = 1, K is divided by 4. The removal has σ = 1 and μ = 0.4, so A = 0.2, and Ψ = C = 15/16.
PHI = 15 / 16 / (1 + sqrt(1 + 0.2 * 15 / 16))
FORGETTING = {2: [(0, 0), (-1.6 + log(PHI) / 8 + PHI - 15 / 16, (1 - (4 * PHI**2 + 2.4 * PHI + 1)) / 4)]}

PINS = {
    # λ = 1: w = (2, 0), (2, 0), (1, −1), and then c = 2/3 gives (5/3, 7/3).
    "tracking": [
        Pin(
            plain(ol.ShiftingPerceptron, 1), FOUR, SHIFTS, 3, H(0.75 + 2, 10 * (1.25 + 3 * sqrt(0.8125)) ** 2 / 3) - 2,
            {4: [(-1 / 3 + 1.5, 7 / 6), (74 / 9, 8 / 9 + 10), (74 / 9, 10 * 5 / 3)]},
        ),
        Pin(PERCEPTRON, FOUR, SHIFTS, 3, H(0.75, 10 * (1.25 + sqrt(0.8125)) ** 2), {}),
    ],
    # η = 1/4: the losses are 1, 0.5, 1, 1, and Σ‖g‖² = 16. w goes from (0.75, −0.25) to (1, 0.5), scaled to 1.1.
    "tracking-regret": [
        Pin(
            plain(ol.SGD, "hinge", 0.25, radius=1.1), FOUR, SHIFTS, 3.5, 0.75 + (0.25 + 2.2 * 1.25) / 0.5 + 16 / 8,
            {4: [(0.5 - 10 / 16, 1.125 - (1.21 - 0.55 / sqrt(1.25) + 0.25)), (1.21, 1.21)]},
        )
    ],
    # η = 1/8: the last round takes w from (0.25, −0.125) to (0.375, 0.25).
    "projected-perceptron": [
        Pin(
            plain(ol.SGD, "perceptron", 1 / 8, radius=1.1), FOUR, SHIFTS, 3,
            (0.75 + (0.25 + 2.2 * 1.25) * 4) / (1 - 10 / 16), {4: [(1.5 / 4 - 10 / 64, 0.25), (0.203125, 1.21)]},
        )
    ],
    # u = (0.25, 0), so a² = 0.25 and L = 2.8. From (0.8, 1.6), w goes to (−1.2, 0.6) or to (2, −1). 2R²u = (2, 0).
    "random-budget": [
        Pin(
            plain(ol.KernelPerceptron, LINEAR, budget=2), ([*TWO[0], [0, 1]], [1, -1, -1]), with_margins(0.5, -0.3, 0),
            3, 2 * (2.8 + 0.25) / (1 - 0.125), {3: [(0, 0), (8 * (1 - 0.125 - 2), 4 - (10.6 + 1) / 2)]},
        )
    ],
    # u = (0.25, 0), so a² = 0.25 and L = 1.8. w goes from (2, 0) to φ·(−1.2, 1.6).
    "forgetron": [
        Pin(
            plain(ol.Forgetron, LINEAR, 1), TWO, with_margins(0.5, -0.3), 2, 0.25 * (1 - log(PHI) / 2) + 3.6 + 15 / 16,
            FORGETTING,
        )
    ],
    "forgetron-short": [Pin(plain(ol.Forgetron, LINEAR, 1), TWO, with_margins(0.5, -0.3), 2, 0.5 + 7.2, FORGETTING)],
    "projectron": [
        # w = (2, 0), (1, 0). κ = 7/8, L = 0.5 + 1.25, and λ = 8√2.
        Pin(
            projecting(tolerance=0.5), ([[2, 0], [-1, 0.25]], [1, 1]), [0.25, 0], 2, H(2, 0.25 / 0.875**2),
            {2: [(16 * sqrt(2) * (0.875 - 1.25) - 1.0625, (2 - sqrt(8)) ** 2 - (1 - sqrt(8)) ** 2)]},
        ),
        # R counts as 1. κ = 1/2, L = 1 and λ = 1. The second round has the margin 1/4.
        Pin(projecting(tolerance=0.5, aggressive=True), ([[0.5, 0]] * 2, [1, 1]), [1, 0], 1, H(2, 4), {2: [(-1, 0)]}),
    ],
    "accelerated": [
        Pin(
            plain(ol.AcceleratedPerceptron, 2), ([[2], [2]], [1, 1]), [1], 0.25, 4 * 2**2 * 4 / 2**2,
            {2: [(0, 0), ((0.875 - KAPPA * SHORTFALL / 4) ** 2 + (KAPPA * SHORTFALL / 4) ** 2, 0.875**2 + 1 / 64)]},
        )
    ],
    # w = (2, 0). The second agent moves to (0.5, 1), and is taken back to (0, 1), so w = (2, −1).
    "strategic": [
        Pin(
            ol.StrategicPerceptron(0.5), ([[-2, 0], [0.2, 1]], [-1, -1]), [1, -2], 2, 4 * 5,
            {2: [(2 + 1.8, 4), (5, 4 + 1.04)]},
        )
    ],
    # The first and last rows cause updates. Only the last is wrong when left out.
    "leave-one-out": [
        Pin(PERCEPTRON, ([[1, 0], [2, 0], [0, 1]], [1] * 3), [1, 1], 1, 2, {3: [(1, 1), (2, 4 * 2)]}),
        Pin(PERCEPTRON, ([[1, 0], [2, 0], [0, 1]], [1] * 3), [0.5, 0.25], 1, 4 * 0.3125, {}),
    ],
}  # fmt: skip
