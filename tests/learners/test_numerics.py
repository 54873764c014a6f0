"""Overflow, underflow and drift; the losses; and agreement with scikit-learn."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import Version
from sklearn import linear_model

import onlinelin as ol
from onlinelin import losses
from tests import reference
from tests.zoo import stream

TRAINABLE = losses.MARGIN_LOSSES | losses.REGRESSION_LOSSES


def test_a_weight_that_has_underflowed_recovers():
    model = ol.Winnow(threshold=1.5)
    for _ in range(2000):  # the second feature is promoted again each time
        model.learn_many([[1, 1], [0, 1], [0, 1]], [-1, 1, 1])
    assert model.weights[0] == 0
    trace = model.learn_many([[1, 0]] * 2100, [1] * 2100)
    assert (model.weights[0], trace.mistakes.sum()) == (2, 2001)


def test_winnow_equals_exact_arithmetic_on_a_noisy_boolean_stream():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(3000, 8)), np.where(rng.random(3000) < 0.3, 1, -1)
    y[X[:, 0] == 1] = 1
    w, mistakes = np.full(8, Fraction(1)), []
    for x, label in zip(X, y.tolist(), strict=True):
        mistakes.append(label * (w[x == 1].sum() - 8) <= 0)
        w[x == 1] *= Fraction(2) ** (label * mistakes[-1])
    assert_array_equal(ol.Winnow().learn_many(X, y).mistakes, mistakes)


@pytest.mark.parametrize("model", [ol.NormalizedWinnow(1.0), ol.BalancedWinnow(1.0), ol.PNormPerceptron(200)], ids=repr)
def test_underflow_never_changes_the_sign_of_a_score(model):
    model = model.fresh(fit_intercept=False)
    model.learn_many(
        [[5000, 5000, -1], [-1, -1, 3]], [-1 if type(model) is ol.NormalizedWinnow else 1, 1], weight=[1, 0]
    )
    model.learn_one([-9000, -9000, 0] if type(model) is ol.NormalizedWinnow else [0, 0, 0], -1)
    tiny = model.score_many([[0, 0, 1], [0, 0, -1], [1, -1, 1]])
    assert np.isfinite(model.weights).all()
    assert tiny[0] == -tiny[1] != 0
    assert np.sign(tiny[2]) == np.sign(tiny[0])


def test_huge_values_do_not_overflow_winnow():
    model = ol.Winnow()
    trace = model.learn_many([[1e6, -2e6], [1e6, 0], [0, 1e6]], [1, 1, 1])
    assert trace.scores.tolist() == [-1e6 - 2, np.finfo(float).max, -2]


@pytest.mark.parametrize("kernel", [None, ol.kernels.Linear()], ids=repr)
def test_romma_keeps_its_ceiling_on_noise(kernel):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000 if kernel is None else 3000, 5)), rng.choice([-1, 1], 20_000)
    model = ol.ROMMA(kernel=kernel, fit_intercept=False)
    model.learn_many(X, y[: len(X)])
    assert model.n_capped > 0
    assert np.isfinite(model.score_many(X)).all()
    if kernel is None:
        assert np.linalg.norm(X, axis=1).max() * np.linalg.norm(model.weights) == pytest.approx(1e6, rel=1e-9)


def test_romma_flags_a_row_that_points_against_it():
    model = ol.ROMMA(fit_intercept=False)
    model.learn_many([[2, 0], [3, 0]], [1, -1])
    assert (model.weights.tolist(), model.n_infeasible, model.n_updates) == ([0.5, 0], 1, 2)


@pytest.mark.parametrize("name", TRAINABLE)
def test_each_derivative_is_the_slope_of_its_loss(name):
    at, loss = np.random.default_rng(0).uniform(-4, 4, 200), getattr(losses, name)
    assert_allclose(losses.derivative(loss, at), (loss(at + 1e-7) - loss(at - 1e-7)) / 2e-7, rtol=1e-6, atol=1e-7)


def test_losses_have_their_published_values():
    assert [losses.zero_one(0), losses.perceptron(-2), losses.hinge(-2), losses.squared_hinge(-2)] == [
        1,
        2,
        3,
        9,
    ]
    assert [
        losses.smoothed_hinge(0),
        losses.smoothed_hinge(-2),
        losses.modified_huber(-2),
        losses.ramp(-5),
    ] == [0.5, 2.5, 8, 2]
    assert [losses.gaussian_hinge(1, 2), losses.hyperbolic_hinge(1, 2)] == pytest.approx(
        [2 / math.sqrt(2 * math.pi), 1]
    )
    assert [losses.logistic(0), losses.logistic(-1000), losses.log_cosh(1000)] == pytest.approx(
        [math.log(2), 1000, 1000 - math.log(2)]
    )
    assert [losses.huber(3), losses.pinball(-2, 0.9), losses.epsilon_insensitive(-1, 0.25)] == [
        2.5,
        1.8,
        0.75,
    ]
    assert losses.derivative("perceptron", 0) == -1
    assert losses.categorical_hinge([[1, 3, 2], [0, 5, 0]], [2, 1]).tolist() == [2, 0]
    assert losses.cross_entropy([0, 0, 0], 1) == pytest.approx(math.log(3))


@pytest.mark.parametrize("name", TRAINABLE)
def test_sgd_follows_each_loss_and_its_default_rate_bears_unscaled_columns(name):
    is_margin = name in losses.MARGIN_LOSSES
    X, y = stream(3000)
    model = (ol.SGD if is_margin else ol.SGDRegressor)(name, fit_intercept=False)

    def slope(score, label):
        return label * losses.derivative(name, label * score) if is_margin else losses.derivative(name, score - label)

    assert_allclose(
        model.fresh(schedule="constant").learn_many(X[:30], y[:30]).scores,
        reference.run(reference.sgd(X[:30], y[:30], slope, None))[0],
        atol=1e-12,
    )
    unscaled = X * np.logspace(-3, 8, X.shape[1])
    assert np.abs(model.fresh(schedule="constant").learn_many(unscaled, y).scores).max() < 100


def scikit_learns(kind, settings):
    if settings["learning_rate"].startswith("pa") and Version(sklearn.__version__) < Version("1.8"):
        loss = settings.get("loss", "hinge") if settings["learning_rate"] == "pa1" else "squared_hinge"
        return getattr(linear_model, f"PassiveAggressive{kind}")(C=settings["eta0"], loss=loss, **ONE_PASS)
    return getattr(linear_model, f"SGD{kind}")(**{"penalty": None} | ONE_PASS | settings)


ONE_PASS = {"max_iter": 1, "tol": None, "shuffle": False, "fit_intercept": False}
PERCEPTRON = {"loss": "perceptron", "learning_rate": "constant", "eta0": 1}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (ol.Perceptron(), PERCEPTRON),
        (ol.Perceptron(average=True), {**PERCEPTRON, "average": True}),
        (ol.PassiveAggressive("PA-I", 0.3), {"learning_rate": "pa1", "eta0": 0.3}),
        (ol.PassiveAggressive("PA-II", 0.3), {"learning_rate": "pa2", "eta0": 0.3}),
        (
            ol.SGD("logistic", 0.5, "decaying", 0.01),
            {"loss": "log_loss", "learning_rate": "invscaling", "eta0": 0.5, "penalty": "l2", "alpha": 0.01},
        ),
        (
            ol.PassiveAggressiveRegressor(C=0.3),
            {"loss": "epsilon_insensitive", "learning_rate": "pa1", "eta0": 0.3},
        ),
    ],
    ids=repr,
)
def test_weights_equal_scikit_learns_where_the_conventions_agree(ours, theirs):
    X, y = stream(1000)
    X, y, ours = X[X.any(axis=1)], y[X.any(axis=1)], ours.fresh(fit_intercept=False)
    ours.learn_many(X, y)
    peer = scikit_learns("Regressor" if isinstance(ours, ol.Regressor) else "Classifier", theirs)
    assert_allclose(ours.weights, peer.fit(X, y).coef_.ravel(), rtol=0, atol=1e-10)


@pytest.mark.parametrize("head", [lambda learner: learner, ol.Multiclass], ids=["binary", "softmax"])
def test_logistic_probabilities_match_the_scores(head):
    (X, y), model = stream(), head(ol.SGD("logistic", 0.2, l2=0.1))
    model.learn_many(X, y)
    probabilities, scores = model.predict_proba_many(X), model.score_many(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(
        np.log(probabilities[:, 1] / probabilities[:, 0]),
        scores if scores.ndim == 1 else np.diff(scores)[:, 0],
    )
    assert model.predict_proba_one(X[0]) == pytest.approx(dict(zip(model.classes, probabilities[0], strict=True)))


def test_a_full_covariance_bears_unscaled_columns():
    (X, y), model = stream(3000), ol.AROW(covariance="full")
    assert model.learn_many(X * np.logspace(0, 9, X.shape[1]), y).errors[-1000:].mean() < 0.2
