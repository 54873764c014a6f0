"""The streams on which a bound is known to be tight, or to reach a known share of itself."""

import itertools
import math

import numpy as np
import pytest

import bounds
import onlinelin as ol
from bounds import streams
from bounds.catalog import look_up
from bounds.checking import record
from bounds.recording.settings import Request
from tests.bounds import outside
from tests.bounds.theorems.by_hand import PERCEPTRON, plain

pytestmark = pytest.mark.xdist_group("bounds")
LINEAR = ol.kernels.Linear()
FLIP = streams.flip(16, 20)
FLIP_TARGETS = np.repeat(FLIP[1].reshape(-1, 16), 16, axis=0)


def result_of(name, learner, stream, **settings):
    result = bounds.check(learner, *stream, theorems=name, **settings)[name]
    assert result.verdict in ("holds", "vacuous"), result.reason
    return result


def test_on_flip_the_tuned_shifting_perceptron_errs_half_as_often():
    """Γ = 4 and P = 19·8, so the best λ is 18.5."""
    tuned = result_of("tracking", plain(ol.ShiftingPerceptron, 18.5), FLIP, targets=FLIP_TARGETS)
    untuned = result_of("tracking", PERCEPTRON, FLIP, targets=FLIP_TARGETS)
    assert tuned.observed == 320
    assert untuned.observed == 624
    assert tuned.bound == pytest.approx(bounds.comparators.largest_count(37, 4 * 4 * 152) - 37)
    assert untuned.bound == pytest.approx((4 + 152) ** 2)


@pytest.mark.parametrize(("decay", "ratio"), [(0, 1), (0.5, 0.56), (10, 0.27)])
def test_tracking_on_a_spiral(decay, ratio):
    learner = plain(ol.ShiftingPerceptron, decay)
    X, y = streams.spiral(learner, 1 / 16)
    targets = np.tile([16.0, 0, 0], (len(y), 1))
    assert result_of("tracking", learner, (X, y), targets=targets).ratio == pytest.approx(ratio, abs=0.01)


def test_the_projected_perceptron_on_flip():
    learner = plain(ol.SGD, "perceptron", 1.0, radius=4.0)
    result = result_of("projected-perceptron", learner, FLIP, targets=FLIP_TARGETS)
    assert result.bound == pytest.approx(16 + 2 * 4 * 152)
    assert result.ratio == pytest.approx(0.51, abs=0.01)


def test_a_target_that_moves_is_found_from_the_stream_alone():
    X, y, targets = streams.moving_target(4000, 3, turn=2 * math.pi, margin=0.5)
    assert (y * (X * targets).sum(axis=1)).min() >= 1
    assert np.array_equal(X, streams.drifting(4000, 3, 2 * math.pi, 0.5)[0])
    report = bounds.check(PERCEPTRON, X, y, theorems=["hinge", "tracking"])
    given = result_of("tracking", PERCEPTRON, (X, y), targets=targets)
    assert given.bound == pytest.approx(((1 + 2 * math.pi) / 0.5) ** 2, rel=1e-5)
    assert report["tracking"].bound < min(1.2 * given.bound, report["hinge"].bound / 10)


def test_the_random_budget_on_a_spiral():
    learner = plain(ol.KernelPerceptron, LINEAR, budget=400)
    run = record(learner, Request(*streams.spiral(PERCEPTRON, 1 / 8)))
    sides = look_up("random-budget").sides(run, run.problem.separator)
    assert sides.observed[-1] / sides.bound[-1] == pytest.approx(0.41, abs=0.01)


def test_one_basis_vector_more_than_the_budget_is_never_learnt():
    X, y = streams.basis(9)
    learner = plain(ol.KernelPerceptron, LINEAR, budget=8)
    assert learner.learn_many(X, y, epochs=50).mistakes.reshape(50, 9).any(axis=1).all()


def test_the_strategic_perceptron_on_a_spiral():
    """Every agent is negative, and only just within reach. It is taken back to where it is orthogonal to w."""

    def update(self, x, y, margin):
        self.move(x - self.weights * (self.weights @ x) / (self.weights @ self.weights or 1), y)

    mirror = outside.variant(outside.Perceptron, "TakesBack", update=update)
    X, y = streams.spiral(mirror, 1 / 16, lambda t, w: -1e-6 * np.linalg.norm(w))
    assert result_of("strategic", ol.StrategicPerceptron(0.5), (-X * y[:, None], -np.ones(len(y)))).ratio > 0.99


def test_projectron_plus_plus_is_tight_too():
    learner = plain(ol.Projectron, ol.kernels.RBF(1e3), 1e-3, aggressive=True)
    assert result_of("projectron", learner, streams.basis(16), epochs=2).ratio > 0.99


def test_the_short_forgetron_bound_holds_after_removals():
    stream = streams.noisy(streams.separable(1500, 2, 0.95), 0.05)
    result = result_of("forgetron-short", plain(ol.Forgetron, LINEAR, 83), stream)
    assert result.verdict == "holds"
    assert result.observed > 83


@pytest.mark.parametrize("beta", [0, 0.5])
def test_weighted_majority_on_halving(beta):
    result = result_of("weighted-majority", ol.WeightedMajority(beta), streams.halving(8))
    assert result.ratio == pytest.approx(math.log2(2 / (1 + beta)))


def test_charging_half_the_weight_nearly_attains_hedges_regret():
    n = 64
    rounds = 1000
    learner = ol.Hedge(math.sqrt(8 * math.log(n) / rounds))
    is_first = np.arange(n) == 0
    X = np.zeros((rounds, n))
    for t in range(rounds):  # the first expert is held at half the weight, and let go at the end
        weights = np.exp(-learner.rate * X.sum(axis=0))
        X[t] = is_first if weights[0] > weights.sum() / 2 and t < rounds - 15 else ~is_first
    result = result_of("hedge", learner, (X, np.zeros(rounds)))
    best = X.sum(axis=0).min()
    assert result.bound - best == pytest.approx(math.sqrt(rounds * math.log(n) / 2))
    assert (result.observed - best) / (result.bound - best) > 0.93


def test_fixed_share_is_nearly_tight_if_only_the_current_expert_has_no_loss():
    """Its mix loss is, that is. The loss that it pays is at most 1 for each switch."""
    leaders = np.repeat([3, 0, 5, 1], 50)
    X = 1 - np.eye(8)[leaders]
    result = result_of("hedge", ol.Hedge(30.0, 3 / 199), (X, np.zeros(200)))
    assert result.comparator.tolist() == leaders.tolist()
    weights = np.full(8, 1 / 8)
    mix_loss = 0.0
    for factors in np.exp(-30 * X):
        mix_loss -= math.log(weights @ factors)
        weights = (1 - 3 / 199) * weights * factors / (weights @ factors) + 3 / 199 / 8
    assert 0.97 < mix_loss / result.bound <= 1


def test_hedges_comparator_is_the_best_sequence():
    X = np.random.default_rng(0).random((6, 3))
    for share in (0.1, 0.6):
        run = record(ol.Hedge(4.0, share), Request(X, np.zeros(6)))
        hedge = look_up("hedge")
        least = min(hedge.sides(run, np.array(u)).bound[-1] for u in itertools.product(range(3), repeat=6))
        assert hedge.sides(run, hedge.comparator(run)).bound[-1] == pytest.approx(least)


def test_a_share_follows_experts_that_change():
    stream = streams.changing_experts(2000, 10, switches=3, noise=0.05)
    sharing = result_of("hedge", ol.Hedge(1.0, 3 / 1999), stream)
    assert np.count_nonzero(np.diff(sharing.comparator)) == 3
    assert sharing.bound < result_of("hedge", ol.Hedge(1.0), stream).observed


def test_ftrl_on_the_hinge_attains_its_bound():
    halves = outside.variant(outside.Perceptron, "Halves", step=0.5)  # what it does on a row that is new
    assert result_of("ftrl", halves, streams.basis(), alpha=1, beta=1, loss="hinge").ratio == pytest.approx(1)


def test_the_vote_errs_on_the_last_row_at_most_twice_as_often_as_the_mean_round():
    X, y = streams.separable(6, 3, 0.1)
    errors = 0
    mistakes = 0
    for order in map(list, itertools.permutations(range(6))):
        trace = PERCEPTRON.fresh().learn_many(X[order], y[order])
        Z = X[order] * y[order, None]
        voters = np.cumsum(np.vstack([np.zeros(3), Z * trace.mistakes[:, None]]), axis=0)[:-1]
        errors += np.sign(voters @ Z[-1]).sum() <= 0
        mistakes += trace.mistakes.sum()
    assert 0 < errors <= 2 * mistakes / 6
