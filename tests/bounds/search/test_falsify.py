import itertools

import numpy as np
import pytest
from river import linear_model

import bounds
import onlinelin as ol
from tests.bounds import outside


def pairs(learners):
    return [pytest.param(kind, theorem, id=kind.__name__) for theorem, kinds in learners.items() for kind in kinds]


@pytest.mark.parametrize(("kind", "theorem"), pairs(outside.BROKEN))
def test_a_fault_is_caught_in_a_few_rows_that_replay(kind, theorem):
    found = bounds.falsify(kind, theorem)
    assert len(found.y) <= 10
    with pytest.raises(AssertionError, match=r"proof fails|bound is broken"):
        exec(str(found), {"bounds": bounds, kind.__name__: kind})


@pytest.mark.parametrize(("kind", "theorem"), pairs(outside.RIGHT))
def test_a_right_variant_passes(kind, theorem):
    assert bounds.falsify(kind, theorem, streams=100) is None


class RiverPA:
    def __init__(self, fit_intercept=True):
        self.fit_intercept = fit_intercept
        self.model = linear_model.PAClassifier(mode=0, learn_intercept=fit_intercept)

    def learn_one(self, x, y):
        self.model.learn_one(dict(enumerate(x.tolist())), y > 0)

    def score_one(self, x):
        return sum(self.model.weights.get(j, 0.0) * value for j, value in enumerate(x)) + self.model.intercept


def test_rivers_pa_keeps_the_bound_only_without_its_intercept():
    with pytest.raises(AssertionError, match="a step of the proof fails"):
        bounds.assert_holds(RiverPA, "pa")
    with pytest.raises(AssertionError, match="the bound is broken"):
        bounds.assert_holds(RiverPA, "pa", audit=False)
    bounds.assert_holds(lambda: RiverPA(fit_intercept=False), "pa", streams=40)


def test_a_failing_step_is_reported_apart_from_a_broken_bound():
    result = bounds.check(outside.Decays, *bounds.streams.separable(50), theorems="novikoff")["novikoff"]
    assert result.verdict == "violated"
    assert result.broken_at is None
    assert result.proof_failure.step.startswith("(A)")
    assert result.proof_failure.left > result.proof_failure.right
    assert bounds.check(outside.Decays, *bounds.streams.separable(500), theorems="novikoff", audit=False).ok


def test_a_search_on_which_nothing_applies_does_not_pass():
    with pytest.raises(ol.ParameterError, match="needs the learner's C"):
        bounds.assert_holds(outside.PA, "pa1", streams=5)
    with pytest.raises(ol.ParameterError, match="diagonal"):
        bounds.assert_holds(ol.AROW, "arow", streams=5)


def test_a_failure_that_does_not_replay_is_an_error():
    updates = itertools.count()
    fickle = outside.variant(
        outside.Perceptron, "Fickle", update=lambda self, x, y, m: self.move(x, -y if next(updates) < 1 else y)
    )
    with pytest.raises(RuntimeError, match="seed its randomness"):
        bounds.falsify(fickle, "novikoff", fit_intercept=False, ties="mistake")


def test_a_score_that_is_not_finite_is_a_violation():
    kind = outside.variant(outside.Perceptron, "NotANumber", score_one=lambda self, x: np.nan)
    assert "not a finite number" in bounds.falsify(kind, "novikoff").reason


def test_a_keyword_that_no_theorem_reads_is_refused():
    with pytest.raises(ol.ParameterError, match="no theorem reads variant="):
        bounds.assert_holds(ol.PassiveAggressive, "pa1", variant="PA-II")


class Slips(ol.Classifier):
    def rule(self, at):
        return ol.step(1 / at.weight) if at.margin <= 0 else ol.PASS


class DividesByZero(ol.Classifier):
    def rule(self, at):
        return ol.step((1 - at.margin) / at.x_squared) if at.margin < 1 else ol.PASS


def stops(name, is_awake):
    return outside.variant(outside.Perceptron, name, fires=lambda self, margin: margin <= 0 and is_awake(self))


def drops_features_past(width):
    def update(self, x, y, margin):
        self.move(x * (np.arange(len(x)) < width), y)

    return outside.variant(outside.Perceptron, f"DropsPast{width}", update=update)


@pytest.mark.parametrize(
    "kind",
    [
        stops("StopsAtRound300", lambda self: self.rounds < 300),
        stops("StopsAtRound2500", lambda self: self.rounds < 2500),
        stops("StopsAfter128Updates", lambda self: self.count < 128),
        stops("StopsAfter1000Updates", lambda self: self.count < 1000),
        drops_features_past(64),
        drops_features_past(256),
    ],
    ids=lambda kind: kind.__name__,
)
def test_the_default_search_reaches_late_rounds_and_far_features(kind):
    found = bounds.falsify(kind, "novikoff")
    with pytest.raises(AssertionError, match="proof fails"):
        exec(str(found), {"bounds": bounds, kind.__name__: kind})


def test_late_rounds_are_reached_for_a_rule_that_has_long_converged():
    tires = outside.variant(outside.Winnow, "Tires", fires=lambda self, margin: margin <= 0 and self.rounds < 2500)
    assert len(bounds.falsify(tires, "littlestone", streams=12).y) >= 2500


@pytest.mark.parametrize(
    ("kind", "further"),
    [(stops("Stops", lambda self: self.count < 4000), {"length": 12_000}), (drops_features_past(512), {"width": 600})],
    ids=["length", "width"],
)
def test_the_search_can_be_told_to_go_further(kind, further):
    assert bounds.falsify(kind, "novikoff", streams=12) is None
    assert bounds.falsify(kind, "novikoff", streams=12, **further)


def test_a_size_past_the_limit_is_refused():
    with pytest.raises(ol.ParameterError, match="length must be a whole number from 1 to 100,000"):
        bounds.falsify(outside.Perceptron, "novikoff", length=10**6)


def test_a_fault_that_needs_importance_weights_is_found_and_replays():
    found = bounds.falsify(Slips, "novikoff")
    assert len(found.weight) == len(found.y) <= 3
    with pytest.raises(AssertionError, match="proof fails"):
        exec(str(found), {"bounds": bounds, "Slips": Slips})
    assert bounds.falsify(Slips, "novikoff", streams=20, weighted=False) is None


@pytest.mark.parametrize(
    "learner",
    [
        DividesByZero(fit_intercept=False),
        outside.variant(outside.PA, "ToNaN", update=lambda self, x, y, m: self.move(x, y * (1 - m) / (x @ x))),
        outside.variant(outside.PA, "Raises", update=lambda self, x, y, m: self.move(x, y * (1 - m) / float(x @ x))),
    ],
    ids=["rule", "nan", "exception"],
)
def test_a_rule_that_fails_on_a_zero_row_is_caught(learner):
    assert bounds.falsify(learner, "pa").X.tolist() == [[0.0]]


def test_a_fault_on_mostly_zero_rows_is_found():
    careless = outside.variant(
        outside.Perceptron, "Careless", update=lambda self, x, y, m: self.move(x, y * ((x != 0).mean() > 0.05))
    )
    assert bounds.falsify(careless, "hinge")


class LosesSparseRows(ol.Perceptron):
    def learn_one(self, x, y, weight=1.0):
        return super().learn_one(x, y, weight if isinstance(x, np.ndarray) else 0.0)


def test_our_learners_are_given_sparse_matrices_too():
    found = bounds.falsify(LosesSparseRows, "novikoff")
    with pytest.raises(AssertionError, match="proof fails"):
        exec(str(found), {"bounds": bounds, "LosesSparseRows": LosesSparseRows})
