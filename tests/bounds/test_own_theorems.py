"""A theorem written outside the package, with nothing but its public names."""

from dataclasses import dataclass

import numpy as np
import pytest

import bounds
import onlinelin as ol
from bounds import expectation, streams
from tests.bounds import outside

pytestmark = pytest.mark.xdist_group("bounds")
PLAIN = ol.Perceptron(fit_intercept=False)
SEPARABLE = streams.separable(200, 4, 0.3)


class Mine(bounds.Theorem):
    name = "mine"
    inputs = "separable"

    def comparator(self, run):
        return bounds.comparators.separator(run)

    def sides(self, run, u):
        return bounds.Sides(np.cumsum(run.mistakes), run.radius_squared * (u @ u))


@dataclass
class Scaled(Mine):
    factor: float

    def sides(self, run, u):
        observed, bound, _ = super().sides(run, u)
        return bounds.Sides(observed, self.factor * bound)


def theorem(sides, **members):
    return type("Own", (bounds.Theorem,), {"name": "own", "sides": lambda self, run, u: sides(run, u), **members})()


def test_five_lines_are_enough():
    assert bounds.falsify(ol.Perceptron(), Mine(), streams=40) is None
    bounds.assert_holds(outside.Perceptron, Mine, streams=40)
    report = bounds.check(PLAIN, *SEPARABLE, theorems=[Mine(), "novikoff"])
    assert report["mine"].verdict == "holds"
    assert report["mine"].bound == report["novikoff"].bound
    assert report["mine"].audited_rounds == 0
    assert report["novikoff"].audited_rounds == 200


def test_the_same_class_can_be_proved():
    bounds.assert_proved(ol.Perceptron(), Mine)
    proof = bounds.prove(PLAIN, Scaled(0.9))
    assert proof.verdict == "refuted"
    assert "theorems=Scaled(factor=0.9)" in proof.counterexample.code
    with pytest.raises(ol.ParameterError, match="needs a name"):
        bounds.prove(PLAIN, bounds.Theorem())


def test_a_false_one_has_a_counterexample_that_replays():
    found = bounds.falsify(PLAIN, Scaled(0.9))
    assert len(found.y) == 1
    assert "theorems=Scaled(factor=0.9)" in found.code
    with pytest.raises(AssertionError, match="the bound is broken"):
        exec(found.code, {"bounds": bounds, "Scaled": Scaled, "Perceptron": ol.Perceptron})
    with pytest.raises(AssertionError, match="does not keep mine"):
        bounds.assert_holds(outside.AlwaysPasses, Mine())


def test_with_no_audit_the_score_need_not_be_linear():
    squashed = outside.variant(
        outside.Perceptron, "Squashed", score_one=lambda self, x: np.tanh(outside.Perceptron.score_one(self, x))
    )
    assert bounds.check(squashed, *SEPARABLE, theorems=Mine()).ok
    assert bounds.check(ol.Kalman(), *SEPARABLE, theorems=Mine()).ok


def test_its_own_steps_and_settings_are_used():
    class Growth(Mine):
        settings = ("stride",)

        def audit(self, run, u):
            before, after = run.weights.squares
            yield bounds.ProofStep("growth", after, before + run.settings.number("stride") ** 2 * run.squared)

    assert bounds.check(PLAIN, *SEPARABLE, theorems=Growth(), stride=1)["mine"].audited_rounds == 200
    assert bounds.falsify(PLAIN, Growth(), stride=0.9).result.proof_failure.step == "growth"
    assert "pass stride=" in bounds.check(PLAIN, *SEPARABLE, theorems=Growth())["mine"].reason
    assert "is not" in bounds.check(ol.Kalman(), *SEPARABLE, theorems=Growth(), stride=9)["mine"].reason
    with pytest.raises(ol.ParameterError, match="no theorem reads stride="):
        bounds.check(PLAIN, *SEPARABLE, theorems=Mine(), stride=1)


def test_its_sides_can_read_the_weights():
    def sides(run, u):
        return bounds.Sides(run.weights.squares[1], np.cumsum(run.mistakes) * run.radius_squared)

    assert bounds.check(PLAIN, *SEPARABLE, theorems=theorem(sides, reads_weights=True, observed="‖w‖²")).ok
    assert "reads_weights" in bounds.check(PLAIN, *SEPARABLE, theorems=theorem(sides))["own"].reason


def test_a_search_plays_its_own_streams_as_they_are():
    made = []
    seen = []

    def stream(self, draw):
        made.append(draw.scale * np.ones((draw.length, 2)))
        return made[-1], np.ones(draw.length)

    def sides(run, u):
        seen.append(run.problem.X)
        return bounds.Sides(np.cumsum(run.mistakes), 1)

    bounds.assert_holds(PLAIN, theorem(sides, stream=stream), streams=20, length=500)
    assert len(seen) == 20
    assert all(map(np.array_equal, made, seen))
    assert max(map(len, seen)) == 500
    assert bounds.falsify(PLAIN, theorem(sides))


def test_one_number_is_a_claim_about_the_whole_stream():
    at_the_end = theorem(lambda run, u: bounds.Sides(run.mistakes.sum(), 0.5 * np.arange(1, run.n_rounds + 1)))
    assert bounds.check(PLAIN, *SEPARABLE, theorems=at_the_end).ok
    assert bounds.check(outside.AlwaysPasses, *SEPARABLE, theorems=at_the_end)["own"].broken_at == 200


def test_a_comparator_can_move():
    X, y, targets = streams.moving_target(300, 3, margin=0.3)
    u = bounds.comparators.Moving(targets)

    def sides(run, u):
        assert not run.losses_of(u).any()
        return bounds.Sides(np.cumsum(run.mistakes), run.radius_squared * (u.largest_norm + u.path_length) ** 2)

    result = bounds.check(PLAIN, X, y, theorems=theorem(sides, comparator=lambda self, run: u))["own"]
    assert result.verdict == "holds"
    assert result.bound == pytest.approx(((1 + np.pi / 2) / 0.3) ** 2, rel=1e-5)
    assert result.comparator[result.comparator_at].tolist() == targets.tolist()
    with pytest.raises(ol.ParameterError, match="for each of 200 rounds"):
        bounds.check(PLAIN, X[:200], y[:200], theorems=theorem(sides, comparator=lambda self, run: u))


class Coin:
    """It guesses +1 with the chance `bias`, and keeps to that guess."""

    bias = 0.5

    def __init__(self, seed=0):
        self.guess = 1.0 if np.random.default_rng(seed).random() < self.bias else -1.0

    def score_one(self, x):
        return self.guess

    def learn_one(self, x, y):
        pass


def errs_on(share):
    def sides(run, u):
        return bounds.Sides(np.cumsum(run.mistakes), share * np.arange(1, run.n_rounds + 1))

    return theorem(sides, seeds=200, require_start=lambda self, run: None)


@pytest.mark.parametrize(("share", "verdict"), [(0.5, "holds"), (0.9, "holds"), (0.2, "violated")])
def test_a_bound_in_expectation_is_about_the_mean_over_seeds(share, verdict):
    result = bounds.check(Coin, [[1.0]] * 5, [1] * 5, theorems=errs_on(share))["own"]
    assert result.verdict == verdict
    assert 0 < result.observed < 5
    assert "seeded runs" in result.reason


def test_a_bound_in_expectation_needs_seeds_and_a_bound_that_is_fixed():
    assert "seed=" in bounds.check(Coin(), [[1.0]], [1], theorems=errs_on(0.5))["own"].reason
    random = theorem(lambda run, u: bounds.Sides(0, run.scores + 2), seeds=20, require_start=lambda self, run: None)
    with pytest.raises(ol.ParameterError, match="the same for every seed"):
        bounds.check(Coin, [[1.0]], [1], theorems=random)


@pytest.mark.parametrize("chance", [0.05, 0.5, 0.95])
def test_a_mean_that_equals_its_bound_is_not_refuted_however_skewed(chance):
    samples = 1.0 * (np.random.default_rng(0).random((300, 200, 1)) < chance)
    assert not any(expectation.estimate(runs, np.array([chance]), 200).is_refuted[0] for runs in samples)


def test_what_is_not_a_number_does_not_hold():
    result = bounds.check(PLAIN, *SEPARABLE, theorems=theorem(lambda run, u: bounds.Sides(run.scores * np.nan, 1)))
    assert result["own"].verdict == "not-applicable"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (3, "a name or a bounds.Theorem"),
        (bounds.Theorem(), "needs a name"),
        (type("Bare", (bounds.Theorem,), {"name": "bare"}), "needs a method sides"),
        (theorem(lambda run, u: (1, 2)), "must return bounds.Sides"),
        (theorem(lambda run, u: bounds.Sides(np.zeros(999), 1)), r"has shape \(999,\)"),
        (theorem(lambda run, u: bounds.Sides(0, 1), inputs="round"), "inputs must be one of"),
    ],
)
def test_a_theorem_that_is_ill_made_is_refused(given, cause):
    with pytest.raises(ol.ParameterError, match=cause):
        bounds.falsify(PLAIN, given)


def test_two_theorems_may_not_share_a_name():
    with pytest.raises(ol.ParameterError, match="two of the theorems are named 'mine'"):
        bounds.check(PLAIN, *SEPARABLE, theorems=[Mine(), Scaled(2)])


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"audit": lambda self, run, u: [bounds.ProofStep("m", 0.0, np.sqrt(-run.margins))]}, "'m' of mine is NaN"),
        ({"audit": lambda self, run, u: bounds.ProofStep("m", 0.0, 1.0)}, "must yield"),
        ({"audit": lambda self, run, u: None}, "must yield"),
        ({"sides": lambda self, run, u: bounds.Sides(run.mistakes, np.sqrt(-run.margins))}, "bound of mine is NaN"),
    ],
)
def test_a_slip_in_a_theorem_does_not_pass_for_an_overflow(members, message):
    with pytest.raises(ol.ParameterError, match=message), np.errstate(invalid="ignore"):
        bounds.check(PLAIN, *SEPARABLE, theorems=type("Slip", (Mine,), members)())
