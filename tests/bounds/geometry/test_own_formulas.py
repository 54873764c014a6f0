"""The checker has its own losses and kernels. They agree with the learners', and a fault in theirs is seen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bounds
import onlinelin as ol
from bounds.geometry.kernel_space import gram_of
from bounds.geometry.losses import CONVEX, SLOPES
from bounds.geometry.ridge import ridge

TRAINABLE = ol.losses.MARGIN_LOSSES | ol.losses.REGRESSION_LOSSES
EDGES = [(0, 1, 2.0), (1, 2, 0.5), (2, 0, 1.0), (1, 0, 3.0), (2, 2, 1.0), (3, 4, 1.0)]


@pytest.mark.parametrize("name", TRAINABLE)
def test_each_convex_loss_is_known_and_agrees(name):
    at = np.linspace(-4, 4, 161)
    theirs = getattr(ol.losses, name)
    is_convex = np.diff(theirs(at), 2).min() > -1e-12
    assert (name in CONVEX) == is_convex
    if is_convex:
        assert_allclose(CONVEX[name](at), theirs(at), atol=1e-12)
    if is_convex and TRAINABLE[name].defaults:
        parameters = 1.5 * np.array(TRAINABLE[name].defaults)
        assert_allclose(CONVEX[name](at, *parameters), theirs(at, *parameters), atol=1e-12)


@pytest.mark.parametrize("name", SLOPES)
def test_each_exact_slope_agrees_even_at_its_corners(name):
    at = np.arange(-16, 17) / 4
    assert_allclose(SLOPES[name](at), ol.losses.derivative(name, at))


def test_the_ridge_path_is_that_of_solving_each_prefix():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70, 4))
    y = rng.normal(size=70)
    least = [0.0]
    variances = []
    for t in range(70):
        variances.append(X[t] @ np.linalg.solve(np.eye(4) + X[:t].T @ X[:t], X[t]))
        u = np.linalg.solve(np.eye(4) + X[: t + 1].T @ X[: t + 1], X[: t + 1].T @ y[: t + 1])
        least.append(((y[: t + 1] - X[: t + 1] @ u) ** 2).sum() + u @ u)
    found = ridge(X, y)
    assert_allclose(found.rises, np.diff(least), atol=1e-10)
    assert_allclose(found.variances, variances)
    assert_allclose(found.solution, u)


def test_rounding_in_an_rbf_of_large_rows_is_no_alarm():
    learner = ol.KernelPerceptron(ol.kernels.RBF(0.3))
    X, y = bounds.streams.separable(40, 5)
    assert bounds.check(learner, 1e5 * X, y, epochs=2, theorems="hinge").ok
    assert "rounding swamps" in bounds.check(learner, 1e9 * X, y, theorems="hinge")["hinge"].reason


def test_the_graph_kernel_agrees_with_loops_repeats_and_lone_vertices():
    kernel = ol.kernels.Graph(EDGES, n_vertices=6, b=0.3)
    vertices = np.arange(6.0)[:, None]
    assert_allclose(gram_of(kernel)(vertices, vertices), kernel(vertices, vertices), atol=1e-12)


def test_a_fault_in_the_learners_graph_kernel_is_seen():
    class Faulty(ol.kernels.Graph):
        def __call__(self, A, B):
            return super().__call__(A, B) + 0.5 * (A == B.T)

    learner = ol.KernelPerceptron(Faulty(EDGES), fit_intercept=False)
    report = bounds.check(learner, [[0], [1], [2], [3]] * 9, [1, 1, -1, -1] * 9, theorems="hinge")
    assert report["hinge"].verdict == "violated"
