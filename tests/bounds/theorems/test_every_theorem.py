"""What each theorem must do. A new one is found by these tests, and fails them until it has a pin."""

from functools import partial

import numpy as np
import pytest

import bounds
import onlinelin as ol
from bounds.catalog import theorems
from bounds.checking import record
from bounds.comparators import Moving
from bounds.judge import SCORES_FOLLOW_WEIGHTS
from bounds.recording.settings import RECORDER_SETTINGS, Request, Settings
from bounds.search.falsification import Claim
from bounds.search.schedule import Extent
from tests.bounds import outside
from tests.bounds.theorems import by_hand, by_hand_drift, by_hand_regret

pytestmark = pytest.mark.xdist_group("bounds")
PINS = by_hand.PINS | by_hand_drift.PINS | by_hand_regret.PINS
every_theorem = pytest.mark.parametrize("name", theorems())
# Enough for one long and one wide stream, but short ones.
QUICK = {"streams": 24, "length": 300, "width": 40}


class Idle(outside.Hidden):
    """It has the parameters and the first weights of one of our learners, and never learns."""

    def __init__(self, learner, seed=0):
        super().__init__(learner.fresh(), **learner.parameters | {"fit_intercept": learner.fit_intercept})
        if hasattr(learner, "general_form"):
            self.general_form = learner.general_form
        if isinstance(learner, ol.StrategicPerceptron):  # its agents must see them
            self.weights = None

    def learn_one(self, x, y):
        pass


class IdleTagger(ol.StructuredPerceptron):
    def learn_many(self, X, y, **options):
        return super().learn_many(X, y, weight=0.0)


class IdleCommittee(ol.Committee):
    def learn_many(self, X, y, **options):
        return super().learn_many(X, y, weight=0.0, **options)


def never_learning(learner):
    if isinstance(learner, ol.Committee):
        return IdleCommittee(learner.members)
    if isinstance(learner, bounds.Mixed):
        return bounds.Mixed(outside.AlwaysPasses())
    if isinstance(learner, ol.StructuredPerceptron):
        return IdleTagger()
    return partial(Idle, learner)


def run_of(pin, audit=True):
    return record(pin.learner, Request(*pin.stream, pin.weight, audit=audit))


def comparator_of(pin, run):
    if callable(pin.u):
        return pin.u(run)
    return pin.u if isinstance(pin.u, Moving) else np.array(pin.u, float)


@every_theorem
@pytest.mark.parametrize("audit", [True, False], ids=["audited", "unaudited"])
def test_both_sides_are_as_worked_by_hand(name, audit):
    for pin in PINS[name]:
        run = run_of(pin, audit)
        with np.errstate(all="ignore"):
            sides = theorems()[name].sides(run, comparator_of(pin, run))
        assert pin.observed > 0
        assert np.ravel(sides.observed)[-1] == pytest.approx(pin.observed, rel=pin.precision)
        assert np.ravel(sides.bound)[-1] == pytest.approx(pin.bound, rel=pin.precision)


@every_theorem
def test_each_step_of_the_audit_is_as_worked_by_hand(name):
    assert any(pin.steps for pin in PINS[name])
    for pin in PINS[name]:
        run = run_of(pin)
        with np.errstate(all="ignore"):
            steps = list(theorems()[name].audit(run, comparator_of(pin, run)))
        for number, expected in pin.steps.items():
            found = np.array([np.broadcast_arrays(s.left, s.right, s.where, run.margins)[:3] for s in steps])
            assert found[:, :2, number - 1] == pytest.approx(np.array(expected), rel=pin.precision, abs=1e-12)
            assert found[:, 2, number - 1].all()


@every_theorem
def test_a_learner_that_never_learns_fails_a_step_of_the_theorems_own_audit(name):
    learner = never_learning(theorems()[name].learners()[0])
    found = bounds.falsify(learner, name)
    assert found.result.proof_failure.step != SCORES_FOLLOW_WEIGHTS


@every_theorem
def test_a_learner_that_never_learns_is_rejected_even_with_no_audit(name):
    learner = never_learning(theorems()[name].learners()[0])
    trials = Claim(learner, theorems()[name], audit=False).trials(Extent(streams=60))
    assert any(result.verdict == "violated" for _, result in trials)


@every_theorem
def test_our_learners_raise_no_alarm_at_any_scale(name):
    bounds.assert_holds(theorems()[name].learners()[0], name, seed=1, scales=(1.0, 1e-6, 1.0, 1e6), **QUICK)


@pytest.mark.parametrize("name", [name for name, theorem in theorems().items() if theorem.tight()])
def test_a_tight_bound_is_attained(name):
    result = bounds.check(*theorems()[name].tight(), theorems=name)[name]
    assert result.verdict != "violated"
    assert 0.99 <= result.ratio <= 1 + 1e-9


def long_pin(name, learner):
    """A stream on which a rule updates often, weighted if the theorem allows."""
    X, y = bounds.streams.noisy(bounds.streams.separable(400, 2, 0.3, radius=3), 0.03)
    is_weighted = theorems()[name].covers_importance
    weight = np.resize([1, 0.5, 3] if is_weighted else 1, 400)
    return PINS[name][0]._replace(learner=learner, stream=(X, y), weight=weight)


@pytest.mark.parametrize("name", [name for name, theorem in theorems().items() if theorem.observed == "updates"])
@pytest.mark.parametrize("audit", [True, False], ids=["audited", "unaudited"])
def test_the_updates_that_are_derived_are_those_that_our_learner_made(name, audit):
    pin = long_pin(name, theorems()[name].learners()[0])
    run = run_of(pin, audit)
    trace = pin.learner.fresh().learn_many(*pin.stream, weight=pin.weight)
    assert (trace.updates & ~trace.mistakes).any()
    derived = theorems()[name].sides(run, np.ones(run.problem.width)).observed
    assert derived.tolist() == np.cumsum(pin.weight * trace.updates).tolist()


@pytest.mark.parametrize("project", [False, True])
def test_the_norms_that_are_derived_for_pegasos_are_its_own(project):
    pin = long_pin("pegasos", ol.Pegasos(0.1, project))
    audited, derived = (theorems()["pegasos"].sides(run_of(pin, audit), np.ones(3)) for audit in (True, False))
    assert derived.observed == pytest.approx(audited.observed)


@every_theorem
def test_a_theorem_names_each_setting_that_it_reads(name, monkeypatch):
    read = set()
    get = Settings.get
    monkeypatch.setattr(Settings, "get", lambda self, name, *default: read.add(name) or get(self, name, *default))
    pin = PINS[name][0]
    bounds.check(pin.learner, *pin.stream, theorems=name)
    assert read <= {*theorems()[name].settings, *RECORDER_SETTINGS}


@pytest.mark.parametrize(
    ("theorem", "learner", "claim"),
    [
        ("linear-hinge", ol.NormalizedWinnow(0.2), {"rate": 0.1}),
        ("linear-hinge", ol.Winnow(2.1), {"rate": np.log(2)}),
        ("linear-hinge", ol.PNormPerceptron(3), {"link": ol.links.PNorm(4)}),
        ("p-norm", ol.PNormPerceptron(3), {"p": 4}),
        ("balanced-winnow", ol.BalancedWinnow(0.2), {"rate": 0.1}),
        ("fixed-margin", ol.Perceptron(margin=2), {"margin": 1}),
        ("normalised-margin", ol.MarginPerceptron(0.5, 0.05), {"epsilon": 0.95}),
        ("noisy-romma", ol.ROMMA(noise=3.0), {"noise": 1.0}),
        ("alma", ol.ALMA(C=2.0), {"C": 2**0.5}),
        ("regret", ol.SGD(rate=0.11), {"rate": 0.1}),
        ("squared-hinge", ol.SGD("squared_hinge", 0.05), {"rate": 0.1}),
        ("pegasos", ol.Pegasos(0.11), {"l2": 0.1}),
        ("second-order", ol.SecondOrderPerceptron(covariance="full"), {"a": 1.1}),
        ("arow", ol.AROW(), {"covariance": "full"}),
        ("collins", ol.StructuredPerceptron(update="hinge", epsilon=50), {"update": "perceptron"}),
        ("pa1-regression", ol.PassiveAggressiveRegressor(C=0.55), {"C": 0.5}),
        ("accelerated", ol.AcceleratedPerceptron(8.5, fit_intercept=False), {"rho": 8}),
        ("strategic", ol.StrategicPerceptron(0.0), {"reach": 0.5}),
        ("tracking", ol.ShiftingPerceptron(1.1), {"decay": 1}),
        ("tracking-regret", ol.SGD(rate=0.5, radius=1.1), {"radius": 1}),
        ("projected-perceptron", ol.SGD("perceptron", 0.5, radius=4.0), {"rate": 0.45}),
        ("random-budget", ol.KernelPerceptron(budget=11), {"budget": 12}),
        ("forgetron", ol.Forgetron(ol.kernels.RBF(0.3), 9), {"budget": 8}),
        ("projectron", ol.Projectron(ol.kernels.RBF(0.3), 1.0), {"tolerance": 0.01}),
        ("weighted-majority", ol.WeightedMajority(0.9), {"beta": 0.5}),
        ("hedge", ol.Hedge(0.5, 0.021), {"share": 0.02}),
        ("ftrl", ol.FTRL(l1=0.01), {"l1": 0}),
        ("adagrad", ol.SGD("hinge", 0.51, "adagrad"), {"rate": 0.5}),
        ("least-squares", ol.KalmanRegressor(variance=1.01), {"variance": 1}),
        ("exponentiated-gradient", ol.ExponentiatedGradient(0.021, 3.0), {"rate": 0.02}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_audit_tells_a_near_relative_from_the_learner_claimed(theorem, learner, claim):
    assert bounds.falsify(learner, theorem, **claim).result.proof_failure
