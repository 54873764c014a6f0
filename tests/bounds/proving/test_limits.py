"""What is not modelled is "unknown", with the reason, however much it looks like a proof."""

import math
import sys

import numba
import numpy as np
import pytest
from numba.extending import overload

import bounds
import onlinelin as ol
from bounds import comparators
from bounds.proving.algebra import terms
from bounds.proving.rule import rebinding
from bounds.proving.rule.numbers import as_float
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems.novikoff import Novikoff
from tests.bounds import outside
from tests.bounds.proving.rules import as_learner

pytestmark = pytest.mark.xdist_group("bounds")


def assert_unknown(learner, theorem, reason, **options):
    proof = bounds.prove(learner, theorem, **options)
    assert proof.verdict == "unknown"
    assert reason in proof.reason


def like_perceptron(**members):
    return type("Mine", (ol.Perceptron,), {"__module__": __name__, **members})


def shadow(self):
    self.learn_one = lambda x, y: None


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (outside.Perceptron, "no rule"),
        (bounds.Mixed(), "no rule"),
        (ol.KernelPerceptron(budget=5), "budget"),
        (ol.Forgetron(), "budget"),
        (ol.Projectron().fresh(budget=1000), "budget"),
        (ol.Perceptron(average=True), "model.base"),
        (ol.PocketPerceptron(), "model.base"),
        (ol.VotedPerceptron(), "space of its own"),
        (ol.Winnow(), "link"),
        (ol.ALMA(p=3), "link"),
        (ol.AROW(), "covariance"),
        (ol.AcceleratedPerceptron(), "space of its own"),
        (ol.StrategicPerceptron(0.1), "space of its own"),
        (ol.ROMMA(noise=0.1), "noise"),
        (ol.SGD(), "feature_rule"),
        (ol.Multiclass(ol.SGD("logistic", 0.1)), "best rival"),
        (ol.SGD("logistic", 0.1), "exp"),
        (ol.PassiveAggressiveRegressor(), "not stated for regression"),
        (like_perceptron(_design=lambda self, width: ol.Perceptron()._design(width)), "overrides `_design`"),
        (like_perceptron(learn_many=lambda self, *rows: None), "overrides `learn_many`"),
        (like_perceptron(feature_rule=lambda self, feature: None), "overrides `feature_rule`"),
        (like_perceptron(_check=shadow), "overrides `learn_one`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_part_that_is_not_modelled(learner, reason):
    assert_unknown(learner, "novikoff", reason)


def one(x):
    return 1.0


@overload(one)
def _one_when_compiled(x):
    return lambda x: 0.0


@numba.njit("int64(float64)")
def unchanged(x):
    return x


STALE = 1.0


@numba.njit
def stale():
    return STALE


def wraps_around(self, at):
    base = 2
    return ol.step(1.0) if at.margin <= 0 and base**64 > 0 else ol.PASS


def inverts_an_integer(self, at):
    base = 2
    return ol.step(base**-1) if at.margin <= 0 else ol.PASS


def inverts_a_flag(self, at):
    return ol.step(1.0) if at.margin <= 0 and ~(at.t > 9) else ol.PASS


def calls_an_overload(self, at):
    return ol.step(one(at.t)) if at.margin <= 0 else ol.PASS


def calls_a_cast(self, at):
    return ol.step(1.0) if unchanged(at.margin) <= 0 else ol.PASS


def reads_a_frozen_global(self, at):
    return ol.step(stale()) if at.margin <= 0 else ol.PASS


def asks_for_a_type(self, at):
    return ol.step(1.0) if at.margin <= 0 and not isinstance(at.margin, float) else ol.PASS


def reads_the_sign_of_zero(self, at):
    return ol.step(math.copysign(1.0, -at.margin)) if at.margin <= 0 else ol.PASS


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (wraps_around, "2⁵³"),
        (inverts_an_integer, "negative integer power"),
        (inverts_a_flag, "`~`"),
        (calls_an_overload, "other code"),
        (calls_a_cast, "fixed types"),
        (reads_a_frozen_global, "reads a global"),
        (asks_for_a_type, "isinstance"),
        (reads_the_sign_of_zero, "sign of a zero"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
@pytest.mark.filterwarnings("ignore")
def test_a_perceptron_to_python_that_may_be_something_else_when_compiled(rule, reason):
    assert_unknown(as_learner(rule), "novikoff", reason)


@pytest.mark.parametrize("a", [-2.25, -1.0, 0.0, 0.25, 4.0, math.inf])
@pytest.mark.parametrize("b", [-0.5, 2.0])
def test_a_rules_arithmetic_is_that_of_floats(a, b):
    def of_any(a, b):
        compared = a < b, a <= b, a == b, a != b, b >= a, a > 1, math.isinf(a), math.isfinite(a)
        return *compared, a + b, 1 - a, a * b, a / b, 3 / b, -a, abs(a), min(a, b, 1), np.maximum(a, b), np.sign(a)

    def of_finite(a, b):
        rounded = int(a), math.floor(a), math.ceil(a), np.floor(a), a // b, a % b
        return *rounded, a**3, b**-2, abs(a) ** 1.5, math.copysign(a, b), math.hypot(3 * a, 4 * a), math.fabs(a)

    for function in (of_any, of_finite) if math.isfinite(a) else (of_any,):
        found = map(as_float, rebinding.compiled(function)(as_float(a), as_float(b)))
        assert [each.infinity * math.inf if each.infinity else each.term.value for each in found] == [*function(a, b)]


def test_a_loop_with_no_fixed_end():
    def halves(self, at):
        size = at.x_squared
        while size > 1:
            size /= 2
        return ol.step(1.0) if at.margin <= 0 else ol.PASS

    assert_unknown(as_learner(halves), "novikoff", "choices")


class Early(ol.Classifier):
    C: float = 1.0

    def __post_init__(self):
        super().__post_init__()
        self._first_C = self.C

    def rule(self, at):
        return (
            ol.step(min(self._first_C, (1 - at.margin) / at.x_squared)) if at.margin < 1 and at.x_squared else ol.PASS
        )


class Switching(ol.Classifier):
    rate: float = 1.0

    def rule(self, at):
        return ol.step(-self._slope(at.margin, 0.0, 0.0))

    @property
    def _slope(self):
        return ol.losses.MARGIN_LOSSES["perceptron" if self.rate < 9 else "hinge"].slope


def test_a_parameter_is_left_open_only_if_all_that_depends_on_it_is_followed():
    assert bounds.prove(Early, "pa1")
    assert_unknown(Early, "pa1", "when the learner was built", for_every="C")
    assert bounds.prove(Switching, "novikoff")
    assert_unknown(Switching, "novikoff", "may depend on an open parameter", for_every="rate")
    assert_unknown(ol.ROMMA(), "romma", "noise cannot be left open", for_every="noise")


def novikoff_with(**members):
    return type("Mine", (Novikoff,), members)()


def bounded_by(bound):
    return novikoff_with(sides=lambda self, run, u: Sides(run.total(run.mistakes), bound(run, u)))


def never_applies(self, run):
    if run.problem.squared.max() < run.problem.squared.min():
        return comparators.separator(run)
    raise NotApplicable("its longest row is not its shortest")


def excuses_itself(self, run, u):
    raise NotApplicable("no")


@pytest.mark.parametrize(
    ("theorem", "reason"),
    [
        (bounded_by(lambda run, u: np.exp(run.radius_squared * (u @ u))), "np.exp"),
        (bounded_by(lambda run, u: run.radius_squared * math.sqrt(u @ u) ** 2), "np.sqrt"),
        (bounded_by(lambda run, u: run.squared * (u @ u)), "one round's values"),
        (bounded_by(lambda run, u: run.radius_squared[0] * (u @ u)), "indexing"),
        (bounded_by(lambda run, u: np.cumsum(u @ u) * run.radius_squared), "np.cumsum"),
        (bounded_by(lambda run, u: run.radius_squared * (u @ u) + (1 / run.total(run.losses_of(u))) ** 2), "by zero"),
        (bounded_by(lambda run, u: run.radius_squared * (u @ u) + np.maximum.accumulate(-run.squared)), "negative"),
        (novikoff_with(comparator=lambda self, run: run.problem.X.mean(axis=0)), "run.problem.X"),
        (novikoff_with(comparator=never_applies), "no stream meets"),
        (novikoff_with(invariants=excuses_itself), "`invariants`"),
        (novikoff_with(seeds=100), "expectation"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_theorem_that_is_not_modelled(theorem, reason):
    assert_unknown(ol.Perceptron(), theorem, reason)


def test_a_true_bound_that_has_no_invariants_yet_is_not_refuted():
    assert_unknown(ol.ShiftingPerceptron(), "tracking", "only for λ = 0")


def test_a_comparator_that_moves_is_not_taken_for_one_vector():
    moving = novikoff_with(comparator=lambda self, run: comparators.moving(run, cost=len))
    assert_unknown(ol.Perceptron(), moving, "not one vector")


def test_only_what_the_comparator_ensures_is_assumed():
    """Half a separator is none, whatever `inputs` says."""
    assert bounds.prove(ol.Perceptron(), novikoff_with(comparator=lambda self, run: 2 * comparators.separator(run)))
    halved = novikoff_with(comparator=lambda self, run: comparators.separator(run) / 2)
    assert bounds.prove(ol.Perceptron(), halved).verdict == "refuted"


def test_each_case_of_a_theorems_own_if_is_proved():
    theorem = bounded_by(lambda run, u: run.radius_squared * min(u @ u, 1e6))
    assert bounds.prove(ol.Perceptron(), theorem).state["‖u‖²"] > 1e6


@pytest.mark.parametrize(("stage", "invariant"), [("start", lambda n: (1, n)), ("invariant", lambda n: (n, 0))])
def test_an_invariant_is_not_taken_on_trust(stage, invariant):
    def invariants(self, run, u):
        yield ProofStep("false", *invariant(run.weights.squares[1]))

    assert bounds.prove(ol.Perceptron(), novikoff_with(invariants=invariants)).stage == stage


class Bare(Theorem):
    name = "bare"
    inputs = "separable"

    def comparator(self, run):
        return comparators.separator(run)

    def sides(self, run, u):
        return Sides(np.cumsum(run.mistakes), run.radius_squared * (u @ u))


@pytest.mark.parametrize("learner", [ol.Perceptron(), ol.PassiveAggressive("PA")], ids=repr)
def test_a_theorem_with_no_invariants_borrows_them(learner):
    assert bounds.prove(learner, Bare())


def test_time_can_run_out():
    assert_unknown(ol.Pegasos(), "pegasos", "time ran out", seconds=1e-9)


def test_a_term_that_may_be_undefined_is_never_simplified_away():
    quotient = terms.ONE / terms.real("x")
    assert terms.is_defined(terms.ZERO * quotient) is ~terms.real("x").equals(0)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    monkeypatch.delitem(sys.modules, "bounds.proving")
    with pytest.raises(ImportError, match=r"onlinelin\[prove\]"):
        bounds.prove(ol.Perceptron(), "novikoff")
