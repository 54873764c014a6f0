"""What the common checks do not reach in the learners for drift, budgets, experts and strategic agents."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin.features import Fourier, Pipeline
from tests import reference
from tests.zoo import GAUSSIAN, WIDE, ZOO, gaussian, stream, wide, with_one


def test_the_shifting_perceptron_follows_labels_that_flip():
    X = np.tile(np.eye(16), (40, 1))
    y = np.repeat([1, -1] * 10, 32)
    travel = 19 * 2 * 4
    tuned = ol.ShiftingPerceptron((travel / 4 - 1) / 2, fit_intercept=False)
    plain = ol.Perceptron(fit_intercept=False)
    assert [model.learn_many(X, y).mistakes.sum() for model in (tuned, plain)] == [320, 624]


def test_agents_that_move_to_the_boundary_are_taken_back():
    points = np.random.default_rng(0).normal(size=(3000, 3))
    points = points[abs(points[:, 0]) > 0.02]
    y = np.where(points[:, 0] > 0, 1, -1)
    model, shown = ol.StrategicPerceptron(0.7, classes=(-1, 1)), points.copy()
    for x, label in zip(shown, y, strict=True):
        unit = model.weights / np.linalg.norm(model.weights) if model.n_updates else np.zeros(3)
        if 0 <= unit @ x < 0.7:
            x += (0.7 - unit @ x) * unit
        model.learn_one(x, label)
    _, updates, weights = reference.run(reference.strategic_perceptron(shown, y, 0.7))
    assert (updates & (shown != points).any(axis=1)).sum() > 1
    assert_allclose(model.weights, weights)
    assert model.n_errors <= (points**2).sum(axis=1).max() / 0.02**2


def test_momentum_fits_separable_rows_sooner_than_plain_descent():
    X = np.random.default_rng(0).normal(size=(50, 9))
    y = np.sign(X[:, 0])
    order = np.random.default_rng(1).integers(50, size=5000)
    losses = []
    for model in (ol.AcceleratedPerceptron(), ol.SGD("squared_hinge", schedule="constant")):
        model.learn_many(X[order], y[order])
        losses.append(ol.losses.squared_hinge(y * model.score_many(X)).mean())
    assert losses[0] < losses[1] / 10


def test_momentum_on_rows_that_contradict_each_other_stops_with_the_cause():
    features, y = np.random.default_rng(0).integers((10, 2), size=(10**5, 2)).T
    with pytest.raises(ol.DivergenceError, match="no hyperplane separates"):
        ol.AcceleratedPerceptron(rho=1).learn_many(np.eye(10)[features], y, epochs=20, trace=False)


@pytest.mark.xdist_group("projectron")
def test_the_plain_projectron_equals_its_reference_and_stops_storing():
    X, y = stream(400)
    X[:, 2:] = 0
    model = ol.Projectron(WIDE, 0.05)
    scores, *_ = reference.run(reference.projectron(wide(X) + 1, y, 0.05, False))
    assert_allclose(model.learn_many(X, y).scores, scores, atol=1e-7)
    assert len(model.support) < 10 < model.n_updates / 5


@pytest.mark.parametrize("model", [ol.Forgetron(GAUSSIAN, 20), ol.Projectron(GAUSSIAN, budget=20)], ids=repr)
def test_a_budget_is_kept_for_all_classes_together(model):
    X, y = ZOO["softmax"].stream(400)
    small, roomy = ol.OneVsRest(model), ol.OneVsRest(model.fresh(budget=400))
    small.learn_many(X, y)
    assert len(small.support) == 20
    unlimited = ol.OneVsRest(ol.KernelPerceptron(GAUSSIAN))
    assert_allclose(roomy.learn_many(X, y).scores, unlimited.learn_many(X, y).scores, atol=1e-9)


@pytest.mark.xdist_group("majority")
def test_halving_errs_once_for_each_halving_and_keeps_its_last_expert():
    votes = np.array(list(itertools.product((0, 1), repeat=5))).T
    model = ol.WeightedMajority(0.0)
    assert model.learn_many(votes, np.ones(5, int)).mistakes.sum() == 5
    assert_array_equal(model.weights, votes.all(axis=0))
    with pytest.raises(ol.DivergenceError, match="every expert has now been wrong"):
        model.learn_one(votes[0], 0)
    assert model.predict_one(votes[0]) == 1


@pytest.mark.xdist_group("majority")
def test_votes_may_be_signs_or_bits_and_a_weight_recovers_from_underflow():
    X, y = stream()
    scores = [ol.WeightedMajority().learn_many(votes, y).scores for votes in (X > 0, np.where(X > 0, 1, -1))]
    assert_array_equal(*scores)
    model = ol.WeightedMajority()
    model.learn_many([[1, 0]] * 6001, [1] * 3000 + [0] * 3001)
    assert_allclose(model.weights, [1 / 3, 2 / 3])


def test_hedge_pays_the_mean_of_given_losses_and_weighs_squared_errors():
    X = np.random.default_rng(0).random((80, 4))
    totals = np.cumsum(X, axis=0) - X
    paid = (np.exp(-totals) * X).sum(axis=1) / np.exp(-totals).sum(axis=1)
    assert_allclose(ol.Hedge().learn_many(X, np.zeros(80)).scores, paid)
    scores, *_ = reference.run(reference.hedge(X, X[:, 1] ** 2, 2.0, 0.0, 2))
    assert_allclose(ol.Hedge(2.0, loss="squared").learn_many(X, X[:, 1] ** 2).scores, scores)


@pytest.mark.parametrize("rate", [None, 0.05])
def test_exponentiated_gradient_in_both_forms(rate):
    X, y = ZOO["hedge"].stream()
    plain = ol.ExponentiatedGradient(rate, fit_intercept=False)
    assert_allclose(plain.learn_many(X, y).scores, reference.run(reference.exponentiated_gradient(X, y, rate))[0])
    expected = reference.run(reference.signed_exponentiated_gradient(with_one(X), y, rate, 2.0))[0]
    assert_allclose(ol.ExponentiatedGradient(rate, 2.0).learn_many(X, y).scores, expected, atol=1e-12)


def test_fourier_features_have_the_kernel_as_their_mean_product():
    X, _ = stream(40)
    X /= 2
    rows = Fourier(0.3, 20_000).transform_many(X)
    assert_allclose((rows**2).sum(axis=1), 1)
    assert abs(rows @ rows.T - gaussian(X, X)).max() < 4 / np.sqrt(2 * 20_000)
    angles = np.arctan2(*np.split(Fourier(0.3, 20_000).transform_many(1e-3 * np.eye(9)), 2, axis=1)[::-1]) * 1e3
    assert_allclose(rows, np.hstack([np.cos(X @ angles), np.sin(X @ angles)]) / np.sqrt(20_000), atol=1e-12)


def test_fourier_features_do_not_depend_on_the_layout_or_on_later_columns():
    X, _ = stream(40)
    X[:, 5:] = 0
    expected = Fourier(0.3, 8, seed=2).transform_many(X[:, :5])
    assert_allclose(Fourier(0.3, 8, seed=2).transform_many(sparse.csr_array(X)), expected)
    with pytest.raises(ol.InputError, match="put a Hasher in front"):
        Pipeline(Fourier(0.3), ol.Perceptron()).learn_many(sparse.csr_array((1, 2**24)), [1])


@pytest.mark.parametrize(
    ("loss", "parameters", "values"),
    [
        ("rescaled_hinge", (np.log(2),), [1.75, 1, 0, 0]),
        ("margin_pinball", (0.5,), [3, 1, 0.5, 2]),
        ("truncated_pinball", (0.5, 2.0), [3, 1, 0.5, 1]),
        ("smoothed_hinge", (2.0,), [2, 0.25, 0, 0]),
        ("logitron", (2.0, 4.0), [2 * 13**0.5 - 4, 4 * 2**0.5 - 4, 2 * 5**0.5 - 4, 0]),
        ("logitron", (-1.0, -1.0), [2, 1 / 2, 1 / 4, 1 / 7]),
    ],
)
def test_a_loss_has_the_values_worked_by_hand_and_the_slope_of_those(loss, parameters, values):
    value = getattr(ol.losses, loss)
    assert_allclose(value([-2, 0, 2, 5], *parameters), values)
    at = np.linspace(-4.03, 6.03, 40)
    slopes = (value(at + 1e-6, *parameters) - value(at - 1e-6, *parameters)) / 2e-6
    assert_allclose(ol.losses.derivative(loss, at, parameters), slopes, atol=1e-6)


def test_sgd_passes_on_both_parameters_of_a_loss():
    model = ol.SGD("logitron", 1.0, loss_parameter=(2, 4), fit_intercept=False)
    model.learn_many([[1.0], [1.0]], [1, 1])
    assert model.weights == pytest.approx(2**-0.5 - ol.losses.derivative("logitron", 2**-0.5, (2, 4)))
    with pytest.raises(ol.ParameterError, match="k > 1 and μ > 0"):
        ol.SGD("logitron", loss_parameter=(2, -1))
