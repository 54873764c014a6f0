"""On a graph, the kernel Perceptron's mistakes are limited by the weight of the edges that a labelling cuts."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

import onlinelin as ol
from bounds.comparators import largest_count
from bounds.geometry.graph import Graph
from bounds.geometry.rows import Floats
from bounds.inputs import Model
from bounds.recording.run import Run
from bounds.recording.settings import NotApplicable
from bounds.theorem import ProofStep, Sides, Theorem
from bounds.theorems._perceptron import growth, progress


class GraphCut(Theorem[Floats]):
    """The comparator labels each vertex with its commoner label, or with its neighbours' if it has none."""

    name = "graph-cut"
    rank = 1.8
    source = "Herbster and Pontil 2006, with a term for each component"
    assumptions = (
        "a graph kernel; the labelling u cuts edges of weight Φ, has the mean ū on each component, "
        "and disagrees with k rounds"
    )
    inequality = r"M \le H(2k, a), \quad a^2 = \left(4 \Phi + \sum \bar u^2 / b\right) \max_t K(x_t, x_t)"
    inputs = "vertices"
    covers_importance = True

    def is_about(self, learner: Model) -> bool:
        return isinstance(learner, ol.KernelPerceptron) and isinstance(learner.kernel, ol.kernels.Graph)

    def learners(self) -> list[Model]:
        ring = [(i, (i + 1) % 12) for i in range(12)]
        path = [(i, i + 1) for i in range(12, 19)]
        return [ol.KernelPerceptron(ol.kernels.Graph(ring + path, b=0.5), fit_intercept=False)]

    def comparator(self, run: Run) -> Floats:
        graph = _graph(run)
        vertices = graph.vertices(run.problem.X)
        votes = np.bincount(vertices, run.problem.labels, graph.size)
        unseen = np.setdiff1d(np.arange(graph.size), vertices)
        if len(unseen):  # each takes the mean of its neighbours
            laplacian = graph.laplacian[unseen]
            system = laplacian[:, unseen] + 1e-9 * sparse.eye_array(len(unseen))
            votes[unseen] = spsolve(system.tocsc(), -laplacian @ np.sign(votes))
        return np.where(votes > 0, 1.0, -1.0)

    def sides(self, run: Run, u: Floats) -> Sides:
        disagreements = run.total(_margins(run, u)[run.order] < 0)
        a_squared = _squared_norm(run, u) * run.radius_squared
        return Sides(run.total(run.mistakes), largest_count(2 * disagreements, a_squared))

    def audit(self, run: Run, u: Floats) -> Iterator[ProofStep]:
        in_features = np.linalg.lstsq(run.problem.Z, _margins(run, u), rcond=None)[0]
        yield progress(run, in_features, run.mistakes, run.step_size)
        yield growth(run, run.mistakes, run.step_size)
        yield ProofStep("‖u‖² ≤ 4Φ + Σū²/b", in_features @ in_features, _squared_norm(run, u))

    def published(self, run: Run, u: Floats) -> Floats:
        return u


def _graph(run: Run) -> Graph:
    kernel = run.settings.get("kernel")
    if not isinstance(kernel, ol.kernels.Graph):
        raise NotApplicable("it needs a graph kernel")
    return run.remember(Graph, lambda: Graph(kernel))


def _margins(run: Run, u: Floats) -> Floats:
    """y·u(x), for each example."""
    return run.problem.labels * u[_graph(run).vertices(run.problem.X)]


def _squared_norm(run: Run, u: Floats) -> float:
    """4Φ + Σū²/b. An intercept adds to the kernel, which can only make the true norm smaller."""
    graph = _graph(run)
    means = graph.component_means(u)
    return float(4 * graph.cut(u) + means @ means / graph.b)
