"""The checker has its own losses and kernels. They agree with the learners', and a fault in theirs is seen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bounds
import onlinelin as ol
from bounds.geometry.kernel_space import gram_of
from bounds.geometry.losses import CONVEX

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
