"""Right rules and bounds are proved, and wrong ones are refuted where they are wrong."""

from fractions import Fraction
from typing import Annotated

import numpy as np
import pytest

import bounds
import onlinelin as ol
from bounds.catalog import look_up
from bounds.checking import record
from bounds.proving.coverage import COVERAGE
from bounds.recording.settings import Request
from bounds.theorem import Sides
from onlinelin.model.parameters import Range
from tests.bounds.proving.rules import FAULTY, REWRITTEN

pytestmark = pytest.mark.xdist_group("bounds")


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_rule_is_refuted_at_its_fault(name):
    learner, theorem, fails_at = FAULTY[name]
    proof = bounds.prove(learner, theorem)
    assert proof.verdict == "refuted", proof.reason
    assert fails_at(proof.state), proof.state


@pytest.mark.parametrize("name", REWRITTEN)
def test_a_rewritten_rule_is_proved(name):
    bounds.assert_proved(*REWRITTEN[name])


def altered(name, change):
    """A built-in theorem whose bound is `change(bound, run, u)`."""

    class Altered(type(look_up(name))):
        def sides(self, run, u):
            sides = super().sides(run, u)
            return Sides(sides.observed, change(sides.bound, run, u))

    return Altered()


def hinge_with(of_loss, of_radius):
    def change(bound, run, u):
        a_squared = of_radius * run.radius_squared * (u @ u)
        return bounds.comparators.largest_count(of_loss * run.total(run.losses_of(u)), a_squared)

    return change


def pa1_with(factor):
    return lambda bound, run, u: np.maximum(run.radius_squared, 1) * (u @ u + factor * run.total(run.losses_of(u)))


def equal_norms_with(factor):
    def change(bound, run, u):
        return (run.problem.radius * np.linalg.norm(u) + factor * np.sqrt(run.total(run.losses_of(u) ** 2))) ** 2

    return change


def tracking_with(of_path):
    def change(bound, run, u):
        a_squared = run.radius_squared * (u.largest_norm + of_path * u.path_length) ** 2
        return bounds.comparators.largest_count(run.total(run.losses_of(u)), a_squared)

    return change


def plus_path(factor):
    return lambda bound, run, u: bound + factor * u.path_length


def times(factor):
    return lambda bound, run, u: factor * bound


def plus(term):
    return lambda bound, run, u: bound + term


CONSTANTS = [
    ("novikoff", times(1 + 1e-9), times(1 - 1e-9)),
    ("hinge", hinge_with(1.1, 1), hinge_with(0.9, 1)),
    ("hinge", hinge_with(1, 1.001), hinge_with(1, 0.999)),
    ("freund-schapire", plus(1e-6), plus(-1e-6)),
    ("mohri-l1", times(2), times(0.99)),
    ("fixed-margin", plus(1), times(0.99)),
    ("pa", times(1.5), times(0.999999)),
    ("pa1", pa1_with(2.1), pa1_with(1.9)),
    ("pa-equal-norms", equal_norms_with(2.01), equal_norms_with(1.99)),
    ("squared-hinge", times(1.01), times(0.99)),
    ("pa1-regression", times(1.01), times(0.99)),
    ("tracking", tracking_with(1.01), tracking_with(0.99)),
    ("projected-perceptron", plus_path(0.01), plus_path(-0.01)),
]


@pytest.mark.parametrize(("name", "looser", "tighter"), CONSTANTS, ids=[case[0] for case in CONSTANTS])
def test_a_looser_bound_is_proved_and_a_tighter_one_is_refuted(name, looser, tighter):
    learner = COVERAGE[name][0].learner
    assert bounds.prove(learner, altered(name, looser)).verdict == "proved"
    proof = bounds.prove(learner, altered(name, tighter))
    assert proof.verdict == "refuted"
    assert proof.stage == "bound"


@pytest.mark.parametrize(("factor", "verdict"), [(2, "proved"), (1.99, "refuted"), (0, "refuted")])
def test_a_comparator_that_moves_must_be_paid_for_in_full(factor, verdict):
    class Cheaper(type(look_up("tracking-regret"))):
        def invariants(self, run, u):
            within, summed = super().invariants(run, u)
            yield within
            yield summed._replace(right=summed.right + (factor - 2) * u.path_length)

    proof = bounds.prove(ol.SGD(rate=0.1, radius=1.0), Cheaper)
    assert proof.verdict == verdict
    assert proof or proof.stage == "invariant"


def test_a_ball_that_is_not_the_one_claimed_is_refuted():
    for claimed in (0.9, 1.1):
        assert bounds.prove(ol.SGD(rate=0.1, radius=1.0), "tracking-regret", radius=claimed).verdict == "refuted"


class Family(ol.Classifier):
    """The Perceptron and all of PA are among these."""

    wanted: float = 1.0
    fixed: float = 0.0
    share: float = 1.0
    ridge: float = 0.0
    cap: float = 1e300
    keep: float = 1.0
    last_round: float = 0.0
    C: float = 1.0

    def rule(self, at):
        if at.margin > self.wanted or at.x_squared == 0 or 0 < self.last_round < at.t:
            return ol.PASS
        gain = self.fixed + self.share * (1 - at.margin) / (at.x_squared + self.ridge)
        return ol.step(gain if self.cap == 1e300 else min(gain, self.cap), self.keep)


def test_nothing_that_the_search_breaks_is_proved():
    rng = np.random.default_rng(14)
    right = {
        "novikoff": {"wanted": 0.0, "fixed": 0.5, "share": 0.0},
        "hinge": {"wanted": 0.0, "fixed": 2.0, "share": 0.0},
        "tracking": {"wanted": 0.0, "fixed": 1.0, "share": 0.0},
        "pa": {},
        "pa1": {"cap": 1.0},
        "pa2": {"ridge": 0.5},
    }
    values = {
        "wanted": (0.0, 0.5, 1.0), "fixed": (0.0, 0.1, 1.0), "share": (0.0, 0.9, 1.0, 1.1), "ridge": (0.0, 0.5, 1.0),
        "cap": (0.5, 1.0, 2.0), "keep": (0.99, 1.0), "last_round": (0.0, 3.0), "C": (0.5, 1.0, 2.0),
    }  # fmt: skip
    outcomes = []
    for theorem in rng.choice(list(right), 30).tolist():
        changes = {name: float(rng.choice(values[name])) for name in rng.choice(list(values), 2).tolist()}
        learner = Family(**right[theorem] | changes)
        verdict = bounds.prove(learner, theorem).verdict
        is_broken = bounds.falsify(learner, theorem, streams=3 if verdict == "refuted" else 12, length=200, width=20)
        assert not (is_broken and verdict == "proved"), (learner, theorem)
        outcomes.append((verdict, bool(is_broken)))
    assert outcomes.count(("proved", False)) >= 5
    assert outcomes.count(("refuted", True)) >= 5


@pytest.mark.parametrize("name", COVERAGE)
def test_the_invariants_hold_of_the_engine(name):
    """What is proved of the model must be true of the weights that compiled code gives."""
    theorem = look_up(name)
    learner = ol.Perceptron() if name == "tracking" else theorem.learners()[0]
    X, y = bounds.streams.separable(60, 3, 0.6)
    X = X / np.linalg.norm(X, axis=1, keepdims=True)
    if name in ("tracking", "tracking-regret", "projected-perceptron"):
        y[32:] *= -1
    weight = np.resize([1, 0.5, 0, 2], 60) if theorem.covers_importance else None
    run = record(learner, Request(X, y, weight))
    with np.errstate(all="ignore"):
        steps = list(theorem.invariants(run, theorem.comparator(run)))
    assert steps
    for step in steps:
        assert np.all(step.left <= step.right + 1e-9 * (1 + np.abs(step.right))), step.name


class Relaxation(ol.Classifier):
    overshoot: Annotated[float, Range(at_least=1)] = 1.0

    def rule(self, at):
        if at.margin >= 1 or at.x_squared == 0:
            return ol.PASS
        return ol.step(self._share * (1 - at.margin) / at.x_squared)

    @property
    def _share(self):
        return 1.0 if self.overshoot < 1000 else self.overshoot


def test_an_open_parameter_is_covered_over_its_whole_range():
    assert bounds.prove(Relaxation, "pa", for_every={"overshoot": (-5, 1000)})
    proof = bounds.prove(Relaxation, "pa", for_every="overshoot")
    assert proof.verdict == "refuted"
    assert proof.scope == "every overshoot ≥ 1"
    assert proof.state["overshoot"] >= 1000


def test_a_setting_is_a_claim_about_the_learner():
    assert bounds.prove(ol.PassiveAggressive("PA-II", 0.3), "pa2")
    assert bounds.prove(ol.PassiveAggressive("PA-II", 0.3), "pa2", C=0.31).verdict == "refuted"


def test_importance_weights_can_be_left_out():
    learner, theorem, _ = FAULTY["pa2_that_weighs_the_wrong_way"]
    assert bounds.prove(learner, theorem, weighted=False)


def test_the_state_of_a_refutation_is_exact():
    state = bounds.prove(*FAULTY["doubles_at_one_margin"][:2]).state
    assert state["m"] == Fraction(-29, 4)


def test_a_refutation_comes_with_a_stream_that_replays():
    proof = bounds.prove(Family(), "pa", for_every={"share": (1, 2)})
    assert proof.counterexample.code in str(proof).replace("\n  ", "\n")
    with pytest.raises(AssertionError, match="violated"):
        exec(proof.counterexample.code, {"bounds": bounds, "Family": Family})


def test_a_late_fault_gets_a_stream_that_is_long_enough():
    proof = bounds.prove(Family(wanted=0.0, fixed=1.0, share=0.0, last_round=5000.0), "novikoff")
    assert proof.counterexample.result.first_bad_round > 5000
    with pytest.raises(AssertionError, match="violated"):
        exec(proof.counterexample.code, {"bounds": bounds, "ol": ol, "Family": Family})


def test_aggressive_romma_lengthens_w_on_a_row_that_is_parallel_to_it():
    """Here sin² is 8·10⁻¹³. To start again from x alone would shorten w by half of that."""
    model = ol.ROMMA(aggressive=True, fit_intercept=False)
    model.learn_many([[1.0, 0.0], [1 - 1e-14, 9e-7]], [1, 1])
    assert model.weights @ model.weights >= 1
    assert model.score_one([1 - 1e-14, 9e-7]) == pytest.approx(1, abs=1e-15)
