"""scikit-learn's and River's models, with no glue."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from river import linear_model as river
from river import multiclass, optim, preprocessing
from sklearn import linear_model as sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier

import bounds
import onlinelin as ol
from bounds import streams
from tests.processes import ROOT

pytestmark = [pytest.mark.xdist_group("bounds"), pytest.mark.filterwarnings("ignore::FutureWarning")]
X, y = streams.noisy(streams.separable(60, 3, 0.3, radius=2.0), 0.05)
TARGETS = X @ [1.0, -2.0, 0.5] + np.random.default_rng(0).normal(size=60) / 4
THREE = np.where(y > 0, np.where(X[:, 0] > 0, "a", "b"), "c")
CONSTANT = {"learning_rate": "constant", "eta0": 0.05, "penalty": None}
QUICK = {"streams": 16, "length": 60, "width": 10}
needs_old_pa = pytest.mark.skipif(not hasattr(sklearn, "PassiveAggressiveClassifier"), reason="it has been removed")


def river_descent(kind, loss):
    return kind(optim.SGD(0.05), loss, intercept_lr=0.05)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (sklearn.Perceptron, ol.Perceptron()),
        (sklearn.SGDClassifier("log_loss", **CONSTANT), ol.SGD("logistic", 0.05)),
        (sklearn.SGDClassifier("squared_hinge", **CONSTANT), ol.SGD("squared_hinge", 0.05)),
        (sklearn.SGDRegressor(**CONSTANT), ol.SGDRegressor("squared", 0.05)),
        (sklearn.SGDRegressor("huber", epsilon=0.3, **CONSTANT), ol.SGDRegressor("huber", 0.05, loss_parameter=0.3)),
        (river.Perceptron, ol.Perceptron()),
        (lambda: river.PAClassifier(0.2, 1, False), ol.PassiveAggressive("PA-I", 0.2, fit_intercept=False)),
        (river.PAClassifier(0.2, 2, False), ol.PassiveAggressive("PA-II", 0.2, fit_intercept=False)),
        (river_descent(river.LogisticRegression, optim.losses.Log()), ol.SGD("logistic", 0.05)),
        (river_descent(river.LinearRegression, optim.losses.Squared()), ol.SGDRegressor("squared", 0.1)),
        (
            river_descent(river.LinearRegression, optim.losses.Huber(0.3)),
            ol.SGDRegressor("huber", 0.05, loss_parameter=0.3),
        ),
    ],
)
def test_a_model_gets_the_report_of_our_learner_with_its_rule(theirs, ours):
    labels = TARGETS if ours.task == "regression" else y
    found = bounds.check(theirs, X, labels)
    expected = bounds.check(ours, X, labels)
    assert found.ok
    assert list(found) == list(expected)
    for name, result in found.items():
        assert result.verdict == expected[name].verdict
        assert result.audited_rounds == expected[name].audited_rounds
        if result.verdict != "not-applicable":
            assert_allclose(result.observed_by_round, expected[name].observed_by_round, atol=1e-12)
            assert result.bound == pytest.approx(expected[name].bound, rel=1e-4)


@needs_old_pa
def test_the_variant_and_settings_of_scikit_learns_pa_are_read():
    options = {"C": 0.2, "epsilon": 0.3, "fit_intercept": False}
    theirs = sklearn.PassiveAggressiveRegressor(loss="squared_epsilon_insensitive", **options)
    expected = bounds.check(ol.PassiveAggressiveRegressor("PA-II", **options), X, TARGETS)["pa2"]
    assert_allclose(bounds.check(theirs, X, TARGETS)["pa2"].bound_by_round, expected.bound_by_round)
    assert "leaves its intercept out" in str(bounds.check(sklearn.PassiveAggressiveClassifier, X, y))


@pytest.mark.parametrize("model", [sklearn.Perceptron(eta0=0.5), river.Perceptron()])
def test_a_search_passes_a_right_model(model):
    bounds.assert_holds(model, "hinge", **QUICK)


def test_a_counterexample_names_the_model_and_replays():
    found = bounds.falsify(river.PAClassifier(mode=0), "pa", **QUICK)
    with pytest.raises(AssertionError, match="leaves its intercept out of ‖x‖²"):
        exec(found.code, {"bounds": bounds, "PAClassifier": river.PAClassifier})


def test_a_rate_of_its_own_makes_the_intercept_another_constant():
    report = bounds.check(river.LogisticRegression(optim.SGD(0.04), intercept_lr=0.01), X, y)
    assert report.ok
    assert "constant=0.5:" in str(report)


@pytest.mark.parametrize(
    ("model", "addition"),
    [
        (sklearn.SGDClassifier(average=True, **CONSTANT), "averaging"),
        (sklearn.SGDClassifier(**CONSTANT | {"penalty": "l1", "alpha": 0.5}), "l1 penalty"),
        (river.LogisticRegression(optim.Adam()), "Adam steps"),
    ],
)
def test_another_algorithm_has_no_theorem_and_fails_one_that_is_named(model, addition):
    report = bounds.check(model, X, y)
    assert [result.verdict for result in report.values()] == ["not-applicable"]
    assert f"no theorem allows for its {addition}" in str(report)
    assert bounds.check(model, X, y, theorems="regret")["regret"].verdict == "violated"


def test_a_keyword_overrules_what_is_read():
    model = river.PAClassifier(0.2, 2, False)
    assert bounds.check(model, X, y, C=20.0)["pa2"].verdict == "violated"


@pytest.mark.parametrize("model", [sklearn.Perceptron(), river.LogisticRegression()])
def test_importance_weights_reach_the_model(model):
    assert bounds.check(model, X, y, weight=np.resize([0.0, 0.5, 3.0], 60)).ok


def test_each_class_has_the_mistakes_of_scikit_learns_own_multiclass_run():
    model = sklearn.Perceptron()
    classes = np.unique(THREE)
    mistakes = np.ones(3, int)  # every first score is 0
    model.partial_fit(X[:1], THREE[:1], classes=classes)
    for x, label in zip(X[1:], THREE[1:], strict=True):
        mistakes += np.where(classes == label, 1, -1) * model.decision_function([x])[0] <= 0
        model.partial_fit([x], [label])
    for given in (model, OneVsRestClassifier(model), multiclass.OneVsRestClassifier(river.Perceptron())):
        report = bounds.check(given, X, THREE, theorems="hinge")
        assert [report[f"hinge[{label}]"].observed for label in classes] == mistakes.tolist()
        assert [result.audited_rounds for result in report.values()] == [60] * 3


def test_a_trained_model_is_checked_from_the_start_and_is_not_changed():
    stream_model = river.LogisticRegression(optim.SGD(0.01))
    stream_model.learn_one({0: 1.0}, True)
    for model in (sklearn.Perceptron(warm_start=True, random_state=np.random.RandomState(0)).fit(X, y), stream_model):
        before = pickle.dumps(model)
        assert bounds.check(model, X, y).ok
        assert bounds.check(lambda own=model: own, X, y).ok
        assert pickle.dumps(model) == before


class Homemade(ClassifierMixin, BaseEstimator):
    def __init__(self, margin=1.0, keep=1.0):
        self.margin = margin
        self.keep = keep

    def partial_fit(self, X, y, classes=None):
        self.coef_ = getattr(self, "coef_", np.zeros(X.shape[1]))
        if y[0] * self.decision_function(X)[0] <= self.margin:
            self.coef_ = self.keep * self.coef_ + y[0] * X[0]

    def decision_function(self, X):
        return X @ self.coef_


def test_an_estimator_of_ones_own_is_audited_under_its_parameters():
    assert bounds.check(Homemade(), X, y, theorems="fixed-margin")["fixed-margin"].audited_rounds == 60
    assert bounds.check(Homemade(keep=0.9), X, y, theorems="fixed-margin")["fixed-margin"].proof_failure


def test_a_model_that_predicts_against_its_weights_is_caught():
    class Contrary(river.Perceptron):
        def predict_one(self, x):
            return not super().predict_one(x)

    assert "that of its weights" in bounds.check(Contrary, X, y)["hinge"].reason


def test_a_model_that_is_not_linear_cannot_be_audited():
    report = bounds.check(MLPClassifier((4,), random_state=0), X[:10], y[:10], theorems="hinge")
    assert "no audit can be had" in report["hinge"].reason


@pytest.mark.parametrize(
    ("model", "labels", "message"),
    [
        (sklearn.LogisticRegression(), y, "with partial_fit"),
        (sklearn.Perceptron(class_weight={1: 2}), y, "as weight= instead"),
        (preprocessing.StandardScaler() | river.Perceptron(), y, "check its last step"),
        (river.SoftmaxRegression(), THREE, "not known to learn them one against the rest"),
    ],
)
def test_what_cannot_be_checked_is_refused_with_the_cause(model, labels, message):
    with pytest.raises(ValueError, match=message):
        bounds.check(model, X, labels, theorems="hinge")


def test_neither_library_is_imported_by_a_check():
    code = """
import sys, bounds
from tests.bounds.outside import Perceptron
bounds.check(Perceptron, [[1.0]], [1], theorems="novikoff")
sys.exit("sklearn" in sys.modules or "river" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0
