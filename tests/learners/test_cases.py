"""Faults that users of similar libraries have met."""

import multiprocessing
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin import catalog
from onlinelin.engine import batch
from onlinelin.jit import compiler
from tests.zoo import stream


def trained(model, X, y, **options):
    model.learn_many(X, y, **options)
    return model


@pytest.mark.parametrize(
    "x",
    [
        np.array([1.0, 0]),
        [1, 0],
        (1, 0),
        sparse.csr_array([[1.0, 0]]),
        sparse.csr_matrix([[1, 0]]),
        {"a": 1, "b": 0},
    ],
)
def test_the_intercept_is_the_same_in_every_layout(x):
    model = ol.Perceptron()
    assert [model.learn_one(x, 1) for _ in range(3)] == [None, 1, 1]
    assert (model.intercept, model.weights.tolist(), model.score_one(x), model.score_one(x)) == (
        1,
        [1, 0],
        2,
        2,
    )


@pytest.mark.parametrize(
    ("labels", "classes"),
    [((0, 1), None), ((False, True), None), ((-1.0, 1.0), None), (("ham", "spam"),) * 2],
)
def test_labels_of_any_spelling_give_the_same_weights(labels, classes):
    X, y = stream()
    model = trained(ol.Perceptron(classes=classes), X, [labels[int(label > 0)] for label in y])
    assert_array_equal(model.weights, trained(ol.Perceptron(), X, y).weights)
    assert model.classes == labels
    assert type(model.predict_one(X[0])) is type(labels[0])


def test_pa_counts_the_intercept_in_the_norm():
    model = ol.PassiveAggressive("PA")
    model.learn_one([0.1], 1)
    assert model.score_one([0.1]) == 1
    signs = np.resize([1, -1], 150)
    assert trained(ol.PassiveAggressive("PA"), 0.1 * signs[:, None], signs).n_mistakes == 36


@pytest.mark.parametrize(("x", "weight", "expected"), [(1, 5, 1), (0.1, 5, 0.5), (1, 0, 0)])
def test_an_importance_weight_scales_c(x, weight, expected):
    model = ol.PassiveAggressive(fit_intercept=False)
    model.learn_one([x], 1, weight=weight)
    assert model.weights.tolist() == [expected]


def test_multiclass_pa_splits_the_step_between_two_classes():
    model = ol.Multiclass(ol.PassiveAggressive("PA", fit_intercept=False), classes=("a", "b"))
    model.learn_one([1], "a")
    assert model.weights.tolist() == [[0.5], [-0.5]]


def test_aggressive_romma_drops_a_constraint_that_is_slack():
    model = trained(ol.ROMMA(aggressive=True, fit_intercept=False), [[1, 0], [0.5, 0.1]], [1, 1])
    assert_allclose(model.weights, np.array([0.5, 0.1]) / 0.26)


OTHERS = ("kernel", "voted", "forgetron", "projectron", "structured", "margin", "accelerated", "auto")
LINEAR = [name for name in catalog.LEARNERS if not name.startswith(OTHERS)]


@pytest.fixture(scope="module", params=["gaussian", "one-hot"])
def noisy_million(request):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10**6, 10)) if request.param == "gaussian" else np.eye(10)[rng.integers(10, size=10**6)]
    y = np.where(X @ np.linspace(-1, 1, 10) > 0, 1, -1)
    return X, np.where(rng.random(len(y)) < 0.1, -y, y)


@pytest.mark.xdist_group("noise")
@pytest.mark.parametrize("name", LINEAR)
def test_a_million_noisy_rows_leave_the_state_finite(noisy_million, name):
    model = catalog.make(name, {})
    trace = model.learn_many(*noisy_million)
    assert np.isfinite(model.weights).all()
    assert np.isfinite(trace.scores).all()
    if name in ("perceptron", "pa", "pa1", "pa2", "romma", "aggressive-romma"):
        assert trace.errors[-100_000:].mean() < 0.4


def test_a_zero_score_is_a_mistake_but_need_not_be_an_error():
    model = trained(ol.Perceptron(fit_intercept=False, classes=(-1, 1)), np.eye(20), [-1] * 20)
    assert (model.n_mistakes, model.n_errors) == (20, 0)


def test_arrays_of_any_kind_give_the_same_model_without_more_compilation(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "_BLOCK_VALUES", 2**15)
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(5000, 17)) * 1.0, rng.choice([-1, 1], 5000)
    expected = trained(ol.Perceptron(), X, y)
    expected.learn_one(X[0], y[0]), expected.learn_many(X[:2], y[:2])
    np.save(tmp_path / "rows.npy", X)
    read_only = X.copy()
    read_only.flags.writeable = False
    expected.score_many(np.asfortranarray(X))  # the transposer is compiled once, for all learners
    compiled = len(compiler._results)
    for rows in (
        read_only, np.repeat(X, 2, axis=1)[:, ::2], np.asfortranarray(X), np.load(tmp_path / "rows.npy", mmap_mode="r"),
        X.astype(int), X.astype(bool), X.astype(">f8"), X.astype(np.float16),
    ):  # fmt: skip
        model = trained(ol.Perceptron(), rows[:4990], y[:4990])
        for x, label in zip([*rows[4990:], rows[0], *rows[:2]], [*y[4990:], y[0], *y[:2]], strict=True):
            model.learn_one(x, label)
        assert_array_equal(model.weights, expected.weights)
    assert len(compiler._results) == compiled


@pytest.mark.parametrize(("values", "indices"), [(np.float64, np.int64), (np.float32, np.int32)])
def test_sparse_dtypes_give_the_same_model(values, indices):
    X, y = stream()
    other = sparse.csr_array(X.astype(values))
    other.indices, other.indptr = other.indices.astype(indices), other.indptr.astype(indices)
    assert_array_equal(*(trained(ol.PassiveAggressive(), rows, y).weights for rows in (other, sparse.csr_array(X))))


@pytest.mark.parametrize("model", [ol.Perceptron(), ol.ROMMA(), ol.BalancedWinnow(), ol.KernelPerceptron()], ids=repr)
def test_float32_rows_give_the_model_of_the_same_values_in_float64(model):
    X, y = stream()
    narrow, single = trained(model.fresh(), X.astype(np.float32), y), model.fresh()
    for x, label in zip(X.astype(np.float32), y, strict=True):
        single.learn_one(x, label)
    assert_allclose(narrow.score_many(X), trained(model.fresh(), X, y).score_many(X), rtol=1e-12)
    assert_array_equal(narrow.score_many(X), single.score_many(X))


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_canonical_input_is_not_copied(layout):
    X, y = layout(np.random.default_rng(0).normal(size=(4000, 500))), np.resize([1, -1], 4000)
    model = trained(ol.Perceptron(), X, y)
    model.score_many(X)
    tracemalloc.start()
    model.learn_many(X, y), model.score_many(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 500 / 4


@pytest.mark.parametrize("head", [ol.Multiclass, ol.OneVsRest])
def test_a_class_may_first_appear_mid_stream(head):
    X, y = [{"hi": 1}, {"buy": 1}, {"login": 1}] * 4, ["ham", "spam", "phish"] * 4
    single, batch = head(), trained(head(), X, y)
    guesses = [single.learn_one(x, label) for x, label in zip(X, y, strict=True)]
    assert guesses[:2] == [None, "ham"]
    assert (single.classes, single.predict_one({"login": 1})) == (("ham", "spam", "phish"), "phish")
    assert_array_equal(single.weights, batch.weights)
    assert (single.n_errors, single.n_mistakes) == (batch.n_errors, batch.n_mistakes)


def weights_after(seed):
    model, (X, y) = ol.PassiveAggressive(), stream(3000, seed)
    for x, label in zip(X.tolist(), y.tolist(), strict=True):
        model.learn_one(dict(enumerate(x)), label)
    return model.weights


def test_threads_give_the_serial_results():
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(weights_after, range(4))), list(map(weights_after, range(4))))


@pytest.mark.parametrize("model", [ol.Perceptron(), ol.KernelPerceptron()], ids=repr)
def test_threads_can_predict_from_one_model(model):
    X, y = stream(2000)
    rows = [dict(enumerate(x)) for x in X.tolist()]
    model = trained(model.fresh(), rows, y)
    expected = list(map(model.score_one, rows))
    with ThreadPoolExecutor(4) as pool:
        assert all(scores == expected for scores in pool.map(lambda _: list(map(model.score_one, rows)), range(4)))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_training_gives_the_serial_results():
    expected = list(map(weights_after, range(2)))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.map(weights_after, range(2)), expected)
