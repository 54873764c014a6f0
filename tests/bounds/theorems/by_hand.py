"""Each theorem's two sides, and those of each step of its proof, worked out on paper for a few rounds.

No learner here has an intercept. z = y·x, and m = w·z is the margin before an update.
"""

from math import cosh, exp, log, sqrt
from typing import NamedTuple

import bounds
import onlinelin as ol
from tests.bounds import outside


class Pin(NamedTuple):
    learner: object
    stream: tuple
    u: list
    observed: float
    bound: float
    steps: dict
    """For a round, counted from 1, the left and right of each step of the audit."""
    weight: list | None = None
    precision: float = 1e-9


def plain(kind, *args, **options):
    return kind(*args, **options, fit_intercept=False)


def pegasos(self, x, y, margin):
    self.weights = (1 - 1 / self.rounds) * self.weights + y * x / (self.l2 * self.rounds)


def H(loss, a_squared):
    """The root of U = L + a·√U, as a quadratic in √U."""
    return ((sqrt(a_squared) + sqrt(a_squared + 4 * loss)) / 2) ** 2


# z = (2, 0), (1, 0), (0, −1), (1, 3), so ‖x‖² = 4, 1, 1, 10 and R² = 10.
FOUR = ([[2, 0], [1, 0], [0, 1], [1, 3]], [1, 1, -1, 1])
# On those its margins are 8, 4, 1, 1, and ‖u‖² = 17.
SEPARATOR = [4, -1]
# On those its margins are 1.5, 0.75, 0.5, −0.75, and its losses 0, 0.25, 0.5, 1.75.
# So L = 2.5 and D² = 3.375, and ‖u‖² = 0.8125.
U = [0.75, -0.5]
# z = (2, 0), (−1.2, 1.6), so both have ‖x‖² = 4. U's margins are 1.5, −1.7, and its losses 0, 2.7.
TWO = ([[2, 0], [1.2, -1.6]], [1, -1])

# On FOUR, the Perceptron has m = 0, 2, 0, −1, and goes to w = (2, 0), (2, 0), (2, −1), (3, 2).
# Over its 3 mistakes, S² = 15, and U has L_I = 2.25 and D_I² = 3.3125.
PERCEPTRON = plain(ol.Perceptron)
PERCEPTRON_STEPS = {4: [(2 - 0.75, 2.25 - 1), (13, 5 + 10)]}
REACH = sqrt(0.8125 * 15)

# With weights 0.5, 1, 2, 3 it goes to (1, 0), (1, 0), (1, −2), (4, 7), and M = 0.5 + 2 + 3. R² = 3·10.
WEIGHTS = [0.5, 1, 2, 3]
WEIGHTED_STEPS = {4: [(1.75 - 3 * 0.75, 3 - 3.5), (65, 5 + 9 * 10)]}

# At η = 0.5 its margins are 0, 1, 0, −0.5. d(U, w₁) = 0.8125/2, and Σd(w, w′) = η²S²/2 = 1.875.
HALF_STEP = plain(ol.LinearThreshold, rate=0.5)
LEMMA_2 = {4: [(0, 0), (-0.75 + 0.5, -0.75 + 0.5)]}

# z = (2, −2), (−0.5, 1). At η = 0.25, θ = (0.5, −0.5), (0.375, −0.25). Both rounds are mistakes, and ηX = 0.5.
# u = (0.9, 0.1) has the margins 1.6 and −0.35.
SIGNED = ([[2, -2], [-0.5, 1]], [1, 1])
ENTROPY = log(2) + 0.9 * log(0.9) + 0.1 * log(0.1)
PRICE = log(cosh(0.5))
SECOND_MARGIN = (-0.5 * exp(0.5) + exp(-0.5)) / (2 * cosh(0.5))

# ẑ = (1, 0), (0, −1). Both score 0, so both are updates. With p = 3, q = 1.5.
AXES = ([[2, 0], [0, 1]], [1, -1])
RHO_SQUARED = (3 - 1) * (2**1.5 + 0.5**1.5) ** (4 / 3) / 0.5**2

PINS = {
    "novikoff": [Pin(PERCEPTRON, FOUR, SEPARATOR, 3, 10 * 17, {4: [(9 + 1, 10), (13, 5 + 10)]})],
    "hinge": [
        Pin(PERCEPTRON, FOUR, U, 3, H(2.5, 10 * 0.8125), PERCEPTRON_STEPS),
        Pin(PERCEPTRON, FOUR, U, 5.5, H(0.25 + 2 * 0.5 + 3 * 1.75, 30 * 0.8125), WEIGHTED_STEPS, WEIGHTS),
        # With classes, z has x in one block and −x in another, so R² = 2·4. u's margin is 2·(0.5 − 0.25).
        Pin(ol.Multiclass(PERCEPTRON, classes="ab"), ([[2]], ["a"]), [0.5, 0.25], 1, H(0.5, 8 * 0.3125), {}),
    ],
    "freund-schapire": [Pin(PERCEPTRON, FOUR, U, 3, (sqrt(10 * 0.8125) + sqrt(3.375)) ** 2, PERCEPTRON_STEPS)],
    "mohri-l1": [
        Pin(PERCEPTRON, FOUR, U, 3, 2.25 + REACH, PERCEPTRON_STEPS),
        # S² = 0.5²·4 + 2²·1 + 3²·10.
        Pin(PERCEPTRON, FOUR, U, 5.5, 2 * 0.5 + 3 * 1.75 + sqrt(0.8125 * 95), WEIGHTED_STEPS, WEIGHTS),
    ],
    "mohri-l2": [Pin(PERCEPTRON, FOUR, U, 3, (sqrt(3.3125) / 2 + sqrt(3.3125 / 4 + REACH)) ** 2, PERCEPTRON_STEPS)],
    "mohri-logistic": [
        Pin(
            PERCEPTRON, FOUR, U, 3,
            (log(1 + exp(-1.5)) + log(1 + exp(-0.5)) + log(1 + exp(0.75)) + REACH) / log(2),
            PERCEPTRON_STEPS,
        )
    ],
    # It wants m > 0.15‖w‖, so it updates as the Perceptron does. εγ = 0.05, and N = 10/0.05.
    "normalised-margin": [
        Pin(
            plain(ol.MarginPerceptron, 0.2, 0.25), FOUR, SEPARATOR, 3, 2 * 10 / 0.05**2,
            {4: [(9 + 1, 10), (200, 200 + 0.875 * 0.2)]},
        ),
        # m = 0, 0.29, 0.41, where it wants 0, 0.15·2 and 0.15·√(4 + 0.58 + 1.021025) = 0.355.
        Pin(plain(ol.MarginPerceptron, 0.2, 0.25), ([[2, 0], [0.145, 1], [0, 0.41]], [1] * 3), [1, 3], 2, 3200, {}),
    ],
    # β = 1.5 and η = 0.5: m = 0, 1, 0, 0, and w = (1, 0), (1.5, 0), (1.5, −0.5), (2, 1). 2β/η = 6.
    "fixed-margin": [
        Pin(
            outside.variant(outside.Perceptron, "Wide", step=0.5, margin=1.5, fires=lambda self, m: m <= 1.5),
            FOUR, U, 4, H(2.5, (10 + 6) * 0.8125),
            {4: [(1.375 - 0.5 * 0.75, 1.5 - 0.5), (5, 2.5 + 0.25 * 10 + 2 * 0.5 * 1.5)]},
        )
    ],
    # On the path 0-1-2 with b = 0.5, 18·K has the rows (19, 7, 1), (7, 13, 7) and (1, 7, 19). The mistakes are at
    # vertices 1 and 0, and f goes to −K₁ and K₀ − K₁. u has Φ = 1 and ū = 1/3, so ‖u‖² = 4 + 2/9; and k = 1.
    "graph-cut": [
        Pin(
            plain(ol.KernelPerceptron, ol.kernels.Graph([(0, 1), (1, 2)], b=0.5)),
            ([[1], [2], [0]], [-1, -1, 1]), [1, 1, -1], 2, H(2, 38 / 9 * 19 / 18),
            {3: [(-1 + 1, 0), ((19 + 13 - 14) / 18, (13 + 19) / 18), (38 / 9, 38 / 9)]},
        )
    ],
    # α = 3, ϑ = 1.5, n = 4 and k = 2. A promotion to (3, 1, 1, 1), and a demotion to (3, 1, 1/3, 1/3).
    "littlestone": [
        Pin(
            ol.Winnow(3, threshold=1.5), ([[1, 0, 0, 0], [0, 0, 1, 1]], [1, -1]), [1, 1, 0, 0], 2,
            4 * 2 * (1 + log(1.5) / log(3)) + 3 * 4 / (2 * 1.5),
            {
                1: [(0, 1), (0 + 1, 1), (3, 4.5), (6, 4 + 2 * 1.5)],
                2: [(0, 1 / 3), (1, 1), (3, 4.5), (14 / 3, 6 - 2 / 3 * 1.5)],
            },
        )
    ],
    "p-norm": [
        # p = 3: θ = (2, 0), (2, −1), (3, 4), since w ∝ (4, −1) errs on (1, 5). U's losses are 0, 0.5, 2.75.
        Pin(
            plain(ol.PNormPerceptron, 3), ([[2, 0], [0, 1], [1, 5]], [1, -1, 1]), U, 3,
            H(3.25, 2 * 126 ** (2 / 3) * (0.75**1.5 + 0.5**1.5) ** (4 / 3)),
            {3: [(0, 0), (91 ** (2 / 3) - 9 ** (2 / 3), 2 * 126 ** (2 / 3))]},
        ),
        # A weight of 3 makes θ = 6, R² = 3·4 and L = 3·0.5.
        Pin(
            plain(ol.PNormPerceptron, 3), ([[2]], [1]), [0.25], 3, H(1.5, 2 * 12 / 16), {1: [(0, 0), (36, 2 * 9 * 4)]},
            [3],
        ),
        # Fifty losses of 0.1 have D² = 0.5, and a² = 2·0.81. That gives 3.9, where H(5, a) is 8.8.
        Pin(plain(ol.PNormPerceptron, 3), ([[1]] * 50, [1] * 50), [0.9], 1, (sqrt(1.62) + sqrt(0.5)) ** 2, {}),
    ],
    "linear-hinge": [Pin(HALF_STEP, FOUR, U, 0.5, 0.75 + (0.40625 + 1.875) / 0.5, LEMMA_2)],
    "relative-margin": [Pin(HALF_STEP, FOUR, U, 1.5 + 0.5 + (-0.75 + 0.5), (0.40625 + 1.875) / 0.5, LEMMA_2)],
    "average-margin": [
        Pin(HALF_STEP, FOUR, U, 3, 10 * 0.8125 / ((1.5 + 0.5 - 0.75) / 3) ** 2, LEMMA_2),
        Pin(
            plain(ol.NormalizedWinnow, 0.25), SIGNED, [0.9, 0.1], 2, ENTROPY / (0.25 * (1.6 - 0.35) / 2 - PRICE),
            {2: [(0, 0), (-0.35 - SECOND_MARGIN, -0.35 - SECOND_MARGIN)]},
        ),
        # η = ln 2, r = 3 and X = 0.5. The learner's margins are −2.5 twice, and u's are 5 and −1, so γ̂ = 2.
        Pin(
            ol.Winnow(2, threshold=3), ([[0.5, 0], [0, 0.5]], [1, 1]), [16, 4], 2,
            (16 * log(16) - 16 + 1 + 4 * log(4) - 4 + 1) / (2 * log(2) - 3 * (sqrt(2) - 1 - log(2) / 2) / 0.5),
            {2: [(0, 0), (-1 + 2.5, -1 + 2.5)]},
        ),
    ],
    # The best γ is 1.6, of which the second round falls short by 1.95.
    "normalized-winnow": [
        Pin(
            plain(ol.NormalizedWinnow, 0.25), SIGNED, [0.9, 0.1], 2, (ENTROPY + 0.25 * 1.95) / (0.25 * 1.6 - PRICE),
            {2: [(0, 0), (-0.0875 - PRICE, -0.0875 - log((exp(0.375) + exp(-0.25)) / (2 * cosh(0.5))))]},
        )
    ],
    # (z, −z) = (2, −2), (−1, 1), so θ = 0.5, 0.25. u's margins are 1.6 and −0.8.
    "balanced-winnow": [
        Pin(
            plain(ol.BalancedWinnow, 0.25), ([[2], [1]], [1, -1]), [0.9, 0.1], 2,
            (ENTROPY + 0.25 * 2.4) / (0.25 * 1.6 - PRICE),
            {2: [(0, 0), (-0.2 - PRICE, -0.2 - log(cosh(0.25) / cosh(0.5)))]},
        )
    ],
    # ℓ = 1, 0.5, 1, 3, and w = (0.5, 0), (1, 0), (1, −1), (1.3, −0.1).
    "pa": [Pin(plain(ol.PassiveAggressive, "PA"), FOUR, SEPARATOR, 11.25, 10 * 17, {4: [(9 / 10, 9 - 8.1)]})],
    # ℓ = 1, 1.6, and w = (0.5, 0), (0.02, 0.64).
    "pa-equal-norms": [
        Pin(
            plain(ol.PassiveAggressive, "PA"), TWO, U, 1 + 2.56, (2 * sqrt(0.8125) + 2 * 2.7) ** 2,
            {2: [((2.56 - 2 * 1.6 * 2.7) / 4, 0.3125 - (0.73**2 + 1.14**2))]},
        )
    ],
    "pa1": [
        # C = 1/4: m = 0, 0.5, 0, 0, and w = (0.5, 0), (0.75, 0), (0.75, −0.25), (0.85, 0.05).
        Pin(
            plain(ol.PassiveAggressive, "PA-I", 0.25), FOUR, U, 3, 10 * (0.8125 + 0.5 * 2.5),
            {3: [(0.25 - 0.5 * 0.5, 0.25 - 0.0625)], 4: [(0.1 - 0.5 * 1.75, 0.0625 - 0.3125)]},
        ),
        # C = 1/16 caps every step, and the same rounds are mistakes. Now 1/C is above R².
        Pin(plain(ol.PassiveAggressive, "PA-I", 1 / 16), FOUR, U, 3, 16 * (0.8125 + 2.5 / 8), {}),
    ],
    # 1/(2C) = 2: ℓ = 1, 1.4, and w = (1/3, 0), (4/75, 28/75).
    "pa2": [
        Pin(
            plain(ol.PassiveAggressive, "PA-II", 0.25), TWO, U, 1 + 1.96, (4 + 2) * (0.8125 + 0.5 * 7.29),
            {2: [(1.96 / 6 - 0.5 * 7.29, (0.75 - 1 / 3) ** 2 + 0.25 - (0.75 - 4 / 75) ** 2 - (0.5 + 28 / 75) ** 2)]},
        )
    ],
    # w = (0.5, 0), (0.5, 0), (0.5, −1). Then m = −2.5, c = 2.4 and d = 0.7, so w = (1.9, −0.3).
    "romma": [
        Pin(plain(ol.ROMMA), FOUR, SEPARATOR, 3, 10 * 17, {4: [(1, 1), (1.25 + 3.5**2 / 10, 3.7), (3.7, 7.9)]})
    ],
    # w = (0.5, 0), (1, 0), (1, −1). Then m = −2, c = 22/16 and d = 6/16, so w = (1.75, −0.25).
    "aggressive-romma": [
        Pin(
            plain(ol.ROMMA, True), FOUR, SEPARATOR, 1 + 0.25 + 1 + 9, 10 * 17,
            {4: [(1, 1), (2 + 9 / 10, 3.125), (3.125, 7.25)]},
        )
    ],
    # λ = 2, so ‖x‖² + λ = 6. N = 1/6; then m = −0.4, and N′ = N + N·1.96/(1 − 0.16) = 5/9.
    "noisy-romma": [
        Pin(
            plain(ol.ROMMA, noise=2.0), TWO, U, 1 + 1.96, 6 * (0.8125 + 7.29 / 2),
            {2: [(1, 1), (1 / 6 + 1.96 / 6, 5 / 9), (5 / 9, 0.8125 + 7.29 / 2)]},
        )
    ],
    "alma": [
        # α = 0.8, so C² + 2(1 − α)BC = 4. θ = (1, 0), and then (1, −√½) scaled down to norm 1.
        Pin(
            plain(ol.ALMA, 0.8, p=3), AXES, [2, -1], 2, 2 * 2 * (2**1.5 + 1) ** (4 / 3) * 1.5**2 + 10 - 4,
            {2: [(1, 1), ((2 + sqrt(0.5)) / sqrt(1 + 4 / 2), (2 + sqrt(0.5)) / (1 + 0.5**1.5) ** (1 / 3))]},
        ),
        # With p = 2 it wants √½/√k. w = (1, 0) has 0.53 and 0.48 on the next two unit rows, where it wants 0.5.
        Pin(
            plain(ol.ALMA, 0.8), ([[1, 0], [28, 45], [36, 65.8]], [1] * 3), [1, 1], 2, 2 * 2 * 1.5**2 + 10 - 4, {}
        ),
    ],
    # α = 0.25, B = 1 and C = 0.5: θ = (√2/4, 0), (√2/4, −1/4). u's margins are 2 and 0.5, so L_I = 0.5.
    "noisy-alma": [
        Pin(
            plain(ol.ALMA, 0.25, B=1.0, C=0.5, p=3), AXES, [2, -0.5], 2,
            0.5 + RHO_SQUARED / 2 + sqrt(RHO_SQUARED**2 / 4 + RHO_SQUARED * 0.5 + RHO_SQUARED),
            {
                2: [
                    ((2**-4.5 + 1 / 64) ** (2 / 3), 1 / 8 + 1 / 2),
                    ((sqrt(0.5) + 0.125) / sqrt(1 + 1 / 2), sqrt(0.5) + 0.125),
                ]
            },
        )
    ],
    "regret": [
        # η = 0.25: the losses are 1, 0.5, 1, 1, and w ends (0.75, −0.25), (1, 0.5). Σ‖g‖² = 16.
        Pin(
            plain(ol.SGD, "hinge", 0.25), FOUR, U, 3.5, 2.5 + 0.8125 / 0.5 + 0.125 * 16,
            {4: [(1, 1.75 + (0.0625 - 1.0625) / 0.5 + 0.125 * 10)]},
        ),
        # The error is −3, so g = −6 and w = 1.5. u's error is −1. The slope is measured by a secant.
        Pin(
            plain(ol.SGDRegressor, "squared", 0.25), ([[2]], [3]), [1], 4.5, 0.5 + 1 / 0.5 + 0.125 * 36,
            {1: [(4.5, 0.5 + (1 - 0.25) / 0.5 + 0.125 * 36)]}, precision=1e-4,
        ),
    ],
    # η = 1/16, so a step is τ = ℓ/8. ℓ = 1, 3/4, 1, 33/32, and Δ = 2τ(u·z − m) − τ²‖x‖².
    "squared-hinge": [
        Pin(
            plain(ol.SGD, "squared_hinge", 1 / 16), FOUR, SEPARATOR, 2 + 9 / 16 + (33 / 32) ** 2, 17 / (0.25 * 6 / 16),
            {4: [(0.25 * (33 / 32) ** 2 * 6 / 16, 2 * 33 / 256 * 33 / 32 - (33 / 256) ** 2 * 10)]},
        )
    ],
    # λ = 1/4, so f(U) = 0.1015625 + its hinge loss.
    "pegasos": [
        # w = (8, 0), (1.6, 3.2). On the second round m = −9.6, and g = (3.2, −1.6). G = 4.
        Pin(
            plain(ol.Pegasos, 0.25), TWO, U, 1 + (8 + 10.6), 0.203125 + 2.7 + 16 * (1 + log(2)) / 0.5,
            {2: [(8 + 10.6, 0.1015625 + 2.7 + 52.8125 / 8 - 14.4125 / 4 + 12.8)]},
        ),
        # A weight of 3 on the second round makes w = (−3.2, 9.6), g = (5.6, −4.8) and G = 2·3·2.
        Pin(
            plain(ol.Pegasos, 0.25), TWO, U, 1 + (8 + 31.8), 0.203125 + 8.1 + 144 * (1 + log(2)) / 0.5,
            {2: [(8 + 31.8, 0.1015625 + 8.1 + 52.8125 / 8 - 117.6125 / 4 + 54.4)]}, [1, 3],
        ),
        # w = 2, so the second round has m = 1. Ours only decays, to 1, with g = 0.5. f(u) = 0.125 + 0.5, and G = 1.
        Pin(
            plain(ol.Pegasos, 0.25), ([[0.5]] * 2, [1] * 2), [1], 1.5, 1.25 + (1 + log(2)) / 0.5,
            {2: [(0.5, 0.625 + 1 / 8 - 0 + 0.25)]},
        ),
        # One that takes the hinge's other slope there stays at 2, with g = 0.
        Pin(
            outside.variant(outside.Perceptron, "PullsAtOne", l2=0.25, fires=lambda self, m: m <= 1, update=pegasos),
            ([[0.5]] * 2, [1] * 2), [1], 1.5, 1.25 + (1 + log(2)) / 0.5, {2: [(0.5, 0.625 + 1 / 8 - 1 / 4 + 0)]},
        ),
        # Projected, w = (2, 0), and then m = −2.4. G = 2 + 0.5.
        Pin(
            plain(ol.Pegasos, 0.25, project=True), TWO, U, 1 + (0.5 + 3.4),
            0.203125 + 2.7 + 2.5**2 * (1 + log(2)) / 0.5, {},
        ),
    ],
    # a = 2: A = diag(6, 2) and w = (1/3, 0). Then m = −0.4, and det A grows by 1 + 1.44/6 + 2.56/2 = 2.52.
    "second-order": [
        Pin(
            plain(ol.SecondOrderPerceptron, 2, covariance="full"), TWO, U, 2,
            2.7 + sqrt((2 * 0.8125 + 1.5**2 + 1.7**2) * log(3 * 2.52)),
            {2: [(1 - 1.96 / 2.52, 1 - 1.96 / 2.52), (1 - 1.96 / 2.52, log(2.52))]},
        )
    ],
    # r = 2: A = diag(6, 2), and then diag(7, 2) after m = 1/3, so V = 1. The third round is a mistake.
    "arow": [
        Pin(
            plain(ol.AROW, 2, covariance="full"), ([[2, 0], [1, 0], [1.2, -1.6]], [1, 1, -1]), U, 2,
            sqrt(2 * 0.8125 + 1.5**2 + 0.75**2 + 1.7**2) * sqrt(log(3.5 * (1 + 1.44 / 7 + 1.28)) + 1) + 2.95 - 1,
            {2: [(1 - 4 / 9 * 6 / 7, 13 / 21), (13 / 21, 1)]},
        )
    ],
    "collins": [
        # The feature counts are (2, 1), so R² = 2·5 + 2·2². u's best rival mistags one "a", and trails by 0.25.
        Pin(
            ol.StructuredPerceptron(), ([[["a"], ["a"], ["b"]]], [list("AAB")]), [0.25, 0, 0, 0.5, 0, 0, 0, 0], 1,
            H(0.75, 18 * 0.3125), {},
        ),
        # η = 0.5: w = (0.5, −0.5), and then 0. u's margins are 0.25 and −0.25.
        Pin(
            ol.StructuredPerceptron(rate=0.5), ([[["a"]], [["a"]]], [["A"], ["B"]]), [0.25, 0, 0, 0, 0, 0], 2,
            H(0.75 + 1.25, 2 * 0.0625), {2: [(0.125 - 0.5 * 0.25, 0), (0, 0.5 + 0.25 * 2)]},
        ),
    ],
    # The first shard errs once and ends at (2, 0). The second errs twice and ends at (1, 2).
    "mixing": [
        Pin(bounds.Mixed(PERCEPTRON, 2), FOUR, SEPARATOR, 1.5, 10 * 17, {1: [(1.5, 6 - 1), (3.25, 10 * 1.5)]}),
        Pin(bounds.Mixed(PERCEPTRON, 2, "mistakes"), FOUR, SEPARATOR, 5 / 3, 170, {1: [(5 / 3, 4), (32 / 9, 50 / 3)]}),
        Pin(bounds.Mixed(PERCEPTRON, 2, [3, 1]), FOUR, SEPARATOR, 1.25, 170, {1: [(1.25, 6.5), (3.3125, 12.5)]}),
    ],
}  # fmt: skip
