"""A user's rule does what it says, or is refused."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import onlinelin as ol
from onlinelin.features import Pipeline
from tests.zoo import Counting, Relaxation, Scaled, as_dicts, stream, with_one

pytestmark = pytest.mark.xdist_group("state")


def learner(base, rule, **members):
    return type("Mine", (base,), {"rule": rule, **members})


def sets_a_constant(self, at):
    self.G += at.x_squared
    return ol.step(1 / math.sqrt(self.G))


def forgets_a_tie(self, at):
    if at.margin < 0:
        gain = 1.0
    elif at.margin > 0:
        gain = 0.0
    return ol.step(gain)


def reads_a_counter(self, at):
    return ol.step(1 / (1 + self.n_updates))


def reads_a_property(self, at):
    return ol.step(self.pace)


def shrinks(self, at):
    return ol.step(1, 0.5, 0.1)


def narrows(self, at):
    return ol.step(1, precision=1)


def reads_the_norm(self, at):
    return ol.step(1 / (1 + at.w_squared))


def may_answer_nothing(self, at):
    if at.margin <= 0:
        return ol.step(1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (learner(ol.Classifier, sets_a_constant, G=0.0), r"sets G.*G = onlinelin\.state"),
        (learner(ol.Classifier, sets_a_constant, G=0.0, __annotations__={"G": float}), "sets G"),
        (learner(ol.Classifier, reads_a_counter), r"reads n_updates.*at\.updates"),
        (learner(ol.Classifier, reads_a_property, pace=property(lambda self: 1 / (1 + self.n_seen))), "reads pace"),
        (learner(ol.Classifier, may_answer_nothing), "on every path"),
        (learner(ol.Classifier, narrows), "precision"),
        (learner(ol.AROW, shrinks), "keep"),
        (learner(ol.AROW, reads_the_norm), "w_squared"),
        (learner(ol.Winnow, shrinks), "keep"),
        (lambda: learner(ol.Perceptron, shrinks)(average=True), "an average"),
        (lambda: ol.Multiclass(learner(ol.Perceptron, shrinks)()), "limit"),
        (lambda: learner(ol.KernelPerceptron, shrinks)(budget=5), "budget"),
        (learner(ol.Classifier, narrows, kernel=ol.kernels.RBF(1), __annotations__={"kernel": object}), "kernel"),
        (learner(ol.AROW, narrows, feature_rule=lambda self, feature: None), "feature_rule"),
        (learner(ol.Classifier, narrows, sums=ol.per_feature()), "no feature_rule"),
        (learner(ol.Classifier, forgets_a_tie), "margin of 0.*'gain'"),
        (learner(ol.Classifier, ol.Perceptron.rule, __init__=lambda self: None), "__init__"),
        (learner(ol.FTRL, ol.FTRL.rule, feature_rule=lambda self, feature: feature.push), "returns nothing"),
    ],
)
def test_a_rule_that_cannot_be_carried_out_is_refused(make, message):
    with pytest.raises(ol.ParameterError, match=message):
        make().learn_many(*stream())


@pytest.mark.parametrize("make", [learner(ol.Perceptron, shrinks), learner(ol.KernelPerceptron, shrinks)])
def test_a_subclass_gets_its_keep_and_limit(make):
    X, y = stream(30)
    model = make(**{"kernel": ol.kernels.Linear()} if issubclass(make, ol.KernelPerceptron) else {})
    model.learn_many(X, y)
    w = np.zeros(X.shape[1] + 1)
    for z in with_one(X) * y[:, None]:
        w = 0.5 * w + z
        w *= min(1, 0.1 / np.linalg.norm(w))
    assert_allclose([*model.weights, model.intercept], w)


def test_a_rare_step_that_cannot_be_honoured_stops_the_pass_there():
    def rule(self, at):
        return ol.step(1.0, precision=1.0 if at.t == 5 else 0.0)

    model = learner(ol.Classifier, rule)()
    with pytest.raises(ol.ParameterError, match=r"row 4.*precision"):
        model.learn_many(*stream())
    assert model.n_seen == 4


def test_each_output_keeps_its_own_state():
    X, _ = stream()
    y = X[:, :3].argmax(axis=1)
    model = ol.OneVsRest(Counting(), classes=(0, 1, 2))
    model.learn_many(as_dicts(X), y)
    for k in range(3):
        alone = Counting()
        alone.learn_many(as_dicts(X), y == k)
        assert model.declared("mistakes")[k] == alone.mistakes == alone.n_updates
        assert_array_equal(model.declared("moves")[k], alone.moves)
        assert_allclose(model.weights[k], alone.weights)
    with pytest.raises(AttributeError, match="cannot be set"):
        alone.mistakes = 0


def test_a_round_that_overflows_changes_no_declared_state():
    class Fragile(Counting):
        def feature_rule(self, feature):
            feature.moves += 1
            feature.weight += feature.push / (3 - self.mistakes)

    model = Fragile()
    with pytest.raises(ol.DivergenceError, match="row 2"):
        model.learn_many(np.ones((5, 2)), [1, -1, 1, -1, 1] * np.array([1, 1, 1, 1, 1]))
    assert model.mistakes == 2
    assert_array_equal(model.moves, [3, 3])


def test_a_pipeline_of_ones_own_parts_is_saved(tmp_path):
    X, y = stream()
    model = Pipeline(Scaled(), Relaxation())
    model.learn_many(as_dicts(X), y)
    model.save(tmp_path / "model")
    with pytest.raises(ol.FileError, match="transform=Scaled"):
        ol.load(tmp_path / "model", rule=Relaxation)
    loaded = ol.load(tmp_path / "model", rule=Relaxation, transform=Scaled)
    assert loaded.features[0].largest == model.features[0].largest != {}
    assert_array_equal(loaded.score_many(as_dicts(X)), model.score_many(as_dicts(X)))
