"""More of `by_hand`: the theorems about experts, committees, sparse models and regression."""

from math import e, exp, log, sqrt

import onlinelin as ol
from tests.bounds.theorems.by_hand import ENTROPY, Pin, plain


def sigmoid(score):
    return 1 / (1 + exp(-score))


# With η = 1/2 and α = 1/5, the first expert's weight after the losses (0, 2). Then the mix loss of (1, 0).
FIRST = 0.8 * sigmoid(1) + 0.1
MIX = -2 * log(FIRST * exp(-0.5) + 1 - FIRST)
SWAP = ([[0, 2], [1, 0]], [0, 0])

# On the second round the members have the log-odds 1 and 2, their stack has 1.5, and each has a third of the mixture.
MIXTURE = (sigmoid(1) + sigmoid(2) + sigmoid(1.5)) / 3
# On the second round the members say 2 and 0.5, so c = ±0.75 and e = s = 2.75.
BLENDED = 1 / (1 + 0.3 * 1.125 / 2.75**2)

# α = 1/2, β = 1, λ₁ = 1/4, λ₂ = 1. The first round has g = −1, σ = 2 and s = 5, and leaves w = 0.15.
G = -2 * sigmoid(-0.3)
SIGMA = 2 * (sqrt(1 + G**2) - 1)
# η = 1/4. The first round has g = −2, and leaves w = 1/4. The second has g = −1, and s = 4√5.
RISE = 4 * (sqrt(5) - 2)

PINS = {
    # C = ε = 1/2: ℓ = 1.5, 3.25, and w = 0.75, 0.25. u's losses are 0.5 and 3.
    "pa1-regression": [
        Pin(
            plain(ol.PassiveAggressiveRegressor, "PA-I", 0.5, 0.5), ([[2], [1]], [2, -3]), [0.5], 2.25 / 4 + 3, 3.75,
            {1: [(0.5625 - 0.5, 0.25 - 0.0625)], 2: [(3 - 3, 0)]},
        ),
        # A weight of 1/2 makes C = 1/4, so h = 1.5 − 0.5 and w = 0.5.
        Pin(
            plain(ol.PassiveAggressiveRegressor, "PA-I", 0.5, 0.5), ([[2]], [2]), [0.5], 0.5 * 1, 0.5 * 0.5 + 0.25,
            {1: [(0.5 * (1 - 0.5), 0.25)]}, [0.5],
        ),
    ],
    # The weights go to (1, ½, ½), and then (½, ½, ¼).
    "weighted-majority": [
        Pin(
            ol.WeightedMajority(), ([[1, -1, -1], [-1, 1, 0]], [1, 1]), [1, 0, 0], 2, (log(3) + log(2)) / log(4 / 3),
            {2: [(log(1.25 / 2), log(0.75))]},
        )
    ],
    "hedge": [
        # B = 2. The sequence that switches has no loss, and the one that stays has 1.
        Pin(
            ol.Hedge(0.5, 0.2), SWAP, [0, 1], 1 + FIRST, 2 * (log(2) + log(10)) + 0.5 * 4 * 2 / 8,
            {2: [(FIRST, FIRST), (FIRST, MIX + 0.5 * 4 / 8)]},
        ),
        Pin(ol.Hedge(0.5, 0.2), SWAP, [0, 0], 1 + FIRST, 1 + 2 * (log(2) - log(0.8)) + 0.5 * 4 * 2 / 8, {}),
        # At η = 8, the other form is the less.
        Pin(
            ol.Hedge(8), ([[0, 1]] * 2, [0, 0]), [0, 0], 0.5 + sigmoid(-8), log(2) / (1 - exp(-8)),
            {1: [(0.5, 0.5), (0.5, -log((1 + exp(-8)) / 2) / (1 - exp(-8)))]},
        ),
    ],
    "exponentiated-gradient": [
        # η = 1/4 and S = 2. The errors are −2, and −1.2 for u. θ goes to (1, 0).
        Pin(
            plain(ol.ExponentiatedGradient, 0.25), ([[2, 0]], [3]), [0.9, 0.1], 4, 1.44 / 0.75 + 8 * ENTROPY,
            {1: [(1, 1), (4 - 1.44 / 0.75, 8 * (0.9 - log((e + 1) / 2)))]},
        ),
        # The row is (2, −2), so S = 4, and u's error is 0.6.
        Pin(plain(ol.ExponentiatedGradient, 1 / 8, 2), ([[1]], [1]), [0.9, 0.1], 1, 0.36 / 0.5 + 16 * ENTROPY, {}),
    ],
    "committee": [
        Pin(
            ol.Committee([plain(ol.FTRL, 1, 0), plain(ol.FTRL, 2, 0)]), ([[1], [1]], [1, 1]), [0, 1],
            log(2) - log(MIXTURE), log(2) - log(sigmoid(2)) + log(6), {2: [((sigmoid(1) + sigmoid(2)) / 3, MIXTURE)]},
        )
    ],
    "regression-committee": [
        Pin(
            ol.Committee([plain(ol.PassiveAggressiveRegressor, "PA-I", C, 0) for C in (9, 0.5)]), ([[1], [1]], [2, 4]),
            [1, 0], BLENDED, (2 / 2.75) ** 2 + 0.5 / 0.3, {2: [(BLENDED, BLENDED)]},
        )
    ],
    "ftrl": [
        Pin(
            plain(ol.FTRL, 0.5, 1, 0.25, 1), ([[2], [2]], [1, 1]), [0.4], log(2) - log(sigmoid(0.3)),
            -2 * log(sigmoid(0.8)) + 0.1 + 3 * 0.08 + (2 * 0.16 + 1 / 5 + SIGMA * 0.0625 + G**2 / (5 + SIGMA)) / 2,
            {
                2: [
                    (0.3, 0.3),
                    (
                        0.15 * G - G**2 / (2 * (5 + SIGMA)),
                        SIGMA * 0.0225 / 2 - (0.75 - G + 0.15 * SIGMA) ** 2 / (2 * (5 + SIGMA)) + 0.5625 / 10,
                    ),
                ]
            },
        )
    ],
    "adagrad": [
        Pin(
            plain(ol.SGD, "hinge", 0.25, "adagrad"), ([[2], [1]], [1, 1]), [0.4], 1.75,
            0.2 + 0.6 + (8 * 0.16 + 4 / 8 + RISE * 0.0225 + 1 / (4 * sqrt(5))) / 2,
            {2: [(0.25, 0.25), (-0.25 - 1 / (8 * sqrt(5)), RISE / 32 - (3 + RISE / 4) ** 2 / (8 * sqrt(5)) + 4 / 16)]},
        )
    ],
    "least-squares": [
        # λ = 2: v = 2 and w = 1, and then v = 1/6.
        Pin(
            plain(ol.KalmanRegressor, variance=0.5), ([[2], [1]], [3, 0]), [0.5], 9 + 1, 3 * (4 + 0.25 + 0.5),
            {2: [(6 / 7, 6 / 7)]},
        ),
        # The first round sets the intercept to 5, and its variance to 100/101. u's errors are 1 and 0.
        Pin(ol.KalmanRegressor(variance=0.5), ([[0], [2]], [5, 8]), [1, 6], 9, (3 + 100 / 101) * (1 + 2 + 0.01), {}),
    ],
}  # fmt: skip
