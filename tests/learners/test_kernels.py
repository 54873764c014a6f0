"""The store of a kernel learner, in each of its forms."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import onlinelin as ol
from onlinelin import kernels
from tests.zoo import gaussian, stream


def wide_stream(n, width, density):
    rng = np.random.default_rng(0)
    return rng.integers(1, 3, (n, width)) * (rng.random((n, width)) < density) * 1.0, rng.choice([-1, 1], n)


def by_rows(gram, y):
    alpha, scores = np.zeros(len(y)), []
    for t, label in enumerate(y):
        scores.append(alpha @ gram[t])
        alpha[t] = label * (label * scores[-1] <= 0)
    return scores, alpha


@pytest.mark.parametrize(
    ("layout", "width", "per_row"),
    [(np.array, 40, 12), (sparse.csr_array, 40, 12), (sparse.csr_array, 40, 35), (sparse.csr_array, 3000, 12)],
)
def test_blocks_and_postings_equal_the_gram_matrix_exactly(layout, width, per_row):
    X, y = wide_stream(900, width, per_row / width)
    gram = (X @ X.T + 1) ** 2 + 1
    (scores, alpha), model = by_rows(gram, y), ol.KernelPerceptron()
    first = model.learn_many(layout(X[:500]), y[:500])
    model = pickle.loads(pickle.dumps(model))
    assert_array_equal([*first.scores, *model.learn_many(layout(X[500:]), y[500:]).scores], scores)
    assert_array_equal(model.score_many(layout(X)), gram @ alpha)
    assert model.score_one(X[7]) == gram[7] @ alpha
    assert sparse.issparse(model.support) == (width > 1024)


def test_a_store_that_outgrows_its_matrix_keeps_its_examples():
    X, y = wide_stream(300, 2000, 0.005)
    X[:100, 50:] = 0
    model = ol.KernelPerceptron()
    model.learn_many(sparse.csr_array(X[:100, :50]), y[:100])
    scores = by_rows((X @ X.T + 1) ** 2 + 1, y)[0]
    assert_array_equal(model.learn_many(sparse.csr_array(X[100:]), y[100:]).scores, scores[100:])


def test_an_example_met_again_adds_to_its_coefficient():
    model = ol.KernelPerceptron(kernels.Linear())
    model.learn_many([[0.0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1], epochs=50)
    model.learn_one(sparse.csr_array([[-0.0, 0.0]]), -1)
    assert model.support.shape == (4, 2)
    assert np.abs(model.coefficients).sum() == model.n_updates > 100


@pytest.mark.parametrize(
    "model",
    [
        ol.KernelPerceptron(kernels.RBF(0.3), average=True, budget=20),
        ol.PassiveAggressive(kernel=kernels.RBF(0.3), budget=20),
    ],
    ids=repr,
)
def test_a_budget_bounds_the_store_however_the_stream_is_cut(model):
    X, y = stream(4000)
    whole, single = model.fresh(), model.fresh()
    whole.learn_many(X, y)
    for t, (x, label) in enumerate(zip(X, y, strict=True)):
        single.learn_one(x, label)
        single = pickle.loads(pickle.dumps(single)) if t == 2000 else single
    assert_array_equal(whole.support, single.support)
    assert_allclose(whole.coefficients, single.coefficients)
    assert_allclose(whole.score_many(X[:9]), (gaussian(X[:9], whole.support) + 1) @ whole.coefficients)
    assert len(whole.support) == 20
    assert single._machine.nbytes < 100 * X[0].nbytes
    other = model.fresh(seed=1)
    other.learn_many(X, y)
    assert not np.array_equal(other.support, whole.support)


def test_the_graph_kernel_inverts_the_laplacian_of_each_component():
    graph = kernels.Graph([(0, 1, 2.0), (1, 0, 2.0), (1, 2, 1.0), (3, 4, 1.0), (4, 4, 1.0)], n_vertices=6, b=0.5)
    adjacency = np.zeros((6, 6))
    adjacency[[0, 1, 3], [1, 2, 4]] = 2, 1, 1
    adjacency += adjacency.T
    component = np.array([0, 0, 0, 1, 1, 2])
    expected = np.linalg.pinv(np.diag(adjacency.sum(axis=1)) - adjacency) + 0.5 * (component[:, None] == component)
    assert_allclose(graph.matrix, expected, atol=1e-12)
    model = ol.KernelPerceptron(graph, fit_intercept=False)
    model.learn_many([[0], [3]], [1, -1])
    assert model.predict_many([[1], [4]]).tolist() == [1, -1]
    with pytest.raises(ol.InputError, match="6 is not a vertex"):
        model.learn_one([6], 1)


def test_a_kernel_that_fails_half_way_changes_nothing():
    X, y = stream(600)
    X[-1] = 99
    model = ol.KernelPerceptron(lambda A, B: np.where((A == 99).any(), np.nan, A @ B.T))
    model.learn_many(X[:10], y[:10])
    with pytest.raises(ol.InputError, match="not finite"):
        model.learn_many(X, y)
    assert model.n_seen == 10
