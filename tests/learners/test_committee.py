"""Committees beside plain versions of their joining, and the Kalman filters that they are mostly made of."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import onlinelin as ol
from onlinelin.features import Pipeline, Squasher
from tests import reference
from tests.zoo import ZOO, stream, with_one

pytestmark = pytest.mark.xdist_group("auto")


def joined_classes(chances, y):
    """`chances` is indexed by round, member and class."""
    n = chances.shape[1]
    a, A, shares = np.full(n, 1 / n), 0.3 * np.eye(n), np.full(n + 1, 1 / (n + 1))
    for t, (own, label) in enumerate(zip(chances, y, strict=True), 1):
        L = np.log(own.clip(1e-6))
        p = softmax(a @ L)
        experts = np.vstack([own, p])
        yield shares @ experts
        B = L - (L @ p)[:, None]
        A = np.linalg.inv(np.linalg.inv(A) + (B * p * (p >= 1e-5)) @ B.T)
        a = a + A @ B[:, label]
        shares = shares * experts[:, label] / (shares @ experts[:, label])
        shares += (1 / (n + 1) - shares) / (t + 1) ** 2


def joined_numbers(answers, y):
    n = answers.shape[1]
    a, A, squares = np.zeros(n), 0.3 * np.eye(n), []
    for t, (own, label) in enumerate(zip(answers, y, strict=True)):
        c = own - own.mean()
        error = label - own.mean() - a @ c
        yield label - error
        if t:
            squares.append(error**2)
            u = A @ c
            a, A = a + u * error / (np.mean(squares) + c @ u), A - np.outer(u, u) / (np.mean(squares) + c @ u)


def chances_of(model, X, y):
    return model.fresh().learn_many(X, y, trace="probabilities").probabilities


BINARY = [ol.Kalman(variance=0.1), ol.FTRL(), Pipeline(Squasher(), ol.Kalman())]
MANY = [ZOO["any-classes"].model, ZOO["softmax"].model, ol.OneVsRest(ol.FTRL(), classes=(0, 1, 2))]


@pytest.mark.parametrize("members", [BINARY, MANY], ids=["binary", "multiclass"])
def test_classifiers_are_joined_as_by_the_reference(members):
    X, y = ZOO["softmax"].stream()
    y = y.clip(max=1 if members is BINARY else 2)
    expected = list(joined_classes(np.stack([chances_of(member, X, y) for member in members], axis=1), y))
    assert_allclose(chances_of(ol.Committee(members), X, y), expected, atol=1e-9)


def test_regressors_are_joined_as_by_the_reference():
    members = [ZOO[name].model for name in ("kalman-regressor", "pa-regressor", "sgd-regressor")]
    X, y = ZOO["pa-regressor"].stream()
    answers = np.column_stack([member.fresh().learn_many(X, y).scores for member in members])
    model = ol.Committee(members)
    assert_allclose(model.learn_many(X, y).scores, list(joined_numbers(answers, y)))
    own = np.column_stack([model.member(number).predict_many(X) for number in range(3)])
    assert_allclose(own @ model.shares, model.predict_many(X))


@pytest.mark.parametrize("model", [ol.Committee(BINARY), ol.Committee(MANY), ol.AnyClasses(), ol.FTRL()], ids=repr)
def test_recorded_probabilities_are_those_that_were_predicted(model):
    X, y = ZOO["softmax"].stream()
    y = y.clip(max=2 if model.task == "multiclass" or isinstance(model, ol.AnyClasses) else 1)
    y[:30] = np.arange(30) % 2
    recorded = chances_of(model, X, y)
    single = model.fresh()
    for t, (x, label) in enumerate(zip(X, y, strict=True)):
        if t >= 2:
            chances = single.predict_proba_one(x)
            assert_allclose([chances.get(k, 0) for k in range(recorded.shape[1])], recorded[t], atol=1e-12)
            assert_allclose(single.predict_proba_many([x])[0], list(chances.values()), atol=1e-12)
        single.learn_one(x, label)


def test_a_third_class_splits_the_two_sides():
    X, y = stream()
    y = np.append(y[:-1] > 0, 2)
    binary = reference.Belief(X.shape[1] + 1, 1.0, diagonal=True)
    for x, label in zip(with_one(X[:-1]), y[:-1], strict=True):
        binary.observe(x, label, 1 / (1 + np.exp(-binary.logit(x))))
    beliefs = [reference.Belief(X.shape[1] + 1, 1.0, diagonal=True) for _ in range(3)]
    for belief, half in zip(beliefs, (-0.5, 0.5), strict=False):
        belief.w, belief.S = half * binary.w, binary.S
    x = with_one(X)[-1]
    for k, p in enumerate(softmax([belief.logit(x) for belief in beliefs])):
        beliefs[k].observe(x, k == 2, p)
    model = ol.AnyClasses()
    model.learn_many(X[:-1], y[:-1])
    assert model.task == "binary"
    model.learn_one(X[-1], 2)
    assert model.task == "multiclass"
    assert_allclose(np.column_stack([model.weights, model.intercept]), [belief.w for belief in beliefs])


def test_past_its_most_classes_a_member_abstains():
    X, _ = stream()
    y = np.arange(len(X)) % 6
    model = ol.AnyClasses(most_classes=4)
    model.learn_many(X, y)
    assert_allclose(model.predict_proba_many(X), 1 / 6)
    assert len(model.weights) == 4


def test_a_row_that_one_member_refuses_is_learnt_by_none():
    X, y = ZOO["pa-regressor"].stream()
    model = ol.Committee([ZOO["pa-regressor"].model, ol.SGDRegressor(rate=1e6)])
    with pytest.raises(ol.DivergenceError) as refusal:
        model.learn_many(X, y)
    n = refusal.value.row
    alone = ZOO["pa-regressor"].new()
    alone.learn_many(X[:n], y[:n])
    assert model.n_seen == model.member(1).n_seen == n > 0
    assert_array_equal(model.member(0).weights, alone.weights)


def test_binary_members_follow_the_others_to_many_classes():
    X, y = ZOO["softmax"].stream()
    for model in (ol.Committee([ol.FTRL(), ol.Multiclass(ol.Kalman())]), ol.Committee(BINARY, classes=(0, 1, 2))):
        assert model.learn_many(X, y).errors.mean() < 0.45
        assert model.predict_proba_many(X).shape == (len(X), 3)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ([], "a list of models"),
        ([ol.Perceptron()], "Perceptron.. is neither"),
        ([ol.Kalman(), ol.KalmanRegressor()], "all classifiers or all regressors"),
        ([ol.Kalman(classes="ab"), ol.Kalman(classes="ba")], "the same classes"),
    ],
)
def test_members_that_do_not_go_together_are_refused(members, cause):
    with pytest.raises(ol.ParameterError, match=cause):
        ol.Committee(members)


@pytest.mark.parametrize("name", ["normalised-sgd", "normalised-regressor", "unit-free-regressor"])
def test_units_do_not_matter(name):
    X, y = ZOO[name].stream()
    model = ZOO[name].model.fresh(**{"l2": 0.0} if "normalised" in name else {})
    scale, origin = (1e7, 1e9) if model.task == "regression" else (1, 0)
    scores = model.fresh().learn_many(X * np.logspace(-30, 30, X.shape[1]), origin + scale * y).scores
    assert_allclose((scores[1:] - origin) / scale, model.learn_many(X, y).scores[1:], atol=1e-8)


@pytest.mark.parametrize("loss", ol.losses.REGRESSION_LOSSES)
def test_the_default_regressor_beats_the_mean_on_many_equal_columns(loss):
    signal = np.random.default_rng(0).normal(size=400)
    y = 5e4 + 300 * signal
    scores = ol.SGDRegressor(loss).learn_many(np.outer(signal, np.ones(2000)), y).scores
    assert np.sqrt(np.mean((scores - y)[1:] ** 2)) < 0.5 * y.std()
